"""Duplicates, after a person's verdicts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...errors import StsError
from ...retrieval.index_contents import Contents, IndexRow
from ...scoring.scorer import Scorer
from ..review.pairs import Decisions, Question, Verdict, key_of
from .result import Duplicates, no_links

SIDES = ("first", "second")


def questions(
    found: Duplicates[Any, Any], chosen: np.ndarray, texts: Sequence[str], numbers: Sequence[int | str]
) -> Iterator[Question]:
    """Each chosen row after the earlier one that it matched. `numbers` name the rows; a stored one has its id."""
    for row, (match, _, same) in zip(np.flatnonzero(chosen).tolist(), found.links[chosen].tolist(), strict=True):
        if match < len(texts):
            yield Question(texts[match], texts[row], same, (numbers[match], numbers[row]))
        else:
            stored = (found.stored or ())[match - len(texts)]
            yield Question(stored.text, texts[row], same, (f"id {stored.id}", numbers[row]))


class Decided(Duplicates[Any, Any]):
    """Rows that a yes ties together follow the earliest of them, which leaves any group that holds a row it is not."""

    def __init__(
        self,
        found: Duplicates[Any, Any],
        texts: Sequence[str],
        decisions: Decisions,
        scorer: Scorer,
        against: Contents | None = None,
        any_order: bool = False,
    ) -> None:
        self._found = found
        self._given = (texts, decisions, scorer, against, any_order)
        stored = found.stored if against is None else _with_judged(found.stored or (), against, decisions)
        count = len(texts)
        every = [*texts, *(row.text for row in stored or ())]

        def rank(row: int) -> tuple[bool, str, int]:
            return row < count, every[row] if any_order else "", row

        verdicts = decisions.among(every)
        head_of: dict[int, int] = {}
        for rows in _tied(verdicts):
            head_of |= dict.fromkeys(rows, min(rows, key=rank))
        apart: dict[int, set[int]] = {head: set() for head in head_of.values()}
        for firsts, seconds, verdict in verdicts:
            a, b = head_of[firsts[0]], head_of[seconds[0]]
            if not verdict.yes and firsts != seconds:
                if a == b:
                    raise StsError(f"{verdict.place}: this no contradicts the verdicts that make these two the same")
                apart[a].add(b)
                apart[b].add(a)

        links = found.links.copy()
        followed = found.is_dropped.copy()
        followers = [row for row, head in head_of.items() if row != head and row < count]
        moved = [row for row in followers if links["match"][row] != head_of[row]]
        if moved:
            links["score"][moved] = scorer.score_details([(every[head_of[row]], every[row]) for row in moved]).scores
        links["match"][followers] = [head_of[row] for row in followers]
        links["same"][followers] = 1
        followed[followers] = True

        for firsts, seconds, verdict in verdicts:
            if not verdict.yes and firsts == seconds:  # the copies of one text are all to be kept
                parted = [row for row in sorted(firsts, key=rank)[1:] if row < count]
                links[parted] = no_links(1)
                followed[parted] = False
                moved += parted

        members: dict[int, set[int]] = {}
        for head in sorted(apart, key=rank):  # links lead to earlier rows, whose groups are settled by now
            leader = match = int(links["match"][head]) if head < count else -1
            while 0 <= leader < count and followed[leader]:
                leader = int(links["match"][leader])
            if match >= 0 and not apart[head].isdisjoint(members.get(head_of.get(leader, leader), ())):
                links[head] = no_links(1)[0]
                followed[head] = False
                moved.append(head)
            group = head_of.get(leader, leader) if head < count and followed[head] else head
            members.setdefault(group, set()).add(head)
        changed = set(moved)
        shared = found.shared and {row: each for row, each in found.shared.items() if row not in changed}
        super().__init__(found.rule, links, found.rows, stored, shared)

    def at(self, min_same: float) -> "Decided":
        return Decided(self._found.at(min_same), *self._given)


def _with_judged(matched: Sequence[IndexRow], against: Contents, decisions: Decisions) -> list[IndexRow]:
    """A verdict may be about an earlier row that nothing matched this time."""
    wanted = {key for pair in decisions for key in pair} - {key_of(row.text) for row in matched}
    judged = [row for row, text in enumerate(against.texts.take()) if key_of(text) in wanted]
    return [*matched, *against.rows(np.array(judged, np.int64))]


def _tied(verdicts: list[tuple[list[int], list[int], Verdict]]) -> list[list[int]]:
    """The rows of each judged text, with those of all the texts that a yes ties to it."""
    copies = {rows[0]: rows for firsts, seconds, _ in verdicts for rows in (firsts, seconds)}
    tied = {first: list(rows) for first, rows in copies.items()}
    for firsts, seconds, verdict in verdicts:
        fewer, more = sorted((tied[firsts[0]], tied[seconds[0]]), key=len)
        if verdict.yes and fewer is not more:
            more += fewer
            tied.update((row, more) for row in fewer if row in tied)
    return [rows for first, rows in tied.items() if first == rows[0]]
