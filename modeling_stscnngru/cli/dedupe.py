"""The `dedupe` command."""

import logging
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..execution.dedupe import DedupeCounts, DedupeJob, as_json
from ..retrieval.index import Index
from ..scoring.results import LIKELY, SURE
from ..tables.reader import ReadOptions
from ..tasks.dedupe.rule import Rule
from ..tasks.review import Review
from .common import check_output, load_scorer, on_cluster, print_json, read_options
from .options import add_cluster, add_json, add_model, add_reading, add_review, add_writing, number, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--input", metavar="FILE", help="a table, or a .txt with a text a line")
    parser.add_argument(
        "--index", metavar="PATH", help="earlier rows to check --input against; alone, the rows to deduplicate"
    )
    parser.add_argument("--against", metavar="FILE", help="earlier rows in a table, read as --input is")
    line = parser.add_mutually_exclusive_group()
    line.add_argument(
        "--min-same",
        type=number(float, 0, 1),
        metavar="P",
        help=f"the probability that drops a row (default: {SURE:g})",
    )
    line.add_argument("--min-score", type=score_value, metavar="S", help="drop rows by their 0-5 score instead")
    parser.add_argument(
        "--topics", action="store_true", help="go by the score (default: 4), even where a number, code or name differs"
    )
    parser.add_argument(
        "--any-order", action="store_true", help="the same groups in any row order: keep the text that sorts first"
    )
    parser.add_argument("--kept-only", action="store_true", help="write only the kept rows, with no added columns")
    add_writing(parser)
    add_review(parser)
    add_json(parser)
    add_model(parser)
    add_cluster(parser)
    add_reading(parser, pairs=False)


def run(args: Namespace) -> None:
    if not (args.input or args.index):
        raise StsError("give --input FILE, --index PATH or both")
    if args.against and (args.index or not args.input):
        raise StsError("--against goes with --input, and in place of --index")
    if args.json and args.kept_only:
        raise StsError("choose --json or --kept-only, not both")
    if args.column and not args.input:
        raise StsError("an index has its own text column, so --column needs --input")
    rule = Rule.of(args.min_score, args.min_same, args.topics)
    job = DedupeJob(rule, args.column, ReadOptions(**read_options(args)), args.any_order, args.kept_only, args.verbatim)
    if args.cluster is None:
        counts = _run_here(job, args)
    else:
        counts = on_cluster(args, "index", "against", "any_order", "json", "review", "decisions").dedupe(
            args.input, job
        )
    log.info("%s%s", counts.describe(), f"; --min-same {LIKELY:g} drops the likely ones too" if counts.likely else "")


def _run_here(job: DedupeJob, args: Namespace) -> DedupeCounts:
    check_output(args, args.input, args.index, args.against, *args.decisions or ())
    review = Review(args.review, args.decisions, [args.input, args.index, args.against, args.output])
    if not args.input:
        stored = job.find_stored(index := Index.open(args.index), load_scorer(args), review)
        if args.json:
            print_json(as_json(stored, None))
        else:
            job.write_stored(args.output, index, stored)
        return DedupeCounts.of(stored)
    against = Index.open(args.index) if args.index else None
    table = job.load(args.input)
    scorer = load_scorer(args)
    found = job.find(table, scorer, job.earlier(args.against, scorer) if args.against else against, review)
    if args.json:
        print_json(as_json(found, table))
    else:
        job.write(args.output, table, found.columns(table.numbers))
    return DedupeCounts.of(found)
