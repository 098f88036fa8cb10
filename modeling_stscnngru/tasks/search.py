"""The best texts of a collection for each query, or the label that they teach."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack, overload

from ..errors import StsError
from ..retrieval import index_encoding
from ..retrieval.document_hits import Places, best_hits
from ..retrieval.documents import check_lengths, long_texts
from ..retrieval.hits import best_rows
from ..retrieval.index import Index
from ..retrieval.pairing import Place
from ..retrieval.ranker import Ranker
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..tables.frames import Added, AnyFrame, Chosen, Frame, FrameT, texts_of
from .route import Label, Router, label_columns

Queries = AnyFrame | Iterable[str]
Labels = str | int | Iterable[object]
_HITS = 5
PLACE = {"passage": str, "start": int, "end": int, "query_start": int, "query_end": int}
"""The fields that say where a hit matches."""


class Hit(NamedTuple):
    position: int
    """In the collection."""
    text: str
    score: float
    passage: str | None = None
    """The part that matches, `text[start:end]`, if the text or the query was read as passages."""
    start: int | None = None
    end: int | None = None
    query_start: int | None = None
    query_end: int | None = None


class IndexHit(NamedTuple):
    id: Any
    text: str
    score: float
    columns: dict[str, Any]
    passage: str | None = None
    start: int | None = None
    end: int | None = None
    query_start: int | None = None
    query_end: int | None = None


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
    """The best `k` texts for each query, best first: 5 by default. Empty texts match nothing.

    Nor do unreadable ones, under a model that does not read spelling. Where a text or a query is long, the hit has the
    passage that matches and its place.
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
    check_lengths(queries, "queries")
    places: Places = {}
    if isinstance(texts, Index):
        contents, scorer = texts.snapshot(scorer, whole=True)
        pairs, places = best_hits(scorer, queries, contents, k, min_score or 0, exact=exact)
        rows = iter(contents.rows(pairs.found))
    else:
        assert scorer is not None
        check_lengths(texts, "texts")
        if long_texts(scorer, queries).any() or long_texts(scorer, texts).any():
            contents = index_encoding.of_texts(scorer, texts)
            pairs, places = best_hits(scorer, queries, contents, k, min_score or 0, exact=exact)
        else:
            pairs = best_rows(Ranker.of_texts(scorer, queries, texts), k, min_score or 0, exact=exact)
    results: list[list[Hit | IndexHit]] = [[] for _ in queries]
    for query, found, score in zip(*(each.tolist() for each in pairs), strict=True):
        row = next(rows) if rows else None
        hit = IndexHit(row.id, row.text, score, row.columns) if row else Hit(found, texts[found], score)
        results[query].append(_placed(hit, places[query, found]) if places and (query, found) in places else hit)
    return frame.result(pairs.found, hit_columns(queries, results)) if frame else results


def _placed(hit: Hit | IndexHit, place: Place) -> Hit | IndexHit:
    start, end = place.found if hit.text == place.text else (0, len(hit.text))
    first, last = place.query
    return hit._replace(passage=hit.text[start:end], start=start, end=end, query_start=first, query_end=last)


def hit_columns(queries: list[str], results: Sequence[Sequence[Hit | IndexHit]]) -> Added:
    """With those of `PLACE` if any hit has one."""
    every = [hit for hits in results for hit in hits]
    placed = PLACE if any(hit.passage is not None for hit in every) else {}
    return {
        "query": (str, [query for query, hits in zip(queries, results, strict=True) for _ in hits]),
        "rank": (int, [rank for hits in results for rank in range(1, len(hits) + 1)]),
        "score": (float, [hit.score for hit in every]),
        **{name: (kind, [getattr(hit, name) for hit in every]) for name, kind in placed.items()},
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
