"""Grouping the texts that mean the same."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from ..scoring.collection import Collection
from ..scoring.inputs import checked_texts, report_flags
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from .neighbours import Neighbours

_CANDIDATES = (24, 128)
"""Neighbours scored for every text, and for those whose far neighbours still come close to matching."""
_MARGIN = 0.5
_AT_ONCE = 8192


class Group(NamedTuple):
    keep: int
    """The position of the group's first text."""
    duplicates: list[int]
    scores: list[float]
    """Of each duplicate against the kept text."""


class Matches:
    """The pairs of items that reach `min_score`, found through the index."""

    def __init__(self, items: Collection, min_score: float) -> None:
        self.items, self.min_score, self.index = items, min_score, Neighbours(items.vectors)
        count = len(items.vectors)
        self.partners: list[dict[int, float]] = [{} for _ in range(count)]
        """For each item, the later items that match it."""
        self.crowded = np.arange(count)
        """The items that may have more matches than were looked at."""
        for depth in _CANDIDATES:
            starts = tqdm(range(0, len(self.crowded), _AT_ONCE), desc="matching", unit=" batches", delay=2)
            still = [self._look(self.crowded[start : start + _AT_ONCE], depth) for start in starts]
            self.crowded = np.concatenate([self.crowded[:0], *still])

    def _look(self, items: np.ndarray, depth: int, margin: float = _MARGIN) -> np.ndarray:
        """Score `depth` neighbours of each item, and return the items that deserve a deeper look."""
        near = self.index.nearest(self.items.vectors[items], depth)
        own = np.broadcast_to(items[:, None], near.shape)
        real = (near >= 0) & (near != own)
        scores = np.full(near.shape, -1, dtype=np.float32)
        scores[real] = self.items.score(own[real], near[real])
        found = scores >= self.min_score
        for a, b, score in zip(own[found].tolist(), near[found].tolist(), scores[found].tolist(), strict=True):
            self.partners[min(a, b)][max(a, b)] = score
        deeper = (scores[:, depth // 2 :] >= self.min_score - margin).any(1) & (depth < len(self.partners))
        return items[deeper]

    def exhaust(self, item: int) -> None:
        """Look ever deeper until the matches run out. Done for kept items only, so a big group costs its size."""
        depth = 4 * _CANDIDATES[-1]
        while len(self.partners[item]) > depth // 16 and len(self._look(np.array([item]), depth, margin=0)):
            depth *= 4


def find_groups(items: Collection, matches: Matches) -> list[Group]:
    """Each text joins the earliest kept text that it matches directly, so a chain of near matches merges nothing."""
    everything = np.arange(len(items.copies))
    own_scores, crowded = items.score(everything, everything).tolist(), set(matches.crowded.tolist())
    taken, groups = [False] * len(everything), []
    for item, (keep, *copies) in enumerate(items.copies):
        if taken[item]:
            continue
        if item in crowded:
            matches.exhaust(item)
        members = [(text, own_scores[item]) for text in copies]
        for other, score in matches.partners[item].items():
            if not taken[other]:
                taken[other] = True
                members += [(text, score) for text in items.copies[other]]
        if members:
            members.sort()
            groups.append(Group(keep, [text for text, _ in members], [score for _, score in members]))
    return groups


def dedupe(texts: Iterable[str], min_score: float = 4.0, *, scorer: Scorer | None = None) -> list[Group]:
    """The groups of two or more texts. Every duplicate repeats its kept text or scores `min_score` against it."""
    check_threshold(min_score)
    items = Collection(scorer or Scorer.from_pretrained(), checked_texts(texts))
    report_flags(items.flags, "texts")
    return find_groups(items, Matches(items, min_score))
