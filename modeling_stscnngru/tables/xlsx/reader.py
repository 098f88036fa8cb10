"""Reading one sheet of an xlsx workbook."""

import datetime
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_datetime
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from ...errors import StsError, first_line
from ..cells import Percentage
from ..header import headed_table
from ..table import Record, Role, Sheet, Table, listed
from ..text import check_unpacked
from .xml import MAX_COLUMNS, MAX_ROWS, areas, bare_formulas, unmerged, used_cells

log = logging.getLogger(__name__)
# Only what XML cannot hold is ever escaped, and the underscore that starts such an escape. The rest is someone's text.
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|[Ff]{3}[EFef])_")
_LITERAL = r'"[^"]*"|\\.|[-/ ()+]'
_LOCAL_DATES = frozenset([*range(27, 37), *range(50, 59), *range(71, 82)])
"""The built-in formats for dates and times in China, Japan, Korea and Thailand, which openpyxl takes for numbers."""
_PLAIN_DATE = 14


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """As stored. openpyxl undoes half of the escaping, after which the rest cannot be undone."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            with self.archive.open(part.PartName[1:]) as file:
                for _, node in iterparse(file):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    def read_chartsheet(self, sheet: Any, rel: Any) -> None:
        """These hold no cells."""


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except StsError:
        raise
    except Exception as error:  # a broken workbook fails in any of zipfile, the XML parser and openpyxl
        raise StsError(f"{place}: not a readable xlsx file: {first_line(error)}") from None


def sheet_titles(path: Path) -> list[str]:
    """Without reading any cell. A file that is no readable workbook has none."""
    try:
        reader = ExcelReader(path, read_only=True, keep_links=False)
        with reader.archive as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            reader.read_manifest()
            reader.read_workbook()
            return [sheet.name for sheet, link in reader.parser.find_sheets() if "chartsheet" not in link.Type]
    except Exception:  # a broken workbook fails in any of zipfile, the XML parser and openpyxl
        return []


def sheet_table(path: Path, role: Role, title: str | None, header: bool | int) -> Table:
    with _reading(str(path)), warnings.catch_warnings(action="ignore"):  # they tell what openpyxl could not save again
        if not zipfile.is_zipfile(path):
            raise StsError(f"{path}: not a readable xlsx file: it has a password, is damaged, or is another format")
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        reader = _Reader(path, read_only=True, data_only=True, keep_links=False)
        reader.read()
        titles = [each.title for each in sorted(reader.wb.worksheets, key=lambda each: each.sheet_state != "visible")]
        if title and title not in titles:
            raise StsError(f"{path}: no sheet {title!r} among {listed(titles)}")
        for number, style in enumerate(reader.wb._cell_styles):
            if style.numFmtId in _LOCAL_DATES:
                style.numFmtId = _PLAIN_DATE
                reader.wb._date_formats.add(number)
        for source in map(reader.wb.__getitem__, [title] if title else titles):
            xml = reader.archive.read(source._worksheet_path)
            height, columns = used_cells(xml)
            if columns:
                break
        sheet = Sheet(path, source.title, titles, source._worksheet_path, reader.parser.workbook_part_name)
        width = max(columns, default=0)
        merged = areas(xml, b"mergeCell")
        formulas = bare_formulas(xml, reader.archive.read(sheet.book_part))
    if height > MAX_ROWS or width > MAX_COLUMNS:
        raise StsError(f"{path}, sheet {sheet.title!r}: more rows or columns than xlsx holds")
    if columns and not title and (others := [each for each in titles if each != sheet.title]):
        log.warning("%s: reading the sheet %r, not %s; choose with --sheet", path, sheet.title, listed(others))
    if formulas:
        log.warning("%s, row %d: formulas with no saved value, from here on, are read as typed", path, min(formulas))

    def records() -> Iterator[Record]:
        with _reading(f"{path}, sheet {sheet.title!r}"), closing(reader.wb):
            source.reset_dimensions()  # some programs state a wrong size, which would hide rows
            for number, cells in enumerate(source.iter_rows(), 1):
                row = [_value(cell) for cell in cells[:width]]
                for column, formula in formulas.get(number, {}).items():
                    row[column - 1] = formula
                yield number, row and [*row, *[None] * (width - len(row))]

    table = headed_table(records(), str(path), role, header, width)
    table.records = unmerged(table.records, merged, table.header_row or 0)
    table.sheet = sheet
    return table


def _value(cell: Any) -> Any:
    """What the cell means, where its number format is part of that: a date, a percentage, a code with leading zeros."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if value is None or isinstance(value, bool):
        return value
    shown = cell.number_format.partition(";")[0]
    if isinstance(value, datetime.datetime):
        return value.date() if value.time() == datetime.time() and is_datetime(shown.lower()) == "date" else value
    if not isinstance(value, int | float):
        return value
    places = re.sub(_LITERAL, "", shown)
    if "%" in places:
        return Percentage(value)
    if re.fullmatch("00+", places) and isinstance(value, int) and 0 <= value < 10 ** len(places):
        digits = iter(str(value).zfill(len(places)))
        return re.sub(rf"0|{_LITERAL}", lambda part: next(digits) if part[0] == "0" else part[0].strip('"\\'), shown)
    return value
