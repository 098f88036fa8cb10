"""How labelled questions are routed: the share routed against the share wrong, and the labels that are confused."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..execution.search import SearchJob
from ..retrieval.classifier import label_key
from ..scoring.scorer import Scorer
from ..storage import PathLike
from ..tables.table import LABEL, Role
from ..tasks.route import MIN_CONFIDENCE, Label, Router
from .plots import check_plot, save_plot

_THRESHOLDS = sorted({0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, MIN_CONFIDENCE})
_QUERY_LABEL = Role("--query-label-column NAME", LABEL.usual)


class Outcomes(NamedTuple):
    """For each question."""

    confidence: np.ndarray
    """-1 if there is no guess."""
    right: np.ndarray
    known: np.ndarray
    """Some example has its label."""

    @classmethod
    def of(cls, router: Router, routed: Sequence[Label], labels: Sequence[str]) -> "Outcomes":
        firsts = np.unique(router.classifier.labels, return_index=True)[1]
        taught = {label_key(label) for _, label in router.examples(router.classifier.rows[firsts].tolist())}
        known = np.array([label in taught for label in labels])
        same = np.array([label_key(each.guess) == label for each, label in zip(routed, labels, strict=True)])
        return cls(np.array([-1 if each.guess is None else each.confidence for each in routed]), same & known, known)

    def at(self, min_confidence: float) -> dict[str, Any]:
        """A share of no questions is None."""
        routed = self.confidence >= min_confidence
        shares = {
            "routed": routed,
            "wrong": ~self.right[routed],
            "known_right": (routed & self.right)[self.known],
            "unknown_refused": ~routed[~self.known],
        }
        return {"min_confidence": min_confidence} | {k: float(v.mean()) if len(v) else None for k, v in shares.items()}


def evaluate_routing(
    job: SearchJob,
    questions: PathLike,
    label_column: str,
    query_label_column: str | None,
    scorer: Scorer,
    plot: PathLike | None = None,
    worst: int = 10,
) -> dict[str, Any]:
    """A question whose label is empty, or one that no example has, ought to be refused."""
    check_plot(plot, [job.collection, questions])
    queries = job.queries(questions)
    assert queries.table is not None
    labels = list(map(label_key, queries.table.cells(_QUERY_LABEL.choosing(query_label_column or label_column))))
    if not labels:
        raise StsError(f"{questions} has no questions")
    routed = job.route(queries, label_column, scorer)
    outcomes = Outcomes.of(routed.router, routed.labels, labels)
    if not outcomes.known.any():
        raise StsError(f"{questions}: no question has a label that an example has; the first has {labels[0][:40]!r}")
    confused: dict[tuple[str, str], dict[str, Any]] = {}
    for at in np.argsort(-outcomes.confidence, kind="stable").tolist():
        each = routed.labels[at]
        # To refuse a question of an unknown kind is right, whatever the guess.
        if each.guess is not None and not outcomes.right[at] and (outcomes.known[at] or each.label is not None):
            first = {"label": labels[at], "guess": label_key(each.guess), "question": queries.texts[at]}
            row = confused.setdefault((first["label"], first["guess"]), {**first, "count": 0, "routed": 0})
            row["count"] += 1
            row["routed"] += each.label is not None
    report = {
        "questions": len(labels),
        "unknown": int((~outcomes.known).sum()),
        "default": MIN_CONFIDENCE,
        "thresholds": list(map(outcomes.at, _THRESHOLDS)),
        "confused": sorted(confused.values(), key=lambda row: (-row["count"], -row["routed"]))[:worst],
    }
    if plot:
        _plot(outcomes, report, plot)
    return report


def _plot(outcomes: Outcomes, report: dict[str, Any], path: PathLike) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    confused = report["confused"][:20]
    figure = Figure(figsize=(12 if confused else 6, 5), dpi=130, layout="constrained")
    axes, *others = figure.subplots(1, 1 + bool(confused), squeeze=False)[0]
    curve = [row for row in map(outcomes.at, np.linspace(0, 1, 201)) if row["routed"]]
    axes.plot([row["routed"] for row in curve], [row["wrong"] for row in curve])
    marked = {row["routed"]: row for row in report["thresholds"] if row["routed"]}
    for row in marked.values():
        point = (row["routed"], row["wrong"])
        axes.plot(*point, "o", color="grey", markersize=4)
        axes.annotate(f"{row['min_confidence']:g}", point, xytext=(-3, 5), textcoords="offset points", ha="right")
    if (default := outcomes.at(MIN_CONFIDENCE))["routed"]:
        axes.plot(default["routed"], default["wrong"], "o", color="firebrick", label="default")
        axes.legend(loc="upper left")
    title = f"{report['questions']:,} questions, at each minimum confidence"
    axes.set(xlabel="Routed", ylabel="Wrong, of those routed", title=title)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    for bars in others:
        names = [f"{row['label'][:28] or '(none)'} → {row['guess'][:28]}" for row in confused]
        places = range(len(names))
        bars.barh(places, [row["count"] for row in confused], color="lightgrey", label="guessed")
        bars.barh(places, [row["routed"] for row in confused], color="firebrick", label="routed by default")
        bars.set_yticks(places, ["".join(filter(str.isprintable, name)) for name in names], parse_math=False)
        bars.xaxis.set_major_locator(MaxNLocator(integer=True))
        bars.invert_yaxis()
        bars.set(xlabel="Questions", title="Confused labels")
        bars.legend()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the printed table has every script
        save_plot(figure, path)
