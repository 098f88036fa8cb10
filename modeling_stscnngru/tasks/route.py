"""The label of each query, by a classifier of the examples, and how likely it is to be right."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..progress import progress
from ..retrieval.classifier import NEIGHBOURS, Classifier, Guess
from ..retrieval.index import Index
from ..scoring.collection import Collection
from ..scoring.inputs import report_flags
from ..scoring.scorer import Scorer
from ..tables.frames import Added

MIN_CONFIDENCE = 0.6
MOST_NEIGHBOURS = 1000
WEIGHTS = Path(__file__).with_name("route_weights.json")
"""Of `signs`, in the log-odds of a right guess. `python -m benchmarks.route --fit` writes them."""
_AT_ONCE = 4096


class Label(NamedTuple):
    label: Any
    """The guess, or None if the query is refused."""
    score: float | None
    example: str | None
    """The closest text that has the guessed label, and whose score that is."""
    confidence: float
    """The probability that the guess is right."""
    guess: Any
    """None only for a query that has nothing to read."""


class Guessed(NamedTuple):
    guess: Guess
    label: Any
    example: str
    score: float


class Router(NamedTuple):
    scorer: Scorer
    classifier: Classifier
    examples: Callable[[list[int]], list[tuple[str, Any]]]
    """Gives the text and the label of some rows."""

    @classmethod
    def of_texts(cls, scorer: Scorer, texts: list[str], labels: Sequence[Any]) -> "Router":
        items = Collection(scorer, texts)
        report_flags(items.flags, "texts")
        classifier = Classifier.learn(texts, labels, items.item_of, items.embed)
        return cls(scorer, classifier, lambda rows: [(texts[row], labels[row]) for row in rows])

    @classmethod
    def of_index(cls, scorer: Scorer | None, index: Index, column: str | None) -> "Router":
        """With no `column`, by the one that the index has learnt."""
        contents, scorer = index.snapshot(scorer)
        name, classifier = contents.classifier_of(column)
        return cls(scorer, classifier, lambda rows: [(r.text, r.columns[name]) for r in contents.rows(np.array(rows))])

    def guessed(self, queries: list[str], neighbours: int = NEIGHBOURS) -> list[Guessed | None]:
        if not len(self.classifier.rows):
            raise StsError("no example has both a text and a label")
        asked = Collection(self.scorer, queries)
        report_flags(asked.flags, "queries")
        items = {query: item for query, item in zip(queries, asked.item_of.tolist(), strict=True) if item >= 0}
        distinct = list(items)
        found: dict[str, Guessed] = {}
        with progress("routing", len(distinct)) as reached:
            for start in range(0, len(distinct), _AT_ONCE):
                part = distinct[start : start + _AT_ONCE]
                vectors = asked.embed(np.array([items[query] for query in part]))
                guesses = list(self.classifier.guesses(part, vectors, neighbours))
                texts, labels = zip(*self.examples([guess.row for guess in guesses]), strict=True)
                both = Collection(self.scorer, [*part, *texts])
                scores = both.score(*np.split(both.item_of, 2)).tolist()
                found.update(zip(part, map(Guessed, guesses, labels, texts, scores), strict=True))
                reached(len(found))
        return [found.get(query) for query in queries]

    def route(
        self,
        queries: list[str],
        k: int | None = None,
        min_score: float | None = None,
        min_confidence: float | None = None,
    ) -> list[Label]:
        """A query must reach each minimum that is given. With neither, it needs `MIN_CONFIDENCE`."""
        if k and k > MOST_NEIGHBOURS:
            raise StsError(f"with labels, k must be at most {MOST_NEIGHBOURS:,}, not {k:,}")
        if min_confidence is None:
            min_confidence = MIN_CONFIDENCE if min_score is None else 0
        if not 0 <= min_confidence <= 1:
            raise StsError(f"the minimum confidence must be from 0 to 1, not {min_confidence:g}")

        def decided(found: Guessed | None) -> Label:
            if found is None:
                return Label(None, None, None, 0.0, None)
            odds = sum(_weights()[name] * value for name, value in signs(found).items())
            confidence = round(float(1 + np.tanh(odds / 2)) / 2, 3)  # as files show it, so that a minimum agrees
            routed = confidence >= min_confidence and found.score >= (min_score or 0)
            return Label(found.label if routed else None, found.score, found.example, confidence, found.label)

        return list(map(decided, self.guessed(queries, k or NEIGHBOURS)))


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))


def signs(found: Guessed) -> dict[str, float]:
    """What tells a right guess from a wrong one. A label with more examples gives every query a higher fit."""
    guess = found.guess
    size = float(np.log(min(guess.examples, 100)))
    return {
        "constant": 1,
        "fit": guess.fit,
        "root of fit": max(guess.fit, 0) ** 0.5,
        "rival": guess.rival,
        "score": found.score,
        "evidence": size * guess.familiar * min(max(guess.evidence / 50, -1), 2),
        "familiar": guess.familiar,
        "size": size,
        "size if familiar": size * guess.familiar,
    }


def label_columns(routed: Sequence[Label]) -> Added:
    kinds = {"label": None, "score": float, "example": str, "confidence": float, "guess": None}
    return {name: (kind, [getattr(each, name) for each in routed]) for name, kind in kinds.items()}
