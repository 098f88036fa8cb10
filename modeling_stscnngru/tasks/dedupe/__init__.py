"""Grouping the texts that mean the same."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import StsError
from ...retrieval.index import Index, Row, View
from ...retrieval.ragged import Buckets, run_starts
from ...retrieval.ranker import Pairs
from ...scoring.collection import Collection
from ...scoring.inputs import report_flags
from ...scoring.results import check_threshold
from ...scoring.scorer import Scorer
from ...tables.frames import Own, texts_of
from .grouping import Grouping

_INDEX_DEPTH = 16


class Group(NamedTuple):
    keep: Any
    """The position of the kept text, or the `Row` of an index that is kept."""
    duplicates: list[Any]
    scores: list[float]
    """Of each duplicate against the kept text."""


def dedupe(
    texts: Any,
    min_score: float = 4.0,
    *,
    scorer: Scorer | None = None,
    column: Any = None,
    against: Index | None = None,
    topics: bool = False,
    any_order: bool = False,
) -> Any:
    """The groups of two or more texts. Every duplicate repeats its kept text or scores `min_score` against it.

    Texts that differ in a number, code, date, sign or name stay apart, unless `topics`. A group keeps its earliest
    text or, with `any_order`, the one that sorts first. A text that repeats a row of `against` joins that row.
    A list gives `Group`s of positions, and an `Index` gives `Group`s of its rows. A frame gives itself, marked.
    """
    check_threshold(min_score)
    if against is not None and not isinstance(against, Index):
        raise StsError(f"against must be an Index, not {type(against).__name__}")
    if isinstance(texts, Index):
        view, scorer = View.of(texts, scorer)
        options: dict[str, Any] = {"column": column, "against": against, "topics": topics, "any_order": any_order}
        groups = dedupe(view.contents.texts.take(), min_score, scorer=scorer, **options)
        return [
            Group(
                keep if isinstance(keep, Row) else view.rows(np.array([keep]))[0], view.rows(np.array(others)), scores
            )
            for keep, others, scores in groups
        ]
    frame, texts = texts_of(texts, "texts", column, "column")
    stored, scorer = View.of(against, scorer) if against is not None else (None, scorer or Scorer.from_pretrained())
    groups = _groups(scorer, texts, min_score, stored, topics, any_order)
    return frame.result(None, marks(groups, len(texts), ids=against is not None)) if frame else groups


def _groups(
    scorer: Scorer, texts: list[str], min_score: float, stored: View | None, topics: bool, any_order: bool
) -> list[Group]:
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64) if any_order else np.arange(len(texts))
    texts = [texts[row] for row in order.tolist()] if any_order else texts
    items = Collection(scorer, texts)
    report_flags(items.flags[np.argsort(order)], "texts")
    copies = Buckets.of(items.item_of)
    firsts, free, groups = copies.firsts(), np.ones(len(items), dtype=bool), list[Group]()

    def judge(both: Collection, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        scores = both.score(lefts, rights)
        close = np.flatnonzero(scores >= min_score)
        matching = lefts == rights
        matching[close] = topics or both.same_facts(lefts[close], rights[close])
        return np.where(matching, scores, -1)

    if stored is not None:
        known = stored.best(scorer, items, texts, 1, judge, _INDEX_DEPTH)
        rows, earlier, scores = known.take(known.scores > 0)
        free[items.item_of[rows]] = False
        groups = _listed(Pairs(earlier, order[rows], scores))
        kept = stored.rows(np.array([group.keep for group in groups], dtype=np.int64))
        groups = [group._replace(keep=row) for group, row in zip(groups, kept, strict=True)]

    distinct = [texts[first] for first in firsts.tolist()]
    taken = Grouping(items, distinct, np.flatnonzero(free), min_score, topics=topics).duplicates()
    free[taken.found] = False
    repeated = np.flatnonzero(free & (copies.sizes > 1))
    pairs = Pairs.joined([taken, Pairs(repeated, repeated, items.score(repeated, repeated))])
    sources, rows = copies.expand(pairs.found)
    pairs = Pairs(order[firsts[pairs.queries[sources]]], order[rows], pairs.scores[sources])
    return groups + _listed(pairs.take(pairs.queries != pairs.found))


def _listed(pairs: Pairs) -> list[Group]:
    pairs = pairs.take(np.lexsort((pairs.found, pairs.queries)))
    starts = run_starts(pairs.queries).tolist()
    kept, others, scores = (each.tolist() for each in pairs)
    return [Group(kept[a], others[a:b], scores[a:b]) for a, b in zip(starts, [*starts[1:], len(kept)], strict=False)]


def marks(groups: Sequence[Group], count: int, *, ids: bool) -> Own:
    """For every row: its group, from 1; whether it is kept; its score; and with `ids`, the stored row it repeats."""
    leader, keep = list(range(count)), [True] * count
    against: list[float | None] = [None] * count
    repeats: list[str | None] = [None] * count
    for group in groups:
        stored = isinstance(group.keep, Row)
        for position, score in zip(group.duplicates, group.scores, strict=True):
            leader[position], keep[position] = group.duplicates[0] if stored else group.keep, False
            against[position], repeats[position] = score, str(group.keep.id) if stored else None
    numbers: dict[int, int] = {}
    own: Own = {
        "group": (int, [numbers.setdefault(first, len(numbers) + 1) for first in leader]),
        "keep": (bool, keep),
        "score": (float, against),
    }
    return own | {"index_id": (str, repeats)} if ids else own
