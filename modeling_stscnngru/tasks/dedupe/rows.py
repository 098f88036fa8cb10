"""Rows made ready for comparison, field by field."""

import re
from collections.abc import Sequence

import numpy as np

from ...ragged import ranges
from ...scoring.collection import Collection
from ...scoring.scorer import Scorer
from ...text.batches import number_texts
from ...text.passages import FIELD, longer_than

_OPENING_BYTES = 400
_OPENED_FIELDS = 4
_WORDLESS = re.compile(r"[\W_]{40,}(?=\w)")
"""A rule or a banner, which would make a document seem empty."""


def opening(text: str) -> str:
    """Of a row's first few fields, so that one long prompt does not stand for all of them."""
    fields = text.split(FIELD, _OPENED_FIELDS)[:_OPENED_FIELDS]
    fields = [field[found.end() :] if (found := _WORDLESS.match(field)) else field for field in fields]
    size = _OPENING_BYTES // len(fields)
    return " ".join(field.lstrip()[:size].encode(errors="replace")[:size].decode(errors="ignore") for field in fields)


class Rows(Collection):
    """Two rows are as alike as their least alike fields.

    Of a long row only the opening is read, for its flags. Here it matches only its exact copies: see `documents.py`.
    """

    def __init__(self, scorer: Scorer, texts: Sequence[str]) -> None:
        long = longer_than(texts)
        read = list(texts)
        keys = np.zeros(len(texts), dtype=np.int64)
        keys[long] = number_texts([texts[row] for row in np.flatnonzero(long).tolist()])[1] + 1
        for row in np.flatnonzero(long).tolist():
            read[row] = opening(texts[row])
        self._fields = None
        if any(FIELD in text for text in texts):
            split = [[] if is_long else text.split(FIELD) for text, is_long in zip(texts, long.tolist(), strict=True)]
            self._fields = Collection(scorer, [field for row in split for field in row])
            counts = np.fromiter(map(len, split), np.int64, len(split))
            starts = np.cumsum(counts) - counts
            items = self._fields.item_of.tolist()
            for row in np.flatnonzero(counts > 1).tolist():
                keys[row] = hash(tuple(items[starts[row] : starts[row] + counts[row]]))
        super().__init__(scorer, read, keys)
        self.is_long = long[self.firsts]
        """For each item."""
        if self._fields is not None:
            self._starts = starts[self.firsts]
            self._counts = counts[self.firsts]

    def compare(self, firsts: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        copies = firsts == seconds
        short = ~(self.is_long[firsts] | self.is_long[seconds])
        scores = np.float32(5) * copies
        same = copies.astype(np.float32)
        if self._fields is None:
            scores[short], same[short] = super().compare(firsts[short], seconds[short])
            return scores, same
        matching, pairs, ours, theirs = self._differing(firsts, seconds, short)
        scores[matching], same[matching] = 5, 1
        for least, values in zip((scores, same), self._fields.compare(ours, theirs), strict=True):
            np.minimum.at(least, pairs, values)
        return scores, same

    def same_facts(self, firsts: np.ndarray, seconds: np.ndarray, *, names: bool = True) -> np.ndarray:
        short = ~(self.is_long[firsts] | self.is_long[seconds])
        if self._fields is None:
            return super().same_facts(firsts, seconds, names=names) & short
        same, pairs, ours, theirs = self._differing(firsts, seconds, short)
        same[pairs[~self._fields.same_facts(ours, theirs, names=names)]] = False
        return same

    def _differing(self, firsts: np.ndarray, seconds: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
        """Which pairs have the same fields filled; and of their fields that differ, the pair and the two items."""
        assert self._fields is not None
        matching = wanted & (self._counts[firsts] == self._counts[seconds])
        counts = self._counts[firsts] * matching
        pairs = np.repeat(np.arange(len(firsts)), counts)
        ours, theirs = (self._fields.item_of[ranges(self._starts[side], counts)] for side in (firsts, seconds))
        matching[pairs[(ours < 0) != (theirs < 0)]] = False
        differing = matching[pairs] & (ours != theirs)
        return matching, pairs[differing], ours[differing], theirs[differing]
