"""The `index` command."""

import logging
import os
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..execution.index import IndexJob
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
    build.add_argument("--label-column", metavar="NAME", help="keep a classifier of this column, to route questions")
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


def _job(args: Namespace) -> IndexJob:
    return IndexJob(args.index, args.column, ReadOptions(**read_options(args)))


def _build(args: Namespace) -> None:
    if args.input:
        rows = _job(args).build(
            args.input,
            load_scorer(args),
            label_column=args.label_column,
            id_column=args.id_column,
            number_rows=args.number_rows,
            overwrite=args.overwrite,
        )
    elif args.column or args.id_column or args.number_rows or not os.path.exists(args.index):
        raise StsError("give --input FILE; without it, an index that exists is encoded anew with its own columns")
    else:
        rows = _job(args).rebuild(load_scorer(args), args.label_column)
    log.info("%s: %s rows", args.index, f"{rows:,}")


def _add(args: Namespace) -> None:
    counts = _job(args).add(args.input, load_scorer(args), replace=args.replace)
    log.info("%s: %s rows added, %s replaced, %s in all", args.index, *map("{:,}".format, counts))


def _remove(args: Namespace) -> None:
    if bool(args.ids) == bool(args.input):
        raise StsError("give either ids or --input FILE")
    job = _job(args)
    counts = job.remove(args.ids or job.ids_in(args.input, args.id_column), args.id_column)
    log.info("%s: %s rows removed, %s left", args.index, *map("{:,}".format, counts))


def _info(args: Namespace) -> None:
    info = IndexJob(args.index).info()
    if args.json:
        return print_json(info)
    for name, value in info.items():
        if value is not None:
            shown = ", ".join(value) if isinstance(value, list) else str(value)
            print(f"{name.replace('_', ' ')}: {printable(shown)}")
