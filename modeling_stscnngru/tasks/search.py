"""The best texts of a collection for each query, or the category that they vote for."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from ..errors import StsError
from ..retrieval.index import Index
from ..retrieval.ranker import Ranker
from ..scoring.collection import Collection
from ..scoring.inputs import listing, report_flags
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..tables.frames import Added, AnyFrame, FrameT, texts_of
from .route import CLOSE, Label, label_columns, vote

Queries = AnyFrame | Iterable[str]
Labels = str | int | Iterable[object]
_HITS = 5
_VOTERS = 10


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


class _Options(TypedDict, total=False):
    scorer: Scorer | None
    column: str | int | None
    query_column: str | int | None
    min_score: float | None


@overload
def search(
    queries: Queries, texts: Index, k: int | None = None, **options: Unpack[_Options]
) -> list[list[IndexHit]]: ...
@overload
def search(queries: Queries, texts: FrameT, k: int | None = None, **options: Unpack[_Options]) -> FrameT: ...
@overload
def search(
    queries: Queries, texts: Iterable[str], k: int | None = None, **options: Unpack[_Options]
) -> list[list[Hit]]: ...
@overload
def search(
    queries: FrameT, texts: Queries | Index, k: int | None = None, *, labels: Labels, **options: Unpack[_Options]
) -> FrameT: ...
@overload
def search(
    queries: Iterable[str], texts: Queries | Index, k: int | None = None, *, labels: Labels, **options: Unpack[_Options]
) -> list[Label]: ...
def search(
    queries: Any,
    texts: Any,
    k: int | None = None,
    *,
    scorer: Scorer | None = None,
    column: str | int | None = None,
    query_column: str | int | None = None,
    min_score: float | None = None,
    labels: Any = None,
) -> Any:
    """The best `k` texts for each query, best first: 5 by default. Empty and unreadable texts match nothing.

    A list of texts gives lists of `Hit`, and an `Index` lists of `IndexHit`. A frame gives its matching rows.
    With `labels`, a column's name or a label for each text, the best `k` vote (10 by default), and each query gets a
    `Label`; a frame of queries gets those as columns.
    """
    if k is None:
        k = _HITS if labels is None else _VOTERS
    if k < 1:
        raise StsError(f"k must be at least 1, not {k}")
    check_threshold(min_score)
    asking, queries = texts_of(queries, "queries", query_column, "query_column")
    frame = rows = None
    if isinstance(texts, Index):
        contents, scorer = texts.snapshot(scorer)
        if column is not None:
            raise StsError("an index has its own text column, so none can be chosen")
        labels = None if labels is None else _label_column(labels, contents.header.columns)
        asked = Collection(scorer, queries)
        report_flags(asked.flags, "queries")
        pairs = Ranker.of_index(scorer, asked, queries, contents).rows(k)
        rows = contents.rows(pairs.found)
        # From here on, the rows that were found stand for the collection.
        pairs = pairs._replace(found=np.arange(len(rows)))
        texts = [row.text for row in rows]
        labels = None if labels is None else [row.columns[labels] for row in rows]
    else:
        frame, texts = texts_of(texts, "texts", column, "column")
        if labels is not None:
            labels = frame.cells(labels) if frame and isinstance(labels, str | int) else _listed(labels, len(texts))
        pairs = Ranker.of_texts(scorer or Scorer.from_pretrained(), queries, texts).rows(k)
    pairs = pairs.take(pairs.scores >= (min_score if min_score is not None else 0 if labels is None else CLOSE))

    if labels is not None:
        voted = vote(pairs, len(queries), texts, labels)
        return asking.result(None, label_columns(voted)) if asking else voted
    results: list[list[Hit | IndexHit]] = [[] for _ in queries]
    for query, found, score in zip(*(each.tolist() for each in pairs), strict=True):
        text = texts[found]
        results[query].append(
            IndexHit(rows[found].id, text, score, rows[found].columns) if rows else Hit(found, text, score)
        )
    return frame.result(pairs.found, hit_columns(queries, results)) if frame else results


def hit_columns(queries: list[str], results: Sequence[Sequence[Hit | IndexHit]]) -> Added:
    return {
        "query": (str, [query for query, hits in zip(queries, results, strict=True) for _ in hits]),
        "rank": (int, [rank for hits in results for rank in range(1, len(hits) + 1)]),
        "score": (float, [hit.score for hits in results for hit in hits]),
    }


def _label_column(labels: Any, columns: list[str]) -> str:
    from ..retrieval.index_rows import named

    if not isinstance(labels, str) or (found := named(labels, columns)) is None:
        raise StsError(f"the labels must be one of the index's columns: {listing(columns)}")
    return found


def _listed(labels: Any, count: int) -> list[Any]:
    if isinstance(labels, str) or not hasattr(labels, "__len__") or len(labels) != count:
        raise StsError(f"labels must be a column of a frame or an index, or a list of {count:,}, one for each text")
    return list(labels)
