"""Splitting many delimited lines at once in Arrow, which leaves the interpreter free to score.

Arrow passes over faults and knows no line numbers, so it gets only blocks in which every line is one
well-formed, filled row. Any other block goes row by row through `records.py`.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import reduce
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..cells import text_array
from ..table import BATCH_CHARS, BATCH_ROWS, STEP_ROWS, Batch, Record
from ..text import MAX_CELL_CHARS

RowParser = Callable[[Iterable[str], int, int], Generator[Record, None, int]]
"""From lines, the number of the first and the number at which to stop. Returns the number that it reached."""


class BlockReader:
    def __init__(self, lines: Iterable[str], parse_rows: RowParser, delimiter: str, *, quoting: bool) -> None:
        self.lines = iter(lines)
        self.parse_rows = parse_rows
        self.delimiter = delimiter
        self.quoting = quoting
        self.width = 0
        """The number of columns. Until the header is found and this is set, only single rows come out."""

    def __iter__(self) -> Iterator[Record | Batch]:
        number = 1
        while block := self._take():
            end = number + len(block)
            if self.width and (columns := self._split(block)):
                yield Batch(range(number, end), columns)
                number = end
            else:
                number = yield from self.parse_rows(chain(block, self.lines), number, end)

    def _take(self) -> list[str]:
        block: list[str] = []
        size = 0
        wanted = BATCH_ROWS if self.width else 1
        while len(block) < wanted and size < BATCH_CHARS and (step := list(islice(self.lines, STEP_ROWS))):
            block += step
            size += sum(map(len, step)) + 16 * self.width * len(step)
        return block

    def _split(self, block: list[str]) -> list[pa.Array] | None:
        if self.delimiter == " " or not self.delimiter.isascii():
            return None
        if block[0][0] == "\ufeff" or max(map(len, block)) > MAX_CELL_CHARS:
            return None
        data = b"".join(map(str.encode, block))
        names = [str(position) for position in range(self.width)]
        if not self._quotes_are_plain([line for line in block if '"' in line]):
            return None
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(delimiter=self.delimiter, quote_char=self.quoting and '"'),
                csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
            )
        except (pa.ArrowException, ValueError):
            return None
        columns = [pa.concat_arrays(column.chunks) for column in table.columns]
        blank = reduce(pc.and_, map(_is_blank, columns))
        return columns if len(table) == len(block) and not pc.any(blank).as_py() else None

    def _quotes_are_plain(self, lines: list[str]) -> bool:
        """Whether each cell that starts with a quote ends with one, on the same line. Without quoting, none may."""
        ends = rf"\x{ord(self.delimiter):02x}\r\n"
        cell = rf'(?: *(?:[^" {ends}][^{ends}]*)?' + (r'|"(?:[^"\r\n]|"")*")?' if self.quoting else ")?")
        return pc.match_substring_regex(text_array(["".join(lines)]), rf"\A{cell}(?:[{ends}]{cell})*\z")[0].as_py()


def _is_blank(column: pa.Array) -> pa.Array:
    return pc.or_(pc.invert(pc.binary_length(column).cast(pa.bool_())), pc.utf8_is_space(column))
