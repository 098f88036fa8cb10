"""Writing the columns that `search`, `dedupe` and `join` add to users' rows."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ..tables.frames import Own
from ..tables.table import free_name
from ..tables.writer import write_table
from .collections import Texts, write_rows

Typed = dict[str, tuple[pa.DataType | None, Sequence[Any]]]
_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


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


def write_marked(args: Namespace, found: Texts, rows: list[int], added: Typed) -> None:
    own = {name: cells for name, (_, cells) in added.items()}
    write_rows(args, found, rows, own, [kind for kind, _ in added.values()])


def write_columns(args: Namespace, theirs: Typed, added: Typed) -> None:
    """For rows that come from no file."""
    names = [*theirs, *(free_name(name, theirs) for name in added)]
    types, columns = zip(*theirs.values(), *added.values(), strict=True)
    write_table(args.output, names, [columns], types=types, verbatim=args.verbatim)


def stored_columns(names: Sequence[str], rows: Sequence[dict[str, Any]]) -> Typed:
    """The rows of an index."""
    columns = {name: [row[name] for row in rows] for name in names}
    return {name: (type_of(cells), cells) for name, cells in columns.items()}
