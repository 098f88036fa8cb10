"""Carrying on after a job stops: finished work waits in a hidden folder beside the output."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import StsError
from ..storage import PathLike, atomic

log = logging.getLogger(__name__)


class Checkpoints(NamedTuple):
    """Results under keys that hash all that they depend on, so a rerun reuses exactly what still applies."""

    folder: Path

    def load(self, key: str) -> bytes | None:
        path = self.folder / f"{key}.done"
        return path.read_bytes() if path.exists() else None

    def save(self, key: str, result: bytes) -> None:
        with atomic(self.folder / f"{key}.done") as scratch:
            scratch.write_bytes(result)


@contextmanager
def resumable(output: PathLike) -> Iterator[Checkpoints]:
    """The folder outlives a job that stops or fails, if it holds any result."""
    from filelock import FileLock, Timeout

    path = Path(output).resolve()
    folder = path.with_name(f".{path.name}.parts")
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise StsError(f"{output}: another job is writing this file") from None
    except OSError as error:
        raise StsError(f"{output}: cannot write: {error.strerror}") from None
    kept = False
    try:
        yield Checkpoints(folder)
    except BaseException:
        if kept := any(folder.glob("[!.]*.done")):
            log.warning("the work so far is kept in %s; the same command will carry on from it", folder)
        raise
    finally:
        lock.release()
        if not kept:
            shutil.rmtree(folder, ignore_errors=True)
