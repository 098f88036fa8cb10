"""A table held whole, for the jobs that compare its rows, and those rows written back with our columns."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from ..storage import PathLike
from .cells import Column, cells_of, take
from .frames import Added
from .table import Batch, Role, Table, free_name
from .writer import write_extended, write_table

log = logging.getLogger(__name__)
ARROW_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_WRITTEN_AT_ONCE = 1 << 16


class LoadedTable:
    def __init__(self, table: Table, role: Role) -> None:
        self.table = table
        (self.text_column,) = table.find(role)
        self.texts: list[str] = []
        self.numbers: list[int] = []
        """Where each row is in the file, counted from 1."""
        parts = []
        for batch in table.batches():
            self.texts += table.texts(batch, self.text_column)
            self.numbers += batch.numbers
            parts.append(batch.columns)
        self.columns = [_whole([part[column] for part in parts]) for column in range(len(table.columns))]
        """Each is a list, or in Arrow if it was read that way."""
        if table.blank_rows:
            log.info("%s: %d blank rows skipped", table.name, table.blank_rows)

    def cells(self, role: Role) -> Sequence[Any]:
        return cells_of(self.columns[self.table.find(role)[0]])

    def other_texts(self, role: Role) -> Sequence[str]:
        return self.table.texts(Batch(self.numbers, self.columns), self.table.find(role)[0])

    def write(
        self, output: PathLike | None, added: Added, rows: list[int] | None = None, *, verbatim: bool = False
    ) -> None:
        """Some `rows` or all of them, untouched, followed by the added columns."""
        every = list(range(len(self.numbers)))
        chosen = every if rows is None else rows
        picked = chosen != every
        types, columns = _for_files(added)

        def batches() -> Iterator[Batch]:
            for start in range(0, len(chosen), _WRITTEN_AT_ONCE):
                part = slice(start, start + _WRITTEN_AT_ONCE)
                theirs = [take(column, chosen[part]) if picked else column[part] for column in self.columns]
                ours = [cells[part] for cells in columns]
                yield Batch([self.numbers[row] for row in chosen[part]], [*theirs, *ours])

        write_extended(output, self.table, types, batches(), picked=picked, verbatim=verbatim)


def _whole(parts: list[Column]) -> Column:
    if parts and all(isinstance(part, pa.Array) for part in parts):
        return pa.chunked_array(parts)
    return [cell for part in parts for cell in cells_of(part)]


def write_columns(output: PathLike | None, theirs: Added, added: Added, *, verbatim: bool = False) -> None:
    """For rows that come from no file."""
    types, columns = _for_files(theirs | {free_name(name, theirs): column for name, column in added.items()})
    write_table(output, list(types), [columns], types=list(types.values()), verbatim=verbatim)


def rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 3)


def _for_files(added: Added) -> tuple[dict[str, pa.DataType | None], list[Sequence[Any]]]:
    """Each column's type, None for text, and its cells: scores to three decimals, and yes or no for true and false."""
    types: dict[str, pa.DataType | None] = {}
    columns = []
    for name, (kind, cells) in added.items():
        if kind is bool:
            kind = str
            cells = ["yes" if cell else "no" for cell in cells]
        elif kind is float:
            cells = list(map(rounded, cells))
        types[name] = kind if isinstance(kind, pa.DataType) else ARROW_TYPES.get(kind or _common_type(cells))
        columns.append(cells)
    return types, columns


def _common_type(cells: Sequence[Any]) -> type:
    """Text, unless the cells are all of one kind that a file can hold."""
    kinds = set(map(type, cells)) - {type(None)}
    too_large = kinds == {int} and any(abs(cell or 0) >= 2**63 for cell in cells)
    return kinds.pop() if len(kinds) == 1 and not too_large else str
