"""Joining two files."""

from collections.abc import Sequence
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
from ..tasks.join import Match, Side, match_columns, matches, positions

ON, EQUAL = (Role(f"{flag} LEFT_COLUMN RIGHT_COLUMN", TEXT.usual) for flag in ("--on", "--equal"))


@dataclass(frozen=True)
class JoinInput:
    path: PathLike
    on: Sequence[str] = ()
    """The text columns. With none, the usual one is found."""
    equal: Sequence[str] = ()
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def role(self) -> Role:
        return ON.choosing(self.on[:1])

    def load(self) -> tuple[LoadedTable, Side]:
        table = load_table(self.path, self.role, self.options)
        texts = [table.texts, *(table.other_texts(ON.choosing(name)) for name in list(dict.fromkeys(self.on))[1:])]
        return table, Side.of(texts, [table.cells(EQUAL.choosing(name)) for name in self.equal])


@dataclass(frozen=True)
class JoinJob:
    left: JoinInput
    right: JoinInput
    min_score: float | None = None
    k: int = 1
    one_to_one: bool = False
    verbatim: bool = False

    def find(self, scorer: Scorer) -> "Joined":
        (left, lefts), (right, rights) = self.left.load(), self.right.load()
        with placing({"left rows": left.place, "right rows": right.place}):
            found = matches(lefts, rights, self.min_score, self.k, self.one_to_one, scorer)
        return Joined(self, left, right, lefts.texts, rights.texts, found)


class Joined(NamedTuple):
    job: JoinJob
    left: LoadedTable
    right: LoadedTable
    left_texts: list[str]
    right_texts: list[str]
    matches: list[Match]

    @property
    def counts(self) -> tuple[int, int]:
        """Of the left rows, and of those that stay unmatched."""
        return len(self.left_texts), sum(match.right is None for match in self.matches)

    def write(self, output: PathLike | None) -> None:
        """The left table's columns, then the right's, then ours."""
        rows, others = (each.tolist() for each in positions(self.matches))

        used = sorted({row for row in others if row >= 0})
        slots = {row: slot for slot, row in enumerate(used)}

        def picked(cells: Sequence[Any]) -> list[Any]:
            return [None if row < 0 else cells[slots[row]] for row in others]

        numbers = [self.right.numbers[row] for row in used]
        ours = match_columns(self.matches, self.job.k) | {"right_row": (int, picked(numbers))}
        names = right_names([*self.left.table.columns, *ours], self.right.table.columns)
        columns = zip(names, self.right.table.types or [str] * len(names), self.right.rows(used), strict=True)
        theirs: Added = {name: (kind, picked(cells_of(cells))) for name, kind, cells in columns}
        self.left.write(output, theirs | ours, rows, verbatim=self.job.verbatim)

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {
                "left": {"row": self.left.numbers[a], "text": self.left_texts[a]},
                "right": None if b is None else {"row": self.right.numbers[b], "text": self.right_texts[b]},
                "score": rounded(score),
                "runner_up": rounded(runner_up),
            }
            for a, b, score, runner_up in self.matches
        ]
