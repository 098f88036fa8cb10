"""Agreement between predicted and gold scores."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from scipy.stats import rankdata

RESAMPLES = 1000
Scores = Sequence[float] | np.ndarray


def pearson(x: Scores, y: Scores) -> np.ndarray:
    """Along the last axis. It is 0 where a side is constant."""
    a, b = (np.asarray(side, dtype=np.float64) for side in (x, y))
    a, b = a - a.mean(-1, keepdims=True), b - b.mean(-1, keepdims=True)
    return (a * b).sum(-1) / np.maximum(np.sqrt((a * a).sum(-1) * (b * b).sum(-1)), 1e-12)


def spearman(x: Scores, y: Scores) -> np.ndarray:
    return pearson(rankdata(x, axis=-1), rankdata(y, axis=-1))


class StsMetric(evaluate.Metric):
    """Pearson, Spearman and mean absolute error. Unlike `evaluate.load("pearsonr")`, it needs no network."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})

    def _info(self) -> evaluate.MetricInfo:
        value = datasets.Value("float64")
        features = datasets.Features({"predictions": value, "references": value})
        return evaluate.MetricInfo(description=self.__doc__, citation="", inputs_description="", features=features)

    def _compute(self, predictions: Scores, references: Scores) -> dict[str, float]:
        x, y = np.array(list(predictions)), np.array(list(references))
        return {"pearson": float(pearson(x, y)), "spearman": float(spearman(x, y)), "mae": float(abs(x - y).mean())}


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
