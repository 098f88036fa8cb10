"""Matching the rows of two tables by meaning."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from ..errors import StsError
from ..retrieval.ragged import ranks
from ..retrieval.ranker import Candidates, Ranker
from ..scoring.inputs import checked_texts
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..tables.frames import Added, AnyFrame, Frame, FrameT

Names = str | int | Sequence[str | int | Sequence[str | int]] | None
_CHOICES = 16
"""For one-to-one, the right rows that a left row has to choose from."""
_ROUNDS = 8
"""Its tries, if others take them all."""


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
    def of(cls, on: Sequence[Sequence[str]], equal: Sequence[Sequence[Any]]) -> "Side":
        """From the columns that hold the text, and those that must be equal."""
        joined = [" ".join(filter(None, cells)) for cells in zip(*on, strict=True)]
        if not equal:
            return cls(joined)
        from ..tables.cells import id_text

        return cls(joined, [tuple(id_text(cell).casefold() for cell in cells) for cells in zip(*equal, strict=True)])


class _Options(TypedDict, total=False):
    min_score: float | None
    k: int
    one_to_one: bool
    scorer: Scorer | None


@overload
def join(
    left: FrameT, right: AnyFrame, *, on: Names = None, equal: Names = None, **options: Unpack[_Options]
) -> FrameT: ...
@overload
def join(left: Iterable[str], right: Iterable[str], **options: Unpack[_Options]) -> list[Match]: ...
def join(
    left: Any,
    right: Any,
    *,
    on: Names = None,
    equal: Names = None,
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
        sides = []
        for place, frame in enumerate((lefts, rights)):
            columns = dict.fromkeys(pair[place] for pair in named) or [frame.text_column(None, "on")]
            sides.append(Side.of(list(map(frame.texts, columns)), [frame.cells(pair[place]) for pair in equals]))
    elif lefts or rights or on is not None or equal is not None:
        raise StsError("join takes two frames, or else two lists of texts and no names of columns")
    else:
        sides = [Side(checked_texts(left, "left")), Side(checked_texts(right, "right"))]
    found = matches(sides[0], sides[1], min_score, k, one_to_one, scorer)
    if not (lefts and rights):
        return found
    rows, others = positions(found)
    return lefts.result(rows, match_columns(found, k), (rights, others))


def _column_pairs(names: Names, argument: str) -> list[tuple[Any, Any]]:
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
    least = min_score or 0.0
    names = ("left rows", "right rows")
    ranker = Ranker.of_texts(scorer or Scorer.from_pretrained(), left.texts, right.texts, _keys(left, right), names)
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


def _one_to_one(ranker: Ranker, least: float) -> tuple[Candidates, Candidates]:
    """Each left row's best two right rows, and the pairs made by serving the highest scores first."""
    asked, stored = ranker.asked, ranker.stored
    lefts, rights = asked.sizes.tolist(), stored.sizes.tolist()  # the rows of each entry that are still free
    pairs = ranker.entries(_CHOICES)
    ranked = pairs.of_rows(asked, stored, 2)
    parts = []
    for tries_left in reversed(range(_ROUNDS)):
        pairs = pairs.take(pairs.scores >= least)
        by_score = pairs.take(np.argsort(-pairs.scores, kind="stable"))
        for a, b, score in zip(*(each.tolist() for each in by_score), strict=True):
            if count := min(lefts[a], rights[b]):
                rows = asked.members[asked.starts[a + 1] - lefts[a] :][:count]
                others = stored.members[stored.starts[b + 1] - rights[b] :][:count]
                parts.append(Candidates(rows, others, np.full(count, score, dtype=np.float32)))
                lefts[a], rights[b] = lefts[a] - count, rights[b] - count
        outbid = np.flatnonzero((np.bincount(pairs.queries, minlength=len(lefts)) == _CHOICES) & (np.array(lefts) > 0))
        if not (tries_left and len(outbid) and any(rights)):
            break
        pairs = ranker.entries(_CHOICES, outbid, alive=np.array(rights) > 0)
    return ranked, Candidates.joined(parts).best(1)


def positions(found: Sequence[Match]) -> tuple[np.ndarray, np.ndarray]:
    """The left rows, and the right rows or -1."""
    rights = [-1 if match.right is None else match.right for match in found]
    return np.array([match.left for match in found], dtype=np.int64), np.array(rights, dtype=np.int64)


def match_columns(found: Sequence[Match], k: int) -> Added:
    own: Added = {
        "matched": (bool, [match.right is not None for match in found]),
        "score": (float, [match.score for match in found]),
        "runner_up": (float, [match.runner_up for match in found]),
    }
    return own | {"rank": (int, (ranks(positions(found)[0]) + 1).tolist())} if k > 1 else own
