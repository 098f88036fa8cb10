"""Finding rows and cells in a sheet's XML by position, so that every byte around them can be kept.

The libraries that edit workbooks rebuild them, and lose charts, pictures and the saved values of formulas.
"""

import re
from collections.abc import Iterator
from functools import cache

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
PREFIX = rb"(?:[\w.-]+:)?"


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


def used_size(xml: bytes) -> tuple[int, int]:
    """The last stored row, and the last column in which a cell has content and not just a style."""
    height = width = 0
    for number, row in rows_of(xml):
        height, width = max(height, number), max(width, 0, *(column for column, cell in cells_in(row) if cell[3]))
    return height, width
