"""Candidates by meaning: the nearest vectors, in plain NumPy, which is safe to use after a fork."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ..progress import progress
from .highest import Highest
from .ragged import Buckets, ranks, run_starts

Spans = tuple[np.ndarray, np.ndarray]
"""For each query, the first position that it may find, and the one after the last."""
Tile = tuple[np.ndarray, np.ndarray]
"""Some queries, and the rising positions to compare them with."""

REACH = 150_000
"""Vectors compared with a query, unless told otherwise. That many cost about what scoring its candidates does."""
_QUERIES = 512
_MEMBERS = 2048
"""The sides of a tile, whose cosines then stay in the processor's cache."""
_EMBEDDED = 16_384
_WORTH_CELLS = 2048
"""Fewer queries than this are answered exactly in the time that making cells would take."""
_LEAST_PROBES = 24
_FIRST_PROBES = 3
_SMALLEST_CELL = 256
"""On average. Smaller ones would find more for the same reach, but make slow matrix products."""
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

    def make_cells(self) -> None:
        centres = self.k_means(_cell_count(len(self)))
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
        closest = np.empty(len(positions), dtype=np.int64)
        for start in range(0, len(positions), _QUERIES):
            part = slice(start, start + _QUERIES)
            closest[part] = (self.vectors(positions[part]) @ centres.T).argmax(1)
        return closest

    def _fill_cells(self, centres: np.ndarray, cell_of: np.ndarray) -> None:
        """A cell that k-means could not split is cut up, or a heap of equal vectors would cost its square."""
        members = np.argsort(cell_of, kind="stable")
        starts = np.flatnonzero(ranks(cell_of[members]) % (4 * len(self) // _cell_count(len(self))) == 0)
        self.cells = Buckets(np.append(starts, len(self)), members)
        self.centres = centres[cell_of[members[starts]]]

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
        best = Highest(len(queries), count)
        stages = [_span_tiles(np.flatnonzero(~far & (high > low)), low, high)]
        if far.any():
            # The nearest cells go first: they set a bar that few members of the others pass.
            asking = np.flatnonzero(far)
            probes = self._probes(queries[asking], reach)
            stages += [self._cell_tiles(asking, part) for part in np.split(probes, [_FIRST_PROBES], axis=1)]
        for tiles in stages:
            for asking, members in tiles:
                lows, highs = low[asking, None], high[asking, None]
                members = members[members.searchsorted(lows.min()) : members.searchsorted(highs.max())]
                members = members if alive is None else members[alive[members]]
                if not len(members):
                    continue
                cosines = queries.take(asking, 0) @ self.vectors(members).T
                if edge := members.searchsorted(lows.max()):
                    np.copyto(cosines[:, :edge], -np.inf, where=members[:edge] < lows)
                if (edge := members.searchsorted(highs.min())) < len(members):
                    np.copyto(cosines[:, edge:], -np.inf, where=members[edge:] >= highs)
                best.offer(asking, members, cosines)
        return best.positions()

    def _probes(self, queries: np.ndarray, reach: int) -> np.ndarray:
        """Each query's nearest cells, nearest first."""
        count = min(len(self.centres), max(_LEAST_PROBES, reach * len(self.centres) // len(self)))
        best = Highest(len(queries), count)
        for start in range(0, len(queries), _QUERIES):
            cosines = queries[start : start + _QUERIES] @ self.centres.T
            best.offer(start + np.arange(len(cosines)), np.arange(len(self.centres)), cosines)
        return best.positions()

    def _cell_tiles(self, asking: np.ndarray, probes: np.ndarray) -> Iterator[Tile]:
        """Cell by cell, so that all the queries which probe one share a matrix product."""
        if probes.size < len(self.centres):  # too few to share anything
            for place, cells in enumerate(probes):
                members = np.sort(self.cells.expand(cells)[1])
                for start in range(0, len(members), _MEMBERS):
                    yield asking[place : place + 1], members[start : start + _MEMBERS]
            return
        visits = Buckets.of(probes.ravel())
        for cell in np.flatnonzero(visits.sizes).tolist():
            visitors = asking[visits.members[visits.starts[cell] : visits.starts[cell + 1]] // probes.shape[1]]
            members = self.cells.members[self.cells.starts[cell] : self.cells.starts[cell + 1]]
            for start in range(0, len(visitors), 4 * _QUERIES):
                yield visitors[start : start + 4 * _QUERIES], members


def _cell_count(vectors: int) -> int:
    return max(1, min(vectors // _SMALLEST_CELL, 3 * math.isqrt(vectors)))


def _span_tiles(asking: np.ndarray, low: np.ndarray, high: np.ndarray) -> Iterator[Tile]:
    asking = asking[np.argsort(low[asking], kind="stable")]
    for start in range(0, len(asking), _QUERIES):
        part = asking[start : start + _QUERIES]
        end = high[part].max()
        for first in range(low[part[0]], end, _MEMBERS):
            if len(inside := part[(low[part] < first + _MEMBERS) & (high[part] > first)]):
                yield inside, np.arange(first, min(first + _MEMBERS, end))
