"""Writing a table as a new xlsx workbook."""

import datetime
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...errors import StsError
from ..cells import Columns, Percentage, cell_text, cells_of
from .xml import MAX_COLUMNS, MAX_ROWS, column_letters, escaped

_CHARS = 32_767
_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    Percentage: "0.00%",
    str: "@",
}


def check_fits(name: str, row: int, columns: int, text: str = "") -> None:
    if row > MAX_ROWS or columns > MAX_COLUMNS:
        raise StsError(f"{name}, row {row}: more rows or columns than xlsx holds; write CSV or Parquet")
    if len(text) > _CHARS:
        raise StsError(f"{name}, row {row}: xlsx holds {_CHARS:,} characters a cell; write CSV")


def is_number(cell: Any) -> bool:
    """One that a sheet holds without rounding its whole part."""
    return isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e15 and math.isfinite(cell)


def cell_xml(name: str, row: int, column: int, value: Any, style: bytes = b"", prefix: bytes = b"") -> bytes:
    """One of our cells, to stand among a workbook's own."""
    text = cell_text(value)
    check_fits(name, row, column, text)
    start = b'<%bc r="%b%d"%b' % (prefix, column_letters(column), row, style)
    if is_number(value):
        return b"%b><%bv>%b</%bv></%bc>" % (start, prefix, text.encode(), prefix, prefix)
    inner = b'<%bt xml:space="preserve">%b</%bt>' % (prefix, escaped(text), prefix)
    return b'%b t="inlineStr"><%bis>%b</%bis></%bc>' % (start, prefix, inner, prefix, prefix) if text else b""


def _is_date(cell: Any) -> bool:
    """One that spreadsheets read alike. Excel has no day before 1900, gives that year a leap day and has no zones."""
    early = isinstance(cell, datetime.date) and (cell.year, cell.month) < (1900, 3)
    return isinstance(cell, datetime.date | datetime.time) and not early and not getattr(cell, "tzinfo", None)


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """Its rows must be written in order."""
    import xlsxwriter

    book = xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True})
    try:
        yield book
    finally:
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass this on as XML
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def write_sheet(path: Path, names: Sequence[str], batches: Iterable[Columns], name: str) -> None:
    rows = (row for batch in batches for row in zip(*map(cells_of, batch), strict=True))
    with new_workbook(path) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        for number, row in enumerate(row for part in ([names], rows) for row in part):
            check_fits(name, number + 1, len(row))
            for column, cell in enumerate(row):
                if isinstance(cell, bool):
                    sheet.write_boolean(number, column, cell)
                elif is_number(cell) or (isinstance(cell, Decimal) and len(cell.as_tuple().digits) <= 15):
                    sheet.write_number(number, column, cell, formats.get(type(cell)))
                elif _is_date(cell):
                    shown = next(formats[kind] for kind in formats if isinstance(cell, kind))
                    sheet.write_datetime(number, column, cell, shown)
                elif text := cell_text(cell):
                    check_fits(name, number + 1, len(row), text)
                    write_text(sheet, number, column, text, formats[str])
