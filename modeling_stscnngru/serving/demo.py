"""The Gradio page: one sentence against several, a word-match heat map, and a file in for a scored file out."""

import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ..errors import StsError
from ..scoring.heatmap import heatmap_html
from ..scoring.results import LEVELS
from ..scoring.scorer import Scorer
from ..tasks.score_file import score_file

MAX_UPLOAD_BYTES = 100 << 20
_MAX_SENTENCES, _MAX_MAPS = 200, 5
_EXAMPLES = {
    "English": (
        "The parcel arrived late.",
        "The package came late.\nThe parcel did not arrive late.\nShe plays the cello.",
    ),
    "Across languages": (
        "How do I change my password?",
        "¿Cómo puedo cambiar mi contraseña?\nكيف أغير كلمة المرور؟\n如何修改我的密码？\nWo finde ich meine Rechnung?",
    ),
    "العربية": (
        "يقرأ الطالب كتابا في المكتبة.",
        "The student is reading a book in the library.\nالطالب يطالع كتابا.\nالجو بارد اليوم.",
    ),
    "中文 / 日本語": (
        "我明天坐火车去北京。",
        "明日、電車で北京に行きます。\nI am taking the train to Beijing tomorrow.\n这家餐厅很贵。",
    ),
    "Türkçe / Русский": ("Toplantı yarın sabah başlıyor.", "Встреча начинается завтра утром.\nToplantı iptal edildi."),
}


def page_options() -> dict[str, Any]:
    """For `launch` or `mount_gradio_app`. System fonts, so that the page fetches nothing from elsewhere."""
    return {
        "theme": gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
        "css": "textarea {unicode-bidi: plaintext; text-align: start} .heatmap tr {border: 0}",
        "footer_links": [],
        "ssr_mode": False,
        "max_file_size": MAX_UPLOAD_BYTES,
    }


def comparison_html(scorer: Scorer, source: str, others: str) -> str:
    sentences = [line for line in others.splitlines() if line.strip()]
    if not source.strip() or not 0 < len(sentences) <= _MAX_SENTENCES:
        return f"<p>Enter a sentence, and 1 to {_MAX_SENTENCES} others, one a line.</p>"
    result = scorer.score_details([(source, sentence) for sentence in sentences])
    scores, flags = result.scores.tolist(), result.flags
    rows = "".join(
        f"<tr><td dir='auto' style='text-align:start'>{escape(sentence)}</td><td><b>{score:.2f}</b></td>"
        f"<td>{LEVELS[round(score)]}{''.join(f' ({flag})' for flag in flagged)}</td></tr>"
        for sentence, score, flagged in zip(sentences, scores, flags, strict=True)
    )
    best = sorted(range(len(sentences)), key=lambda i: -scores[i])[:_MAX_MAPS]
    maps = "".join(
        f"<details {'open' if i == best[0] else ''}>"
        f"<summary>Word matches: <bdi>{escape(sentences[i][:100])}</bdi></summary>"
        f"{heatmap_html(scorer.explain(source, sentences[i]))}</details>"
        for i in best
    )
    header = "<tr><th>Sentence</th><th>Score</th><th>Meaning</th></tr>"
    return f"<table id='scores' style='width:100%'>{header}{rows}</table>{maps}"


def build_demo(scorer: Scorer) -> gr.Blocks:
    def compare(source: str | None, others: str | None) -> str:
        return comparison_html(scorer, source or "", others or "")

    def score_upload(upload: str | None, first: str, second: str, encoding: str) -> Iterator[tuple[str | None, str]]:
        if not upload:
            yield None, "<p>Choose a file first.</p>"
            return
        path = Path(upload)
        with tempfile.TemporaryDirectory() as scratch:  # Gradio copies the result while this generator waits
            output = Path(scratch, f"scored-{path.name}")
            try:
                columns = (first, second) if first or second else None
                summary = score_file(path, output, scorer=scorer, columns=columns, encoding=encoding or "utf-8")
            except StsError as error:
                yield None, f"<p>{escape(str(error).replace(f'{path.parent}/', '').replace(f'{scratch}/', ''))}</p>"
            else:
                counts = {"blank rows skipped": summary.blank_rows, "formula-like cells guarded": summary.guarded_cells}
                notes = "".join(f", {n:,} {name}" for name, n in (counts | summary.flagged).items() if n)
                yield str(output), f"<p>{summary.rows:,} pairs scored{notes}.</p>"

    with gr.Blocks(title="stscnngru", analytics_enabled=False, delete_cache=(600, 3600)) as demo:
        gr.Markdown(
            "# How alike are these sentences?\nFrom 0 (unrelated) to 5 (same meaning), in any mix of languages."
        )
        with gr.Tab("Sentences"), gr.Row():
            with gr.Column(scale=2):
                source = gr.Textbox(_EXAMPLES["Across languages"][0], label="Sentence")
                others = gr.Textbox(_EXAMPLES["Across languages"][1], label="Compare with (one a line)", lines=5)
                button = gr.Button("Compare", variant="primary")
                with gr.Row():
                    examples = {gr.Button(name, size="sm", min_width=110): texts for name, texts in _EXAMPLES.items()}
            with gr.Column(scale=3):
                answer = gr.HTML(elem_id="answer")
        with gr.Tab("File"):
            upload = gr.File(label="CSV, TSV, JSON Lines, Parquet or xlsx, with two columns of text")
            with gr.Row():
                names = [
                    gr.Textbox(label=f"{which} column", placeholder="found by its name")
                    for which in ("First", "Second")
                ]
                encoding = gr.Textbox("utf-8", label="Encoding")
            start = gr.Button("Score the file", variant="primary")
            status, scored = (
                gr.HTML(elem_id="status"),
                gr.File(label="Scored file", elem_id="scored", interactive=False),
            )

        gr.on([button.click, source.submit, demo.load], compare, [source, others], answer)
        for example, texts in examples.items():
            example.click(
                lambda texts=texts: (*texts, compare(*texts)), None, [source, others, answer], api_visibility="private"
            )
        start.click(score_upload, [upload, *names, encoding], [scored, status])
    return demo
