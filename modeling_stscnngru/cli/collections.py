"""The `search` and `dedupe` commands."""

import logging
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import StsError
from ..tables.reader import ReadOptions, open_table
from ..tables.table import TEXT, Table, cells_of
from ..tables.writer import free_name, output_format, write_table
from ..tasks.dedupe import dedupe as find_duplicates
from ..tasks.search import search as find_best
from .common import load_scorer, print_json, read_options

log = logging.getLogger(__name__)


@dataclass
class _Texts:
    table: Table
    texts: list[str]
    numbers: list[int]
    columns: list[list[Any]]


def _read(path: str, column: str | None, args: Namespace) -> _Texts:
    role = TEXT.choosing(column)
    table = open_table(path, role, ReadOptions(**read_options(args)))
    (position,) = table.find(role)
    found = _Texts(table, [], [], [[] for _ in table.columns])
    for batch in table.batches():
        found.texts += table.texts(batch, position)
        found.numbers += batch.numbers
        for target, cells in zip(found.columns, batch.columns, strict=True):
            target += cells_of(cells)
    if table.blank_rows:
        log.info("%s: %d blank rows skipped", table.name, table.blank_rows)
    return found


def _check_output(args: Namespace, *inputs: str | None) -> None:
    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    output_format(args.output, filter(None, inputs))


def search(args: Namespace) -> None:
    if bool(args.texts) == bool(args.queries):
        raise StsError("give either queries or --queries FILE")
    _check_output(args, args.input, args.queries)
    found = _read(args.input, args.column, args)
    queries = args.texts or _read(args.queries, args.query_column, args).texts
    results = list(zip(queries, find_best(queries, found.texts, args.k, scorer=load_scorer(args)), strict=True))
    if args.json:
        listed = [
            {
                "query": query,
                "hits": [{"row": found.numbers[i], "text": text, "score": round(s, 3)} for i, text, s in hits],
            }
            for query, hits in results
        ]
        return print_json(listed)
    rows = [(query, rank, hit) for query, hits in results for rank, hit in enumerate(hits, 1)]
    own = {
        "query": [query for query, _, _ in rows],
        "rank": [rank for _, rank, _ in rows],
        "score": np.array([hit.score for _, _, hit in rows]),
        "row": [found.numbers[hit.position] for _, _, hit in rows],
    }
    _write(args, found, [hit.position for _, _, hit in rows], own, [None, pa.int64(), pa.float64(), pa.int64()])


def dedupe(args: Namespace) -> None:
    _check_output(args, args.input)
    found = _read(args.input, args.column, args)
    groups = find_duplicates(found.texts, args.min_score, scorer=load_scorer(args))
    log.info(
        "%d texts: %d duplicates in %d groups", len(found.texts), sum(len(g.duplicates) for g in groups), len(groups)
    )

    def describe(position: int) -> dict[str, Any]:
        return {"row": found.numbers[position], "text": found.texts[position]}

    if args.json:
        listed = [
            {
                "keep": describe(keep),
                "duplicates": [describe(i) | {"score": round(s, 3)} for i, s in zip(others, scores, strict=True)],
            }
            for keep, others, scores in groups
        ]
        return print_json(listed)
    everything = list(range(len(found.texts)))
    keeper: list[int] = everything.copy()
    against: list[float | None] = [None] * len(keeper)
    for group in groups:
        for position, value in zip(group.duplicates, group.scores, strict=True):
            keeper[position], against[position] = group.keep, round(value, 3)
    numbers: dict[int, int] = {}
    own = {
        "group": [numbers.setdefault(keep, len(numbers) + 1) for keep in keeper],
        "keep": ["yes" if keep == position else "no" for position, keep in enumerate(keeper)],
        "score": against,
    }
    _write(args, found, everything, own, [pa.int64(), None, pa.float64()])


def _write(args: Namespace, found: _Texts, rows: list[int], own: dict[str, Any], own_types: list[Any]) -> None:
    """Rows of the input, untouched, followed by our columns."""
    table = found.table
    names = [*table.columns, *(free_name(name, table.columns) for name in own)]
    columns = [*([column[row] for row in rows] for column in found.columns), *own.values()]
    types = [*(table.types or [None] * len(table.columns)), *own_types]
    write_table(args.output, names, [columns], types=types, verbatim=args.verbatim)
