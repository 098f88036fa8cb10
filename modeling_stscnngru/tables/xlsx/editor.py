"""Copying a workbook with our columns added. Only the parts that must change are touched."""

import logging
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from itertools import chain
from pathlib import Path

from ...errors import StsError
from ..table import Record, Table, free_name
from .writer import cell_xml
from .xml import (
    PREFIX,
    Area,
    areas,
    attribute,
    attribute_pattern,
    cells_in,
    column_letters,
    column_number,
    element,
    escaped,
    header_style,
    related,
    rows_of,
    used_cells,
)

log = logging.getLogger(__name__)
Parts = dict[str, Iterable[bytes]]
_RANGE = rb"""(<%b(?:%b)\b[^<>]*?\sref=["'][A-Z]+\d+:)([A-Z]+)"""
_NAMED_RANGE = rb"(!\$?[A-Z]+\$?\d*:\$?)([A-Z]+)"


def write_workbook(path: Path, table: Table, names: Sequence[str], rows: Iterable[Record]) -> None:
    """Each of `rows` is a row's number and our cells for it, in the order of the sheet."""
    assert table.sheet is not None
    with zipfile.ZipFile(table.sheet.path) as source:
        parts = _Edit(source, table, names).parts(rows) if names else {}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
            sizes = {member.filename: member.file_size for member in source.infolist()}
            for name in sizes:
                with target.open(name, "w", force_zip64=max(sizes.values()) > 1 << 28) as file:
                    if name in parts:
                        file.writelines(parts[name])
                    else:
                        with source.open(name) as original:
                            shutil.copyfileobj(original, file)


class _Edit:
    """A spreadsheet sorts a filter's range, a table's, or else the block of filled columns. Each must reach ours."""

    def __init__(self, source: zipfile.ZipFile, table: Table, names: Sequence[str]) -> None:
        assert table.sheet is not None
        self.source = source
        self.sheet = table.sheet
        self.header = table.header_row or 0
        self.columns = table.columns
        self.xml = source.read(self.sheet.part)
        self.merged = [area for area in areas(self.xml, b"mergeCell") if area.bottom >= self.header]
        self.width = max([len(self.columns), *(area.right for area in self.merged)])  # under those, ours would not show
        self.last = self.width + len(names)
        self.names = dict(enumerate(names, self.width + 1))
        """What the header gains, by column."""

    def parts(self, rows: Iterable[Record]) -> Parts:
        tables = {name: self.source.read(name) for name in related(self.source, self.sheet.part, b"/table")}
        spans = {name: Area.of(found[2]) for name, xml in tables.items() if (found := element(b"table").search(xml))}
        beside = {name: area for name, area in spans.items() if area and area.bottom > self.header}
        filtered = bool(areas(self.xml, b"autoFilter"))
        parts: Parts = {}
        if beside:
            name = next(iter(beside))
            wider = None if filtered or len(beside) > 1 else self._wider_table(tables[name], beside[name])
            parts |= {name: [wider]} if wider else {}
            reached = bool(wider)
        else:
            parts |= {self.sheet.book_part: [self._wider_book()]} if filtered else {}
            reached = self._bridge_gaps()  # LibreOffice ends even a filter's range at an empty column
        if not reached:
            log.warning(
                "%s, sheet %r: sorting the table will not move the new columns; select all the columns before you sort",
                *(self.sheet.path, self.sheet.title),
            )
        return parts | {self.sheet.part: self._extended_sheet(rows, filtered=filtered and not beside)}

    def _bridge_gaps(self) -> bool:
        """Name the columns before ours that have no name. An empty one ends the block, and a gap hides the header."""
        if not self.header:
            used = used_cells(self.xml)[1]
            return len(used) == self.width - min(used) + 1
        first = next(column for column, name in enumerate(self.columns, 1) if name.strip())
        for column in range(first, self.width + 1):
            cell = Area(self.header, column, self.header, column)
            if not "".join(self.columns[column - 1 : column]).strip() and not any(map(cell.meets, self.merged)):
                self.names[column] = self._filler(column)
        return True

    def _filler(self, column: int) -> str:
        return free_name(f"Column{column}", self.columns)

    def _stretched(self, pattern: bytes, xml: bytes) -> bytes:
        return re.sub(pattern, lambda old: old[1] + column_letters(max(column_number(old[2]), self.last)), xml)

    def _wider_book(self) -> bytes:
        """LibreOffice takes a filter's range from this name, not from the sheet."""
        book = self.source.read(self.sheet.book_part)
        titles = [unescape(attribute(each[2], b"name").decode()) for each in element(b"sheet").finditer(book)]
        ours = (b"_xlnm._filterdatabase", b"%d" % titles.index(self.sheet.title))

        def wider(old: re.Match[bytes]) -> bytes:
            found = (attribute(old[2], b"name").lower(), attribute(old[2], b"localSheetId"))
            return self._stretched(_NAMED_RANGE, old[0]) if found == ours else old[0]

        return element(b"definedName").sub(wider, book)

    def _wider_table(self, xml: bytes, area: Area) -> bytes | None:
        """What Excel calls a table lists its columns, whose names must be distinct texts in the header's cells."""
        between = dict(enumerate(self.columns[area.right :], area.right + 1))
        fillers = {column: self._filler(column) for column, name in between.items() if not name.strip()}
        gained = {column: name for column, name in (between | fillers | self.names).items() if column > area.right}
        every = [name.casefold() for name in [*self.columns[area.left - 1 : area.right], *gained.values()]]
        columns = element(b"tableColumns").search(xml)
        merged = any(map(area._replace(right=self.last).meets, self.merged))
        distinct = len(set(every)) == self.last - area.left + 1
        if not columns or area.top != self.header or merged or not distinct:
            return None
        self.names |= gained
        ids = [int(attribute(old[2], b"id")) for old in element(b"tableColumn").finditer(columns[3])]
        prefix = columns[1]
        ours = b"".join(
            b'<%btableColumn id="%d" name="%b"/>' % (prefix, number, escaped(name).replace(b"\n", b"_x000a_"))
            for number, name in enumerate(gained.values(), max(ids) + 1)
        )
        listing = b'<%btableColumns count="%d">%b%b</%btableColumns>' % (prefix, len(every), columns[3], ours, prefix)
        listed = xml[: columns.start()] + listing + xml[columns.end() :]
        return self._stretched(_RANGE % (PREFIX, b"table|autoFilter|sortState"), listed)

    def _extended_sheet(self, rows: Iterable[Record], *, filtered: bool) -> Iterator[bytes]:
        stored = rows_of(self.xml)
        done = 0
        placed = ((number, dict(enumerate(values, self.width + 1))) for number, values in rows)
        for number, values in chain([(self.header, self.names)] if self.header else [], placed):
            row = next((row for at, row in stored if at == number), None)
            if row is None:
                raise StsError(f"{self.sheet.path}, row {number}: not found again in the workbook; write CSV")
            between = self.xml[done : row.start()]
            yield between if done else self._stretched(_RANGE % (PREFIX, b"dimension"), between)
            style = header_style(row) if number == self.header else b""
            cells = {n: cell[0] for n, cell in cells_in(row) if n <= self.width or attribute(cell[2], b"r")}
            cells |= {n: cell_xml(str(self.sheet.path), number, n, value, style, row[1]) for n, value in values.items()}
            attributes = attribute_pattern(b"spans").sub(b"", row[2])
            yield b"<%brow%b>%b</%brow>" % (row[1], attributes, b"".join(map(cells.__getitem__, sorted(cells))), row[1])
            done = row.end()
        rest = self.xml[done:]
        yield self._stretched(_RANGE % (PREFIX, b"autoFilter|sortState"), rest) if filtered else rest
