"""The functions of the model's reader, compiled as they stand, with their look-ups fetched ahead."""

import inspect
from typing import Any

from numba.extending import intrinsic, overload

from ...model import entries, identifying, marks, quantities, reading, scanning
from ...model.characters import CLASS_SHIFT, CODE, OTHER
from .lanes import OPTIONS, RecordType, callable_from_kernels, helper, prefetch, sized
from .records import Int32s, Int64s
from .workspace import Output, Tables, Work

_OVERLOADED = (scanning.look_ahead, entries.place_of, reading._guess, reading._split)
_REST = (1 << entries.BUCKET_SHIFT) - 1
_MAX_REHEARSED = 256
"""The entries of a longer word would leave the cache before their turn."""

for _module in (entries, marks, reading, identifying, quantities, scanning):
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function not in _OVERLOADED:
            callable_from_kernels(_function)

_REHEARSAL = RecordType(Tables, "Rehearsal")
"""Tables in which a look-up finds nothing, but starts to fetch its entry. So a rule's look-ups all wait together."""
_rehearsal: Any = intrinsic(lambda typing, t: (_REHEARSAL(t), lambda context, builder, _, args: args[0]))
_guess, _split = helper(reading._guess), helper(reading._split)


def _fetch(t: Any, key: Any) -> int:
    prefetch(t.entries, entries.likely_place(t, key >> entries.BUCKET_SHIFT, key & _REST))
    return -1


def _rehearsed_guess(t: Any, word: Any, size: Any, language: Any, worst: Any) -> int:
    _guess(_rehearsal(t), word, size, language, worst)
    return _guess(t, word, size, language, worst)


def _rehearsed_split(t: Any, w: Any, size: Any, unspaced: Any, language: Any) -> int:
    if size <= _MAX_REHEARSED:
        _split(_rehearsal(t), w, size, unspaced, language)
    return _split(t, w, size, unspaced, language)


def _look_ahead(t: Any, w: Any, size: Any) -> None:
    """It takes each run of characters for a word, with no branch to mispredict."""
    key = entries.SEED
    count = 0
    for i in range(1, size + 1):
        ends = w.chars[i] >> CLASS_SHIFT & 7 == OTHER
        w.row[count], w.step[count] = key >> entries.BUCKET_SHIFT, key & _REST
        key = entries.SEED if ends else entries.extend(key, w.chars[i] & CODE)
        count = count + ends
    for i in range(count):
        place = entries.likely_place(t, w.row[i], w.step[i])
        prefetch(t.entries, place)
        prefetch(t.usage, place)


_AS: dict[str, Any] = {"jit_options": OPTIONS, "strict": False}
_INLINED: dict[str, Any] = {"jit_options": OPTIONS | {"forceinline": True}, "strict": False}
overload(entries.place_of, **_INLINED)(lambda t, key: _fetch if t == _REHEARSAL else entries.place_of)
overload(reading._guess, **_AS)(lambda t, word, size, language, worst: _rehearsed_guess)
overload(reading._split, **_AS)(lambda t, w, size, unspaced, language: _rehearsed_split)
overload(scanning.look_ahead, **_AS)(lambda t, w, size: _look_ahead)


def read(t: Tables, codes: Int32s, sizes: Int64s, count: int, limit: int, w: Work, out: Output) -> int:
    return scanning.read(t, codes, sized(sizes, count), limit, w, out)  # type: ignore[arg-type]  # the same fields
