"""Which items repeat which: the work behind `dedupe`."""

import numpy as np

from ...memory import return_freed_memory
from ...progress import progress
from ...retrieval.neighbours import Neighbours
from ...retrieval.ragged import run_starts
from ...retrieval.ranker import Pairs
from ...retrieval.spelling import Spelling
from ...scoring.collection import Collection

_WAVES = (3, 8, 24, 96)
"""Neighbours are scored up to each of these depths in turn, for as long as some come within the margin."""
_MARGIN = 0.75
_EARNED = {24: 1, 96: 6}
"""From these depths, it takes this many matches in a wave to go deeper."""
_REACH = 6144
_SPELT, _SPELLING_REACH, _THINNING = 2, 128, 3
_FIRST_BLOCK, _LARGEST_BLOCK = 256, 49_152


class Grouping:
    """In order, each item that is still free is kept, and takes the later free items that match it.

    So a chain of near matches merges nothing, each pair is scored once, and an item that is taken costs no search.
    Items are sorted by their facts' key, and look only as far as that key goes.
    """

    def __init__(
        self, items: Collection, texts: list[str], chosen: np.ndarray, min_score: float, *, topics: bool
    ) -> None:
        """`texts` has one for each item. Only the `chosen` items take part."""
        self._items, self._min_score, self._topics = items, min_score, topics
        keys = np.zeros(len(chosen), dtype=np.int64) if topics else items.fact_keys[chosen]
        order = np.argsort(keys, kind="stable")
        sizes = np.diff(run_starts(keys[order]), append=len(order))
        self._item = chosen[order][np.repeat(sizes > 1, sizes)]
        """At each position. An item alone with its key has nothing to match."""
        sizes = sizes[sizes > 1]
        self._ends = np.repeat(np.cumsum(sizes), sizes)
        self._texts = [texts[item] for item in self._item.tolist()]
        self._spelling = Spelling.of(self._texts, _THINNING)
        if len(self._item) > _LARGEST_BLOCK:
            return_freed_memory()
        self._meaning = Neighbours.of(items.embed, self._item)
        if sizes.max(initial=0) > 4 * _REACH:
            self._meaning.make_cells()
        self._free = np.ones(len(self._item), dtype=bool)

    def duplicates(self) -> Pairs:
        """Kept items, the items that they took, and the scores."""
        taken: list[Pairs] = []
        start, size, count = 0, _FIRST_BLOCK, len(self._item)
        with progress("matching", count) as reached:
            while start < count:
                taken += self._settle(start + np.flatnonzero(self._free[start : start + size]))
                # Large blocks search faster, but search for items that an earlier one in the block then takes.
                start, size = start + size, min(4 * size, max(count // 8, 4096), _LARGEST_BLOCK)
                reached(min(start, count))
        kept, found, scores = Pairs.joined(taken)
        return Pairs(self._item[kept], self._item[found], scores)

    def _settle(self, block: np.ndarray) -> list[Pairs]:
        matches, crowded = self._look(block)
        matches = matches.take(np.argsort(matches.queries, kind="stable"))
        starts = run_starts(matches.queries).tolist()
        won, deeper = np.zeros(len(matches.found), dtype=bool), []
        for start, end in zip(starts, [*starts[1:], len(won)], strict=False):
            if self._free[keeper := matches.queries[start]]:
                won[start:end] = self._free[matches.found[start:end]]
                self._free[matches.found[start:end]] = False
                if keeper in crowded:
                    deeper += self._exhaust(keeper)
        return [matches.take(won), *deeper]

    def _look(self, block: np.ndarray) -> tuple[Pairs, set[int]]:
        """The matches of some items, and those of the items that may have many more."""
        near = self._nearest(block, _WAVES[-2])
        spelt = self._spelling.nearest(
            [self._texts[position] for position in block.tolist()],
            _SPELT,
            reach=_SPELLING_REACH,
            spans=(block + 1, self._ends[block]),
            alive=self._free,
        )
        parts, seen = [], spelt[:, :0]
        for depth in _WAVES:
            near = self._nearest(block, depth) if depth == _WAVES[-1] else near
            wave = _unseen(near[:, :depth], seen)
            if depth == _WAVES[0]:
                wave = np.concatenate([wave, _unseen(spelt, wave)], 1)
            scores, matches = self._score(block, wave)
            parts.append(matches)
            if depth in _EARNED:
                going = np.bincount(block.searchsorted(matches.queries), minlength=len(block)) >= _EARNED[depth]
            else:
                going = scores.max(1, initial=-np.inf) >= self._min_score - _MARGIN
            block, near, seen = block[going], near[going], np.concatenate([seen, wave], 1)[going]
        return Pairs.joined(parts), set(block.tolist())

    def _exhaust(self, keeper: int) -> list[Pairs]:
        """Look ever deeper while that pays, so that a large group costs its size and not the square of it."""
        block, depth, taken = np.array([keeper]), _WAVES[-1], list[Pairs]()
        while not taken or len(taken[-1].found) > depth // 16:
            depth *= 2
            taken.append(self._score(block, self._nearest(block, depth))[1])
            self._free[taken[-1].found] = False
        return taken

    def _nearest(self, block: np.ndarray, count: int) -> np.ndarray:
        vectors, spans = self._meaning.vectors(block), (block + 1, self._ends[block])
        return self._meaning.nearest(vectors, count, reach=_REACH, spans=spans, alive=self._free)

    def _score(self, block: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, Pairs]:
        """The scores of a row of candidates for each item, and the pairs that are duplicates."""
        rows, columns = np.nonzero(near >= 0)
        firsts, seconds = block[rows], near[rows, columns]
        scores = np.full(near.shape, -np.inf, dtype=np.float32)
        scores[rows, columns] = flat = self._items.score(self._item[firsts], self._item[seconds])
        pairs = Pairs(firsts, seconds, flat).take(flat >= self._min_score)
        if not self._topics:
            pairs = pairs.take(self._items.same_facts(self._item[pairs.queries], self._item[pairs.found]))
        return scores, pairs


def _unseen(near: np.ndarray, seen: np.ndarray) -> np.ndarray:
    near = near.copy()
    for column in seen.T[(seen >= 0).any(0)]:
        near[near == column[:, None]] = -1
    return near
