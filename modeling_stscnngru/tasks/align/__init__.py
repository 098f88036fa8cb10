"""The sentences of two documents, paired."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...errors import StsError
from ...scoring.chunks import encode_texts
from ...scoring.inputs import report_flags
from ...scoring.results import UNREADABLE
from ...scoring.scorer import Scorer
from ...storage import PathLike
from ..review import Paths, Review
from ..review.pairs import Decisions, Question
from .path import Document, best_pairing, shuffled
from .sentences import Sentence, joined, sentences_of

log = logging.getLogger(__name__)
Outcome = Literal["sure", "doubtful", "no partner"]
SIDES = ("source", "target")
_SURE = 0.9
_MOST_JOINED = 3
_CHANCE = (1.0, 2.5)
"""Bounds on what wrong pairs are taken to reach, for documents too short or too repetitive to shuffle."""
_EVEN_SCORE = 2.25
"""At which two sentences are as likely to share only a topic as to be translations."""
_LONE_COST = 1.0
_LEAD_STEP = 0.05
_SCORE_STEP = 0.25
"""So much more lead, or score, multiplies a pair's odds by e."""


class Pair(NamedTuple):
    left: list[int]
    """Sentences, numbered from 1. Empty where the other side's sentence has no partner."""
    right: list[int]
    score: float
    source: str
    target: str
    outcome: Outcome
    confidence: float
    """From 0 to 1, that exactly these sentences belong together."""

    @property
    def question(self) -> Question:
        return Question(self.source, self.target, self.confidence, (numbered(self.left), numbered(self.right)))


def numbered(sentences: list[int]) -> str:
    return "+".join(map(str, sentences))  # a spreadsheet would take 3-4 for a date, and 3,4 for a fraction


Placed = tuple[slice, slice, Pair]
"""A pair, after its positions on both sides."""


class Alignment(list[Pair]):
    """Every sentence of both documents, once and in order."""

    @property
    def score(self) -> float:
        """Of the whole documents: the pairs' mean by length, in which a sentence without a partner counts as 0."""
        lengths = [len(pair.source) + len(pair.target) for pair in self]
        return float(np.average([pair.score for pair in self], weights=lengths)) if self else 0.0

    @property
    def sure(self) -> list[Pair]:
        return [pair for pair in self if pair.outcome == "sure"]

    @property
    def doubtful(self) -> list[Pair]:
        return [pair for pair in self if pair.outcome == "doubtful"]


def align(
    left: str | Iterable[str],
    right: str | Iterable[str],
    *,
    languages: Sequence[str] | None = None,
    scorer: Scorer | None = None,
    review: PathLike | None = None,
    decisions: Paths = None,
) -> Alignment:
    """Each document is running text, or a list of its sentences. Two `languages`, such as "de", help to split text.

    The doubtful pairs are written to `review`, and the verdicts in such a file are read back from `decisions`.
    """
    if languages is not None and (isinstance(languages, str) or len(languages) != 2):
        raise StsError("languages must be two codes, such as ('en', 'de')")
    person = Review(review, decisions)
    lefts, rights = map(sentences_of, (left, right), ("left", "right"), languages or ("", ""))
    pairs = Pairing.of(lefts, rights, scorer or Scorer.from_pretrained()).decided(person.decisions)
    person.ask((pair.question for pair in pairs.doubtful), SIDES)
    return pairs


class Pairing(NamedTuple):
    """What the model found, before a person has had a say."""

    left: list[Sentence]
    right: list[Sentence]
    pairs: list[Placed]
    scorer: Scorer

    @classmethod
    def of(cls, left: list[Sentence], right: list[Sentence], scorer: Scorer) -> "Pairing":
        return cls(left, right, _pairs(left, right, scorer), scorer)

    def decided(self, decisions: Decisions) -> Alignment:
        pairs = self._judged(decisions) if decisions else self.pairs
        return Alignment(_with_the_rest(self.left, self.right, pairs))

    def _judged(self, decisions: Decisions) -> list[Placed]:
        """A no parts a pair. A yes makes it sure; if it was not found, it takes its sentences from other pairs."""
        sides = (self.left, self.right)
        runs = [
            [slice(at, at + n) for n in range(1, _MOST_JOINED + 1) for at in range(len(side) - n + 1)] for side in sides
        ]
        texts = [[joined([s.text for s in side[run]]) for run in own] for side, own in zip(sides, runs, strict=True)]
        verdicts = decisions.among(*texts)
        keys = [pair.question.key for *_, pair in self.pairs]
        pairs: list[Placed] = []
        taken: tuple[set[int], set[int]] = (set(), set())

        def is_free(side: int, run: slice) -> bool:
            return taken[side].isdisjoint(range(run.start, run.stop))

        def take(a: slice, b: slice, pair: Pair) -> None:
            pairs.append((a, b, pair))
            taken[0].update(range(a.start, a.stop))
            taken[1].update(range(b.start, b.stop))

        for key, (a, b, pair) in zip(keys, self.pairs, strict=True):
            if key in decisions and decisions[key].yes:
                take(a, b, pair._replace(outcome="sure", confidence=1.0))
        found = set(keys)
        for *places, verdict in verdicts:
            if verdict.yes and verdict.question.key not in found:
                free = [[at for at in places[side] if is_free(side, runs[side][at])] for side in (0, 1)]
                if not all(free):
                    raise StsError(f"{verdict.place}: a sentence of this pair has a yes in another pair too")
                a, b = (runs[side][free[side][0]] for side in (0, 1))
                source, target = (texts[side][free[side][0]] for side in (0, 1))
                score = round(float(self.scorer.score_details([(source, target)]).scores[0]), 3)
                lefts, rights = [s.number for s in self.left[a]], [s.number for s in self.right[b]]
                take(a, b, Pair(lefts, rights, score, source, target, "sure", 1.0))
        for key, (a, b, pair) in zip(keys, self.pairs, strict=True):
            if key not in decisions and is_free(0, a) and is_free(1, b):
                pairs.append((a, b, pair))
        return sorted(pairs, key=lambda each: each[0].start)


def _pairs(left: list[Sentence], right: list[Sentence], scorer: Scorer) -> list[Placed]:
    documents = _document(left, "left", scorer), _document(right, "right", scorer)
    path, leads = best_pairing(*documents)
    if not len(path):
        return []
    spans = [(slice(i - down, i), slice(j - across, j)) for i, j, down, across in path.tolist()]
    texts = [(joined([s.text for s in left[a]]), joined([s.text for s in right[b]])) for a, b in spans]
    others = shuffled(path[:, 0] - 1, path[:, 1] - 1, len(left), len(right)).T.tolist()
    results = scorer.score_details(texts + [(left[i].text, right[j].text) for i, j in others])
    scores, wrong = np.split(results.scores, [len(path)])
    unread = np.array([documents[0].unread[a].any() or documents[1].unread[b].any() for a, b in spans])
    if unread.any():
        log.warning("meaning was not compared in %d pairs, so they are doubtful", unread.sum())
    chance = float(np.clip(np.quantile(wrong, 0.99) if len(wrong) else 0, *_CHANCE))
    headings = documents[0].headings[path[:, 0] - 1] & documents[1].headings[path[:, 1] - 1]
    bars = max(chance, _EVEN_SCORE) + _LONE_COST * _lone(path, len(left), len(right))
    confidences = _confidences(leads, scores - bars, unread, headings).round(3).tolist()
    pairs = []
    for k in np.flatnonzero(_believable((scores > chance) | unread)).tolist():
        lefts, rights = ([s.number for s in side[span]] for side, span in zip((left, right), spans[k], strict=True))
        outcome: Outcome = "sure" if confidences[k] >= _SURE else "doubtful"
        pairs.append((*spans[k], Pair(lefts, rights, round(float(scores[k]), 3), *texts[k], outcome, confidences[k])))
    return pairs


def _document(sentences: list[Sentence], name: str, scorer: Scorer) -> Document:
    vectors, flags = encode_texts(scorer.runner, [sentence.text for sentence in sentences])
    report_flags(flags, f"sentences on the {name}", lambda position: f"number {sentences[position].number}")
    return Document.of(sentences, vectors, flags & UNREADABLE > 0)


def _believable(good: np.ndarray) -> np.ndarray:
    """A pair that scores as wrong ones do is kept only among good ones, where its place speaks for it."""
    near = np.convolve(good, [1, 1, 0, 1, 1])[2:-2]
    return good | (near >= min(2, max(len(good) - 1, 1)))


def _lone(path: np.ndarray, n: int, m: int) -> np.ndarray:
    """The pairs with sentences left out both before and after. Unrelated documents have some, by chance."""
    gaps = (np.vstack([path[:, :2] - path[:, 2:], (n, m)]) != np.vstack([(0, 0), path[:, :2]])).any(1)
    return gaps[:-1] & gaps[1:]


def _confidences(leads: np.ndarray, margins: np.ndarray, unread: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """That no other pairing of these sentences is the right one, and that the two sides do say the same."""
    meaning = 1 / (1 + np.exp(-margins / _SCORE_STEP))
    meaning[unread | (headings & (meaning < 0.5))] = 0.5  # headings are translated freely, so a low score says little
    return meaning / (1 + np.exp(-leads / _LEAD_STEP))


def _with_the_rest(left: list[Sentence], right: list[Sentence], pairs: list[Placed]) -> Iterator[Pair]:
    """The pairs, and between them the sentences that have no partner. Only a person's pair can be out of order."""
    paired = {number for *_, pair in pairs for number in pair.right}
    done_left = done_right = 0
    for a, b, pair in [*pairs, (slice(len(left), len(left)), slice(len(right), len(right)), None)]:
        yield from (Pair([s.number], [], 0.0, s.text, "", "no partner", 0.0) for s in left[done_left : a.start])
        alone = (s for s in right[done_right : b.start] if s.number not in paired)
        yield from (Pair([], [s.number], 0.0, "", s.text, "no partner", 0.0) for s in alone)
        if pair:
            yield pair
        done_left = a.stop
        done_right = max(done_right, b.stop)
