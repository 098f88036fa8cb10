"""Sentence similarity on the 0-5 scale, across languages, fast on CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import StsError

if TYPE_CHECKING:
    from .evaluation.labelled import evaluate_file
    from .execution.check import check
    from .execution.leaks import leaks
    from .execution.score import score_file
    from .retrieval.index import Index
    from .scoring.scorer import Scorer
    from .tasks.align import align
    from .tasks.dedupe import dedupe
    from .tasks.join import join
    from .tasks.search import search
    from .training.adapting.recipe import adapt

__version__ = "0.1.0"
__all__ = [
    "Index",
    "Scorer",
    "StsError",
    "adapt",
    "align",
    "check",
    "dedupe",
    "evaluate_file",
    "join",
    "leaks",
    "score_file",
    "search",
]

# Imported on first use, so that `stscnngru --help` does not wait for torch.
_HOMES = {
    "Scorer": "scoring.scorer",
    "Index": "retrieval.index",
    "adapt": "training.adapting.recipe",
    "align": "tasks.align",
    "check": "execution.check",
    "join": "tasks.join",
    "leaks": "execution.leaks",
    "dedupe": "tasks.dedupe",
    "evaluate_file": "evaluation.labelled",
    "score_file": "execution.score",
    "search": "tasks.search",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
