"""Reading and writing the collections of `search`, `dedupe` and `join`, as the flags say."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..errors import StsError
from ..storage import PathLike
from ..tables import loaded as held
from ..tables.loaded import Texts, Typed, type_of
from ..tables.reader import ReadOptions
from ..tables.table import free_name
from ..tables.writer import output_format, write_table
from .common import read_options


def read_texts(path: PathLike, column: str | None, args: Namespace) -> Texts:
    return held.read_texts(path, column, ReadOptions(**read_options(args)))


def check_output(args: Namespace, *inputs: str | None) -> None:
    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    output_format(args.output, filter(None, inputs))


def write_marked(args: Namespace, found: Texts, rows: list[int], added: Typed) -> None:
    held.write_rows(args.output, found, rows, added, verbatim=args.verbatim)


def write_columns(args: Namespace, theirs: Typed, added: Typed) -> None:
    """For rows that come from no file."""
    names = [*theirs, *(free_name(name, theirs) for name in added)]
    types, columns = zip(*theirs.values(), *added.values(), strict=True)
    write_table(args.output, names, [columns], types=types, verbatim=args.verbatim)


def stored_columns(names: Sequence[str], rows: Sequence[dict[str, Any]]) -> Typed:
    """The rows of an index."""
    columns = {name: [row[name] for row in rows] for name in names}
    return {name: (type_of(cells), cells) for name, cells in columns.items()}
