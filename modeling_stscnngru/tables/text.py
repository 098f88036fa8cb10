"""Lines of text from a file, a gzip file or standard input, within stated limits."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from ..errors import StsError, first_line
from ..storage import PathLike

MAX_CELL_CHARS = 1_000_000
MAX_LINE_CHARS = 8 * MAX_CELL_CHARS
MAX_UNPACKED_RATIO = 500
"""Past `FREE_UNPACKED_BYTES`, a packed file may unpack to this many times its size. Prose packs about 3 to 1."""
FREE_UNPACKED_BYTES = 256 << 20

_BLOCK_CHARS = 1 << 18
_UNDECODABLE = re.compile("[\udc80-\udcff]")


def display_name(path: PathLike) -> str:
    return "standard input" if str(path) == "-" else str(path)


def check_unpacked(path: PathLike, unpacked: int) -> None:
    if unpacked > FREE_UNPACKED_BYTES and unpacked > MAX_UNPACKED_RATIO * Path(path).stat().st_size:
        raise StsError(f"{path}: unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit")


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Each line with its own ending (LF, CRLF or CR), less a byte-order mark. `-` is standard input."""
    name, packed = display_name(path), str(path).lower().endswith(".gz")
    advice = f"not {encoding} text; name the file's encoding with --encoding, such as cp1252 or utf-16"
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise StsError(f"unknown encoding {encoding!r}") from None
    done = size = 0
    try:
        with ExitStack() as stack:
            source = sys.stdin.fileno() if str(path) == "-" else path
            raw = stack.enter_context(open(source, "rb", closefd=source is path))
            binary = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
            # Undecodable bytes become lone surrogates, so that the error can name their line.
            stream = io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
            while block := stream.read(_BLOCK_CHARS):
                block += stream.readline(MAX_LINE_CHARS + 1)
                lines = io.StringIO(block if done else block.removeprefix("\ufeff"), newline="").readlines()
                size += len(block)
                if packed:
                    check_unpacked(path, size)
                if len(block) > MAX_LINE_CHARS and len(lines[-1]) > MAX_LINE_CHARS:
                    raise StsError(f"{name}, row {done + len(lines)}: over the limit of {MAX_LINE_CHARS:,} characters")
                if not is_encodable(block) or (not done and "\0" in block[:2]):
                    bad = next((i for i, line in enumerate(lines) if _UNDECODABLE.search(line)), 0)
                    raise StsError(f"{name}, row {done + bad + 1}: {advice}")
                done += len(lines)
                yield from lines
    except UnicodeError:
        raise StsError(f"{name}, row {done + 1} or later: {advice}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise StsError(f"{name}: {getattr(error, 'strerror', None) or first_line(error)}") from None


def is_encodable(text: str) -> bool:
    """False for text with a lone surrogate, which no file can hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
