"""The `score` command."""

import logging
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from .common import load_scorer, on_cluster, print_json, read_options
from .options import add_cluster, add_json, add_model, add_reading, add_writing, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="two texts")
    parser.add_argument("--input", nargs="+", metavar="FILE", help="a table, two paired files, - or a Hub data set")
    add_writing(parser)
    parser.add_argument(
        "--min-score", type=score_value, metavar="S", help="write only the rows that score this or more"
    )
    parser.add_argument("--max-score", type=score_value, metavar="S", help="or only those that score this or less")
    add_json(parser)
    add_model(parser)
    add_cluster(parser)
    add_reading(parser)


def run(args: Namespace) -> None:
    if args.input and not args.texts:
        return _score_input(args)
    if len(args.texts) != 2 or args.input or args.output or args.cluster or {args.min_score, args.max_score} != {None}:
        raise StsError("give either two texts, or --input FILE with its options")
    result = load_scorer(args).score_details([args.texts])
    score, same = float(result.scores[0]), float(result.same[0])
    flags = result.flags[0]
    if args.json:
        interval = [round(end, 3) for end in result.intervals[0].tolist()]
        return print_json({"score": round(score, 3), "interval": interval, "flags": flags, "same": round(same, 3)})
    if flags:
        log.warning("flagged: %s", ", ".join(flags))
    print(f"{score:.3f}", flush=True)
    log.info("same: %.3f", same)  # standard output stays one number, for scripts


def _score_input(args: Namespace) -> None:
    from ..execution.score import score_file
    from ..tables.reader import ReadOptions

    if args.json and not args.output:
        raise StsError(
            "with --input, --json prints a summary and needs --output; for JSON rows use --output FILE.jsonl"
        )
    keywords = {name: getattr(args, name) for name in ("columns", "min_score", "max_score", "verbatim")}
    if args.cluster is None:
        summary = score_file(args.input, args.output, scorer=load_scorer(args), **keywords, **read_options(args))
    elif len(args.input) == 1:
        summary = on_cluster(args).score(args.input[0], ReadOptions(**read_options(args)), **keywords)
    else:
        raise StsError("--cluster reads one file or one folder of parts")
    log.info("%s", summary.describe())
    if args.json:
        print_json(vars(summary))
