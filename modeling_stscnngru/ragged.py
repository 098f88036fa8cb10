"""Lists of uneven length, held as flat arrays so that a million of them need no Python loop."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Check = Callable[[np.ndarray, np.ndarray], None]
"""Given the starts and ends of ranges in an array that comes from a file, it raises if they are damaged."""


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    changes = np.ones(len(ordered), dtype=bool)
    changes[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(changes)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def ranks(ordered: np.ndarray) -> np.ndarray:
    """Each value's place in its run of equal values, from 0."""
    starts = run_starts(ordered)
    return np.arange(len(ordered)) - np.repeat(starts, np.diff(starts, append=len(ordered)))


class Buckets(NamedTuple):
    """Positions sorted by a label: bucket i is `members[starts[i] : starts[i + 1]]`, in rising order."""

    starts: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> "Buckets":
        """Positions labelled -1 go in no bucket."""
        sizes = np.bincount(labels[labels >= 0])
        keys = labels.astype(np.int16) if len(sizes) < 1 << 15 else labels  # NumPy sorts those in linear time
        return cls(np.append(0, np.cumsum(sizes)), np.argsort(keys, kind="stable")[len(labels) - sizes.sum() :])

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def firsts(self, buckets: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.members[self.starts[:-1][buckets]]

    def first_of(self, texts: list[str]) -> list[str]:
        """The text of each bucket's first member."""
        return [texts[first] for first in self.firsts().tolist()]

    def labels(self, count: int) -> np.ndarray:
        """What `of` was given."""
        labels = np.full(count, -1)
        labels[self.members] = np.repeat(np.arange(len(self.starts) - 1), self.sizes)
        return labels

    def expand(self, buckets: np.ndarray, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The first members of some buckets, end to end; and before them, for each, its place in `buckets`."""
        sizes = (self.starts[buckets + 1] - self.starts[buckets]).clip(0, most)
        return np.repeat(np.arange(len(buckets)), sizes), self.members[ranges(self.starts[buckets], sizes)]
