"""A check's report as HTML, with no script and nothing to fetch."""

from html import escape
from itertools import groupby
from pathlib import PurePath

from ...storage import PathLike, atomic
from .report import Report, Suspect

FRAGMENT_ROWS = 500
_STYLE = """<style>
.sts-check { overflow-x: auto }
.sts-check table { border-collapse: collapse; width: 100%; min-width: 44em; table-layout: fixed }
.sts-check th, .sts-check td { padding: .5em .6em; text-align: start; vertical-align: top; border: 0;
  border-bottom: 1px solid #8885; overflow-wrap: anywhere; white-space: pre-wrap }
.sts-check th:nth-child(1) { width: 12% } .sts-check th:nth-child(2) { width: 22% }
.sts-check th:nth-child(3) { width: 4.5em }
.sts-check b { padding: .1em .5em; border-radius: 1em; background: #e0483040; font-weight: 600 }
.sts-check .untranslated b, .sts-check .empty b, .sts-check .inconsistent b { background: #8884 }
.sts-check small { display: block; margin-top: .3em; opacity: .8 }
@media (max-width: 700px) {
  .sts-check thead { display: none }
  .sts-check table, .sts-check tbody { display: block; min-width: 0 }
  .sts-check tbody tr { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr) auto; padding: .4em 0;
    border-bottom: 1px solid #8885 }
  .sts-check tbody td { padding: .2em .4em; border: 0 }
  .sts-check td[data-column] { grid-column: 1 / -1 }
  .sts-check td[data-column]::before { content: attr(data-column); display: block; font-size: .8em; opacity: .8 }
}
</style>"""


def write_page(report: Report, output: PathLike) -> None:
    with atomic(output) as path:
        path.write_text(page(report), encoding="utf-8", errors="replace")


def fragment(report: Report, rows: int | None = FRAGMENT_ROWS) -> str:
    """For use inside a page, light or dark."""
    shown = [*report.suspects, *report.warnings][:rows]
    name = PurePath(report.file).name
    summary = f"{name}: {report.describe()}." if name else f"{report.describe()}."
    if len(shown) < len(report.suspects) + len(report.warnings):
        summary += f" These are the first {len(shown):,}."
    header = "".join(f"<th>{title}</th>" for title in ("Line or key", "Reason", "Score", "Source", "Translation"))
    tables = []
    for part, group in groupby(sorted(shown, key=_part), _part):
        title = f"<h2>{escape(part)}</h2>" if len(report.files) > 1 else ""
        tables.append(
            f"{title}<table><thead><tr>{header}</tr></thead><tbody>\n{''.join(map(_row, group))}</tbody></table>"
        )
    return f'<div class="sts-check">{_STYLE}<p>{escape(summary)}</p>{"".join(tables)}</div>'


def _part(suspect: Suspect) -> str:
    return f"{suspect.language} {suspect.file}".strip()


def _row(suspect: Suspect) -> str:
    return (
        f'<tr class="{suspect.reason}"><td>{escape(suspect.place)}{"<small>fuzzy</small>" * suspect.fuzzy}</td>'
        f"<td><b>{suspect.reason}</b><small>{escape(suspect.detail)}</small></td><td>{suspect.score:.1f}</td>"
        f'<td dir="auto" data-column="Source">{escape(suspect.source)}</td>'
        f'<td dir="auto" data-column="Translation">{escape(suspect.target)}</td></tr>\n'
    )


def page(report: Report) -> str:
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Suspect translations {escape(PurePath(report.file).name)}</title>
<style>:root {{ color-scheme: light dark }} body {{ font: 15px/1.4 system-ui, sans-serif; margin: min(2em, 4vw) }}
</style>
</head><body><h1>Suspect translations</h1>
{fragment(report, None)}
</body></html>
"""
