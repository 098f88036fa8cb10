"""What the reader writes for each token beside its row: its spelling and its kind. No torch."""

from typing import Any, NamedTuple

from .entries import FIRST_HASHED, HASHED, SEED, extend

# A token's marks: hashes of its word, and of that joined to the next and to the last; its kind; its letter pairs.
KEY, AHEAD, BEHIND, KIND, PAIRS, MARKS = 0, 1, 2, 3, 4, 8
NUMBER, MIXED, SYMBOL, UNKNOWN, GUESSED, PIECE, CONTINUES, CAPITAL = 1, 2, 4, 8, 16, 32, 64, 128
"""Kinds. `MIXED` is a code of letters and digits, and `CONTINUES` any piece of a word but its first."""
EXACT = NUMBER | MIXED | SYMBOL
"""Two such words are the same or have nothing in common."""
KINDS = (NUMBER, MIXED | UNKNOWN, SYMBOL, GUESSED | PIECE)
"""What the network is told. It never sees case."""
KEY_BITS = 511 << 8
"""Of a kind: the rest of its word's hash."""
WITH_DOT, WITH_COMMA = 1 << 17, 1 << 18
AMBIGUOUS = WITH_DOT | WITH_COMMA
"""A number such as 1.250, which is read as 1250 and may mean 1.25."""
ASKS, STATES = 1 << 19, 1 << 20
"""A text's last token, if a question mark follows, or a full stop or an exclamation mark."""
UNREAD = 1 << 21
"""Every token of a text in a language that the model does not read."""


class Output(NamedTuple):
    ids: Any
    marks: Any
    spans: Any
    """Where each token's word starts and ends in its text."""
    sizes: Any
    """The characters that each token was first spelt with."""
    lengths: Any
    unknown: Any
    """How many of each text's tokens are `UNKNOWN` or `UNREAD`, but for one that reaches the limit."""
    votes: Any
    """Each text's, for each language. Only where no tokens are asked for."""


def _mark_pair(marks: Any, here: int, one: int, other: int) -> None:
    """Each pair of letters, with the word's two edges, sets one of 124 bits."""
    bit = ((one * 8191 + other) * 0x9E3779B >> 11) % 124
    marks[here + PAIRS + (bit & 3)] |= 1 << (bit >> 2)


def key_of(marks: Any, token: int) -> int:
    """The whole hash of a token's word."""
    return marks[token * MARKS + KEY] << 9 | (marks[token * MARKS + KIND] & KEY_BITS) >> 8


def emit(out: Output, first: int, at: int, row: int, kind: int, word: Any, start: int, end: int) -> None:
    """Token `at`, of the text that began at token `first`, spelt `word[start:end]`. Row 0 asks for a hashed row."""
    marks = out.marks
    here = at * MARKS
    key = SEED
    joined = key_of(marks, at - 1) if at > first else 0
    last = 0
    for k in range(PAIRS, MARKS):
        marks[here + k] = 0
    for i in range(start, end):
        _mark_pair(marks, here, last, word[i])
        key = extend(key, word[i])
        joined = extend(joined, word[i])
        last = word[i]
    _mark_pair(marks, here, last, 0)
    group = 0 if kind & NUMBER else 2 if kind & SYMBOL else 1
    out.ids[at] = row or FIRST_HASHED + group * HASHED + (key >> 12) % HASHED
    marks[here + KEY] = marks[here + AHEAD] = marks[here + BEHIND] = key >> 9
    marks[here + KIND] = kind | (key & 511) << 8
    out.sizes[at] = end - start
    if at > first:
        link(marks, at, joined)


def link(marks: Any, at: int, joined: int) -> None:
    """Gives a token and the word before it the hash of both together, so that "pass word" is found in "password"."""
    here = at * MARKS
    before = here - MARKS
    if marks[here + KIND] & CONTINUES:
        marks[here + BEHIND] = marks[before + BEHIND]
        return
    marks[here + BEHIND] = marks[before + AHEAD] = joined >> 9
    while marks[before + KIND] & CONTINUES:
        before -= MARKS
        marks[before + AHEAD] = joined >> 9
