"""Writing tables, whole or not at all, in the form that the input had."""

import gzip
import logging
import shutil
import sys
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ..errors import StsError
from ..storage import PathLike, atomic
from .cells import Columns, cells_of
from .delimited.writer import needs_guard, write_delimited
from .json_rows import write_json
from .lines import lines_kept, lines_of, write_lines
from .shards import would_be_part
from .table import Batch, Dialect, Table, free_name
from .text import TextFile, is_packed, suffix_of
from .xlsx.writer import write_sheet

log = logging.getLogger(__name__)
_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}


def is_stream(output: PathLike | None) -> bool:
    """Standard output, a pipe or a device: written to, never replaced."""
    return output is None or str(output) == "-" or Path(output).is_char_device() or Path(output).is_fifo()


def output_format(output: PathLike | None, inputs: Iterable[PathLike] = ()) -> str:
    """The format that the output's name asks for. Refuses a name that cannot or must not be written."""
    if output is None or is_stream(output):
        return "csv"
    check_output(output, inputs)
    kind = _FORMATS.get(suffix_of(output))
    if kind is None or (is_packed(output) and (kind in ("parquet", "xlsx") or not _is_gzip(output))):
        raise StsError(f"{output}: the name must end in one of {', '.join(_FORMATS)}; text formats may add .gz")
    return kind


def output_name(source: PathLike) -> str:
    """The input's name, changed if need be to one whose format can be written."""
    path = Path(source)
    suffix = suffix_of(source)
    if suffix in _FORMATS and (_is_gzip(path) or not is_packed(path)):
        return path.name
    return Path(path.stem if is_packed(path) else path).stem + (suffix if suffix in _FORMATS else ".csv")


def _is_gzip(path: PathLike | None) -> bool:
    return str(path).lower().endswith(".gz")


def check_output(output: PathLike, inputs: Iterable[PathLike]) -> None:
    path = Path(output)
    if path.is_dir():
        raise StsError(f"{output} is a folder, not a file")
    for source in map(Path, inputs):
        if path.exists() and source.exists() and path.samefile(source):
            raise StsError(f"{output}: the output would replace the input; choose another name")
        inside = source.is_dir() and path.resolve().is_relative_to(source.resolve())
        if inside and would_be_part(path.resolve(), source.resolve()):
            raise StsError(f"{output}: the output would become a part of the input; choose another folder")


def write_extended(
    output: PathLike | None,
    table: Table,
    added: Mapping[str, pa.DataType | None],
    batches: Iterable[Batch],
    *,
    picked: bool = False,
    verbatim: bool = False,
    scratch_dir: Path | None = None,
) -> int:
    """Write rows of `table` followed by the `added` columns, which each batch holds after the table's own.

    `picked` says that the rows are not all of the table's in their order. Returns the number of guarded cells.
    """
    names: list[str] = []
    for name in added:
        names.append(free_name(name, [*table.columns, *names]))
        if names[-1] != name:
            log.warning("%s has a %s column, which is kept; the new one is %s", table.name, name, names[-1])
    if table.sheet and not is_stream(output) and suffix_of(str(output)) == suffix_of(table.sheet.path):
        from .xlsx.editor import write_workbook
        from .xlsx.extract import write_extract

        def rows() -> Iterator[tuple[int, Any]]:
            for batch in batches:
                for number, *ours in zip(
                    batch.numbers, *map(cells_of, batch.columns[len(table.columns) :]), strict=True
                ):
                    yield number, ours

        with _destination(output, scratch_dir) as path:
            (write_extract if picked else write_workbook)(path, table, names, rows())
        return 0
    types = [*(table.types or [None] * len(table.columns)), *added.values()]
    columns = (batch.columns for batch in batches)
    names = [*table.columns, *names]
    return write_table(output, names, columns, types=types, like=table, verbatim=verbatim, scratch_dir=scratch_dir)


def copy_without(
    output: PathLike | None,
    table: Table,
    batches: Iterable[Batch],
    numbers: Sequence[int],
    dropped: Container[int],
    *,
    verbatim: bool,
) -> bool:
    """Copy a text file byte for byte, less the rows at some positions. False if its rows must be written anew."""
    suffix = table.dialect.suffix
    if not table.file or is_stream(output) or suffix != suffix_of(str(output)):
        return False
    if TextFile.of(table.file.path) != table.file:
        return False
    top = [[cell for row in [*table.titles, table.columns] for cell in row]]
    if (
        suffix in (".csv", ".tsv")
        and not verbatim
        and (needs_guard(top) or any(needs_guard(b.columns) for b in batches))
    ):
        return False
    with _destination(output, None) as path, _opened(path, output) as file:
        write_lines(file, lines_kept(table, numbers, dropped), table.dialect)
    return True


def write_table(
    output: PathLike | None,
    names: Sequence[str],
    batches: Iterable[Columns],
    *,
    types: Sequence[pa.DataType | None] | None = None,
    like: Table | None = None,
    verbatim: bool = False,
    scratch_dir: Path | None = None,
) -> int:
    """Write the batches in the dialect, or with the schema's notes, of the table `like`.

    With no `output`, plain CSV goes to standard output. Returns the number of guarded cells.
    """
    kind = output_format(output)
    guarded = 0
    suffix = "" if is_stream(output) else suffix_of(str(output))
    read = like.dialect if like and suffix else Dialect()
    if suffix == ".xlsm":
        raise StsError(f"{output}: only an .xlsm input can be written as .xlsm; use .xlsx")
    with _destination(output, scratch_dir) as path:
        if kind == "parquet":
            from .parquet import write_parquet

            write_parquet(path, _distinct(names), types or [None] * len(names), batches, like.schema if like else None)
        elif kind == "xlsx":
            write_sheet(path, names, batches, str(output))
        else:
            with _opened(path, output) as file:
                if kind in ("json", "jsonl"):
                    array = kind == "json" and (read.array or read.suffix != ".json")
                    write_json(file, _distinct(names), batches, array=array)
                elif like and like.dialect.lines and len(names) == 1 and suffix in ("", ".txt"):
                    write_lines(file, lines_of(batches, read), read)
                else:
                    top = _top_rows(names, like, suffix)
                    guarded = write_delimited(file, top, batches, _dialect(read, suffix), verbatim=verbatim)
    if guarded:
        log.warning(
            "%d cells that a spreadsheet would run got a leading apostrophe; --verbatim turns this off", guarded
        )
    return guarded


def _opened(path: Path, output: PathLike | None) -> IO[bytes]:
    file: Any = gzip.open(path, "wb", 3) if _is_gzip(output) else open(path, "wb")  # noqa: SIM115
    return file


def _top_rows(names: Sequence[str], like: Table | None, suffix: str) -> list[Sequence[Any]]:
    """Titles stay in their own format. A table that had no header gets one only to name the columns that it gains."""
    if like and like.header_row == 0 and not like.dialect.lines and len(names) == len(like.columns):
        return []
    return [*(like.titles if like and suffix and suffix == like.dialect.suffix else ()), names]


def _dialect(read: Dialect, suffix: str) -> Dialect:
    """What was read, as far as the output's name allows."""
    usual = "\t" if suffix in (".tsv", ".txt") else ","
    same = suffix == read.suffix or (suffix == ".csv" and read.delimiter != "\t")
    if not same:
        read = replace(read, delimiter=usual, stated=False, decimal=read.decimal if usual == "\t" else ".")
    # An older encoding may not hold our text. With a mark, a spreadsheet knows that the file is no longer in it.
    encoding = read.encoding if same and read.mark and read.encoding.startswith("utf-16") else "utf-8"
    mark = read.mark or not read.encoding.startswith(("utf-8", "ascii"))
    return replace(read, delimiter=read.delimiter or usual, encoding=encoding, mark=mark)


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
