"""What is measured: this project's scorer, or a peer that compares vectors by cosine."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from ..scoring.collection import Collection
from ..scoring.scorer import Scorer

Pairs = Sequence[Sequence[Any]]
"""Rows that start with two texts."""


class System(Protocol):
    def score(self, pairs: Pairs) -> np.ndarray:
        """Higher is closer."""

    def best(self, queries: list[str], corpus: list[str]) -> np.ndarray:
        """For each query, the position of its best corpus row, or -1 if it finds none."""


class Ours:
    """Retrieves as `search` does: the nearest vectors are the candidates, and the full scorer picks among them."""

    def __init__(self, scorer: Scorer, candidates: int = 16) -> None:
        self.scorer, self.candidates = scorer, candidates

    def score(self, pairs: Pairs) -> np.ndarray:
        return self.scorer.score_details([row[:2] for row in pairs]).scores

    def best(self, queries: list[str], corpus: list[str]) -> np.ndarray:
        items = Collection(self.scorer, [*corpus, *queries])
        stored, asked = np.split(items.item_of, [len(corpus)])
        rows, usable = np.flatnonzero(stored >= 0), asked >= 0
        found = np.full(len(queries), -1)
        if len(rows) and usable.any():
            cosines = items.vectors[asked[usable]] @ items.vectors[stored[rows]].T
            near = rows[np.argsort(-cosines, axis=1, kind="stable")[:, : self.candidates]]
            scores = items.score(np.repeat(asked[usable], near.shape[1]), stored[near].ravel()).reshape(near.shape)
            found[usable] = near[np.arange(len(near)), scores.argmax(1)]
        return found


class Cosine:
    """`vectors` gets all the texts of a set at once, and returns unit rows as a NumPy or SciPy array."""

    def __init__(self, vectors: Callable[[list[str]], Any]) -> None:
        self.vectors = vectors

    def score(self, pairs: Pairs) -> np.ndarray:
        rows = self.vectors([row[side] for side in (0, 1) for row in pairs])
        return (rows[: len(pairs)] * rows[len(pairs) :]).sum(1)

    def best(self, queries: list[str], corpus: list[str]) -> np.ndarray:
        rows = self.vectors([*queries, *corpus])
        return (rows[: len(queries)] @ rows[len(queries) :].T).argmax(1)
