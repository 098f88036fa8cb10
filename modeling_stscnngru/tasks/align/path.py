"""The best path through two documents, in time and memory that grow with their length.

A rough path is found on ever finer blocks of sentences, as in Vecalign (Thompson and Koehn, 2019), and sentences are
paired in a band around it. A *span* is up to three neighbouring sentences, named by its end and its size.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .band import SHAPES, Band
from .sentences import Sentence

_FULL_SEARCH_CELLS = 40_000
_RADIUS = 10
_SHUFFLED = 1000
_FEW_PAIRS = 30
_CHUNK = 8192

# Gains are on a scale from 0, a wrong pair of these documents, to 1, a usual true one. Leaving a sentence out gains 0.
_LEAST_GAIN = 0.2
_LENGTH_WEIGHT = 0.05
_LAYOUT_WEIGHT = 0.04
_UNREAD_GAIN = 0.5
"""Of any pair whose meaning cannot be compared, so that lengths and layout decide."""


class Document(NamedTuple):
    """Each array has a row for each sentence."""

    vectors: np.ndarray
    """Of length 1 or 0."""
    lengths: np.ndarray
    """In characters."""
    opens: np.ndarray
    """Whether it is the first of a paragraph."""
    headings: np.ndarray
    unread: np.ndarray
    """Whether the model cannot read it."""

    @classmethod
    def of(cls, sentences: Sequence[Sentence], vectors: np.ndarray, unread: np.ndarray) -> "Document":
        lengths = np.array([len(sentence.text) for sentence in sentences])
        opens = np.array([sentence.opens for sentence in sentences])
        return cls(vectors, lengths, opens, np.array([sentence.heading for sentence in sentences]), unread)

    @property
    def weights(self) -> np.ndarray:
        """A span's vector is the sum of its sentences', with these weights."""
        return np.sqrt(self.lengths, dtype=np.float32)

    def norms(self, size: int) -> np.ndarray:
        """Of the vector of the span that ends after each number of sentences."""
        squares = np.zeros(len(self.lengths) + 1)
        for gap in range(min(size, len(self.lengths))):
            near, far = slice(gap, None), slice(len(self.lengths) - gap)
            dots = np.einsum("nd,nd->n", self.vectors[near], self.vectors[far]) * self.weights[near] * self.weights[far]
            squares += (2 if gap else 1) * _sums(np.pad(dots, (gap, 0)), size - gap)
        return np.sqrt(np.maximum(squares, 1e-12))


class BestPath(NamedTuple):
    path: np.ndarray
    """(pairs, 4): the sentences passed on the left and on the right at each pair's end, and its size on each side."""
    leads: np.ndarray
    """(pairs,): what would be lost by pairing its sentences in the next best way, or not at all."""


def best_pairing(left: Document, right: Document) -> BestPath:
    n, m = len(left.lengths), len(right.lengths)
    if not (n and m):
        return BestPath(np.empty((0, 4), dtype=int), np.empty(0))
    blind = max(left.unread.mean(), right.unread.mean()) > 0.5
    anchors = _diagonal(left, right) if blind else _rough_path(left.vectors, right.vectors)
    if not len(anchors):
        return BestPath(anchors, np.empty(0))
    firsts, seconds = anchors[:, 0] - 1, anchors[:, 1] - 1
    wrong = _cosines(left.vectors, right.vectors, *shuffled(firsts, seconds, n, m))
    lowest, low = np.quantile(wrong, [0.16, 0.5]) if len(wrong) else (0, 0)
    # Between unrelated documents the anchors are only the luckiest pairs, and must not pass for true ones.
    unit = max(np.median(_cosines(left.vectors, right.vectors, firsts, seconds)) - low, 4 * (low - lowest), 1e-6)
    if blind:  # the anchors are then only near the true pairs
        misfit = _length_misfit(left.lengths.sum(keepdims=True), right.lengths.sum(keepdims=True))
    else:
        misfit = _length_misfit(left.lengths[firsts], right.lengths[seconds])
    layout = _layout_fit(left, right, firsts, seconds)

    band = Band(anchors, n, m, 2 * _RADIUS if blind else _RADIUS)
    # The product of two spans' vectors is the sum of those of their sentences. A pair may not reach out of the band.
    dots = _cosines(left.vectors, right.vectors, band.rows - 1, band.columns - 1)
    dots = np.append(dots * left.weights[band.rows - 1] * right.weights[band.columns - 1], -np.inf)
    gains = np.full((len(SHAPES), len(band.rows)), -np.inf, dtype=np.float32)
    for row, (down, across) in zip(gains, SHAPES, strict=True):
        cells = np.flatnonzero((band.rows >= down) & (band.columns >= across))
        i, j = band.rows[cells], band.columns[cells]
        dot = sum(dots[band.cell(i - a, j - b)] for a in range(down) for b in range(across))
        meaning = (dot / left.norms(down)[i] / right.norms(across)[j] - low) / unit
        unread = np.maximum(_sums(left.unread, down)[i] / down, _sums(right.unread, across)[j] / across) > 0.5
        hints = np.clip(meaning[unread], 0, 1) if len(wrong) else 0  # from names and numbers
        meaning[unread] = _UNREAD_GAIN + (1 - _UNREAD_GAIN) * hints
        lengths = misfit(_sums(left.lengths, down)[i], _sums(right.lengths, across)[j])
        row[cells] = meaning - _LEAST_GAIN - _LENGTH_WEIGHT * lengths + layout(i, j, down, across)
    path = band.best_path(gains)
    return BestPath(path, band.leads(gains, path))


def shuffled(firsts: Sequence[int] | np.ndarray, seconds: Sequence[int] | np.ndarray, n: int, m: int) -> np.ndarray:
    """(2, pairs) of sentences drawn at random, other than the given pairs. Empty if there are too few to learn from."""
    drawn = np.random.default_rng(0).integers(n * m, size=_SHUFFLED)
    cells = np.setdiff1d(drawn, np.array(firsts, dtype=int) * m + np.array(seconds, dtype=int))
    return np.array(np.divmod(cells if len(cells) >= _FEW_PAIRS else cells[:0], m))


def _sums(values: np.ndarray, size: int) -> np.ndarray:
    """Over the span that ends after each number of sentences, from 0."""
    totals = np.concatenate([[0], np.cumsum(values, dtype=float)])
    return totals - totals[np.maximum(np.arange(len(totals)) - size, 0)]


def _cosines(left: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    parts = (slice(start, start + _CHUNK) for start in range(0, max(len(a), 1), _CHUNK))
    return np.concatenate([np.einsum("nd,nd->n", left[a[part]], right[b[part]]) for part in parts])


def _length_misfit(lefts: np.ndarray, rights: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Gale and Church's measure, with the ratio and spread of these pairs, and heavy tails for free translations."""
    ratio = np.median(rights / lefts)

    def gap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        x, y = a * np.sqrt(ratio), b / np.sqrt(ratio)
        return (x - y) / np.sqrt(x + y)

    spread = max(1.48 * np.median(np.abs(gap(lefts, rights))), 0.5) if len(lefts) >= 10 else 1.5
    return lambda a, b: 2.5 * np.log1p((gap(a, b) / spread) ** 2 / 4)  # Student's t with four degrees of freedom


def _layout_fit(
    left: Document, right: Document, firsts: np.ndarray, seconds: np.ndarray
) -> Callable[[np.ndarray, np.ndarray, int, int], np.ndarray]:
    """A gain for spans that start or end paragraphs together, or are both headings, and a cost for those that differ.

    Each counts as far as the given pairs agree in it, so a document that has lost its layout is not held to it.
    """

    def weight(a: np.ndarray, b: np.ndarray) -> float:
        return _LAYOUT_WEIGHT * (2 * np.sum(a & b) / max(a.sum() + b.sum(), 1)) ** 2

    def agreement(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return 1.0 * (a & b) - (a ^ b)

    later = (firsts > 0) | (seconds > 0)  # every document opens with a paragraph
    paragraphs = weight(left.opens[firsts[later]], right.opens[seconds[later]])
    headings = weight(left.headings[firsts], right.headings[seconds])
    left_breaks, right_breaks = (np.append(side.opens, True) for side in (left, right))

    def fit(i: np.ndarray, j: np.ndarray, down: int, across: int) -> np.ndarray:
        edges = agreement(left_breaks[i - down], right_breaks[j - across]) + agreement(left_breaks[i], right_breaks[j])
        crossed = _sums(left.opens, down - 1)[i] + _sums(right.opens, across - 1)[j]
        a, b = _sums(left.headings, down)[i] > 0, _sums(right.headings, across)[j] > 0
        # A heading is never one of several sentences.
        merged = np.where((a & (down > 1)) | (b & (across > 1)), np.inf, 0)
        return paragraphs * (edges - 4 * crossed) + 8 * headings * agreement(a, b) - merged

    return fit


def _rough_path(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """One-to-one matches by cosine, searched for near those of the documents at half the length."""
    n, m = len(left), len(right)
    if n * m <= _FULL_SEARCH_CELLS or min(n, m) <= _RADIUS:
        band = Band(np.empty((0, 2), dtype=int), n, m, max(n, m))
    else:
        band = Band(np.minimum(2 * _rough_path(_halved(left), _halved(right))[:, :2], (n, m)), n, m, _RADIUS)
    chance = np.quantile(_cosines(left, right, *shuffled([], [], n, m)), 0.9) - 1e-3 if min(n, m) > _RADIUS else -1e-3
    gains = _cosines(left, right, band.rows - 1, band.columns - 1) - chance
    return band.best_path(np.where((band.rows > 0) & (band.columns > 0), gains, -np.inf)[None])


def _diagonal(left: Document, right: Document) -> np.ndarray:
    """For documents that cannot be read: each left sentence with the right one that is as far into its text."""
    a, b = (np.cumsum(side.lengths) / side.lengths.sum() for side in (left, right))
    return np.stack([np.arange(len(a)), np.searchsorted(b, a)], 1) + 1


def _halved(vectors: np.ndarray) -> np.ndarray:
    """Without what all the sentences share, or long blocks would all look alike."""
    blocks = np.add.reduceat(vectors - vectors.mean(0), np.arange(0, len(vectors), 2))
    return blocks / np.maximum(np.linalg.norm(blocks, axis=1, keepdims=True), 1e-6)
