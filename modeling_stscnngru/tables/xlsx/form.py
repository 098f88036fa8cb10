"""A workbook for a person to fill in: wrapped text with marked words, and one column with a list of answers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from .writer import check_fits, new_workbook, write_text

_TALLEST_LINES = 12
_LINE_POINTS = 15


def _lines(cell: Any, width: int) -> int:
    text = "".join(part for part, _ in cell) if isinstance(cell, list) else str(cell)
    lines = text[: _TALLEST_LINES * width].split("\n")
    return sum((len(line) + sum(east_asian_width(c) in "WF" for c in line)) // int(0.9 * width) + 1 for line in lines)


def write_form(
    path: Path,
    name: str,
    widths: Mapping[str, int],
    sheets: Mapping[str, Iterable[Sequence[Any]]],
    asked: str,
    answers: list[str],
) -> None:
    """A float is a share. A list is a text in pieces, each with whether it is marked."""
    with new_workbook(path) as book:
        top = {"valign": "top"}
        words = book.add_format(top | {"text_wrap": True, "num_format": "@"})
        share = book.add_format(top | {"num_format": "0%", "align": "center"})
        number = book.add_format(top | {"align": "center"})
        answer = book.add_format(top | {"align": "center", "bg_color": "#FFF8DC", "font_color": "#000001", "border": 4})
        heading = book.add_format({"bold": True, "bg_color": "#1F3864", "font_color": "#FFFFFF"})
        mark = book.add_format({"bold": True, "font_color": "#C00000"})
        choice = list(widths).index(asked)
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for column, width in enumerate(widths.values()):
                sheet.set_column(column, column, width)
            sheet.write_row(0, 0, widths, heading)
            last = 0
            for last, row in enumerate(rows, 1):
                check_fits(name, last + 1, len(row))
                lines = max(map(_lines, row, widths.values()))  # not every spreadsheet fits a row to its text
                sheet.set_row(last, min(lines, _TALLEST_LINES) * _LINE_POINTS + 3)
                for column, cell in enumerate(row):
                    if isinstance(cell, list):
                        text = "".join(part for part, _ in cell)
                        runs = [(on, "".join(part for part, _ in run)) for on, run in groupby(cell, lambda p: p[1])]
                        if len(runs) > 1 and "_x" not in text:  # XlsxWriter would escape that twice
                            parts = [each for on, run in runs for each in ((mark, run) if on else (run,))]
                            sheet.write_rich_string(last, column, *parts, words)
                        else:
                            write_text(sheet, last, column, text, words)
                    elif isinstance(cell, int | float):
                        sheet.write_number(last, column, cell, share if isinstance(cell, float) else number)
                    elif cell:
                        write_text(sheet, last, column, cell, answer if column == choice else words)
                    elif column == choice:
                        sheet.write_blank(last, column, None, answer)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, last, len(widths) - 1)
            sheet.data_validation(1, choice, max(last, 1), choice, {"validate": "list", "source": answers})
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0)
