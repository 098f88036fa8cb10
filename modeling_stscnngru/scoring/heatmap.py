"""An explanation as HTML. A browser joins Arabic letters and has Chinese fonts; a plotting library may not."""

from html import escape

from .explain import Explanation, Word

_CELL = "padding:.35em .5em;text-align:center;border:1px solid #fff;white-space:nowrap"


def heatmap_html(explanation: Explanation) -> str:
    """A fragment: the first text's words down the side, the second's along the top."""
    first, second = (
        [word for word in side if word.status != "cut"] for side in (explanation.first, explanation.second)
    )
    low, high = explanation.interval
    rows = [f"<tr><td style='{_CELL}'></td>{''.join(map(_label, second))}</tr>"]
    for word, values in zip(first, explanation.similarity, strict=True):
        rows.append(f"<tr>{_label(word)}{''.join(map(_cell, values))}</tr>")
    notes = "".join(
        f"<p>{status.capitalize()}: {', '.join(f'<bdi>{escape(text)}</bdi>' for text in words[:30])}</p>"
        for status in ("unmatched", "unknown", "cut")
        if (words := explanation.words(status))
    )
    return (
        f"<p><b>{explanation.score:.2f}</b> (80% interval {low:.1f} to {high:.1f}): {explanation.meaning}</p>"
        "<div style='overflow-x:auto'><table class='heatmap' style='border-collapse:collapse;border:0;width:auto'>"
        f"{''.join(rows)}</table></div>{notes}"
    )


def heatmap_page(explanation: Explanation) -> str:
    return (
        "<!doctype html><meta charset='utf-8'><title>Word matches</title>"
        f"<body style='font-family:sans-serif'>{heatmap_html(explanation)}</body>\n"
    )


def _label(word: Word) -> str:
    return f"<th style='{_CELL};background:#f1f5f9;color:#000'><bdi>{escape(word.text)}</bdi></th>"


def _cell(cosine: float) -> str:
    strength = max(cosine, 0)
    colours = f"background:hsl(215 75% {98 - 63 * strength:.0f}%);color:{'#fff' if strength > 0.65 else '#000'}"
    return f"<td style='{_CELL};{colours}'>{cosine:.2f}</td>"
