"""Finding the texts that repeat earlier ones, and those that may."""

from collections.abc import Iterable
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from ...errors import StsError
from ...retrieval.index import Index
from ...retrieval.index_file import Contents, IndexRow
from ...retrieval.ragged import Buckets
from ...retrieval.ranker import Ranker
from ...scoring.collection import Collection
from ...scoring.inputs import report_flags
from ...scoring.scorer import Scorer
from ...tables.frames import FrameT, texts_of
from .grouping import Grouping
from .result import Duplicates, links_of, no_links
from .rule import Rule

_INDEX_DEPTH = 16


class _Options(TypedDict, total=False):
    min_same: float | None
    scorer: Scorer | None
    column: str | int | None
    topics: bool
    any_order: bool


@overload
def dedupe(
    texts: Index, min_score: float | None = None, *, against: Index | None = None, **options: Unpack[_Options]
) -> Duplicates[IndexRow, IndexRow]: ...
@overload
def dedupe(
    texts: FrameT, min_score: float | None = None, *, against: Index | None = None, **options: Unpack[_Options]
) -> FrameT: ...
@overload
def dedupe(
    texts: Iterable[str], min_score: float | None = None, **options: Unpack[_Options]
) -> Duplicates[int, int]: ...
@overload
def dedupe(
    texts: Iterable[str], min_score: float | None = None, *, against: Index | None, **options: Unpack[_Options]
) -> Duplicates[int | IndexRow, int]: ...
def dedupe(
    texts: Any,
    min_score: float | None = None,
    *,
    min_same: float | None = None,
    scorer: Scorer | None = None,
    column: str | int | None = None,
    against: Index | None = None,
    topics: bool = False,
    any_order: bool = False,
) -> Any:
    """Drop the texts that surely repeat an earlier one, and mark those that likely do. `min_same` moves the line.

    With `min_score` or `topics` the score decides instead, and `topics` also groups texts whose facts differ.
    A group keeps its earliest text or, with `any_order`, the one that sorts first. The rows of `against` come before
    all others. A list gives `Duplicates` of positions, and an `Index` of its rows. A frame gives itself, marked.
    """
    rule = Rule.of(min_score, min_same, topics)
    if against is not None and not isinstance(against, Index):
        raise StsError(f"against must be an Index, not {type(against).__name__}")
    rows = None
    if isinstance(texts, Index):
        rows, scorer = texts.snapshot(scorer)
        texts = rows.texts.take()
    frame, texts = texts_of(texts, "texts", column, "column")
    found = find_duplicates(texts, rule, scorer, against, any_order, rows)
    return frame.result(None, found.columns(range(len(texts)))) if frame else found


def find_duplicates(
    texts: list[str],
    rule: Rule,
    scorer: Scorer | None,
    against: Index | None = None,
    any_order: bool = False,
    rows: Contents | None = None,
) -> Duplicates[Any, Any]:
    """The result names the texts by their positions, or as the `rows` of the index that they are from."""
    index, scorer = (None, scorer or Scorer.from_pretrained()) if against is None else against.snapshot(scorer)
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64) if any_order else np.arange(len(texts))
    texts = [texts[row] for row in order.tolist()] if any_order else texts
    items = Collection(scorer, texts)
    report_flags(items.flags[np.argsort(order)], "texts")

    links = no_links(len(items))
    free = np.ones(len(items), dtype=bool)
    stored = None
    if index is not None:
        ranker = Ranker.of_index(scorer, items, texts, index)
        best = ranker.entries(1, judge=rule.strength, depth=_INDEX_DEPTH)
        best = best.take(best.scores >= 0)
        verdicts = rule.judge(*ranker.read(best.queries, best.found))
        entries, places = np.unique(best.found, return_inverse=True)
        stored = index.rows(index.items.firsts(entries))
        links[best.queries] = links_of(len(items) + places, verdicts)
        free[best.queries[verdicts.repeats]] = False
    copies = Buckets.of(items.item_of)
    Grouping(items, copies.first_of(texts), rule, links, free).run()

    # From items to rows. The copies of a kept item repeat its first row; those of another share its link.
    leading = order[copies.firsts()]
    row_of = np.concatenate([leading, len(texts) + np.arange(len(stored or ())), [-1]])
    links["match"] = row_of[links["match"]]
    repeated = np.flatnonzero(free & (copies.sizes > 1))
    of_copies = links.copy()
    of_copies[repeated] = links_of(leading[repeated], rule.judge(items, repeated, repeated))
    of_rows = no_links(len(texts))
    of_rows[order[copies.members]] = np.repeat(of_copies, copies.sizes)
    of_rows[leading] = links
    return Duplicates(rule, of_rows, range(len(texts)) if rows is None else rows, stored)
