"""Texts that are too long for the network, compared passage by passage: by shared words, by vectors, by the scorer."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engines.numpy_engine import unit
from ..engines.runner import Runner
from ..model.sameness import IN_DOUBT
from ..model.settings import BINS
from ..model.tokens import EMPTY, MAX_TEXT_CHARS, Tokens
from ..text.overlap import Overlap, Side, rough_coverage
from ..text.passages import Passages, Span, passages_of
from ..text.runs import Words
from .copies import MOST, NEARLY_ALL, are_copies
from .results import Scores

MATCHED = 3.0
"""The score from which a passage counts as being in the other text."""
_ROUGHLY_ALL = 0.8
_CANDIDATES = 2
_AT_ONCE = 1024
_FADE = 0.25
"""Past its limit, the network's own answer fades out over this share of the limit."""


class PassageMatch(NamedTuple):
    text: str
    start: int
    end: int
    match: Span | None
    """Where the other text says the same, if it does."""
    score: float
    """Against the nearest passage there."""


class Shared(NamedTuple):
    """How much two texts have in common."""

    coverage: tuple[float, float]
    """The share of each that is in the other."""
    holder: int | None
    """0 or 1, if that text holds nearly all of the other, and much besides."""
    span: Span | None
    """Where it does."""

    @classmethod
    def of(cls, coverage: tuple[float, float], spans: Sequence[Span]) -> "Shared":
        holder = int(np.argmin(coverage))
        if max(coverage) >= NEARLY_ALL and coverage[holder] < MOST:
            return cls(coverage, holder, spans[holder])
        return cls(coverage, None, None)

    @property
    def likeness(self) -> float:
        """`same` for texts that are not copies. It is *likely* from four fifths of each."""
        return IN_DOUBT * float(np.interp(min(self.coverage), (MOST, 0.95), (0, 1)))

    def describe(self) -> str:
        said = "{:.0%} of the first text is in the second, and {:.0%} of the second in the first.".format(
            *self.coverage
        )
        if self.holder is None or self.span is None:
            return said
        holder = ("first", "second")[self.holder]
        return f"{said} The {holder} holds the other, at characters {self.span[0]:,} to {self.span[1]:,}."


def reads_passages(runner: Runner) -> bool:
    """`paper` and `hcti` cut a text at 30 words, as their papers do."""
    return runner.settings.preset == "multilingual"


def passage_weight(runner: Runner, text: str) -> float:
    """How far a result rests on passages, from 0 at the network's limit, so that one more word makes no jump."""
    if len(text) > MAX_TEXT_CHARS:
        return 1.0
    tokens = runner.tokenize([text[: len(text) // 2], text[len(text) // 2 :]]).lengths
    limit = runner.settings.max_tokens
    return 1.0 if tokens.max() > limit else min(max(int(tokens.sum()) - limit, 1) / (_FADE * limit), 1.0)


def read_passages(runner: Runner, passages: Passages) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """Their tokens, their vectors and their weights. One with no words weighs nothing."""
    engine = runner.engine
    tokens, flags = runner.read(passages.texts)
    vectors = np.empty((len(flags), runner.settings.hidden_size), dtype=np.float32)
    for start in range(0, len(flags), _AT_ONCE):
        vectors[start : start + _AT_ONCE] = engine.embed(tokens.some(slice(start, start + _AT_ONCE)))
    return tokens, vectors, np.where(flags & EMPTY, 0, tokens.lengths)


def document_vector(runner: Runner, text: str) -> np.ndarray:
    """The mean of its passages' vectors, by their length."""
    _, vectors, weights = read_passages(runner, passages_of([text]))
    return unit((weights @ vectors).astype(np.float32))


class Comparison:
    """Of two documents. Each answer is worked out when it is first asked for, and is the same in either order."""

    def __init__(self, runner: Runner, first: str, second: str, words: Callable[[str], Words] | None = None) -> None:
        """`words` gives those of a text, for a caller that keeps them."""
        self._runner = runner
        self._step = 1 if (len(first), first) <= (len(second), second) else -1
        self._texts = [first, second][:: self._step]
        self._sides = [Side(text, words(text) if words else None) for text in self._texts]

    @cached_property
    def _overlap(self) -> Overlap:
        return Overlap(*self._sides)

    @property
    def may_overlap(self) -> bool:
        """False if far too few words are shared for the two to be copies, or for one to hold the other."""
        less, more = sorted(rough_coverage(*self._sides))
        return less >= MOST or (more >= _ROUGHLY_ALL and less < MOST * more)

    @cached_property
    def are_copies(self) -> bool:
        return are_copies(self._runner, self._overlap)

    @cached_property
    def copied(self) -> Shared:
        """What is shared word for word, give or take typing errors. It needs no model."""
        spans = [side.copied_span for side in self._overlap.sides]
        first, second = self._overlap.coverage[:: self._step]
        return Shared.of((first, second), spans[:: self._step])

    @cached_property
    def shared(self) -> Shared:
        """What is shared in any words or language."""
        if self.are_copies or self.copied.holder is not None:
            return self.copied
        passages, weights, _, outputs = self._matched
        found = Scores.expected(outputs) >= MATCHED
        coverage = []
        spans = []
        for side, copied in zip((0, 1)[:: self._step], self.copied.coverage, strict=True):
            own = passages.owners == side
            coverage.append(max(copied, float(weights[own & found].sum() / max(weights[own].sum(), 1))))
            places = passages.spans[own & found]
            spans.append((int(places[0, 0]), int(places[-1, 1])) if len(places) else (0, 0))
        return Shared.of((coverage[0], coverage[1]), spans)

    @property
    def same(self) -> float:
        """Only copies are sure: no one has checked the facts of a document that says the same in other words."""
        if self.are_copies:
            return (1 + min(self.copied.coverage)) / 2
        return self.shared.likeness

    @property
    def probabilities(self) -> np.ndarray:
        """Of the six scores: the mean over each text's passages, and then over the two texts."""
        if self.are_copies:
            share = sum(self.copied.coverage) / 2
            return np.array([0, 0, 0, 0, 1 - share, share], dtype=np.float32)
        passages, weights, _, outputs = self._matched
        totals = np.bincount(passages.owners, weights, 2)
        if not totals.all():
            return np.eye(BINS, dtype=np.float32)[0]
        return (weights / totals[passages.owners] @ outputs / 2).astype(np.float32)

    @property
    def score(self) -> float:
        return float(Scores.expected(self.probabilities[None])[0])

    @property
    def passages(self) -> list[list[PassageMatch]]:
        """Those of the first text, and those of the second."""
        passages, _, partners, outputs = self._matched
        spans = passages.spans.tolist()
        sides: list[list[PassageMatch]] = [[], []]
        for at, score in enumerate(Scores.expected(outputs).tolist()):
            match = (spans[partners[at]][0], spans[partners[at]][1]) if score >= MATCHED else None
            sides[passages.owners[at]].append(
                PassageMatch(passages.texts[at], spans[at][0], spans[at][1], match, score)
            )
        return sides[:: self._step]

    @cached_property
    def _matched(self) -> tuple[Passages, np.ndarray, np.ndarray, np.ndarray]:
        """The passages of both, their weights, the best partner of each, and the probabilities of its score."""
        passages = passages_of(self._texts)
        tokens, vectors, weights = read_passages(self._runner, passages)
        partners = np.full(len(weights), -1)
        outputs = np.eye(BINS, dtype=np.float32)[np.zeros_like(partners)]
        sides = [np.flatnonzero((passages.owners == side) & (weights > 0)) for side in (0, 1)]
        engine = self._runner.engine
        for side, own, others in zip(self._overlap.sides, sides, sides[::-1], strict=True):
            count = min(_CANDIDATES, len(others))
            theirs = vectors[others].T
            for start in range(0, len(own) if count else 0, _AT_ONCE):
                part = own[start : start + _AT_ONCE]
                near = others[np.argpartition(vectors[part] @ theirs, -count)[:, -count:]]
                found = engine.probabilities(tokens, np.repeat(part, count), near.ravel(), False)[:, :BINS]
                best = Scores.expected(found).reshape(-1, count).argmax(1) + count * np.arange(len(part))
                partners[part], outputs[part] = near.ravel()[best], found[best]
            # Copied words count in full, even where the two texts are cut into passages at other places.
            firsts, afters = side.words.starts.searchsorted(passages.spans[own]).T
            missing = np.append(0, np.cumsum(~side.copied))
            outputs[own[(missing[afters] == missing[firsts]) & (afters > firsts) & (count > 0)]] = np.eye(BINS)[-1]
        return passages, weights, partners, outputs
