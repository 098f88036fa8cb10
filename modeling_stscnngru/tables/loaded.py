"""A table held whole, for the jobs that compare its rows, and those rows written back with our columns."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ..storage import PathLike
from ..tasks.join import Match, marks, positions
from .cells import Column, cells_of, take
from .frames import Own, right_names
from .reader import ReadOptions, open_table
from .table import TEXT, Batch, Table
from .writer import write_extended

log = logging.getLogger(__name__)
Typed = dict[str, tuple[pa.DataType | None, Sequence[Any]]]
_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_WRITTEN_AT_ONCE = 1 << 16


@dataclass
class Texts:
    table: Table
    texts: list[str]
    numbers: list[int]
    columns: list[Column]
    """Every column of the table: a list, or in Arrow if it was read that way."""


def read_texts(path: PathLike, column: str | None, options: ReadOptions) -> Texts:
    role = TEXT.choosing(column)
    table = open_table(path, role, options)
    (position,) = table.find(role)
    found, parts = Texts(table, [], [], []), []
    for batch in table.batches():
        found.texts += table.texts(batch, position)
        found.numbers += batch.numbers
        parts.append(batch.columns)
    found.columns = [_whole([part[column] for part in parts]) for column in range(len(table.columns))]
    if table.blank_rows:
        log.info("%s: %d blank rows skipped", table.name, table.blank_rows)
    return found


def _whole(parts: list[Column]) -> Column:
    if parts and all(isinstance(part, pa.Array) for part in parts):
        return pa.chunked_array(parts)
    return [cell for part in parts for cell in cells_of(part)]


def write_rows(output: PathLike | None, found: Texts, rows: list[int], added: Typed, *, verbatim: bool = False) -> None:
    """Rows of the input, untouched, followed by our columns."""
    picked = list(rows) != list(range(len(found.numbers)))

    def batches() -> Iterator[Batch]:
        for start in range(0, len(rows), _WRITTEN_AT_ONCE):
            part = slice(start, start + _WRITTEN_AT_ONCE)
            theirs = [take(column, rows[part]) if picked else column[part] for column in found.columns]
            ours = [cells[part] for _, cells in added.values()]
            yield Batch([found.numbers[row] for row in rows[part]], [*theirs, *ours])

    types = {name: kind for name, (kind, _) in added.items()}
    write_extended(output, found.table, types, batches(), picked=picked, verbatim=verbatim)


def deduplicated(own: Own, kept_only: bool) -> tuple[list[int], Typed]:
    """From the marks of `dedupe`: the rows to write, and the columns to add to them."""
    rows = [row for row, keep in enumerate(own["keep"][1]) if keep or not kept_only]
    return rows, {} if kept_only else for_files(own)


def joined(left: Texts, right: Texts, found: Sequence[Match], k: int) -> tuple[list[int], Typed]:
    """The left rows to write, and the columns to add to them: the right table's, then ours."""
    rows, others = (each.tolist() for each in positions(found))

    def picked(cells: Sequence[Any]) -> list[Any]:
        return [None if row < 0 else cells[row] for row in others]

    own = for_files(marks(found, k) | {"right_row": (int, picked(right.numbers))})
    names = right_names([*left.table.columns, *own], right.table.columns)
    types = right.table.types or [None] * len(names)
    theirs: Typed = {
        name: (kind, picked(cells_of(cells))) for name, kind, cells in zip(names, types, right.columns, strict=True)
    }
    return rows, theirs | own


def rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 3)


def for_files(own: Own) -> Typed:
    """Scores to three decimals, and yes or no for true and false."""
    typed: Typed = {}
    for name, (kind, cells) in own.items():
        if kind is bool:
            typed[name] = None, ["yes" if cell else "no" for cell in cells]
        elif kind is float:
            typed[name] = _TYPES[float], list(map(rounded, cells))
        else:
            typed[name] = type_of(cells) if kind is None else _TYPES.get(kind), cells
    return typed


def type_of(cells: Sequence[Any]) -> pa.DataType | None:
    """None, which is written as text, unless the cells are all of one kind that a file can hold."""
    kinds = set(map(type, cells)) - {type(None)}
    if int in kinds and any(isinstance(cell, int) and abs(cell) >= 2**63 for cell in cells):
        return None
    return _TYPES.get(kinds.pop()) if len(kinds) == 1 else None
