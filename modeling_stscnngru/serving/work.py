"""A request that has been checked, and the parts in which it is done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..scoring.chunks import score_in_turn
from ..scoring.scorer import Scorer
from .fields import Body

PART_COST = 1 << 18
"""In characters. Between parts, other requests have their turn and an abandoned one is dropped."""
_TEXT_COST = 32


class Scored(NamedTuple):
    scores: np.ndarray
    intervals: np.ndarray
    flags: list[list[str]]
    same: np.ndarray

    @classmethod
    def of(cls, scorer: Scorer, texts: list[str]) -> "Scored":
        """Pair p is texts 2p and 2p + 1."""
        result = score_in_turn(scorer.runner, texts)
        return cls(result.scores, result.intervals, result.flags, result.same)

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        scores, intervals, flags, same = zip(*parts, strict=True)
        return cls(np.concatenate(scores), np.concatenate(intervals), list(chain(*flags)), np.concatenate(same))

    def take(self, pairs: slice) -> "Scored":
        return Scored(self.scores[pairs], self.intervals[pairs], self.flags[pairs], self.same[pairs])


@dataclass(slots=True)
class Work:
    texts: list[str]
    answer: Callable[[Any], object]
    """From a list of what `run` gave for each part or, with no `run`, from `Scored`."""
    run: Callable[[slice], object] | None = None
    """Does some of the texts. Without it they are pairs, in turn, which may be scored with those of other requests."""
    weight: int = 1
    """How many times over each text is worked on."""

    @property
    def size(self) -> int:
        return len(self.texts) if self.run else len(self.texts) // 2

    @property
    def cost(self) -> int:
        return self.weight * (sum(map(len, self.texts)) + _TEXT_COST * len(self.texts))

    def parts(self) -> list[slice]:
        """At least one, and none splits a pair."""
        step = 1 if self.run else 2
        costs = np.fromiter(map(len, self.texts), np.int64).reshape(-1, step).sum(1) + step * _TEXT_COST
        part_of = self.weight * (np.cumsum(costs) - costs) // PART_COST
        edges = [0, *(step * (np.flatnonzero(np.diff(part_of)) + 1)).tolist(), len(self.texts)]
        return [slice(start, end) for start, end in pairwise(edges)]


Route = Callable[[Body], Work]
