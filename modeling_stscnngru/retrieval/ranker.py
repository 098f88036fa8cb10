"""The two steps that search, join and the index share: find candidates cheaply, then rank them by the scorer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..progress import progress
from ..scoring.collection import Collection
from ..scoring.inputs import report_flags
from ..scoring.scorer import Scorer
from .neighbours import Neighbours, Spans
from .ragged import Buckets, ranks, run_starts
from .spelling import Spelling

DEPTH, _BY_SPELLING = 64, 16
_PAIRS_AT_ONCE = 1 << 18


class Pairs(NamedTuple):
    """Queries, what they found, and the scores. Once ranked, in order of query and then best first."""

    queries: np.ndarray
    found: np.ndarray
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        nothing = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(each[chosen] for each in self))

    def best(self, k: int) -> "Pairs":
        """Ranked, with `k` for each query at most. Of equal scores the earlier find wins."""
        order = np.lexsort((self.found, -self.scores, self.queries))
        return self.take(order[ranks(self.queries[order]) < k])

    def of_rows(self, asked: Buckets, stored: Buckets, k: int) -> "Pairs":
        """From pairs of distinct texts to the best `k` pairs for each row that holds one."""
        sources, found = stored.expand(self.found, k)
        distinct = Pairs(self.queries[sources], found, self.scores[sources]).best(k)
        sources, queries = asked.expand(distinct.queries)
        return Pairs(queries, distinct.found[sources], distinct.scores[sources]).best(k)


class Finder(NamedTuple):
    """The same texts, by meaning and by spelling."""

    meaning: Neighbours
    spelling: Spelling

    def ranked(
        self,
        vectors: np.ndarray,
        texts: Sequence[str],
        score: Callable[[np.ndarray, np.ndarray], np.ndarray],
        k: int,
        *,
        spans: Spans | None = None,
        alive: np.ndarray | None = None,
        depth: int = DEPTH,
    ) -> Pairs:
        """The best `k` positions for each query by `score(queries, positions)`, of `depth` or more near in meaning."""
        depth *= 2 if len(self.meaning.centres) else 1  # a large collection has more that is nearly as near
        count, parts = min(max(depth, 4 * k), len(self.meaning)), []
        step = max(1, _PAIRS_AT_ONCE // max(count, DEPTH))
        with progress("searching", len(texts)) as reached:
            for start in range(0, len(texts) if count else 0, step):
                part = slice(start, start + step)
                within = spans and (spans[0][part], spans[1][part])
                near = self.meaning.nearest(vectors[part], count, spans=within, alive=alive)
                spelt = self.spelling.nearest(texts[part], max(_BY_SPELLING, k), spans=within, alive=alive)
                both = np.sort(np.concatenate([near, spelt], 1))
                queries, columns = np.nonzero(np.diff(both, prepend=-1))  # neither padding nor a repeat
                found = both[queries, columns]
                parts.append(Pairs(queries + start, found, score(queries + start, found)).best(k))
                reached(start + len(both))
        return Pairs.joined(parts)


class Ranker:
    """Queries against texts in memory. With `keys`, a query finds only the texts that have its key; -1 finds none.

    Rows with one text and one key are one *entry*, in `asked` or in `stored`, so copies cost nothing.
    """

    def __init__(
        self,
        scorer: Scorer,
        queries: list[str],
        texts: list[str],
        *,
        keys: tuple[np.ndarray, np.ndarray] | None = None,
        names: tuple[str, str] = ("queries", "texts"),
    ) -> None:
        self._both = both = Collection(scorer, [*texts, *queries])
        report_flags(both.flags[: len(texts)], names[1])
        report_flags(both.flags[len(texts) :], names[0])
        asked_keys, stored_keys = keys or (np.zeros(len(queries), np.int64), np.zeros(len(texts), np.int64))
        asked_items, stored_items = both.item_of[len(texts) :], both.item_of[: len(texts)]
        self.asked, self.stored = _entries(asked_items, asked_keys), _entries(stored_items, stored_keys)
        asked, stored = self.asked.firsts(), self.stored.firsts()
        self._asked_items, self._stored_items = asked_items[asked], stored_items[stored]
        self._queries = [queries[row] for row in asked.tolist()]
        self._low, self._high = (stored_keys[stored].searchsorted(asked_keys[asked], s) for s in ("left", "right"))
        spelling = Spelling.of([texts[row] for row in stored.tolist()])
        self._finder = Finder(Neighbours.of(both.embed, self._stored_items), spelling)

    def entries(self, asking: np.ndarray, k: int, alive: np.ndarray | None = None) -> Pairs:
        """The best `k` stored entries for some asked ones."""
        items = self._asked_items[asking]
        pairs = self._finder.ranked(
            self._both.embed(items),
            [self._queries[entry] for entry in asking.tolist()],
            lambda queries, found: self._both.score(items[queries], self._stored_items[found]),
            k,
            spans=(self._low[asking], self._high[asking]),
            alive=alive,
        )
        return pairs._replace(queries=asking[pairs.queries])

    def rows(self, k: int) -> Pairs:
        """The best `k` texts for every query."""
        k = min(k, len(self.stored.members))
        return self.entries(np.arange(len(self._queries)), k).of_rows(self.asked, self.stored, k)


def _entries(items: np.ndarray, keys: np.ndarray) -> Buckets:
    """Sorted by key, so that a key's entries are one span."""
    usable = np.flatnonzero((items >= 0) & (keys >= 0))
    labels = keys[usable] << 32 | items[usable]
    order = np.argsort(labels, kind="stable")
    return Buckets(np.append(run_starts(labels[order]), len(usable)), usable[order])
