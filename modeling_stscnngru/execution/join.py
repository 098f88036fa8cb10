"""Joining two files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..scoring.inputs import placing
from ..scoring.scorer import Scorer
from ..sources import load_table
from ..storage import PathLike
from ..tables.cells import cells_of
from ..tables.frames import Added, right_names
from ..tables.loaded import LoadedTable, rounded
from ..tables.reader import ReadOptions
from ..tables.table import TEXT, Role
from ..tasks.join import candidates_of, grouped
from ..tasks.join.candidates import JoinTable
from ..tasks.join.decided import decided
from ..tasks.join.decision import JoinRule, Match, Outcome, Shortlist, match_columns, positions, questions
from ..tasks.review.pairs import Decisions, Question

ON, EQUAL = (Role(f"{flag} LEFT_COLUMN RIGHT_COLUMN", TEXT.usual) for flag in ("--on", "--equal"))


@dataclass(frozen=True)
class JoinInput:
    path: PathLike
    on: Sequence[str] = ()
    """The columns to compare, each with the other input's at its place. With none, the usual one is found."""
    equal: Sequence[str] = ()
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def role(self) -> Role:
        return ON.choosing(self.on[:1])

    def load(self, groups: Sequence[Sequence[str | None]]) -> tuple[LoadedTable, JoinTable]:
        """Each group names columns that are compared as one text."""
        table = load_table(self.path, self.role, self.options)
        first = groups[0][0]
        on = [[table.texts if n == first else table.other_texts(ON.choosing(n)) for n in names] for names in groups]
        return table, JoinTable.of(on, [table.cells(EQUAL.choosing(name)) for name in self.equal])


@dataclass(frozen=True)
class JoinJob:
    left: JoinInput
    right: JoinInput
    min_score: float | None = None
    k: int = 1
    one_to_one: bool = False
    verbatim: bool = False
    min_confidence: float | None = None

    @property
    def rule(self) -> JoinRule:
        return JoinRule(self.min_score, self.k, self.one_to_one, self.min_confidence).checked()

    @property
    def groups(self) -> list[tuple[list[Any], list[Any]]]:
        usual: Sequence[str | None] = [None]
        return grouped(list(zip(self.left.on or usual, self.right.on or usual, strict=True)))

    def load_left(self) -> tuple[LoadedTable, JoinTable]:
        return self.left.load([names for names, _ in self.groups])

    def load_right(self) -> tuple[LoadedTable, JoinTable]:
        return self.right.load([names for _, names in self.groups])

    def find(self, scorer: Scorer) -> "ComparedTables":
        (left, lefts), (right, rights) = self.load_left(), self.load_right()
        with placing({"left rows": left.place, "right rows": right.place}):
            return ComparedTables(
                (left, right), (lefts, rights), candidates_of(lefts, rights, self.rule.k, scorer), scorer
            )


class ComparedTables(NamedTuple):
    """Two tables with the costly work done. They can be joined again by another rule, or with other verdicts."""

    tables: tuple[LoadedTable, LoadedTable]
    sides: tuple[JoinTable, JoinTable]
    candidates: Shortlist
    scorer: Scorer

    def joined(self, job: JoinJob, decisions: Decisions) -> "Joined":
        found = decided(*self.sides, self.candidates, job.rule, decisions, self.scorer)
        return Joined(job, *self.tables, self.sides[0].texts, self.sides[1].texts, found)

    def questions(self, joined: "Joined", outcome: Outcome = "review") -> Iterator[Question]:
        return questions(joined.matches, outcome, self.sides, [table.numbers for table in self.tables])


class JoinCounts(NamedTuple):
    """Of left rows, by the outcome of their best candidate."""

    matched: int
    review: int
    unmatched: int


class Joined(NamedTuple):
    job: JoinJob
    left: LoadedTable
    right: LoadedTable
    left_texts: list[str]
    right_texts: list[str]
    matches: list[Match]

    @property
    def counts(self) -> JoinCounts:
        outcomes = Counter({match.left: match.outcome for match in reversed(self.matches)}.values())
        return JoinCounts(outcomes["match"], outcomes["review"], outcomes["none"])

    @property
    def names(self) -> list[str]:
        """Of the compared columns, as the left table has them."""
        table = self.left.table
        return [table.columns[table.find(ON.choosing(names[0]))[0]] for names, _ in self.job.groups]

    def write(self, output: PathLike | None) -> None:
        """The left table's columns, then the right's, then ours."""
        rows, others = (each.tolist() for each in positions(self.matches))

        used = sorted({row for row in others if row >= 0})
        slots = {row: slot for slot, row in enumerate(used)}

        def picked(cells: Sequence[Any]) -> list[Any]:
            return [None if row < 0 else cells[slots[row]] for row in others]

        numbers = [self.right.numbers[row] for row in used]
        ours = match_columns(self.matches, self.job.k, self.names) | {"right_row": (int, picked(numbers))}
        names = right_names([*self.left.table.columns, *ours], self.right.table.columns)
        columns = zip(names, self.right.table.types or [str] * len(names), self.right.rows(used), strict=True)
        theirs: Added = {name: (kind, picked(cells_of(cells))) for name, kind, cells in columns}
        self.left.write(output, theirs | ours, rows, verbatim=self.job.verbatim)

    def as_json(self) -> list[dict[str, Any]]:
        names = self.names

        def right(row: int | None) -> dict[str, Any] | None:
            return None if row is None else {"row": self.right.numbers[row], "text": self.right_texts[row]}

        return [
            {
                "left": {"row": self.left.numbers[match.left], "text": self.left_texts[match.left]},
                "right": right(match.right),
                "score": rounded(match.score),
                "runner_up": rounded(match.runner_up),
                "confidence": rounded(match.confidence),
                "outcome": match.outcome,
                "candidate": right(match.candidate),
                "evidence": dict(zip(names, map(rounded, match.evidence), strict=True)),
            }
            for match in self.matches
        ]
