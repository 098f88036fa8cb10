"""Plain lines: a text to a line, and any text file less some of its rows."""

from bisect import bisect
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import IO

from .cells import Columns, cells_of
from .table import Dialect, Table
from .text import Lines


def lines_table(lines: Iterable[str], name: str, dialect: Dialect) -> Table:
    records = ((number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1))
    return Table(name, ["text"], records, all_text=True, header_row=0, dialect=replace(dialect, lines=True))


def lines_of(batches: Iterable[Columns], dialect: Dialect) -> Iterator[str]:
    return (text + dialect.newline for (texts,) in batches for text in cells_of(texts))


def lines_kept(table: Table, numbers: Sequence[int], dropped: Container[int]) -> Iterator[str]:
    """The lines of the table's file, less those of the rows at the `dropped` positions. `numbers` lists every row."""
    assert table.file is not None
    numbered = enumerate(Lines(table.file.path, table.dialect.encoding), 1)
    for position, group in groupby(numbered, lambda line: bisect(numbers, line[0]) - 1):
        blank: list[str] = []
        for _, line in group:
            if position not in dropped:
                yield line
            elif line.strip():
                blank.clear()  # they were inside a cell
            else:
                blank.append(line)
        yield from blank


def write_lines(file: IO[bytes], lines: Iterable[str], dialect: Dialect) -> None:
    own_mark = "".encode(dialect.encoding)
    file.write("\ufeff".encode(dialect.encoding) if dialect.mark and not own_mark else own_mark)
    file.writelines(line.encode(dialect.encoding).removeprefix(own_mark) for line in lines)
