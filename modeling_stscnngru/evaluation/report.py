"""Evaluating a scorer on labelled sets."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..corpora.overlap import fingerprints
from ..corpora.pairs import Row, rows_of
from ..errors import StsError
from ..names import TRACKS
from ..scoring.results import Scores
from ..scoring.scorer import Scorer
from .agreement import agreement, bootstrap, interval_95, pearson

if TYPE_CHECKING:
    from datasets import Dataset

log = logging.getLogger(__name__)


def measure(scorer: Scorer, name: str, rows: list[Row], result: Scores) -> dict[str, Any]:
    """Correlations, error and interval coverage. Warns if the model was trained on any of the pairs."""
    if len(rows) < 2:
        raise StsError(f"{name}: a correlation needs at least two labelled pairs")
    gold = np.array([row[2] for row in rows])
    seen = int(np.isin(fingerprints(rows), scorer.training_pairs).sum())
    if seen:
        log.warning("%s: %d of %d pairs were in this model's training data", name, seen, len(rows))
    low, high = result.intervals.T
    return {
        "pairs": len(rows),
        **agreement(result.scores, gold),
        "inside_interval": float(((low <= gold) & (gold <= high)).mean()),
        "seen_in_training": seen,
    }


def intervals(samples: np.ndarray) -> dict[str, list[float]]:
    return {"pearson_interval": interval_95(samples[0]), "spearman_interval": interval_95(samples[1])}


def evaluate_sets(scorer: Scorer, sets: Mapping[str, "Dataset"], seed: int = 0) -> dict[str, Any]:
    """Each set's figures with 95% bootstrap intervals and, given all seven SemEval-2017 tracks, their mean."""
    rng = np.random.default_rng(seed)
    figures = {}
    samples = []
    for name, dataset in sets.items():
        rows = rows_of(dataset)
        result = scorer.score_details([row[:2] for row in rows])
        figures[name] = measure(scorer, f"track {name}" if name in TRACKS else name, rows, result)
        samples.append(bootstrap(result.scores, np.array([row[2] for row in rows]), rng))
        figures[name] |= intervals(samples[-1])
        first, second = scorer.encode(row[0] for row in rows), scorer.encode(row[1] for row in rows)
        figures[name]["cosine"] = float(pearson((first * second).sum(1), [row[2] for row in rows]))  # as MTEB measures
    report: dict[str, Any] = {
        "preset": scorer.config.preset,
        "vectors": scorer.config.vectors,
        "sets": figures,
    }
    if set(sets) == set(TRACKS):
        means = {key: float(np.mean([track[key] for track in figures.values()])) for key in ("pearson", "spearman")}
        report["primary"] = means | intervals(np.mean(samples, 0))
    elif set(sets) <= set(TRACKS):
        log.warning("no primary score: it needs all seven tracks, and only --data-dir has track 4b")
    return report
