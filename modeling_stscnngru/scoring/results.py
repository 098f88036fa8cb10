"""What scoring returns."""

from dataclasses import dataclass

import numpy as np

from ..errors import StsError
from ..model.tokens import CUT, EMPTY, UNREADABLE

LEVELS = (
    "unrelated",
    "same topic only",
    "some details shared",
    "roughly the same; something important differs",
    "mostly the same; minor details differ",
    "same meaning",
)
"""What the scores 0 to 5 mean, after the SemEval annotation guidelines."""

SURE, LIKELY = 0.8, 0.2
"""From these values of `same`, a job acts on a pair, or marks it for a person to look at."""

FLAG_NAMES = [
    [name for bit, name in ((EMPTY, "empty"), (CUT, "cut"), (UNREADABLE, "unreadable")) if flags & bit]
    for flags in range(8)
]
_BINS = np.arange(len(LEVELS), dtype=np.float32)
_POWERS = np.stack([_BINS, _BINS**2])


def check_threshold(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 5:
        raise StsError(f"the minimum score must be from 0 to 5, not {min_score:g}")


def spread(probabilities: np.ndarray) -> np.ndarray:
    """The standard deviation of each row of bins, kept above zero."""
    mean, square = np.einsum("nk,mk->mn", probabilities, _POWERS)
    return np.sqrt(square - mean**2 + 0.01)


@dataclass(frozen=True)
class Scores:
    """The results for n pairs, in order."""

    probabilities: np.ndarray
    """(n, 6), of the scores 0 to 5."""
    same: np.ndarray
    """(n,), the probability that either text can stand in for the other."""
    flag_bits: np.ndarray
    """(n,), the sum of 1 (empty), 2 (cut) and 4 (unreadable)."""
    interval_scale: float

    @staticmethod
    def expected(probabilities: np.ndarray) -> np.ndarray:
        return np.minimum(np.einsum("nk,k->n", probabilities, _BINS), _BINS[-1])

    @property
    def scores(self) -> np.ndarray:
        return self.expected(self.probabilities)

    @property
    def intervals(self) -> np.ndarray:
        """(n, 2), the range that should hold a human score 80% of the time."""
        half = self.interval_scale * spread(self.probabilities)
        scores = self.scores
        return np.column_stack([np.maximum(scores - half, 0), np.minimum(scores + half, _BINS[-1])])

    @property
    def flags(self) -> list[list[str]]:
        """For each pair, which of `empty`, `cut` and `unreadable` apply to either text."""
        return [list(FLAG_NAMES[bits]) for bits in self.flag_bits.tolist()]
