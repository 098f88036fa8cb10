"""The rows that go into an index, from a file, a frame or a list."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import StsError
from ..scoring.inputs import Place, checked_texts, listing
from ..sources import load_table
from ..storage import PathLike
from ..tables.cells import ABSENT, cells_of, id_text
from ..tables.frames import Frame, texts_of
from ..tables.reader import ReadOptions
from ..tables.table import TEXT, Role, free_name, plain_name

Columns = str | list[str] | None
"""Several make one text, which is stored as a further column."""


def named(wanted: str, columns: Collection[str]) -> str | None:
    """The column of that name, give or take case and spaces."""
    alike = (name for name in columns if plain_name(name) == plain_name(wanted))
    return wanted if wanted in columns else next(alike, None)


@dataclass
class NewRows:
    name: str
    text_column: str
    columns: dict[str, Sequence[Any]]
    """The text column's cells are strings."""
    numbers: Sequence[int]
    """By which messages name the rows."""
    place: Place | None = None
    """If they are from a file."""

    @classmethod
    def of(cls, source: Any, column: Columns, usual: str | None = None) -> "NewRows":
        """`usual` is the text column of the index that the rows are for."""
        if isinstance(source, NewRows):
            return source
        if isinstance(source, str | os.PathLike):
            return cls.of_file(source, ReadOptions(), column, usual)
        if isinstance(column, list):
            frame, texts = texts_of(source, "rows", column, "column")
            assert frame is not None
            theirs = {str(name): frame.cells(name) for name in frame.columns}
            joined = " + ".join(column)
            return cls("rows", joined, {**theirs, joined: texts}, range(len(texts)))
        if frame := Frame.of(source, "rows"):
            chosen = frame.text_column(usual if column is None and usual in frame.columns else column, "column")
            columns = {str(name): (frame.texts if name == chosen else frame.cells)(name) for name in frame.columns}
            return cls("rows", str(chosen), dict(columns), range(len(columns[str(chosen)])))
        texts = checked_texts(source)
        return cls("rows", column or "text", {column or "text": texts}, range(len(texts)))

    @classmethod
    def of_file(cls, path: PathLike, options: ReadOptions, column: Columns, usual: str | None = None) -> "NewRows":
        role = Role(TEXT.flag, ((usual,),)) if usual else TEXT
        loaded = load_table(path, role.choosing(column), options)
        columns: dict[str, Sequence[Any]] = {}
        several = isinstance(column, list) and len(column) > 1
        for place, (name, cells) in enumerate(zip(loaded.table.columns, loaded.columns, strict=True)):
            is_text = place == loaded.text_column and not several
            columns[free_name(name, columns)] = loaded.texts if is_text else cells_of(cells)
        text_column = free_name(" + ".join(column or ()), columns) if several else list(columns)[loaded.text_column]
        return cls(loaded.table.name, text_column, columns | {text_column: loaded.texts}, loaded.numbers, loaded.place)

    def id_column(self, chosen: str | None) -> str | None:
        """The chosen column or, failing that, one named `id`, which must then tell the rows apart."""
        if chosen is not None:
            return self._required(chosen)
        if found := named("id", self.columns):
            try:
                self.ids(found)
            except StsError as error:
                raise StsError(
                    f"{error}; choose another column with --id-column, or give --number-rows (number_rows=True)"
                ) from None
        return found

    def _required(self, wanted: str) -> str:
        if (found := named(wanted, self.columns)) is None:
            raise StsError(f"{self.name}: no id column {wanted!r} among {listing(self.columns)}")
        return found

    def ids(self, column: str) -> list[str]:
        first: dict[str, int] = {}
        for number, cell in zip(self.numbers, self.columns[self._required(column)], strict=True):
            if not (key := id_text(cell)):
                raise StsError(f"{self.name}, row {number}: the id is empty")
            if key in first:
                raise StsError(f"{self.name}, row {number}: the id {key[:40]!r} is also that of row {first[key]}")
            first[key] = number
        return list(first)

    def placed(self, known: list[str], text_column: str, reserved: str | None) -> dict[str, Sequence[Any]]:
        """The columns but the text's, by the names that they have in an index. `reserved` is the index's own."""
        names = {named(name, self.columns): name for name in known if name not in (text_column, reserved)}
        placed: dict[str, Sequence[Any]] = {}
        for name, cells in self.columns.items():
            if name != self.text_column:
                placed[names.get(name) or free_name(name, [text_column, reserved or text_column, *placed])] = cells
        return placed


def json_rows(columns: Sequence[Sequence[Any]]) -> Iterator[str]:
    """What JSON has no type for, such as a date, is kept as its text."""
    encoder = json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), skipkeys=True, default=lambda c: None if c is ABSENT else str(c)
    )
    return map(encoder.encode, zip(*columns, strict=True))
