"""A tab that takes files: it shows how they will be read, lets that be changed, and runs a job on them."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from ...errors import StsError
from ...tables.preview import Preview, preview
from ...tables.reader import ReadOptions
from .parts import Messages, panel, paragraph, shortened

Job = Callable[[list[Path], Path, dict[str, Any]], tuple[str, Path]]
"""Takes the files, a folder to write in and the options for reading. Gives HTML and a file to download."""
_ENCODINGS = [
    ("Unicode", "utf-8"),
    ("Western European", "cp1252"),
    ("Central European", "cp1250"),
    ("Cyrillic", "cp1251"),
    ("Turkish", "cp1254"),
    ("Arabic", "cp1256"),
    ("Chinese", "gb18030"),
    ("Japanese", "cp932"),
]
_DELIMITERS = [("Automatic", ""), ("Comma", ","), ("Semicolon", ";"), ("Tab", "\t"), ("Bar", "|")]
_HEADER_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARS = 20, 30, 120


def _rows_html(shown: Preview, chosen: Sequence[int | None]) -> str:
    places = sorted({*range(len(shown.columns))[:_SHOWN_COLUMNS], *(place for place in chosen if place is not None)})

    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(
            f"<{tag}{' class=chosen' * (i in chosen)}><div dir='auto'>{shortened(cells[i], _SHOWN_CHARS)}</div></{tag}>"
            for i in places
        )

    body = "".join(row("td", cells) for cells in shown.rows)
    return (
        "<p class='caption'>The first rows, as they are read:</p>"
        f"<div class='rows' tabindex='0'><table>{row('th', shown.columns)}{body}</table></div>"
    )


class UploadTab:
    def __init__(self, name: str, labels: Sequence[str], columns: Sequence[str], action: str, job: Job) -> None:
        """`labels` has one for each file that may be given, and `columns` one for each of the two texts."""
        self._job = job
        with gr.Row():
            self._files = [gr.File(label=label, height=150, elem_id=f"{name}-{i}") for i, label in enumerate(labels, 1)]
        with gr.Row(visible=False) as self._controls:
            self._sheet = gr.Dropdown([], label="Sheet")
            self._header = gr.Dropdown([], label="Header")
            self._columns = [gr.Dropdown([], label=label) for label in columns]
            self._encoding = gr.Dropdown(_ENCODINGS, value="utf-8", label="Encoding", allow_custom_value=True)
            self._delimiter = gr.Dropdown(_DELIMITERS, value="", label="Cells split by")
        self._preview = panel(f"{name}-preview")
        start = gr.Button(action, variant="primary")
        self._download = gr.File(label="Download", elem_id=f"{name}-download", interactive=False, visible=False)
        self._result = panel(f"{name}-result")

        self._order: list[Any] = [self._encoding, self._delimiter, self._sheet, self._header, *self._columns]
        """A change to one keeps the choices before it, and has those after it found afresh."""
        self._last = gr.JSON([], visible=False)
        """Their values in the preview. A dropdown reports input whenever it is left, changed or not."""
        inputs = {*self._files, *self._order, self._last}
        outputs = [self._controls, *self._order, self._last, self._preview, self._result, self._download]
        running = start.click(self._run, inputs, [self._result, self._download], api_visibility="private")
        options: dict[str, Any] = {
            "trigger_mode": "always_last",
            "concurrency_id": name,  # one at a time, so the last change is the last shown
            "show_progress_on": self._preview,
            "api_visibility": "private",
        }
        new_files = [event for file in self._files for event in (file.upload, file.clear)]
        gr.on(new_files, lambda values: self._show(values, 0), inputs, outputs, cancels=running, **options)
        gr.on([control.input for control in self._order], self._change, inputs, outputs, **options)

    def _paths(self, values: dict[Any, Any]) -> list[Path]:
        return [Path(values[file]) for file in self._files if values[file]]

    def _options(self, values: dict[Any, Any]) -> dict[str, Any]:
        names = ("encoding", "delimiter", "sheet", "header")
        given = {name: values.get(control) for name, control in zip(names, self._order, strict=False)}
        return {name: value for name, value in given.items() if value not in (None, "")}

    def _change(self, values: dict[Any, Any]) -> dict[Any, Any]:
        for place, (control, last) in enumerate(zip(self._order, values[self._last], strict=False), 1):
            if values[control] != last:
                return self._show(values, len(self._order) if control in self._columns else place)
        return gr.skip()

    def _show(self, values: dict[Any, Any], kept: int) -> dict[Any, Any]:
        paths, choices = self._paths(values), {control: values[control] for control in self._order[:kept]}
        updates: dict[Any, Any] = {
            self._controls: gr.update(visible=bool(paths)),
            self._result: "",
            self._download: gr.update(value=None, visible=False),
        }
        messages, shown = Messages(paths), Preview([], None, None, [], [], None, None)
        if paths:
            with messages.collect():
                shown = preview(paths, options=ReadOptions(**self._options(choices)))
        found = shown.chosen or [None, None]
        chosen = [choices.get(control, place) for control, place in zip(self._columns, found, strict=True)]

        def offer(control: Any, options: list[tuple[str, Any]], value: Any) -> None:
            updates[control] = gr.update(choices=options, value=value, visible=bool(options))

        for control, usual in ((self._encoding, "utf-8"), (self._delimiter, "")):
            updates[control] = gr.update(value=choices.get(control) or usual, visible=not shown.sheets)
        offer(self._sheet, [(title, title) for title in shown.sheets], shown.sheet)
        rows = () if shown.header_row is None else range(max(_HEADER_ROWS, shown.header_row) + 1)
        offer(self._header, [(f"Row {row}" if row else "None", row) for row in rows], shown.header_row)
        for control, place in zip(self._columns, chosen, strict=True):
            offer(control, [(f"{i + 1}: {name[:60]}", i) for i, name in enumerate(shown.columns)], place)
        html = messages.html()
        if shown.columns:
            html += paragraph("notice", "Choose the two columns of text.") * (None in chosen)
            html += _rows_html(shown, chosen)
        return updates | {self._preview: html, self._last: [updates[control]["value"] for control in self._order]}

    def _run(self, values: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
        paths, chosen = self._paths(values), [values[control] for control in self._columns]
        with tempfile.TemporaryDirectory() as scratch:  # Gradio copies the result while this generator waits
            messages, html, output = Messages([*paths, Path(scratch, "output")]), "", None
            with messages.collect():
                if not paths:
                    raise StsError("Choose a file first.")
                options = self._options(values)
                shown = preview(paths, options=ReadOptions(**options))
                messages.mark_as_shown()  # above the first rows
                if None in chosen:
                    raise StsError("Choose the two columns of text.")
                if chosen != shown.chosen:  # by number, as names may repeat or be blank, unless the number is a name
                    names = shown.columns
                    options["columns"] = [names[i] if str(i + 1) in names else str(i + 1) for i in chosen]
                html, output = self._job(paths, Path(scratch), options)
            yield messages.html() + html, gr.update(value=output and str(output), visible=bool(output))
