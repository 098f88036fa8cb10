"""The sentences of two documents, paired."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import StsError
from ...scoring.collection import Collection
from ...scoring.inputs import checked_texts, report_flags
from ...scoring.scorer import Scorer
from ...tables.text import is_encodable
from .path import Document, best_pairing, joined, shuffled, spans_of

MAX_SENTENCES = 200_000
_CHANCE = (1.0, 2.5)
"""Bounds on what wrong pairs are taken to reach, for documents too short or too repetitive to shuffle."""


class Pair(NamedTuple):
    left: list[int]
    """Sentences, numbered from 1. Empty where the other side's sentence has no partner."""
    right: list[int]
    score: float
    source: str
    target: str


class Alignment(list[Pair]):
    """Every sentence of both documents, once and in order."""

    @property
    def score(self) -> float:
        """Of the whole documents: the pairs' mean by length, in which a sentence without a partner counts as 0."""
        lengths = [len(pair.source) + len(pair.target) for pair in self]
        return float(np.average([pair.score for pair in self], weights=lengths)) if self else 0.0


def align(
    left: str | Iterable[str],
    right: str | Iterable[str],
    *,
    languages: Sequence[str] | None = None,
    scorer: Scorer | None = None,
) -> Alignment:
    """Each document is running text, or a list of its sentences. Two `languages`, such as "de", help to split text."""
    if languages is not None and (isinstance(languages, str) or len(languages) != 2):
        raise StsError("languages must be two codes, such as ('en', 'de')")
    documents = list(map(_sentences, (left, right), languages or ("en", "en"), ("left", "right")))
    spans = [spans_of(list(document.values())) for document in documents]
    items = Collection(scorer or Scorer.from_pretrained(), spans[0] + spans[1])
    item_of, flags = (np.split(array, [len(spans[0])]) for array in (items.item_of, items.flags))
    for side, name in enumerate(("sentences on the left", "sentences on the right")):
        places = [f"number {number}" for number in documents[side]]
        report_flags(flags[side][: len(places)], name, places.__getitem__)
    vectors = np.concatenate([items.vectors, np.zeros((1, items.vectors.shape[1]), np.float32)])  # the last is item -1
    sides = [Document(vectors[item_of[side]], np.array(list(map(len, spans[side])))) for side in (0, 1)]

    def score(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        firsts = item_of[0][a]
        seconds = item_of[1][b]
        scores = np.zeros(len(a))
        usable = (firsts >= 0) & (seconds >= 0)
        scores[usable] = items.score(firsts[usable], seconds[usable])
        return scores

    path = best_pairing(*sides)
    scores = score(sides[0].spans(path[:, 0], path[:, 2]), sides[1].spans(path[:, 1], path[:, 3]))
    if len(path):
        kept = _believable(scores, score(*shuffled(path[:, 0] - 1, path[:, 1] - 1, *map(len, documents))))
        path, scores = path[kept], scores[kept]
    return Alignment(_pairs(documents, path.tolist(), scores.tolist()))


def _believable(scores: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """A pair that scores as wrong ones do is kept only among good ones, where its place speaks for it."""
    chance = np.clip(np.quantile(wrong, 0.99) if len(wrong) else 0, *_CHANCE)
    good = scores > chance
    near = np.convolve(good, [1, 1, 0, 1, 1])[2:-2]
    return good | (near >= min(2, max(len(scores) - 1, 1)))


def _sentences(document: str | Iterable[str], language: str, name: str) -> dict[int, str]:
    """By number. A list's blank items keep theirs, so that in a file of lines a number is a line."""
    if isinstance(document, os.PathLike):
        raise StsError(f"{name} must be text or a list of sentences; read the file first")
    if isinstance(document, str):
        from sentencex import segment

        if not is_encodable(document):
            raise StsError(f"{name} holds half of a character, a lone surrogate")
        text = "\n".join(line.strip() for line in document.splitlines())
        code = language.lower().replace("_", "-").partition("-")[0]
        document = [" ".join(sentence.split()) for sentence in segment(code, text) if sentence.strip()]
    sentences = {number: text for number, text in enumerate(checked_texts(document, name), 1) if text.strip()}
    if len(sentences) > MAX_SENTENCES:
        raise StsError(f"the {name} document has {len(sentences):,} sentences; the limit is {MAX_SENTENCES:,}")
    return sentences


def _pairs(documents: list[dict[int, str]], path: list[list[int]], scores: list[float]) -> Iterator[Pair]:
    def pair(left: list[int], right: list[int], score: float = 0.0) -> Pair:
        source, target = (
            joined([document[n] for n in side]) for document, side in zip(documents, (left, right), strict=True)
        )
        return Pair(left, right, round(score, 3), source, target)

    lefts, rights = map(list, documents)
    done_left = done_right = 0
    for (i, j, down, across), score in zip([*path, [len(lefts), len(rights), 0, 0]], [*scores, 0.0], strict=True):
        yield from (pair([number], []) for number in lefts[done_left : i - down])
        yield from (pair([], [number]) for number in rights[done_right : j - across])
        if down:
            yield pair(lefts[i - down : i], rights[j - across : j], score)
        done_left, done_right = i, j
