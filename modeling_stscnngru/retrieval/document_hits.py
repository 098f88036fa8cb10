"""A search's hits where a query or a row is long: the two are matched passage by passage, and by their rare words."""

from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..progress import progress
from ..ragged import Buckets
from ..scoring.collection import Collection
from ..scoring.scorer import Scorer
from ..text.batches import number_texts
from ..text.passages import Passages
from .documents import Reading, long_texts, read_openings, read_passages
from .hits import best_rows, check_size
from .index_contents import Contents
from .pairing import PassageMatcher, Place
from .ranker import DEPTH, Candidates, ItemPairs, Ranker

_QUERIES_AT_ONCE = 64
_AT_ONCE = 1024
_LEAST_DEPTH = 4
_WIDTH = 32
"""Candidates that each way of finding them gives."""
_RUNNERS_UP = 2


class _Match(NamedTuple):
    entry: int
    score: float
    place: Place | None


class _Near(NamedTuple):
    """What a query's vectors and spelling find."""

    asking: np.ndarray
    stored: np.ndarray
    ranks: np.ndarray
    """Passages of the query, stored passages near them, and how many are nearer."""
    entries: np.ndarray
    """The documents whose openings are nearest to its gist, then -1."""


Places = dict[tuple[int, int], Place]
"""By the positions of a query and of a row."""


def best_hits(
    scorer: Scorer, queries: list[str], contents: Contents, k: int | None, min_score: float, *, exact: bool
) -> tuple[Candidates, Places]:
    """As `best_rows`, and the places of the hits that were matched by passages."""
    long = long_texts(scorer, queries)
    items = read_openings(scorer, queries, long, "queries")
    ranker = Ranker.of_index(scorer, items, queries, contents)
    if contents.documents is None and not long.any():
        return best_rows(ranker, k, min_score, exact=exact), {}

    most = min(k or len(contents), len(contents.items.members))
    if k:
        check_size(most, most * len(queries))
    finder = _Finder(scorer, contents, most, min_score, exact)
    parts = []
    if not (finder.is_document.all() or long.all()):
        parts.append(_short_hits(scorer, queries, long, contents, finder.is_document, k, min_score, exact))

    wanted = np.flatnonzero((items.item_of >= 0) & (long | finder.is_document.any()))
    distinct, numbers = number_texts([queries[row] for row in wanted.tolist()])
    askers = Buckets.of(numbers)
    places: Places = {}
    hits = 0
    for number, matches in enumerate(finder.matches(distinct, long[wanted[askers.firsts()]])):
        sources, rows = contents.items.expand(np.array([match.entry for match in matches], np.int64), most)
        scores = np.array([match.score for match in matches], np.float32)[sources]
        best = np.lexsort((rows, -scores))[:most]
        for query in wanted[askers.expand(np.array([number]))[1]].tolist():
            parts.append(Candidates(np.full(len(best), query), rows[best], scores[best]))
            places |= {(query, int(rows[at])): place for at in best.tolist() if (place := matches[sources[at]].place)}
            hits += len(best)
        check_size(most, hits)
    return Candidates.joined(parts).best(most), places


def _short_hits(
    scorer: Scorer,
    queries: list[str],
    left_out: np.ndarray,
    contents: Contents,
    is_document: np.ndarray,
    k: int | None,
    min_score: float,
    exact: bool,
) -> Candidates:
    """Of the other queries among the entries that are no documents, by the scorer alone."""
    queries = ["" if out else query for query, out in zip(queries, left_out.tolist(), strict=True)]
    ranker = Ranker.of_index(scorer, Collection(scorer, queries), queries, contents)

    def read(asking: np.ndarray, found: np.ndarray) -> ItemPairs:
        short = ~is_document[found]
        firsts, seconds = np.full((2, len(found)), -1)
        both, firsts[short], seconds[short] = ranker.read(asking[short], found[short])
        return both, firsts, seconds

    return best_rows(replace(ranker, read=read), k, min_score, exact=exact)


class _Finder:
    """Of the best `k` entries. A `long` query may find any, and another only the documents."""

    def __init__(self, scorer: Scorer, contents: Contents, k: int, min_score: float, exact: bool) -> None:
        self._scorer = scorer
        self._contents = contents
        self._documents = contents.documents
        self._k = k
        self._min_score = min_score
        self._exact = exact
        self.is_document = np.zeros(len(contents.meaning), dtype=bool)
        if self._documents:
            self.is_document[self._documents.owners] = True

    def matches(self, queries: list[str], long: np.ndarray) -> Iterator[list[_Match]]:
        with progress("searching", len(queries)) as reached:
            for start in range(0, len(queries), _QUERIES_AT_ONCE):
                part = queries[start : start + _QUERIES_AT_ONCE]
                passages, vectors = read_passages(self._scorer, part, np.arange(len(part)))
                readings = [Reading.of(passages, vectors, number) for number in range(len(part))]
                for at, near in enumerate(self._near(passages, vectors, readings), start):
                    reading = readings[at - start]
                    usable = len(reading.spans) and len(self.is_document)
                    yield self._matches(queries[at], reading, bool(long[at]), near) if usable else []
                    reached(at + 1)

    def _near(self, passages: Passages, vectors: np.ndarray, readings: list[Reading]) -> Iterator[_Near]:
        """For several queries at once, as they then share the matrix products."""
        counts = np.array([len(each.spans) for each in readings])
        depths = np.maximum(DEPTH // counts.clip(1), _LEAST_DEPTH)
        by_meaning = by_spelling = np.empty((len(vectors), 0), np.int64)
        by_gist = np.empty((len(readings), 0), np.int64)
        if self._documents:
            by_meaning = self._documents.meaning.nearest(vectors, depths.max())
            by_spelling = self._documents.spelling.nearest(passages.texts, depths.max() // 4)
            gists = np.stack([each.gist for each in readings])
            by_gist = self._contents.meaning.nearest(gists, self._k + _RUNNERS_UP, alive=self.is_document)
        for end, count, depth, entries in zip(np.cumsum(counts), counts, depths, by_gist, strict=True):
            parts = []
            for found in (by_meaning[end - count : end, :depth], by_spelling[end - count : end, : depth // 4]):
                asking, ranks = np.nonzero(found >= 0)
                parts.append(np.stack([asking, found[asking, ranks], ranks]))
            asking, stored, ranks = np.hstack(parts)
            yield _Near(asking, stored, ranks, entries)

    def _matches(self, query: str, reading: Reading, long: bool, near: _Near) -> list[_Match]:
        documents = self._documents
        wording = documents.terms.cosines(query) if documents else np.zeros(len(self.is_document))
        if self._exact:
            entries = np.flatnonzero(self.is_document | long)
        else:
            entries = self._candidates(reading, long, wording, near)
        finalists = self._k + _RUNNERS_UP
        best: list[_Match] = []
        for start in range(0, len(entries), _AT_ONCE):
            pairings = self._pairings(reading, entries[start : start + _AT_ONCE], wording)
            if not self._exact:
                nearest = nlargest(max(finalists, _WIDTH // len(reading.spans)), pairings, attrgetter("nearness"))
                likest = nlargest(finalists, pairings, attrgetter("likeness"))
                pairings = list(dict.fromkeys([*nearest, *likest]))
            best += self._scored(query, pairings, near)
            best = sorted(best, key=lambda match: (-match.score, match.entry))[: self._k]
        return best

    def _candidates(self, reading: Reading, long: bool, wording: np.ndarray, near: _Near) -> np.ndarray:
        """By the gist, by the wording, by the votes of the passages, and other entries that are near any passage."""
        width = max(self._k + _RUNNERS_UP, min(_WIDTH, 4096 // len(reading.spans)))
        meaning = self._contents.meaning
        found = [near.entries]
        if self._documents:
            votes = np.bincount(self._documents.owners[near.stored], 1 / (1 + near.ranks))
            found += [_highest(votes, width), _highest(wording if long else wording * self.is_document, width)]
        if long and not self.is_document.all():
            depth = max(2 * width // len(reading.spans), _LEAST_DEPTH)
            short = meaning.nearest(reading.vectors, depth, alive=~self.is_document)
            asking, ranks = np.nonzero(short >= 0)
            entries = short[asking, ranks]
            closest = np.zeros(len(meaning), np.float32)
            np.maximum.at(closest, entries, (reading.vectors[asking] * meaning.vectors(entries)).sum(1))
            found += [_highest(closest, width), meaning.nearest(reading.gist[None], width, alive=~self.is_document)[0]]
        entries = np.unique(np.concatenate(found))
        return entries[entries >= 0]

    def _texts(self, entries: np.ndarray) -> list[str]:
        return self._contents.texts.take(self._contents.items.firsts(entries))

    def _pairings(self, query: Reading, entries: np.ndarray, wording: np.ndarray) -> list[PassageMatcher]:
        """The passages of an entry that is no document are not stored, so they are read now."""
        held = self.is_document[entries]
        readings = {entry: self._documents.reading(entry) for entry in entries[held].tolist() if self._documents}
        if len(short := entries[~held]):
            read = read_passages(self._scorer, self._texts(short), np.arange(len(short)))
            readings |= {entry: Reading.of(*read, number) for number, entry in enumerate(short.tolist())}
        return [
            PassageMatcher(entry, query, each, float(wording[entry]))
            for entry, each in readings.items()
            if len(each.spans)
        ]

    def _scored(self, query: str, pairings: list[PassageMatcher], near: _Near) -> list[_Match]:
        owners = self._documents.owners[near.stored] if self._documents else near.stored
        texts: list[str] = []
        bounds = [0]
        stored = self._texts(np.array([each.entry for each in pairings], np.int64))
        for pairing, text in zip(pairings, stored, strict=True):
            if self._documents and (own := owners == pairing.entry).any():
                pairing.add(near.asking[own], near.stored[own] - self._documents.first(pairing.entry))
            texts += pairing.texts(query, text)
            bounds.append(len(texts) // 2)
        distinct, numbers = number_texts(texts)
        items = Collection(self._scorer, distinct)
        firsts, seconds = items.item_of[numbers].reshape(-1, 2).T
        usable = (firsts >= 0) & (seconds >= 0)
        scores = np.zeros(len(firsts), np.float32)
        scores[usable] = items.score(firsts[usable], seconds[usable])
        decided = [
            each.decide(scores[start:end]) for each, (start, end) in zip(pairings, pairwise(bounds), strict=True)
        ]
        best = sorted(range(len(decided)), key=lambda at: (-decided[at], pairings[at].entry))[: self._k]
        return [
            _Match(pairings[at].entry, decided[at], pairings[at].place(stored[at]))
            for at in best
            if decided[at] >= self._min_score
        ]


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of up to `count` that are above zero."""
    some = np.flatnonzero(values > 0)
    return some if len(some) <= count else some[np.argpartition(values[some], -count)[-count:]]
