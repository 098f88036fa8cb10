"""The reader's rules as a loop for a `Reader`: compiled, or in Python where no library is built."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...model.tokens import Loop, Reader, interpreted
from .library import Library
from .workspace import Memory, Output, Tables, Work

_idle: WeakKeyDictionary[Reader, list[tuple[Tables, Work]]] = WeakKeyDictionary()
"""What each reader has met. A call takes one memory for itself, so there are as many as calls have overlapped."""


def loop_of(library: Library | None, reader: Reader) -> Loop:
    return interpreted if library is None else partial(_read, library, _idle.setdefault(reader, []))


def _read(
    library: Library,
    idle: list[tuple[Tables, Work]],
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
        t, w = Tables(**tables._asdict()), _like(work, Memory.empty())
    if len(w.chars) < len(work.chars):
        w = _like(work, w.memory)
    count = library.run("read", t, codes, len(codes), sizes, len(sizes), limit, w, Output(**out._asdict()))
    idle.append((t, w))
    return count


def _like(work: Any, memory: Memory) -> Work:
    """With arrays of its own: another thread gets it next, while the caller may pass `work` again."""
    arrays = {name: np.empty_like(array) for name, array in work._asdict().items()}
    ends, found = np.empty((2, len(work.chars)), np.int64)
    return Work(**arrays, memory=memory, ends=ends, found=found)
