"""The functions of `model/reading.py`, compiled as they stand. Touch this file after editing that one."""

import inspect
from typing import Any

from numba.extending import overload

from ...model import reading
from ...model.characters import CLASS_SHIFT, CODE, OTHER
from .lanes import callable_from_kernels, kernel, pointers, prefetch

for _, _function in inspect.getmembers(reading, inspect.isfunction):
    if _function.__module__ == reading.__name__ and _function is not reading.look_ahead:
        callable_from_kernels(_function)


def _look_ahead(t: Any, w: Any, size: Any) -> None:
    """It takes each run of characters for a word, with no branch to mispredict."""
    key, count = reading.SEED, 0
    for i in range(1, size + 1):
        ends = w.chars[i] >> CLASS_SHIFT & 7 == OTHER
        w.row[count] = key >> reading.BUCKET_SHIFT
        key, count = reading.SEED if ends else reading.extend(key, w.chars[i] & CODE), count + ends
    for i in range(count):
        prefetch(t.entries, t.buckets[w.row[i]])


_UNCOUNTED: Any = {"_nrt": False}
overload(reading.look_ahead, jit_options=_UNCOUNTED, strict=False)(lambda t, w, size: _look_ahead)


@kernel
def read(t: reading.Tables, codes: Any, sizes: Any, limit: int, w: reading.Work, out: reading.Output) -> int:
    return reading.read(pointers(t), pointers(codes), sizes, limit, pointers(w), pointers(out))
