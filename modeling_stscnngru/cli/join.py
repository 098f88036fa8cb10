"""The `join` command."""

import logging
from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import StsError
from ..execution.join import JoinInput, JoinJob
from ..tables.reader import ReadOptions
from ..tasks.join.decision import MATCHED, SIDES
from ..tasks.review import Review
from .common import check_output, load_scorer, on_cluster, print_json, read_options
from .options import add_cluster, add_json, add_model, add_reading, add_review, add_writing, count, number, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--left", required=True, metavar="FILE", help="the table whose rows all come out")
    parser.add_argument("--right", required=True, metavar="FILE", help="the table in which to find their matches")
    two: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("LEFT_COLUMN", "RIGHT_COLUMN")}
    parser.add_argument("--on", help="the columns to compare; may be repeated", **two)
    parser.add_argument("--equal", help="columns that must be equal, case aside; may be repeated", **two)
    line = parser.add_mutually_exclusive_group()
    line.add_argument(
        "--min-confidence", type=number(float, 0, 1), metavar="P", help=f"match from this one (default: {MATCHED:g})"
    )
    line.add_argument("--min-score", type=score_value, metavar="S", help="match from this 0-5 score instead")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("-k", type=count, default=1, help="matches for each left row (default: 1)")
    how.add_argument("--one-to-one", action="store_true", help="use no right row twice; the surest go first")
    add_writing(parser)
    add_review(parser)
    add_json(parser)
    add_model(parser)
    add_cluster(parser)
    add_reading(parser, pairs=False)


def _input(path: str, place: int, args: Namespace) -> JoinInput:
    on = [args.column] if isinstance(args.column, str) else args.column or [pair[place] for pair in args.on]
    return JoinInput(path, on, [pair[place] for pair in args.equal], ReadOptions(**read_options(args)))


def run(args: Namespace) -> None:
    if args.on and args.column:
        raise StsError("choose --on or --column, not both")
    inputs = _input(args.left, 0, args), _input(args.right, 1, args)
    job = JoinJob(*inputs, args.min_score, args.k, args.one_to_one, args.verbatim, args.min_confidence)
    if args.cluster is not None:
        counts = on_cluster(args, "one_to_one", "json", "review", "decisions").join(job)
    else:
        check_output(args, args.left, args.right, *args.decisions or ())
        review = Review(args.review, args.decisions, [args.left, args.right, args.output])
        compared = job.find(load_scorer(args))
        joined = compared.joined(job, review.decisions)
        review.ask(compared.questions(joined), SIDES)
        if args.json:
            print_json(joined.as_json())
        else:
            joined.write(args.output)
        counts = joined.counts
    log.info("%d left rows: %d matched, %d to review, %d unmatched", sum(counts), *counts)
