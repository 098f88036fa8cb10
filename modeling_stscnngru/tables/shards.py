"""Tables that come in parts, and the shards in which several processes read one."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import StsError
from .table import Batch, Table, listed
from .text import suffix_of

PARQUET = (".parquet", ".parq", ".pq")
_DELIMITED = (".csv", ".tsv")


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

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return f"{self.path} from row {self.first + 1}" if self.first else str(self.path)

    def checked(self, table: Table) -> Table:
        if self.columns is not None and table.columns != self.columns:
            raise StsError(
                f"{self.path}: its columns, {listed(table.columns)}, are not the first part's, {listed(self.columns)}; "
                "if the parts have no header, pass --no-header"
            )
        return table


def part_files(folder: Path) -> list[Path]:
    """As Spark, Dask and pandas write them, in the order of their names: the Parquet files, or else the text ones."""
    shown = (file for file in folder.rglob("*") if all(name[0] not in "._" for name in file.relative_to(folder).parts))
    files = sorted(filter(Path.is_file, shown), key=_in_counting_order)
    if parts := [file for file in files if file.suffix.lower() in PARQUET]:
        return parts
    parts = [file for file in files if file.suffix.lower() != ".zip" and suffix_of(file) in _DELIMITED]
    if parts := [file for file in parts if file.stat().st_size]:  # Spark leaves an empty file for an empty partition
        return parts
    raise StsError(f"{folder}: a folder with no .parquet, .csv or .tsv files in it; name a file")


def would_be_part(file: Path, folder: Path) -> bool:
    """Whether a new file in a folder of parts would be read with them, or in their place."""
    text = suffix_of(part_files(folder)[0]) in _DELIMITED
    return suffix_of(file) in PARQUET or (text and suffix_of(file) in _DELIMITED)


def _in_counting_order(file: Path) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(file)))]


def chained_table(folder: Path, files: list[Path], opened: Callable[[Shard], Table]) -> Table:
    """Text parts as one table. Its rows are counted through all the parts, headers aside."""
    first = opened(Shard(files[0]))

    def batches() -> Iterator[Batch]:
        done = 0
        for file in files:
            part = first if file is files[0] else opened(Shard(file, columns=first.columns))
            for batch in part.batches():
                yield Batch(range(done + 1, (done := done + len(batch.numbers)) + 1), batch.columns)
            whole.blank_rows += part.blank_rows

    whole = replace(first, name=str(folder), records=batches())
    return whole
