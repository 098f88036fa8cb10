"""A search's hits: from as many candidates as the collection's size calls for, or from scoring every row."""

import numpy as np

from ..errors import StsError
from ..progress import progress
from ..ragged import ranges
from .ranker import DEPTH, Candidates, Ranker

MOST_HITS = 10_000_000
"""Of one search. A `k` of `_SMALL_K` or less has no limit, as its hits grow no faster than the queries."""
_SMALL_K = 100
_FIRST_WAVE = 512
_DEEPEST = 10_000
_ENTRIES_A_CANDIDATE = 100
"""The deepest search scores one in so many of the collection."""
_RUNNERS_UP = 11
_MARGIN = 1.2
"""A query is settled once the further candidates score this much below its last hit."""
_ROWS_AT_ONCE = 1 << 15
_PAIRS_AT_ONCE = 1 << 20


def best_rows(ranker: Ranker, k: int | None, min_score: float, *, exact: bool) -> Candidates:
    """The best `k` stored rows for every query, or with no `k` all, that reach `min_score`."""
    rows = len(ranker.stored.members)
    most = min(k or rows, rows)
    if k:
        check_size(most, most * len(ranker.asked.members))
    if exact or 4 * most >= max(len(ranker.meaning), DEPTH):  # the candidates would be all the rows anyway
        found = _scanned(ranker, most, min_score)
    else:
        found = _deepened(ranker, most, min_score)
        found = found.take(found.scores >= min_score)
    return found.of_rows(ranker.asked, ranker.stored, most)


def check_size(k: int, hits: int) -> None:
    if k > _SMALL_K and hits > MOST_HITS:
        raise StsError(
            f"the search would give more than its limit of {MOST_HITS:,} hits; "
            "lower k, give fewer queries at a time, or use an exact search with a higher minimum score and no k"
        )


def _scored(ranker: Ranker, asking: np.ndarray, found: np.ndarray) -> Candidates:
    items, firsts, seconds = ranker.read(asking, found)
    usable = (firsts >= 0) & (seconds >= 0)
    return Candidates(asking[usable], found[usable], items.score(firsts[usable], seconds[usable]))


def _nth_scores(ranked: Candidates, n: int, asking: np.ndarray) -> np.ndarray:
    """For each of some queries; 0 if it has fewer."""
    places = ranked.queries.searchsorted(asking) + n - 1
    return np.append(ranked.scores, 0)[np.where(places < ranked.queries.searchsorted(asking, "right"), places, -1)]


def _deepened(ranker: Ranker, k: int, min_score: float) -> Candidates:
    """In a large collection, a query whose hits do not stand clear of the rest gets ever farther waves of candidates.

    The scorer and the vectors disagree most about weak matches, so those may lie thousands of places down.
    """
    deepest = min(len(ranker.meaning) // _ENTRIES_A_CANDIDATE, _DEEPEST)
    if deepest < max(_FIRST_WAVE, 4 * k):
        return ranker.entries(k)
    first = ranker.entries(k + _RUNNERS_UP)
    every = np.arange(len(ranker.queries))
    bars = np.maximum(_nth_scores(first, k, every), min_score)
    unsettled = every[_nth_scores(first, k + _RUNNERS_UP, every) > bars - _MARGIN]
    first = first.best(k)
    parts = [first.take(~np.isin(first.queries, unsettled))]
    step = max(1, _PAIRS_AT_ONCE // 4 // deepest)
    with progress("searching further", len(unsettled)) as reached:
        for start in range(0, len(unsettled), step):
            asking = unsettled[start : start + step]
            starts = first.queries.searchsorted(asking)
            best = first.take(ranges(starts, first.queries.searchsorted(asking, "right") - starts))
            # Comparing every vector costs little beside scoring so many.
            near = ranker.meaning.nearest(ranker.embed(asking), deepest, reach=len(ranker.meaning))
            width = max(_FIRST_WAVE, 4 * k)
            while near.size:
                pairs = np.repeat(asking, near[:, :width].shape[1]), near[:, :width].ravel()
                new = ~np.isin(pairs[0] << 32 | pairs[1], best.queries << 32 | best.found)
                wave = _scored(ranker, pairs[0][new], pairs[1][new]).best(k)
                best = Candidates.joined([best, wave]).best(k)
                going = _nth_scores(wave, 1, asking) > np.maximum(_nth_scores(best, k, asking), min_score) - _MARGIN
                asking = asking[going]
                near = near[going, width:]
                width *= 3
            parts.append(best)
            reached(min(start + step, len(unsettled)))
    return Candidates.joined(parts)


def _scanned(ranker: Ranker, k: int, min_score: float) -> Candidates:
    """Every pair of entries is scored, in memory that grows with the hits alone."""
    queries = len(ranker.queries)
    entries = len(ranker.meaning)
    step = _PAIRS_AT_ONCE // max(min(entries, _ROWS_AT_ONCE), 1)
    copies = (ranker.asked.sizes, ranker.stored.sizes)
    done: list[Candidates] = []
    hits = 0
    with progress("searching", queries * entries, "pairs") as reached:
        for first in range(0, queries, step):
            part = np.arange(first, min(first + step, queries))
            best = Candidates.joined([])
            held = 0
            for start in range(0, entries, _ROWS_AT_ONCE):
                block = np.arange(start, min(start + _ROWS_AT_ONCE, entries))
                asking = np.repeat(part, len(block))
                found = np.tile(block, len(part))
                new = _scored(ranker, asking, found)
                best = Candidates.joined([best, new.take(new.scores >= min_score)]).best(k)
                held = int(
                    np.bincount(best.queries - first, copies[1][best.found], len(part)).clip(0, k) @ copies[0][part]
                )
                check_size(k, hits + held)
                reached(first * entries + len(part) * (start + len(block)))
            done.append(best)
            hits += held
    return Candidates.joined(done)
