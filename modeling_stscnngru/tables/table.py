"""A table as it streams in, and the choice of its columns."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any

import pyarrow as pa

from ..errors import StsError
from .text import MAX_CELL_CHARS

BATCH_ROWS = 16_384
BATCH_CHARS = 8 << 20
STEP_ROWS = 64


@dataclass(frozen=True)
class Role:
    """The columns that a job needs, the names that they usually have, and the flag that chooses them."""

    flag: str
    usual: tuple[tuple[str, ...], ...]
    chosen: tuple[str, ...] | None = None

    def choosing(self, names: Sequence[str] | str | None) -> "Role":
        chosen = (names,) if isinstance(names, str) else tuple(names) if names else None
        if chosen and len(chosen) != len(self.usual[0]):
            raise StsError(f"{self.flag} takes {len(self.usual[0])} column names, not {len(chosen)}")
        return Role(self.flag, self.usual, chosen)

    def matches(self, header: Sequence[Any]) -> list[tuple[str, ...]]:
        present = {plain_name(name) for name in header}
        return [
            names for names in ([self.chosen] if self.chosen else self.usual) if present >= set(map(plain_name, names))
        ]


_STEMS = ("sentence", "sent", "text", "question", "answer", "q", "s")
PAIR = Role(
    "--columns A B",
    (
        *((stem + a, stem + b) for stem in _STEMS for a, b in ("12", "ab")),
        ("text", "text_pair"),
        ("source", "target"),
        ("src", "tgt"),
        ("source", "translation"),
        ("premise", "hypothesis"),
        ("reference", "candidate"),
        ("reference", "hypothesis"),
        ("reference", "prediction"),
        ("reference", "answer"),
        ("reference_answer", "student_answer"),
        ("first", "second"),
        ("left", "right"),
        ("a", "b"),
    ),
)
LABEL = Role(
    "--label-column NAME",
    tuple(
        (name,)
        for name in ("score", "label", "gold", "similarity", "similarity_score", "is_duplicate", "duplicate", "grade")
    ),
)
TEXT = Role("--column NAME", tuple((name,) for name in ("text", "sentence", "question", "query", "title", "content")))


def plain_name(name: Any) -> str:
    """A column's name without its case, spaces and underscores."""
    return re.sub(r"[\s_\-\"]+", "", cell_text(name)).casefold()


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is ABSENT:
        return ""
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, bool | list | dict) else str(cell)


ABSENT: Any = type("Absent", (), {})()
"""The cell of a JSON Lines row that lacks the key, as opposed to holding null."""


@dataclass
class Batch:
    numbers: Sequence[int]
    """Where each row is in the file, counted from 1."""
    columns: list[Sequence[Any] | pa.Array]


def cells_of(column: Sequence[Any] | pa.Array) -> Sequence[Any]:
    """A batch's column as Python values. One in Arrow's form always holds text."""
    return column.to_numpy(zero_copy_only=False).tolist() if isinstance(column, pa.Array) else column


@dataclass
class Table:
    name: str
    columns: list[str]
    records: Iterable[Any]
    """Each row's number and cells, or a whole `Batch` that needs no checking."""
    types: list[pa.DataType] | None = None
    """For formats with typed columns."""
    all_text: bool = False
    blank_rows: int = field(default=0, init=False)

    def find(self, role: Role) -> list[int]:
        """The positions of a role's columns."""
        listing = ", ".join(repr(name[:40]) for name in self.columns[:30])
        found = role.matches(self.columns)
        if not found and not role.chosen and len(self.columns) == 1 == len(role.usual[0]):
            return [0]
        if not found:
            cause = f"no columns named {' and '.join(role.chosen)}" if role.chosen else "no usual column names"
            hint = "" if role.chosen or role is LABEL else ", or pass --no-header"
            raise StsError(f"{self.name}: {cause} among {listing}; choose with {role.flag}{hint}")
        names = [plain_name(name) for name in self.columns]
        exact = role.chosen and all(self.columns.count(name) == 1 for name in role.chosen)
        if not exact and (len(found) > 1 or any(names.count(plain_name(name)) > 1 for name in found[0])):
            raise StsError(f"{self.name}: more than one column could be meant among {listing}; choose with {role.flag}")
        return [self.columns.index(name) if exact else names.index(plain_name(name)) for name in found[0]]

    def texts(self, batch: Batch, column: int) -> Sequence[str]:
        """A column to be scored. An empty cell is empty text, and a number is its digits."""
        cells = cells_of(batch.columns[column])
        if self.all_text:
            return cells
        for number, cell in zip(batch.numbers, cells, strict=True):
            if isinstance(cell, list | dict | bytes):
                raise StsError(
                    f"{self.name}, row {number}: {self.columns[column]} holds {type(cell).__name__}, not text"
                )
        return [cell_text(cell) for cell in cells]

    def batches(self) -> Iterator[Batch]:
        """The rows, column by column, in bounded memory. Rows with nothing in them are counted and left out."""
        for kind, records in groupby(self.records, type):
            if kind is Batch:
                yield from records
            else:
                yield from self._gathered(records)

    def _gathered(self, source: Iterator[tuple[int, Sequence[Any]]]) -> Iterator[Batch]:
        width = len(self.columns)
        batch, size = Batch([], [[] for _ in self.columns]), 0
        while step := list(islice(source, STEP_ROWS)):
            numbers, rows = zip(*step, strict=True)
            regular = self.all_text and set(map(len, rows)) == {width}
            joined = list(map("".join, rows)) if regular else []
            if not regular or not all(map(str.strip, joined)) or max(map(len, joined)) > MAX_CELL_CHARS:
                if not (step := [(n, row) for n, cells in step if (row := self._checked(n, cells))]):
                    continue
                numbers, rows = zip(*step, strict=True)
                joined = [cell for row in rows for cell in row if isinstance(cell, str)]
            size += sum(map(len, joined)) + 16 * width * len(rows)
            for target, cells in zip([batch.numbers, *batch.columns], [numbers, *zip(*rows, strict=True)], strict=True):
                target += cells  # type: ignore[operator]
            if len(batch.numbers) >= BATCH_ROWS or size >= BATCH_CHARS:
                yield batch
                batch, size = Batch([], [[] for _ in self.columns]), 0
        if batch.numbers:
            yield batch

    def _checked(self, number: int, cells: Sequence[Any]) -> Sequence[Any] | None:
        width = len(self.columns)
        if all(map(is_blank, cells)):
            self.blank_rows += 1
            return None
        if len(cells) < width or not all(map(is_blank, cells[width:])):
            raise StsError(f"{self.name}, row {number}: {len(cells)} cells where the table has {width} columns")
        if any(isinstance(cell, str) and len(cell) > MAX_CELL_CHARS for cell in cells):
            raise StsError(f"{self.name}, row {number}: a cell is over the limit of {MAX_CELL_CHARS:,} characters")
        return cells[:width]


def is_blank(cell: Any) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, str) and not cell.strip())
