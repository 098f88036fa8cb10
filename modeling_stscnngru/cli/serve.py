"""The `serve` command."""

import os
from argparse import ArgumentParser, Namespace

from ..errors import needs_extra
from .common import load_scorer
from .options import add_model, count, number


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1; for any other, set STS_API_KEY)")
    parser.add_argument("--port", type=number(int, 0, 65535), default=7860, help="0 picks a free one (default: 7860)")
    parser.add_argument("--index", metavar="PATH", help="add POST /search and /route over this index")
    parser.add_argument("--no-page", dest="page", action="store_false", help="the API alone, which needs no Gradio")
    parser.add_argument(
        "--max-queue", type=count, default=256, metavar="N", help="answer 429 once this many wait (default: 256)"
    )
    add_model(parser)


def run(args: Namespace) -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    with needs_extra("serve" if args.page else "api"):
        from ..serving import server
    key = os.environ.get("STS_API_KEY", "").strip()
    with server.listen(args.host, args.port, key) as listener:
        scorer = load_scorer(args)
        index = server.open_index(args.index, scorer) if args.index else None
        app = server.build_app(scorer, max_queue=args.max_queue, key=key, page=args.page, index=index)
        server.serve(app, listener)
