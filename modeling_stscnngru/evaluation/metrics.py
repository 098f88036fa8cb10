"""The metric for `Trainer` and other users of the `evaluate` library."""

from typing import Any

import datasets
import evaluate

from .agreement import Scores, agreement, pearson, spearman

__all__ = ["StsMetric", "pearson", "spearman"]


class StsMetric(evaluate.Metric):
    """Pearson, Spearman and mean absolute error. Unlike `evaluate.load("pearsonr")`, it needs no network."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})

    def _info(self) -> evaluate.MetricInfo:
        value = datasets.Value("float64")
        features = datasets.Features({"predictions": value, "references": value})
        return evaluate.MetricInfo(description=self.__doc__, citation="", inputs_description="", features=features)

    def _compute(self, predictions: Scores, references: Scores) -> dict[str, float]:
        return agreement(list(predictions), list(references))
