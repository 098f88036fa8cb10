"""A table as it streams in, and the choice of its columns."""

import logging
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import StsError
from .cells import SHEET_ERRORS, Column, Formula, cell_text, cells_of, is_blank
from .fields import CHATS, NESTED, check_path, nested_text, row_texts, split_path
from .text import MAX_CELL_CHARS, TextFile

log = logging.getLogger(__name__)
BATCH_ROWS = 16_384
BATCH_CHARS = 8 << 20
STEP_ROWS = 64
SAMPLE_ROWS = 100
"""From these, at the top of a file, its delimiter, header and columns are chosen."""
Record = tuple[int, Sequence[Any]]
"""The line on which a row starts, counted from 1, and its cells."""


@dataclass(frozen=True)
class Role:
    """The columns that a job needs, the names that they usually have, and the flag that chooses them."""

    flag: str
    usual: tuple[tuple[str, ...], ...]
    chosen: tuple[str, ...] | None = None

    @property
    def count(self) -> int:
        return len(self.usual[0])

    def choosing(self, names: Sequence[str] | str | None) -> "Role":
        """A role of one column may be given several, which `Table.fields` finds."""
        chosen = (names,) if isinstance(names, str) else tuple(names) if names else None
        if chosen and self.count not in (1, len(chosen)):
            raise StsError(f"{self.flag} takes {self.count} column names, not {len(chosen)}")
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


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or `name_2` and so on if a column has it already."""
    used = {each.strip().casefold() for each in taken}
    options = (name, *(f"{name}_{n}" for n in range(2, len(used) + 3)))
    return next(option for option in options if option.strip().casefold() not in used)


def has_letters(cell: Any) -> bool:
    return any(map(str.isalpha, cell_text(cell)))


def listed(cells: Sequence[Any], most: int = 30) -> str:
    """For a message."""
    return ", ".join(repr(cell_text(cell)[:40]) for cell in cells[:most])


@dataclass(frozen=True)
class Dialect:
    """How a text file was saved."""

    suffix: str = ""
    delimiter: str | None = None
    stated: bool = False
    """The first line is Excel's hint, such as `sep=;`."""
    decimal: str = "."
    newline: str = "\n"
    encoding: str = "utf-8"
    mark: bool = False
    """The file starts with a byte-order mark."""
    array: bool = False
    """JSON rows stand in one array, not one to a line."""
    lines: bool = False
    """Each line is a text, with no header and no quoting."""


@dataclass(frozen=True)
class Sheet:
    """Where a table lies in a workbook."""

    path: Path
    title: str
    titles: list[str]
    """Of the workbook's sheets, the visible ones first."""
    part: str
    book_part: str
    """The names in the archive of the sheet's XML and of the workbook's."""


class Field(NamedTuple):
    column: int
    path: tuple[str, ...] = ()
    """The keys and positions that lead into its cells."""


@dataclass
class Batch:
    numbers: Sequence[int]
    """Where each row is in the file, counted from 1."""
    columns: list[Column]


@dataclass
class Table:
    name: str
    columns: list[str]
    records: Iterable[Any]
    """Each row's number and cells, or a whole `Batch` that needs no checking."""
    types: list[pa.DataType] | None = None
    """For formats with typed columns."""
    all_text: bool = False
    header_row: int | None = None
    """In formats where the names are a row like any other. 0 if there is none."""

    # What the file had besides its cells, for output in the same format.
    dialect: Dialect = Dialect()
    schema: pa.Schema | None = None
    sheet: Sheet | None = None
    titles: Sequence[Sequence[Any]] = ()
    """The rows above the header."""
    file: TextFile | None = None
    """If each row's number is its first line in a file that can be read again."""
    parts: list[tuple[int, str, Any]] = field(default_factory=list)
    """For a folder, whose rows are counted through: where a run of rows starts, its file, and their numbers there."""

    blank_rows: int = field(default=0, init=False)
    short_rows: int = field(default=0, init=False)
    has_errors: bool = field(default=False, init=False)

    def place(self, number: int) -> str:
        """A row, as its user finds it."""
        if not self.parts:
            return f"{self.name}, row {number}"
        start, name, numbers = self.parts[bisect(self.parts, number, key=lambda part: part[0]) - 1]
        return f"{name}, row {numbers[number - start]}"

    def find(self, role: Role) -> list[int]:
        """The positions of a role's columns: those chosen, those with its usual names, or the only ones there are."""
        if role.chosen:
            if len(role.chosen) != role.count:
                raise StsError(f"{role.flag} takes one column here, not {len(role.chosen)}")
            return [self._position(name, role) for name in role.chosen]
        found = role.matches(self.columns)
        if len(found) > 1:
            raise self._unclear("more than one column could be meant", role)
        positions = [self._position(name, role) for name in found[0]] if found else self._only_columns(role)
        if self.header_row != 0 and (not found or (len(self.columns) > role.count and role is not LABEL)):
            header = f"row {self.header_row} is the header; " if self.header_row else ""
            names = " and ".join(listed([self.columns[position]]) for position in positions)
            advice = "; if it is not, pass --no-header or --header-row N" if header and not found else ""
            level = logging.INFO if found else logging.WARNING
            log.log(level, "%s: %sreading the text in %s%s", self.name, header, names, advice)
        return positions

    def fields(self, role: Role) -> list[Field]:
        """As `find`, for texts: there may be several columns, paths into them, or a column of chats."""
        if not role.chosen:
            named = [
                at for at, name in enumerate(self.columns) if role.usual == TEXT.usual and plain_name(name) in CHATS
            ]
            chats = [Field(at) for at in named if any(isinstance(row[at], list) for row in self.head())]
            if chats and len(chats) + len(role.matches(self.columns)) > 1:
                raise self._unclear("more than one column could be meant", role)
            return chats or list(map(Field, self.find(role)))
        fields = []
        for chosen in role.chosen:
            name, path = split_path(chosen, self.columns)
            fields.append(Field(column := self._position(name, role), path))
            if path:
                check_path([row[column] for row in self.head()], path, f"{self.name}, column {name}")
        return fields

    def row_texts(self, batch: Batch, fields: Sequence[Field]) -> Sequence[str]:
        """Each row's one text. This is how every command reads `--column`."""
        return row_texts([self.texts(batch, *each) for each in fields])

    def _position(self, name: str, role: Role) -> int:
        exact = [i for i, column in enumerate(self.columns) if column == name and role.chosen]
        found = exact or [i for i, column in enumerate(self.columns) if plain_name(column) == plain_name(name)]
        if not found and re.fullmatch(r"[0-9]{1,5}", name) and 0 < int(name) <= len(self.columns):
            return int(name) - 1
        if len(found) != 1:
            raise self._unclear("more than one column could be meant" if found else f"no column named {name}", role)
        return found[0]

    def _only_columns(self, role: Role) -> list[int]:
        named = [position for position, name in enumerate(self.columns) if name.strip()]
        if len(named) == role.count and role is not LABEL:
            rows = self.head()
            # Text with no name between the two means that the names head groups of columns.
            worded = [i for i in range(named[0], named[-1] + 1) if any(has_letters(row[i]) for row in rows)]
            if len(named) == 1 or not rows or worded == named:
                return named
        raise self._unclear("no usual column names", role)

    def _unclear(self, cause: str, role: Role) -> StsError:
        advice = f"choose with {role.flag}"
        if self.header_row:
            advice += f", or if row {self.header_row} is not the header pass --header-row N or --no-header"
        where = f", sheet {self.sheet.title!r}" if self.sheet else ""
        return StsError(f"{self.name}{where}: {cause} among {listed(self.columns)}; {advice}")

    def texts(self, batch: Batch, column: int, path: tuple[str, ...] = ()) -> Sequence[str]:
        """A column to be scored. Null, NaN and a spreadsheet's error are empty text, and a number is its digits."""
        cells = cells_of(batch.columns[column])
        name = self.columns[column]
        if path or (not self.all_text and set(map(type, cells)) != {str}):
            texts = []
            for number, cell in zip(batch.numbers, cells, strict=True):
                if isinstance(cell, Formula):
                    raise StsError(
                        f"{self.place(number)}: {name} holds a formula with no saved value; "
                        "recalculate the workbook in a spreadsheet and save it"
                    )
                try:
                    texts.append(nested_text(cell, path) if path or isinstance(cell, NESTED) else cell_text(cell))
                except StsError as error:
                    raise StsError(f"{self.place(number)}: {name} {error}") from None
            cells = texts
        if not self.all_text and max(map(len, cells), default=0) > MAX_CELL_CHARS:
            number = next(n for n, cell in zip(batch.numbers, cells, strict=True) if len(cell) > MAX_CELL_CHARS)
            raise StsError(f"{self.place(number)}: a cell is over the limit of {MAX_CELL_CHARS:,} characters")
        if SHEET_ERRORS.isdisjoint(cells):
            return cells
        if not self.has_errors:
            self.has_errors = True
            number, cell = next(row for row in zip(batch.numbers, cells, strict=True) if row[1] in SHEET_ERRORS)
            log.warning("%s: %s holds the error %s; such cells count as empty", self.place(number), name, cell)
        return ["" if cell in SHEET_ERRORS else cell for cell in cells]

    def head(self, count: int = SAMPLE_ROWS) -> list[list[Any]]:
        """The first rows that hold something. `batches` still gives them."""
        rows: list[list[Any]] = []
        for record in self._head:
            if isinstance(record, Batch):
                rows += map(list, zip(*(cells_of(column[:count]) for column in record.columns), strict=True))
            elif not all(map(is_blank, record[1])):
                rows.append([*record[1], *[None] * len(self.columns)][: len(self.columns)])
        return rows[:count]

    @cached_property
    def _head(self) -> list[Any]:
        source = iter(self.records)
        taken = []
        for record in islice(source, SAMPLE_ROWS):
            taken.append(record)
            if isinstance(record, Batch):
                break
        self.records = chain(taken, source)
        return taken

    def batches(self) -> Iterator[Batch]:
        """The rows, column by column, in bounded memory. Rows with nothing in them are counted and left out."""
        for kind, records in groupby(self.records, type):
            if kind is Batch:
                yield from records
            else:
                yield from self._gathered(records)

    def _gathered(self, source: Iterator[Record]) -> Iterator[Batch]:
        width = len(self.columns)
        batch = Batch([], [[] for _ in self.columns])
        size = 0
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
                batch = Batch([], [[] for _ in self.columns])
                size = 0
        if batch.numbers:
            yield batch

    def _checked(self, number: int, cells: Sequence[Any]) -> Sequence[Any] | None:
        width = len(self.columns)
        if all(map(is_blank, cells)):
            self.blank_rows += 1
            return None
        if not all(map(is_blank, cells[width:])):
            raise StsError(
                f"{self.name}, row {number}: {len(cells)} cells where the table has {width} columns; "
                "a cell that holds the delimiter needs quotes"
            )
        if any(isinstance(cell, str) and len(cell) > MAX_CELL_CHARS for cell in cells):
            raise StsError(f"{self.name}, row {number}: a cell is over the limit of {MAX_CELL_CHARS:,} characters")
        if len(cells) < width:
            if not self.short_rows:
                log.warning("%s: rows that end early, from row %d on, are filled with empty cells", self.name, number)
            self.short_rows += 1
        return [*cells[:width], *[""] * (width - len(cells))]
