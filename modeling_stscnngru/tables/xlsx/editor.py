"""Copying a workbook with our columns added. Only the parts that must change are touched."""

import logging
import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from html import escape, unescape
from pathlib import Path
from typing import Any

from ...errors import StsError
from ..cells import cell_text
from ..table import Record, Sheet, Table, free_name
from .writer import check_fits, is_number
from .xml import PREFIX, attribute, attribute_pattern, cells_in, column_letters, column_number, element, rows_of

log = logging.getLogger(__name__)
Parts = dict[str, Iterable[bytes]]
_UNSTORABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_RANGE = re.compile(rb"""(\sref=["'][A-Z]+(\d+):)([A-Z]+)(\d+["'])""")
_RELATIONS = b"http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SHEET_TYPE = b"application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"


def write_workbook(path: Path, table: Table, names: Sequence[str], rows: Iterable[Record], *, picked: bool) -> None:
    """Our cells go beside their rows. Rows that were `picked` go on a new first sheet instead, with their formats.

    Removing or moving rows in their own sheet would point its formulas, links and comments at other rows.
    """
    assert table.sheet is not None
    with zipfile.ZipFile(table.sheet.path) as source:
        edit = _Edit(source, table.sheet, table.header_row or 0, len(table.columns), names)
        parts = edit.with_new_sheet(rows) if picked else edit.with_new_columns(rows)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
            sizes = {member.filename: member.file_size for member in source.infolist()}
            for name in sizes | parts:
                with target.open(name, "w", force_zip64=max(sizes.values()) > 1 << 28) as file:
                    if name in parts:
                        file.writelines(parts[name])
                    else:
                        with source.open(name) as original:
                            shutil.copyfileobj(original, file)


class _Edit:
    def __init__(self, source: zipfile.ZipFile, sheet: Sheet, header: int, width: int, names: Sequence[str]) -> None:
        self.source = source
        self.sheet = sheet
        self.header = header
        self.width = width
        self.names = names
        self.xml = source.read(sheet.part)

    def with_new_columns(self, rows: Iterable[Record]) -> Parts:
        for merged in element(b"mergeCell").finditer(self.xml):  # a cell under a merged one would not show
            if (corners := _RANGE.search(merged[2])) and int(corners[4][:-1]) >= self.header:
                self.width = max(self.width, column_number(corners[3]))
        parts: Parts = {self.sheet.part: self._extended_sheet(rows)}
        for name in self._related(self.sheet.part, b"/table"):
            parts[name] = [self._extended_table(self.source.read(name))]
        return parts

    def _extended_sheet(self, rows: Iterable[Record]) -> Iterator[bytes]:
        stored = rows_of(self.xml)
        done = 0
        for number, values in self._with_header(rows):
            row = next((row for at, row in stored if at == number), None)
            if row is None:
                raise StsError(f"{self.sheet.path}, row {number}: not found again in the workbook; write CSV")
            between = self.xml[done : row.start()]
            yield between if done else element(b"dimension").sub(lambda old: self._wider(old[0], always=True), between)
            cells = list(cells_in(row))
            last = self.width + len(values)
            before = b"".join(cell[0] for column, cell in cells if column <= self.width)
            after = b"".join(cell[0] for column, cell in cells if column > last and attribute(cell[2], b"r"))
            ours = self._cells(row, number, values, header=number == self.header)
            attributes = attribute_pattern(b"spans").sub(b"", row[2])
            yield b"<%brow%b>%b%b%b</%brow>" % (row[1], attributes, before, ours, after, row[1])
            done = row.end()
        yield element(b"autoFilter").sub(lambda old: self._wider(old[0]), self.xml[done:])

    def _wider(self, xml: bytes, *, always: bool = False) -> bytes:
        """Stretch a range that starts at the header over our columns, or sorting it would leave the scores behind."""

        def stretched(old: re.Match[bytes]) -> bytes:
            end = column_number(old[3])
            if not always and (int(old[2]), end) != (self.header, self.width):
                return old[0]
            return old[1] + column_letters(max(end, self.width + len(self.names))) + old[4]

        return _RANGE.sub(stretched, xml)

    def _extended_table(self, xml: bytes) -> bytes:
        """For what Excel calls a table, which lists its columns."""
        wider = self._wider(xml)
        columns = element(b"tableColumns").search(wider)
        if wider == xml or not columns:
            return xml
        ids = [int(attribute(old[2], b"id")) for old in element(b"tableColumn").finditer(columns[3])]
        prefix = columns[1]
        count = len(ids) + len(self.names)
        ours = b"".join(
            b'<%btableColumn id="%d" name="%b"/>' % (prefix, number, _escaped(name))
            for number, name in enumerate(self.names, max(ids) + 1)
        )
        listing = b'<%btableColumns count="%d">%b%b</%btableColumns>' % (prefix, count, columns[3], ours, prefix)
        return wider[: columns.start()] + listing + wider[columns.end() :]

    def with_new_sheet(self, rows: Iterable[Record]) -> Parts:
        book = self.source.read(self.sheet.book_part)
        listed = list(element(b"sheet").finditer(book))
        title = free_name("Results", (unescape(attribute(old[2], b"name").decode()) for old in listed))
        log.warning("the rows are on a new first sheet, %r; the rest of the workbook is as it was", title)
        number = max(int(attribute(old[2], b"sheetId")) for old in listed) + 1
        key = b"results%d" % number
        part = posixpath.join(posixpath.dirname(self.sheet.part), f"{key.decode()}.xml")
        entry = b'<%bsheet xmlns:r="%b" name="%b" sheetId="%d" r:id="%b"/>'
        at = listed[0].start()
        book = book[:at] + entry % (listed[0][1], _RELATIONS, title.encode(), number, key) + book[at:]
        book = attribute_pattern(b"(?:activeTab|firstSheet)").sub(b"", book)
        book = attribute_pattern(b"localSheetId").sub(lambda old: b' localSheetId="%d"' % (int(old[1]) + 1), book)
        relation = b'Id="%b" Type="%b/worksheet" Target="/%b"' % (key, _RELATIONS, part.encode())
        kind = b'PartName="/%b" ContentType="%b"' % (part.encode(), _SHEET_TYPE)
        relations = _relations_part(self.sheet.book_part)
        kinds = "[Content_Types].xml"
        return {
            **{name: self._unselected(name) for name in self._related(self.sheet.book_part, b"/worksheet")},
            self.sheet.book_part: [book],
            relations: [_with_entry(self.source.read(relations), b"Relationship", relation)],
            kinds: [_with_entry(self.source.read(kinds), b"Override", kind)],
            part: self._new_sheet(rows),
        }

    def _unselected(self, name: str) -> Iterator[bytes]:
        """Or what is typed on the new sheet would be typed on this one too."""
        selected = attribute_pattern(b"tabSelected")
        yield element(b"sheetView").sub(lambda view: selected.sub(b"", view[0]), self.source.read(name))

    def _new_sheet(self, rows: Iterable[Record]) -> Iterator[bytes]:
        root = re.search(rb"<(%b)worksheet\b[^<>]*>" % PREFIX, self.xml)
        assert root is not None
        prefix = root[1]
        widths = element(b"cols").search(self.xml)
        stored = dict(rows_of(self.xml))
        yield b"%b%b<%bsheetData>" % (
            attribute_pattern(rb"\w+:uid").sub(b"", root[0]),
            widths[0] if widths else b"",
            prefix,
        )
        for place, (number, values) in enumerate(self._with_header(rows), 1):
            yield b'<%brow r="%d">' % (prefix, place)
            for column, cell in cells_in(stored[number]):
                if column <= self.width:  # with the saved value of a formula, whose references do not hold here
                    rest = attribute_pattern(b"(?:r|cm)").sub(b"", cell[2]), element(b"f").sub(b"", cell[3] or b"")
                    yield b'<%bc r="%b%d"%b>%b</%bc>' % (prefix, column_letters(column), place, *rest, prefix)
            yield self._cells(stored[number], place, values, header=number == self.header) + b"</%brow>" % prefix
        yield b"</%bsheetData></%bworksheet>" % (prefix, prefix)

    def _with_header(self, rows: Iterable[Record]) -> Iterator[Record]:
        if self.header:
            yield self.header, self.names
        yield from rows

    def _cells(self, row: re.Match[bytes], place: int, values: Sequence[Any], *, header: bool) -> bytes:
        """Our cells as XML, to stand in row `place`. Names get the style of the header's last name."""
        styles = [attribute(cell[2], b"s") for _, cell in cells_in(row) if cell[3]] if header else []
        style = b' s="%b"' % styles[-1] if styles and styles[-1] else b""
        prefix = row[1]
        xml = b""
        for column, value in enumerate(values, self.width + 1):
            text = cell_text(value)
            check_fits(str(self.sheet.path), place, column, text)
            start = b'<%bc r="%b%d"%b' % (prefix, column_letters(column), place, style)
            if is_number(value):
                xml += b"%b><%bv>%b</%bv></%bc>" % (start, prefix, text.encode(), prefix, prefix)
            elif text:
                inner = b'<%bt xml:space="preserve">%b</%bt>' % (prefix, _escaped(text), prefix)
                xml += b'%b t="inlineStr"><%bis>%b</%bis></%bc>' % (start, prefix, inner, prefix, prefix)
        return xml

    def _related(self, part: str, kind: bytes) -> list[str]:
        """The parts of a kind that `part` refers to."""
        names = set(self.source.namelist())
        listing = _relations_part(part)
        found = element(b"Relationship").finditer(self.source.read(listing)) if listing in names else ()
        targets = [
            attribute(each[2], b"Target").decode() for each in found if attribute(each[2], b"Type").endswith(kind)
        ]
        paths = (posixpath.normpath(posixpath.join(posixpath.dirname(part), each)).lstrip("/") for each in targets)
        return [path for path in paths if path in names]


def _relations_part(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", posixpath.basename(part) + ".rels")


def _with_entry(xml: bytes, name: bytes, attributes: bytes) -> bytes:
    return element(name).sub(lambda first: b"%b<%b%b %b/>" % (first[0], first[1], name, attributes), xml, count=1)


def _escaped(text: str) -> bytes:
    return escape(_UNSTORABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)).encode()
