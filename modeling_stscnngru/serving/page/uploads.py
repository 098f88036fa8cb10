"""A box for a file: it shows how the file will be read, and lets that be changed."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from ...errors import StsError
from ...tables.reader import ReadOptions
from ...tables.table import PAIR, TEXT
from ...tables.xlsx.reader import sheet_titles
from .parts import Messages, panel, paragraph, table, with_names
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


class Uploaded(NamedTuple):
    paths: list[Path]
    options: dict[str, Any]
    """Those of `ReadOptions`."""
    columns: list[str] | None
    """None for those that the reader finds by itself."""


class DocumentUploads:
    """Two files of running text."""

    def __init__(self, name: str, labels: Sequence[str]) -> None:
        with gr.Row():
            self._files = [gr.File(label=label, height=150, elem_id=f"{name}-{i}") for i, label in enumerate(labels, 1)]
        self._encoding = gr.Dropdown(_ENCODINGS, value="utf-8", label="Encoding", allow_custom_value=True)
        self.inputs: list[Any] = [*self._files, self._encoding]

    def reading(self, values: Values) -> Uploaded:
        if not all(values[file] for file in self._files):
            raise StsError("Choose both documents first.")
        paths = [Path(values[file]) for file in self._files]
        return Uploaded(paths, {"encoding": values[self._encoding] or "utf-8"}, None)

    def names(self, values: Values) -> dict[Path, str]:
        files = zip((values[file] for file in self._files), ("source", "target"), strict=True)
        return {Path(path): f"{Path(path).name} ({side})" for path, side in files if path}


class Upload:
    def __init__(self, name: str, labels: Sequence[str], columns: Sequence[str], sides: Sequence[str] = ()) -> None:
        """`labels` has one for each file that the table may come in, and `columns` one for each column of text.

        Where a tab takes two files, `sides` has the word by which messages tell each of these from the other.
        """
        self._role = PAIR if len(columns) == 2 else TEXT
        self._sides = sides
        self._file = f"the {sides[0]} file" if len(sides) == 1 else "a file"
        which = "the two columns" if len(columns) == 2 else "the column"
        self._choose = f"Choose {which} of text{f' in {self._file}' * (len(sides) == 1)}."
        with gr.Row():
            self._files = [gr.File(label=label, height=150, elem_id=f"{name}-{i}") for i, label in enumerate(labels, 1)]
        with gr.Row(visible=False) as self._controls:
            self._sheet = gr.Dropdown([], label="Sheet")
            self._header = gr.Dropdown([], label="Header")
            self._columns = [gr.Dropdown([], label=label) for label in columns]
            self._encoding = gr.Dropdown(_ENCODINGS, value="utf-8", label="Encoding", allow_custom_value=True)
            self._delimiter = gr.Dropdown(_DELIMITERS, value="", label="Cells split by")
        self._preview = panel(f"{name}-preview")
        self._choices: list[Any] = [self._encoding, self._delimiter, self._sheet, self._header, *self._columns]
        self._last = gr.JSON([], visible=False)
        """Their values in the preview. A dropdown reports input whenever it is left, changed or not."""
        self.inputs: list[Any] = [*self._files, *self._choices]

        inputs = {*self.inputs, self._last}
        outputs = [self._controls, *self._choices, self._last, self._preview]
        options: dict[str, Any] = {
            "trigger_mode": "always_last",
            "concurrency_id": name,  # one at a time, so the last change is the last shown
            "show_progress_on": self._preview,
            "api_visibility": "private",
        }
        new_files = [event for file in self._files for event in (file.upload, file.clear)]
        gr.on(new_files, lambda values: self._show(values, self._choices), inputs, outputs, **options)
        gr.on([control.input for control in self._choices], self._change, inputs, outputs, **options)

    def reading(self, values: Values) -> Uploaded:
        paths = self._paths(values)
        options = self._options(values)
        chosen = [values[each] for each in self._columns]
        if not paths:
            raise StsError(f"Choose {self._file} first.")
        try:
            shown = preview(paths, self._role, ReadOptions(**options))
        except StsError as error:  # named here, as one file may stand on both sides
            raise StsError(with_names(str(error), self.names(values))) from None
        if any(place not in range(len(shown.columns)) for place in chosen):
            raise StsError(self._choose)
        # By number, as names may repeat or be blank, unless the number is itself a column's name.
        columns = [shown.columns[i] if str(i + 1) in shown.columns else str(i + 1) for i in chosen]
        return Uploaded(paths, options, None if chosen == shown.chosen else columns)

    def names(self, values: Values) -> dict[Path, str]:
        """What messages call each file. Two may well have one name."""
        paths = self._paths(values)
        if len(paths) != len(self._sides):
            return {path: path.name for path in paths}
        return {path: f"{path.name} ({side})" for path, side in zip(paths, self._sides, strict=True)}

    def _paths(self, values: Values) -> list[Path]:
        return [Path(values[file]) for file in self._files if values[file]]

    def _options(self, values: Values) -> dict[str, Any]:
        names = ("encoding", "delimiter", "sheet", "header")
        given = {name: values.get(control) for name, control in zip(names, self._choices, strict=False)}
        return {name: value or False for name, value in given.items() if value not in (None, "")}  # row 0: no header

    def _change(self, values: Values) -> Values:
        changed = {each for each, last in zip(self._choices, values[self._last], strict=False) if values[each] != last}
        if not changed:
            return gr.skip()
        is_another_table = changed & {self._delimiter, self._sheet}
        return self._show(values, [self._header, *self._columns] if is_another_table else [])

    def _show(self, values: Values, afresh: Collection[Any]) -> Values:
        """The controls in `afresh` take what the reader finds, and the others keep their values."""
        paths = self._paths(values)
        kept = {control: values[control] for control in self._choices if control not in afresh}
        messages = Messages(self.names(values))
        shown = None
        if paths:
            with messages.collect():
                shown = preview(paths, self._role, ReadOptions(**self._options(kept)))
        updates: Values = {self._controls: gr.update(visible=bool(paths))}

        def offer(control: Any, options: list[tuple[str, Any]], value: Any) -> None:
            updates[control] = gr.update(choices=options, value=value, visible=bool(options))

        html = messages.html()
        if shown:
            sheets = shown.sheets
            sheet = shown.sheet
            header = shown.header_row
            found: Sequence[int | None] = shown.chosen or [None] * len(self._columns)
            chosen = [kept.get(control) for control in self._columns]
            if not any(place in range(len(shown.columns)) for place in chosen):
                chosen = list(found)
            chosen = [place if place in range(len(shown.columns)) else None for place in chosen]
            for control, place in zip(self._columns, chosen, strict=True):
                offer(control, [(f"{i + 1}: {name[:60]}", i) for i, name in enumerate(shown.columns)], place)
            html += paragraph("notice", self._choose) * (None in chosen) + _rows_html(shown, chosen)
        else:  # whatever might mend the reading stays at hand, and the columns wait as they were
            sheets = sheet_titles(paths[0]) if len(paths) == 1 else []
            sheet = kept.get(self._sheet)
            header = kept.get(self._header)
            for control in self._columns:
                updates[control] = gr.update(value=kept.get(control), visible=kept.get(control) is not None)
        for control, usual in ((self._encoding, "utf-8"), (self._delimiter, "")):
            updates[control] = gr.update(value=kept.get(control) or usual, visible=not sheets)
        offer(self._sheet, [(title, title) for title in sheets], sheet)
        rows = () if shown and header is None else range(max(_HEADER_ROWS, header or 0) + 1)
        offer(self._header, [(f"Row {row}" if row else "None", row) for row in rows], header)
        return updates | {self._preview: html, self._last: [updates[control]["value"] for control in self._choices]}


Source = Upload | DocumentUploads


def names_of(sources: Sequence[Source], values: Values) -> dict[Path, str]:
    """A file that stands on both sides is called by its name alone."""
    names: dict[Path, str] = {}
    for source in sources:
        names |= {path: path.name if path in names else own for path, own in source.names(values).items()}
    return names
