"""Candidates by meaning: which stored vectors to compare a query with, so as to find the nearest."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..engines.threads import in_threads
from ..progress import progress
from ..ragged import Buckets, ranks, run_starts
from .nearest import Nearest, Spans, Tiles

REACH = 150_000
"""Vectors compared with a query, unless told otherwise. That many cost about what scoring its candidates does."""
_TOGETHER = 256
"""Queries whose spans start near each other."""
_WORTH_A_THREAD = 1 << 16
"""Cosines."""
_LEAST_COST = 64
"""What a query costs, in cosines, however few it needs."""
_MOST_QUERIES = 32_768
_EMBEDDED = 16_384
_WORTH_CELLS = 2048
"""Fewer queries than this are answered exactly in the time that making cells would take."""
_LEAST_PROBES = 24
_FIRST_PROBES = 3
_SMALLEST_CELL = 256
"""On average. Smaller ones would find more for the same reach, but make slow matrix products."""
_CENTRES_A_CELL = 48
_CENTRES_REACH = 512
_SAMPLE_A_CELL = 32
_LEAST_SAMPLE = 4096
_ROUNDS = 4


class Neighbours:
    """Nearest neighbours by cosine: exact among few vectors, and through an inverted file among many.

    Vectors are held as int8. The inverted file sorts them into *cells* around k-means centres, and a query is
    compared with the members of its nearest cells only.
    """

    def __init__(self, codes: np.ndarray, scales: np.ndarray, centres: np.ndarray, cells: Buckets) -> None:
        self.codes = codes
        self.scales = scales
        self.centres = centres
        self.cells = cells

    @classmethod
    def of(cls, embed: Callable[[np.ndarray], np.ndarray], items: np.ndarray) -> "Neighbours":
        """Position i holds the vector of `items[i]`. They are asked for in parts, and never all held as floats."""
        none = embed(items[:0])
        codes = np.empty((len(items), none.shape[1]), np.int8)
        scales = np.empty(len(items), np.float32)
        with progress("encoding", len(items)) as reached:
            for start in range(0, len(items), _EMBEDDED):
                part = slice(start, start + _EMBEDDED)
                block = embed(items[part])
                scales[part] = np.abs(block).max(1) / 127
                codes[part] = np.rint(block / np.maximum(scales[part, None], 1e-12))
                reached(start + len(block))
        return cls(codes, scales, none, Buckets.of(items[:0]))

    @classmethod
    def among(cls, vectors: np.ndarray) -> "Neighbours":
        return cls.of(vectors.__getitem__, np.arange(len(vectors)))

    def __len__(self) -> int:
        return len(self.codes)

    def vectors(self, positions: np.ndarray) -> np.ndarray:
        block = self.codes.take(positions, 0).astype(np.float32)
        block *= self.scales[positions, None]
        return block

    def changed(self, kept: np.ndarray, added: np.ndarray) -> "Neighbours":
        """The vectors that the mask keeps, then new ones. Centres are learnt again only once the size has doubled."""
        new = Neighbours.among(added)
        codes, scales = np.concatenate([self.codes[kept], new.codes]), np.concatenate([self.scales[kept], new.scales])
        result = Neighbours(codes, scales, new.centres, new.cells)
        if len(result) > REACH and len(self.centres) > _cell_count(len(result) // 2):
            cell_of = [self.cells.labels(len(self))[kept], new._closest(np.arange(len(new)), self.centres)]
            result._fill_cells(self.centres, np.concatenate(cell_of))
        elif len(result) > REACH:
            result.make_cells()
        return result

    def make_cells(self, count: int | None = None) -> None:
        centres = self.k_means(count or _cell_count(len(self)))
        self._fill_cells(centres, self._closest(np.arange(len(self)), centres))

    def k_means(self, count: int, seed: int = 0) -> np.ndarray:
        """Up to `count` unit centres, learnt from a sample."""
        sample = np.random.default_rng(seed).permutation(len(self))[: max(_SAMPLE_A_CELL * count, _LEAST_SAMPLE)]
        centres = self.vectors(sample[:count])
        for _ in range(_ROUNDS):
            cell_of = self._closest(sample, centres)
            order = np.argsort(cell_of, kind="stable")
            centres = np.add.reduceat(self.vectors(sample[order]), run_starts(cell_of[order]))
            centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
        return centres

    def _closest(self, positions: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Many centres get cells of their own. A vector that then misses its closest one lies nearly as close."""
        among = Neighbours.among(centres)
        reach = len(among)
        if reach > 2 * _CENTRES_REACH and len(positions) >= _WORTH_CELLS:
            among.make_cells(len(among) // _CENTRES_A_CELL)
            reach = _CENTRES_REACH
        parts = np.array_split(positions, 1 + len(positions) // _EMBEDDED)
        return np.concatenate([among.nearest(self.vectors(part), 1, reach=reach).ravel() for part in parts])

    def _fill_cells(self, centres: np.ndarray, cell_of: np.ndarray) -> None:
        """A cell that k-means could not split is cut up, or a heap of equal vectors would cost its square."""
        members = np.argsort(cell_of, kind="stable")
        largest = 4 * len(self) // max(len(centres), _cell_count(len(self)))
        starts = np.flatnonzero(ranks(cell_of[members]) % largest == 0)
        self.cells = Buckets(np.append(starts, len(self)), members)
        self.centres = centres[cell_of[members[starts]]]
        vars(self).pop("_of_centres", None)

    def nearest(
        self,
        queries: np.ndarray,
        count: int,
        *,
        reach: int | None = None,
        spans: Spans | None = None,
        alive: np.ndarray | None = None,
    ) -> np.ndarray:
        """(queries, up to `count`) positions, nearest first, then -1. Only those that the mask `alive` allows.

        A query is compared with about `reach` vectors, so it is answered exactly if its span is no longer.
        """
        reach = max(reach or REACH, 8 * count)
        count = min(count, len(self))
        low, high = spans or (np.zeros(len(queries), dtype=np.int64), np.full(len(queries), len(self)))
        far = high - low > reach
        if not len(self.centres) and far.sum() >= _WORTH_CELLS:
            self.make_cells()
        far &= len(self.centres) > 0
        cells = np.empty((0, 0), np.int64)
        if far.any():
            probes = max(min(_LEAST_PROBES, len(self.centres) // 8), reach * len(self.centres) // len(self), 1)
            cells = self._of_centres.nearest(queries[far], probes, reach=len(self.centres))
        probing = np.append(0, far.cumsum())
        found = np.empty((len(queries), count), np.int64)

        def search(part: slice) -> None:
            best = Nearest(self.codes, self.scales, queries[part], count, (low[part], high[part]), alive)
            best.compare(_span_tiles(np.flatnonzero(~far[part] & (high > low)[part]), low[part], high[part]))
            # The nearest cells go first: they set a bar that few members of the others pass.
            for stage in np.split(cells[probing[part.start] : probing[part.stop]], [_FIRST_PROBES], axis=1):
                best.compare(self._cell_tiles(np.flatnonzero(far[part]), stage))
            found[part] = best.positions()

        in_threads(search, len(queries), 1 + _WORTH_A_THREAD // max(min(reach, len(self)), _LEAST_COST), _MOST_QUERIES)
        return found

    @cached_property
    def _of_centres(self) -> "Neighbours":
        return Neighbours.among(self.centres)

    def _cell_tiles(self, asking: np.ndarray, probes: np.ndarray) -> Tiles:
        """Cell by cell, so that all the queries which probe one share a matrix product."""
        visits = Buckets.of(probes.ravel())
        cells = np.flatnonzero(visits.sizes)
        edges = [each.starts[cells + end] for each in (visits, self.cells) for end in (0, 1)]
        return Tiles(np.column_stack(edges), asking[visits.members // max(probes.shape[1], 1)], self.cells.members)


def _cell_count(vectors: int) -> int:
    return max(1, min(vectors // _SMALLEST_CELL, 3 * math.isqrt(vectors)))


def _span_tiles(asking: np.ndarray, low: np.ndarray, high: np.ndarray) -> Tiles:
    """A tile ends where the spans stop overlapping, so no query is compared with the long span of another key."""
    asking = asking[np.argsort(low[asking], kind="stable")]
    low = low[asking]
    high = high[asking]
    apart = low >= np.maximum.accumulate(np.append(0, high[:-1]))
    starts = np.flatnonzero(ranks(apart.cumsum()) % _TOGETHER == 0)
    ends = np.append(starts[1:], len(asking))[: len(starts)]
    return Tiles(np.column_stack([starts, ends, low[starts], np.maximum.reduceat(high, starts)]), asking)
