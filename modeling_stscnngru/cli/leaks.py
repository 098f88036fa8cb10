"""The `leaks` command."""

import logging
import sys
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..execution.leaks import LeaksJob, check_outputs, leaks, write_report
from ..tables.reader import ReadOptions
from ..tables.writer import is_stream
from ..tasks.leaks.result import Leaks
from .common import load_scorer, on_cluster, print_json, printable, read_options
from .options import Repeated, add_cluster, add_json, add_model, add_reading

log = logging.getLogger(__name__)
LEAKS_FOUND = 3
_SHOWN = 200


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"Exits with status {LEAKS_FOUND} if any row holds a test item."
    parser.add_argument("--input", required=True, metavar="FILE", help="the training set, which is streamed")
    parser.add_argument("--against", required=True, metavar="FILE", help="the test set")
    parser.add_argument(
        "--against-column",
        action=Repeated,
        metavar="NAME",
        help="as --column, for the test set (default: those of --column that it has, or else its usual one)",
    )
    parser.add_argument("--output", metavar="FILE", help="write the clean rows, in the format that the name asks for")
    parser.add_argument(
        "--verbatim", action="store_true", help="put no apostrophe before cells that a spreadsheet would run"
    )
    parser.add_argument("--html", metavar="FILE", help="write a page with both texts side by side")
    parser.add_argument("--drop-likely", action="store_true", help="count the likely matches as leaks too")
    add_json(parser)
    add_model(parser)
    add_cluster(parser)
    add_reading(parser, pairs=False)
    splits = parser.add_argument_group("reading data sets", conflict_handler="resolve")
    splits.add_argument("--split", default="train", help="of one given as --input (default: train)")
    splits.add_argument("--against-split", default="test", help="of one given as --against (default: test)")


def run(args: Namespace) -> None:
    if args.json and args.output == "-":
        raise StsError("choose --json or --output -, not both")
    if args.cluster is None:
        names = "column", "against_column", "against_split", "output", "html", "drop_likely", "verbatim"
        options = {name: getattr(args, name) for name in names} | read_options(args)
        found = leaks(args.input, args.against, scorer=load_scorer(args), **options)
    else:
        check_outputs([args.input, args.against], None, args.html)
        reading = ReadOptions(**read_options(args))
        job = LeaksJob(args.column, args.against_column, reading, args.drop_likely, args.verbatim, args.against_split)
        found = on_cluster(args).leaks(args.input, args.against, job)
        write_report(found, args.html)
    if args.json:
        print_json(found.to_dict())
    elif args.output is None or not is_stream(args.output):
        _print(found)
    sys.stdout.flush()
    log.info("%s", found.describe())
    if found.leaks:
        sys.exit(LEAKS_FOUND)


def _print(found: Leaks) -> None:
    for note, listed in (("", found.leaks), ("likely ", found.likely)):
        for leak in listed:
            print(printable(f"{leak.place}: {note}{leak.kind}: {leak.against_place}"))
            for text in (leak.text, leak.against_text[leak.against_start : leak.against_end]):
                print(f"    {printable(text[:_SHOWN])}{'…' * (len(text) > _SHOWN)}")
