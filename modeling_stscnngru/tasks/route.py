"""The label that a query's closest examples vote for."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..retrieval.ranker import Candidates
from ..tables.frames import Added

CLOSE = 1.5
"""The score under which a text has no vote."""
_VOTE_SHARPNESS = 1.5


class Label(NamedTuple):
    label: Any
    """None if nothing is close."""
    score: float | None
    example: str | None
    """The closest text that has the label, and whose score that is."""


def vote(pairs: Candidates, count: int, texts: list[str], labels: Sequence[Any]) -> list[Label]:
    """Each neighbour's vote grows steeply with its score, so one close text outweighs several distant ones."""
    votes: list[dict[str, tuple[float, Label]]] = [{} for _ in range(count)]
    for query, found, score in zip(*(each.tolist() for each in pairs), strict=True):
        label = labels[found]
        if label is None or not (key := str(label).strip()) or (isinstance(label, float) and math.isnan(label)):
            continue
        weight, closest = votes[query].get(key, (0.0, Label(label, score, texts[found])))
        votes[query][key] = (weight + math.exp(_VOTE_SHARPNESS * score), closest)
    return [max(cast.values(), key=lambda each: each[0], default=(0, Label(None, None, None)))[1] for cast in votes]


def label_columns(voted: Sequence[Label]) -> Added:
    kinds = {"label": None, "score": float, "example": str}
    return {name: (kind, [getattr(each, name) for each in voted]) for name, kind in kinds.items()}
