"""Keeping a job's warnings for a user who does not see this process's standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listening: ContextVar[list[str] | None] = ContextVar("listening", default=None)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (lines := _listening.get()) is not None:
            lines.append(record.getMessage())


_COLLECTOR = _Collector(logging.WARNING)


@contextmanager
def collecting(lines: list[str]) -> Iterator[None]:
    """Only this thread's warnings are added to `lines`, since a server or a worker runs several jobs at once."""
    logging.getLogger(__name__.partition(".")[0]).addHandler(_COLLECTOR)
    token = _listening.set(lines)
    try:
        yield
    finally:
        _listening.reset(token)
