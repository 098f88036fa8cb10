"""One sentence against several, with the word matches of any row."""

from dataclasses import replace
from html import escape

import gradio as gr

from ...errors import StsError
from ...scoring.heatmap import heatmap_html
from ...scoring.results import LEVELS
from ...scoring.scorer import Scorer
from .parts import languages_read, panel, paragraph, shortened

_MAX_SENTENCES = 200
_SHOWN_CHARS = 300
_GRID_WORDS = 40
_EXAMPLES = {
    "Across languages": (
        "How do I change my password?",
        "¿Cómo puedo cambiar mi contraseña?\nكيف أغير كلمة المرور؟\n如何修改我的密码？\nWo finde ich meine Rechnung?",
    ),
    "English": (
        "The parcel arrived late.",
        "The package came late.\nThe parcel did not arrive late.\nShe plays the cello.",
    ),
    "Arabic": (
        "يقرأ الطالب كتابا في المكتبة.",
        "The student is reading a book in the library.\nالطالب يطالع كتابا.\nالجو بارد اليوم.",
    ),
    "Chinese, Japanese": (
        "我明天坐火车去北京。",
        "明日、電車で北京に行きます。\nI am taking the train to Beijing tomorrow.\n这家餐厅很贵。",
    ),
    "Turkish, Russian": ("Toplantı yarın sabah başlıyor.", "Встреча начинается завтра утром.\nToplantı iptal edildi."),
}
# A row's grid is fetched when it is opened. The texts come from the result, as the boxes may have changed since.
_FETCH_MATCHES = """
element.addEventListener('toggle', async ({target: row}) => {
    const texts = () => [row.parentElement.dataset.text, row.dataset.text], detail = row.querySelector('.detail');
    if (!row.open || detail.querySelector('.matches')) return;
    const asked = texts();
    const html = await server.word_matches(asked).catch(() => null);
    if (row.isConnected && texts().every((text, i) => text === asked[i]))
        detail.innerHTML = html ?? '<p class="problem">The server did not answer.</p>';
}, true);
"""


def _matches(scorer: Scorer, source: str, other: str) -> str:
    """Of more passages than are shown, those that match come first, however deep in the text they stand."""
    found = scorer.explain(source, other)
    if found.passages and len(found.passages[0]) > _GRID_WORDS:
        first, second = found.passages
        found = replace(found, passages=[sorted(first, key=lambda each: each.match is None), second])
    return heatmap_html(found, _GRID_WORDS)


def _kept(text: str) -> str:
    return f'data-text="{escape(text)}"'


def _notices(scorer: Scorer, texts: list[str]) -> str:
    """A pair's flags do not say which of its texts earned them, so each text is paired with itself."""
    flags = scorer.score_details([(text, text) for text in texts]).flags
    causes = {
        "empty": "No words to compare in {}.",
        "unreadable": "The model cannot read {}, so a score in brackets says nothing of meaning.",
        "cut": f"Only the start of {{}} was read: the first {scorer.config.max_tokens} tokens. The rest was cut.",
    }
    notices = ""
    for flag, cause in causes.items():
        named = [f"“<bdi>{shortened(text, 40)}</bdi>”" for text, own in zip(texts, flags, strict=True) if flag in own]
        if named:
            more = f" and {len(named) - 3} more" if len(named) > 3 else ""
            notices += f"<p class='notice'>{cause.format(', '.join(named[:3]) + more)}</p>"
            notices += languages_read(scorer) * (flag == "unreadable")
    return notices


def _verdict(score: float, same: float, interval: list[float], flags: list[str]) -> tuple[str, str]:
    if "empty" in flags:
        return "–", "no score: nothing to compare"
    if "unreadable" in flags:
        return f"({score:.2f})", "could not be read"
    cut = "; a text was cut" if "cut" in flags else ""
    meaning = f"{LEVELS[round(score)]} (80% interval {interval[0]:.1f} to {interval[1]:.1f})"
    return f"{score:.2f}", f"{meaning}; {same:.0%} likely to be interchangeable{cut}"


def comparison_html(scorer: Scorer, source: str, others: str, whole: bool = False) -> str:
    sentences = [line for line in ([others] if whole else others.splitlines()) if line.strip()]
    if not source.strip() or not 0 < len(sentences) <= _MAX_SENTENCES:
        return paragraph("problem", f"Enter a sentence, and 1 to {_MAX_SENTENCES} others, one a line.")
    try:
        result = scorer.score_details([(source, sentence) for sentence in sentences])
    except StsError as error:
        return paragraph("problem", str(error))
    scores = result.scores.tolist()
    intervals = result.intervals.tolist()
    flags = result.flags
    readable = [i for i in range(len(sentences)) if not {"empty", "unreadable"} & set(flags[i])]
    best = max(readable, key=scores.__getitem__, default=None)
    rows = ""
    for i, sentence in enumerate(sentences):
        score, meaning = _verdict(scores[i], float(result.same[i]), intervals[i], flags[i])
        closest = i == best and len(sentences) > 1
        rows += (
            f"<details {_kept(sentence)}{' open' * (i == best)}{' class=closest' * closest}><summary>"
            f"<span class='source' dir='auto'>{shortened(source, _SHOWN_CHARS // 3)}</span>"
            f"<span class='text' dir='auto'>{shortened(sentence, _SHOWN_CHARS)}</span><b class='score'>{score}</b>"
            f"<span class='meaning'>{'<mark>Closest</mark> ' * closest}{meaning}</span>"
            "<span class='opener'>Matches</span></summary>"
            f"<div class='detail'>{_matches(scorer, source, sentence) if i == best else ''}</div></details>"
        )
    return f"{_notices(scorer, [*dict.fromkeys([source, *sentences])])}<div id='scores' {_kept(source)}>{rows}</div>"


def build(scorer: Scorer, page: gr.Blocks) -> None:
    def compare(source: str | None, others: str | None, whole: bool = False) -> str:
        return comparison_html(scorer, source or "", others or "", whole)

    def word_matches(texts: list[str]) -> str:
        return _matches(scorer, *texts)

    first = _EXAMPLES["Across languages" if scorer.config.preset == "multilingual" else "English"]
    with gr.Row():
        with gr.Column(scale=2):
            source = gr.Textbox(first[0], label="Sentence", max_lines=6)
            others = gr.Textbox(first[1], label="Compare with (one a line)", lines=5, max_lines=10)
            whole = gr.Checkbox(label="Read those lines as one document")
            button = gr.Button("Compare", variant="primary")
            gr.Markdown("Or try an example:")
            with gr.Row():
                examples = {gr.Button(name, size="sm", min_width=130): texts for name, texts in _EXAMPLES.items()}
            panel("languages", value=languages_read(scorer))
        with gr.Column(scale=3):
            answer = panel("answer", js_on_load=_FETCH_MATCHES, server_functions=[word_matches])

    gr.on([button.click, source.submit, page.load], compare, [source, others, whole], answer)
    for example, texts in examples.items():
        example.click(
            lambda texts=texts: (*texts, False, compare(*texts)),
            None,
            [source, others, whole, answer],
            api_visibility="private",
        )
