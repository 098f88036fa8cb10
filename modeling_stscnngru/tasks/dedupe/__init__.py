"""Finding the texts that repeat earlier ones, and those that may."""

import os
from collections.abc import Iterable
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from ...ragged import Buckets
from ...retrieval.index import Index
from ...retrieval.index_contents import Contents, IndexRow
from ...retrieval.ranker import ItemPairs, Ranker
from ...scoring.documents import Shared, reads_passages
from ...scoring.inputs import place_of, report_flags
from ...scoring.results import CUT
from ...scoring.scorer import Scorer
from ...storage import PathLike
from ...tables.frames import AnyFrame, Chosen, FrameT, texts_of
from ...text.passages import MAX_CHARS, check_length, longer_than
from ..review import Paths, Review
from .decided import SIDES, Decided, questions
from .documents import LEAST_BYTES, document_links
from .grouping import Grouping
from .result import Duplicates, links_of, no_links
from .rows import Rows
from .rule import Rule

_INDEX_DEPTH = 16
Earlier = Index | AnyFrame | PathLike | Iterable[str]


class _Options(TypedDict, total=False):
    min_same: float | None
    scorer: Scorer | None
    column: Chosen
    topics: bool
    any_order: bool
    review: PathLike | None
    decisions: Paths


@overload
def dedupe(
    texts: Index, min_score: float | None = None, *, against: Earlier | None = None, **options: Unpack[_Options]
) -> Duplicates[IndexRow, IndexRow]: ...
@overload
def dedupe(
    texts: FrameT, min_score: float | None = None, *, against: Earlier | None = None, **options: Unpack[_Options]
) -> FrameT: ...
@overload
def dedupe(
    texts: Iterable[str], min_score: float | None = None, **options: Unpack[_Options]
) -> Duplicates[int, int]: ...
@overload
def dedupe(
    texts: Iterable[str], min_score: float | None = None, *, against: Earlier | None, **options: Unpack[_Options]
) -> Duplicates[int | IndexRow, int]: ...
def dedupe(
    texts: Any,
    min_score: float | None = None,
    *,
    min_same: float | None = None,
    scorer: Scorer | None = None,
    column: Chosen = None,
    against: Earlier | None = None,
    topics: bool = False,
    any_order: bool = False,
    review: PathLike | None = None,
    decisions: Paths = None,
) -> Any:
    """Drop the texts that surely repeat an earlier one, and mark those that likely do. `min_same` moves the line.

    With `min_score` or `topics` the score decides instead, and `topics` also groups texts whose facts differ.
    A group keeps its earliest text or, with `any_order`, the one that sorts first. The rows of `against` come before
    all others. A list gives `Duplicates` of positions, and an `Index` of its rows. A frame gives itself, marked.
    The likely repeats are written to `review`, and the verdicts in such a file are read back from `decisions`.
    """
    rule = Rule.of(min_score, min_same, topics)
    person = Review(review, decisions, [against] if isinstance(against, str | os.PathLike) else [])
    rows = None
    if isinstance(texts, Index):
        rows, scorer = texts.snapshot(scorer)
        texts = rows.texts.take()
    frame, texts = texts_of(texts, "texts", column, "column")
    if against is not None and not isinstance(against, Index):
        against = Index.build(_earlier_texts(against, column), scorer=scorer, passages=False)
    earlier, scorer = (None, scorer or Scorer.from_pretrained()) if against is None else against.snapshot(scorer)
    found = find_duplicates(texts, rule, scorer, earlier, any_order, rows)
    if person.decisions:
        found = Decided(found, texts, person.decisions, scorer, earlier, any_order)
    person.ask(questions(found, found.is_likely, texts, range(len(texts))), SIDES)
    return frame.result(None, found.columns(range(len(texts)))) if frame else found


def _earlier_texts(against: Any, column: Chosen) -> list[str]:
    if isinstance(against, str | os.PathLike):
        from ...sources import load_table
        from ...tables.reader import ReadOptions
        from ...tables.table import TEXT

        names = [column] if isinstance(column, str | int) else column or ()
        return load_table(against, TEXT.choosing(list(map(str, names))), ReadOptions()).texts
    return texts_of(against, "against", None if isinstance(against, list | tuple) else column, "column")[1]


def find_duplicates(
    texts: list[str],
    rule: Rule,
    scorer: Scorer,
    index: Contents | None = None,
    any_order: bool = False,
    rows: Contents | None = None,
) -> Duplicates[Any, Any]:
    """The result names the texts by their positions, or as the `rows` of the index that they are from."""
    if max(map(len, texts), default=0) > MAX_CHARS:
        row = max(range(len(texts)), key=lambda row: len(texts[row]))
        check_length(texts[row], f"the text at {place_of('texts')(row)}")
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64) if any_order else np.arange(len(texts))
    texts = [texts[row] for row in order.tolist()] if any_order else texts
    items = Rows(scorer, texts)
    report_flags(items.flags[np.argsort(order)] & ~(CUT * reads_passages(scorer.runner)), "texts")

    links = no_links(len(items))
    free = np.ones(len(items), dtype=bool)
    copies = Buckets.of(items.item_of)
    distinct = copies.first_of(texts)
    if index is not None:
        _link_stored(scorer, items, texts, index, rule, links, free)
    shared = _link_documents(scorer, items, distinct, index, rule, links, free)
    short = free & ~items.is_long
    before = dict(zip(shared, links["match"][list(shared)].tolist(), strict=True))
    Grouping(items, distinct, rule, links, short).run()
    shared = {item: each for item, each in shared.items() if links["match"][item] == before[item]}
    free = np.where(items.is_long, free, short)
    stored = None
    if index is not None:  # from all of its entries to those that were matched
        matched = links["match"] >= len(items)
        entries, places = np.unique(links["match"][matched] - len(items), return_inverse=True)
        stored = index.rows(index.items.firsts(entries))
        links["match"][matched] = len(items) + places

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
    by_row = None
    if shared or items.is_long.any():
        by_row = {}
        for row, item in zip(order.tolist(), items.item_of.tolist(), strict=True):
            if item >= 0 and free[item] and items.is_long[item] and row != leading[item]:
                by_row[row] = Shared((1.0, 1.0), None, None)
            elif item in shared and (row == leading[item] or not free[item]):
                by_row[row] = shared[item]
    return Duplicates(rule, of_rows, range(len(texts)) if rows is None else rows, stored, by_row)


def _link_stored(
    scorer: Scorer, items: Rows, texts: list[str], index: Contents, rule: Rule, links: np.ndarray, free: np.ndarray
) -> None:
    """Link short items to entries of the index, which are numbered after the items."""
    ranker = Ranker.of_index(scorer, items, texts, index)

    def read(asking: np.ndarray, found: np.ndarray) -> ItemPairs:
        (lefts, firsts), (rights, seconds) = (np.unique(each, return_inverse=True) for each in (asking, found))
        candidates = index.texts.take(index.items.firsts(rights))
        both = Rows(scorer, [*(ranker.queries[query] for query in lefts.tolist()), *candidates])
        return both, both.item_of[firsts], both.item_of[len(lefts) + seconds]

    ranker.read = read
    best = ranker.entries(1, np.flatnonzero(~items.is_long), judge=rule.strength, depth=_INDEX_DEPTH)
    best = best.take(best.scores >= 0)
    verdicts = rule.judge(*read(best.queries, best.found))
    links[best.queries] = links_of(len(items) + best.found, verdicts)
    free[best.queries[verdicts.repeats]] = False


def _link_documents(
    scorer: Scorer,
    items: Rows,
    texts: list[str],
    index: Contents | None,
    rule: Rule,
    links: np.ndarray,
    free: np.ndarray,
) -> dict[int, Shared]:
    """Link the pairs of which one is long. Returns what each linked item shares with its match."""
    own = np.flatnonzero(free & longer_than(texts, LEAST_BYTES))
    earlier = index.texts.take(index.items.firsts()) if index is not None and len(own) else []
    entries = np.flatnonzero(longer_than(earlier, LEAST_BYTES))
    documents = [*(earlier[entry] for entry in entries.tolist()), *(texts[item] for item in own.tolist())]
    if not longer_than(documents).any():
        return {}
    numbers = np.concatenate([len(items) + entries, own]).tolist()
    shared: dict[int, Shared] = {}
    for text, link in document_links(scorer, documents, rule, len(entries)):
        item = numbers[text]
        if link.repeats or link.same >= links["same"][item]:
            links[item] = numbers[link.match], link.score, link.same
            free[item] = not link.repeats
            shared |= {item: link.shared} if link.shared else {}
    return shared
