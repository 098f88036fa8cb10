"""The best texts of a collection for each query, or the label that they teach."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from ..errors import StsError
from ..retrieval.hits import best_rows
from ..retrieval.index import Index
from ..retrieval.ranker import Ranker
from ..scoring.collection import Collection
from ..scoring.inputs import report_flags
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..tables.frames import Added, AnyFrame, Chosen, Frame, FrameT, texts_of
from .route import Label, Router, label_columns

Queries = AnyFrame | Iterable[str]
Labels = str | int | Iterable[object]
_HITS = 5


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
    column: Chosen
    query_column: Chosen
    min_score: float | None
    min_confidence: float | None
    exact: bool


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
    column: Chosen = None,
    query_column: Chosen = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    exact: bool = False,
    labels: Any = None,
) -> Any:
    """The best `k` texts for each query, best first: 5 by default. Empty and unreadable texts match nothing.

    A list of texts gives lists of `Hit`, and an `Index` lists of `IndexHit`. A frame gives its matching rows.
    `exact` scores every row; with `min_score` and no `k`, it gives all that reach that score.
    With `labels`, a column's name or a label for each text, each query gets a `Label` from a classifier of the texts;
    a frame of queries gets those as columns.
    """
    if k is not None and k < 1:
        raise StsError(f"k must be at least 1, not {k}")
    check_threshold(min_score)
    if labels is None and min_confidence is not None:
        raise StsError("a minimum confidence goes with labels; for hits, give a minimum score")
    asking, queries = texts_of(queries, "queries", query_column, "query_column")
    frame = rows = None
    if not isinstance(texts, Index):
        frame, texts = texts_of(texts, "texts", column, "column")
        scorer = scorer or Scorer.from_pretrained()
    elif column is not None:
        raise StsError("an index has its own text column, so none can be chosen")

    if labels is not None:
        routed = _router(scorer, texts, frame, labels).route(queries, k, min_score, min_confidence)
        return asking.result(None, label_columns(routed)) if asking else routed
    if k is None and not (exact and min_score is not None):
        k = _HITS
    if isinstance(texts, Index):
        contents, scorer = texts.snapshot(scorer)
        asked = Collection(scorer, queries)
        report_flags(asked.flags, "queries")
        pairs = best_rows(Ranker.of_index(scorer, asked, queries, contents), k, min_score or 0, exact=exact)
        rows = contents.rows(pairs.found)
        # From here on, the rows that were found stand for the collection.
        pairs = pairs._replace(found=np.arange(len(rows)))
        texts = [row.text for row in rows]
    else:
        assert scorer is not None
        pairs = best_rows(Ranker.of_texts(scorer, queries, texts), k, min_score or 0, exact=exact)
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


def _router(scorer: Scorer | None, texts: Index | list[str], frame: Frame | None, labels: Any) -> Router:
    if isinstance(texts, Index):
        return Router.of_index(scorer, texts, labels if isinstance(labels, str) else "")
    if frame and isinstance(labels, str | int):
        labels = frame.cells(labels)
    if isinstance(labels, str) or not hasattr(labels, "__len__") or len(labels) != len(texts):
        raise StsError(
            f"labels must be a column of a frame or an index, or a list of {len(texts):,}, one for each text"
        )
    assert scorer is not None
    return Router.of_texts(scorer, texts, list(labels))
