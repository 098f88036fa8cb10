"""TF-IDF of whole texts: how much of its rare wording a query shares with each.

Saved indexes hold these postings, so any change to them, or to `text/runs.py`'s hashes, needs a new index format.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..ragged import Check, ranges, run_starts
from ..text.runs import Words, words_in_parts

_WORD_SHIFT = np.uint64(35)
_TEXT_SHIFT = np.uint64(8)
_BELOW_WORD = np.uint64((1 << 35) - 1)
_TITLE_CHARS = 80
_TITLE_WEIGHT = 8
_REACH = 1 << 18
"""The postings that a query reads, rarest word first."""


def _paired(words: Words) -> Words:
    """In a script without spaces one character says little, so each two in a row are a word."""
    hashes, firsts = words.runs(2)
    glued = words.ends[firsts + 1] - words.starts[firsts] == 2
    kept = np.ones(len(words.hashes), dtype=bool)
    kept[firsts[glued] + 1] = False
    kept[firsts[glued]] = True
    words.hashes[firsts[glued]] = hashes[glued]
    return words.some(kept)


def _postings(texts: Sequence[str]) -> np.ndarray:
    """Sorted: a word's hash, its text's position, and in the lowest byte the log of its count there.

    A text's first words, which are its title or its subject as a rule, count several times.
    """
    parts = [np.empty(0, np.uint64)]
    for start, words in words_in_parts(texts):
        words = _paired(words)
        owners = (start + words.owners).astype(np.uint64)
        keys, slots = np.unique(words.hashes & ~_BELOW_WORD | owners << _TEXT_SHIFT, return_inverse=True)
        counts = np.bincount(slots, 1 + _TITLE_WEIGHT / (1 + (words.starts / _TITLE_CHARS) ** 2))
        parts.append(keys | np.rint(16 * np.log1p(counts)).clip(max=255).astype(np.uint64))
    postings = np.concatenate(parts)
    postings.sort()
    return postings


def _owners(postings: np.ndarray) -> np.ndarray:
    return ((postings & _BELOW_WORD) >> _TEXT_SHIFT).astype(np.int64)


def _rarity(holders: np.ndarray, texts: int) -> np.ndarray:
    return np.log((texts + 1) / (holders + 0.5))


class Terms(NamedTuple):
    postings: np.ndarray
    lengths: np.ndarray
    """Of each text's vector of weights."""
    check: Check | None = None

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Terms":
        postings = _postings(texts)
        holders = np.diff(run_starts(postings >> _WORD_SHIFT), append=len(postings))
        weights = postings.astype(np.uint8) * np.repeat(_rarity(holders, len(texts)), holders)
        return cls(postings, np.sqrt(np.bincount(_owners(postings), weights**2, len(texts))).astype(np.float32))

    def cosines(self, query: str) -> np.ndarray:
        """With every text."""
        own = _postings([query])
        starts = self.postings.searchsorted(own & ~_BELOW_WORD)
        ends = self.postings.searchsorted(own | _BELOW_WORD, "right")
        if self.check:  # with the values that each binary search ended between
            self.check(starts - 1, ends + 1)
        holders = ends - starts
        rarity = _rarity(holders, len(self.lengths))
        weights = own.astype(np.uint8) * rarity
        read = np.argsort(holders, kind="stable")
        read = read[np.cumsum(holders[read]) <= _REACH]
        found = self.postings[ranges(starts[read], holders[read])]
        products = found.astype(np.uint8) * np.repeat((weights * rarity)[read], holders[read])
        shared = np.bincount(_owners(found), products, len(self.lengths))
        return shared / np.maximum(self.lengths * np.linalg.norm(weights), 1e-9)
