"""The best path through two documents, in time and memory that grow with their length.

A rough path is found on ever finer blocks of sentences, as in Vecalign (Thompson and Koehn, 2019), and sentences are
paired in a band around it. A *span* is one sentence or two neighbours. Of n sentences, span i is sentence i and
span n + i is sentences i and i + 1.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

SHAPES = np.array([(1, 1), (1, 2), (2, 1)])
Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Of spans on the left against spans on the right, pair by pair."""

_FULL_SEARCH_CELLS = 40_000
_RADIUS = 10
_SHUFFLED = 1000
_FEW_PAIRS = 30
_CHUNK = 8192

# Gains are on a scale from 0, a wrong pair of these documents, to 1, a usual true one. Leaving a sentence out gains 0.
_LEAST_GAIN = 0.1
_MERGE_COST = 0.03
_LENGTH_WEIGHT = 0.05


class Document(NamedTuple):
    vectors: np.ndarray
    """Of each span, of length 1 or 0."""
    lengths: np.ndarray
    """Of each span, in characters."""

    @property
    def sentences(self) -> int:
        return (len(self.lengths) + 1) // 2

    def spans(self, ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return ends - sizes + (sizes - 1) * self.sentences


def spans_of(sentences: Sequence[str]) -> list[str]:
    return [*sentences, *map(joined, pairwise(sentences))]


def joined(sentences: Sequence[str]) -> str:
    return "".join(text if text.endswith(tuple("。！？」")) else text + " " for text in sentences).removesuffix(" ")


def best_pairing(left: Document, right: Document) -> np.ndarray:
    """(pairs, 4): the sentences passed on the left and on the right at each pair's end, and its size on each side."""
    n, m = left.sentences, right.sentences
    anchors = _rough_path(left.vectors[:n], right.vectors[:m]) if n and m else np.empty((0, 4), dtype=int)
    if not len(anchors):
        return anchors
    firsts, seconds = anchors[:, 0] - 1, anchors[:, 1] - 1
    wrong = _cosines(left.vectors, right.vectors, *shuffled(firsts, seconds, n, m))
    lowest, low = np.quantile(wrong, [0.16, 0.5]) if len(wrong) else (0, 0)
    # Between unrelated documents the anchors are only the luckiest pairs, and must not pass for true ones.
    unit = max(np.median(_cosines(left.vectors, right.vectors, firsts, seconds)) - low, 4 * (low - lowest), 1e-6)
    misfit = _length_misfit(left.lengths, right.lengths, firsts, seconds)

    band = _Band(anchors, n, m, _RADIUS)
    gains = np.full((len(SHAPES), len(band.rows)), -np.inf)
    for row, (down, across) in zip(gains, SHAPES, strict=True):
        cells = np.flatnonzero((band.rows >= down) & (band.columns >= across))
        a, b = left.spans(band.rows[cells], down), right.spans(band.columns[cells], across)
        costs = _LEAST_GAIN + _MERGE_COST * (down + across - 2) + _LENGTH_WEIGHT * misfit(a, b)
        row[cells] = (_cosines(left.vectors, right.vectors, a, b) - low) / unit - costs
    return band.best_path(gains)


def shuffled(firsts: Sequence[int] | np.ndarray, seconds: Sequence[int] | np.ndarray, n: int, m: int) -> np.ndarray:
    """(2, pairs) of sentences drawn at random, other than the given pairs. Empty if there are too few to learn from."""
    drawn = np.random.default_rng(0).integers(n * m, size=_SHUFFLED)
    cells = np.setdiff1d(drawn, np.array(firsts, dtype=int) * m + np.array(seconds, dtype=int))
    return np.array(np.divmod(cells if len(cells) >= _FEW_PAIRS else cells[:0], m))


def _cosines(left: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    parts = (slice(start, start + _CHUNK) for start in range(0, max(len(a), 1), _CHUNK))
    return np.concatenate([np.einsum("nd,nd->n", left[a[part]], right[b[part]]) for part in parts])


def _length_misfit(left: np.ndarray, right: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> Measure:
    """Gale and Church's measure, with these documents' ratio and spread, and heavy tails for free translations."""
    ratio = np.median(right[seconds] / left[firsts])

    def gap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        x, y = left[a] * np.sqrt(ratio), right[b] / np.sqrt(ratio)
        return (x - y) / np.sqrt(x + y)

    spread = max(1.48 * np.median(np.abs(gap(firsts, seconds))), 0.5) if len(firsts) >= 10 else 1.5
    return lambda a, b: 2.5 * np.log1p((gap(a, b) / spread) ** 2 / 4)  # Student's t with four degrees of freedom


def _rough_path(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """One-to-one matches by cosine, searched for near those of the documents at half the length."""
    n, m = len(left), len(right)
    if n * m <= _FULL_SEARCH_CELLS or min(n, m) <= _RADIUS:
        band = _Band(np.empty((0, 2), dtype=int), n, m, max(n, m))
    else:
        band = _Band(np.minimum(2 * _rough_path(_halved(left), _halved(right))[:, :2], (n, m)), n, m, _RADIUS)
    chance = np.quantile(_cosines(left, right, *shuffled([], [], n, m)), 0.9) - 1e-3 if min(n, m) > _RADIUS else 0
    gains = _cosines(left, right, band.rows - 1, band.columns - 1) - chance
    return band.best_path(np.where((band.rows > 0) & (band.columns > 0), gains, -np.inf)[None])


def _halved(vectors: np.ndarray) -> np.ndarray:
    """Without what all the sentences share, or long blocks would all look alike."""
    blocks = np.add.reduceat(vectors - vectors.mean(0), np.arange(0, len(vectors), 2))
    return blocks / np.maximum(np.linalg.norm(blocks, axis=1, keepdims=True), 1e-6)


class _Band:
    """The cells near a path. Cell (i, j) stands for having passed i sentences on the left and j on the right."""

    def __init__(self, path: np.ndarray, n: int, m: int, radius: int) -> None:
        rows = np.arange(n + 1)
        corners = np.concatenate([[(0, 0)], path[:, :2]])
        corners = np.concatenate([corners[corners[:, 0] < n], [(n, m)]])
        middle = np.interp(rows, *corners.T).astype(int)
        self._starts = np.maximum(middle[np.maximum(rows - radius, 0)] - radius // 2, 0)
        self._ends = np.minimum(middle[np.minimum(rows + radius, n)] + radius // 2, m) + 1
        self._offsets = np.concatenate([[0], np.cumsum(self._ends - self._starts)])
        self.rows = np.repeat(rows, self._ends - self._starts)
        self.columns = np.arange(self._offsets[-1]) - (self._offsets[:-1] - self._starts)[self.rows]

    def _cell(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Skipping is free, so a cell past a row's end is worth what the end is. -1 for those before its start."""
        rows = np.maximum(rows, 0)
        along = np.minimum(columns, self._ends[rows] - 1) - self._starts[rows]
        return np.where(along < 0, -1, self._offsets[rows] + along)

    def best_path(self, gains: np.ndarray) -> np.ndarray:
        """`gains` is (shapes, cells): of the pair of each shape that ends at each cell."""
        steps = [(1, 0), *SHAPES[: len(gains)].tolist()]
        origins = np.stack([self._cell(self.rows - down, self.columns - across) for down, across in steps])
        gains = np.concatenate([np.zeros((1, len(self.rows))), gains])
        totals = np.append(np.zeros(len(self.rows)), -np.inf)
        for start, end in zip(self._offsets[1:-1].tolist(), self._offsets[2:].tolist(), strict=True):
            totals[start:end] = np.maximum.accumulate((totals[origins[:, start:end]] + gains[:, start:end]).max(0))
        path = []
        cell = len(self.rows) - 1
        while self.rows[cell]:
            reached = totals[origins[:, cell]] + gains[:, cell]
            step = int(reached.argmax())
            if reached[step] < totals[cell]:
                cell -= 1
                continue
            if step:
                path.append((self.rows[cell], self.columns[cell], *steps[step]))
            cell = origins[step, cell]
        return np.array(path[::-1], dtype=int).reshape(-1, 4)
