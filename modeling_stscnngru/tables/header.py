"""Finding the delimiter and the header in files as people save them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from ..errors import StsError
from .cells import cell_text, is_blank
from .delimited.blocks import BlockReader
from .delimited.records import Record, csv_records, tsv_records
from .table import SAMPLE_ROWS, Dialect, Role, Table, has_letters, listed

log = logging.getLogger(__name__)
Row = tuple[int, Sequence[Any]]
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_NO_DELIMITER = "\x1f"
_QUESTION_MARKS = ("?", "？", "؟")


def delimited_table(lines: Iterator[str], name: str, role: Role, dialect: Dialect, header: bool | int) -> Table:
    """`dialect` is what is known of the file so far: its delimiter only if the user gave one."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_ROWS or size > 1 << 20:
            break
    if sample and (stated := re.fullmatch(r'"?sep=([^\r\n])"?\1*\s*', sample[0])):
        dialect = replace(dialect, delimiter=dialect.delimiter or stated[1], stated=True)
        sample[0] = "\n"  # so that rows keep their numbers
    usual = "," if dialect.suffix == ".csv" else "\t"
    delimiter = dialect.delimiter or _choose_delimiter(sample, name, role, usual)
    rows = _sample_rows(sample, delimiter)
    top = _top_row(rows, name, role, header)
    if not dialect.delimiter and len(top[1]) == 1:  # a comma in a file of one column is text
        delimiter = "\t" if delimiter == "\t" == usual else _NO_DELIMITER
    # A TSV with a quoted header, as R writes it, quotes the way CSV does.
    if delimiter == "\t" and not re.fullmatch(r'"[^\t]*"(\t"[^\t]*")*\s*', sample[top[0] - 1]):
        reader = BlockReader(chain(sample, lines), partial(tsv_records, width=len(top[1])), "\t", quoting=False)
    else:
        parse_rows = partial(csv_records, name=name, delimiter=delimiter)
        reader = BlockReader(chain(sample, lines), parse_rows, delimiter, quoting=True)
    records = iter(reader)
    if dialect.stated:
        next(records)
    table = headed_table(records, name, role, header)
    table.all_text, reader.width = True, len(table.columns)
    if len(top[1]) > 1:
        dialect = replace(dialect, delimiter=delimiter, decimal=_decimal_mark(rows, delimiter, dialect.mark))
    table.dialect = dialect
    return table


def _sample_rows(sample: list[str], delimiter: str) -> list[Record]:
    rows: list[Record] = []
    if delimiter != "\t":
        with suppress(StsError):  # the sample may end inside a cell; a real fault is reported when the file is read
            rows.extend(csv_records(sample, name="", delimiter=delimiter))
    plain = ((number, line.rstrip("\r\n").split(delimiter)) for number, line in enumerate(sample, 1))
    return _filled(rows) or _filled(plain)


def _filled(rows: Iterable[Any]) -> list[Any]:
    return [row for row in rows if not all(map(is_blank, row[1]))]


def _choose_delimiter(sample: list[str], name: str, role: Role, usual: str) -> str:
    """The delimiter that reveals usual column names or, failing that, splits most rows, and most evenly."""
    merit = {}
    for delimiter in _DELIMITERS:
        if rows := _sample_rows(sample, delimiter):
            top = _top_row(rows, name, role, True)
            widths = [len(cells) for number, cells in rows if number >= top[0]]
            split = len(top[1]) > 1 and sum(width > 1 for width in widths) > len(widths) / 2
            merit[delimiter] = (bool(role.matches(top[1])), split, widths.count(len(top[1])) / len(rows), len(rows))
    best = [delimiter for delimiter in merit if merit[delimiter] == max(merit.values())]
    if len(best) > 1 and usual not in best and merit[best[0]][1]:
        raise StsError(f"{name}: the cells could be split by {' or '.join(map(repr, best))}; choose with --delimiter")
    return usual if usual in best or not best else best[0]


def _decimal_mark(rows: list[Record], delimiter: str, mark: bool) -> str:
    """Spreadsheets save semicolons where the comma is the decimal mark, though not only there. The cells may tell."""
    if delimiter != ";" and not (mark and delimiter == "\t"):
        return "."
    decimals = (re.fullmatch(r"-?\d+([.,])(?!\d{3}\b)\d+ ?%?", cell) for _, cells in rows for cell in cells)
    marks = Counter(found[1] for found in decimals if found)
    return "," if marks[","] > marks["."] or (delimiter == ";" and not marks["."]) else "."


def _reach(cells: Sequence[Any]) -> int:
    return max((position for position, cell in enumerate(cells, 1) if not is_blank(cell)), default=0)


def _top_row(rows: Sequence[Row], name: str, role: Role, header: bool | int) -> Row:
    """The first row that is more than a title: it has two filled cells, or is as wide as most rows."""
    if not rows:
        raise StsError(f"{name}: the file is empty")
    if not header:
        return max(rows, key=lambda row: len(row[1]))
    if header is not True:
        if (stated := next((row for row in rows if row[0] == header), None)) is None:
            raise StsError(f"{name}: row {header} is not a filled row among the first {SAMPLE_ROWS}")
        return stated
    widths = Counter(_reach(cells) for _, cells in rows)
    usual = max(role.count, max(widths, key=lambda width: (widths[width], width)))
    full = (row for row in rows if _reach(row[1]) >= usual or sum(not is_blank(cell) for cell in row[1]) > 1)
    first = next(full, rows[0])
    return first if role.matches(first[1]) else _named_row(rows[:_TITLE_ROWS], role) or first


def _named_row(rows: Sequence[Row], role: Role) -> Row | None:
    """A header under longer titles. Data can hold a usual name too, so the row must not look like part of a table."""
    for at, (number, cells) in enumerate(rows):
        if role.matches(cells) and all(has_letters(cell) or is_blank(cell) for cell in cells):
            as_wide = sum(_reach(above) >= _reach(cells) for _, above in rows[:at])
            if not as_wide or (as_wide == 1 and rows[at - 1][0] < number - 1):
                return number, cells
    return None


def headed_table(records: Iterable[Any], name: str, role: Role, header: bool | int, width: int = 0) -> Table:
    """Take the header off the records, or name the columns of a file that has none. Gives at least `width` columns."""
    source = iter(records)
    sample = list(islice(source, SAMPLE_ROWS))
    rows = _filled(sample)
    line, cells = _top_row(rows, name, role, header)
    guessed = header is True and not role.matches(cells) and all(map(str.isdigit, role.chosen or ()))
    if not header or (guessed and _is_data(cells, [row for number, row in rows if number > line], role)):
        if header:
            log.warning(
                "%s: found no header, so row %d (%s) is data; if it is the header, pass --header-row %d",
                *(name, line, listed(cells, 3), line),
            )
        numbered = [str(position) for position in range(1, max(width, len(cells)) + 1)]
        usual = numbered if role.chosen else [*role.usual[0], "label", *numbered[role.count + 1 :]]
        return Table(name, usual[: len(numbered)], chain(sample, source), header_row=0)
    if titles := [row for number, row in rows if number < line]:
        first = listed([cell for cell in titles[0] if not is_blank(cell)], 3)
        log.warning("%s: row %d is the header; title rows above it: %d, from %s", name, line, len(titles), first)
    names = [*map(cell_text, cells), *[""] * (width - len(cells))]
    return Table(name, names, chain((row for row in sample if row[0] > line), source), header_row=line)


def _is_data(cells: Sequence[Any], below: list[Sequence[Any]], role: Role) -> bool:
    """Whether a top row without usual names is plainly one of the texts, or one of the pairs with or without labels."""
    texts = [cell_text(cell).strip() for cell in cells[: _reach(cells)]]

    def most(column: int, test: Any) -> bool:
        return sum(bool(test(cell_text(row[column]).strip())) for row in below if column < len(row)) > len(below) / 2

    def is_sentence(column: int) -> bool:
        if texts[column].endswith(_QUESTION_MARKS):  # forms and surveys head a column of answers with their question
            return not below or most(column, lambda text: text.endswith(_QUESTION_MARKS))
        return texts[column].endswith((".", "!", "。", "！")) or len(texts[column].split()) >= 4

    if len(texts) != role.count:
        labels = [re.fullmatch(r"-?\d+([.,]\d+)?", text) for text in texts[role.count :]]
        return len(labels) == 1 and all(labels) and all(map(has_letters, texts[: role.count]))
    if role.count == 1:  # with no neighbour to go by, only one word above longer texts is taken for a name
        return not (re.fullmatch(r"\w+", texts[0]) and most(0, lambda text: " " in text))
    return all(map(is_sentence, range(role.count)))
