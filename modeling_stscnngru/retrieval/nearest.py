"""The nearest stored vectors that each query has met, in memory that does not grow with how many it meets."""

from typing import NamedTuple

import numpy as np

from ..engines.compiled.library import fastest
from ..engines.compiled.records import WIDTH, WORDS, floats
from ..engines.compiled.weights import Layer
from ..engines.compiled.workspace import SEARCHED_AT_ONCE, TOGETHER, Search, Tiling

Spans = tuple[np.ndarray, np.ndarray]
"""For each query, the first position that it may find, and the one after the last."""
_POSITION = 0xFFFFFFFF
_NONE = np.float32(-1e30)
_MEMBERS = 2048


class Tiles(NamedTuple):
    """A row (a, b, c, d) of `bounds` compares the queries `asking[a:b]` with the stored vectors `members[c:d]`."""

    bounds: np.ndarray
    asking: np.ndarray
    members: np.ndarray | None = None
    """None stands for every position, in order."""


def _keys(cosines: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Integers in the order of the cosines. Of equal ones, the earlier member has the higher."""
    bits = cosines.view(np.int32)
    return (bits ^ bits >> 31 & 0x7FFFFFFF).astype(np.int64) << 32 | _POSITION - members


_NO_KEY = _keys(np.full(1, _NONE), np.zeros(1, np.int64))[0]


class Nearest:
    def __init__(
        self,
        codes: np.ndarray,
        scales: np.ndarray,
        queries: np.ndarray,
        count: int,
        spans: Spans,
        alive: np.ndarray | None,
    ) -> None:
        """Stored vector i is `codes[i] * scales[i]`. A query finds only those in its span that the mask allows."""
        width = codes.shape[1]
        assert queries.shape[1] == width and len(scales) == len(codes) and (alive is None or len(alive) == len(codes))
        self._search = Search(
            codes=codes,
            scales=scales,
            masked=alive is not None,
            alive=() if alive is None else alive.view(np.uint8),
            queries=queries,
            low=np.maximum(spans[0], 0),
            high=np.minimum(spans[1], len(codes)),
            size=count,
            heaps=np.full((len(queries), count), _NO_KEY),
            bars=np.full(len(queries), _NONE),
            layer=Layer(floats(width + 1, WIDTH), width, WIDTH),
            chosen=np.zeros(SEARCHED_AT_ONCE, np.int64),
            starts=np.zeros(WORDS, np.int64),
            turned=np.zeros((width, WORDS), np.int8),
            rows=floats(SEARCHED_AT_ONCE + TOGETHER, width),
            cosines=floats(SEARCHED_AT_ONCE + TOGETHER, WIDTH),
        )
        self._library = fastest() if width % WORDS == 0 else None

    def compare(self, tiles: Tiles) -> None:
        """No query may meet a member twice."""
        bounds, asking, members = tiles
        if not self._search.size:
            return
        if self._library:
            listed = members is not None
            tiling = Tiling(len(bounds), bounds, asking, listed, members if listed else ())
            self._library.run("search_tiles", self._search, tiling)
            return
        for first, last, start, end in bounds.tolist():
            for row in range(first, last, SEARCHED_AT_ONCE):
                for column in range(start, end, _MEMBERS):
                    places = np.arange(column, min(column + _MEMBERS, end))
                    rows = asking[row : min(row + SEARCHED_AT_ONCE, last)]
                    self._compare(rows, places if members is None else members[places])

    def _compare(self, asking: np.ndarray, members: np.ndarray) -> None:
        s = self._search
        members = members[s.alive[members] > 0] if s.masked else members
        cosines = s.queries[asking] @ (s.codes[members] * s.scales[members, None]).T
        cosines[(members < s.low[asking, None]) | (members >= s.high[asking, None])] = -np.inf
        keys = np.concatenate([s.heaps[asking], _keys(cosines, members)], 1)
        s.heaps[asking] = np.partition(keys, -s.size)[:, -s.size :]

    def positions(self) -> np.ndarray:
        """(queries, count), nearest first, then -1."""
        keys = self._search.heaps
        keys.sort()
        found = ~keys[:, ::-1]
        found &= _POSITION
        found[keys[:, ::-1] <= _NO_KEY] = -1
        return found
