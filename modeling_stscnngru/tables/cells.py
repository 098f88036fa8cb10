"""Cells and columns, as Python values or in Arrow.

`pa.array` and `pa.scalar` import pandas if it is installed, which takes longer than scoring a small file. So does a
Python value passed to `pyarrow.compute`. The arrays made here are built from buffers instead.
"""

import json
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

Column: TypeAlias = Sequence[Any] | pa.Array | pa.ChunkedArray | np.ndarray
"""A NumPy array holds scores, which are written to three decimals."""
Columns: TypeAlias = Sequence[Column]
ARROW = (pa.Array, pa.ChunkedArray)

ABSENT: Any = ...
"""The cell of a JSON row that lacks the key, as opposed to holding null. It is still itself after pickling."""
SHEET_ERRORS = frozenset(
    ["#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!", "#ERROR!"]
)
"""What a spreadsheet shows, and exports, for a formula that failed."""


class Formula(str):
    """One that was saved without its value."""


class Percentage(float):
    """A number that its sheet shows as a percentage."""

    def __str__(self) -> str:
        return f"{self * 100:.15g}%"


def is_missing(cell: Any) -> bool:
    """Null, or the NaN that pandas puts in its place."""
    return cell is None or cell is ABSENT or (isinstance(cell, float) and cell != cell)


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, bool | list | dict) else str(cell)


def id_text(cell: Any) -> str:
    """Ids are compared as text, so that 7 in a frame, 7.0 in a sheet and "7" on a command line are one id."""
    return cell_text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def thousandths(scores: np.ndarray) -> np.ndarray:
    return np.rint(scores.astype(np.float64) * 1000).astype(np.int64)


def cells_of(column: Column) -> Sequence[Any]:
    """A column as Python values. One that Python cannot hold, such as a date past 9999, is given as text."""
    if isinstance(column, np.ndarray):
        return (thousandths(column) / 1000).tolist()
    if not isinstance(column, ARROW):
        return column
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):
        return [_value(scalar) for scalar in column]


def _value(scalar: pa.Scalar | None) -> Any:
    if scalar is None or not scalar.is_valid:
        return None
    if isinstance(scalar, pa.StructScalar):
        return {name: _value(part) for name, part in scalar.items()}
    if isinstance(scalar, pa.ListScalar):
        return [_value(part) for part in scalar.values]
    try:
        return scalar.as_py()
    except (OverflowError, ValueError):
        return scalar.cast(pa.string()).as_buffer().to_pybytes().decode(errors="replace")


def text_array(texts: Sequence[str]) -> pa.Array:
    encoded = list(map(str.encode, texts))
    ends = np.fromiter(map(len, [b"", *encoded]), np.int64).cumsum()
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers).cast(pa.string())


def number_array(numbers: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def take(column: Column, positions: Sequence[int] | np.ndarray) -> Column:
    """The cells at these positions, in the column's own form."""
    rows = np.asarray(positions, dtype=np.int64)
    if isinstance(column, np.ndarray):
        return column[rows]
    if not isinstance(column, ARROW):
        return [column[row] for row in rows.tolist()]
    try:
        return column.take(number_array(rows))
    except pa.ArrowNotImplementedError:  # Arrow can only slice its view types
        whole = pa.concat_arrays(column.chunks) if isinstance(column, pa.ChunkedArray) else column
        return pa.concat_arrays([whole[:0], *(whole[row : row + 1] for row in rows.tolist())])
