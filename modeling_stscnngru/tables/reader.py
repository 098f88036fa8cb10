"""Choosing the reader for a table's format."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypedDict

from ..errors import StsError
from .cells import is_blank
from .delimited.reader import delimited_table
from .json_rows import json_table
from .lines import lines_table
from .shards import PARQUET, Shard, chained_table, text_shards
from .table import PAIR, Dialect, Record, Role, Table
from .text import Lines, Source, TextFile, display_name, is_packed, paths_of, read_lines, suffix_of

log = logging.getLogger(__name__)
_JSON = (".jsonl", ".ndjson", ".json")
_WORKBOOKS = (".xlsx", ".xlsm")
_STRUCTURED = (*_JSON, ".csv", ".tsv", ".xml", ".html", ".yaml", ".yml", ".properties", ".strings", ".resx")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | int = True
    """True to find it, False if there is none, or its row, counted from 1."""
    sheet: str | None = None
    split: str = "test"
    """Of a Hub data set."""


class ReadKeywords(TypedDict, total=False):
    """`ReadOptions`, as the public calls take them."""

    encoding: str
    delimiter: str | None
    header: bool | int
    sheet: str | None
    split: str


def read_table(source: Source, role: Role, options: ReadOptions) -> Table:
    """A file, a folder of parts, a `Shard`, `-`, two line-aligned files, or a Hub data set as `OWNER/NAME[:CONFIG]`."""
    if isinstance(source, Shard):
        if source.groups is None:
            return source.checked(read_table(source.path, role, options))
        from .parquet import parquet_table

        return parquet_table(source)
    paths = paths_of(source)
    if len(paths) == 2 and role.count == 2:
        return _aligned_table(paths, options.encoding)
    if len(paths) != 1:
        raise StsError(f"expected one input, or two line-aligned files of pairs; got {len(paths)}")
    if options.delimiter is not None and (len(options.delimiter) != 1 or options.delimiter in '"\r\n'):
        raise StsError(f"the delimiter must be one character, and no quote or line break, not {options.delimiter!r}")
    path = paths[0]
    name = display_name(paths[0])
    suffix = suffix_of(paths[0])
    if name == str(path) and not path.exists():
        if re.fullmatch(r"[\w.-]+/[\w-]+(:[\w.-]+)?", name) and not path.parent.exists():
            return _hub_table(name, options.split)
        raise StsError(f"{name}: no such file")
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise StsError(f"{name}: {suffix} files are not read; save the sheet as .xlsx or .csv")
    if suffix in PARQUET + _WORKBOOKS and is_packed(path):
        raise StsError(f"{name}: a packed {suffix} file; unpack it first")
    if shards := text_shards(path):
        return chained_table(path, shards, lambda shard: read_table(shard, role, options))
    if suffix in PARQUET or path.is_dir():
        from .parquet import parquet_table

        return parquet_table(path)
    if suffix in _WORKBOOKS:
        from .xlsx.reader import sheet_table

        return sheet_table(path, role, options.sheet, options.header)
    file = TextFile.of(path)
    table = _text_table(path, suffix, role, options)
    table.file = None if table.dialect.array else file
    return table


def shards_of(path: Path, role: Role, options: ReadOptions) -> list[Shard]:
    """In order. A text file is one shard: a quoted cell may hold line breaks, so no row can be found from midway."""
    if shards := text_shards(path):
        columns = read_table(shards[0], role, options).columns
        return [replace(shard, columns=columns) for shard in shards]
    if path.is_dir() or (path.is_file() and path.suffix.lower() in PARQUET):
        from .parquet import parquet_shards

        return parquet_shards(path)
    return [Shard(path)]


def _text_table(path: Path, suffix: str, role: Role, options: ReadOptions) -> Table:
    name = display_name(path)
    source = Lines(path, options.encoding, whole=suffix == ".json")
    lines = iter(source)
    start = [""]
    for line in lines:
        start.append(line)
        if line.strip():
            break
    first = start[-1]
    lines = chain(start[1:], lines)
    dialect = Dialect(
        suffix,
        options.delimiter,
        newline="\r\n" if first.endswith("\r\n") else "\n",
        encoding=source.encoding,
        mark=source.mark,
    )
    if suffix in _JSON or (not suffix and re.match(r'\s*(\{\s*"|\[\s*(\{|$))', first)):
        return json_table(path, first, lines, replace(dialect, delimiter=None))
    if suffix in (".txt", "") and role.count == 1 and not _names_columns(first, suffix, role, options):
        return lines_table(lines, name, dialect)
    return delimited_table(lines, name, role, dialect, options.header)


def _names_columns(first: str, suffix: str, role: Role, options: ReadOptions) -> bool:
    """Whether plain text, which as a rule is a text to a line, is a table: its first line or an option says so."""
    cells = re.split("\t" if suffix else "[\t,;]", first)
    stated = role.chosen or options.delimiter or not isinstance(options.header, bool)
    return bool(stated or (len(cells) > 1 and options.header and role.matches(cells)))


def _aligned_table(paths: list[Path], encoding: str) -> Table:
    for path in paths:
        if (suffix := suffix_of(path)) in PARQUET + _WORKBOOKS:
            raise StsError(f"{path}: two inputs are paired line by line, and a {suffix} file has no lines")
        if suffix in _STRUCTURED:
            log.warning("%s: paired line by line as plain text, with no regard to its keys or columns", path)

    def records() -> Iterator[Record]:
        for number, lines in enumerate(zip_longest(*(read_lines(path, encoding) for path in paths)), 1):
            if None in lines and not all(map(is_blank, lines)):
                short, long = paths if lines[0] is None else paths[::-1]
                raise StsError(f"{long}, row {number}: has no partner, because {short} ends before that line")
            yield number, [(line or "").rstrip("\r\n") for line in lines]

    return Table(" and ".join(map(display_name, paths)), list(PAIR.usual[0]), records(), all_text=True)


def _hub_table(name: str, split: str) -> Table:
    from .hub import load_split
    from .parquet import arrow_table

    dataset = load_split(name, split)
    steps = (step for part in dataset.with_format("arrow").iter(1024) for step in part.to_batches())
    return arrow_table(name, dataset.data.schema, steps)
