"""Lines of text from a file, a packed file or standard input, within stated limits."""

import codecs
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import filterfalse
from lzma import LZMAError
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import StsError, first_line
from ..storage import PathLike

Source = PathLike | Sequence[PathLike]
"""One input, or two files that are paired."""
MAX_CELL_CHARS = 1_000_000
MAX_LINE_CHARS = 8 * MAX_CELL_CHARS
MAX_UNPACKED_RATIO = 500
"""Past `FREE_UNPACKED_BYTES`, a packed file may unpack to this many times its size. Prose packs about 3 to 1."""
FREE_UNPACKED_BYTES = 256 << 20

_BLOCK_CHARS = 1 << 18
_PACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\3\4": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office document",
    b"PAR1\x15": "a Parquet file under another name",
    b"\x1f\x8b": "a gzip file under another name",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format 3\0": "a database",
}
_UNDECODABLE = re.compile("[\udc80-\udcff]")


def paths_of(source: Source) -> list[Path]:
    return [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]


def display_name(path: PathLike) -> str:
    return "standard input" if str(path) == "-" else str(path)


def check_unpacked(path: PathLike, unpacked: int) -> None:
    if unpacked > FREE_UNPACKED_BYTES and unpacked > MAX_UNPACKED_RATIO * Path(path).stat().st_size:
        raise StsError(f"{path}: unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit")


def suffix_of(path: PathLike) -> str:
    """The ending that names the format, less any that names a packing. For a zip archive, that of the file in it."""
    name = Path(str(path).lower())
    if name.suffix == ".zip" and zipfile.is_zipfile(path):
        with _reading(path), zipfile.ZipFile(path) as archive:
            return Path(_only_member(archive, path).lower()).suffix
    return Path(name.stem).suffix if is_packed(path) else name.suffix


def is_packed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _PACKERS


def _only_member(archive: zipfile.ZipFile, path: PathLike) -> str:
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]
    if len(names) != 1:
        raise StsError(f"{path}: a zip archive of {len(names)} files; unpack it and name one")
    return names[0]


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, LZMAError, zipfile.BadZipFile) as error:
        raise StsError(f"{display_name(path)}: {getattr(error, 'strerror', None) or first_line(error)}") from None


def _open_bytes(path: PathLike, stack: ExitStack) -> Any:
    source = sys.stdin.fileno() if str(path) == "-" else path
    file = stack.enter_context(open(source, "rb", closefd=source is path))  # noqa: SIM115
    if (packer := _PACKERS.get(Path(path).suffix.lower())) == "zipfile":
        archive = stack.enter_context(zipfile.ZipFile(file))
        return stack.enter_context(archive.open(_only_member(archive, path)))
    return stack.enter_context(import_module(packer).open(file)) if packer else file


class TextFile(NamedTuple):
    """A file as it was when it was opened."""

    path: Path
    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "TextFile | None":
        if str(path) == "-" or not path.is_file():
            return None
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)


class Lines:
    """Each line with its own ending (LF, CRLF or CR), less a byte-order mark. `-` is standard input.

    Once a line has been read, `encoding` and `mark` say how the file was saved. For a caller that joins the
    `whole` text, a line past the limit comes in pieces instead of being refused.
    """

    def __init__(self, path: PathLike, encoding: str = "utf-8", *, whole: bool = False) -> None:
        self.whole = whole
        try:
            self.path = path
            self.encoding = codecs.lookup(encoding).name.removesuffix("-sig")
            self.mark = False
            io.TextIOWrapper(io.BytesIO(), encoding)  # refuses codecs that are not for text, such as hex
        except LookupError:
            raise StsError(f"unknown encoding {encoding!r}") from None

    def __iter__(self) -> Iterator[str]:
        name = display_name(self.path)
        done = 0
        size = 0
        advice = "text; name the file's encoding with --encoding, such as cp1252 or utf-16"
        try:
            with _reading(self.path), ExitStack() as stack:
                binary = _open_bytes(self.path, stack)
                self._read_start(binary.peek(16))
                # Undecodable bytes become lone surrogates, so that the error can name their line.
                stream = io.TextIOWrapper(binary, self.encoding, errors="surrogateescape", newline="")
                while block := stream.read(_BLOCK_CHARS):
                    block += stream.readline(MAX_LINE_CHARS + 1)
                    lines = _lines_of(block if done else block.removeprefix("\ufeff"))
                    size += len(block)
                    if is_packed(self.path):
                        check_unpacked(self.path, size)
                    if len(block) > MAX_LINE_CHARS and len(lines[-1]) > MAX_LINE_CHARS and not self.whole:
                        row = done + len(lines)
                        raise StsError(f"{name}, row {row}: over the limit of {MAX_LINE_CHARS:,} characters")
                    if not all(map(is_encodable, filterfalse(str.isascii, lines))) or (not done and "\0" in block[:2]):
                        bad = next((i for i, line in enumerate(lines) if _UNDECODABLE.search(line)), 0)
                        raise StsError(f"{name}, row {done + bad + 1}: not {self.encoding} {advice}")
                    done += len(lines)
                    yield from lines
        except UnicodeError:
            raise StsError(f"{name}, row {done + 1} or later: not {self.encoding} {advice}") from None

    def _read_start(self, start: bytes) -> None:
        for signature, kind in _SIGNATURES.items():
            if start.startswith(signature):
                raise StsError(f"{display_name(self.path)}: this is {kind}, not a table in text")
        self.mark = start.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if self.mark and not start.startswith(codecs.BOM_UTF32_LE):
            self.encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(start[:2], "utf-8")


def _lines_of(block: str) -> list[str]:
    """As bytes, because text also splits at form feeds and the like."""
    lines = block.encode("utf-8", "surrogatepass").splitlines(keepends=True)
    return [line.decode("utf-8", "surrogatepass") for line in lines]


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    return iter(Lines(path, encoding))


def is_encodable(text: str) -> bool:
    """False for text with a lone surrogate, which no file can hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
