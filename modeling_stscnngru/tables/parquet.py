"""Parquet files, folders of them and other Arrow data. Columns stay in Arrow, so their types come through untouched."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import StsError, first_line
from .cells import ABSENT, ARROW, Column, Columns, cell_text, cells_of, is_missing, number_array, thousandths
from .shards import Shard, folder_keys, part_files
from .table import BATCH_CHARS, BATCH_ROWS, Batch, Table
from .text import MAX_CELL_CHARS, check_unpacked

_STEP_ROWS = 512
"""Decoded at once. A file stores a repeated cell once, so its size does not tell how much memory a step takes."""
SHARD_ROWS = 1 << 17
"""A shard ends with the row group that brings it to this many rows, or with its file."""


def arrow_table(name: str, schema: pa.Schema, steps: Iterable[pa.RecordBatch], first: int = 0) -> Table:
    def batches() -> Iterator[Batch]:
        done = first
        try:
            for batch in _joined(steps):
                batch.validate(full=True)
                numbers = range(done + 1, done + len(batch) + 1)
                _check_cells(batch, numbers, name)
                yield Batch(numbers, batch.columns)
                done += len(batch)
        except (OSError, pa.ArrowException) as error:
            raise StsError(f"{name}, row {done + 1} or later: {first_line(error)}") from None

    return Table(name, schema.names, batches(), schema.types, schema=schema)


def _joined(steps: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """An empty step ends a batch."""
    held = []
    rows = 0
    size = 0
    for step in steps:
        if len(step):
            held.append(step)
            rows += len(step)
            size += _size(step)
        if held and (rows >= BATCH_ROWS or size >= BATCH_CHARS or not len(step)):
            yield pa.concat_batches(held)
            held = []
            rows = 0
            size = 0
    if held:
        yield pa.concat_batches(held)


def _size(step: pa.RecordBatch) -> int:
    return sum(getattr(column, "indices", column).nbytes for column in step.columns)  # steps share a dictionary


def _check_cells(batch: pa.RecordBatch, numbers: range, name: str) -> None:
    for column in batch.columns:
        text = column.type in (pa.string(), pa.large_string())
        if text and (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_CELL_CHARS:
            for number, length in zip(numbers, pc.utf8_length(column).to_pylist(), strict=True):
                if (length or 0) > MAX_CELL_CHARS:
                    raise StsError(f"{name}, row {number}: a cell is over the limit of {MAX_CELL_CHARS:,} characters")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise StsError(f"{path}: not a readable Parquet file: {first_line(error)}") from None


def parquet_table(source: Path | Shard) -> Table:
    path = Path(source)
    first = source.first if isinstance(source, Shard) else 0
    with _reading(path):
        if isinstance(source, Shard) and source.folder:
            return arrow_table(str(path), source.folder[0], _part_steps([source]), first)
        if path.is_dir():
            schema, parts = _folder(path)
            table = arrow_table(str(path), schema, (step for shards in parts for step in _part_steps(shards)))
            for shard, *_ in parts:
                assert shard.folder is not None
                rows = shard.folder[1].metadata.num_rows
                table.parts.append((first + 1, str(shard.path), range(1, rows + 1)))
                first += rows
            return table
        file = _file(path)
        shards = [source] if isinstance(source, Shard) else _shards(Shard(path), file.metadata)
        runs = (file.iter_batches(_STEP_ROWS, shard.groups, use_threads=False) for shard in shards)
        indexed = _with_index(file.schema_arrow, file.metadata.num_rows, _bounded(runs, path), first)
        return arrow_table(str(path), *indexed, first)


def parquet_shards(path: Path) -> list[Shard]:
    with _reading(path):
        if path.is_dir():
            return [shard for shards in _folder(path)[1] for shard in shards]
        return _shards(Shard(path), _file(path).metadata)


def _file(path: Path) -> pq.ParquetFile:
    file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    metadata = file.metadata
    check_unpacked(path, sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)))
    return file


def _shards(whole: Shard, metadata: pq.FileMetaData) -> list[Shard]:
    shards: list[Shard] = []
    start = 0
    first = 0
    done = 0
    for group in range(metadata.num_row_groups):
        done += metadata.row_group(group).num_rows
        if done - first >= SHARD_ROWS or group + 1 == metadata.num_row_groups:
            shards.append(replace(whole, groups=list(range(start, group + 1)), first=first))
            start = group + 1
            first = done
    return shards or [replace(whole, groups=[])]


def _bounded(runs: Iterable[Iterable[pa.RecordBatch]], path: Path) -> Iterator[pa.RecordBatch]:
    """The steps of a file's shards. No batch spans two, so a shard gives the same batches alone as in the whole."""
    size = 0
    for run in runs:
        step = None
        for step in run:
            check_unpacked(path, size := size + _size(step))
            yield step
        if step is not None:
            yield step.slice(0, 0)


def _with_index(
    schema: pa.Schema, rows: int, steps: Iterator[pa.RecordBatch], first: int
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """pandas stores an evenly spaced index as a note. Unless it just counts the rows, it becomes a column."""
    try:
        pandas = schema.pandas_metadata
        (index,) = pandas["index_columns"]
        labels = range(index["start"], index["stop"], index["step"])
        name = index["name"]
    except (TypeError, ValueError, KeyError):
        return schema, steps
    if len(labels) != rows or (name is None and labels == range(rows)):
        return schema, steps
    field = "__index_level_0__" if name is None or str(name) in schema.names else str(name)
    pandas["index_columns"] = [field]
    pandas["columns"].append(
        {"name": name, "field_name": field, "pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    )

    def indexed(rest: range) -> Iterator[pa.RecordBatch]:
        for step in steps:
            yield step.append_column(field, number_array(np.array(rest[: len(step)], np.int64)))
            rest = rest[len(step) :]

    metadata = schema.metadata | {b"pandas": json.dumps(pandas)}
    return schema.append(pa.field(field, pa.int64())).with_metadata(metadata), indexed(labels[first:])


def _folder(path: Path) -> tuple[pa.Schema, list[list[Shard]]]:
    """The columns, with one for each level of `key=value` folders, and the shards of each file."""
    from pyarrow import dataset

    files = part_files(path)
    stored = {field.name: field.type for field in pq.read_schema(files[0])}
    keys = pa.schema([(key, stored.get(key) or _key_type(values)) for key, values in folder_keys(path, files).items()])
    levels = dataset.HivePartitioning(keys)
    found = dataset.dataset(list(map(str, files)), format="parquet", partitioning=levels, partition_base_dir=str(path))
    parts = list(found.get_fragments())
    # Left to itself the library takes the first part's columns for all, and drops any others.
    schema = pa.unify_schemas([found.schema, *(part.physical_schema for part in parts)], promote_options="permissive")
    return schema, [_shards(Shard(Path(part.path), folder=(schema, part)), part.metadata) for part in parts]


def _key_type(values: list[str | None]) -> pa.DataType:
    """Numbers only if they would be spelt the same again. The library would read 007 as 7."""
    whole = all(value is None or re.fullmatch(r"0|-?[1-9][0-9]{0,8}", value) for value in values)
    return pa.int32() if whole else pa.string()


def _part_steps(shards: list[Shard]) -> Iterator[pa.RecordBatch]:
    """Of shards that are of one file in a folder."""
    assert shards[0].folder is not None
    schema, part = shards[0].folder
    options: dict[str, Any] = {"schema": schema, "batch_size": _STEP_ROWS, "batch_readahead": 0, "use_threads": False}
    return _bounded((part.subset(row_group_ids=shard.groups).to_batches(**options) for shard in shards), shards[0].path)


def write_parquet(
    path: Path,
    names: list[str],
    types: Sequence[pa.DataType | None],
    batches: Iterable[Columns],
    like: pa.Schema | None,
) -> None:
    """Fields that `like` has keep its notes, from which pandas restores the index and its own types."""
    kept = {(field.name, field.type): field for field in like or ()}
    kinds = [kind or pa.string() for kind in types]
    fields = [kept.get(column) or pa.field(*column) for column in zip(names, kinds, strict=True)]
    schema = pa.schema(fields, like.metadata if like else None)
    with open(path, "wb") as file, pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_table(pa.Table.from_arrays(list(map(_array, batch, kinds)), schema=schema))


def _array(column: Column, kind: pa.DataType) -> pa.Array:
    if isinstance(column, ARROW):
        return column
    if isinstance(column, np.ndarray):
        return number_array(thousandths(column) / 1000)
    if pa.types.is_floating(kind):
        return pa.array([None if cell is ABSENT else cell for cell in column], kind)
    convert = cell_text if kind == pa.string() else lambda cell: cell
    return pa.array([None if is_missing(cell) else convert(cell) for cell in cells_of(column)], kind)
