"""The `dedupe` command."""

import logging
from argparse import ArgumentParser, Namespace
from typing import Any

import pyarrow as pa

from ..tasks.dedupe import dedupe as find_duplicates
from .collections import check_output, read_texts, write_rows
from .common import load_scorer, print_json
from .options import add_json, add_model, add_reading, add_writing, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--input", required=True, metavar="FILE", help="a table, or a .txt with a text a line")
    parser.add_argument(
        "--min-score", type=score_value, default=4.0, metavar="S", help="that makes a duplicate (default: 4)"
    )
    add_writing(parser)
    add_json(parser)
    add_model(parser)
    add_reading(parser, pairs=False)


def run(args: Namespace) -> None:
    check_output(args, args.input)
    found = read_texts(args.input, args.column, args)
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
    write_rows(args, found, everything, own, [pa.int64(), None, pa.float64()])
