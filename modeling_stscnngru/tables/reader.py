"""The one reader of users' files, for scoring, search, training and evaluation."""

import json
import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import StsError, first_line
from ..storage import PathLike
from .layout import delimited_table, headed_table
from .table import ABSENT, PAIR, Role, Table, is_blank
from .text import check_unpacked, display_name, is_encodable, read_lines

log = logging.getLogger(__name__)
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_JSON_TYPES = {
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({bool}): pa.bool_(),
}


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool = True
    sheet: str | None = None
    split: str = "test"
    """Of a Hub data set."""


def suffix_of(path: PathLike) -> str:
    """The ending that names the format, less any `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def open_table(source: PathLike | Sequence[PathLike], role: Role, options: ReadOptions) -> Table:
    """A file, `-` for standard input, two line-aligned files, or a Hub data set as `OWNER/NAME[:CONFIG]`."""
    paths = [Path(path) for path in (source if isinstance(source, list | tuple) else [source])]  # type: ignore[arg-type]
    if len(paths) == 2 and len(role.usual[0]) == 2:
        return _aligned_table(paths, options.encoding)
    if len(paths) != 1:
        raise StsError(f"expected one input, or two line-aligned files of pairs; got {len(paths)}")
    if options.delimiter is not None and len(options.delimiter) != 1:
        raise StsError(f"the delimiter must be one character, not {options.delimiter!r}")
    path, name, suffix = paths[0], display_name(paths[0]), suffix_of(paths[0])
    if name == str(path) and not path.exists():
        if re.fullmatch(r"[\w.-]+/[\w-]+(:[\w.-]+)?", name) and not path.parent.exists():
            return _hub_table(name, options.split)
        raise StsError(f"{name}: no such file")
    if suffix in (".xls", ".ods", ".numbers"):
        raise StsError(f"{name}: {suffix} files are not read; save the sheet as .xlsx or .csv")
    if suffix == ".parquet":
        return _parquet_table(path)
    if suffix in (".xlsx", ".xlsm"):
        return _sheet_table(path, role, options)

    lines = read_lines(path, options.encoding)
    start = list(islice(lines, 1))
    lines = chain(start, lines)
    if suffix in _JSON_LINES or (not suffix and start and start[0].lstrip().startswith('{"')):
        return _json_table(path, lines, options.encoding)
    if suffix in (".txt", "") and len(role.usual[0]) == 1 and not role.chosen and not options.delimiter:
        return Table(name, ["text"], ((n, [line.rstrip("\r\n")]) for n, line in enumerate(lines, 1)), all_text=True)
    usual = "," if suffix == ".csv" else "\t"
    return delimited_table(lines, name, role, delimiter=options.delimiter, usual=usual, header=options.header)


def _aligned_table(paths: list[Path], encoding: str) -> Table:
    def records() -> Iterator[tuple[int, list[str]]]:
        for number, lines in enumerate(zip_longest(*(read_lines(path, encoding) for path in paths)), 1):
            if None in lines and not all(map(is_blank, lines)):
                short, long = paths if lines[0] is None else paths[::-1]
                raise StsError(f"{long}, row {number}: has no partner, because {short} ends before that line")
            yield number, [(line or "").rstrip("\r\n") for line in lines]

    return Table(" and ".join(map(display_name, paths)), list(PAIR.usual[0]), records(), all_text=True)


def _json_objects(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            raise StsError(
                f"{name}, row {number}: not JSON ({getattr(error, 'msg', error)}); one object a line"
            ) from None
        if not isinstance(row, dict):
            raise StsError(f"{name}, row {number}: expected one JSON object a line, found {type(row).__name__}")
        if "\\ud" in line.lower() and not is_encodable(json.dumps(row, ensure_ascii=False)):
            raise StsError(f"{name}, row {number}: a \\u escape holds half of a character")
        yield number, row


def _json_table(path: Path, lines: Iterator[str], encoding: str) -> Table:
    """Rows may differ in their keys, so a file is read once to list them. A pipe shows its first rows only."""
    name = display_name(path)
    objects = _json_objects(lines, name)
    sample = [] if path.is_file() else list(islice(objects, 1000))
    kinds: dict[str, set[type]] = {}
    for _, row in _json_objects(read_lines(path, encoding), name) if path.is_file() else sample:
        for key, value in row.items():
            kinds.setdefault(key, set()).add(str if isinstance(value, int) and abs(value) > 2**53 else type(value))
    if not kinds:
        raise StsError(f"{name}: the file is empty")

    def records() -> Iterator[tuple[int, list[Any]]]:
        for number, row in chain(sample, objects):
            if new := row.keys() - kinds:
                raise StsError(f"{name}, row {number}: the key {min(new)!r} is not in the first rows; read from a file")
            yield number, [row.get(key, ABSENT) for key in kinds]

    types = [_JSON_TYPES.get(frozenset(found - {type(None)}), pa.string()) for found in kinds.values()]
    return Table(name, list(kinds), records(), types)


def _arrow_table(name: str, schema: pa.Schema, batches: Iterable[Any], path: Path | None = None) -> Table:
    def records() -> Iterator[tuple[int, tuple[Any, ...]]]:
        done = size = 0
        try:
            for batch in batches:
                size += batch.nbytes
                if path:
                    check_unpacked(path, size)
                yield from enumerate(zip(*(column.to_pylist() for column in batch.columns), strict=True), done + 1)
                done += batch.num_rows
        except (OSError, pa.ArrowException, UnicodeError) as error:
            raise StsError(f"{name}, row {done + 1} or later: {first_line(error)}") from None

    return Table(name, schema.names, records(), schema.types)


def _parquet_table(path: Path) -> Table:
    try:
        file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    except (OSError, pa.ArrowException) as error:
        raise StsError(f"{path}: not a readable Parquet file: {first_line(error)}") from None
    check_unpacked(path, sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    return _arrow_table(str(path), file.schema_arrow, file.iter_batches(256, use_threads=False), path)


def _hub_table(name: str, split: str) -> Table:
    from .hub import load_split

    dataset = load_split(name, split)
    return _arrow_table(name, dataset.data.schema, dataset.with_format("arrow").iter(1024))


def _sheet_table(path: Path, role: Role, options: ReadOptions) -> Table:
    import openpyxl
    from openpyxl.utils.escape import unescape

    def records() -> Iterator[tuple[int, list[Any]]]:
        number = 0
        try:
            with zipfile.ZipFile(path) as archive:
                check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            try:
                if options.sheet and options.sheet not in book.sheetnames:
                    raise StsError(f"{path}: no sheet {options.sheet!r} among {', '.join(book.sheetnames)}")
                sheet = book[options.sheet] if options.sheet else book.worksheets[0]
                if len(book.sheetnames) > 1 and not options.sheet:
                    log.warning("%s: reading the sheet %r only; choose another with --sheet", path, sheet.title)
                sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
                for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                    yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
            finally:
                book.close()
        except StsError:
            raise
        except Exception as error:  # a broken workbook fails in any of zipfile, the XML parser and openpyxl
            raise StsError(f"{path}, row {number + 1}: not a readable xlsx file: {first_line(error)}") from None

    table = headed_table(records(), str(path), role, header=options.header)
    # A sheet does not store the empty cells that end a row.
    table.records = ((n, [*cells, *[None] * (len(table.columns) - len(cells))]) for n, cells in table.records)
    return table
