"""The tabs that work on files."""

import heapq
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from ...execution.score import score_file
from ...scoring.scorer import Scorer
from ...tables import loaded as rows
from ...tables.reader import ReadOptions
from ...tables.writer import output_name
from ...tasks.check import check
from ...tasks.check import report_html as check_html
from ...tasks.dedupe import dedupe, marks
from ...tasks.join import join
from .parts import Messages, languages_read, panel, paragraph, table
from .uploads import Reading, Upload, Values

_REVIEWED = 200
Outcome = tuple[str, Path]
"""HTML, and a file to download."""


def _offer(
    name: str, action: str, job: Callable[..., Outcome], uploads: Sequence[Upload], settings: Sequence[Any] = ()
) -> None:
    """A button that calls `job` with a folder to write in, a `Reading` of each upload, and the settings' values."""
    start = gr.Button(action, variant="primary")
    result = panel(f"{name}-result", min_height=40)
    download = gr.File(label="Download", elem_id=f"{name}-download", interactive=False, visible=False)

    def run(values: Values) -> Iterator[tuple[str, Any]]:
        paths = [path for upload in uploads for path in upload.paths(values)]
        with tempfile.TemporaryDirectory() as scratch:  # Gradio copies the result while this generator waits
            messages, html, output = Messages([*paths, Path(scratch, "output")]), "", None
            with messages.collect():
                readings = [upload.reading(values) for upload in uploads]
                messages.mark_as_shown()  # above the first rows
                html, output = job(Path(scratch), *readings, *(values[setting] for setting in settings))
            yield messages.html() + html, gr.update(value=output and str(output), visible=bool(output))

    inputs = {*settings, *(each for upload in uploads for each in upload.inputs)}
    running = start.click(run, inputs, [result, download], api_visibility="private")

    def cleared() -> Values:
        return {result: "", download: gr.update(value=None, visible=False)}

    for upload in uploads:
        upload.listen(cleared, running)
    for setting in settings:
        setting.change(cleared, None, [result, download], show_progress="hidden", api_visibility="private")


def _texts(reading: Reading) -> rows.Texts:
    column = reading.columns[0] if reading.columns else None
    return rows.read_texts(reading.paths[0], column, ReadOptions(**reading.options))


def _review(what: str, header: Sequence[str], found: list[tuple[Any, ...]]) -> str:
    """Each of `found` starts with its score. The lowest are the likeliest to be wrong."""
    shown = [(f"{score:.2f}", *rest) for score, *rest in heapq.nsmallest(_REVIEWED, found)]
    which = f"The {_REVIEWED} weakest {what}:" if len(found) > _REVIEWED else f"The {what}, weakest first:"
    return table(which, header, shown) if found else ""


def scoring_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Reading) -> Outcome:
        output = folder / f"scored-{output_name(given.paths[0])}"
        summary = score_file(given.paths[0], output, scorer=scorer, columns=given.columns, **given.options)
        html = paragraph("outcome", f"{summary.describe()}.")
        if summary.flagged["unreadable"]:
            html += paragraph("notice", f"An unreadable row's score says nothing of meaning. {languages_read(scorer)}")
        return html, output

    labels = ["A table with two columns of text: CSV, xlsx, JSON or Parquet"]
    _offer("score", "Score the file", job, [Upload("score", labels, ["First text", "Second text"])])


def duplicates_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Reading, min_score: float, topics: bool, kept_only: bool) -> Outcome:
        found, output = _texts(given), folder / f"deduplicated-{output_name(given.paths[0])}"
        texts, numbers = found.texts, found.numbers
        groups = dedupe(texts, min_score, scorer=scorer, topics=topics)
        rows.write_rows(output, found, *rows.deduplicated(marks(groups, len(texts), ids=False), kept_only))
        repeats = [
            (score, numbers[row], texts[row], numbers[keep], texts[keep])
            for keep, others, scores in groups
            for row, score in zip(others, scores, strict=True)
        ]
        counts = f"Rows kept: {len(texts) - len(repeats):,}. Duplicates: {len(repeats):,}. Groups: {len(groups):,}."
        header = ["Score", "Row", "Duplicate", "Of row", "Kept text"]
        return paragraph("outcome", counts) + _review("duplicates", header, repeats), output

    upload = Upload("dedupe", ["A table with a column of text, or a .txt with a text a line"], ["Text"])
    settings = [
        gr.Slider(0, 5, 4, step=0.1, label="Lowest score of a duplicate"),
        gr.Checkbox(label="Also group rows that differ in a number, code or name"),
        gr.Checkbox(label="Download only the kept rows"),
    ]
    _offer("dedupe", "Find the duplicates", job, [upload], settings)


def join_tab(scorer: Scorer) -> None:
    def job(folder: Path, first: Reading, second: Reading, min_score: float, one_to_one: bool) -> Outcome:
        left, right, output = _texts(first), _texts(second), folder / f"joined-{output_name(first.paths[0])}"
        found = join(left.texts, right.texts, min_score=min_score, one_to_one=one_to_one, scorer=scorer)
        rows.write_rows(output, left, *rows.joined(left, right, found, 1))
        matched = [
            (score, left.numbers[a], left.texts[a], right.numbers[b], right.texts[b])
            for a, b, score, _ in found
            if b is not None
        ]
        counts = f"Left rows matched: {len(matched):,}. Unmatched: {len(found) - len(matched):,}."
        header = ["Score", "Row", "Left", "Row", "Right"]
        return paragraph("outcome", counts) + _review("matches", header, matched), output

    uploads = [
        Upload("left", ["Left: the table whose rows all come out"], ["Left text"]),
        Upload("right", ["Right: the table in which to find their matches"], ["Right text"]),
    ]
    settings = [
        gr.Slider(0, 5, 0, step=0.1, label="Lowest score of a match"),
        gr.Checkbox(label="Use no right row twice"),
    ]
    _offer("join", "Match the rows", job, uploads, settings)


def checking_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Reading) -> Outcome:
        report = check(given.paths, scorer=scorer, columns=given.columns, **given.options)
        output = folder / f"suspects-{given.paths[-1].stem}.html"
        output.write_text(check_html.page(report), encoding="utf-8", errors="replace")
        return check_html.fragment(report), output

    labels = [
        ".po, XLIFF, TMX or a table; or the source of a pair",
        "Only for a pair (JSON, subtitles): the translation",
    ]
    _offer("check", "List the suspect entries", job, [Upload("check", labels, ["Source", "Translation"])])
