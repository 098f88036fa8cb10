"""The `check` command."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import StsError
from ..execution.check import accept, check
from ..tasks.check import REASONS, Report
from ..tasks.check.report_html import write_page
from .common import load_scorer, print_json, printable, read_options
from .options import add_json, add_model, add_reading, score_value

log = logging.getLogger(__name__)
SUSPECTS_FOUND = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"Exits with status {SUSPECTS_FOUND} if any entry is suspect."
    parser.add_argument(
        "--input",
        nargs="+",
        required=True,
        metavar="FILE",
        help=".po, XLIFF, TMX or a table; or a source and its translation, as JSON, subtitles or aligned lines",
    )
    parser.add_argument("--html", metavar="FILE", help="also write the report as a page")
    parser.add_argument("--baseline", metavar="FILE", help="entries that were looked at and accepted")
    parser.add_argument("--update-baseline", action="store_true", help="add the present suspects to the baseline")
    parser.add_argument(
        "--ignore", nargs="+", action="extend", default=[], choices=REASONS, metavar="REASON", help=", ".join(REASONS)
    )
    parser.add_argument(
        "--min-score", type=score_value, metavar="S", help="one threshold for all entries (default: from the file)"
    )
    add_json(parser)
    add_model(parser)
    add_reading(parser)


def run(args: Namespace) -> None:
    if args.update_baseline and not args.baseline:
        raise StsError("--update-baseline needs --baseline FILE")
    if args.html:
        from ..tables.writer import check_output

        check_output(args.html, filter(None, [*args.input, args.baseline]))
    starting = args.update_baseline and not Path(args.baseline).exists()
    report = check(
        args.input,
        scorer=load_scorer(args),
        baseline=None if starting else args.baseline,
        ignore=args.ignore,
        min_score=args.min_score,
        columns=args.columns,
        **read_options(args),
    )
    if args.html:
        write_page(report, args.html)
    if args.update_baseline:
        accept(report.suspects, args.baseline)
    if args.json:
        print_json(report.to_dict())
    else:
        _print(report)
    sys.stdout.flush()
    log.info(
        "%s%s", report.describe(), "; the baseline now holds them" * (args.update_baseline and any(report.suspects))
    )
    if report.suspects and not args.update_baseline:
        sys.exit(SUSPECTS_FOUND)


def _print(report: Report) -> None:
    """`FILE:LINE:` first, which editors and CI logs turn into a link."""
    for suspect in report.suspects:
        place = ":".join(str(part) for part in (suspect.file, suspect.line) if part)
        notes = "".join(f" ({note})" for note in (suspect.key, "fuzzy" * suspect.fuzzy) if note)
        print(printable(f"{place}: {suspect.reason}: {suspect.detail}{notes}"))
        for text in (suspect.source, suspect.target):
            print(f"    {printable(text)}".rstrip())
