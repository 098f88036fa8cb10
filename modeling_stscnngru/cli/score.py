"""The `score` command."""

import logging
import os
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from .common import load_scorer, print_json, read_options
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
    value, flags = float(result.scores[0]), result.flags[0]
    if args.json:
        interval = [round(end, 3) for end in result.intervals[0].tolist()]
        return print_json({"score": round(value, 3), "interval": interval, "flags": flags})
    if flags:
        log.warning("flagged: %s", ", ".join(flags))
    print(f"{value:.3f}")


def _score_input(args: Namespace) -> None:
    from ..execution.score import score_file

    if args.json and not args.output:
        raise StsError(
            "with --input, --json prints a summary and needs --output; for JSON rows use --output FILE.jsonl"
        )
    options = {"columns": args.columns, **read_options(args)}
    writing = {"min_score": args.min_score, "max_score": args.max_score, "verbatim": args.verbatim}
    if args.cluster is not None:
        from . import cluster

        summary = cluster.score(args, options | writing)
    elif int(os.environ.get("WORLD_SIZE", "1")) > 1 and not _score_own_share(args, options):
        return
    else:
        summary = score_file(args.input, args.output, scorer=load_scorer(args), **options, **writing)
    log.info("%s", summary.describe())
    if args.json:
        print_json(vars(summary))


def _score_own_share(args: Namespace, options: dict) -> bool:
    """Under `accelerate launch`: score this process's batches. True for the process that then writes the output."""
    from datetime import timedelta

    from accelerate import PartialState

    from ..execution.score import score_share
    from ..tables.writer import is_stream

    if is_stream(args.output) or "-" in args.input:
        raise StsError("several processes need an input file and an --output file, on a disk that they share")
    state = PartialState(cpu=args.device == "cpu", timeout=timedelta(days=1))
    args.device = "cpu" if args.device == "cpu" else str(state.device)
    rank, ranks = state.process_index, state.num_processes
    rows = score_share(args.input, args.output, rank, ranks, scorer=load_scorer(args), **options)
    log.info("process %d of %d scored %s pairs", rank + 1, ranks, f"{rows:,}")
    state.wait_for_everyone()
    state.destroy_process_group()
    return rank == 0
