"""The `search` command."""

import logging
from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import StsError
from ..retrieval.index import Index
from ..scoring.inputs import placing
from ..sources import load_table
from ..tables.frames import Added
from ..tables.loaded import LoadedTable, rounded, write_columns
from ..tables.reader import ReadOptions
from ..tables.table import LABEL, TEXT
from ..tasks.route import CLOSE, Label, label_columns
from ..tasks.search import hit_columns, search
from .common import check_output, load_scorer, print_json, read_options
from .options import add_json, add_model, add_reading, add_writing, count, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="QUERY")
    collection = parser.add_mutually_exclusive_group(required=True)
    collection.add_argument("--input", metavar="FILE", help="the collection: a table, or a .txt with a text a line")
    collection.add_argument("--index", metavar="PATH", help="the collection, as `index build` saved it")
    parser.add_argument("--queries", metavar="FILE", help="queries, in the forms that --input takes")
    parser.add_argument("--query-column", metavar="NAME", help="the text column of --queries")
    parser.add_argument("-k", type=count, help="results for each query (default: 5), or voters (default: 10)")
    parser.add_argument(
        "--label-column", metavar="NAME", help="give each query the likeliest value of this column of the collection"
    )
    parser.add_argument(
        "--min-score", type=score_value, metavar="S", help=f"of a result (default: 0; with --label-column, {CLOSE:g})"
    )
    add_writing(parser)
    add_json(parser)
    add_model(parser)
    add_reading(parser, pairs=False)


def run(args: Namespace) -> None:
    if bool(args.texts) == bool(args.queries):
        raise StsError("give either queries or --queries FILE")
    if args.index and args.column:
        raise StsError("an index has its own text column; for that of --queries use --query-column")
    check_output(args, args.input, args.index, args.queries)
    options = ReadOptions(**read_options(args))
    found = load_table(args.input, TEXT.choosing(args.column), options) if args.input else None
    collection: Any = found.texts if found else Index.open(args.index)
    asking = load_table(args.queries, TEXT.choosing(args.query_column), options) if args.queries else None
    queries = asking.texts if asking else args.texts
    keywords: dict[str, Any] = {"scorer": load_scorer(args), "min_score": args.min_score}
    places = {"queries": asking.place if asking else lambda position: f"query {position + 1}"}
    with placing(places | ({"texts": found.place} if found else {})):
        if args.label_column:
            labels = found.cells(LABEL.choosing(args.label_column)) if found else args.label_column
            return _write_labels(args, asking, queries, search(queries, collection, args.k, labels=labels, **keywords))
        results = search(queries, collection, args.k, **keywords)

    def describe(hit: Any) -> dict[str, Any]:
        shared = {"text": hit.text, "score": rounded(hit.score)}
        return {"row": found.numbers[hit.position], **shared} if found else hit._asdict() | shared

    if args.json:
        pairs = zip(queries, results, strict=True)
        return print_json([{"query": query, "hits": list(map(describe, hits))} for query, hits in pairs])
    hits = [hit for each in results for hit in each]
    added = hit_columns(queries, results)
    if found:
        added["row"] = (int, [found.numbers[hit.position] for hit in hits])
        return found.write(args.output, added, [hit.position for hit in hits], verbatim=args.verbatim)
    stored: Added = {name: (None, [hit.columns[name] for hit in hits]) for name in collection.info()["columns"]}
    write_columns(args.output, stored, added, verbatim=args.verbatim)


def _write_labels(args: Namespace, asking: LoadedTable | None, queries: list[str], voted: list[Label]) -> None:
    if missing := sum(each.label is None for each in voted):
        log.info("%d of %d queries have nothing close, and so no label", missing, len(voted))
    if args.json:
        listed = [
            {"query": query, "label": _plain(label), "score": rounded(score), "example": example}
            for query, (label, score, example) in zip(queries, voted, strict=True)
        ]
        return print_json(listed)
    if asking:
        return asking.write(args.output, label_columns(voted), verbatim=args.verbatim)
    write_columns(args.output, {"query": (str, queries)}, label_columns(voted), verbatim=args.verbatim)


def _plain(label: Any) -> Any:
    return label if isinstance(label, str | int | float | None) else str(label)
