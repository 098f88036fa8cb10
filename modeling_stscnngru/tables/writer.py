"""Writing tables, whole or not at all, with text that stays text in a spreadsheet."""

import datetime
import gzip
import json
import logging
import math
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import StsError
from ..storage import PathLike, atomic
from .reader import suffix_of
from .table import ABSENT, cell_text, cells_of

log = logging.getLogger(__name__)
Column: TypeAlias = Sequence[Any] | pa.Array | np.ndarray
Columns = Sequence[Column]
"""A batch of rows, column by column. A NumPy array holds scores, which are written to three decimals."""

_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^\s*[+-](?:\d+(?:[.,]\d+)*|[.,]\d+)(?:[eE][+-]?\d+)?%?\s*$"
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARS = 1_048_576, 16_384, 32_767
_DECIMALS = pa.array([f"{thousandths / 1000:.3f}" for thousandths in range(5001)])


def is_stream(output: PathLike | None) -> bool:
    """Standard output, a pipe or a device: written to, never replaced."""
    return output is None or str(output) == "-" or Path(output).is_char_device() or Path(output).is_fifo()


def output_format(output: PathLike | None, inputs: Iterable[PathLike] = ()) -> str:
    """The format that the output's name asks for. Refuses a name that cannot or must not be written."""
    if output is None or is_stream(output):
        return "csv"
    check_output(output, inputs)
    kind = _FORMATS.get(suffix_of(output))
    if kind is None or (kind in ("parquet", "xlsx") and str(output).lower().endswith(".gz")):
        raise StsError(f"{output}: the name must end in one of {', '.join(_FORMATS)}; text formats may add .gz")
    return kind


def check_output(output: PathLike, inputs: Iterable[PathLike]) -> None:
    path = Path(output)
    if path.is_dir():
        raise StsError(f"{output} is a folder, not a file")
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise StsError(f"{output}: the output would replace the input; choose another name")


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or `name_2` and so on if a column has it already."""
    used = {each.strip().casefold() for each in taken}
    options = (name, *(f"{name}_{n}" for n in range(2, len(used) + 3)))
    return next(option for option in options if option.strip().casefold() not in used)


def write_table(
    output: PathLike | None,
    names: Sequence[str],
    batches: Iterable[Columns],
    *,
    types: Sequence[pa.DataType | None] | None = None,
    verbatim: bool = False,
    scratch_dir: Path | None = None,
) -> int:
    """Write the batches, as CSV to standard output if `output` is None. Returns the number of guarded cells."""
    kind, guarded = output_format(output), 0
    with _destination(output, scratch_dir) as path:
        if kind == "parquet":
            _write_parquet(path, _distinct(names), types or [None] * len(names), batches)
        elif kind == "xlsx":
            _write_sheet(path, names, batches, str(output))
        else:
            with gzip.open(path, "wb", 3) if str(output).lower().endswith(".gz") else open(path, "wb") as file:
                if kind == "jsonl":
                    _write_json(file, _distinct(names), batches)
                else:
                    guarded = _write_delimited(file, names, batches, "," if kind == "csv" else "\t", verbatim)
    if guarded:
        log.warning(
            "%d cells that a spreadsheet would run got a leading apostrophe; --verbatim turns this off", guarded
        )
    return guarded


@contextmanager
def _destination(output: PathLike | None, scratch_dir: Path | None) -> Iterator[Path]:
    if output is not None and not is_stream(output):
        with atomic(output, scratch_dir) as path:
            yield path
        return
    standard = output is None or str(output) == "-"
    try:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            yield Path(folder, "table")
            sys.stdout.flush()
            target = sys.stdout.buffer if standard else stack.enter_context(open(str(output), "wb"))
            shutil.copyfileobj(stack.enter_context(open(Path(folder, "table"), "rb")), target)
            target.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StsError(f"{'standard output' if standard else output}: cannot write: {error.strerror}") from None


def _distinct(names: Sequence[str]) -> list[str]:
    result: list[str] = []
    for name in names:
        result.append(free_name(name, [*names, *result]) if name in result else name)
    return result


def thousandths(scores: np.ndarray) -> np.ndarray:
    return np.rint(scores.astype(np.float64) * 1000).astype(np.int64)


def _values(column: Column) -> Sequence[Any]:
    return (thousandths(column) / 1000).tolist() if isinstance(column, np.ndarray) else cells_of(column)


def _strings(column: Column) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if isinstance(column, np.ndarray):
        return _DECIMALS.take(thousandths(column))
    return pa.array(column if set(map(type, column)) == {str} else [cell_text(cell) for cell in column], pa.string())


def _write_delimited(
    file: Any, names: Sequence[str], batches: Iterable[Columns], delimiter: str, verbatim: bool
) -> int:
    """Whole columns at a time in Arrow: the csv module alone would take as long as scoring."""
    guarded = 0

    def write(columns: Columns) -> None:
        nonlocal guarded
        cells, quote = [_strings(column) for column in columns], []
        for i, column in enumerate(cells):
            # Nothing to guard or quote in scores or, as a rule, in flags.
            if isinstance(columns[i], np.ndarray) or not pc.max(pc.binary_length(column)).as_py():
                quote.append(pa.repeat(False, len(column)))
                continue
            if not verbatim and pc.any(risky := pc.match_substring_regex(column, _FORMULA)).as_py():
                risky = pc.and_not(risky, pc.match_substring_regex(column, _NUMBER))
                cells[i] = pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
                guarded += pc.sum(risky).as_py()
            quote.append(pc.match_substring_regex(cells[i], f'["\\r\\n{delimiter}]'))
        if delimiter == "\t":  # a row that spans lines is quoted throughout, which tells it from rows with bare quotes
            spans = pc.match_substring_regex(pc.binary_join_element_wise(*cells, ""), r"[\r\n]")
            quote = [pc.or_(needed, spans) for needed in quote]
        for i, needed in enumerate(quote):
            if pc.any(needed).as_py():
                inner = pc.replace_substring(cells[i].filter(needed), '"', '""')
                cells[i] = pc.replace_with_mask(cells[i], needed, pc.binary_join_element_wise('"', inner, '"', ""))
        rows = pc.binary_join_element_wise(*cells, delimiter)
        if len(rows):
            file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer())
            file.write(b"\n")

    write([[name] for name in names])
    for batch in batches:
        write(batch)
    return guarded


def _write_json(file: Any, names: list[str], batches: Iterable[Columns]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for batch in batches:
        for row in zip(*map(_values, batch), strict=True):
            record = {name: cell for name, cell in zip(names, row, strict=True) if cell is not ABSENT}
            file.write(f"{encode(record)}\n".encode())


def _write_parquet(
    path: Path, names: list[str], types: Sequence[pa.DataType | None], batches: Iterable[Columns]
) -> None:
    schema = pa.schema([(name, kind or pa.string()) for name, kind in zip(names, types, strict=True)])

    def array(column: Column, kind: pa.DataType) -> pa.Array:
        if isinstance(column, pa.Array):
            return column
        convert = cell_text if kind == pa.string() else lambda cell: cell
        return pa.array([None if cell is None or cell is ABSENT else convert(cell) for cell in _values(column)], kind)

    with open(path, "wb") as file, pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(pa.record_batch(list(map(array, batch, schema.types)), schema=schema))


def _write_sheet(path: Path, names: Sequence[str], batches: Iterable[Columns], name: str) -> None:
    import xlsxwriter

    book = xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True, "remove_timezone": True})
    sheet = book.add_worksheet()
    as_text, as_date = book.add_format({"num_format": "@"}), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    rows = (row for batch in batches for row in zip(*map(_values, batch), strict=True))
    try:
        for number, row in enumerate(row for part in ([names], rows) for row in part):
            if number >= _SHEET_ROWS or len(row) > _SHEET_COLUMNS:
                raise StsError(f"{name}, row {number + 1}: more rows or columns than xlsx holds; write CSV or Parquet")
            for column, cell in enumerate(row):
                if (
                    isinstance(cell, int | float)
                    and not isinstance(cell, bool)
                    and abs(cell) < 1e15
                    and math.isfinite(cell)
                ):
                    sheet.write_number(number, column, cell)
                elif isinstance(cell, datetime.date):
                    sheet.write_datetime(number, column, cell, as_date)
                elif len(text := cell_text(cell)) > _SHEET_CHARS:
                    raise StsError(
                        f"{name}, row {number + 1}: xlsx holds {_SHEET_CHARS:,} characters a cell; write CSV"
                    )
                elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass this on as XML
                    sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:], as_text)
                elif text:
                    sheet.write_string(number, column, text, as_text)
    finally:
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
