"""When one text repeats another, and when it only may."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import StsError
from ...scoring.collection import Collection
from ...scoring.results import LIKELY, SURE, check_threshold

_CLOSE = 4.0
"""The score of "mostly the same"."""
_MARGIN = 0.75
_NOT_QUITE_SURE = SURE - 0.001
"""The most that a pair whose names differ can have: under `SURE` even when written to three decimals."""


class Verdicts(NamedTuple):
    """Of some pairs."""

    scores: np.ndarray
    same: np.ndarray
    repeats: np.ndarray
    """The second text joins the first one's group."""
    resembles: np.ndarray
    """It may repeat the first."""


@dataclass(frozen=True)
class Rule:
    """Decides by `same`, or by the score if there is a `min_score`."""

    min_score: float | None
    min_same: float
    topics: bool

    @classmethod
    def of(cls, min_score: float | None = None, min_same: float | None = None, topics: bool = False) -> "Rule":
        check_threshold(min_score)
        if min_same is None:
            return cls(_CLOSE if topics and min_score is None else min_score, SURE, topics)
        if min_score is not None or topics:
            raise StsError("a minimum score and topics go by the score, so they cannot be used with a minimum `same`")
        if not 0 <= min_same <= 1:
            raise StsError(f"the minimum `same` must be from 0 to 1, not {min_same:g}")
        return cls(None, min_same, False)

    def promising(self, verdicts: Verdicts, wave: int) -> tuple[np.ndarray, int]:
        """The pairs of a wave of candidates that make the next worth scoring, and how many of them a text needs."""
        if self.min_score is not None:
            return verdicts.scores >= self.min_score - _MARGIN if wave < 2 else verdicts.repeats, 1
        if wave == 0:
            return verdicts.scores >= _CLOSE - _MARGIN, 1
        # Behind many nearer texts that are no repeats, a pair is far less often one than its `same` says.
        return (verdicts.same >= 0.5, 1) if wave == 1 else (verdicts.same >= SURE, 3)

    def judge(self, items: Collection, firsts: np.ndarray, seconds: np.ndarray) -> Verdicts:
        scores, same = items.compare(firsts, seconds)
        close = scores >= (_CLOSE if self.min_score is None else self.min_score)
        if self.min_score is None:
            close |= same >= SURE
        if not self.topics:
            checked = np.flatnonzero(close)
            names = self.min_score is not None or not items.has_verdict  # a verdict weighs the names itself
            differing = checked[~items.same_facts(firsts[checked], seconds[checked], names=names)]
            close[differing] = False
            same[differing] = np.minimum(same[differing], _NOT_QUITE_SURE)
        copies = firsts == seconds
        same[copies] = 1
        if self.min_score is not None:
            return Verdicts(scores, same, close | copies, close | copies)
        # Groups are never made under SURE, so a lower line drops the very rows that the default marks.
        resembles = (same >= min(self.min_same, LIKELY)) & (items.fact_keys[firsts] == items.fact_keys[seconds])
        return Verdicts(scores, same, same >= max(self.min_same, SURE), resembles)

    def strength(self, items: Collection, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """For choosing a text's best match; -1 for a pair that is none."""
        verdicts = self.judge(items, firsts, seconds)
        return np.where(verdicts.resembles, verdicts.same if self.min_score is None else verdicts.scores, -1)
