"""The `search` command."""

import logging
from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import StsError
from ..retrieval.index import Index
from ..tables.cells import cells_of
from ..tables.frames import Own
from ..tables.loaded import Texts, for_files, rounded
from ..tables.table import LABEL
from ..tasks.search import CLOSE, Label, label_marks
from ..tasks.search import search as find_best
from .collections import check_output, read_texts, stored_columns, write_columns, write_marked
from .common import load_scorer, print_json
from .options import add_json, add_model, add_reading, add_writing, count, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="QUERY")
    collection = parser.add_mutually_exclusive_group(required=True)
    collection.add_argument("--input", metavar="FILE", help="the collection: a table, or a .txt with a text a line")
    collection.add_argument("--index", metavar="PATH", help="the collection, as `index build` saved it")
    parser.add_argument("--queries", metavar="FILE", help="queries, in the forms that --input takes")
    parser.add_argument("--query-column", metavar="NAME", help="the text column of --queries")
    parser.add_argument("-k", "--k", type=count, help="results for each query (default: 5), or voters (default: 10)")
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
    found, labels = None, args.label_column
    if args.index:
        collection: Any = Index.open(args.index)
    else:
        found = read_texts(args.input, args.column, args)
        collection = found.texts
        labels = labels and cells_of(found.columns[found.table.find(LABEL.choosing(labels))[0]])
    asking = read_texts(args.queries, args.query_column, args) if args.queries else None
    queries = asking.texts if asking else args.texts
    results = find_best(queries, collection, args.k, scorer=load_scorer(args), min_score=args.min_score, labels=labels)
    if args.label_column:
        return _write_labels(args, asking, queries, results)

    def describe(hit: Any) -> dict[str, Any]:
        shared = {"text": hit.text, "score": rounded(hit.score)}
        return {"row": found.numbers[hit.position], **shared} if found else hit._asdict() | shared

    if args.json:
        pairs = zip(queries, results, strict=True)
        return print_json([{"query": query, "hits": list(map(describe, hits))} for query, hits in pairs])
    hits = [hit for each in results for hit in each]
    own: Own = {
        "query": (str, [query for query, each in zip(queries, results, strict=True) for _ in each]),
        "rank": (int, [rank for each in results for rank in range(1, len(each) + 1)]),
        "score": (float, [hit.score for hit in hits]),
    }
    if not found:
        stored = stored_columns(collection.info()["columns"], [hit.columns for hit in hits])
        return write_columns(args, stored, for_files(own))
    own["row"] = (int, [found.numbers[hit.position] for hit in hits])
    write_marked(args, found, [hit.position for hit in hits], for_files(own))


def _write_labels(args: Namespace, asking: Texts | None, queries: list[str], voted: list[Label]) -> None:
    if missing := sum(each.label is None for each in voted):
        log.info("%d of %d queries have nothing close, and so no label", missing, len(voted))
    if args.json:
        listed = [
            {"query": query, "label": _plain(label), "score": rounded(score), "example": example}
            for query, (label, score, example) in zip(queries, voted, strict=True)
        ]
        return print_json(listed)
    if asking:
        return write_marked(args, asking, list(range(len(queries))), for_files(label_marks(voted)))
    write_columns(args, {"query": (None, queries)}, for_files(label_marks(voted)))


def _plain(label: Any) -> Any:
    return label if isinstance(label, str | int | float | None) else str(label)
