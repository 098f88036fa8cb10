"""Matching the rows of two tables by meaning."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..retrieval.ragged import ranks
from ..retrieval.ranker import Pairs, Ranker
from ..scoring.inputs import checked_texts
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..tables.frames import Frame, Own

_CHOICES, _ROUNDS = 16, 8
"""For one-to-one, a left row has this many right rows to choose from, and this many tries if others take them all."""


class Match(NamedTuple):
    left: int
    right: int | None
    """None if the left row is unmatched."""
    score: float | None
    runner_up: float | None
    """The best score of the right rows that the left row did not get here or in a better match."""


class Side(NamedTuple):
    texts: list[str]
    keys: list[tuple[str, ...]] | None = None

    @classmethod
    def of(cls, texts: Callable[[Any], Sequence[str]], on: Sequence[Any], equal: Sequence[Sequence[Any]]) -> "Side":
        """`texts` gives a column that `on` names. `equal` holds the cells of the columns that must be equal."""
        joined = [" ".join(filter(None, cells)) for cells in zip(*map(texts, dict.fromkeys(on)), strict=True)]
        if not equal:
            return cls(joined)
        from ..retrieval.index_rows import id_text

        return cls(joined, [tuple(id_text(cell).casefold() for cell in cells) for cells in zip(*equal, strict=True)])


def join(
    left: Any,
    right: Any,
    *,
    on: Any = None,
    equal: Any = None,
    min_score: float | None = None,
    k: int = 1,
    one_to_one: bool = False,
    scorer: Scorer | None = None,
) -> Any:
    """Each left row with its `k` best right rows. Lists give `Match`es; frames give a frame of the left one's kind.

    `on` names the text columns, and `equal` those that must be equal. Each is a name that both frames have, a tuple
    of the left name and the right, or a list of such. A left row with nothing at `min_score` stays, unmatched.
    """
    lefts, rights = Frame.of(left, "left"), Frame.of(right, "right")
    if lefts and rights:
        named, equals = _column_pairs(on, "on"), _column_pairs(equal, "equal")
        sides = [
            Side.of(
                frame.texts,
                [pair[place] for pair in named] or [frame.text_column(None, "on")],
                [frame.cells(pair[place]) for pair in equals],
            )
            for place, frame in enumerate((lefts, rights))
        ]
    elif lefts or rights or on is not None or equal is not None:
        raise StsError("join takes two frames, or else two lists of texts and no names of columns")
    else:
        sides = [Side(checked_texts(left, "left")), Side(checked_texts(right, "right"))]
    found = matches(sides[0], sides[1], min_score, k, one_to_one, scorer)
    if not (lefts and rights):
        return found
    rows, others = positions(found)
    return lefts.result(rows, marks(found, k), (rights, others))


def _column_pairs(names: Any, argument: str) -> list[tuple[Any, Any]]:
    listed = [] if names is None else names if isinstance(names, list) else [names]
    pairs = [tuple(each) if isinstance(each, tuple | list) else (each, each) for each in listed]
    if any(len(pair) != 2 for pair in pairs):
        raise StsError(f"{argument} takes a column's name, a tuple of a left and a right name, or a list of those")
    return pairs


def matches(
    left: Side, right: Side, min_score: float | None, k: int, one_to_one: bool, scorer: Scorer | None
) -> list[Match]:
    check_threshold(min_score)
    if k < 1 or (k > 1 and one_to_one):
        raise StsError(f"k must be {'1 when the join is one-to-one' if one_to_one else 'at least 1'}, not {k}")
    scorer, least, names = scorer or Scorer.from_pretrained(), min_score or 0.0, ("left rows", "right rows")
    ranker = Ranker(scorer, left.texts, right.texts, keys=_keys(left, right), names=names)
    if one_to_one:
        ranked, chosen = _one_to_one(ranker, least)
    else:
        ranked = ranker.rows(k + 1)
        chosen = ranked.take((ranks(ranked.queries) < k) & (ranked.scores >= least))
    bounds = np.arange(len(left.texts) + 1)
    firsts, starts = ranked.queries.searchsorted(bounds).tolist(), chosen.queries.searchsorted(bounds).tolist()
    options, picks = (list(zip(each.found.tolist(), each.scores.tolist(), strict=True)) for each in (ranked, chosen))
    result = []
    for row in range(len(left.texts)):
        rest = dict(options[firsts[row] : firsts[row + 1]])
        for found, score in picks[starts[row] : starts[row + 1]] or [(None, None)]:
            rest.pop(found, None)
            result.append(Match(row, found, score, next(iter(rest.values()), None)))
    return result


def _keys(left: Side, right: Side) -> tuple[np.ndarray, np.ndarray] | None:
    """As in SQL, an empty cell equals nothing."""
    if left.keys is None or right.keys is None:
        return None
    numbers: dict[tuple[str, ...], int] = {}
    lefts, rights = (
        np.array([numbers.setdefault(key, len(numbers)) if all(key) else -1 for key in keys], dtype=np.int64)
        for keys in (left.keys, right.keys)
    )
    return lefts, rights


def _one_to_one(ranker: Ranker, least: float) -> tuple[Pairs, Pairs]:
    """Each left row's best two right rows, and the pairs made by serving the highest scores first."""
    asked, stored = ranker.asked, ranker.stored
    lefts, rights = asked.sizes.tolist(), stored.sizes.tolist()  # the rows of each entry that are still free
    pairs = ranker.entries(np.arange(len(lefts)), _CHOICES)
    ranked, parts = pairs.of_rows(asked, stored, 2), []
    for tries_left in reversed(range(_ROUNDS)):
        pairs = pairs.take(pairs.scores >= least)
        by_score = pairs.take(np.argsort(-pairs.scores, kind="stable"))
        for a, b, score in zip(*(each.tolist() for each in by_score), strict=True):
            if count := min(lefts[a], rights[b]):
                rows = asked.members[asked.starts[a + 1] - lefts[a] :][:count]
                others = stored.members[stored.starts[b + 1] - rights[b] :][:count]
                parts.append(Pairs(rows, others, np.full(count, score, dtype=np.float32)))
                lefts[a], rights[b] = lefts[a] - count, rights[b] - count
        outbid = np.flatnonzero((np.bincount(pairs.queries, minlength=len(lefts)) == _CHOICES) & (np.array(lefts) > 0))
        if not (tries_left and len(outbid) and any(rights)):
            break
        pairs = ranker.entries(outbid, _CHOICES, np.array(rights) > 0)
    return ranked, Pairs.joined(parts).best(1)


def positions(found: Sequence[Match]) -> tuple[np.ndarray, np.ndarray]:
    """The left rows, and the right rows or -1."""
    rights = [-1 if match.right is None else match.right for match in found]
    return np.array([match.left for match in found], dtype=np.int64), np.array(rights, dtype=np.int64)


def marks(found: Sequence[Match], k: int) -> Own:
    own: Own = {
        "matched": (bool, [match.right is not None for match in found]),
        "score": (float, [match.score for match in found]),
        "runner_up": (float, [match.runner_up for match in found]),
    }
    return own | {"rank": (int, (ranks(positions(found)[0]) + 1).tolist())} if k > 1 else own
