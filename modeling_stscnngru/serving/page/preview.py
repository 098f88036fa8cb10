"""How a file would be read, to show before the work starts."""

from dataclasses import dataclass

from ...errors import StsError
from ...sources import open_table
from ...tables.cells import cell_text
from ...tables.reader import ReadOptions
from ...tables.table import PAIR, Role
from ...tables.text import Source


@dataclass(frozen=True)
class Preview:
    sheets: list[str]
    """Of a workbook, the visible ones first."""
    sheet: str | None
    header_row: int | None
    """Counted from 1; 0 if the file has no header; None for a format that names its columns itself."""
    columns: list[str]
    rows: list[list[str]]
    chosen: list[int] | None
    """The positions of the text columns, or None and the `problem`."""
    problem: str | None


def preview(path: Source, role: Role = PAIR, options: ReadOptions | None = None, rows: int = 5) -> Preview:
    table = open_table(path, role, options or ReadOptions())
    first = [[cell_text(cell) for cell in row] for row in table.head(rows)]
    try:
        chosen = table.find(role)
        problem = None
    except StsError as error:
        chosen = None
        problem = str(error)
    if not first and not any(len(batch.numbers) for batch in table.batches()):
        header = f" below row {table.header_row}, which is read as the header; pass --no-header"
        raise StsError(f"{table.name}: there are no rows{header if table.header_row else ''}")
    sheets, sheet = (table.sheet.titles, table.sheet.title) if table.sheet else ([], None)
    return Preview(sheets, sheet, table.header_row, table.columns, first, chosen, problem)
