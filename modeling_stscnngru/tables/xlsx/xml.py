"""Finding rows and cells in a sheet's XML by position, so that every byte around them can be kept.

The libraries that edit workbooks rebuild them, and lose charts, pictures and the saved values of formulas.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape, unescape
from typing import Any, NamedTuple

from ..cells import Formula, is_blank

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
PREFIX = rb"(?:[\w.-]+:)?"
_UNSTORABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, attributes: bytes) -> "Area | None":
        """That which an element's `ref` names."""
        corners = re.findall(rb"([A-Z]+)\$?(\d+)", attribute(attributes, b"ref"))
        if not corners:
            return None
        (left, top), (right, bottom) = corners[0], corners[-1]
        return cls(int(top), column_number(left), int(bottom), column_number(right))

    def meets(self, other: "Area") -> bool:
        rows = self.top <= other.bottom and other.top <= self.bottom
        return rows and self.left <= other.right and other.left <= self.right


@cache
def element(name: bytes) -> re.Pattern[bytes]:
    """Its groups are the namespace prefix, the attributes and the content. For elements that do not nest."""
    return re.compile(rb"<(%b)%b(?=[\s/>])([^<>]*?)(?:/>|>(.*?)(?:</\1%b\s*>|\Z))" % (PREFIX, name, name), re.DOTALL)


@cache
def attribute_pattern(name: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"""\s%b\s*=\s*["']([^"']*)["']""" % name)


def attribute(attributes: bytes, name: bytes) -> bytes:
    found = attribute_pattern(name).search(attributes)
    return found[1] if found else b""


def column_number(reference: bytes) -> int:
    """3 for C7."""
    number = 0
    for letter in reference.rstrip(b"0123456789").upper():
        number = 26 * number + letter - 64
    return number


@cache
def column_letters(number: int) -> bytes:
    return column_letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""


def rows_of(xml: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Each stored row with its number. A row or cell that states no place follows the one before."""
    number = 0
    end = xml.rfind(b"sheetData")
    for row in element(b"row").finditer(xml, 0, end):
        number = int(float(attribute(row[2], b"r") or number + 1))
        yield number, row


def cells_in(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    number = 0
    for cell in element(b"c").finditer(row[3] or b""):
        number = column_number(attribute(cell[2], b"r")) or number + 1
        yield number, cell


def used_cells(xml: bytes) -> tuple[int, set[int]]:
    """The last stored row, and the columns in which a cell has content and not just a style."""
    height = 0
    columns = set[int]()
    for number, row in rows_of(xml):
        height = max(height, number)
        columns.update(column for column, cell in cells_in(row) if cell[3])
    return height, columns


def areas(xml: bytes, name: bytes) -> list[Area]:
    """Of the elements that follow a sheet's cells."""
    found = element(name).finditer(xml, max(xml.rfind(b"sheetData"), 0))
    return [area for each in found if (area := Area.of(each[2]))]


def unmerged(rows: Iterable[tuple[int, Any]], merged: list[Area], header: int) -> Iterator[tuple[int, Any]]:
    """Below the header, the cells of a merged one all hold its content.

    Not in a row that has nothing else: that is a heading across the table, or the lower half of a tall row.
    """
    waiting = sorted((area for area in merged if area.top > header), reverse=True)
    current: list[tuple[Area, Any]] = []
    for number, cells in rows:
        while waiting and waiting[-1].top <= number:
            if (area := waiting.pop()).top == number and area.left <= len(cells):
                current.append((area, cells[area.left - 1]))
        if current := [each for each in current if each[0].bottom >= number]:
            filled = sum(not is_blank(cell) for cell in cells)
            cells = list(cells)
            for area, content in current:
                if filled > (area.top == number):
                    for column in range(area.left - 1, min(area.right, len(cells))):
                        cells[column] = content
        yield number, cells


def bare_formulas(xml: bytes, book: bytes) -> dict[int, dict[int, Formula]]:
    """By row and column, those with no saved value. Some libraries save 0, and ask for all to be worked out anew."""
    stale = re.search(rb"""fullCalcOnLoad\s*=\s*["'](1|true)""", book)
    found: dict[int, dict[int, Formula]] = {}
    for number, row in rows_of(xml) if re.search(rb"[<:]f[\s/>]", xml) else ():
        for column, cell in cells_in(row):
            if formula := element(b"f").search(cell[3] or b""):
                value = element(b"v").search(cell[3])
                kind = attribute(cell[2], b"t") or b"n"
                missing = not value or (kind == b"n" and (not value[3] or (stale and value[3] == b"0")))
                if missing and kind != b"inlineStr":
                    found.setdefault(number, {})[column] = Formula("=" + unescape((formula[3] or b"").decode()))
    return found


def related(archive: zipfile.ZipFile, part: str, kind: bytes) -> list[str]:
    """The parts of a kind that `part` refers to."""
    names = set(archive.namelist())
    listing = relations_part(part)
    found = element(b"Relationship").finditer(archive.read(listing)) if listing in names else ()
    targets = [attribute(each[2], b"Target").decode() for each in found if attribute(each[2], b"Type").endswith(kind)]
    paths = (posixpath.normpath(posixpath.join(posixpath.dirname(part), each)).lstrip("/") for each in targets)
    return [path for path in paths if path in names]


def relations_part(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", posixpath.basename(part) + ".rels")


def escaped(text: str) -> bytes:
    return escape(_UNSTORABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)).encode()


def header_style(row: re.Match[bytes]) -> bytes:
    """That of its last name, as an attribute."""
    styles = [b"", *(attribute(cell[2], b"s") for _, cell in cells_in(row) if cell[3])]
    return styles[-1] and b' s="%b"' % styles[-1]
