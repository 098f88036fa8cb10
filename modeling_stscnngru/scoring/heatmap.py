"""An explanation as HTML. A browser joins Arabic letters and has Chinese fonts; a plotting library may not."""

import unicodedata
from html import escape

from .explain import Explanation, Word

# From a cosine of 0 or less to one of 1. Each shade has its own text colour, so it reads on a light or a dark page.
_SHADES = ("#f4f8fd", "#d9e7f9", "#b3cff3", "#84b1ea", "#2a6cc6", "#164a91")
_FIRST_DARK = 4
_LISTED_WORDS = 30
_WORD_CHARS = 24
STYLE = """
.matches p {margin: .5em 0; overflow-wrap: anywhere}
.matches .grid-frame {overflow: auto; max-height: 75vh}
.matches table {border-collapse: separate; border-spacing: 0}
.matches :is(td, th) {padding: .3em .5em; text-align: center; white-space: nowrap; border: 1px solid #fff}
.matches td:not([dir]) {direction: ltr}
.matches .passages td[dir] {white-space: normal; text-align: start; overflow-wrap: anywhere; width: 48%}
.matches th {position: sticky; top: 0; background: #e2e8f0; color: #000}
.matches tr > th:first-child {inset-inline-start: 0; min-width: 5em; max-width: 8em; white-space: normal}
.matches tbody th {top: auto; overflow-wrap: break-word}
.matches thead th:first-child {z-index: 1}
.matches .legend bdi {white-space: nowrap}
.matches .legend span {padding: .1em .5em; display: inline-block}
""" + "".join(
    f".matches .s{step} {{background: {shade}; color: {'#000' if step < _FIRST_DARK else '#fff'}}}\n"
    for step, shade in enumerate(_SHADES)
)


def heatmap_html(explanation: Explanation, max_words: int | None = None) -> str:
    """A fragment that needs `STYLE`: the first text's words down the side, the second's along the top."""
    read = [[word for word in side if word.status != "cut"] for side in (explanation.first, explanation.second)]
    first, second = (words[:max_words] for words in read)
    parts = [_passages(explanation, max_words)] if explanation.shared else []
    if cut := explanation.words("cut"):
        parts.append(f"<p><b>Cut:</b> the score leaves out {len(cut):,} or more words, from {_listing(cut[:3])}.</p>")
    if [first, second] != read:
        parts.append(f"<p>The grid shows the first {max_words} words of each text.</p>")
    if first and second:
        parts.append(_grid(first, second, explanation.similarity))
    parts += [
        f"<p>{status.capitalize()}: {_listing(words)}</p>"
        for status in ("unmatched", "unknown")
        if (words := explanation.words(status))
    ]
    return f"<div class='matches'>{''.join(parts)}</div>"


def heatmap_page(explanation: Explanation) -> str:
    low, high = explanation.interval
    flags = f" Flagged: {', '.join(explanation.flags)}." if explanation.flags else ""
    return (
        "<!doctype html><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
        f"<title>Word matches</title><style>:root {{color-scheme: light dark; font-family: sans-serif}}{STYLE}</style>"
        f"<p><b>{explanation.score:.2f}</b> (80% interval {low:.1f} to {high:.1f}): {explanation.meaning}.{flags}</p>"
        f"<p>{explanation.same:.0%} likely that either text can stand in for the other.</p>"
        f"{heatmap_html(explanation)}\n"
    )


def _passages(explanation: Explanation, most: int | None) -> str:
    """Each passage of the first text beside its match, and then those that only the second has."""
    assert explanation.shared
    first, second = explanation.passages
    texts = {(each.start, each.end): each.text for each in second}
    rows = [(each.text, texts[each.match] if each.match else "", each.score) for each in first]
    rows += [("", each.text, each.score) for each in second if not each.match]
    body = "".join(
        f"<tr><td dir='auto'>{escape(ours)}</td><td dir='auto'>{escape(theirs)}</td>"
        f"<td class='s{round(score)}'>{score:.1f}</td></tr>"
        for ours, theirs, score in rows[:most]
    )
    return (
        f"<p>{explanation.shared.describe()}</p><div class='grid-frame' tabindex='0'><table class='passages'>{body}"
        f"</table></div>{f'<p>The first {most} of {len(rows):,} passages.</p>' * (len(rows) > (most or len(rows)))}"
        f"{'<p>The words of the loosest match:</p>' * bool(explanation.first)}"
    )


def _grid(first: list[Word], second: list[Word], similarity: list[list[float]]) -> str:
    rows = "".join(
        f"<tr>{_label(word, 'row')}{''.join(_shaded('td', cosine) for cosine in values[: len(second)])}</tr>"
        for word, values in zip(first, similarity, strict=False)
    )
    scale = "".join(_shaded("span", step / (len(_SHADES) - 1)) for step in range(len(_SHADES)))
    return (
        f"<div class='grid-frame' dir='{_direction(second)}' tabindex='0'><table class='heatmap'><thead><tr><th></th>"
        f"{''.join(_label(word, 'col') for word in second)}</tr></thead><tbody>{rows}</tbody></table></div>"
        f"<p class='legend'>How alike two words are, from unrelated to the same: <bdi>{scale}</bdi></p>"
    )


def _direction(words: list[Word]) -> str:
    """That of most letters, so a Latin name at the start does not turn an Arabic sentence round."""
    kinds = [unicodedata.bidirectional(letter) for word in words for letter in word.text]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"


def _word(text: str) -> str:
    return f"<bdi>{escape(text[:_WORD_CHARS])}{'…' * (len(text) > _WORD_CHARS)}</bdi>"


def _listing(words: list[str]) -> str:
    more = f" and {len(words) - _LISTED_WORDS:,} more" if len(words) > _LISTED_WORDS else ""
    return ", ".join(map(_word, words[:_LISTED_WORDS])) + more


def _label(word: Word, scope: str) -> str:
    return f"<th scope='{scope}'>{_word(word.text)}</th>"


def _shaded(tag: str, cosine: float) -> str:
    return f"<{tag} class='s{round(max(cosine, 0) * (len(_SHADES) - 1))}'>{cosine:z.2f}</{tag}>"
