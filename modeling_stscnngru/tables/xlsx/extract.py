"""Some rows of a sheet as a workbook of their own, with their formats.

The other rows could linger in any part of the old workbook: shared strings, comments, other sheets, the caches of
charts and pivot tables, a thumbnail. So nothing is copied from it but the chosen cells and the styles.
"""

import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..table import Record, Sheet, Table
from .writer import cell_xml, check_fits
from .xml import (
    PREFIX,
    areas,
    attribute,
    bare_formulas,
    cells_in,
    column_letters,
    element,
    escaped,
    header_style,
    related,
    relations_part,
    rows_of,
    unmerged,
)

log = logging.getLogger(__name__)
_SCHEMAS = b"http://schemas.openxmlformats.org/"
_MAIN = _SCHEMAS + b"spreadsheetml/2006/main"
_RELATIONS = _SCHEMAS + b"officeDocument/2006/relationships"
_OFFICE = b"application/vnd.openxmlformats-officedocument."
_TYPES = {
    "worksheet": _OFFICE + b"spreadsheetml.worksheet+xml",
    "sharedStrings": _OFFICE + b"spreadsheetml.sharedStrings+xml",
    "styles": _OFFICE + b"spreadsheetml.styles+xml",
    "theme": _OFFICE + b"theme+xml",
}
_BOOK_TYPES = {
    ".xlsx": _OFFICE + b"spreadsheetml.sheet.main+xml",
    ".xlsm": b"application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}
_PARTS = {
    "worksheet": "worksheets/sheet1.xml",
    "sharedStrings": "sharedStrings.xml",
    "styles": "styles.xml",
    "theme": "theme/theme1.xml",
}
_TAG_PREFIX = re.compile(rb"(</?)%b" % PREFIX)


class _Cell(NamedTuple):
    style: bytes
    kind: bytes
    value: bytes
    """For the kind `s`, the text's XML."""

    def xml(self, column: int, row: int, written: dict[bytes, int]) -> bytes:
        """`written` numbers the texts of the new workbook."""
        start = b'<c r="%b%d" s="%b"' % (column_letters(column), row, self.style)
        if not self.value:
            return start + b"/>"
        value = b"%d" % written.setdefault(self.value, len(written)) if self.kind == b"s" else self.value
        return b'%b t="%b"><v>%b</v></c>' % (start, self.kind, value)


def write_extract(path: Path, table: Table, names: Sequence[str], rows: Iterable[Record]) -> None:
    """The titles, the header and `rows`, each of which is a row's number and our cells for it."""
    sheet = table.sheet
    assert sheet is not None
    with zipfile.ZipFile(sheet.path) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        book = source.read(sheet.book_part)
        kinds = ["worksheet", "sharedStrings"]
        for kind in ("styles", "theme"):
            for part in related(source, sheet.book_part, b"/" + kind.encode())[:1]:
                if relations_part(part) not in source.namelist():  # a theme with pictures needs other parts
                    target.writestr(f"xl/{_PARTS[kind]}", element(b"extLst").sub(b"", source.read(part)))
                    kinds.append(kind)
        for name, content in _package(sheet, book, kinds).items():
            target.writestr(name, content)
        large = max(member.file_size for member in source.infolist()) > 1 << 24
        written: dict[bytes, int] = {}
        with target.open(f"xl/{_PARTS['worksheet']}", "w", force_zip64=large) as file:
            file.writelines(_sheet(source, table, book, names, list(rows), written))
        strings = b"".join(b"<si>%b</si>" % text for text in written)
        target.writestr(f"xl/{_PARTS['sharedStrings']}", b'<sst xmlns="%b">%b</sst>' % (_MAIN, strings))
    log.warning(
        "the new workbook holds only these rows of %r, as values: no other sheet, formula, link, comment or chart",
        sheet.title,
    )


def _package(sheet: Sheet, book: bytes, kinds: list[str]) -> dict[str, bytes]:
    def relations(*targets: tuple[str, str]) -> bytes:
        entry = b'<Relationship Id="%b" Type="%b/%b" Target="%b"/>'
        entries = (entry % (kind.encode(), _RELATIONS, kind.encode(), part.encode()) for kind, part in targets)
        return b'<Relationships xmlns="%bpackage/2006/relationships">%b</Relationships>' % (_SCHEMAS, b"".join(entries))

    types = {"workbook.xml": _BOOK_TYPES[sheet.path.suffix.lower()]} | {_PARTS[kind]: _TYPES[kind] for kind in kinds}
    listed = b"".join(b'<Override PartName="/xl/%b" ContentType="%b"/>' % (n.encode(), t) for n, t in types.items())
    usual = b'<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    epoch = b'<workbookPr date1904="%d"/>' % bool(re.search(rb"""date1904\s*=\s*["'](1|true)""", book))
    sheets = b'<sheets><sheet name="%b" sheetId="1" r:id="worksheet"/></sheets>' % escaped(sheet.title)
    return {
        "[Content_Types].xml": b'<Types xmlns="%bpackage/2006/content-types">%b</Types>' % (_SCHEMAS, usual + listed),
        "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": b'<workbook xmlns="%b" xmlns:r="%b">%b</workbook>' % (_MAIN, _RELATIONS, epoch + sheets),
        "xl/_rels/workbook.xml.rels": relations(*((kind, _PARTS[kind]) for kind in kinds)),
    }


def _sheet(
    source: zipfile.ZipFile,
    table: Table,
    book: bytes,
    names: Sequence[str],
    rows: list[Record],
    written: dict[bytes, int],
) -> Iterator[bytes]:
    assert table.sheet is not None
    xml = source.read(table.sheet.part)
    header = table.header_row or 0
    width = len(table.columns)
    shared = b"".join(map(source.read, related(source, table.sheet.book_part, b"/sharedStrings")))
    strings = [each[3] or b"" for each in element(b"si").finditer(shared)]
    formulas = bare_formulas(xml, book)
    stored = dict(rows_of(xml))
    rows = [*((number, names if number == header else ()) for number in range(1, header + 1)), *rows]
    wanted = {number for number, _ in rows}
    merged = areas(xml, b"mergeCell")
    needed = wanted | {area.top for area in merged}

    def contents(number: int) -> list[_Cell | None]:
        found: list[_Cell | None] = [None] * width
        for column, cell in cells_in(stored[number]):
            if column <= width and cell[3]:
                found[column - 1] = _content(cell, strings, formulas.get(number, {}).get(column))
        return found

    filled = dict(unmerged(((number, contents(number)) for number in stored if number in needed), merged, header))
    widths = element(b"cols").search(xml)
    yield b'<worksheet xmlns="%b">%b<sheetData>' % (_MAIN, _unprefixed(widths[0]) if widths else b"")
    for place, (number, values) in enumerate(rows, 1):
        if number in stored:
            check_fits(table.name, place, width)
            cells = {column: _content(cell, strings) for column, cell in cells_in(stored[number]) if not cell[3]}
            cells |= {column: content for column, content in enumerate(filled[number], 1) if content}
            theirs = (cells[n].xml(n, place, written) for n in sorted(cells) if n <= width)
            style = header_style(stored[number]) if number == header else b""
            ours = (cell_xml(table.name, place, n, value, style) for n, value in enumerate(values, width + 1))
            yield b'<row r="%d">%b</row>' % (place, b"".join([*theirs, *ours]))
    yield b"</sheetData></worksheet>"


def _content(cell: re.Match[bytes], strings: list[bytes], formula: str | None = None) -> _Cell:
    """A formula gives way to its saved value, since its references would not hold here."""
    style = attribute(cell[2], b"s") or b"0"
    kind = attribute(cell[2], b"t") or b"n"
    found = element(b"is" if kind == b"inlineStr" else b"v").search(cell[3] or b"")
    value = (found[3] or b"") if found else b""
    if formula or (value and kind == b"str"):
        return _Cell(style, b"s", b'<t xml:space="preserve">%b</t>' % (escaped(formula) if formula else value))
    if value and kind in (b"s", b"inlineStr"):
        return _Cell(style, b"s", _unprefixed(strings[int(value)] if kind == b"s" else value))
    return _Cell(style, kind, value)


def _unprefixed(xml: bytes) -> bytes:
    return _TAG_PREFIX.sub(rb"\1", xml) if b":" in xml else xml
