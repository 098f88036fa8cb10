"""Tables that come in parts, and the shards in which several processes read one."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from ..errors import StsError
from .cells import text_array
from .table import Batch, Table, listed
from .text import suffix_of

PARQUET = (".parquet", ".parq", ".pq")
_DELIMITED = (".csv", ".tsv")
_NO_ROWS = re.compile(r"[._].*|~\$.*|(readme|licen[cs]e)(\.txt)?|.*\.(md|crc)|thumbs\.db|desktop\.ini", re.IGNORECASE)
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi"}


@dataclass(frozen=True)
class Shard(os.PathLike[str]):
    """What can be read without reading the rest: one file, or a run of a Parquet file's row groups."""

    path: Path
    groups: Sequence[int] | None = None
    first: int = 0
    """The file's rows before these groups."""
    folder: tuple[pa.Schema, Any] | None = None
    """For a part of a Parquet folder: the columns of the whole, and the file as a fragment of it."""
    columns: list[str] | None = None
    """For a part of a text folder: those that it must have."""
    keys: Mapping[str, str] | None = None
    """For a part of a text folder: the columns that its `key=value` folders stand for."""

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return f"{self.path} from row {self.first + 1}" if self.first else str(self.path)

    def checked(self, table: Table) -> Table:
        if keys := {key: value for key, value in (self.keys or {}).items() if key not in table.columns}:
            table = _with_constants(table, keys)
        if self.columns is not None and table.columns != self.columns:
            raise StsError(
                f"{self.path}: its columns, {listed(table.columns)}, are not the first part's, {listed(self.columns)}; "
                "if the parts have no header, pass --no-header"
            )
        return table


def _with_constants(table: Table, constants: Mapping[str, str]) -> Table:
    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            added = [text_array([value] * len(batch.numbers)) for value in constants.values()]
            yield Batch(batch.numbers, [*batch.columns, *added])
        wider.blank_rows = table.blank_rows

    wider = replace(table, columns=[*table.columns, *constants], records=batches(), file=None)
    return wider


def part_files(folder: Path) -> list[Path]:
    """As Spark, Dask and pandas write them, in the order of their names. Refuses a folder that they are not all of."""
    entries = list(folder.rglob("*"))
    for log in [*entries, *(above / name for above in folder.resolve().parents for name in _LOGS)]:
        if log.name in _LOGS and log.is_dir():
            raise StsError(
                f"{log.parent}: a {_LOGS[log.name]} table, whose files also hold removed rows; export it to Parquet"
            )
    shown = (entry for entry in entries if would_be_part(entry, folder) and (entry.is_symlink() or entry.is_file()))
    files = sorted(shown, key=_in_counting_order)
    parts = [file for file in files if file.suffix.lower() in PARQUET and file.is_file()]
    files = [file for file in files if file.is_dir() or file.stat().st_size]  # Spark writes empty partitions too
    parts = parts or [file for file in files if file.suffix.lower() != ".zip" and suffix_of(file) in _DELIMITED]
    if not parts:
        raise StsError(f"{folder}: a folder with no .parquet, .csv or .tsv files in it; name a file")
    if others := set(files) - set(parts):
        raise StsError(
            f"{folder}: {min(others).relative_to(folder)} cannot be read together with {parts[0].relative_to(folder)}; "
            "a folder must hold only Parquet files, or only CSV and TSV"
        )
    return parts


def would_be_part(file: Path, folder: Path) -> bool:
    """Whether a file in a folder of parts counts as holding some of its rows."""
    return not any(map(_NO_ROWS.fullmatch, file.relative_to(folder).parts))


def folder_keys(folder: Path, files: list[Path]) -> dict[str, list[str | None]]:
    """For each key of `key=value` folders, its value for each file."""
    found = []
    for file in files:
        levels = (name.partition("=") for name in file.relative_to(folder).parent.parts)
        found.append({unquote(key): unquote(value) for key, sign, value in levels if sign})
    return {
        key: [None if each.get(key) == "__HIVE_DEFAULT_PARTITION__" else each.get(key) for each in found]
        for key in dict.fromkeys(key for each in found for key in each)
    }


def text_shards(path: Path) -> list[Shard]:
    """None, unless it is a folder of text parts."""
    files = [file for file in part_files(path) if file.suffix.lower() not in PARQUET] if path.is_dir() else []
    keys = folder_keys(path, files)
    return [Shard(file, keys={key: values[n] or "" for key, values in keys.items()}) for n, file in enumerate(files)]


def _in_counting_order(file: Path) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(file)))]


def chained_table(folder: Path, shards: list[Shard], opened: Callable[[Shard], Table]) -> Table:
    """Text parts as one table. Its rows are counted through all the parts, headers aside."""
    first = opened(shards[0])

    def batches() -> Iterator[Batch]:
        done = 0
        for shard in shards:
            part = first if shard is shards[0] else opened(replace(shard, columns=first.columns))
            for batch in part.batches():
                own = batch.numbers if isinstance(batch.numbers, range) else np.array(batch.numbers)
                whole.parts.append((done + 1, part.name, own))
                yield Batch(range(done + 1, (done := done + len(batch.numbers)) + 1), batch.columns)
            whole.blank_rows += part.blank_rows

    whole = replace(first, name=str(folder), records=batches(), file=None, parts=[])
    return whole
