"""The `adapt` command."""

from argparse import ArgumentParser, Namespace
from typing import Any

from .common import label_options, print_json
from .options import add_json, add_reading
from .train import add_training

_MEASURES = {"pearson": "Pearson", "spearman": "Spearman", "mae": "mean error", "best_match_right": "best match right"}
_MEASURES["agrees_with_teacher"] = "best match among the teacher's five"
_THRESHOLDS = {"categories": "two texts of one category", "pairs": "a match"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        required=True,
        metavar="FILE",
        help="texts, texts with categories, labelled pairs, or a review with verdicts",
    )
    parser.add_argument("--output-dir", required=True, metavar="OUT", help="the new model folder")
    parser.add_argument("--teacher", metavar="ID", help="with no labels: a sentence-transformers model to learn from")
    parser.add_argument("--model", help="the model folder or Hub id to start from (default: the bundled model)")
    add_training(parser)
    add_json(parser)
    add_reading(parser, labels=True, texts=True)


def run(args: Namespace) -> None:
    from ..training.adapting.recipe import adapt

    options = {
        name: getattr(args, name)
        for name in ("model", "column", "teacher", "epochs", "batch_size", "learning_rate", "seed")
    }
    summary = adapt(args.input, args.output_dir, **options, **label_options(args))
    if args.json:
        return print_json(summary)
    _print_change(summary)
    print(f"Saved {'the unchanged model ' * summary['worse']}in {args.output_dir}")


def _print_change(summary: dict[str, Any]) -> None:
    unit = "pairs" if "train_pairs" in summary else "texts"
    print(f"Trained on {summary[f'train_{unit}']:,} {unit}; on the {summary[f'dev_{unit}']:,} held out:")
    for when in ("before", "after"):
        print(f"{when:7}" + ", ".join(f"{_MEASURES[name]} {value:.3f}" for name, value in summary[when].items()))
    if purpose := _THRESHOLDS.get(summary["learnt_from"]):
        print(f"Use --min-score {summary['threshold']:.2f} for {purpose}.")
