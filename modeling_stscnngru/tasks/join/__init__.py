"""Matching the rows of two tables, with a confidence for each."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TypedDict, Unpack, overload

from ...errors import StsError
from ...scoring.inputs import checked_texts
from ...scoring.scorer import Scorer
from ...storage import PathLike
from ...tables.frames import AnyFrame, Frame, FrameT
from ..review import Paths, Review
from .candidates import JoinTable, find_pairs
from .decided import decided
from .decision import SIDES, JoinRule, Match, Shortlist, choose, match_columns, positions, questions

Names = str | int | Sequence[str | int | Sequence[str | int]] | None


class _Options(TypedDict, total=False):
    min_score: float | None
    min_confidence: float | None
    k: int
    one_to_one: bool
    scorer: Scorer | None
    review: PathLike | None
    decisions: Paths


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
    min_confidence: float | None = None,
    k: int = 1,
    one_to_one: bool = False,
    scorer: Scorer | None = None,
    review: PathLike | None = None,
    decisions: Paths = None,
) -> Any:
    """Each left row with its `k` best right rows. Lists give `Match`es; frames give a frame of the left one's kind.

    `on` names the columns to compare, and `equal` those that must be equal. Each is a name both frames have, a tuple
    of the left name and the right, or a list of such. Rows match by confidence, or by `min_score` if given.
    The doubtful pairs are written to `review`, and the verdicts in such a file are read back from `decisions`.
    """
    rule = JoinRule(min_score, k, one_to_one, min_confidence).checked()
    person = Review(review, decisions)
    lefts, rights = Frame.of(left, "left"), Frame.of(right, "right")
    if lefts and rights:
        named = _column_pairs(on, "on") or [(lefts.text_column(None, "on"), rights.text_column(None, "on"))]
        groups = grouped(named)
        sides = [
            JoinTable.of(
                [list(map(frame.texts, group[place])) for group in groups],
                [frame.cells(pair[place]) for pair in _column_pairs(equal, "equal")],
            )
            for place, frame in enumerate((lefts, rights))
        ]
    elif lefts or rights or on is not None or equal is not None:
        raise StsError("join takes two frames, or else two lists of texts and no names of columns")
    else:
        sides = [JoinTable.of([[checked_texts(left, "left")]]), JoinTable.of([[checked_texts(right, "right")]])]
    scorer = scorer or Scorer.from_pretrained()
    found = decided(sides[0], sides[1], candidates_of(sides[0], sides[1], k, scorer), rule, person.decisions, scorer)
    person.ask(questions(found, "review", sides, [range(len(side.keys)) for side in sides]), SIDES)
    if not (lefts and rights):
        return found
    rows, others = positions(found)
    return lefts.result(rows, match_columns(found, k, [str(group[0][0]) for group in groups]), (rights, others))


def candidates_of(left: JoinTable, right: JoinTable, k: int, scorer: Scorer) -> Shortlist:
    return Shortlist.of(left, right, *find_pairs(left, right, k, scorer))


def matches(left: JoinTable, right: JoinTable, rule: JoinRule, scorer: Scorer) -> list[Match]:
    return choose(candidates_of(left, right, rule.k, scorer), rule, {})


def grouped(named: Sequence[tuple[Any, Any]]) -> list[tuple[list[Any], list[Any]]]:
    """Pairs of a left and a right column, as groups to compare. Those that share a column are one text."""
    groups: list[list[tuple[Any, Any]]] = []
    for pair in named:
        linked = [group for group in groups if any(a == pair[0] or b == pair[1] for a, b in group)]
        place = groups.index(linked[0]) if linked else len(groups)
        groups = [group for group in groups if group not in linked]
        groups.insert(place, [*chain(*linked), pair])
    return [(list(dict.fromkeys(a for a, _ in group)), list(dict.fromkeys(b for _, b in group))) for group in groups]


def _column_pairs(names: Names, argument: str) -> list[tuple[Any, Any]]:
    listed = [] if names is None else names if isinstance(names, list) else [names]
    pairs = [tuple(each) if isinstance(each, tuple | list) else (each, each) for each in listed]
    if any(len(pair) != 2 for pair in pairs):
        raise StsError(f"{argument} takes a column's name, a tuple of a left and a right name, or a list of those")
    return pairs
