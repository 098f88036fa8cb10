"""The label of each query, by a classifier of the examples, and how likely it is to be right."""

import json
import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..progress import progress
from ..retrieval.classifier import NEIGHBOURS, Classifier, Guess
from ..retrieval.documents import Reading, check_lengths, long_texts, read_openings, read_passages
from ..retrieval.index import Index
from ..retrieval.word_means import WordMeans
from ..scoring.chunks import score_in_turn
from ..scoring.collection import Collection
from ..scoring.scorer import Scorer
from ..tables.frames import Added
from ..text.passages import LONG_BYTES, MAX_CHARS, passage_spans, size_of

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
    among: int = 1
    """The number of a query's passages, if this is the guess for one of them."""

    @property
    def odds(self) -> float:
        """The log-odds that it is right. One of many passages is that much less likely to be what the query asks."""
        return sum(_weights()[name] * value for name, value in signs(self).items()) - math.log(self.among)


class Router(NamedTuple):
    scorer: Scorer
    classifier: Classifier
    examples: Callable[[list[int]], list[tuple[str, Any]]]
    """Gives the text and the label of some rows."""

    @classmethod
    def of_texts(cls, scorer: Scorer, texts: list[str], labels: Sequence[Any]) -> "Router":
        check_lengths(texts, "texts")
        long = long_texts(scorer, texts)
        items = read_openings(scorer, texts, long, "texts")
        classifier = Classifier.learn(texts, labels, items.item_of, partial(_vectors, scorer, items, texts, long))
        return cls(scorer, classifier, lambda rows: [(texts[row], labels[row]) for row in rows])

    @classmethod
    def of_index(cls, scorer: Scorer | None, index: Index, column: str | None) -> "Router":
        """With no `column`, by the one that the index has learnt."""
        contents, scorer = index.snapshot(scorer, whole=True)
        name, classifier = contents.classifier_of(column)
        return cls(scorer, classifier, lambda rows: [(r.text, r.columns[name]) for r in contents.rows(np.array(rows))])

    def guessed(self, queries: list[str], neighbours: int = NEIGHBOURS) -> list[Guessed | None]:
        if not len(self.classifier.rows):
            raise StsError("no example has both a text and a label")
        check_lengths(queries, "queries")
        long = long_texts(self.scorer, queries)
        found = self._guessed(queries, long, read_openings(self.scorer, queries, long, "queries"), neighbours)
        for row in np.flatnonzero(long).tolist():
            # Beside short examples, what a long query asks may stand in any one of its passages.
            if (whole := found[row]) and size_of(whole.example) <= LONG_BYTES:
                texts = [queries[row][start:end] for start, end in passage_spans(queries[row])]
                parts = self._guessed(texts, np.zeros(len(texts), bool), Collection(self.scorer, texts), neighbours)
                guesses = [whole, *(each._replace(among=len(set(texts))) for each in parts if each)]
                found[row] = max(guesses, key=lambda each: each.odds)
        return found

    def _guessed(
        self, queries: list[str], long: np.ndarray, asked: Collection, neighbours: int
    ) -> list[Guessed | None]:
        items = {query: item for query, item in zip(queries, asked.item_of.tolist(), strict=True) if item >= 0}
        distinct = list(items)
        found: dict[str, Guessed] = {}
        means = WordMeans(self.scorer, lambda rows: [text for text, _ in self.examples(rows)])
        with progress("routing", len(distinct)) as reached:
            for start in range(0, len(distinct), _AT_ONCE):
                part = distinct[start : start + _AT_ONCE]
                vectors = _vectors(self.scorer, asked, queries, long, np.array([items[query] for query in part]))
                guesses = list(self.classifier.guesses(part, vectors, means, neighbours))
                texts, labels = zip(*self.examples([guess.row for guess in guesses]), strict=True)
                # An index of an earlier release may hold an example that is past the limit.
                pairs = [text[:MAX_CHARS] for pair in zip(part, texts, strict=True) for text in pair]
                scores = score_in_turn(self.scorer.runner, pairs).scores.tolist()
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
            confidence = round(float(1 + np.tanh(found.odds / 2)) / 2, 3)  # as files show it, so that a minimum agrees
            routed = confidence >= min_confidence and found.score >= (min_score or 0)
            return Label(found.label if routed else None, found.score, found.example, confidence, found.label)

        return list(map(decided, self.guessed(queries, k or NEIGHBOURS)))


def _vectors(scorer: Scorer, items: Collection, texts: list[str], long: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Of the whole texts of some items."""
    vectors = items.embed(chosen)
    rows = items.firsts[chosen]
    if len(places := np.flatnonzero(long[rows])):
        read = read_passages(scorer, texts, np.unique(rows[places]))
        vectors[places] = [Reading.of(*read, row).mean for row in rows[places].tolist()]
    return vectors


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
