"""The `align` command."""

import logging
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..execution.align import AlignJob, describe
from ..tasks.align import SIDES
from ..tasks.review import Review
from .common import load_scorer, print_json
from .options import add_json, add_model, add_review, add_writing

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "--output may also be a .tmx file, which holds the sure and confirmed pairs only."
    parser.add_argument("files", nargs=2, metavar="FILE", help="two documents: plain text, Markdown, HTML or .docx")
    parser.add_argument("--lines", action="store_true", help="each line is a sentence (default: split running text)")
    parser.add_argument(
        "--languages", nargs=2, metavar=("LEFT", "RIGHT"), help="such as en de: to label a TMX, and for ordinals"
    )
    parser.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    add_writing(parser)
    add_review(parser)
    add_json(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    left, right = args.files
    job = AlignJob(left, right, args.languages, args.lines, args.encoding, args.verbatim)
    if args.output:
        job.check_output(args.output, *args.decisions or ())
    review = Review(args.review, args.decisions, [left, right, args.output])
    pairs = job.find(load_scorer(args)).decided(review.decisions)
    review.ask((pair.question for pair in pairs.doubtful), SIDES)
    if args.json:
        print_json([pair._asdict() for pair in pairs])
    else:
        job.write(pairs, args.output)
    log.info("%s", describe(pairs))
