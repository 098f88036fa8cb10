"""Progress on standard error, for jobs that turn out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 2.0


@contextmanager
def progress(doing: str, total: int | None, unit: str = "rows") -> Iterator[Callable[[int], None]]:
    """Yields a function to tell how many are done. A short job shows nothing, and does not import tqdm."""
    started = time.monotonic()
    bar = None

    def reached(done: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(done - bar.n)
        elif done != total and time.monotonic() - started >= _QUIET_SECONDS:
            from tqdm.auto import tqdm

            class Bar(tqdm):
                monitor_interval = 0  # that thread would outlive the job, and might hold a lock at a fork

            bar = stack.enter_context(Bar(desc=doing, total=total, initial=done, unit=f" {unit}", mininterval=1))

    with ExitStack() as stack:
        yield reached
