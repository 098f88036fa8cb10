"""The `align` command."""

import logging
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..tables.text import display_name, read_lines
from ..tasks.align import Alignment, align
from .common import load_scorer, print_json
from .options import add_json, add_model, add_writing

log = logging.getLogger(__name__)
_UNSTATED = ("und", "und-x-target")


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "--output may also be a .tmx file, which holds the paired sentences only."
    parser.add_argument("files", nargs=2, metavar="FILE", help="two plain-text documents")
    parser.add_argument("--lines", action="store_true", help="each line is a sentence (default: split running text)")
    parser.add_argument(
        "--languages", nargs=2, metavar=("LEFT", "RIGHT"), help="such as en de: for abbreviations, and to label a TMX"
    )
    parser.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    add_writing(parser)
    add_json(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    as_tmx = str(args.output).lower().endswith(".tmx")
    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    if args.output:
        from ..tables.writer import check_output, output_format

        (check_output if as_tmx else output_format)(args.output, args.files)
    left, right = (_document(path, args) for path in args.files)
    pairs = align(left, right, languages=args.languages, scorer=load_scorer(args))
    if args.json:
        print_json([pair._asdict() for pair in pairs])
    else:
        (_write_tmx if as_tmx else _write_table)(pairs, args)
    alone = [sum(not pair.right for pair in pairs), sum(not pair.left for pair in pairs)]
    summary = "%d pairs; %d sentences only on the left, %d only on the right; the documents score %.3f"
    log.info(summary, len(pairs) - sum(alone), *alone, pairs.score)


def _document(path: str, args: Namespace) -> str | list[str]:
    if path.lower().endswith((".pdf", ".docx", ".doc", ".odt", ".rtf", ".epub")):
        raise StsError(f"{path}: only plain text is aligned; save the document as .txt")
    lines = [line.strip() for line in read_lines(path, args.encoding)]
    if not any(lines):
        raise StsError(f"{display_name(path)}: the file is empty")
    return lines if args.lines else "\n".join(lines)


def _numbers(sentences: list[int]) -> str:
    return "+".join(map(str, sentences))  # a spreadsheet would take 3-4 for a date, and 3,4 for a fraction


def _write_table(pairs: Alignment, args: Namespace) -> None:
    import numpy as np
    import pyarrow as pa

    from ..tables.writer import write_table

    left, right, scores, sources, targets = map(list, zip(*pairs, strict=True))
    write_table(
        args.output,
        ["left_sentences", "right_sentences", "score", "source", "target"],
        [[list(map(_numbers, left)), list(map(_numbers, right)), np.array(scores), sources, targets]],
        types=[None, None, pa.float64(), None, None],
        verbatim=args.verbatim,
    )


def _write_tmx(pairs: Alignment, args: Namespace) -> None:
    from ..catalogues.tmx_writer import write_tmx

    if not args.languages:
        log.warning("%s: its languages are marked as undetermined; name them with --languages", args.output)
    units = (
        (source, target, {"score": f"{score:.3f}", "left": _numbers(left), "right": _numbers(right)})
        for left, right, score, source, target in pairs
        if left and right
    )
    write_tmx(args.output, args.languages or _UNSTATED, units)
