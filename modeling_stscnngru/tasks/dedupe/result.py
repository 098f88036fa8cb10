"""What `dedupe` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ...errors import StsError
from ...ragged import run_starts
from ...retrieval.index_contents import Contents, IndexRow
from ...scoring.documents import Shared
from ...scoring.results import LIKELY, SURE
from ...tables.frames import Added
from .rule import Rule, Verdicts

Kept = TypeVar("Kept")
Given = TypeVar("Given")
LINK = np.dtype([("match", np.int64), ("score", np.float32), ("same", np.float32)])
"""A text's tie to an earlier one, which is -1 if there is none."""


def no_links(count: int) -> np.ndarray:
    return np.full(count, np.array((-1, 0, 0), LINK))


def links_of(matches: np.ndarray, verdicts: Verdicts) -> np.ndarray:
    return np.rec.fromarrays([matches, verdicts.scores, verdicts.same], dtype=LINK)


def shared_columns(rows: Sequence[Shared | None]) -> Added:
    def containment(shared: Shared | None) -> str | None:
        if shared is None or shared.holder is None or shared.span is None:
            return None
        return f"{('holds match', 'inside match')[shared.holder]} at {shared.span[0]}-{shared.span[1]}"

    return {
        "coverage": (float, [each and each.coverage[0] for each in rows]),
        "match_coverage": (float, [each and each.coverage[1] for each in rows]),
        "containment": (str, list(map(containment, rows))),
    }


class Group(NamedTuple, Generic[Kept, Given]):
    keep: Kept
    """The position of the kept text, or the row of an index that is kept."""
    duplicates: list[Given]
    scores: list[float]
    """Of each duplicate against the row that it matched."""


class Repeat(NamedTuple, Generic[Kept, Given]):
    row: Given
    match: Kept
    """The earlier row that it repeats or resembles."""
    score: float
    same: float


class Duplicates(list[Group[Kept, Given]]):
    """The groups of two or more rows, each of which keeps one, and what every other row matched."""

    def __init__(
        self,
        rule: Rule,
        links: np.ndarray,
        rows: range | Contents,
        stored: Sequence[IndexRow] | None = None,
        shared: Mapping[int, Shared] | None = None,
    ) -> None:
        """A link past the last of the `rows` leads into `stored`: the rows of `against` that were matched."""
        self.rule = rule
        self.links = links
        self.rows = rows
        self.stored = stored
        self.shared = shared
        """By a document's position, what it has in common with its match. None if no text is long."""
        self.is_dropped = (links["match"] >= 0) & ((links["same"] >= rule.min_same) | (rule.min_score is not None))
        self.is_likely = (links["match"] >= 0) & ~self.is_dropped & (links["same"] >= min(rule.min_same, LIKELY))
        self.is_overlapping = (links["match"] >= 0) & ~self.is_dropped & ~self.is_likely
        """The row is distinct, but holds its match or lies inside it."""
        super().__init__(self._groups())

    @property
    def kept(self) -> list[Given]:
        """The distinct rows and the likely repeats, in order."""
        return [self._row(row) for row in np.flatnonzero(~self.is_dropped).tolist()]

    @property
    def dropped(self) -> list[Repeat[Kept, Given]]:
        return self.repeats(self.is_dropped)

    @property
    def likely(self) -> list[Repeat[Kept, Given]]:
        """The rows that are kept, though they may repeat an earlier one."""
        return self.repeats(self.is_likely)

    def at(self, min_same: float) -> "Duplicates[Kept, Given]":
        """What `dedupe` would give with this `min_same`, without scoring again."""
        if self.rule.min_score is not None:
            raise StsError("these groups were made by the score; call dedupe again with min_same")
        # Above SURE the groups differ, and below the lowest line so far no pair was kept.
        asked = self.rule.min_same
        low, high = (asked, asked) if asked > SURE else (min(asked, LIKELY), SURE)
        if not low <= min_same <= high:
            raise StsError(f"this result answers for min_same from {low:g} to {high:g}; for others call dedupe again")
        links = self.links.copy()
        gone = links["same"] < min(min_same, LIKELY)
        gone[[row for row, each in (self.shared or {}).items() if each.holder is not None]] = False
        links["match"][gone] = -1
        shared = self.shared and {row: each for row, each in self.shared.items() if not gone[row]}
        return Duplicates(replace(self.rule, min_same=min_same), links, self.rows, self.stored, shared)

    def leaders(self, followed: np.ndarray) -> np.ndarray:
        """For each row, where its chain of links ends. Only the links of the `followed` rows count."""
        ends = np.arange(len(self.links) + len(self.stored or ()))
        ends[np.flatnonzero(followed)] = self.links["match"][followed]
        while (ends != ends[ends]).any():
            ends = ends[ends]
        return ends[: len(self.links)]

    def columns(self, numbers: Sequence[int]) -> Added:
        """What a table gains. `numbers` are those by which `match_row` names its rows."""
        count = len(self.links)
        matches = self.links["match"].tolist()
        _, firsts, groups = np.unique(self.leaders(self.is_dropped), return_index=True, return_inverse=True)

        def where_matched(field: str) -> list[float | None]:
            return [None if at < 0 else value for at, value in zip(matches, self.links[field].tolist(), strict=True)]

        added: Added = {
            "group": (int, (firsts.argsort().argsort()[groups] + 1).tolist()),
            "keep": (bool, (~self.is_dropped).tolist()),
            "score": (float, where_matched("score")),
        }
        if self.stored is not None:
            added["index_id"] = (str, [str(self._row(at).id) if at >= count else None for at in matches])
        added |= {
            "same": (float, where_matched("same")),
            "likely": (bool, self.is_likely.tolist()),
            "match_row": (int, [numbers[at] if 0 <= at < count else None for at in matches]),
        }
        return added if self.shared is None else added | shared_columns([self.shared.get(row) for row in range(count)])

    def _row(self, at: int) -> Any:
        return self.rows[at] if at < len(self.rows) else (self.stored or ())[at - len(self.rows)]

    def repeats(self, chosen: np.ndarray) -> list[Repeat[Kept, Given]]:
        found = zip(np.flatnonzero(chosen).tolist(), self.links[chosen].tolist(), strict=True)
        return [Repeat(self._row(row), self._row(match), score, same) for row, (match, score, same) in found]

    def _groups(self) -> list[Group[Kept, Given]]:
        """Those of stored rows first, then in the order of the kept rows."""
        leaders = self.leaders(self.is_dropped)
        rows = np.flatnonzero(self.is_dropped)
        rows = rows[np.lexsort((leaders[rows], leaders[rows] < len(self.links)))]
        starts = run_starts(leaders[rows]).tolist()
        kept = leaders[rows].tolist()
        others = [self._row(row) for row in rows.tolist()]
        scores = self.links["score"][rows].tolist()
        bounds = zip(starts, [*starts[1:], len(rows)], strict=False)
        return [Group(self._row(kept[start]), others[start:end], scores[start:end]) for start, end in bounds]
