"""`retrieval/nearest.py` as a loop. Some stored vectors are made the weights of a layer, whose outputs are cosines."""

from typing import Any

import numpy as np

from .integers import turn
from .lanes import WIDTH as W
from .lanes import WORDS, after, helper, lanes_from, load, load_words, lowest_bit, prefetch, store
from .layers import apply
from .workspace import BYTE_LINE, SEARCHED_AT_ONCE, Search, Tiling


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


@helper
def _lay_out(s: Search, members: Any, count: int) -> None:
    """Up to `W` of them."""
    width = s.layer.inputs
    for first in range(0, count, WORDS):
        for j in range(WORDS):
            member = members[min(first + j, count - 1)]
            s.starts[j] = member * width
            s.cosines[j] = s.scales[member]
        for k in range(0, width, WORDS):
            turn(after(s.codes, k), s.starts, after(s.turned, k * WORDS))
        scales = load_words(s.cosines, 0)
        for k in range(width):
            store(s.layer.panels, (k + 1) * W + first, load_words(s.turned, k * WORDS) * scales)


@helper
def _compare(s: Search, asking: Any, rows: int, members: Any, count: int) -> None:
    """Each query has a heap of `s.size` keys. No cosine under its bar can enter it."""
    _lay_out(s, members, count)
    apply(s.layer, s.rows, rows, s.cosines)
    for row in range(rows):
        query = asking[row]
        heap = after(s.heaps, query * s.size)
        passing = lanes_from(load(s.cosines, row * W), s.bars[query]) & (1 << count) - 1
        while passing:
            column = lowest_bit(passing)
            passing &= passing - 1
            bits = np.float32(s.cosines[row * W + column]).view(np.int32)
            key = np.int64(bits ^ bits >> 31 & 0x7FFFFFFF) << 32 | 0xFFFFFFFF - members[column]
            if key > heap[0] and s.low[query] <= members[column] < s.high[query]:
                _replace_lowest(heap, s.size, key)
                lowest = heap[0] >> 32
                s.bars[query] = np.int32(lowest ^ lowest >> 31 & 0x7FFFFFFF).view(np.float32)


@helper
def _fetch(s: Search, members: Any, count: int) -> None:
    for i in range(count):
        prefetch(s.scales, members[i])
        for k in range(0, s.layer.inputs + BYTE_LINE, BYTE_LINE):  # a row need not start on a line
            prefetch(s.codes, members[i] * s.layer.inputs + k)


@helper
def _search_tile(s: Search, asking: Any, rows: int, t: Tiling, start: int, end: int) -> None:
    width = s.layer.inputs
    low = s.low[asking[0]]
    high = s.high[asking[0]]
    for row in range(rows):
        low = min(low, s.low[asking[row]])
        high = max(high, s.high[asking[row]])
        for k in range(0, width, WORDS):
            prefetch(s.queries, asking[min(row + 2, rows - 1)] * width + k)
            store(s.rows, row * width + k, load_words(s.queries, asking[row] * width + k))
    for first in range(start, end, SEARCHED_AT_ONCE):
        count = np.int64(0)
        for i in range(first, min(first + SEARCHED_AT_ONCE, end)):  # with no branch to mispredict
            s.chosen[count] = member = t.members[i] if t.listed else i
            count += (low <= member) & (member < high)
        allowed = np.int64(0) if s.masked else count
        for i in range(count - allowed):
            s.chosen[allowed] = member = s.chosen[i]
            allowed += s.alive[member]
        _fetch(s, s.chosen, min(W, allowed))
        for i in range(0, allowed, W):
            _fetch(s, after(s.chosen, i + W), min(W, allowed - i - W))
            _compare(s, asking, rows, after(s.chosen, i), min(W, allowed - i))


def search_tiles(s: Search, t: Tiling) -> None:
    for tile in range(t.count):
        bounds = after(t.bounds, 4 * tile)
        for row in range(bounds[0], bounds[1], SEARCHED_AT_ONCE):
            _search_tile(s, after(t.asking, row), min(SEARCHED_AT_ONCE, bounds[1] - row), t, bounds[2], bounds[3])
