"""The `serve` command."""

import os
from argparse import ArgumentParser, Namespace

from ..errors import needs_extra
from .common import load_scorer
from .options import add_model, number


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1; the server has no authentication)")
    parser.add_argument("--port", type=number(int, 0, 65535), default=7860, help="0 picks a free one (default: 7860)")
    add_model(parser)


def run(args: Namespace) -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    with needs_extra("serve"):
        from ..serving import server
    server.serve(load_scorer(args), args.host, args.port)
