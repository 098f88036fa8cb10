"""The flags that several commands share."""

import argparse
import math
from collections.abc import Callable
from typing import Any


def number(kind: Callable[[str], Any], low: float, high: float = math.inf) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        value = kind(text)
        if not (low <= value <= high and math.isfinite(value)):
            raise argparse.ArgumentTypeError(
                f"must be {low:g} or more" if high == math.inf else f"must be {low:g} to {high:g}"
            )
        return value

    parse.__name__ = "number"  # argparse names it in its message
    return parse


count = number(int, 1)
score_value = number(float, 0, 5)


class Repeated(argparse.Action):
    """One name, or a list if the flag is repeated: as the Python calls take a column."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, option_string: Any = None) -> None:
        before = getattr(namespace, self.dest)
        before = [before] if isinstance(before, str) else before
        setattr(namespace, self.dest, [*before, value] if before else value)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder or Hub id (default: the bundled model)")
    parser.add_argument("--device", default="cpu", help="cpu or cuda (default: cpu)")
    add_translator(parser)


def add_translator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--translator", metavar="MODEL", help="a Marian, NLLB or T5 model that puts text into English first"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_reading(
    parser: argparse.ArgumentParser, *, pairs: bool = True, labels: bool = False, texts: bool = False
) -> None:
    group = parser.add_argument_group("reading files")
    if pairs:
        group.add_argument("--columns", nargs=2, metavar=("A", "B"), help="the two text columns, by name or number")
    if texts or not pairs:
        group.add_argument(
            "--column",
            action=Repeated,
            metavar="NAME",
            help="the text column, by name, number or path; repeat it for several",
        )
    if labels:
        group.add_argument("--label-column", metavar="NAME")
        group.add_argument(
            "--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help="of the labels (default: 0 5, or yes/no)"
        )
    group.add_argument("--encoding", default="utf-8", help="such as cp1252 (default: utf-8)")
    group.add_argument(
        "--delimiter", type=lambda text: {"tab": "\t", "\\t": "\t"}.get(text, text), help="one character, or tab"
    )
    header = group.add_mutually_exclusive_group()
    header.add_argument(
        "--no-header", dest="header", action="store_false", help="the first row is data; columns are 1, 2, ..."
    )
    header.add_argument("--header-row", dest="header", type=count, default=True, metavar="N", help="counted from 1")
    group.add_argument("--sheet", help="of an xlsx file (default: the first that has rows)")
    group.add_argument("--split", default="test", help="of a data set (default: test)")


def add_writing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        metavar="FILE",
        help=".csv, .tsv, .json, .jsonl, .parquet or .xlsx (default: CSV on standard output)",
    )
    parser.add_argument(
        "--verbatim", action="store_true", help="put no apostrophe before cells that a spreadsheet would run"
    )


def add_review(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--review", metavar="FILE", help="write the doubtful pairs for a person, such as review.xlsx")
    parser.add_argument(
        "--decisions", action="append", metavar="FILE", help="follow the verdicts in such a file; may be repeated"
    )


def add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="run on the Dask scheduler at this address, or in this scheduler file; --output is then a folder of parts",
    )


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir", metavar="DIR", help="the original STS files (default: STS_DATA_DIR, or else the Hub)"
    )
