"""Splitting lines into cells: CSV, TSV as spreadsheets save it, and TSV with no quoting."""

import csv
import re
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator

from ...errors import StsError
from ..table import Record
from ..text import MAX_CELL_CHARS

_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"(?=[\t\r\n]|\Z)')
_OPEN = re.compile(r'"(?:[^"]++|"")*+\Z')
_INSIDE = re.compile(r'(?:[^"]++|"")*+\Z')
_PLAIN = re.compile(r"[^\t\r\n]*")
_NEEDS_QUOTES = re.compile(r'[",\t\r\n]')  # Excel quotes a comma even between tabs
_MAX_CELL_LINES = 1000


def plain_records(lines: Iterable[str]) -> Iterator[Record]:
    """Tab-separated lines in which a quote is always text, as in the original STS files."""
    for number, line in enumerate(lines, 1):
        yield number, line.rstrip("\r\n").split("\t")


def csv_records(
    lines: Iterable[str],
    first: int = 1,
    stop: int = sys.maxsize,
    *,
    name: str,
    delimiter: str = ",",
    joined: Callable[[int, int], None] | None = None,
) -> Generator[Record, None, int]:
    """The rows that start before line `stop`. Returns the number of the first line that it has not read.

    `joined` is told the first and last line of a row whose lines could each be a row, as after a stray quote.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS + 1))
    source = iter(lines)
    started: list[str] = []
    # The csv module gets only the rows that hold a quote: splitting the rest is several times faster.
    feed = iter(lambda: started.pop() if started else next(source, ""), "")
    exact, spaced = (csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=on) for on in (False, True))
    # As people type it: "a, b", "c, d". In any other row a cell's leading spaces are its own.
    end = re.escape(delimiter)
    quoted = r'"(?:[^"]++|"")*+"'
    typed = re.compile(rf'(?:(?:{quoted}|(?! *")[^{end}]*+){end})*+ +{quoted}(?:{end}|[\r\n]|\Z)')
    number = first
    try:
        while number < stop and (line := next(source, "")):
            if '"' in line:
                started.append(line)
                reader = spaced if ' "' in line and typed.match(line) else exact
                before = reader.line_num
                cells = next(reader)
                used = reader.line_num - before
                if used > 1 and joined and _could_be_rows(cells, delimiter):
                    joined(number, number + used - 1)
                yield number, cells
                number += used
            else:
                yield number, line.rstrip("\r\n").split(delimiter)
                number += 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is over the limit of {MAX_CELL_CHARS:,} characters, or its quote is never closed"
        else:
            cause = 'a quoted cell is not closed properly; a quote inside a quoted cell must be doubled ("")'
        raise StsError(f"{name}, row {number}: {cause}") from None
    return number


def _could_be_rows(cells: list[str], delimiter: str) -> bool:
    lines = re.split(r"[\r\n]+", delimiter.join(cells))
    return all(line.count(delimiter) >= len(cells) - 1 for line in lines if line.strip())


def tsv_records(lines: Iterable[str], first: int, stop: int, *, width: int) -> Generator[Record, None, int]:
    """TSV from either tradition: quotes as plain text, or quotes around cells that need them.

    Quotes count as quoting only if they are well formed, are needed (the cell holds a quote, comma,
    tab or line break) and give a row of `width` cells. Lines that are each a full row stay separate rows.
    Stops and returns as `csv_records` does, once it has used the lines that it read ahead.
    """
    source = iter(lines)
    ahead = deque[str]()
    number = first
    while (ahead or number < stop) and (line := ahead.popleft() if ahead else next(source, "")):
        cells = line.rstrip("\r\n").split("\t")
        used = 1
        if '"' in line and (line[0] == '"' or '\t"' in line):
            cells, used = _quoted_row(line, source, ahead, width) or (cells, 1)
            for _ in range(used - 1):
                ahead.popleft()
        yield number, cells
        number += used
    return number


def _quoted_row(line: str, source: Iterator[str], ahead: deque[str], width: int) -> tuple[list[str], int] | None:
    """The row that starts at `line` and the lines that it takes, or None if its quotes are text."""
    text = line
    used = 1
    at = 0
    found: list[tuple[str, str | None]] = []  # each cell as written, and unquoted if it is quoted
    while True:
        while used < _MAX_CELL_LINES and len(text) <= MAX_CELL_CHARS * width and _OPEN.match(text, at):
            while used < _MAX_CELL_LINES:
                if len(ahead) < used:
                    ahead.append(next(source, ""))
                more = ahead[used - 1]
                if not more:
                    return None
                text += more
                used += 1
                if not _INSIDE.match(more) or len(text) > MAX_CELL_CHARS * width:
                    break
        quoted = _QUOTED.match(text, at)
        cell = quoted or _PLAIN.match(text, at)
        assert cell is not None
        found.append((cell[0], quoted[1].replace('""', '"') if quoted else None))
        at = cell.end() + 1
        if text[at - 1 : at] != "\t":
            break
    if len(found) != width or text[at:].strip("\r\n"):
        return None
    needed = [inner is not None and bool(_NEEDS_QUOTES.search(inner)) for _, inner in found]
    if any(needed) and all(inner is not None for _, inner in found):
        return [inner or "" for _, inner in found], used
    if all(part.count("\t") == width - 1 for part in [line, *list(ahead)[: used - 1]]) and used > 1:
        return None
    return [inner or "" if need else raw for (raw, inner), need in zip(found, needed, strict=True)], used
