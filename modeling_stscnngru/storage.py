"""Files that appear whole or not at all, and where the cache is."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .errors import StsError

PathLike = str | os.PathLike[str]
Arrays = dict[str, np.ndarray]


def cache_dir() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stscnngru"
    return Path(os.environ.get("STS_CACHE_DIR") or default)


def digest(*parts: object) -> str:
    """A short stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


@contextmanager
def atomic(target: PathLike, scratch_dir: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path to write; it becomes `target` only on success."""
    final = Path(target).resolve()
    if final.exists() and not final.is_file():
        raise StsError(f"{target} is not a regular file")
    scratch = (scratch_dir or final.parent) / f".{uuid.uuid4().hex[:8]}.partial{final.suffix}"
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if final.is_file():
            shutil.copymode(final, scratch)
        os.replace(scratch, final)
    except OSError as error:
        raise StsError(f"{target}: cannot write: {error.strerror or error}") from None
    finally:
        if scratch.exists():
            scratch.unlink()
