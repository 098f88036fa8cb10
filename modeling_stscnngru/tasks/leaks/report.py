"""Leaks as a page to audit, with no script and nothing to fetch."""

from html import escape

from .result import Leak, Leaks

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Test items in the training set</title>
<style>:root { color-scheme: light dark } body { font: 15px/1.4 system-ui, sans-serif; margin: min(2em, 4vw) }
table { border-collapse: collapse; width: 100%; table-layout: fixed } thead th:first-child { width: 6em }
th, td { padding: .5em .6em; text-align: start; vertical-align: top; border-bottom: 1px solid #8885;
  overflow-wrap: anywhere; white-space: pre-wrap }
dl { display: grid; grid-template-columns: auto 1fr; gap: 0 1em } dd { margin: 0; overflow-wrap: anywhere }
mark { background: #f5c21b55; color: inherit } small { display: block; opacity: .8 }
</style></head><body><h1>Test items in the training set</h1>
"""
_SHOWN = 2000
"""Characters of a test item on each side of what was found."""


def page(found: Leaks) -> str:
    settings = "".join(f"<dt>{name}</dt><dd>{escape(str(value))}</dd>" for name, value in found.settings.items())
    parts = [_HEAD, f"<p>{found.describe()}.</p><dl>{settings}</dl>"]
    for title, leaks in (("Leaks", found.leaks), ("Likely: for a person to look at", found.likely)):
        if leaks:
            header = "<thead><tr><th>Finding</th><th>Training row</th><th>Test item</th></tr></thead>"
            parts += [f"<h2>{title}</h2><table>{header}<tbody>\n", *map(_row, leaks), "</tbody></table>"]
    return "".join([*parts, "</body></html>\n"])


def _row(leak: Leak) -> str:
    item = leak.against_text
    start = leak.against_start
    end = leak.against_end
    before = "…" * (leak.start > len(leak.before)) + leak.before
    ours = _cell(f"{leak.place}, characters {leak.start:,} to {leak.end:,}", before, leak.text, leak.after)
    theirs = _cell(leak.against_place, item[:start][-_SHOWN:], item[start:end], item[end:][:_SHOWN])
    score = "" if leak.score is None else f"<small>score {leak.score:.1f}</small>"
    return f"<tr><td>{leak.kind}{score}</td>{ours}{theirs}</tr>\n"


def _cell(place: str, *pieces: str) -> str:
    text = "{}<mark>{}</mark>{}".format(*map(escape, pieces))
    return f'<td><small>{escape(place)}</small><div dir="auto">{text}</div></td>'
