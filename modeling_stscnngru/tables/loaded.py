"""A table's texts held whole, for the jobs that compare its rows, and those rows written back with our columns."""

import logging
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..storage import PathLike
from .cells import SHEET_ERRORS, Column, cells_of, take
from .frames import Added
from .spool import Spool, size_of
from .table import BATCH_ROWS, Batch, Role, Table, free_name
from .writer import copy_without, write_extended, write_table

log = logging.getLogger(__name__)
ARROW_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_HELD = 4
"""The rows stay in memory while they are at most this many times the size of their texts."""


class LoadedTable:
    def __init__(self, table: Table, role: Role) -> None:
        self.table = table
        self.fields = table.fields(role)
        self.text_column = self.fields[0].column
        self.texts: list[str] = []
        self.numbers = array("q")
        """Where each row is in the file, counted from 1."""
        self._spool = Spool()
        for batch in table.batches():
            self.texts += table.row_texts(batch, self.fields)
            self.numbers.extend(batch.numbers)
            self._spool.add(batch, _HELD * sum(size_of(batch.columns[each.column]) for each in self.fields))
        if table.blank_rows:
            log.info("%s: %d blank rows skipped", table.name, table.blank_rows)

    def place(self, position: int) -> str:
        return self.table.place(self.numbers[position])

    @property
    def columns(self) -> list[Column]:
        """All of the table. Each is a list, or in Arrow if it was read that way."""
        return self._joined(list(self._spool))

    def cells(self, role: Role) -> Sequence[Any]:
        """A column of keys or labels, in which a spreadsheet's error is a gap."""
        (column,) = self.table.find(role)
        cells = (cell for batch in self._spool for cell in cells_of(batch.columns[column]))
        return [None if isinstance(cell, str) and cell in SHEET_ERRORS else cell for cell in cells]

    def other_texts(self, role: Role) -> Sequence[str]:
        fields = self.table.fields(role)
        return [text for batch in self._spool for text in self.table.row_texts(batch, fields)]

    def rows(self, positions: Sequence[int]) -> list[Column]:
        """The columns of some rows, in any order."""
        distinct, places = np.unique(np.array(positions, np.int64), return_inverse=True)
        return [take(column, places) for column in self._joined(list(self._in_order(distinct)))]

    def _joined(self, batches: list[Batch]) -> list[Column]:
        return [_whole([batch.columns[column] for batch in batches]) for column in range(len(self.table.columns))]

    def _in_order(self, positions: np.ndarray) -> Iterator[Batch]:
        """The rows at ascending positions, which may repeat."""
        start = 0
        for batch in self._spool:
            end = start + len(batch.numbers)
            rows = positions[positions.searchsorted(start) : positions.searchsorted(end)] - start
            if np.array_equal(rows, np.arange(end - start)):
                yield batch
            elif len(rows):
                numbers = [batch.numbers[row] for row in rows.tolist()]
                yield Batch(numbers, [take(column, rows) for column in batch.columns])
            start = end

    def _in_any_order(self, positions: list[int]) -> Iterator[Batch]:
        columns = self.rows(positions)
        for start in range(0, len(positions), BATCH_ROWS):
            part = slice(start, start + BATCH_ROWS)
            yield Batch([self.numbers[row] for row in positions[part]], [column[part] for column in columns])

    def write(
        self, output: PathLike | None, added: Added, rows: list[int] | None = None, *, verbatim: bool = False
    ) -> None:
        """Some `rows` or all of them, untouched, followed by the added columns."""
        every = np.arange(len(self.numbers))
        chosen = every if rows is None else np.array(rows, np.int64)
        steps = np.diff(chosen)
        if not added and (steps > 0).all():
            dropped = set(np.setdiff1d(every, chosen, assume_unique=True).tolist())
            if copy_without(output, self.table, self._in_order(chosen), self.numbers, dropped, verbatim=verbatim):
                return

        def batches() -> Iterator[Batch]:
            done = 0
            for batch in self._in_order(chosen) if (steps >= 0).all() else self._in_any_order(chosen.tolist()):
                part = slice(done, done := done + len(batch.numbers))
                yield Batch(batch.numbers, [*batch.columns, *_for_files(added, part)])

        picked = not np.array_equal(chosen, every)
        write_extended(output, self.table, _types(added), batches(), picked=picked, verbatim=verbatim)


def _whole(parts: list[Column]) -> Column:
    if parts and all(isinstance(part, pa.Array) for part in parts):
        return pa.chunked_array(parts)
    return [cell for part in parts for cell in cells_of(part)]


def write_columns(output: PathLike | None, theirs: Added, added: Added, *, verbatim: bool = False) -> None:
    """For rows that come from no file."""
    both = theirs | {free_name(name, theirs): column for name, column in added.items()}
    write_table(output, list(both), [_for_files(both)], types=list(_types(both).values()), verbatim=verbatim)


def rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 3)


def _for_files(added: Added, rows: slice = slice(None)) -> list[Sequence[Any]]:
    """Scores to three decimals, and yes or no for true and false."""
    columns: list[Sequence[Any]] = []
    for kind, cells in added.values():
        if kind is bool:
            columns.append(["yes" if cell else "no" for cell in cells[rows]])
        else:
            columns.append([cell and rounded(cell) for cell in cells[rows]] if kind is float else cells[rows])
    return columns


def _types(added: Added) -> dict[str, pa.DataType | None]:
    """As `_for_files` gives the columns; None for text."""
    types: dict[str, pa.DataType | None] = {}
    for name, (kind, cells) in added.items():
        written = str if kind is bool else kind or _common_type(cells)
        types[name] = written if isinstance(written, pa.DataType) else ARROW_TYPES.get(written)
    return types


def _common_type(cells: Sequence[Any]) -> type:
    """Text, unless the cells are all of one kind that a file can hold."""
    kinds = set(map(type, cells)) - {type(None)}
    too_large = kinds == {int} and any(abs(cell or 0) >= 2**63 for cell in cells)
    return kinds.pop() if len(kinds) == 1 and not too_large else str
