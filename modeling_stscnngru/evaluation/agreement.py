"""Agreement between predicted and gold scores."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

RESAMPLES = 1000
Scores = Sequence[float] | np.ndarray


def pearson(x: Scores, y: Scores) -> np.ndarray:
    """Along the last axis. It is 0 where a side is constant, as an untrained model's scores or a resample can be."""
    a, b = (np.asarray(side, dtype=np.float64) for side in (x, y))
    varies = (np.ptp(a, axis=-1) > 0) & (np.ptp(b, axis=-1) > 0)
    result = np.zeros(varies.shape)
    if varies.any():
        result[varies] = stats.pearsonr(a[varies], b[varies], axis=-1).statistic
    return result


def spearman(x: Scores, y: Scores) -> np.ndarray:
    return pearson(stats.rankdata(x, axis=-1), stats.rankdata(y, axis=-1))


def agreement(scores: Scores, gold: Scores) -> dict[str, float]:
    error = np.abs(np.subtract(scores, gold)).mean()
    return {"pearson": float(pearson(scores, gold)), "spearman": float(spearman(scores, gold)), "mae": float(error)}


def precision_and_recall(scores: np.ndarray, yes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, lowest first, with the precision and recall of taking it as the minimum."""
    values, slots = np.unique(scores, return_inverse=True)
    found, right = (np.bincount(slots, weights)[::-1].cumsum()[::-1] for weights in (None, yes.astype(float)))
    return values, right / found, right / max(yes.sum(), 1)


def average_precision(scores: np.ndarray, yes: np.ndarray) -> float:
    _, precision, recall = precision_and_recall(scores, yes)
    return float(precision @ -np.diff(recall, append=0))


def bootstrap(predictions: np.ndarray, references: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pearson and Spearman on resampled pairs, (2, RESAMPLES)."""
    count = len(references)
    step = max(1, min(RESAMPLES, 1_000_000 // count))
    parts = []
    for start in range(0, RESAMPLES, step):
        picks = rng.integers(count, size=(min(step, RESAMPLES - start), count))
        parts.append([measure(predictions[picks], references[picks]) for measure in (pearson, spearman)])
    return np.concatenate(parts, axis=1)


def interval_95(samples: np.ndarray) -> list[float]:
    return np.percentile(samples, [2.5, 97.5]).tolist()
