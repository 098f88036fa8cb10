"""The `join` command."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import StsError
from ..scoring.scorer import Scorer
from ..tables.cells import cells_of
from ..tables.loaded import Texts, joined, rounded
from ..tables.table import TEXT, Batch, Role
from ..tasks.join import Side, matches
from .collections import check_output, read_texts, write_marked
from .common import load_scorer, print_json
from .options import add_cluster, add_json, add_model, add_reading, add_writing, count, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--left", required=True, metavar="FILE", help="the table whose rows all come out")
    parser.add_argument("--right", required=True, metavar="FILE", help="the table in which to find their matches")
    two: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("LEFT_COLUMN", "RIGHT_COLUMN")}
    parser.add_argument("--on", help="the text columns; repeat it to join several into one text", **two)
    parser.add_argument("--equal", help="columns that must be equal, case aside; may be repeated", **two)
    parser.add_argument(
        "--min-score", type=score_value, metavar="S", help="under which a row stays unmatched (default: 0)"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument("-k", "--k", type=count, default=1, help="matches for each left row (default: 1)")
    how.add_argument("--one-to-one", action="store_true", help="use no right row twice; the highest scores go first")
    add_writing(parser)
    add_json(parser)
    add_model(parser)
    add_cluster(parser)
    add_reading(parser, pairs=False)


def _read(path: str, place: int, args: Namespace) -> tuple[Texts, Side]:
    on = [pair[place] for pair in args.on]
    try:
        found = read_texts(path, on[0] if on else args.column, args)
    except StsError as error:
        raise StsError(str(error).replace(TEXT.flag, "--on LEFT_COLUMN RIGHT_COLUMN")) from None

    def column(flag: str, name: str) -> int:
        return found.table.find(Role(f"{flag} LEFT_COLUMN RIGHT_COLUMN", TEXT.usual).choosing(name))[0]

    def texts(name: str | None) -> Sequence[str]:
        whole = Batch(found.numbers, list(found.columns))
        return found.texts if name is None else found.table.texts(whole, column("--on", name))

    equal = [cells_of(found.columns[column("--equal", pair[place])]) for pair in args.equal]
    return found, Side.of(texts, on or [None], equal)


def run(args: Namespace) -> None:
    if args.on and args.column:
        raise StsError("choose --on or --column, not both")
    if args.cluster is not None:
        from . import cluster

        rows, unmatched = cluster.join(args)
    else:
        rows, unmatched = join_files(args, lambda: load_scorer(args))
    log.info("%d left rows: %d matched, %d unmatched", rows, rows - unmatched, unmatched)


def join_files(args: Namespace, scorer: Callable[[], Scorer]) -> tuple[int, int]:
    """Returns the number of left rows, and of those that stay unmatched."""
    check_output(args, args.left, args.right)
    (left, lefts), (right, rights) = _read(args.left, 0, args), _read(args.right, 1, args)
    found = matches(lefts, rights, args.min_score, args.k, args.one_to_one, scorer())
    counts = len(left.texts), sum(match.right is None for match in found)
    if args.json:
        listed = [
            {
                "left": {"row": left.numbers[a], "text": lefts.texts[a]},
                "right": None if b is None else {"row": right.numbers[b], "text": rights.texts[b]},
                "score": rounded(score),
                "runner_up": rounded(runner_up),
            }
            for a, b, score, runner_up in found
        ]
        print_json(listed)
        return counts
    write_marked(args, left, *joined(left, right, found, args.k))
    return counts
