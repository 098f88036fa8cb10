"""Rows as JSON objects, one to a line or in one array."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ..errors import StsError
from .cells import ABSENT, Columns, cells_of, is_missing
from .table import Dialect, Record, Table
from .text import Lines, display_name, is_encodable

MAX_ARRAY_CHARS = 1 << 30
_TYPES = {
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({bool}): pa.bool_(),
}
_SHAPES = "rows must be objects, one to a line or in one array"
Objects = Iterable[tuple[int, dict[str, Any]]]


def json_table(path: Path, first: str, lines: Iterator[str], dialect: Dialect) -> Table:
    """`first` is the first line that holds something. Rows may differ in their keys, so all are read to list them."""
    name = display_name(path)
    array = first.lstrip().startswith("[")
    listed: Objects
    if first.strip() == "{":
        raise StsError(f"{name}: one JSON object, not a table; {_SHAPES}")
    if array:
        objects = listed = _array(lines, name)
    elif path.is_file():
        objects = _lines(lines, name)
        listed = _lines(Lines(path, dialect.encoding), name)
    else:  # a pipe can be read once, and shows its first rows only
        listed = list(islice(rest := _lines(lines, name), 1000))
        objects = chain(listed, rest)
    kinds: dict[str, set[type]] = {}
    for _, row in listed:
        for key, value in row.items():
            found = kinds.setdefault(key, set())
            if not is_missing(value):
                found.add(str if isinstance(value, int) and abs(value) > 2**53 else type(value))
    if not kinds:
        raise StsError(f"{name}: the file is empty")

    def records() -> Iterator[Record]:
        for number, row in objects:
            if new := row.keys() - kinds:
                raise StsError(f"{name}, row {number}: the key {min(new)!r} is not in the first rows; read from a file")
            yield number, [row.get(key, ABSENT) for key in kinds]

    types = [_TYPES.get(frozenset(found), pa.string()) for found in kinds.values()]
    return Table(name, list(kinds), records(), types, dialect=replace(dialect, array=array))


def _lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        row = _parsed(line, name, number) if line.strip() else {}
        yield number, _checked(row, name, number, escapes="\\u" in line)


def _array(lines: Iterable[str], name: str) -> Objects:
    parts = []
    size = 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_ARRAY_CHARS:
            raise StsError(f"{name}: a JSON array is over the limit of {MAX_ARRAY_CHARS:,} characters; use JSON Lines")
    text = "".join(parts)
    escapes = bool(re.search(r"\\u[dD]", text))
    return [(n, _checked(row, name, n, escapes=escapes)) for n, row in enumerate(_parsed(text, name, None), 1)]


def _parsed(text: str, name: str, number: int | None) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f"row {number}" if number else f"line {getattr(error, 'lineno', 1)}"
        raise StsError(f"{name}, {place}: not JSON ({getattr(error, 'msg', error)}); {_SHAPES}") from None


def _checked(row: Any, name: str, number: int, *, escapes: bool) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise StsError(f"{name}, row {number}: found a JSON {type(row).__name__}; {_SHAPES}")
    if escapes and not is_encodable(json.dumps(row, ensure_ascii=False)):
        raise StsError(f"{name}, row {number}: a \\u escape holds half of a character")
    return row


def write_json(file: IO[bytes], names: list[str], batches: Iterable[Columns], *, array: bool) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
    file.write(b"[" if array else b"")
    before, after = ("\n", "") if array else ("", "\n")
    for batch in batches:
        for row in zip(*map(cells_of, batch), strict=True):
            record = {name: cell for name, cell in zip(names, row, strict=True) if cell is not ABSENT}
            try:
                text = encode(record)
            except ValueError:
                text = encode(_finite(record))
            file.write(f"{before}{text}{after}".encode())
            before = ",\n" if array else ""
    file.write(b"\n]\n" if array else b"")


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity. The first becomes null and the second its name."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value
