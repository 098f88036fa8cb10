"""The `score` and `explain` commands."""

import logging
import os
from argparse import Namespace

from ..errors import StsError
from ..markdown import markdown_table
from ..scoring.heatmap import heatmap_page
from ..scoring.results import LEVELS
from ..storage import atomic
from ..tasks.score_file import score_file, score_share
from .common import load_scorer, print_json, read_options
from .main import printable

log = logging.getLogger(__name__)


def score(args: Namespace) -> None:
    if args.input and not args.texts:
        return _score_input(args)
    if len(args.texts) != 2 or args.input or args.output or args.min_score is not None:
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
    if args.json and not args.output:
        raise StsError(
            "with --input, --json prints a summary and needs --output; for JSON rows use --output FILE.jsonl"
        )
    options = {"columns": args.columns, **read_options(args)}
    if int(os.environ.get("WORLD_SIZE", "1")) > 1 and not _score_own_share(args, options):
        return
    scorer = load_scorer(args)
    summary = score_file(
        args.input, args.output, scorer=scorer, min_score=args.min_score, verbatim=args.verbatim, **options
    )
    counts = {
        "written": summary.written,
        "below the minimum score": summary.rows - summary.written,
        "blank rows skipped": summary.blank_rows,
        "already scored": summary.resumed,
        **{f"flagged {name}": count for name, count in summary.flagged.items()},
    }
    log.info(
        "%s pairs: %s",
        f"{summary.rows:,}",
        ", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name == "written"),
    )
    if args.json:
        print_json(vars(summary))


def _score_own_share(args: Namespace, options: dict) -> bool:
    """Under `accelerate launch`: score this process's batches. True for the process that then writes the output."""
    from datetime import timedelta

    from accelerate import PartialState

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


def explain(args: Namespace) -> None:
    if args.heatmap and not args.heatmap.lower().endswith((".html", ".htm")):
        raise StsError(f"{args.heatmap}: the heat map is a web page, so its name must end in .html")
    result = load_scorer(args).explain(*args.texts)
    if args.heatmap:
        with atomic(args.heatmap) as scratch:
            scratch.write_text(heatmap_page(result), encoding="utf-8")
    if args.json:
        return print_json(result.to_dict())
    print(f"{result.score:.3f}: {result.meaning} (80% interval {result.interval[0]:.1f} to {result.interval[1]:.1f})\n")
    for level, (meaning, probability) in enumerate(zip(LEVELS, result.probabilities, strict=True)):
        print(f"{level} {probability:4.0%} {'#' * round(20 * probability):20} {meaning}")
    for title, words, others in (
        ("First text", result.first, result.second),
        ("Second text", result.second, result.first),
    ):
        rows = [
            (
                printable(word.text),
                f"({word.status})" if word.match is None else printable(others[word.match].text),
                f"{word.similarity:.2f}",
                f"{word.effect:+.2f}",
            )
            for word in words
            if word.status != "cut"
        ]
        print("\n" + markdown_table([title, "Match", "Cosine", "Effect"], rows))
    if cut := result.words("cut"):
        print(f"\nCut: {len(cut)} words, from {printable(' '.join(cut[:8]))!r}")
    if result.flags:
        print(f"\nFlags: {', '.join(result.flags)}")
