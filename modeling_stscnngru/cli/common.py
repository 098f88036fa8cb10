"""What the commands share."""

import json
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from ..errors import StsError

if TYPE_CHECKING:
    from ..execution.cluster.jobs import OnCluster
    from ..scoring.scorer import Scorer


def load_scorer(args: Namespace) -> "Scorer":
    from ..scoring.scorer import Scorer

    return Scorer.from_pretrained(args.model, device=args.device, translator=args.translator)


def on_cluster(args: Namespace, *refused: str) -> "OnCluster":
    """`refused` names the command's flags that do not work there."""
    from ..execution.cluster.jobs import OnCluster
    from ..execution.cluster.worker import Model

    for name in refused:
        if getattr(args, name):
            raise StsError(f"--{name.replace('_', '-')} needs all the rows in one process, so not --cluster")
    return OnCluster(args.cluster, Model.of(args.model, args.device, args.translator), args.output)


def check_output(args: Namespace, *inputs: str | None) -> None:
    from ..tables.writer import output_format

    if args.json and args.output:
        raise StsError("choose --json or --output, not both")
    output_format(args.output, filter(None, inputs))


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
