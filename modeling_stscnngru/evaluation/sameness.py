"""How well `same` decides: what `dedupe` does at its default with pairs whose answer is known."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from ..corpora import jobs
from ..scoring.collection import Collection
from ..scoring.scorer import Scorer
from ..tasks.dedupe.rule import Rule
from .systems import TextPairs

LABELLED_BY_PEOPLE = ("quora-en", "medical-questions-en", "lcqmc-zh", "mrpc-en", "paws-en")
_CALIBRATION_BINS = 5


class JudgedPairs(NamedTuple):
    same: np.ndarray
    dropped: np.ndarray
    marked: np.ndarray
    """Dropped, or kept as a likely repeat."""


def decide(scorer: Scorer, pairs: TextPairs) -> JudgedPairs:
    """What `dedupe` would do with each pair alone."""
    items = Collection(scorer, [text for pair in pairs for text in pair[:2]])
    sides = items.item_of.reshape(-1, 2)
    readable = np.flatnonzero((sides >= 0).all(1))
    verdicts = Rule.of().judge(items, *sides[readable].T)
    decisions = JudgedPairs(np.zeros(len(pairs)), *np.zeros((2, len(pairs)), dtype=bool))
    for whole, part in zip(decisions, (verdicts.same, verdicts.repeats, verdicts.resembles), strict=True):
        whole[readable] = part
    return decisions


def calibration_error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The mean gap between the stated probability and the share that is true, in bins of equal width."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(abs(np.bincount(bins, probabilities - truth)).sum() / len(truth))


def _figures(scorer: Scorer, rows: Sequence[tuple[str, str, float]]) -> dict[str, float]:
    truth = np.array([row[2] for row in rows]) > 0
    same, dropped, marked = decide(scorer, rows)
    return {
        "pairs": len(rows),
        "same_dropped": float(dropped[truth].mean()),
        "same_marked": float(marked[truth].mean()),
        "others_dropped": float(dropped[~truth].mean()),
        "others_marked": float(marked[~truth].mean()),
        "precision": float(truth[dropped].sum() / max(dropped.sum(), 1)),
        "auc": float(mannwhitneyu(same[truth], same[~truth]).statistic / truth.sum() / (~truth).sum()),
        "calibration_error": calibration_error(same, truth),
    }


def _translations(data_dir: Path, source: str) -> list[tuple[str, str, float]]:
    names = [name for name in jobs.JOBS["translations"].sets if name.startswith(source)]
    return [row for name in names for row in jobs.translation_pairs(data_dir, name)]


def measure_sameness(scorer: Scorer, data_dir: Path) -> dict[str, dict[str, Any]]:
    """By set. `people` is the five that people labelled, pooled."""
    sets = {name: jobs.pairs(data_dir, name) for name in LABELLED_BY_PEOPLE}
    sets = {"merges": jobs.merges(data_dir), "people": [row for rows in sets.values() for row in rows], **sets}
    sets |= {source: _translations(data_dir, source) for source in ("tatoeba", "ntrex")}
    return {name: _figures(scorer, rows) for name, rows in sets.items()}
