"""The `train` command."""

import dataclasses
import logging
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import StsError, needs_extra
from ..names import PRIVATE_SOURCE
from .common import label_options, print_json, read_options
from .options import add_data_dir, add_json, add_reading, add_translator, count, number
from .publish import add_visibility

log = logging.getLogger(__name__)


def add_training(parser: ArgumentParser) -> None:
    parser.add_argument("--epochs", type=count)
    parser.add_argument("--batch-size", type=count, help="over all processes together")
    parser.add_argument("--learning-rate", type=number(float, 0))
    parser.add_argument("--seed", type=number(int, 0, 2**32 - 1), default=0)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--preset", choices=("paper", "hcti", "multilingual"), help="(default: paper)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--dataset", help="stsb, semeval2017 or a Hub id (default: stsb)")
    source.add_argument("--train-file", metavar="FILE", help="your own labelled pairs; a fifth is held out as dev")
    add_data_dir(parser)
    parser.add_argument("--output-dir", default="out/model", metavar="OUT", help="(default: out/model)")
    parser.add_argument("--vectors", metavar="FILE", help="paragram, GloVe or word2vec text, plain or zipped")
    parser.add_argument("--max-vocabulary", type=count, metavar="N", help="words kept (default: 60000)")
    add_translator(parser)
    add_training(parser)
    parser.add_argument("--dropout", type=number(float, 0, 0.95))
    parser.add_argument(
        "--push-to-hub", nargs="?", const="", metavar="USER/NAME", help="publish the result (default name: OUT's)"
    )
    add_visibility(parser)
    add_json(parser)
    add_reading(parser, labels=True)


def run(args: Namespace) -> None:
    from ..corpora.protocols import require_data_dir
    from ..folders.folder import check_free
    from ..hub.publish import Destination, publish
    from ..training.trainer import Settings

    check_free(args.output_dir)
    repo = None
    if args.push_to_hub is not None:  # checked now, not after an hour of training
        repo = Destination(args.push_to_hub or Path(args.output_dir).resolve().name, args.private).checked()
    settings = _given(args, "epochs", "batch_size", "learning_rate", "seed")
    if args.train_file and not args.preset:
        raise StsError("--train-file needs --preset paper or hcti, to train from nothing; to fine-tune, use `adapt`")
    if args.preset == "multilingual":
        _refuse(args, "the multilingual preset", "train_file", "vectors", "max_vocabulary", "translator")
        if args.dataset not in (None, "stsb"):
            raise StsError("the multilingual preset has its own training data; leave out --dataset")
        data_dir = require_data_dir(args.data_dir, "the multilingual preset")
        with needs_extra("train"):
            from ..training.multilingual import recipe
        chosen = dataclasses.replace(recipe.SETTINGS, **settings)
        summary = recipe.train_multilingual(data_dir, args.output_dir, chosen, **_given(args, "dropout"))
    else:
        from ..training.paper.recipe import train_paper

        options = _given(args, "vectors", "max_vocabulary", "translator", "dropout")
        summary = train_paper(args.preset or "paper", *_data(args), args.output_dir, Settings(**settings), **options)

    if os.environ.get("RANK", "0") != "0":
        return
    _print(summary, args)
    if repo:
        log.info("published at %s", publish(Path(args.output_dir), repo))


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _refuse(args: Namespace, what: str, *names: str) -> None:
    for name in _given(args, *names):
        raise StsError(f"--{name.replace('_', '-')} does not apply to {what}")


def _data(args: Namespace) -> tuple[Any, str]:
    from datasets import DatasetDict

    from ..corpora.labelled import read_labelled
    from ..corpora.pairs import to_dataset
    from ..corpora.protocols import load_training_data
    from ..tables.reader import ReadOptions
    from ..training.adapting.recipe import split_labelled

    if not args.train_file:
        return load_training_data(args.dataset or "stsb", args.data_dir), args.dataset or "stsb"
    scale = label_options(args)["scale"]
    options = ReadOptions(**read_options(args))
    rows = read_labelled(args.train_file, args.columns, args.label_column, scale, options).rows
    train_rows, dev_rows = split_labelled(rows, args.train_file, args.seed)
    return DatasetDict(train=to_dataset(train_rows), dev=to_dataset(dev_rows)), PRIVATE_SOURCE


def _print(summary: dict[str, Any], args: Namespace) -> None:
    if args.json:
        return print_json(summary)
    print(f"Best dev Pearson x 100: {100 * summary['dev_pearson']:.2f}. Vectors: {summary['vectors']}.")
    print(f"Saved in {args.output_dir}")
