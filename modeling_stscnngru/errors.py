"""The one error type for problems that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class StsError(ValueError):
    """Bad input or a missing resource. The message is one line that names the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into its install line."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise StsError(
            f"{error.name} is not installed; in a clone of the project run: pip install '.[{extra}]'"
        ) from None
