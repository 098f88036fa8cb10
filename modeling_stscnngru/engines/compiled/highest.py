"""The highest cosines that each query has met, as `retrieval/highest.py` keeps them."""

from typing import Any

import numpy as np

from .lanes import WORDS, after, helper, largest, load_words
from .records import Floats, Int64s
from .workspace import Tile


@helper
def _replace_lowest(heap: Any, size: int, key: int) -> None:
    place = np.int64(0)
    child = np.int64(1)
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place = child
        child = 2 * child + 1
    heap[place] = key


def keep_highest(tile: Tile, heaps: Int64s, size: int, bars: Floats) -> None:
    """Each query has a heap of `size` keys. No cosine under its bar can enter it."""
    columns = tile.columns
    for row in range(tile.rows):
        query = tile.asking[row]
        heap = after(heaps, query * size)
        cosines = after(tile.cosines, row * columns)
        bits = after(tile.bits, row * columns)
        for start in range(0, columns, WORDS):
            if start + WORDS <= columns and largest(load_words(cosines, start)) < bars[query]:
                continue
            for column in range(start, min(start + WORDS, columns)):
                if cosines[column] >= bars[query]:
                    ordered = np.int64(bits[column] ^ bits[column] >> 31 & 0x7FFFFFFF)
                    key = ordered << 32 | 0xFFFFFFFF - tile.members[column]
                    if key > heap[0]:
                        _replace_lowest(heap, size, key)
                        lowest = heap[0] >> 32
                        bars[query] = np.int32(lowest ^ lowest >> 31 & 0x7FFFFFFF).view(np.float32)
