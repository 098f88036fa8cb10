"""The functions of the model's reader, compiled as they stand, with a memory and with their look-ups fetched ahead."""

import inspect
from typing import Any

from numba.extending import intrinsic, overload

from ...model import entries, identifying, marks, quantities, reading, scanning
from . import recall
from .lanes import OPTIONS, RecordType, callable_from_kernels, helper, prefetch, sized
from .records import Int32s, Int64s
from .workspace import Output, Tables, Works

_RECALLED = (scanning.read_texts, identifying.gather, scanning.read_words, entries.find_quickly)
_OVERLOADED = (*_RECALLED, entries.place_of, reading._guess, reading._split)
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


_AS: dict[str, Any] = {"jit_options": OPTIONS, "strict": False}
_INLINED: dict[str, Any] = {"jit_options": OPTIONS | {"forceinline": True}, "strict": False}
overload(entries.place_of, **_INLINED)(lambda t, key: _fetch if t == _REHEARSAL else entries.place_of)
overload(entries.find_quickly, **_INLINED)(lambda t, key: recall.find_quickly)
overload(reading._guess, **_AS)(lambda t, word, size, language, worst: _rehearsed_guess)
overload(reading._split, **_AS)(lambda t, w, size, unspaced, language: _rehearsed_split)
overload(scanning.read_texts, **_AS)(lambda t, codes, sizes, limit, w, out: recall.read_texts)
overload(identifying.gather, **_AS)(lambda t, w, size: recall.gather)
overload(scanning.read_words, **_AS)(lambda t, w, out, first, stop, size, language: recall.read_words)


def read(t: Tables, codes: Int32s, size: int, sizes: Int64s, count: int, limit: int, w: Works, out: Output) -> int:
    # The reader's rules find the fields of their own tuples in these records.
    return scanning.read(t, sized(codes, size), sized(sizes, count), limit, w, out)  # type: ignore[arg-type]
