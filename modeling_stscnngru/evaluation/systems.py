"""What is measured: this project's scorer, or a peer that compares vectors by cosine."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from ..scoring.scorer import Scorer
from ..tasks.search import search

TextPairs = Sequence[Sequence[Any]]
"""Rows that start with two texts."""


class System(Protocol):
    def score(self, pairs: TextPairs) -> np.ndarray:
        """Higher is closer."""

    def best(self, queries: list[str], corpus: list[str]) -> np.ndarray:
        """For each query, the position of its best corpus row, or -1 if it finds none."""


class Ours:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def score(self, pairs: TextPairs) -> np.ndarray:
        return self.scorer.score_details([row[:2] for row in pairs]).scores

    def best(self, queries: list[str], corpus: list[str]) -> np.ndarray:
        return np.array([hits[0].position if hits else -1 for hits in search(queries, corpus, 1, scorer=self.scorer)])


class Cosine:
    """`vectors` gets all the texts of a set at once, and returns unit rows as a NumPy or SciPy array."""

    def __init__(self, vectors: Callable[[list[str]], Any]) -> None:
        self.vectors = vectors

    def score(self, pairs: TextPairs) -> np.ndarray:
        rows = self.vectors([row[side] for side in (0, 1) for row in pairs])
        return (rows[: len(pairs)] * rows[len(pairs) :]).sum(1)

    def best(self, queries: list[str], corpus: list[str]) -> np.ndarray:
        rows = self.vectors([*queries, *corpus])
        return (rows[: len(queries)] @ rows[len(queries) :].T).argmax(1)
