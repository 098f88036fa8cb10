"""The `search` command."""

from argparse import ArgumentParser, Namespace

import numpy as np
import pyarrow as pa

from ..errors import StsError
from ..tasks.search import search as find_best
from .collections import check_output, read_texts, write_rows
from .common import load_scorer, print_json
from .options import add_json, add_model, add_reading, add_writing, count


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="QUERY")
    parser.add_argument(
        "--input", required=True, metavar="FILE", help="the collection: a table, or a .txt with a text a line"
    )
    parser.add_argument("--queries", metavar="FILE", help="queries, in the same forms")
    parser.add_argument("--query-column", metavar="NAME", help="the text column of --queries")
    parser.add_argument("-k", "--k", type=count, default=5, help="results for each query (default: 5)")
    add_writing(parser)
    add_json(parser)
    add_model(parser)
    add_reading(parser, pairs=False)


def run(args: Namespace) -> None:
    if bool(args.texts) == bool(args.queries):
        raise StsError("give either queries or --queries FILE")
    check_output(args, args.input, args.queries)
    found = read_texts(args.input, args.column, args)
    queries = args.texts or read_texts(args.queries, args.query_column, args).texts
    results = list(zip(queries, find_best(queries, found.texts, args.k, scorer=load_scorer(args)), strict=True))
    if args.json:
        listed = [
            {
                "query": query,
                "hits": [{"row": found.numbers[i], "text": text, "score": round(s, 3)} for i, text, s in hits],
            }
            for query, hits in results
        ]
        return print_json(listed)
    rows = [(query, rank, hit) for query, hits in results for rank, hit in enumerate(hits, 1)]
    own = {
        "query": [query for query, _, _ in rows],
        "rank": [rank for _, rank, _ in rows],
        "score": np.array([hit.score for _, _, hit in rows]),
        "row": [found.numbers[hit.position] for _, _, hit in rows],
    }
    write_rows(args, found, [hit.position for _, _, hit in rows], own, [None, pa.int64(), pa.float64(), pa.int64()])
