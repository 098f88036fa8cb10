"""Reading whole texts: word by word, then their quantities, their phrases and how they end. No torch."""

# ruff: noqa: SIM109 (numba compiles `in` as a loop)

from typing import Any

from .characters import CLASS_SHIFT, CODE, DIGIT, LETTER, SIGN, UNSPACED
from .quantities import read_quantities
from .reading import (
    ASKS,
    DOT,
    HYPHEN,
    KIND,
    MARKS,
    STATES,
    SYMBOL,
    Output,
    Tables,
    Work,
    class_of,
    find_phrases,
    in_word,
    normalise,
    read_unspaced,
    read_word,
    word_at,
)

_BANG, _EQUALS, _QUESTION, _ARABIC_QUESTION, _CHINESE_STOP = map(ord, "!=?؟。")


def look_ahead(t: Tables, w: Work, size: int) -> None:
    """Compiled, this fetches the entries of a text's words all at once. Python would gain nothing."""


def _read_words(t: Tables, w: Work, out: Output, first: int, stop: int, size: int) -> int:
    chars = w.chars
    at = first
    i = 1
    while i < size and at < stop:
        own, code = chars[i] >> CLASS_SHIFT & 7, chars[i] & CODE
        end = i + 1
        after = chars[end]
        minus = code == HYPHEN and not in_word(chars[i - 1]) and chars[i - 1] & CODE != HYPHEN
        if own == LETTER or own == DIGIT or (minus and class_of(after) == DIGIT):
            end, kind = word_at(t, chars, i)
            at = read_word(t, w, out, first, at, stop, i, end, kind)
        elif own == SIGN or (minus and class_of(after) == SIGN) or (code == _BANG and after & CODE == _EQUALS):
            at = read_word(t, w, out, first, at, stop, i, end, SYMBOL)
        elif own == UNSPACED:
            while class_of(chars[end]) == UNSPACED:
                end += 1
            at = read_unspaced(t, w, out, first, at, stop, i, end)
        i = end
    return at


def _ending(chars: Any, start: int, end: int) -> int:
    ending = 0
    for i in range(start, end):
        code = chars[i] & CODE
        if code == _QUESTION or code == _ARABIC_QUESTION:
            return ASKS
        if code == DOT or code == _BANG or code == _CHINESE_STOP:
            ending = STATES
    return ending


def read(t: Tables, codes: Any, sizes: Any, limit: int, w: Work, out: Output) -> int:
    """Up to `limit` tokens of each text, whose code points follow one another in `codes`. Returns their number."""
    at = done = 0
    for text in range(len(sizes)):
        size = normalise(t, codes, done, done + sizes[text], w)
        done += sizes[text]
        look_ahead(t, w, size)
        first = at
        at = _read_words(t, w, out, first, first + limit, size)
        if t.reads_facts and first < at < first + limit:  # a text that is cut keeps its length, which says so
            at = read_quantities(t, w, out, first, at)
            out.marks[(at - 1) * MARKS + KIND] |= _ending(w.chars, out.spans[2 * at - 1], size)
        find_phrases(t, out.ids, first, at)
        for token in range(first, at):  # from places among the normalised characters to places in the text
            start, end = out.spans[2 * token], out.spans[2 * token + 1]
            out.spans[2 * token] = w.origin[start]
            out.spans[2 * token + 1] = max(w.origin[end], w.origin[end - 1] + 1)
        out.lengths[text] = at - first
    return at
