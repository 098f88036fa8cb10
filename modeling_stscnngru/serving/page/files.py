"""The tabs that work on files: scoring pairs, and checking translations."""

from pathlib import Path
from typing import Any

from ...scoring.scorer import Scorer
from ...tables.writer import output_name
from ...tasks import check_html
from ...tasks.check import check
from ...tasks.score_file import score_file
from .parts import languages_read, paragraph
from .uploads import UploadTab


def scoring_tab(scorer: Scorer) -> None:
    def job(paths: list[Path], folder: Path, options: dict[str, Any]) -> tuple[str, Path]:
        output = folder / f"scored-{output_name(paths[0])}"
        summary = score_file(paths[0], output, scorer=scorer, **options)
        html = paragraph("outcome", f"{summary.describe()}.")
        if summary.flagged["unreadable"]:
            html += paragraph(
                "notice", f"The score of an unreadable row says nothing of meaning. {languages_read(scorer)}"
            )
        return html, output

    labels = ["A table with two columns of text: CSV, xlsx, JSON or Parquet"]
    UploadTab("score", labels, ["First text", "Second text"], "Score the file", job)


def checking_tab(scorer: Scorer) -> None:
    def job(paths: list[Path], folder: Path, options: dict[str, Any]) -> tuple[str, Path]:
        report, output = check(paths, scorer=scorer, **options), folder / f"suspects-{paths[-1].stem}.html"
        output.write_text(check_html.page(report), encoding="utf-8", errors="replace")
        return check_html.fragment(report), output

    labels = [
        ".po, XLIFF, TMX or a table; or the source of a pair",
        "Only for a pair (JSON, subtitles): the translation",
    ]
    UploadTab("check", labels, ["Source", "Translation"], "List the suspect entries", job)
