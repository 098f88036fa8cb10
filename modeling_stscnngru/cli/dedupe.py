"""The `dedupe` command."""

import logging
from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import StsError
from ..retrieval.index import Index, Row, View
from ..tables.loaded import deduplicated, rounded
from ..tasks.dedupe import dedupe as find_duplicates
from ..tasks.dedupe import marks
from .collections import check_output, read_texts, stored_columns, write_columns, write_marked
from .common import load_scorer, print_json
from .options import add_cluster, add_json, add_model, add_reading, add_writing, score_value

log = logging.getLogger(__name__)
_SUMMARY = "%d texts: %d duplicates in %d groups"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--input", metavar="FILE", help="a table, or a .txt with a text a line")
    parser.add_argument(
        "--index", metavar="PATH", help="earlier rows to check --input against; alone, the rows to deduplicate"
    )
    parser.add_argument(
        "--min-score", type=score_value, default=4.0, metavar="S", help="that makes a duplicate (default: 4)"
    )
    parser.add_argument(
        "--topics", action="store_true", help="also group rows that differ in a number, code, date, sign or name"
    )
    parser.add_argument(
        "--any-order", action="store_true", help="the same groups in any row order: keep the text that sorts first"
    )
    parser.add_argument("--kept-only", action="store_true", help="write only the kept rows, with no added columns")
    add_writing(parser)
    add_json(parser)
    add_model(parser)
    add_cluster(parser)
    add_reading(parser, pairs=False)


def run(args: Namespace) -> None:
    if not (args.input or args.index):
        raise StsError("give --input FILE, --index PATH or both")
    if args.json and args.kept_only:
        raise StsError("choose --json or --kept-only, not both")
    if args.column and not args.input:
        raise StsError("an index has its own text column, so --column needs --input")
    if args.cluster is not None:
        from . import cluster

        return log.info(_SUMMARY, *cluster.dedupe(args))
    check_output(args, args.input, args.index)
    index = Index.open(args.index) if args.index else None
    found = read_texts(args.input, args.column, args) if args.input else None
    scorer, stored, against = load_scorer(args), list[Row](), index if found else None
    if index is not None and not found:
        scorer, stored = View.of(index, scorer)[1], list(index)
    texts = found.texts if found else [row.text for row in stored]
    groups = find_duplicates(
        texts, args.min_score, scorer=scorer, against=against, topics=args.topics, any_order=args.any_order
    )
    log.info(_SUMMARY, len(texts), sum(len(g.duplicates) for g in groups), len(groups))

    def describe(row: int | Row) -> dict[str, Any]:
        if isinstance(row, Row):
            return {"id": row.id, "text": row.text}
        return {"row": found.numbers[row], "text": texts[row]} if found else describe(stored[row])

    if args.json:
        listed = [
            {
                "keep": describe(keep),
                "duplicates": [describe(i) | {"score": rounded(s)} for i, s in zip(others, scores, strict=True)],
            }
            for keep, others, scores in groups
        ]
        return print_json(listed)
    rows, added = deduplicated(marks(groups, len(texts), ids=against is not None), args.kept_only)
    if found:
        write_marked(args, found, rows, added)
    elif index is not None:
        write_columns(args, stored_columns(index.info()["columns"], [stored[row].columns for row in rows]), added)
