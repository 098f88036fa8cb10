"""The two steps of every search: find candidates cheaply, then rank them by the scorer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..progress import progress
from ..ragged import Buckets, ranks, run_starts
from ..scoring.collection import Collection
from ..scoring.inputs import report_flags
from ..scoring.scorer import Scorer
from .index_contents import Contents
from .nearest import Spans
from .neighbours import Neighbours
from .spelling import Spelling

DEPTH = 64
_BY_SPELLING = 16
_PAIRS_AT_ONCE = 1 << 18
ItemPairs = tuple[Collection, np.ndarray, np.ndarray]
"""Texts that have been read, and pairs of their items."""
Judge = Callable[[Collection, np.ndarray, np.ndarray], np.ndarray]
"""Gives the values by which pairs of items are ranked."""


class Candidates(NamedTuple):
    """Queries, what they found, and the scores. Once ranked, in order of query and then best first."""

    queries: np.ndarray
    found: np.ndarray
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        nothing = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, chosen: np.ndarray) -> "Candidates":
        return Candidates(*(each[chosen] for each in self))

    def best(self, k: int) -> "Candidates":
        """Ranked, with `k` for each query at most. Of equal scores the earlier find wins."""
        order = np.lexsort((self.found, -self.scores, self.queries))
        return self.take(order[ranks(self.queries[order]) < k])

    def of_rows(self, asked: Buckets, stored: Buckets, k: int) -> "Candidates":
        """From pairs of distinct texts to the best `k` pairs for each row that holds one."""
        sources, found = stored.expand(self.found, k)
        distinct = Candidates(self.queries[sources], found, self.scores[sources]).best(k)
        sources, queries = asked.expand(distinct.queries)
        return Candidates(queries, distinct.found[sources], distinct.scores[sources]).best(k)


@dataclass
class Ranker:
    """Queries against stored texts, in memory or in an index.

    Rows with one text are one *entry*, in `asked` or in `stored`, so copies cost nothing.
    """

    asked: Buckets
    stored: Buckets
    meaning: Neighbours
    spelling: Spelling
    queries: list[str]
    """The text of each asked entry."""
    embed: Callable[[np.ndarray], np.ndarray]
    """Gives the vectors of asked entries."""
    read: Callable[[np.ndarray, np.ndarray], ItemPairs]
    """Makes pairs of an asked and a stored entry ready for the scorer."""
    spans: Spans | None = None

    @classmethod
    def of_texts(cls, scorer: Scorer, queries: list[str], texts: list[str]) -> "Ranker":
        both = Collection(scorer, [*texts, *queries])
        report_flags(both.flags[: len(texts)], "texts")
        report_flags(both.flags[len(texts) :], "queries")
        return cls.of_items(both, queries, texts, (np.zeros(len(queries), np.int64), np.zeros(len(texts), np.int64)))

    @classmethod
    def of_items(
        cls, both: Collection, queries: list[str], texts: list[str], keys: tuple[np.ndarray, np.ndarray]
    ) -> "Ranker":
        """`both` holds the texts and then the queries. A query finds only the texts that have its key; -1 none."""
        asked_keys, stored_keys = keys
        asked = _entries(both.item_of[len(texts) :], asked_keys)
        stored = _entries(both.item_of[: len(texts)], stored_keys)
        asked_items = both.item_of[len(texts) + asked.firsts()]
        stored_items = both.item_of[stored.firsts()]
        wanted = asked_keys[asked.firsts()]
        held = stored_keys[stored.firsts()]
        spelling = Spelling.of(stored.first_of(texts))
        return cls(
            asked,
            stored,
            Neighbours.of(both.embed, stored_items),
            spelling,
            asked.first_of(queries),
            lambda asking: both.embed(asked_items[asking]),
            lambda asking, found: (both, asked_items[asking], stored_items[found]),
            (held.searchsorted(wanted, "left"), held.searchsorted(wanted, "right")),
        )

    @classmethod
    def of_index(cls, scorer: Scorer, items: Collection, queries: list[str], index: Contents) -> "Ranker":
        """`items` holds the queries. An index keeps no tokens, so its candidates are read as they are found."""
        asked = Buckets.of(items.item_of)
        distinct = asked.first_of(queries)

        def read(asking: np.ndarray, found: np.ndarray) -> ItemPairs:
            (lefts, firsts), (rights, seconds) = (np.unique(each, return_inverse=True) for each in (asking, found))
            candidates = index.texts.take(index.items.firsts(rights))
            both = Collection(scorer, [*(distinct[query] for query in lefts.tolist()), *candidates])
            return both, both.item_of[firsts], both.item_of[len(lefts) + seconds]

        return cls(asked, index.items, index.meaning, index.spelling, distinct, items.embed, read)

    def entries(
        self, k: int, asking: np.ndarray | None = None, *, judge: Judge = Collection.score, depth: int = DEPTH
    ) -> Candidates:
        """The best `k` stored entries for some asked ones or all, of `depth` or more that are near in meaning."""
        depth *= 2 if len(self.meaning.centres) else 1  # a large collection has more that is nearly as near
        found = self._candidates(max(depth, 4 * k), max(_BY_SPELLING, k), asking)
        return Candidates.joined([self._judged(*pairs, judge).best(k) for pairs in found])

    def near(self, depth: int, copies: int) -> tuple[np.ndarray, np.ndarray]:
        """Unscored pairs of a query and a stored row: `depth` entries found each way, and `copies` rows of each."""
        parts = self._candidates(depth, depth)
        asking, found = map(np.concatenate, zip(np.empty((2, 0), np.int64), *parts, strict=True))
        sources, rows = self.stored.expand(found, copies)
        sources, queries = self.asked.expand(asking[sources])
        return queries, rows[sources]

    def _candidates(
        self, by_meaning: int, by_spelling: int, asking: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pairs of an asked and a stored entry, in parts."""
        asking = np.arange(len(self.queries)) if asking is None else asking
        count = min(by_meaning, len(self.meaning))
        step = max(1, _PAIRS_AT_ONCE // max(count, DEPTH))
        with progress("searching", len(asking)) as reached:
            for start in range(0, len(asking) if count else 0, step):
                part = asking[start : start + step]
                spans = self.spans and (self.spans[0][part], self.spans[1][part])
                texts = [self.queries[entry] for entry in part.tolist()]
                near = self.meaning.nearest(self.embed(part), count, spans=spans)
                spelt = self.spelling.nearest(texts, by_spelling, spans=spans)
                both = np.sort(np.concatenate([near, spelt], 1))
                rows, columns = np.nonzero(np.diff(both, prepend=-1))  # neither padding nor a repeat
                yield part[rows], both[rows, columns]
                reached(start + len(part))

    def _judged(self, asking: np.ndarray, found: np.ndarray, judge: Judge) -> Candidates:
        items, firsts, seconds = self.read(asking, found)
        usable = (firsts >= 0) & (seconds >= 0)
        return Candidates(asking[usable], found[usable], judge(items, firsts[usable], seconds[usable]))

    def rows(self, k: int) -> Candidates:
        """The best `k` stored rows for every query."""
        k = min(k, len(self.stored.members))
        return self.entries(k).of_rows(self.asked, self.stored, k)


def _entries(items: np.ndarray, keys: np.ndarray) -> Buckets:
    """Sorted by key, so that a key's entries are one span."""
    usable = np.flatnonzero((items >= 0) & (keys >= 0))
    labels = keys[usable] << 32 | items[usable]
    order = np.argsort(labels, kind="stable")
    return Buckets(np.append(run_starts(labels[order]), len(usable)), usable[order])
