"""Parquet files, folders of them and other Arrow data. Columns stay in Arrow, so their types come through untouched."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import StsError, first_line
from .cells import ABSENT, ARROW, Column, Columns, cell_text, cells_of, is_missing, number_array, thousandths
from .table import BATCH_CHARS, BATCH_ROWS, Batch, Table
from .text import MAX_CELL_CHARS, check_unpacked

_STEP_ROWS = 512
"""Decoded at once. A file stores a repeated cell once, so its size does not tell how much memory a step takes."""


def arrow_table(name: str, schema: pa.Schema, steps: Iterable[pa.RecordBatch]) -> Table:
    def batches() -> Iterator[Batch]:
        done = 0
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
    held, rows, size = [], 0, 0
    for step in filter(len, steps):
        held.append(step)
        rows, size = rows + len(step), size + _size(step)
        if rows >= BATCH_ROWS or size >= BATCH_CHARS:
            yield pa.concat_batches(held)
            held, rows, size = [], 0, 0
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


def parquet_table(path: Path) -> Table:
    try:
        return arrow_table(str(path), *(_folder(path) if path.is_dir() else _with_index(*_file(path))))
    except (OSError, pa.ArrowException) as error:
        raise StsError(f"{path}: not a readable Parquet file: {first_line(error)}") from None


def _file(path: Path) -> tuple[pa.Schema, int, Iterator[pa.RecordBatch]]:
    file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    check_unpacked(path, sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    return file.schema_arrow, file.metadata.num_rows, _bounded(file.iter_batches(_STEP_ROWS, use_threads=False), path)


def _bounded(steps: Iterable[pa.RecordBatch], path: Path) -> Iterator[pa.RecordBatch]:
    size = 0
    for step in steps:
        check_unpacked(path, size := size + _size(step))
        yield step


def _with_index(
    schema: pa.Schema, rows: int, steps: Iterator[pa.RecordBatch]
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """pandas stores an evenly spaced index as a note. Unless it just counts the rows, it becomes a column."""
    try:
        pandas = schema.pandas_metadata
        (index,) = pandas["index_columns"]
        labels, name = range(index["start"], index["stop"], index["step"]), index["name"]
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
    return schema.append(pa.field(field, pa.int64())).with_metadata(metadata), indexed(labels)


def _folder(path: Path) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """As Spark, Dask and pandas write them: parts in the order of their names, and `key=value` folders as columns."""
    from pyarrow import dataset

    def is_part(file: Path) -> bool:
        hidden = any(name[0] in "._" for name in file.relative_to(path).parts)
        return file.is_file() and file.suffix.lower() in (".parquet", ".parq", ".pq") and not hidden

    files = sorted(map(str, filter(is_part, path.rglob("*"))), key=_in_counting_order)
    if not files:
        raise StsError(f"{path}: a folder with no .parquet files in it; name a file")
    found = dataset.dataset(files, format="parquet", partitioning="hive", partition_base_dir=str(path))
    parts = list(found.get_fragments())
    # Left to itself the library takes the first part's columns for all, and drops any others.
    schema = pa.unify_schemas([found.schema, *(part.physical_schema for part in parts)], promote_options="permissive")

    def steps() -> Iterator[pa.RecordBatch]:
        for part in parts:
            read = part.to_batches(schema=schema, batch_size=_STEP_ROWS, batch_readahead=0, use_threads=False)
            yield from _bounded(read, Path(part.path))

    return schema, steps()


def _in_counting_order(name: str) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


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
