"""Reading and writing the collections of `search` and `dedupe`."""

import logging
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

from ..errors import StsError
from ..tables.reader import ReadOptions, open_table
from ..tables.table import TEXT, Table, cells_of
from ..tables.writer import free_name, output_format, write_table
from .common import read_options

log = logging.getLogger(__name__)


@dataclass
class Texts:
    table: Table
    texts: list[str]
    numbers: list[int]
    columns: list[list[Any]]


def read_texts(path: str, column: str | None, args: Namespace) -> Texts:
    role = TEXT.choosing(column)
    table = open_table(path, role, ReadOptions(**read_options(args)))
    (position,) = table.find(role)
    found = Texts(table, [], [], [[] for _ in table.columns])
    for batch in table.batches():
        found.texts += table.texts(batch, position)
        found.numbers += batch.numbers
        for target, cells in zip(found.columns, batch.columns, strict=True):
            target += cells_of(cells)
    if table.blank_rows:
        log.info("%s: %d blank rows skipped", table.name, table.blank_rows)
    return found


def check_output(args: Namespace, *inputs: str | None) -> None:
    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    output_format(args.output, filter(None, inputs))


def write_rows(args: Namespace, found: Texts, rows: list[int], own: dict[str, Any], own_types: list[Any]) -> None:
    """Rows of the input, untouched, followed by our columns."""
    table = found.table
    names = [*table.columns, *(free_name(name, table.columns) for name in own)]
    columns = [*([column[row] for row in rows] for column in found.columns), *own.values()]
    types = [*(table.types or [None] * len(table.columns)), *own_types]
    write_table(args.output, names, [columns], types=types, verbatim=args.verbatim)
