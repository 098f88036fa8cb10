"""The functions of the model's reader, compiled as they stand."""

import inspect
from typing import Any

from numba.extending import overload

from ...model import quantities, reading, scanning
from ...model.characters import CLASS_SHIFT, CODE, OTHER
from .lanes import callable_from_kernels, kernel, pointers, prefetch

for _module in (reading, quantities, scanning):
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function is not scanning.look_ahead:
            callable_from_kernels(_function)


def _look_ahead(t: Any, w: Any, size: Any) -> None:
    """It takes each run of characters for a word, with no branch to mispredict."""
    key = reading.SEED
    count = 0
    for i in range(1, size + 1):
        ends = w.chars[i] >> CLASS_SHIFT & 7 == OTHER
        w.row[count] = key >> reading.BUCKET_SHIFT
        key = reading.SEED if ends else reading.extend(key, w.chars[i] & CODE)
        count = count + ends
    for i in range(count):
        prefetch(t.entries, t.buckets[w.row[i]])


_UNCOUNTED: Any = {"_nrt": False}
overload(scanning.look_ahead, jit_options=_UNCOUNTED, strict=False)(lambda t, w, size: _look_ahead)


@kernel
def read(t: reading.Tables, codes: Any, sizes: Any, limit: int, w: reading.Work, out: reading.Output) -> int:
    return scanning.read(pointers(t), pointers(codes), sizes, limit, pointers(w), pointers(out))
