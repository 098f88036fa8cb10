"""The best texts of a collection for each query."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..errors import StsError
from ..scoring.collection import Collection
from ..scoring.inputs import checked_texts, report_flags
from ..scoring.scorer import Scorer
from .neighbours import Neighbours

_QUERIES_AT_ONCE = 4096


class Hit(NamedTuple):
    position: int
    """In the collection."""
    text: str
    score: float


def search(
    queries: Iterable[str], texts: Iterable[str], k: int = 5, *, scorer: Scorer | None = None
) -> list[list[Hit]]:
    """For each query, its `k` best texts, best first. Empty and unreadable texts neither find nor are found."""
    if k < 1:
        raise StsError(f"k must be at least 1, not {k}")
    queries, texts = checked_texts(queries, "queries"), checked_texts(texts)
    both = Collection(scorer or Scorer.from_pretrained(), [*texts, *queries])
    report_flags(both.flags[: len(texts)], "texts")
    report_flags(both.flags[len(texts) :], "queries")
    # Items are numbered by first appearance, so the collection's come first.
    stored = int(both.item_of[: len(texts)].max(initial=-1)) + 1
    asked = both.item_of[len(texts) :]
    results: list[list[Hit]] = [[] for _ in queries]
    if not stored:
        return results
    index, usable = Neighbours(both.vectors[:stored]), np.flatnonzero(asked >= 0)
    for start in range(0, len(usable), _QUERIES_AT_ONCE):
        part = usable[start : start + _QUERIES_AT_ONCE]
        candidates = index.nearest(both.vectors[asked[part]], max(64, 4 * k))
        scores = both.score(np.repeat(asked[part], candidates.shape[1]), candidates.ravel()).reshape(candidates.shape)
        scores[candidates < 0] = -1
        for query, items, row in zip(part, candidates, scores, strict=True):
            results[query] = [
                Hit(position, texts[position], float(row[best]))
                for best in np.argsort(-row, kind="stable")[:k]
                if items[best] >= 0
                for position in both.copies[items[best]][:k]
                if position < len(texts)
            ][:k]
    return results
