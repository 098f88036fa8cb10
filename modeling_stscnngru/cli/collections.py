"""Reading and writing the collections of `search` and `dedupe`."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ..errors import StsError
from ..storage import PathLike
from ..tables.cells import Column, cells_of, take
from ..tables.reader import ReadOptions, open_table
from ..tables.table import TEXT, Batch, Table
from ..tables.writer import output_format, write_extended
from .common import read_options

log = logging.getLogger(__name__)
_WRITTEN_AT_ONCE = 1 << 16


@dataclass
class Texts:
    table: Table
    texts: list[str]
    numbers: list[int]
    columns: list[Column]
    """Every column of the table: a list, or in Arrow if it was read that way."""


def read_texts(path: PathLike, column: str | None, args: Namespace) -> Texts:
    role = TEXT.choosing(column)
    table = open_table(path, role, ReadOptions(**read_options(args)))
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


def check_output(args: Namespace, *inputs: str | None) -> None:
    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    output_format(args.output, filter(None, inputs))


def write_rows(args: Namespace, found: Texts, rows: list[int], own: dict[str, Any], own_types: list[Any]) -> None:
    """Rows of the input, untouched, followed by our columns."""
    picked = list(rows) != list(range(len(found.numbers)))

    def batches() -> Iterator[Batch]:
        for start in range(0, len(rows), _WRITTEN_AT_ONCE):
            part = slice(start, start + _WRITTEN_AT_ONCE)
            theirs = [take(column, rows[part]) if picked else column[part] for column in found.columns]
            yield Batch([found.numbers[row] for row in rows[part]], [*theirs, *(ours[part] for ours in own.values())])

    added = dict(zip(own, own_types, strict=True))
    write_extended(args.output, found.table, added, batches(), picked=picked, verbatim=args.verbatim)
