"""What the commands share."""

import json
from argparse import Namespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..scoring.scorer import Scorer


def load_scorer(args: Namespace) -> "Scorer":
    from ..scoring.scorer import Scorer

    return Scorer.from_pretrained(args.model, device=args.device, translator=args.translator)


def read_options(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("encoding", "delimiter", "header", "sheet", "split")}


def label_options(args: Namespace) -> dict[str, Any]:
    scale = tuple(args.scale) if args.scale else None
    return {"columns": args.columns, "label_column": args.label_column, "scale": scale, **read_options(args)}


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def printable(text: str) -> str:
    """Users' text on one line, with no control character left for the terminal to act on."""
    return "".join(c if c.isprintable() else " " for c in text)
