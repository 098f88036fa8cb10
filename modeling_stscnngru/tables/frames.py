"""Users' frames, in and out: pandas, polars, Arrow and `datasets`, through Narwhals."""

import sys
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Protocol, TypeVar

import numpy as np

from ..errors import StsError, first_line
from ..scoring.inputs import as_frame, checked_texts, is_instance, listing, series_cells, text_columns
from .fields import CHATS, NESTED, check_path, nested_text, row_texts, split_path

Added = dict[str, tuple[Any, Sequence[Any]]]
"""Columns that a job adds: each one's Python type, Arrow type or None if it is not known, and its cells."""


class _DataFrame(Protocol):
    @property
    def columns(self) -> object: ...


class _Dataset(Protocol):
    @property
    def column_names(self) -> object: ...


AnyFrame = _DataFrame | _Dataset
"""A pandas, polars, Arrow or `datasets` table, told by its shape so that none of those libraries is imported."""
FrameT = TypeVar("FrameT", bound=AnyFrame)
Chosen = str | int | Sequence[str | int] | None
"""The text's column or a path into one, or a list of those."""


def texts_of(data: Any, name: str, column: Any, argument: str) -> tuple["Frame | None", list[str]]:
    """The texts of a list or of a frame, and the frame. `argument` is the one that names the column, or several."""
    if frame := Frame.of(data, name):
        several = (
            isinstance(column, list | tuple) and column and (isinstance(column, list) or column not in frame.columns)
        )
        columns = column if several else [frame.text_column(column, argument)]
        return frame, list(row_texts([frame.texts(each) for each in columns]))
    if column is not None:
        raise StsError(f"{argument} names a column, but {name} is not a frame")
    if isinstance(data, list) and data and isinstance(data[0], list) and data[0] and isinstance(data[0][0], dict):
        return None, _texts(data, (), name)  # a list of chats
    return None, checked_texts(data, name)


def _texts(cells: list[Any], path: tuple[str, ...], name: str) -> list[str]:
    """As in a file, a gap is empty text and a number is its digits."""
    check_path(cells, path, name)
    texts = []
    for position, cell in enumerate(cells):
        try:
            texts.append(
                nested_text(cell, path) if path or isinstance(cell, NESTED) else "" if cell is None else str(cell)
            )
        except StsError as error:
            raise StsError(f"{name}[{position}] {error}") from None
    return texts


def right_names(left: Sequence[Any], right: Sequence[Any]) -> list[Any]:
    """The names of a second table's columns, when they stand beside a first's."""
    from .table import free_name

    names: list[Any] = []
    taken = {str(name).strip().casefold() for name in left}
    for name in right:
        clash = str(name).strip().casefold() in taken
        names.append(free_name(f"{name}_right", map(str, [*left, *right, *names])) if clash else name)
        taken.add(str(name).strip().casefold())
    return names


class Frame:
    def __init__(self, frame: Any, name: str, *, dataset: bool, splits: dict[str, int] | None = None) -> None:
        """`splits` are those of a `DatasetDict`, with their lengths."""
        self._splits = splits
        self._frame = frame
        self.name = name
        self._dataset = dataset
        self.columns: list[Any] = frame.columns

    @classmethod
    def of(cls, data: Any, name: str) -> "Frame | None":
        if is_instance(data, "datasets", "DatasetDict"):
            try:
                whole = sys.modules["datasets"].concatenate_datasets(list(data.values()))
            except ValueError as error:
                raise StsError(f"{name}: the splits cannot be read as one table: {first_line(error)}") from None
            return cls(as_frame(whole, name), name, dataset=True, splits={key: len(data[key]) for key in data})
        frame = as_frame(data, name)
        return None if frame is None else cls(frame, name, dataset=is_instance(data, "datasets", "Dataset"))

    def text_column(self, chosen: Any, argument: str) -> Any:
        """The chosen column, or else the one with a usual name, or else the only one that holds text."""
        if chosen is not None:
            self._checked(split_path(chosen, self.columns)[0])
            return chosen
        from .table import TEXT

        usual = [column for column in self.columns if TEXT.matches([column])]
        for column in self.columns:
            if column in CHATS and any(
                isinstance(cell, NESTED) for cell in self._frame[:100].get_column(column).to_list()
            ):
                usual.append(column)
        found = usual or text_columns(self._frame)
        if len(found) != 1:
            raise StsError(f"{self.name}: no clear text column among {listing(self.columns)}; choose with {argument}=")
        return found[0]

    def _checked(self, column: Any) -> Any:
        if column not in self.columns:
            raise StsError(f"{self.name}: no column named {column!r} among {listing(self.columns)}")
        return column

    def cells(self, column: Any) -> list[Any]:
        return series_cells(self._frame.get_column(self._checked(column)))

    def texts(self, column: Any) -> list[str]:
        column, path = split_path(column, self.columns)
        return _texts(self.cells(column), path, f"{self.name}[{column!r}]")

    def result(self, rows: np.ndarray | None, own: Added, beside: "tuple[Frame, np.ndarray] | None" = None) -> Any:
        """Some rows, or all, in the caller's kind of frame; then rows of another frame (-1 for none); then our own."""
        import narwhals.stable.v2 as nw

        from .table import free_name

        frame = self._frame if rows is None else self._frame[rows]
        added = []
        if beside:
            other = self._alike(beside[0], beside[1])
            names = right_names(self.columns, other.columns)
            added = [series.alias(name) for series, name in zip(other.iter_columns(), names, strict=True)]
        kinds: dict[Any, Any] = {None: None, str: nw.String, int: nw.Int64, float: nw.Float64, bool: nw.Boolean}
        for name, (kind, cells) in own.items():
            name = free_name(name, map(str, [*self.columns, *(series.name for series in added)]))
            if kind is int and frame.implementation.is_pandas_like() and None in cells:  # plain integers hold no gap
                native = frame.implementation.to_native_namespace().Series(cells, name=name, dtype="Int64")
                added.append(nw.from_native(native, series_only=True))
            else:
                added.append(nw.new_series(name, cells, kinds[kind], backend=frame.implementation))
        native = frame.with_columns(added).to_native()
        if self._splits and rows is None:
            datasets = sys.modules["datasets"]
            parts = zip(self._splits.items(), accumulate(self._splits.values()), strict=True)
            return datasets.DatasetDict({key: datasets.Dataset(native.slice(end - n, n)) for (key, n), end in parts})
        return sys.modules["datasets"].Dataset(native) if self._dataset else native

    def _alike(self, other: "Frame", rows: np.ndarray) -> Any:
        """Rows of another frame, in this one's kind. -1 gives a row of gaps."""
        import narwhals.stable.v2 as nw

        frame = other._frame
        kind = self._frame.implementation
        if frame.implementation != kind:
            try:
                frame = nw.from_arrow(frame.to_arrow().select(list(map(str, other.columns))), backend=kind)
            except (TypeError, ValueError) as error:
                raise StsError(f"{other.name}: cannot be made a {kind} frame: {first_line(error)}") from None
        if (rows >= 0).all():
            return frame[rows]
        native = frame.to_native()
        places = [None if row < 0 else row for row in rows.tolist()]
        if kind.is_pandas_like():  # whose plain integers hold no gap, and would be rounded to floats
            native = native.reset_index(drop=True)
            for column in native.select_dtypes(["integer", "bool"], exclude="timedelta"):
                native[column] = native[column].convert_dtypes()
            return nw.from_native(native.reindex(rows))
        positions = nw.new_series("", places, nw.Int64, backend=kind).to_native()
        return nw.from_native(native[positions] if kind.is_polars() else native.take(positions))
