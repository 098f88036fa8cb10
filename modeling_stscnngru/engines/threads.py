"""Threads for the compiled loops, which release the GIL."""

import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from threading import Thread

from .protocol import even_slices


def thread_count() -> int:
    """As torch is set, if the program uses it; or else as OMP_NUM_THREADS says; or else one for each usable CPU."""
    if count := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return count()
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(stated)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[slice], None], count: int, least: int, most: int) -> None:
    """Run `work` on slices of up to `most`. A thread is started for `least` or more."""
    threads = max(min(thread_count(), count // least), 1) if count >= 2 * least else 1
    parts = even_slices(count, threads * -(-count // (threads * most)))
    if threads == 1:
        for part in parts:
            work(part)
        return
    if len(parts) > threads:  # cores seldom run equally fast, so ever smaller slices let them end together
        parts = [*parts[:-threads], *_tapered(parts[-threads].start, count, threads)]
    _share(work, parts, threads)


def _share(work: Callable[[slice], None], parts: list[slice], threads: int) -> None:
    """The caller works too. No thread outlives the call, so a fork is safe. The earliest part's error is raised."""
    waiting = deque(parts)
    errors: dict[int, BaseException] = {}

    def take_parts() -> None:
        with suppress(IndexError):  # none is left
            while not errors:
                part = waiting.popleft()
                try:
                    work(part)
                except BaseException as error:  # or a library's panic would leave its part unfilled, unnoticed
                    errors[part.start] = error

    others = [Thread(target=take_parts) for _ in range(threads - 1)]
    for thread in others:
        thread.start()
    try:
        take_parts()
    finally:
        waiting.clear()
        for thread in others:
            thread.join()
    if errors:
        raise errors[min(errors)]


def _tapered(start: int, end: int, threads: int) -> list[slice]:
    """For each thread a half of its share, and then two quarters."""
    quarters = 4 * threads
    edges = [*range(0, 2 * threads, 2), *range(2 * threads, quarters + 1)]
    return [slice(*pair) for pair in pairwise(sorted({start + (end - start) * edge // quarters for edge in edges}))]
