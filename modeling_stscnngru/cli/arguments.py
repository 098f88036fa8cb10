"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NoReturn

from .. import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def _number(kind: Callable[[str], Any], low: float, high: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        value = kind(text)
        if not (low <= value <= high and math.isfinite(value)):
            raise argparse.ArgumentTypeError(
                f"must be {low:g} or more" if high == math.inf else f"must be {low:g} to {high:g}"
            )
        return value

    return number


_count, _score = _number(int, 1), _number(float, 0, 5)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="stscnngru", description="Score how alike sentences are in meaning, from 0 to 5, across languages."
    )
    parser.add_argument("--version", action="version", version=f"stscnngru {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add, summary in (
        (_add_score, "score one pair, or every row of a file"),
        (_add_explain, "show why a pair got its score"),
        (_add_search, "find the best texts of a collection for each query"),
        (_add_dedupe, "group the texts that mean the same"),
        (_add_evaluate, "compare scores with human labels"),
        (_add_train, "train a model, or fine-tune one on your own pairs"),
        (_add_serve, "serve an HTTP API and a demo page"),
        (_add_publish, "upload a model to the Hugging Face Hub"),
    ):
        add(commands.add_parser(add.__name__.removeprefix("_add_"), help=summary, description=summary))
    return parser


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder or Hub id (default: the bundled model)")
    parser.add_argument("--device", default="cpu", help="cpu or cuda (default: cpu)")
    _translator(parser)


def _translator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--translator", metavar="MODEL", help="a Marian, NLLB or T5 model that puts text into English first"
    )


def _json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _reading(parser: argparse.ArgumentParser, *, pairs: bool = True, labels: bool = False) -> None:
    group = parser.add_argument_group("reading files")
    if pairs:
        group.add_argument("--columns", nargs=2, metavar=("A", "B"), help="the two text columns")
    else:
        group.add_argument("--column", metavar="NAME", help="the text column")
    if labels:
        group.add_argument("--label-column", metavar="NAME")
        group.add_argument(
            "--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help="of the labels (default: 0 5, or yes/no)"
        )
    group.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    group.add_argument(
        "--delimiter", type=lambda text: {"tab": "\t", "\\t": "\t"}.get(text, text), help="one character, or tab"
    )
    group.add_argument(
        "--no-header", dest="header", action="store_false", help="the first row is data; columns are 1, 2, ..."
    )
    group.add_argument("--sheet", help="of an xlsx file (default: the first)")
    group.add_argument("--split", default="test", help="of a data set (default: test)")


def _writing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx (default: CSV on standard output)"
    )
    parser.add_argument(
        "--verbatim", action="store_true", help="put no apostrophe before cells that a spreadsheet would run"
    )


def _data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir", metavar="DIR", help="the original STS files (default: STS_DATA_DIR, or else the Hub)"
    )


def _add_score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="two texts")
    parser.add_argument(
        "--input", nargs="+", metavar="FILE", help="a table, two line-aligned files, - or a Hub data set"
    )
    _writing(parser)
    parser.add_argument("--min-score", type=_score, metavar="S", help="write only the rows that score this or more")
    _json(parser)
    _model(parser)
    _reading(parser)


def _add_explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs=2, metavar="TEXT")
    parser.add_argument("--heatmap", metavar="FILE.html", help="also write the word matches as a page")
    _json(parser)
    _model(parser)


def _add_search(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="QUERY")
    parser.add_argument(
        "--input", required=True, metavar="FILE", help="the collection: a table, or a .txt with a text a line"
    )
    parser.add_argument("--queries", metavar="FILE", help="queries, in the same forms")
    parser.add_argument("--query-column", metavar="NAME", help="the text column of --queries")
    parser.add_argument("-k", "--k", type=_count, default=5, help="results for each query (default: 5)")
    _writing(parser)
    _json(parser)
    _model(parser)
    _reading(parser, pairs=False)


def _add_dedupe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", required=True, metavar="FILE", help="a table, or a .txt with a text a line")
    parser.add_argument(
        "--min-score", type=_score, default=4.0, metavar="S", help="that makes a duplicate (default: 4)"
    )
    _writing(parser)
    _json(parser)
    _model(parser)
    _reading(parser, pairs=False)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--dataset", default="stsb", help="stsb, semeval2017 or a Hub id (default: stsb)")
    source.add_argument("--input", metavar="FILE", help="your own labelled pairs")
    _data_dir(parser)
    parser.add_argument("--english", action="store_true", help="use the English translation of the SemEval-2017 tracks")
    parser.add_argument("--tracks", nargs="+", metavar="N", help="only these SemEval-2017 tracks, such as 3 4a")
    parser.add_argument("--plot", metavar="FILE.png", help="with --input: write a scatter plot")
    parser.add_argument(
        "--worst", type=_number(int, 0), default=10, metavar="N", help="with --input: disagreements to list"
    )
    _json(parser)
    _model(parser)
    _reading(parser, labels=True)


def _add_train(parser: argparse.ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--preset", choices=("paper", "hcti", "multilingual"), help="train from nothing (default: paper)"
    )
    start.add_argument("--from", dest="base", metavar="MODEL", help="fine-tune this folder or Hub id, or `bundled`")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--dataset", help="stsb, semeval2017 or a Hub id (default: stsb)")
    source.add_argument("--train-file", metavar="FILE", help="your own labelled pairs; a fifth is held out as dev")
    _data_dir(parser)
    parser.add_argument("--output-dir", default="out/model", metavar="OUT", help="(default: out/model)")
    parser.add_argument("--vectors", metavar="FILE", help="paragram, GloVe or word2vec text, plain or zipped")
    parser.add_argument("--max-vocabulary", type=_count, metavar="N", help="words kept (default: 60000)")
    _translator(parser)
    parser.add_argument("--epochs", type=_count)
    parser.add_argument("--batch-size", type=_count, help="over all processes together")
    parser.add_argument("--learning-rate", type=_number(float, 0))
    parser.add_argument("--dropout", type=_number(float, 0, 0.95))
    parser.add_argument("--seed", type=_number(int, 0, 2**32 - 1), default=0)
    parser.add_argument(
        "--push-to-hub", nargs="?", const="", metavar="USER/NAME", help="publish the result (default name: OUT's)"
    )
    parser.add_argument("--private", action="store_true", help="with --push-to-hub")
    _json(parser)
    _reading(parser, labels=True)


def _add_serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1; the server has no authentication)")
    parser.add_argument("--port", type=_number(int, 0, 65535), default=7860, help="0 picks a free one (default: 7860)")
    _model(parser)


def _add_publish(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo-id", required=True, metavar="USER/NAME")
    parser.add_argument("--model", help="a model folder or Hub id (default: the bundled model)")
    parser.add_argument("--private", action="store_true")
    parser.add_argument("--dry-run", action="store_true", help="list the files and upload nothing")
    parser.add_argument("--space", action="store_true", help="upload the demo page, with the model, as a Space")
