"""Cutting a long text into passages that the scorer reads well: a sentence each, as a rule."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import StsError
from .sentences import sentence_spans

MAX_CHARS = 1_000_000
"""A longer text is refused."""
LONG_BYTES = 600
"""About a hundred words. Bytes of UTF-8 measure what a text says more evenly across scripts than characters do."""
FIELD = "\u2063\n"
"""Stands between a row's columns, or a chat's turns, in the row's one text. It shows as a line break."""
_LEAST = 30
_MOST = 450
_SIGN = re.compile(r"[^\w\s]")
_BREAKS = (re.compile(r"[,;:，；、،]\s+|[，；、]"), re.compile(r"\s+"))
_LINE = re.compile(r"(?:[^\n\r\u2063:：]+|:(?=\S))+[:：]?")
Span = tuple[int, int]


class Passages(NamedTuple):
    """Those of several texts, in order."""

    texts: list[str]
    owners: np.ndarray
    """The position of the text that each is from."""
    spans: np.ndarray
    """(passages, 2), in characters of that text."""


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def longer_than(texts: Sequence[str], size: int = LONG_BYTES) -> np.ndarray:
    """Which texts have more bytes than that."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    for i in np.flatnonzero((4 * lengths > size) & (lengths <= size)).tolist():
        lengths[i] = size_of(texts[i])
    return lengths > size


def check_length(text: str, name: str) -> None:
    if len(text) > MAX_CHARS:
        raise StsError(f"{name} has {len(text):,} characters; the limit for one text is {MAX_CHARS:,}")


def passage_spans(text: str) -> list[Span]:
    """In order. A very short sentence joins the next, and a very long one is split. None spans two fields."""
    spans: list[Span] = []
    offset = 0
    for field in text.split(FIELD):
        first = len(spans)
        for sentence in sentence_spans(field):
            for start, end in _pieces(text, offset + sentence[0], offset + sentence[1]):
                if len(spans) > first and size_of(text[spans[-1][0] : start]) < _LEAST:
                    start = spans.pop()[0]
                spans.append((start, end))
        offset += len(field) + len(FIELD)
    return spans


def clause_spans(text: str) -> list[Span]:
    """Finer than passages, so that a template's labels stand apart: each line and colon ends one, and none joins."""
    return [
        span
        for line in _LINE.finditer(text)
        for start, end in sentence_spans(line[0])
        for span in _pieces(text, line.start() + start, line.start() + end)
    ]


def passages_of(texts: Sequence[str], cut: Callable[[str], list[Span]] = passage_spans) -> Passages:
    found = [(owner, start, end) for owner, text in enumerate(texts) for start, end in cut(text)]
    table = np.array(found, dtype=np.int64).reshape(-1, 3)
    return Passages([texts[owner][start:end] for owner, start, end in found], table[:, 0], table[:, 1:])


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """Halved at a comma or a space until each has fewer tokens than the model reads. A sign may be a token."""
    length = end - start
    if length <= _MOST and size_of(piece := text[start:end]) + len(_SIGN.findall(piece)) <= _MOST:
        yield start, end
        return
    middle = start + length // 2
    reach = min(length // 4, _MOST)
    before = after = middle
    for pattern in _BREAKS:
        if found := list(pattern.finditer(text, middle - reach, middle + reach)):
            nearest = min(found, key=lambda each: abs(each.start() - middle))
            before = nearest.start() + len(nearest[0].rstrip())
            after = nearest.end()
            break
    yield from _pieces(text, start, before)
    yield from _pieces(text, after, end)
