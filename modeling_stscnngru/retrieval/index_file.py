"""What an index holds, and its file: safetensors, mapped to read it and replaced whole to write it.

The layout is a promise. docs/indexes.md describes it, and tests/saved holds a file of each version.
"""

import json
import mmap
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from ..errors import StsError, first_line
from ..storage import PathLike, atomic
from .neighbours import Neighbours
from .ragged import Buckets
from .spelling import Spelling

FORMAT_VERSION = 1
_KIND = "stscnngru-index"
_TYPES = {"U8": "u1", "I8": "i1", "I32": "<i4", "I64": "<i8", "U64": "<u8", "F32": "<f4"}
_MAX_HEADER = 100_000_000  # safetensors' own limit
_UNMARKED_BUNDLED = "296cdbb58ac9e984"
"""The fingerprint of the bundled weights whose indexes do not say that they were bundled."""
_read_cells = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name).decode
"""Rows come back as what strict JSON can hold."""


class IndexRow(NamedTuple):
    id: Any
    text: str
    columns: dict[str, Any]
    """Every cell of the row, those two included."""


class Strings(NamedTuple):
    """String i is the UTF-8 in `data[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    data: np.ndarray

    @classmethod
    def empty(cls) -> "Strings":
        return cls(np.zeros(1, np.int64), np.empty(0, np.uint8))

    def changed(self, kept: np.ndarray, added: Iterable[str]) -> "Strings":
        new = [text.encode(errors="replace") for text in added]
        sizes = np.diff(self.starts)
        starts = np.cumsum(np.concatenate([[0], sizes[kept], np.fromiter(map(len, new), np.int64)]))
        return Strings(starts, np.append(self.data[np.repeat(kept, sizes)], np.frombuffer(b"".join(new), np.uint8)))

    def take(self, positions: np.ndarray | slice = slice(None)) -> list[str]:
        data = self.data.data
        bounds = (self.starts[:-1][positions].tolist(), self.starts[1:][positions].tolist())
        return [str(data[start:end], "utf-8", "replace") for start, end in zip(*bounds, strict=True)]


@dataclass(frozen=True)
class Header:
    weights: str
    """The fingerprint of the scorer that made the vectors."""
    columns: list[str]
    text_column: str
    id_column: str
    next_id: int | None
    """None if the ids are the user's own."""


@dataclass(frozen=True)
class Contents:
    """Never changed once made, so that a search is not disturbed by another thread's `add`."""

    header: Header
    texts: Strings
    ids: Strings
    cells: Strings
    """A JSON list for each row, with null for the text. It stops short of columns that came later."""
    items: Buckets
    """The rows that share each position of `meaning` and `spelling`. Empty and unreadable rows have none."""
    meaning: Neighbours
    spelling: Spelling
    bundled: bool
    """The vectors are by the bundled model of some release."""

    def __len__(self) -> int:
        return len(self.texts.starts) - 1

    def __getitem__(self, position: int) -> IndexRow:
        return self.rows(np.array([position]))[0]

    def rows(self, positions: np.ndarray) -> list[IndexRow]:
        header = self.header
        rows = []
        for text, cells in zip(self.texts.take(positions), self.cells.take(positions), strict=True):
            try:
                stored = dict(zip(header.columns, _read_cells(cells), strict=False))
            except (ValueError, TypeError):
                raise StsError("the index is damaged; copy or build it again") from None
            columns = dict.fromkeys(header.columns) | stored | {header.text_column: text}
            rows.append(IndexRow(columns[header.id_column], text, columns))
        return rows


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """One writer at a time. The system frees the lock of a process that dies."""
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(_beside(path, "lock"), is_singleton=True))
        except OSError as error:
            raise StsError(f"{path}: cannot write: {error.strerror}") from None
        yield


def _beside(path: PathLike, purpose: str) -> Path:
    file = Path(path).resolve()
    return file.with_name(f".{file.name}.{purpose}")


def write(contents: Contents, path: PathLike) -> None:
    """Only while `locked`: the scratch folder has one name, so that the next write clears what a kill left in it."""
    meaning = contents.meaning
    arrays: dict[str, np.ndarray] = {
        "meaning.codes": meaning.codes,
        "meaning.scales": meaning.scales,
        "meaning.centres": meaning.centres,
        "spelling.postings": contents.spelling.postings,
        "spelling.sizes": contents.spelling.sizes,
    }
    parts = {name: getattr(contents, name) for name in ("texts", "ids", "cells", "items")}
    for name, part in (parts | {"meaning.cells": meaning.cells}).items():
        arrays |= {f"{name}.{field}": array for field, array in part._asdict().items()}
    metadata = {"kind": _KIND, "version": str(FORMAT_VERSION), "header": json.dumps(asdict(contents.header))}
    metadata["bundled"] = json.dumps(contents.bundled)
    folder = _beside(path, "partial")
    with ExitStack() as stack:
        folder.mkdir(exist_ok=True)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        scratch = stack.enter_context(atomic(path, folder))
        scratch.touch()
        mode = scratch.stat().st_mode
        try:
            save_file(arrays, scratch, metadata)
        except SafetensorError as error:
            raise StsError(f"{path}: cannot write: {first_line(error)}") from None
        scratch.chmod(mode)  # safetensors makes a file that only its owner can read
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())


def replace_unchanged(old: Contents, new: Contents, path: PathLike) -> None:
    """Write `new` only over a file that holds `old`, so that no one's changes are lost, or saved unasked."""
    if not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise StsError(f"{path} is read-only")
    with locked(path):
        stored = read(path)
        if stored.header == new.header:  # another reader was quicker
            return
        arrays = ([*each.texts, *each.ids, *each.cells] for each in (old, stored))
        if stored.header != old.header or not all(map(np.array_equal, *arrays)):
            raise StsError(f"{path} no longer holds the rows that are open here")
        write(new, path)


def _mapped(path: PathLike) -> tuple[memoryview, dict[str, Any], dict[str, str], int]:
    """The bytes of the arrays, their layout, the metadata and the version."""
    try:
        with open(path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        size = int.from_bytes(data[:8], "little")
        layout = json.loads(data[8 : 8 + size] if size < _MAX_HEADER else b"")
        metadata = layout.pop("__metadata__")
        if metadata["kind"] == _KIND:
            return memoryview(data)[8 + size :], layout, metadata, int(metadata["version"])
    except OSError as error:
        raise StsError(f"{path}: cannot open the index: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise StsError(f"{path} is not an index; `stscnngru index build` makes one, under a name of its own")


def check_replaceable(path: PathLike) -> None:
    if os.path.exists(path) and os.path.getsize(path):
        _mapped(path)


def read(path: PathLike) -> Contents:
    """The library's own reader would copy every array, so the header is read here and the arrays stay on disk."""
    data, layout, metadata, version = _mapped(path)
    if version > FORMAT_VERSION:
        raise StsError(f"{path}: index format {version} is newer than this release reads; upgrade stscnngru")

    def array(name: str) -> np.ndarray:
        kind = np.dtype(_TYPES[layout[name]["dtype"]])
        (start, end) = layout[name]["data_offsets"]
        flat = np.frombuffer(data, kind, (end - start) // kind.itemsize, start)
        return flat.reshape(layout[name]["shape"])

    def arrays(name: str, fields: Iterable[str]) -> list[np.ndarray]:
        return [array(f"{name}.{field}") for field in fields]

    try:
        texts, ids, cells = (Strings(*arrays(name, Strings._fields)) for name in ("texts", "ids", "cells"))
        items, lists = (Buckets(*arrays(name, Buckets._fields)) for name in ("items", "meaning.cells"))
        codes, scales, centres = arrays("meaning", ("codes", "scales", "centres"))
        spelling = Spelling(array("spelling.postings"), array("spelling.sizes"))
        header = Header(**json.loads(metadata["header"]))
        bundled = metadata.get("bundled") == "true" or header.weights == _UNMARKED_BUNDLED
        return Contents(header, texts, ids, cells, items, Neighbours(codes, scales, centres, lists), spelling, bundled)
    except (ValueError, KeyError, TypeError):
        raise StsError(f"{path}: the index is damaged or cut short; copy or build it again") from None
