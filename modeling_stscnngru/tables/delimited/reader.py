"""Opening a CSV or TSV file: finding its delimiter, quoting and decimal mark."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count

from ...errors import StsError
from ..header import filled, headed_table, top_row
from ..table import SAMPLE_ROWS, Dialect, Record, Role, Table
from .blocks import BlockReader
from .records import csv_records, tsv_records

log = logging.getLogger(__name__)
_MOST_WARNINGS = 5
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ud800"
"""No decoded text holds this. Arrow takes only ASCII, so it gets a rare character and fails on a block with that."""
_RARE = "\x1f"


def delimited_table(lines: Iterator[str], name: str, role: Role, dialect: Dialect, header: bool | int) -> Table:
    """`dialect` is what is known of the file so far: its delimiter only if the user gave one."""
    sample = []
    size = 0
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
    top = top_row(rows, name, role, header)
    if not dialect.delimiter and len(top[1]) == 1:  # a comma in a file of one column is text
        delimiter = "\t" if delimiter == "\t" == usual else _NO_DELIMITER
    # A TSV with a quoted header, as R writes it, quotes the way CSV does.
    if delimiter == "\t" and not re.fullmatch(r'"[^\t]*"(\t"[^\t]*")*\s*', sample[top[0] - 1]):
        reader = BlockReader(chain(sample, lines), partial(tsv_records, width=len(top[1])), "\t", quoting=False)
    else:
        parse_rows = partial(csv_records, name=name, delimiter=delimiter, joined=partial(_warn_joined, name, count(1)))
        reader = BlockReader(chain(sample, lines), parse_rows, delimiter.replace(_NO_DELIMITER, _RARE), quoting=True)
    records = iter(reader)
    if dialect.stated:
        next(records)
    table = headed_table(records, name, role, header)
    table.all_text = True
    reader.width = len(table.columns)
    if len(top[1]) > 1:
        dialect = replace(dialect, delimiter=delimiter, decimal=_decimal_mark(rows, delimiter, dialect.mark))
    table.dialect = dialect
    return table


def _warn_joined(name: str, turns: Iterator[int], first: int, last: int) -> None:
    if (turn := next(turns)) <= _MOST_WARNINGS:
        log.warning(
            "%s, row %d: a quote joins lines %d to %d into one row, though each could be a row; "
            'if the quote is text, enclose its cell in quotes and double it ("")%s',
            *(name, first, first, last, ". Later such rows are not listed" * (turn == _MOST_WARNINGS)),
        )


def _sample_rows(sample: list[str], delimiter: str) -> list[Record]:
    rows: list[Record] = []
    if delimiter != "\t":
        with suppress(StsError):  # the sample may end inside a cell; a real fault is reported when the file is read
            rows.extend(csv_records(sample, name="", delimiter=delimiter))
    plain = ((number, line.rstrip("\r\n").split(delimiter)) for number, line in enumerate(sample, 1))
    return filled(rows) or filled(plain)


def _choose_delimiter(sample: list[str], name: str, role: Role, usual: str) -> str:
    """The delimiter that reveals usual column names or, failing that, splits most rows, and most evenly."""
    merit = {}
    for delimiter in _DELIMITERS:
        if rows := _sample_rows(sample, delimiter):
            top = top_row(rows, name, role, True)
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
