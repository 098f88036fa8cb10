"""The pairs of rows worth comparing, and what the model says of them.

This is the costly step. A left row's pairs depend on no other left row, so the left table may be taken in parts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...retrieval.ranker import Ranker
from ...scoring.collection import Collection
from ...scoring.inputs import report_flags
from ...scoring.scorer import Scorer
from .columns import main_column

_DEPTH = 16
"""The candidates of a left row by meaning, and as many by spelling."""
_NAMESAKES = 4
"""The right rows taken of those that share the main column's text. The whole rows' texts find the others."""


class JoinTable(NamedTuple):
    columns: list[list[str]]
    keys: list[tuple[str, ...]]
    """Each row's cells that must be equal."""

    @classmethod
    def of(cls, on: Sequence[Sequence[Sequence[str]]], equal: Sequence[Sequence[Any]] = ()) -> "JoinTable":
        """Each of `on` holds the table's columns that are compared as one."""
        from ...tables.cells import id_text

        columns = list(map(_joined, on))
        keys = [tuple(id_text(cell).casefold() for cell in cells) for cells in zip(*equal, strict=True)]
        return cls(columns, keys if equal else [()] * len(columns[0]))

    @property
    def texts(self) -> list[str]:
        return _joined(self.columns)

    def originals(self) -> np.ndarray:
        """For each row, the first that has the same cells."""
        first: dict[object, int] = {}
        rows = enumerate(zip(self.keys, *self.columns, strict=True))
        return np.array([first.setdefault(cells, row) for row, cells in rows], dtype=np.int64)


def _joined(columns: Sequence[Sequence[str]]) -> list[str]:
    return [" ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


class Pairs(NamedTuple):
    """In order of left row. The first of some copies stands for them all."""

    left: np.ndarray
    right: np.ndarray
    score: np.ndarray
    """Of the whole rows."""
    scores: np.ndarray
    """(pairs, columns), NaN where a cell is empty."""
    same: np.ndarray
    """This and the next are of the main column."""
    same_facts: np.ndarray

    def take(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(each[chosen] for each in self))


def find_pairs(left: JoinTable, right: JoinTable, k: int, scorer: Scorer) -> tuple[Pairs, np.ndarray]:
    """Also, for each right row, the first that is read alike and has its keys; -1 if it can match nothing."""
    depth = max(_DEPTH, 2 * k)
    main = main_column(right.columns)
    left_keys, right_keys = _keys(left, right)
    left_keys[left.originals() != np.arange(len(left_keys))] = -1
    count = len(right_keys)
    whole = Collection(scorer, [*right.texts, *left.texts])
    report_flags(whole.flags[:count], "right rows")
    report_flags(whole.flags[count:], "left rows")
    ranker = Ranker.of_items(whole, left.texts, right.texts, (left_keys, right_keys))
    originals = np.append(ranker.stored.firsts(), -1)[ranker.stored.labels(count)]
    found = [ranker.near(depth, 1)]
    columns = [whole]
    if len(left.columns) > 1:
        columns = [Collection(scorer, [*b, *a]) for a, b in zip(left.columns, right.columns, strict=True)]
        right_keys[originals != np.arange(count)] = -1
        ranker = Ranker.of_items(columns[main], left.columns[main], right.columns[main], (left_keys, right_keys))
        found.append(ranker.near(depth, _NAMESAKES))
    lefts, rights = np.divmod(np.unique(np.concatenate([a * count + b for a, b in found])), max(count, 1))
    judged = [_judged(items, count + lefts, rights, place == main) for place, items in enumerate(columns)]
    score = (judged[0] if len(columns) == 1 else _judged(whole, count + lefts, rights, False))[0]
    scores = np.stack([each[0] for each in judged], 1)
    return Pairs(lefts, rights, score, scores, judged[main][1], judged[main][2]), originals


def _judged(items: Collection, lefts: np.ndarray, rights: np.ndarray, fully: bool) -> np.ndarray:
    """Scores; and if `fully`, `same` and whether the facts agree. A pair that recurs is scored once."""
    firsts, seconds = items.item_of[lefts], items.item_of[rights]
    usable = (firsts >= 0) & (seconds >= 0)
    distinct, slots = np.unique(firsts[usable] << 32 | seconds[usable], return_inverse=True)
    a, b = distinct >> 32, distinct & 0xFFFFFFFF
    if fully:
        scores, same = items.compare(a, b)
        values = [scores, np.where(a == b, 1, same), items.fact_keys[a] == items.fact_keys[b]]
    else:
        values = [items.score(a, b)]
    result = np.full((len(values), len(lefts)), np.nan, dtype=np.float32)
    result[:, usable] = np.array(values)[:, slots]
    return result


def _keys(left: JoinTable, right: JoinTable) -> tuple[np.ndarray, np.ndarray]:
    """As in SQL, an empty cell equals nothing."""
    numbers: dict[tuple[str, ...], int] = {}
    lefts, rights = (
        np.array([numbers.setdefault(key, len(numbers)) if all(key) else -1 for key in keys], dtype=np.int64)
        for keys in (left.keys, right.keys)
    )
    return lefts, rights
