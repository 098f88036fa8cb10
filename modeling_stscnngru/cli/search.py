"""The `search` command."""

import logging
from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..execution.search import SearchJob
from ..retrieval.classifier import NEIGHBOURS
from ..tables.reader import ReadOptions
from ..tasks.route import MIN_CONFIDENCE
from .common import check_output, load_scorer, print_json, read_options
from .options import Repeated, add_json, add_model, add_reading, add_writing, count, number, score_value

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="QUERY")
    collection = parser.add_mutually_exclusive_group(required=True)
    collection.add_argument("--input", metavar="FILE", help="the collection: a table, or a .txt with a text a line")
    collection.add_argument("--index", metavar="PATH", help="the collection, as `index build` saved it")
    parser.add_argument("--queries", metavar="FILE", help="queries, in the forms that --input takes")
    parser.add_argument(
        "--query-column", action=Repeated, metavar="NAME", help="the text column of --queries; repeat it for several"
    )
    parser.add_argument(
        "-k", type=count, help=f"results for each query (default: 5), or examples that have a say ({NEIGHBOURS})"
    )
    parser.add_argument("--min-score", type=score_value, metavar="S", help="of a result (default: 0)")
    parser.add_argument(
        "--exact", action="store_true", help="score every row; with --min-score and no -k, give all that reach it"
    )
    parser.add_argument(
        "--label-column", metavar="NAME", help="give each query the likeliest value of this column of the collection"
    )
    parser.add_argument(
        "--min-confidence",
        type=number(float, 0, 1),
        metavar="P",
        help=f"under which a query gets no label (default: {MIN_CONFIDENCE:g}, unless --min-score is given)",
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
    job = SearchJob(
        args.input or args.index,
        is_index=not args.input,
        column=args.column,
        query_column=args.query_column,
        options=ReadOptions(**read_options(args)),
        k=args.k,
        min_score=args.min_score,
        min_confidence=args.min_confidence,
        verbatim=args.verbatim,
    )
    queries = job.queries(args.queries or args.texts)
    if args.label_column:
        routed = job.route(queries, args.label_column, load_scorer(args))
        if routed.refused:
            log.info("%d of %d queries are too doubtful to get a label", routed.refused, len(queries.texts))
        return print_json(routed.as_json()) if args.json else routed.write(args.output)
    found = job.find(queries, load_scorer(args), exact=args.exact)
    return print_json(found.as_json()) if args.json else found.write(args.output)
