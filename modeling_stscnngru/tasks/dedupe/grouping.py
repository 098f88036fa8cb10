"""Which items repeat which: the work behind `dedupe`."""

from typing import NamedTuple

import numpy as np

from ...memory import return_freed_memory
from ...progress import progress
from ...ragged import run_starts
from ...retrieval.neighbours import Neighbours
from ...retrieval.spelling import Spelling
from ...scoring.collection import Collection
from .result import links_of
from .rule import Rule, Verdicts

_WAVES = (3, 8, 24, 96)
"""Neighbours are scored up to each of these depths in turn, for as long as the last were promising."""
_CROWD = 6
"""An item with this many repeats in the last wave may have many more."""
_REACH = 6144
_SPELT = 2
_SPELLING_REACH = 128
_THINNING = 3
_FIRST_BLOCK = 256
_LARGEST_BLOCK = 32_768
_SCORED_AT_ONCE = 4096
"""Or a hundredth of the items, if that is more. Those that another of them takes are scored in vain."""


class _Found(NamedTuple):
    """Pairs of positions in which the later item repeats or resembles the earlier."""

    firsts: np.ndarray
    seconds: np.ndarray
    repeats: np.ndarray
    links: np.ndarray


class Grouping:
    """In order, each item that is still free is kept, and takes the later free items that repeat it.

    So a chain of near matches merges nothing, each pair is scored once, and an item that is taken costs no search.
    Items are sorted by their facts' key, and look only as far as that key goes.
    """

    def __init__(self, items: Collection, texts: list[str], rule: Rule, links: np.ndarray, free: np.ndarray) -> None:
        """`texts`, `links` and `free` have one for each item. Only free items take part; `run` updates the last two."""
        self._items = items
        self._rule = rule
        self._links = links
        self._free_items = free
        chosen = np.flatnonzero(free)
        keys = np.zeros(len(chosen), dtype=np.int64) if rule.topics else items.fact_keys[chosen]
        order = np.argsort(keys, kind="stable")
        sizes = np.diff(run_starts(keys[order]), append=len(order))
        self._item = chosen[order][np.repeat(sizes > 1, sizes)]
        """At each position. An item alone with its key has nothing to match."""
        sizes = sizes[sizes > 1]
        self._ends = np.repeat(np.cumsum(sizes), sizes)
        self._texts = texts
        self._spelling = Spelling.of(self._texts_at(slice(None)), _THINNING).without_common(8 * _SPELLING_REACH)
        self._trim()
        self._meaning = Neighbours.of(items.embed, self._item)
        if sizes.max(initial=0) > 4 * _REACH:
            self._trim()
            self._meaning.make_cells()
            self._trim()
        self._free = np.ones(len(self._item), dtype=bool)

    def run(self) -> None:
        """Link each item to the one that takes it or, if it stays free, to the kept one that it most resembles."""
        count = len(self._item)
        start = 0
        size = _FIRST_BLOCK
        step = max(_SCORED_AT_ONCE, count // 100)
        with progress("matching", count) as reached:
            while start < count:
                block = start + np.flatnonzero(self._free[start : start + size])
                near = self._nearest(block, _WAVES[-2])
                self._trim()
                for at in range(0, len(block), step):
                    self._settle(block[at : at + step], near[at : at + step])
                self._trim()
                start += size
                # Large blocks search faster, but search for items that an earlier one in the block then takes.
                size = min(4 * size, max(count // 8, 4096), _LARGEST_BLOCK)
                reached(min(start, count))
        self._free_items[self._item] = self._free

    def _texts_at(self, positions: np.ndarray | slice) -> list[str]:
        return [self._texts[item] for item in self._item[positions].tolist()]

    def _trim(self) -> None:
        if len(self._item) > 4 * _LARGEST_BLOCK:
            return_freed_memory()

    def _settle(self, block: np.ndarray, near: np.ndarray) -> None:
        """Of items and their neighbours, those that were taken since the search are not scored."""
        near = near[self._free[block]]
        near[~self._free[near]] = -1
        near = np.take_along_axis(near, np.argsort(near < 0, kind="stable"), 1)
        found, crowded = self._look(block[self._free[block]], near)
        repeats = np.flatnonzero(found.repeats)
        repeats = repeats[np.argsort(found.firsts[repeats], kind="stable")]
        keepers, seconds = found.firsts[repeats], found.seconds[repeats]
        starts = run_starts(keepers).tolist()
        won = np.zeros(len(repeats), dtype=bool)
        for start, end in zip(starts, [*starts[1:], len(won)], strict=False):
            if self._free[keeper := keepers[start]]:
                won[start:end] = self._free[seconds[start:end]]
                self._free[seconds[start:end]] = False
                if keeper in crowded:
                    self._exhaust(keeper, crowded[keeper])
        self._links[self._item[seconds[won]]] = found.links[repeats[won]]
        self._note_resemblances(found)

    def _note_resemblances(self, found: _Found) -> None:
        """Between items that are both still free. Each later item holds on to its best."""
        pairs = np.flatnonzero(self._free[found.firsts] & self._free[found.seconds])
        pairs = pairs[np.lexsort((-found.links["same"][pairs], found.seconds[pairs]))]
        pairs = pairs[run_starts(found.seconds[pairs])]
        items = self._item[found.seconds[pairs]]
        better = (self._links["match"][items] < 0) | (found.links["same"][pairs] > self._links["same"][items])
        self._links[items[better]] = found.links[pairs[better]]

    def _look(self, block: np.ndarray, near: np.ndarray) -> tuple[_Found, dict[int, np.ndarray]]:
        """What some items match, and further neighbours of those that may have many more repeats."""
        spelt = self._spelling.nearest(
            self._texts_at(block),
            _SPELT,
            reach=_SPELLING_REACH,
            spans=(block + 1, self._ends[block]),
            alive=self._free,
        )
        parts = []
        seen = spelt[:, :0]
        for number, depth in enumerate(_WAVES):
            near = self._nearest(block, 3 * depth) if depth == _WAVES[-1] else near
            wave = _unseen(near[:, :depth], seen)
            if number == 0:
                wave = np.concatenate([wave, _unseen(spelt, wave)], 1)
            rows, verdicts, found = self._score(block, wave)
            parts.append(found)
            promising, enough = self._rule.promising(verdicts, number)
            going = np.bincount(rows[promising], minlength=len(block)) >= (_CROWD if depth == _WAVES[-1] else enough)
            block = block[going]
            near = near[going]
            seen = np.concatenate([seen, wave], 1)[going]
        return _Found(*map(np.concatenate, zip(*parts, strict=True))), dict(zip(block.tolist(), near, strict=True))

    def _exhaust(self, keeper: int, near: np.ndarray) -> None:
        """Look ever deeper while that pays, so that a large group costs its size and not the square of it."""
        block = np.array([keeper])
        depth = taken = _WAVES[-1]
        while taken > depth // 16:
            depth *= 2
            near = near[(near >= 0) & self._free[near]]
            if len(near) < depth:  # a search for one item costs as much as scoring what it finds
                near = self._nearest(block, depth)[0]
            found = self._score(block, near[None, :depth])[2]
            self._links[self._item[found.seconds[found.repeats]]] = found.links[found.repeats]
            self._free[found.seconds[found.repeats]] = False
            self._note_resemblances(found)
            taken = int(found.repeats.sum())

    def _nearest(self, block: np.ndarray, count: int) -> np.ndarray:
        vectors = self._meaning.vectors(block)
        spans = (block + 1, self._ends[block])
        return self._meaning.nearest(vectors, count, reach=_REACH, spans=spans, alive=self._free)

    def _score(self, block: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, Verdicts, _Found]:
        """For a row of candidates for each item: each pair's row, the verdicts, and the pairs that match."""
        rows, columns = np.nonzero(near >= 0)
        firsts = block[rows]
        seconds = near[rows, columns]
        verdicts = self._rule.judge(self._items, self._item[firsts], self._item[seconds])
        fields = (firsts, seconds, verdicts.repeats, links_of(self._item[firsts], verdicts))
        return rows, verdicts, _Found(*(field[verdicts.resembles] for field in fields))


def _unseen(near: np.ndarray, seen: np.ndarray) -> np.ndarray:
    near = near.copy()
    for column in seen.T[(seen >= 0).any(0)]:
        near[near == column[:, None]] = -1
    return near
