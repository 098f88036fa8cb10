"""The reader's rules as a loop for a `Reader`: compiled, or in Python where no library is built."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...model.tokens import Loop, Reader, interpreted
from .library import Library
from .workspace import RECENT, Memory, Output, Tables, Work, Works

_idle: WeakKeyDictionary[Reader, list[tuple[Tables, Works]]] = WeakKeyDictionary()
"""What each reader has met. A call takes one memory for itself, so there are as many as calls have overlapped."""


def loop_of(library: Library | None, reader: Reader) -> Loop:
    return interpreted if library is None else partial(_read, library, _idle.setdefault(reader, []))


def _read(
    library: Library,
    idle: list[tuple[Tables, Works]],
    tables: Any,
    codes: Any,
    sizes: Any,
    limit: int,
    work: Any,
    out: Any,
) -> int:
    try:
        t, w = idle.pop()
    except IndexError:
        t = Tables(**tables._asdict(), recent=np.full(RECENT, -1))
        w = _like(work, Memory.empty())
    if len(w.one.chars) < len(work.chars):
        w = _like(work, w.one.memory)
    count = library.run("read", t, codes, len(codes), sizes, len(sizes), limit, w, Output(**out._asdict()))
    idle.append((t, w))
    return count


def _like(work: Any, memory: Memory) -> Works:
    """With arrays of their own: another thread gets them next, while the caller may pass `work` again."""

    def one() -> Work:
        arrays = {name: np.empty_like(array) for name, array in work._asdict().items()}
        ends, found = np.empty((2, len(work.chars)), np.int64)
        return Work(**arrays, memory=memory, ends=ends, found=found)

    return Works(one(), one())
