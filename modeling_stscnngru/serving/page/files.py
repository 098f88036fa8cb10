"""The tabs that work on files."""

import heapq
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from ...execution.check import check
from ...execution.dedupe import Counts, DedupeJob
from ...execution.join import JoinInput, JoinJob
from ...execution.score import score_file
from ...scoring.results import LIKELY, SURE
from ...scoring.scorer import Scorer
from ...tables.reader import ReadOptions
from ...tables.writer import output_name
from ...tasks.check import report_html
from ...tasks.dedupe.rule import Rule
from .parts import VERBATIM, Messages, languages_read, panel, paragraph, table
from .uploads import Reading, Upload, Values

_REVIEWED = 200
_CLEAR = "() => ['', {__type__: 'update', value: null, visible: false}]"
"""The result and the download go in the browser, so at once and never after those of a later run have come."""
Outcome = tuple[str, Path]
"""HTML, and a file to download."""


def _offer(
    name: str, action: str, job: Callable[..., Outcome], uploads: Sequence[Upload], settings: Sequence[Any] = ()
) -> None:
    """A button that calls `job` with a folder to write in, a `Reading` of each upload, and the settings' values."""
    start = gr.Button(action, variant="primary")
    download = gr.File(label="Download", elem_id=f"{name}-download", interactive=False, visible=False)
    result = panel(f"{name}-result", min_height=40)
    inputs = [*settings, *(each for upload in uploads for each in upload.inputs)]
    ran_with = gr.State()

    def stamp(values: Values) -> list[str]:
        return [str(values[each]) for each in inputs]

    def run(values: Values) -> Iterator[tuple[str, Any, list[str]]]:
        names: dict[Path, str] = {}
        for upload in uploads:
            names |= {path: path.name if path in names else own for path, own in upload.names(values).items()}
        with tempfile.TemporaryDirectory() as scratch:  # Gradio copies the result while this generator waits
            messages = Messages(names, Path(scratch))
            html = ""
            output = None
            with messages.collect():
                readings = [upload.reading(values) for upload in uploads]
                messages.mark_as_shown()  # above the first rows
                html, output = job(Path(scratch), *readings, *(values[setting] for setting in settings))
            yield messages.html() + html, gr.update(value=output and str(output), visible=bool(output)), stamp(values)

    def drop_if_stale(values: Values) -> Any:
        """A change just after the click can come too early to cancel the run."""
        is_stale = values[ran_with] is not None and values[ran_with] != stamp(values)
        return ("", gr.update(value=None, visible=False)) if is_stale else gr.skip()

    shown = [result, download]
    running = start.click(run, set(inputs), [*shown, ran_with], show_progress_on=result, api_visibility="private")
    running.success(drop_if_stale, {*inputs, ran_with}, shown, show_progress="hidden", api_visibility="private")
    gr.on([each.change for each in inputs], None, None, shown, js=_CLEAR, cancels=running, api_visibility="private")


def _verbatim_box() -> gr.Checkbox:
    return gr.Checkbox(
        label=VERBATIM, info="In a CSV, a cell such as @ann or =A1 gets one, so that no spreadsheet runs it."
    )


def _review(what: str, header: Sequence[str], found: list[tuple[Any, ...]]) -> str:
    """Each of `found` starts with its score, and ends with two rows, each a number and a text.

    The lowest are the likeliest to be wrong.
    """
    shown = [(f"{score:.2f}", *rest) for score, *rest in heapq.nsmallest(_REVIEWED, found)]
    which = f"The {_REVIEWED} weakest {what}:" if len(found) > _REVIEWED else f"The {what}, weakest first:"
    return table(which, header, shown, [len(header) - 3, len(header) - 1]) if found else ""


def scoring_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Reading, verbatim: bool) -> Outcome:
        output = folder / f"scored-{output_name(given.paths[0])}"
        summary = score_file(
            given.paths[0], output, scorer=scorer, columns=given.columns, verbatim=verbatim, **given.options
        )
        html = paragraph("outcome", f"{summary.describe()}.")
        if summary.flagged["unreadable"]:
            html += paragraph("notice", f"An unreadable row's score says nothing of meaning. {languages_read(scorer)}")
        return html, output

    labels = ["A table with two columns of text: CSV, xlsx, JSON or Parquet"]
    _offer("score", "Score the file", job, [Upload("score", labels, ["First text", "Second text"])], [_verbatim_box()])


def duplicates_tab(scorer: Scorer) -> None:
    def job(
        folder: Path,
        given: Reading,
        min_same: float,
        by_score: bool,
        min_score: float,
        topics: bool,
        kept_only: bool,
        verbatim: bool,
    ) -> Outcome:
        rule = Rule.of(min_score, topics=topics) if by_score or topics else Rule.of(min_same=min_same)
        work = DedupeJob(
            rule,
            given.columns[0] if given.columns else None,
            ReadOptions(**given.options),
            kept_only=kept_only,
            verbatim=verbatim,
        )
        rows = work.load(given.paths[0])
        found = work.find(rows, scorer)
        output = folder / f"deduplicated-{output_name(given.paths[0])}"
        work.write(output, rows, found.columns(rows.numbers))
        advice = f" To drop the likely ones too, set the probability to {LIKELY:g}." if found.is_likely.any() else ""
        html = paragraph("outcome", f"{Counts.of(found).describe()}.{advice}")
        for what, repeats in (("likely repeats", found.likely), ("duplicates", found.dropped)):
            shown = [
                (score, f"{same:.0%}", rows.numbers[row], rows.texts[row], rows.numbers[match], rows.texts[match])
                for row, match, score, same in repeats
            ]
            html += _review(what, ["Score", "Same", "Row", "Text", "Of row", "Earlier text"], shown)
        return html, output

    upload = Upload("dedupe", ["A table with a column of text, or a .txt with a text a line"], ["Text"])
    settings = [
        gr.Slider(0, 1, SURE, step=0.01, label="Lowest probability that a dropped row is the same"),
        gr.Checkbox(label="Go by the score instead"),
        gr.Slider(0, 5, 4, step=0.1, label="Lowest score of a duplicate"),
        gr.Checkbox(label="Also group rows that differ in a number, code or name (goes by the score)"),
        gr.Checkbox(label="Download only the kept rows"),
        _verbatim_box(),
    ]
    _offer("dedupe", "Find the duplicates", job, [upload], settings)


def join_tab(scorer: Scorer) -> None:
    def job(
        folder: Path, first: Reading, second: Reading, min_score: float, one_to_one: bool, verbatim: bool
    ) -> Outcome:
        inputs = [
            JoinInput(each.paths[0], each.columns or (), (), ReadOptions(**each.options)) for each in (first, second)
        ]
        joined = JoinJob(inputs[0], inputs[1], min_score or None, 1, one_to_one, verbatim).find(scorer)
        joined.write(output := folder / f"joined-{output_name(first.paths[0])}")
        matched = [
            (score, joined.left.numbers[a], joined.left_texts[a], joined.right.numbers[b], joined.right_texts[b])
            for a, b, score, *_ in joined.matches
            if b is not None
        ]
        counts = "Left rows matched: {0:,}. Unmatched: {2:,}. To review: {1:,}.".format(*joined.counts)
        header = ["Score", "Left row", "Left", "Right row", "Right"]
        return paragraph("outcome", counts) + _review("matches", header, matched), output

    uploads = [
        Upload("left", ["Left: the table whose rows all come out"], ["Left text"], ["left"]),
        Upload("right", ["Right: the table in which to find their matches"], ["Right text"], ["right"]),
    ]
    settings = [
        gr.Slider(0, 5, 0, step=0.1, label="Lowest score of a match"),
        gr.Checkbox(label="Use no right row twice"),
        _verbatim_box(),
    ]
    _offer("join", "Match the rows", job, uploads, settings)


def checking_tab(scorer: Scorer) -> None:
    def job(folder: Path, given: Reading) -> Outcome:
        report = check(given.paths, scorer=scorer, columns=given.columns, **given.options)
        output = folder / f"suspects-{given.paths[-1].stem}.html"
        report_html.write_page(report, output)
        return report_html.fragment(report), output

    labels = [
        ".po, XLIFF, TMX or a table; or the source of a pair",
        "Only for a pair (JSON, subtitles): the translation",
    ]
    upload = Upload("check", labels, ["Source", "Translation"], ["source", "translation"])
    _offer("check", "List the suspect entries", job, [upload])
