"""Evaluating a scorer on a user's own labelled file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..corpora.labelled import read_labelled
from ..errors import StsError
from ..scoring.scorer import Scorer
from ..storage import PathLike
from ..tables.reader import ReadOptions
from .agreement import bootstrap, precision_and_recall
from .plots import check_plot, save_plot
from .report import intervals, measure


def evaluate_file(
    path: PathLike,
    *,
    scorer: Scorer | None = None,
    columns: Sequence[str] | None = None,
    label_column: str | None = None,
    scale: tuple[float, float] | None = None,
    plot: PathLike | None = None,
    worst: int = 10,
    **read: Any,
) -> dict[str, Any]:
    """Correlations, the worst disagreements and, for yes/no labels, the best threshold. `plot` gets a scatter plot."""
    check_plot(plot, [path])
    data = read_labelled(path, columns, label_column, scale, ReadOptions(**read))
    gold = np.array([row[2] for row in data.rows])
    if gold.min() == gold.max():
        raise StsError(f"{path}: every label is the same, so there is nothing to correlate")
    scorer = scorer or Scorer.from_pretrained()
    result = scorer.score_details([row[:2] for row in data.rows])
    scores = result.scores
    report = {"vectors": scorer.config.vectors, **measure(scorer, str(path), data.rows, result)}
    report |= intervals(bootstrap(scores, gold, np.random.default_rng(0)))
    report["flagged"] = int((result.flag_bits != 0).sum())
    if data.yes_no:
        report["threshold"] = best_threshold(scores, gold > 0)
    report["worst"] = [
        dict(
            zip(
                ("row", "first", "second", "label", "score"),
                (data.numbers[i], *data.rows[i], float(scores[i])),
                strict=True,
            )
        )
        for i in np.argsort(-np.abs(scores - gold), kind="stable")[: max(worst, 0)]
    ]
    if plot:
        _scatter(gold, scores, report, plot)
    return report


def best_threshold(scores: np.ndarray, yes: np.ndarray) -> dict[str, float]:
    """The minimum score with the best F1, among scores to three decimals as `--min-score` compares them."""
    values, precision, recall = precision_and_recall(np.round(scores.astype(np.float64), 3), yes)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = int(f1.argmax())
    figures = {"min_score": values[best], "precision": precision[best], "recall": recall[best], "f1": f1[best]}
    return {name: float(value) for name, value in figures.items()}


def _scatter(gold: np.ndarray, scores: np.ndarray, report: dict[str, Any], path: PathLike) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 5], [0, 5], color="grey", linewidth=0.8)
    if "threshold" in report:
        gold = gold + np.random.default_rng(0).uniform(-0.25, 0.25, len(gold))  # or all points fall on two lines
        axes.axhline(report["threshold"]["min_score"], color="firebrick", linestyle="--", label="best threshold")
        axes.set_xticks([0, 5], ["no", "yes"])
        axes.legend()
    axes.scatter(gold, scores, s=9, alpha=0.4, linewidths=0, rasterized=True)
    title = f"{len(gold):,} pairs, Pearson {report['pearson']:.3f}"
    axes.set(xlabel="Label, on the 0-5 scale", ylabel="Score", title=title)
    save_plot(figure, path)
