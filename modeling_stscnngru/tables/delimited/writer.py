"""Writing CSV and TSV, whole columns at a time in Arrow: the csv module alone would take as long as scoring."""

import codecs
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from types import NoneType
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import ARROW, Column, Columns, cell_text, cells_of, number_array, text_array, thousandths
from ..table import Dialect

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"[+-][\d\s().,/-]*(?:[eE][+-]?\d+)?%?\s*$"
_WORDS = r"[+\-@]\S*\s+\S"
_ORDINARY = rf"^ *(?:{_NUMBER}|{_WORDS})"
"""A number, a telephone number, a row of dashes; a list item or a mention. No formula, unless it also has:"""
_WORKINGS = "|".join(
    [
        r"[|\[]|![\w$']",  # a link to another program, file or sheet
        r"[A-Za-z]\w*(?:\(|\s+\((?:\s*\)|[\pL\s]*[^\pL\s)]))",  # a call, as opposed to words in brackets
        r"=|[\d)]\s*[+*^&]",  # arithmetic
        r"^ *[+\-@]\s*\$?[A-Za-z]{1,3}\$?\d",  # a reference to a cell
    ]
)


def write_delimited(
    file: IO[bytes], top: Sequence[Sequence[Any]], batches: Iterable[Columns], dialect: Dialect, *, verbatim: bool
) -> int:
    """`top` holds the titles and the header. Returns the number of cells that got an apostrophe."""
    delimiter = dialect.delimiter or ","
    guarded = 0

    def put(text: bytes | pa.Buffer) -> None:
        file.write(text if dialect.encoding == "utf-8" else bytes(text).decode().encode(dialect.encoding))

    def write(columns: Columns) -> None:
        nonlocal guarded
        cells = [_strings(column, dialect.decimal) for column in columns]
        for i, column in enumerate(cells):
            if not verbatim and not isinstance(columns[i], np.ndarray):
                cells[i], count = _guarded(column)
                guarded += count
        rows = _joined(*_quoted(cells, delimiter), separator=delimiter)
        lines = pa.ListArray.from_arrays(number_array(np.array([0, len(rows)], np.int32)), rows)
        put(pc.binary_join(lines, _scalar(dialect.newline))[0].as_buffer())
        put(dialect.newline.encode())

    put(codecs.BOM_UTF8 * dialect.mark + f"sep={delimiter}{dialect.newline}".encode() * dialect.stated)
    for row in top:
        write([[cell] for cell in row or [""]])
    for batch in batches:
        if len(batch[0]):
            write(batch)
    return guarded


def needs_guard(columns: Columns) -> bool:
    """Whether a spreadsheet would run any of the cells."""
    return any(_guarded(_strings(column, "."))[1] for column in columns)


@cache
def _scalar(text: str) -> pa.Scalar:
    return text_array([text])[0]


@cache
def _scores(decimal: str) -> pa.Array:
    return text_array([f"{number // 1000}{decimal}{number % 1000:03}" for number in range(5001)])


def _strings(column: Column, decimal: str) -> pa.Array:
    if isinstance(column, np.ndarray):
        return _scores(decimal).take(number_array(thousandths(column)))
    if isinstance(column, ARROW) and (
        column.type in (pa.string(), pa.large_string()) or pa.types.is_integer(column.type)
    ):
        texts = pc.coalesce(column.cast(pa.string()), _scalar(""))
        return texts if isinstance(texts, pa.Array) else pa.concat_arrays(texts.chunks)
    cells = cells_of(column)
    kinds = set(map(type, cells)) - {NoneType}
    if kinds <= {float}:  # writing a number is slow, and scores repeat
        distinct, places = np.unique(np.array(cells, np.float64).view(np.int64), return_inverse=True)
        texts = text_array([_written(cell, decimal) for cell in distinct.view(np.float64).tolist()])
        return texts.take(number_array(places))
    if kinds <= {int, str}:
        return text_array(["" if cell is None else str(cell) for cell in cells])
    return text_array([_written(cell, decimal) for cell in cells])


def _written(cell: Any, decimal: str) -> str:
    return cell_text(cell).replace(".", decimal) if isinstance(cell, float) else cell_text(cell)


def _joined(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*(_scalar(p) if isinstance(p, str) else p for p in (*parts, separator)))


def _guarded(column: pa.Array) -> tuple[pa.Array, int]:
    signed = pc.match_substring_regex(column, _FORMULA)
    if not signed.true_count:
        return column, 0
    cells = column.filter(signed)
    risky = pc.or_(pc.invert(pc.match_substring_regex(cells, _ORDINARY)), pc.match_substring_regex(cells, _WORKINGS))
    return pc.replace_with_mask(column, signed, pc.if_else(risky, _joined("'", cells), cells)), risky.true_count


def _holding(column: pa.Array, characters: str) -> pa.Array:
    """Which cells hold any of these. One pass over the column's bytes is far quicker than a search of each cell."""
    ends = np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)
    data = np.frombuffer(column.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]
    found = np.zeros(len(column), np.uint8)
    for first, *rest in map(str.encode, characters):
        places = np.flatnonzero(data == first)
        for step, byte in enumerate(rest, 1):
            places = places[data[places + step] == byte]
        found[ends.searchsorted(places + ends[0], "right") - 1] = 1
    return number_array(found).cast(pa.bool_())


def _quoted(cells: list[pa.Array], delimiter: str) -> list[pa.Array]:
    needed = [_holding(column, f'"\r\n{delimiter}') for column in cells]
    if delimiter == "\t" and any(mask.true_count for mask in needed):
        # A row that spans lines is quoted throughout, which tells it from rows with bare quotes.
        spans = reduce(pc.or_, (_holding(column, "\r\n") for column in cells))
        needed = [pc.or_(mask, spans) for mask in needed]

    def quoted(column: pa.Array, mask: pa.Array) -> pa.Array:
        inner = pc.replace_substring(column.filter(mask), '"', '""')
        return pc.replace_with_mask(column, mask, _joined('"', inner, '"'))

    return [quoted(column, mask) if mask.true_count else column for column, mask in zip(cells, needed, strict=True)]
