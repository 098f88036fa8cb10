"""The score of a query against one document, and the place where they match."""

from typing import NamedTuple

import numpy as np

from ..ragged import run_starts
from ..scoring.documents import MATCHED
from ..text.passages import Span
from .documents import Reading

_AT_ONCE = 1024
_FEW_PASSAGES = 8
_GIST_WEIGHT = 0.35
_ONE_MATTER = 0.35
"""Texts this alike score as a matching passage does. They must be far more so to outrank a translation."""


class Place(NamedTuple):
    query: Span
    found: Span
    text: str
    """That `found` is in. Short rows that differ only in case or spacing are one entry, with the first one's text."""


class PassageMatcher:
    """Each passage of the text that has fewer is sought in the other, by vectors and then by the scorer."""

    def __init__(self, entry: int, query: Reading, stored: Reading, wording: float) -> None:
        """`wording` is the cosine of their TF-IDF."""
        self.entry = entry
        self._step = 1 if len(query.spans) <= len(stored.spans) else -1
        self._own, self._other = (query, stored)[:: self._step]
        alike = (wording + _GIST_WEIGHT * max(float(query.gist @ stored.gist), 0)) / (1 + _GIST_WEIGHT)
        self.likeness = float(np.interp(alike, (0, _ONE_MATTER, 1), (0, MATCHED, 5)))
        """From 0 to 5, for texts on one matter that say it in different sentences, as two reports of a fault do."""
        count = len(self._own.spans)
        partners = min(2 if count <= _FEW_PASSAGES else 1, len(self._other.spans))
        near = np.empty((count, partners), np.int64)
        nearest = np.empty(count, np.float32)
        for start in range(0, count, _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            cosines = self._own.vectors[part] @ self._other.vectors.T
            near[part] = cosines.argpartition(-partners)[:, -partners:]
            nearest[part] = cosines.max(1)
        self.nearness = float(nearest @ self._own.shares)
        """What the vectors foretell of the passages' scores."""
        self._pairs = (np.arange(count)[:, None] << 32 | near).ravel()
        self._scores = nearest[:0]

    def add(self, asking: np.ndarray, found: np.ndarray) -> None:
        """Further passages of the query, and of the document, to score against each other."""
        own, other = (asking, found)[:: self._step]
        pairs = np.sort(np.concatenate([self._pairs, own << 32 | other]))
        self._pairs = pairs[run_starts(pairs)]

    def texts(self, query: str, stored: str) -> list[str]:
        """Of the pairs to score, in turn."""
        own, other = (query, stored)[:: self._step]
        firsts, seconds = np.divmod(self._pairs, 1 << 32)
        spans = zip(self._own.spans[firsts].tolist(), self._other.spans[seconds].tolist(), strict=True)
        return [text for (a, b), (c, d) in spans for text in (own[a:b], other[c:d])]

    def decide(self, scores: np.ndarray) -> float:
        """From the scores of those pairs: the mean of each passage's best, or the likeness if that is higher."""
        owners = self._pairs >> 32
        best = np.lexsort((-scores, owners))[run_starts(owners)]
        self._pairs = self._pairs[best]
        self._scores = scores[best]
        matched = min(float(self._scores @ self._own.shares), 5)
        return matched if self._are_sentences else max(matched, self.likeness)

    @property
    def _are_sentences(self) -> bool:
        return len(self._other.spans) == 1

    def place(self, stored: str) -> Place | None:
        """Once decided: the weightiest run of passages that match in order or, if none matches, the best pair."""
        if self._are_sentences:
            return None
        partners = self._pairs & 0xFFFFFFFF
        found = self._scores >= MATCHED
        steps = np.diff(partners)
        runs = np.cumsum(np.append(0, ~(found[1:] & found[:-1] & (steps >= 0) & (steps <= 2))))
        worth = np.bincount(runs, self._own.shares * (self._scores - MATCHED) if found.any() else self._scores)
        first, last = np.flatnonzero(runs == worth.argmax())[[0, -1]]
        own = int(self._own.spans[first, 0]), int(self._own.spans[last, 1])
        other = int(self._other.spans[partners[first], 0]), int(self._other.spans[partners[last], 1])
        asked, matching = (own, other)[:: self._step]
        return Place(asked, matching, stored)
