"""The best texts of a collection for each query, or the category that they vote for."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..retrieval.index import Index, View
from ..retrieval.ragged import ranks
from ..retrieval.ranker import Pairs, Ranker
from ..scoring.collection import Collection
from ..scoring.inputs import listing, report_flags
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..tables.frames import Own, texts_of

CLOSE = 1.5
"""The score under which a text has no vote."""
_VOTE_SHARPNESS = 1.5
_HITS, _VOTERS = 5, 10


class Hit(NamedTuple):
    position: int
    """In the collection."""
    text: str
    score: float


class IndexHit(NamedTuple):
    id: Any
    text: str
    score: float
    columns: dict[str, Any]


class Label(NamedTuple):
    label: Any
    """None if nothing is close."""
    score: float | None
    example: str | None
    """The closest text that has the label, and whose score that is."""


def search(
    queries: Any,
    texts: Any,
    k: int | None = None,
    *,
    scorer: Scorer | None = None,
    column: Any = None,
    query_column: Any = None,
    min_score: float | None = None,
    labels: Any = None,
) -> Any:
    """For each query, its `k` (5) best texts, best first. Empty and unreadable texts neither find nor are found.

    A list of texts gives lists of `Hit`, and an `Index` lists of `IndexHit`. A frame gives its matching rows.
    With `labels`, a column's name or a label for each text, those `k` (10) vote, and each query gets a `Label`.
    """
    if k is None:
        k = _HITS if labels is None else _VOTERS
    if k < 1:
        raise StsError(f"k must be at least 1, not {k}")
    check_threshold(min_score)
    asking, queries = texts_of(queries, "queries", query_column, "query_column")
    frame, rows = None, None
    if isinstance(texts, Index):
        view, scorer = View.of(texts, scorer)
        if column is not None:
            raise StsError("an index has its own text column, so none can be chosen")
        labels = None if labels is None else _label_column(labels, view.contents.header.columns)
        asked = Collection(scorer, queries)
        report_flags(asked.flags, "queries")
        pairs = view.best(scorer, asked, queries, k, Collection.score)
        rows = view.rows(pairs.found)
        # From here on, the rows that were found stand for the collection.
        pairs, texts = pairs._replace(found=np.arange(len(rows))), [row.text for row in rows]
        labels = None if labels is None else [row.columns[labels] for row in rows]
    else:
        frame, texts = texts_of(texts, "texts", column, "column")
        if labels is not None:
            labels = frame.cells(labels) if frame and isinstance(labels, str | int) else _listed(labels, len(texts))
        pairs = Ranker(scorer or Scorer.from_pretrained(), queries, texts).rows(k)
    pairs = pairs.take(pairs.scores >= (min_score if min_score is not None else 0 if labels is None else CLOSE))

    if labels is not None:
        voted = _vote(pairs, len(queries), texts, labels)
        return asking.result(None, label_marks(voted)) if asking else voted
    if frame:
        own: Own = {
            "query": (str, [queries[query] for query in pairs.queries.tolist()]),
            "rank": (int, (ranks(pairs.queries) + 1).tolist()),
            "score": (float, pairs.scores.tolist()),
        }
        return frame.result(pairs.found, own)
    results: list[list[Hit | IndexHit]] = [[] for _ in queries]
    for query, found, score in zip(*(each.tolist() for each in pairs), strict=True):
        text = texts[found]
        results[query].append(
            IndexHit(rows[found].id, text, score, rows[found].columns) if rows else Hit(found, text, score)
        )
    return results


def _label_column(labels: Any, columns: list[str]) -> str:
    from ..retrieval.index_rows import named

    if not isinstance(labels, str) or (found := named(labels, columns)) is None:
        raise StsError(f"the labels must be one of the index's columns: {listing(columns)}")
    return found


def _listed(labels: Any, count: int) -> list[Any]:
    if isinstance(labels, str) or not hasattr(labels, "__len__") or len(labels) != count:
        raise StsError(f"labels must be a column of a frame or an index, or a list of {count:,}, one for each text")
    return list(labels)


def _vote(pairs: Pairs, count: int, texts: list[str], labels: Sequence[Any]) -> list[Label]:
    """Each neighbour's vote grows steeply with its score, so one close text outweighs several distant ones."""
    votes: list[dict[str, tuple[float, Label]]] = [{} for _ in range(count)]
    for query, found, score in zip(*(each.tolist() for each in pairs), strict=True):
        label = labels[found]
        if label is None or not (key := str(label).strip()) or (isinstance(label, float) and math.isnan(label)):
            continue
        weight, closest = votes[query].get(key, (0.0, Label(label, score, texts[found])))
        votes[query][key] = (weight + math.exp(_VOTE_SHARPNESS * score), closest)
    return [max(cast.values(), key=lambda vote: vote[0], default=(0, Label(None, None, None)))[1] for cast in votes]


def label_marks(voted: Sequence[Label]) -> Own:
    kinds = {"label": None, "score": float, "example": str}
    return {name: (kind, [getattr(each, name) for each in voted]) for name, kind in kinds.items()}
