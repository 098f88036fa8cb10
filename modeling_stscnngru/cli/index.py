"""The `index` command."""

import logging
import os
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..retrieval import index_file
from ..retrieval.index import Index
from ..retrieval.index_rows import NewRows
from ..tables.reader import ReadOptions
from .common import load_scorer, print_json, printable, read_options
from .options import add_json, add_model, add_reading

log = logging.getLogger(__name__)
_ACTIONS = {
    "build": "encode a table and save it; with no --input, encode the index's own rows anew",
    "add": "add the rows of a table",
    "remove": "remove rows by id",
    "info": "test a whole index for damage, and describe it",
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    build, add, remove, info = (
        actions.add_parser(name, help=says, description=says) for name, says in _ACTIONS.items()
    )
    for each in (build, add, remove, info):
        each.add_argument("--index", required=True, metavar="PATH", help="the index's file")
    for each in (build, add):
        each.add_argument("--input", required=each is add, metavar="FILE", help="a table, or a .txt with a text a line")
        add_model(each)
        add_reading(each, pairs=False)
    build.add_argument("--id-column", metavar="NAME", help="(default: id, or else the rows are numbered from 1)")
    build.add_argument("--number-rows", action="store_true", help="number them from 1, even beside a column named id")
    build.add_argument("--overwrite", action="store_true", help="replace an index that exists")
    add.add_argument("--replace", action="store_true", help="change the rows whose ids are in the index already")
    remove.add_argument("ids", nargs="*", metavar="ID")
    remove.add_argument("--input", metavar="FILE", help="a table with the id column, or a .txt with an id a line")
    remove.add_argument("--id-column", metavar="NAME", help="the index's column that holds them (default: its ids)")
    add_reading(remove, pairs=False)
    add_json(info)


def run(args: Namespace) -> None:
    {"build": _build, "add": _add, "remove": _remove, "info": _info}[args.action](args)


def _rows(args: Namespace, usual: str | None = None) -> NewRows:
    return NewRows.of_file(args.input, ReadOptions(**read_options(args)), args.column, usual)


def _build(args: Namespace) -> None:
    if not args.input:
        if args.column or args.id_column or args.number_rows or not os.path.exists(args.index):
            raise StsError("give --input FILE; without it, an index that exists is encoded anew with its own columns")
        with Index.edit(args.index) as index:
            index.rebuild(load_scorer(args))
    else:
        index_file.check_replaceable(args.index, overwrite=args.overwrite)  # before the work, as well as after it
        index = Index.build(
            _rows(args), id_column=args.id_column, number_rows=args.number_rows, scorer=load_scorer(args)
        )
        index.save(args.index, overwrite=args.overwrite)
    log.info("%s: %s rows", args.index, f"{len(index):,}")


def _add(args: Namespace) -> None:
    rows = _rows(args, Index.open(args.index).info()["text_column"])
    with Index.edit(args.index, scorer=load_scorer(args)) as index:
        before = len(index)
        ids = index.add(rows, replace=args.replace)
    new = len(index) - before
    log.info(
        "%s: %s rows added, %s replaced, %s in all", args.index, f"{new:,}", f"{len(ids) - new:,}", f"{len(index):,}"
    )


def _remove(args: Namespace) -> None:
    if bool(args.ids) == bool(args.input):
        raise StsError("give either ids or --input FILE")
    ids = args.ids
    if args.input:
        rows = _rows(args, Index.open(args.index).id_column(args.id_column))
        ids = rows.columns[rows.text_column]
    with Index.edit(args.index) as index:
        before = len(index)
        index.remove(ids, id_column=args.id_column)
    log.info("%s: %s rows removed, %s left", args.index, f"{before - len(index):,}", f"{len(index):,}")


def _info(args: Namespace) -> None:
    index = Index.open(args.index)
    info = index.info() | {"bytes": os.path.getsize(args.index), "checksums": index.verify()}
    if args.json:
        return print_json(info)
    for name, value in info.items():
        print(f"{name.replace('_', ' ')}: {printable(', '.join(value) if isinstance(value, list) else str(value))}")
