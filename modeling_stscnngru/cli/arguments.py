"""The command line's grammar. A command's module is imported only when it is chosen, so each starts quickly."""

import argparse
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__

_COMMANDS = {
    "score": "score one pair, or every row of a file",
    "explain": "show why a pair got its score",
    "search": "find the best texts of a collection for each query",
    "dedupe": "group the texts that mean the same",
    "leaks": "find the training rows that hold a test item",
    "join": "match the rows of two tables by meaning",
    "index": "build and change a stored collection",
    "check": "list the suspect entries of a translation",
    "align": "pair the sentences of two documents",
    "adapt": "fit the model to your own texts",
    "evaluate": "compare scores or routing with human labels",
    "train": "train a model from the start",
    "serve": "serve an HTTP API and a demo page",
    "publish": "upload a model to the Hugging Face Hub",
}
"""Each is a module here, with `add_arguments(parser)` and `run(args)`."""


class _Parser(argparse.ArgumentParser):
    module: str | None = None

    def parse_known_args(self, *args: Any, **options: Any) -> Any:
        if self.module:
            command = import_module(f".{self.module}", __package__)
            self.module = None
            self.set_defaults(run=command.run)
            command.add_arguments(self)
        return super().parse_known_args(*args, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="stscnngru", description="Score how alike sentences are in meaning, from 0 to 5, across languages."
    )
    parser.add_argument("--version", action="version", version=f"stscnngru {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary).module = name
    return parser
