"""A box for a file: it shows how the file will be read, and lets that be changed."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from ...errors import StsError
from ...tables.reader import ReadOptions
from ...tables.table import PAIR, TEXT
from .parts import Messages, panel, paragraph, table
from .preview import Preview, preview

Values = dict[Any, Any]
"""Of Gradio's components, by component."""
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
_HEADER_ROWS = 20
_SHOWN_COLUMNS = 30


def _rows_html(shown: Preview, chosen: Sequence[int | None]) -> str:
    places = [i for i in range(len(shown.columns)) if i < _SHOWN_COLUMNS or i in chosen]
    header, *rows = ([cells[i] for i in places] for cells in [shown.columns, *shown.rows])
    return table("The first rows, as they are read:", header, rows, [n for n, i in enumerate(places) if i in chosen])


class Reading(NamedTuple):
    paths: list[Path]
    options: dict[str, Any]
    """Those of `ReadOptions`."""
    columns: list[str] | None
    """None for those that the reader finds by itself."""


class Upload:
    def __init__(self, name: str, labels: Sequence[str], columns: Sequence[str]) -> None:
        """`labels` has one for each file that the table may come in, and `columns` one for each column of text."""
        self._name = name
        self._role = PAIR if len(columns) == 2 else TEXT
        self._choose = "Choose the two columns of text." if len(columns) == 2 else "Choose the column of text."
        with gr.Row():
            self._files = [gr.File(label=label, height=150, elem_id=f"{name}-{i}") for i, label in enumerate(labels, 1)]
        with gr.Row(visible=False) as self._controls:
            self._sheet = gr.Dropdown([], label="Sheet")
            self._header = gr.Dropdown([], label="Header")
            self._columns = [gr.Dropdown([], label=label) for label in columns]
            self._encoding = gr.Dropdown(_ENCODINGS, value="utf-8", label="Encoding", allow_custom_value=True)
            self._delimiter = gr.Dropdown(_DELIMITERS, value="", label="Cells split by")
        self._preview = panel(f"{name}-preview")
        self._order: list[Any] = [self._encoding, self._delimiter, self._sheet, self._header, *self._columns]
        """A change to one keeps the choices before it, and has those after it found afresh."""
        self._last = gr.JSON([], visible=False)
        """Their values in the preview. A dropdown reports input whenever it is left, changed or not."""
        self.inputs = {*self._files, *self._order, self._last}

    def listen(self, cleared: Callable[[], Values], running: Any) -> None:
        """Any change leaves the last job's results `cleared`, and a new file drops the job that is `running`."""
        self._cleared = cleared
        outputs = [self._controls, *self._order, self._last, self._preview, *cleared()]
        options: dict[str, Any] = {
            "trigger_mode": "always_last",
            "concurrency_id": self._name,  # one at a time, so the last change is the last shown
            "show_progress_on": self._preview,
            "api_visibility": "private",
        }
        new_files = [event for file in self._files for event in (file.upload, file.clear)]
        gr.on(new_files, lambda values: self._show(values, 0), self.inputs, outputs, cancels=running, **options)
        gr.on([control.input for control in self._order], self._change, self.inputs, outputs, **options)

    def reading(self, values: Values) -> Reading:
        paths = self.paths(values)
        options = self._options(values)
        chosen = [values[each] for each in self._columns]
        if not paths:
            raise StsError("Choose a file first.")
        shown = self._read(paths, options)
        if None in chosen:
            raise StsError(self._choose)
        # By number, as names may repeat or be blank, unless the number is itself a column's name.
        columns = [shown.columns[i] if str(i + 1) in shown.columns else str(i + 1) for i in chosen]
        return Reading(paths, options, None if chosen == shown.chosen else columns)

    def paths(self, values: Values) -> list[Path]:
        return [Path(values[file]) for file in self._files if values[file]]

    def _read(self, source: Any, options: dict[str, Any]) -> Preview:
        return preview(source, self._role, ReadOptions(**options))

    def _options(self, values: Values) -> dict[str, Any]:
        names = ("encoding", "delimiter", "sheet", "header")
        given = {name: values.get(control) for name, control in zip(names, self._order, strict=False)}
        return {name: value for name, value in given.items() if value not in (None, "")}

    def _change(self, values: Values) -> Values:
        for place, (control, last) in enumerate(zip(self._order, values[self._last], strict=False), 1):
            if values[control] != last:
                return self._show(values, len(self._order) if control in self._columns else place)
        return gr.skip()

    def _show(self, values: Values, kept: int) -> Values:
        paths = self.paths(values)
        choices = {control: values[control] for control in self._order[:kept]}
        updates = self._cleared()
        updates[self._controls] = gr.update(visible=bool(paths))
        messages = Messages(paths)
        shown = Preview([], None, None, [], [], None, None)
        if paths:
            with messages.collect():
                shown = self._read(paths, self._options(choices))
        found: Sequence[int | None] = shown.chosen or [None] * len(self._columns)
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
            html += paragraph("notice", self._choose) * (None in chosen)
            html += _rows_html(shown, chosen)
        return updates | {self._preview: html, self._last: [updates[control]["value"] for control in self._order]}
