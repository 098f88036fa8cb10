"""The tabs that score or check a file."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from ...execution.check import check
from ...execution.score import score_file
from ...scoring.scorer import Scorer
from ...tables.writer import output_name
from ...tasks.check import report_html
from .parts import Messages, languages_read, panel, paragraph, verbatim_box
from .runs import IN_TURN, Stamp, clear_when_stale, stamp
from .uploads import Upload, Uploaded, Values, names_of

Outcome = tuple[str, Path]
"""HTML, and a file to download."""


def _offer(
    name: str, action: str, job: Callable[..., Outcome], uploads: Sequence[Upload], settings: Sequence[Any] = ()
) -> None:
    """A button that calls `job` with a folder to write in, an `Uploaded` for each upload, and the settings' values."""
    start = gr.Button(action, variant="primary")
    download = gr.File(label="Download", elem_id=f"{name}-download", interactive=False, visible=False)
    result = panel(f"{name}-result", min_height=40)
    inputs = [*settings, *(each for upload in uploads for each in upload.inputs)]
    ran_with = gr.State()

    def run(values: Values) -> Iterator[tuple[str, Any, Stamp]]:
        with tempfile.TemporaryDirectory() as scratch:  # Gradio copies the result while this generator waits
            messages = Messages(names_of(uploads, values), Path(scratch))
            html = ""
            output = None
            with messages.collect():
                readings = [upload.reading(values) for upload in uploads]
                messages.mark_as_shown()  # above the first rows
                html, output = job(Path(scratch), *readings, *(values[setting] for setting in settings))
            file = gr.update(value=output and str(output), visible=bool(output))
            yield messages.html() + html, file, stamp(inputs, values)

    running = start.click(run, set(inputs), [result, download, ran_with], show_progress_on=result, **IN_TURN)
    clear_when_stale([result, download], inputs, [running], ran_with, list)


def scoring_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Uploaded, verbatim: bool) -> Outcome:
        output = folder / f"scored-{output_name(given.paths[0])}"
        summary = score_file(
            given.paths[0], output, scorer=scorer, columns=given.columns, verbatim=verbatim, **given.options
        )
        html = paragraph("outcome", f"{summary.describe()}.")
        if summary.flagged["unreadable"]:
            html += paragraph("notice", "An unreadable row's score says nothing of meaning.") + languages_read(scorer)
        return html, output

    labels = ["A table with two columns of text: CSV, xlsx, JSON or Parquet"]
    _offer("score", "Score the file", job, [Upload("score", labels, ["First text", "Second text"])], [verbatim_box()])


def checking_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Uploaded) -> Outcome:
        report = check(given.paths, scorer=scorer, columns=given.columns, **given.options)
        output = folder / f"suspects-{given.paths[-1].stem}.html"
        report_html.write_page(report, output)
        return report_html.fragment(report), output

    labels = [
        ".po, XLIFF, TMX, .xcstrings or a table; or the source of a pair",
        "Only for a pair (JSON, Android XML, Apple strings, Rails YAML, subtitles): the translation",
    ]
    upload = Upload("check", labels, ["Source", "Translation"], ["source", "translation"])
    _offer("check", "List the suspect entries", job, [upload])
