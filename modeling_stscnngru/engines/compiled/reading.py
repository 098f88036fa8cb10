"""The functions of the model's reader, compiled as they stand."""

import inspect
from typing import Any

from numba.extending import overload

from ...model import entries, identifying, marks, quantities, reading, scanning
from ...model.characters import CLASS_SHIFT, CODE, OTHER
from .lanes import callable_from_kernels, kernel, pointers, prefetch

for _module in (entries, marks, reading, identifying, quantities, scanning):
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function is not scanning.look_ahead:
            callable_from_kernels(_function)


def _look_ahead(t: Any, w: Any, size: Any) -> None:
    """It takes each run of characters for a word, with no branch to mispredict."""
    key = entries.SEED
    count = 0
    for i in range(1, size + 1):
        ends = w.chars[i] >> CLASS_SHIFT & 7 == OTHER
        w.row[count], w.step[count] = key >> entries.BUCKET_SHIFT, key & (1 << entries.BUCKET_SHIFT) - 1
        key = entries.SEED if ends else entries.extend(key, w.chars[i] & CODE)
        count = count + ends
    for i in range(count):
        place = entries.likely_place(t, w.row[i], w.step[i])
        prefetch(t.entries, place)
        prefetch(t.usage, place)


_UNCOUNTED: Any = {"_nrt": False}
overload(scanning.look_ahead, jit_options=_UNCOUNTED, strict=False)(lambda t, w, size: _look_ahead)


@kernel
def read(t: entries.Tables, codes: Any, sizes: Any, limit: int, w: reading.Work, out: marks.Output) -> int:
    return scanning.read(pointers(t), pointers(codes), sizes, limit, pointers(w), pointers(out))
