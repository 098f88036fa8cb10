"""The `check` command."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain, groupby
from pathlib import Path

from ..catalogues import project
from ..catalogues.placeholders import SYNTAXES
from ..errors import StsError
from ..execution.check import accept, check
from ..tasks.check.report import REASONS, Report
from ..tasks.check.report_ci import annotations, write_junit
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
        metavar="PATH",
        help="folders; .po, XLIFF, TMX or a table; or a source and its translation, as locale files or subtitles",
    )
    parser.add_argument("--html", metavar="FILE", help="also write the report as a page")
    parser.add_argument("--junit", metavar="FILE", help="also write the report as JUnit XML")
    parser.add_argument("--github", action="store_true", help="print the suspects as annotations for GitHub Actions")
    parser.add_argument("--glossary", metavar="FILE", help="terms and their translations, as a table or TBX")
    parser.add_argument("--language", default="", metavar="CODE", help="of the translation, where no file states it")
    parser.add_argument("--source-language", default="en", metavar="CODE", help="likewise of the source (default: en)")
    parser.add_argument(
        "--syntax", choices=SYNTAXES, metavar="NAME", help=f"of placeholders without a flag: {', '.join(SYNTAXES)}"
    )
    parser.add_argument("--baseline", metavar="FILE", help="entries that were looked at and accepted")
    parser.add_argument("--update-baseline", action="store_true", help="add the present suspects to the baseline")
    parser.add_argument(
        "--ignore", nargs="+", action="extend", default=[], choices=REASONS, metavar="REASON", help=", ".join(REASONS)
    )
    parser.add_argument("--min-score", type=score_value, metavar="S", help="list every entry that scores less")
    add_json(parser)
    add_model(parser)
    add_reading(parser)


def run(args: Namespace) -> None:
    if args.update_baseline and not args.baseline:
        raise StsError("--update-baseline needs --baseline FILE")
    if args.json and args.github:
        raise StsError("choose --json or --github, not both")
    if args.html and args.junit and Path(args.html).resolve() == Path(args.junit).resolve():
        raise StsError("--html and --junit name the same file")
    for output in filter(None, (args.html, args.junit)):
        from ..tables.writer import check_output

        given = [Path(path) for path in (*args.input, args.baseline, args.glossary) if path]
        found = project.find([path for path in given if path.is_dir()], args.source_language, warn=False)
        check_output(output, [path for path in chain(given, *found) if not path.is_dir()])
    starting = args.update_baseline and not Path(args.baseline).exists()
    report = check(
        args.input,
        scorer=load_scorer(args),
        baseline=None if starting else args.baseline,
        ignore=args.ignore,
        min_score=args.min_score,
        glossary=args.glossary,
        language=args.language,
        source_language=args.source_language,
        syntax=args.syntax,
        columns=args.columns,
        **read_options(args),
    )
    if args.html:
        write_page(report, args.html)
    if args.junit:
        write_junit(report, args.junit)
    if args.update_baseline:
        accept([*report.suspects, *report.warnings], args.baseline)
    if args.json:
        print_json(report.to_dict())
    elif args.github:
        sys.stdout.writelines(annotations(report))
    else:
        _print(report)
    sys.stdout.flush()
    _log_languages(report)
    log.info(
        "%s%s", report.describe(), "; the baseline now holds them" * (args.update_baseline and any(report.suspects))
    )
    if report.suspects and not args.update_baseline:
        sys.exit(SUSPECTS_FOUND)


def _print(report: Report) -> None:
    """`FILE:LINE:` first, which editors and CI logs turn into a link."""
    for suspect in [*report.suspects, *report.warnings]:
        place = ":".join(str(part) for part in (suspect.file, suspect.line) if part)
        notes = "".join(f" ({note})" for note in (suspect.key, "fuzzy" * suspect.fuzzy) if note)
        print(printable(f"{place}: {suspect.reason}: {suspect.detail}{notes}"))
        for text in (suspect.source, suspect.target):
            print(f"    {printable(text)}".rstrip())


def _log_languages(report: Report) -> None:
    for language, group in groupby(report.files if len(report.files) > 1 else [], lambda part: part.language):
        parts = list(group)
        counts = sum(part.suspects for part in parts), sum(part.entries for part in parts), len(parts)
        log.info("%s: %d suspect of %d entries in %d file(s)", printable(language) or "no language", *counts)
