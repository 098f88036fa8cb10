"""Reading whole texts: their language, their words, their quantities and phrases, and how they end. No torch."""

# ruff: noqa: SIM109 (numba compiles `in` as a loop)

from typing import Any

from .characters import ACCENT, CLASS_SHIFT, CODE, DIGIT, EXPANSION, LETTER, SIGN, UNSPACED
from .entries import Tables
from .identifying import identify
from .marks import ASKS, KIND, MARKS, STATES, SYMBOL, UNKNOWN, UNREAD, Output
from .quantities import read_quantities
from .reading import DOT, HYPHEN, Work, class_of, find_phrases, in_word, normalise, read_unspaced, read_word, word_at

_BANG, _EQUALS, _QUESTION, _ARABIC_QUESTION, _CHINESE_STOP, _DANDA, _SEMICOLON = map(ord, "!=?؟。।;")
UNMET = -1
_GREEK = 0x370
_AFTER_GREEK = 0x400


def read_words(t: Tables, w: Work, out: Output, first: int, stop: int, size: int, language: int) -> int:
    return read_words_from(t, w, out, first, first, stop, 1, size, language)


def read_words_from(
    t: Tables, w: Work, out: Output, first: int, at: int, stop: int, i: int, size: int, language: int
) -> int:
    chars = w.chars
    while i < size and at < stop:
        own, code = chars[i] >> CLASS_SHIFT & 7, chars[i] & CODE
        end = i + 1
        after = chars[end]
        minus = code == HYPHEN and not in_word(chars[i - 1]) and chars[i - 1] & CODE != HYPHEN
        if own == LETTER or own == DIGIT or (minus and class_of(after) == DIGIT):
            end, kind = word_at(t, chars, i)
            at = read_word(t, w, out, first, at, stop, i, end, kind, language)
        elif own == SIGN or (minus and class_of(after) == SIGN) or (code == _BANG and after & CODE == _EQUALS):
            at = read_word(t, w, out, first, at, stop, i, end, SYMBOL, language)
        elif own == UNSPACED:
            while class_of(chars[end]) == UNSPACED:
                end += 1
            at = read_unspaced(t, w, out, first, at, stop, i, end, language)
        i = end
    return at


def _ending(chars: Any, start: int, end: int) -> int:
    ending = 0
    last = start - 2 if class_of(chars[start - 1]) == ACCENT else start - 1
    greek = _GREEK <= chars[last] & CODE < _AFTER_GREEK
    for i in range(start, end):
        code = chars[i] & CODE
        if code == _QUESTION or code == _ARABIC_QUESTION or (code == _SEMICOLON and greek):
            return ASKS
        if code == DOT or code == _BANG or code == _CHINESE_STOP or code == _DANDA:
            ending = STATES
    return ending


def read_text(t: Tables, w: Work, size: int, limit: int, out: Output, text: int, first: int) -> int:
    """The tokens of the normalised text in `w`, from `first`. Returns where they end."""
    language = identify(t, w, size)
    for k in range(0 if limit else t.columns):
        out.votes[text * t.columns + k] = w.votes[k]
    at = read_words(t, w, out, first, first + limit, size, language)
    if t.reads_facts and first < at < first + limit:  # a text that is cut keeps its length, which says so
        at = read_quantities(t, w, out, first, at)
        out.marks[(at - 1) * MARKS + KIND] |= _ending(w.chars, out.spans[2 * at - 1], size)
    find_phrases(t, out.ids, first, at)
    unknown = 0
    for token in range(first, at):  # from places among the normalised characters to places in the text
        start, end = out.spans[2 * token], out.spans[2 * token + 1]
        out.spans[2 * token] = w.origin[start]
        out.spans[2 * token + 1] = max(w.origin[end], w.origin[end - 1] + 1)
        out.marks[token * MARKS + KIND] |= UNREAD if language == t.columns - 1 else 0
        unknown += out.marks[token * MARKS + KIND] & (UNKNOWN | UNREAD) > 0 and token + 1 < first + limit
    out.lengths[text] = at - first
    out.unknown[text] = unknown
    return at


def read_texts(t: Tables, codes: Any, sizes: Any, limit: int, w: Work, out: Output) -> int:
    """Compiled, this also looks up each text's words in a memory, for `gather` and `read_words`."""
    at = done = 0
    for text in range(len(sizes)):
        at = read_text(t, w, normalise(t, codes, done, done + sizes[text], w), limit, out, text, at)
        done += sizes[text]
    return at


def read(t: Tables, codes: Any, sizes: Any, limit: int, w: Work, out: Output) -> int:
    """Up to `limit` tokens of each text, whose code points follow one another in `codes`.

    Returns their number, or `UNMET` if `t.characters` lacks one of the codes.
    """
    for code in codes:
        if not t.characters[code * EXPANSION]:
            return UNMET
    return read_texts(t, codes, sizes, limit, w, out)
