"""The multilingual model as numba loops. This file imports no numba."""

import zlib
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent


@cache
def source_version() -> str:
    """Of all that the loops are compiled from. Numba's own cache notices changes only to a kernel's own file."""
    sources = sorted([*_FOLDER.glob("*.py"), *_FOLDER.parents[1].glob("model/*.py")])
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
