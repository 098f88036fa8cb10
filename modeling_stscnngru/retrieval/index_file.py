"""An index's file: safetensors, mapped to read it and replaced whole to write it.

The layout is a promise. docs/indexes.md describes it, and tests/saved holds a file of each version.
"""

import json
import mmap
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from ..errors import StsError, first_line
from ..ragged import Buckets
from ..storage import Arrays, PathLike, atomic, digest
from ..text.passages import LONG_BYTES
from .classifier import Classifier
from .damage import Inspection, checksums, damaged
from .documents import Documents
from .index_contents import Contents, Header, Strings
from .neighbours import Neighbours
from .spelling import Spelling
from .terms import Terms

FORMAT_VERSION = 2
_KIND = "stscnngru-index"
_TYPES = {"U8": "u1", "I8": "i1", "I32": "<i4", "I64": "<i8", "U64": "<u8", "F32": "<f4"}
_CANDIDATES = {
    "meaning.cells.starts": "I64",
    "meaning.cells.members": "I64",
    "meaning.codes": "I8",
    "meaning.scales": "F32",
    "meaning.centres": "F32",
    "spelling.postings": "U64",
    "spelling.sizes": "I32",
}
_ARRAYS = {
    **{f"{part}.starts": "I64" for part in ("texts", "ids", "cells", "items")},
    **{f"{part}.data": "U8" for part in ("texts", "ids", "cells")},
    "items.members": "I64",
    **_CANDIDATES,
}
_DOCUMENTS = {
    **{f"passages.{part}": kind for part, kind in (_CANDIDATES | {"owners": "I64", "spans": "I64"}).items()},
    "terms.postings": "U64",
    "terms.lengths": "F32",
}
_CLASSIFIER = {
    **{f"classifier.{part}": "I64" for part in ("rows", "keys", "term_starts", "holder_starts")},
    **{f"classifier.{part}": "I32" for part in ("labels", "copies", "terms", "holders")},
    **{f"classifier.{part}": "F32" for part in ("scales", "lengths")},
    "classifier.codes": "I8",
}
_MAX_HEADER = 100_000_000  # safetensors' own limit
_UNMARKED_BUNDLED = "296cdbb58ac9e984"
"""The fingerprint of the bundled weights whose indexes do not say that they were bundled."""


class Stamp(NamedTuple):
    """Tells one state of a file from another."""

    inode: tuple[int, int]
    size: int
    modified: int

    @classmethod
    def of(cls, file: PathLike | int) -> "Stamp | None":
        try:
            status = os.stat(file)
        except OSError:
            return None
        return cls((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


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
    contents.verify()
    arrays: Arrays = {part: attrgetter(part)(contents) for part in _ARRAYS}
    if contents.classifier:
        arrays |= {part: attrgetter(part)(contents) for part in _CLASSIFIER}
    if contents.documents:
        arrays |= {part: attrgetter(part.removeprefix("passages."))(contents.documents) for part in _DOCUMENTS}
    arrays |= {f"checksums.{name}": checksums(array) for name, array in arrays.items()}
    header = asdict(contents.header)
    if contents.version == 1:
        del header["label_column"]
    metadata = {"kind": _KIND, "version": str(contents.version), "header": json.dumps(header)}
    metadata["bundled"] = json.dumps(contents.bundled)
    metadata["checksum"] = digest(metadata)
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


def _header(file: BinaryIO, path: PathLike) -> tuple[dict[str, Any], dict[str, str], int]:
    """The layout of the arrays, the metadata and the version. The file is left where the arrays begin."""
    try:
        size = int.from_bytes(file.read(8), "little")
        layout = json.loads(file.read(size if size < _MAX_HEADER else 0))
        metadata = layout.pop("__metadata__")
        if metadata["kind"] == _KIND:
            return layout, metadata, int(metadata["version"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise StsError(f"{path} is not an index; `stscnngru index build` makes one, under a name of its own")


@contextmanager
def _opened(path: PathLike) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise StsError(f"{path}: cannot open the index: {error.strerror}") from None


def check_index(path: PathLike) -> None:
    """That it is one, whole or not."""
    with _opened(path) as file:
        _header(file, path)


def check_replaceable(path: PathLike, *, overwrite: bool, known: Stamp | None = None) -> None:
    """`known` is the file as the writer last read or wrote it."""
    found = Stamp.of(path)
    if found is None or not found.size or found == known:
        return
    check_index(path)
    if known and not overwrite:
        raise StsError(
            f"{path} was changed by another writer since it was opened or saved here; use Index.edit, which takes turns"
        )
    if not overwrite:
        raise StsError(f"{path} exists; add to it, or replace it with --overwrite, or overwrite=True")


def read(path: PathLike, *, in_memory: bool = False) -> tuple[Contents, Stamp | None]:
    """The library's own reader would copy every array, so the header is read here and the arrays can stay on disk."""
    with _opened(path) as file:
        stamp = Stamp.of(file.fileno())
        layout, metadata, version = _header(file, path)
        if version > FORMAT_VERSION:
            raise StsError(f"{path}: index format {version} is newer than this release reads; upgrade stscnngru")
        if in_memory:
            data = np.fromfile(file, np.uint8)
        else:
            data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)[file.tell() :]
        if Stamp.of(file.fileno()) != stamp:
            raise StsError(f"{path} is being written over; open it when that is done")
    try:
        return _contents(str(path), data, layout, metadata), stamp
    except (ValueError, KeyError, TypeError, IndexError):
        raise damaged(path) from None


def _contents(name: str, data: np.ndarray, layout: dict[str, Any], metadata: dict[str, str]) -> Contents:
    def array(part: str, kind: str) -> np.ndarray:
        (start, end) = layout[part]["data_offsets"]
        return data[start:end].view(_TYPES[kind]).reshape(layout[part]["shape"])

    def strings(part: str) -> Strings:
        return Strings(arrays[f"{part}.starts"], arrays[f"{part}.data"], partial(inspection.check, f"{part}.data"))

    def buckets(part: str) -> Buckets:
        return Buckets(arrays[f"{part}.starts"], arrays[f"{part}.members"])

    def meaning(part: str) -> Neighbours:
        codes, scales, centres = (arrays[f"{part}.{name}"] for name in ("codes", "scales", "centres"))
        return Neighbours(codes, scales, centres, buckets(f"{part}.cells"))

    def spelling(part: str) -> Spelling:
        check = partial(inspection.check, f"{part}.postings")
        return Spelling(arrays[f"{part}.postings"], arrays[f"{part}.sizes"], check=check)

    def documents() -> Documents:
        terms = Terms(arrays["terms.postings"], arrays["terms.lengths"], partial(inspection.check, "terms.postings"))
        places = arrays["passages.owners"], arrays["passages.spans"]
        return Documents(*places, meaning("passages.meaning"), spelling("passages.spelling"), terms)

    header = Header(**json.loads(metadata["header"]))
    classifies = header.label_column is not None
    has_documents = not _DOCUMENTS.keys().isdisjoint(layout)
    kinds = _ARRAYS | (_CLASSIFIER if classifies else {}) | (_DOCUMENTS if has_documents else {})
    arrays = {part: array(part, kind) for part, kind in kinds.items()}
    sums = None
    if classifies or has_documents or "checksum" in metadata or any(part.startswith("checksums.") for part in layout):
        if metadata.pop("checksum") != digest(metadata):
            raise damaged(name)
        sums = {part: array(f"checksums.{part}", "U64") for part in arrays}
    inspection = Inspection(name, arrays, sums)
    if not {header.text_column, header.id_column} <= set(header.columns):
        raise damaged(name)
    long = np.diff(arrays["texts.starts"]) > LONG_BYTES
    return Contents(
        header,
        strings("texts"),
        strings("ids"),
        strings("cells"),
        buckets("items"),
        meaning("meaning"),
        spelling("spelling"),
        metadata.get("bundled") == "true" or header.weights == _UNMARKED_BUNDLED,
        inspection,
        Classifier(*(arrays[f"classifier.{part}"] for part in Classifier._fields)) if classifies else None,
        documents() if has_documents else None,
        bool(not has_documents and long.any() and long[arrays["items.members"]].any()),
    )
