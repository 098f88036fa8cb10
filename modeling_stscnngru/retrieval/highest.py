"""The highest cosines that each query has met, in memory that does not grow with how many it meets."""

import numpy as np

from ..engines.compiled.library import fastest
from ..engines.compiled.workspace import Tile

_POSITION = 0xFFFFFFFF
_NONE = np.float32(-1e30)


def _keys(cosines: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Integers in the order of the cosines. Of equal ones, the earlier member has the higher."""
    bits = cosines.view(np.int32)
    return (bits ^ bits >> 31 & 0x7FFFFFFF).astype(np.int64) << 32 | _POSITION - members


_NO_KEY = _keys(np.full(1, _NONE), np.zeros(1, np.int64))[0]


class Highest:
    def __init__(self, queries: int, count: int) -> None:
        self._bars = np.full(queries, _NONE)
        self._heaps = np.full((queries, count), _NO_KEY)

    def offer(self, asking: np.ndarray, members: np.ndarray, cosines: np.ndarray) -> None:
        """No query may be offered a member twice. A cosine of minus infinity is no offer."""
        count = self._heaps.shape[1]
        cosines = np.ascontiguousarray(cosines, np.float32)
        if count and (library := fastest()):
            tile = Tile(cosines, cosines.view(np.int32), asking, len(asking), members, len(members))
            library.run("keep_highest", tile, self._heaps, count, self._bars)
        elif count:
            keys = np.concatenate([self._heaps[asking], _keys(cosines, members)], 1)
            self._heaps[asking] = np.partition(keys, -count)[:, -count:]

    def positions(self) -> np.ndarray:
        """(queries, count), highest first, then -1."""
        keys = np.sort(self._heaps)[:, ::-1]
        return np.where(keys > _NO_KEY, _POSITION - (keys & _POSITION), -1)
