"""The reader's rules as a loop for a `Reader`: compiled, or in Python where no library is built."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...model.tokens import Loop, Reader, interpreted
from .library import Library
from .workspace import Memory, Output, Tables, Work

_idle: WeakKeyDictionary[Reader, list[tuple[Tables, Memory]]] = WeakKeyDictionary()
"""What each reader has met. A call takes one memory for itself, so there are as many as calls have overlapped."""


def loop_of(library: Library | None, reader: Reader) -> Loop:
    return interpreted if library is None else partial(_read, library, _idle.setdefault(reader, []))


def _read(
    library: Library,
    idle: list[tuple[Tables, Memory]],
    tables: Any,
    codes: Any,
    sizes: Any,
    limit: int,
    work: Any,
    out: Any,
) -> int:
    try:
        t, memory = idle.pop()
    except IndexError:
        t = Tables(**tables._asdict())
        memory = Memory.empty()
    ends, found = np.empty((2, len(work.chars)), np.int64)
    w = Work(**work._asdict(), memory=memory, ends=ends, found=found)
    count = library.run("read", t, codes, sizes, len(sizes), limit, w, Output(**out._asdict()))
    idle.append((t, memory))
    return count
