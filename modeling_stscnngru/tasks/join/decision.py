"""From judged pairs to each left row's result."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from ...errors import StsError
from ...ragged import Buckets, ranks
from ...scoring.results import LIKELY, check_threshold
from ...tables.frames import Added
from ..review.pairs import Question
from .candidates import JoinTable, Pairs
from .confidence import fitted, judge

Outcome = Literal["match", "review", "none"]
SIDES = ("left", "right")
MATCHED = 0.65
"""The confidence from which a row is matched. About nine in ten of those are right on hard tables."""


class Match(NamedTuple):
    left: int
    right: int | None
    """None unless the outcome is a match."""
    score: float | None
    """Of the candidate; None if that is not worth showing."""
    runner_up: float | None
    """The best score of the right rows that are not shown here or in a better match of the left row."""
    confidence: float
    """The probability that the candidate is the left row's partner."""
    outcome: Outcome
    candidate: int | None
    """The best right row, whatever the outcome. None if there was none to compare."""
    evidence: tuple[float | None, ...]
    """How well each compared column agrees with the candidate's, from 0 to 1. None where a cell is empty."""

    @property
    def shown(self) -> int | None:
        """The right row that a table puts beside the left one."""
        return None if self.score is None else self.candidate


class JoinRule(NamedTuple):
    min_score: float | None = None
    """If given, it decides in place of the confidence."""
    k: int = 1
    one_to_one: bool = False
    min_confidence: float | None = None
    """In place of `MATCHED`."""

    def checked(self) -> "JoinRule":
        check_threshold(self.min_score)
        if self.min_confidence is not None and self.min_score is not None:
            raise StsError("choose a minimum score or a minimum confidence, not both")
        if not 0 <= (self.min_confidence or 0) <= 1:
            raise StsError(f"the minimum confidence must be from 0 to 1, not {self.min_confidence:g}")
        if self.k < 1 or (self.k > 1 and self.one_to_one):
            wanted = "1 when the join is one-to-one" if self.one_to_one else "at least 1"
            raise StsError(f"k must be {wanted}, not {self.k}")
        return self

    def outcome(self, score: float, confidence: float) -> Outcome:
        if self.min_score is not None:
            return "match" if score >= self.min_score else "none"
        least = MATCHED if self.min_confidence is None else self.min_confidence
        return "match" if confidence >= least else "review" if confidence >= LIKELY else "none"


class Weighed(NamedTuple):
    """The candidates, with all that is costly to know of them. The first of some copies stands for them all."""

    left: np.ndarray
    right: np.ndarray
    score: np.ndarray
    confidence: np.ndarray
    agreements: np.ndarray
    """(pairs, columns)."""


class Shortlist(NamedTuple):
    pairs: Weighed
    left_originals: np.ndarray
    right_originals: np.ndarray

    @classmethod
    def of(cls, left: JoinTable, right: JoinTable, pairs: Pairs, right_originals: np.ndarray) -> "Shortlist":
        """`pairs` and `right_originals` are what `find_pairs` gave, for the left table or for its parts in turn."""
        originals = left.originals()
        pairs = pairs.take(originals[pairs.left] == pairs.left)  # copies are no rivals
        weighed = Weighed(pairs.left, pairs.right, pairs.score, *judge(left, right, pairs, fitted()))
        return cls(weighed, originals, right_originals)


def decide(left: JoinTable, right: JoinTable, pairs: Pairs, right_originals: np.ndarray, rule: JoinRule) -> list[Match]:
    return choose(Shortlist.of(left, right, pairs, right_originals), rule, {})


def choose(candidates: Shortlist, rule: JoinRule, confirmed: Mapping[int, list[int]]) -> list[Match]:
    """The `confirmed` pairs come first, each with the very right rows that a person said yes to."""
    pairs, originals, right_originals = candidates
    confidence = pairs.confidence
    agreements = pairs.agreements
    is_confirmed = np.isin(np.arange(len(confidence)), list(confirmed))
    allowed = (pairs.score >= (rule.min_score or 0)) | is_confirmed
    order = np.lexsort((pairs.right, -confidence, ~is_confirmed, ~allowed))
    copies = Buckets.of(right_originals)
    given = {}
    if rule.one_to_one:
        given = _one_to_one(pairs, order[allowed[order]], Buckets.of(originals), copies, confirmed)
    by_left = Buckets.of(pairs.left[order])
    starts = np.pad(by_left.starts, (0, len(originals) + 1 - len(by_left.starts)), "edge").tolist()
    order = order[by_left.members]
    sizes = copies.sizes
    result = []
    for row, original in enumerate(originals.tolist()):
        own = order[starts[original] : starts[original + 1]]
        if rule.one_to_one:
            picks = [given[row]] if row in given else []
        else:
            best = own[: rule.k][allowed[own[: rule.k]]].tolist()
            offered = [(pair, confirmed.get(pair) or _rows(copies, pairs.right[pair], rule.k)) for pair in best]
            picks = [(pair, other) for pair, others in offered for other in others][: rule.k]
        unshown = sizes[pairs.right[own]]
        for pair, other in picks or [(pair, int(pairs.right[pair])) for pair in own[:1]]:
            score = float(pairs.score[pair])
            sure = float(confidence[pair])
            outcome: Outcome = "none" if not picks else "match" if pair in confirmed else rule.outcome(score, sure)
            shown = outcome != "none" or (rule.k > 1 and bool(picks))
            unshown -= shown & (own == pair)
            next_best = max(pairs.score[own[unshown > 0]].tolist(), default=None)
            evidence = tuple(None if each != each else each for each in agreements[pair].tolist())
            matched = other if outcome == "match" else None
            result.append(Match(row, matched, score if shown else None, next_best, sure, outcome, other, evidence))
        if not len(own):
            result.append(Match(row, None, None, None, 0.0, "none", None, (None,) * agreements.shape[1]))
    return result


def _rows(copies: Buckets, original: int, most: int | None = None) -> list[int]:
    return copies.members[copies.starts[original] : copies.starts[original + 1]][:most].tolist()


def _one_to_one(
    pairs: Weighed, order: np.ndarray, lefts: Buckets, rights: Buckets, confirmed: Mapping[int, list[int]]
) -> dict[int, tuple[int, int]]:
    """The pair and the right row that each left row gets, when the pairs are served in order."""
    free_lefts = cache(lambda original: _rows(lefts, original)[::-1])
    free_rights = cache(lambda original: _rows(rights, original)[::-1])
    given = {}
    taken = set()
    for pair, a, b in zip(order.tolist(), pairs.left[order].tolist(), pairs.right[order].tolist(), strict=True):
        rows = free_lefts(a)
        others = confirmed[pair][::-1] if pair in confirmed else free_rights(b)
        while rows and others:
            if (other := others.pop()) not in taken:
                taken.add(other)
                given[rows.pop()] = (pair, other)
    return given


def questions(
    found: Sequence[Match], outcome: Outcome, sides: Sequence[JoinTable], numbers: Sequence[Sequence[int]]
) -> Iterator[Question]:
    """The pairs with this outcome, a line to each column. `numbers` name the rows of each side."""
    for match in found:
        if match.outcome == outcome and match.candidate is not None:
            rows = (match.left, match.candidate)
            first, second = (
                "\n".join(column[row] for column in side.columns if column[row])
                for side, row in zip(sides, rows, strict=True)
            )
            yield Question(first, second, match.confidence, (numbers[0][rows[0]], numbers[1][rows[1]]))


def positions(found: Sequence[Match]) -> tuple[np.ndarray, np.ndarray]:
    """The left rows, and the right rows to show beside them or -1."""
    rights = [-1 if match.shown is None else match.shown for match in found]
    return np.array([match.left for match in found], dtype=np.int64), np.array(rights, dtype=np.int64)


def match_columns(found: Sequence[Match], k: int, names: Sequence[str]) -> Added:
    """`names` are those of the compared columns."""
    own: Added = {
        "matched": (bool, [match.outcome == "match" for match in found]),
        "review": (bool, [match.outcome == "review" for match in found]),
        "confidence": (float, [match.confidence for match in found]),
        "score": (float, [match.score for match in found]),
        "runner_up": (float, [match.runner_up for match in found]),
    }
    for place, name in enumerate(names if len(names) > 1 else ()):
        own[f"{name}_agreement"] = (float, [None if each.shown is None else each.evidence[place] for each in found])
    return own | {"rank": (int, (ranks(positions(found)[0]) + 1).tolist())} if k > 1 else own
