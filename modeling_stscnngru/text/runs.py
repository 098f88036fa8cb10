"""Hashes of words and of runs of words, for finding shared wording with no model and no loop over words.

Case, accents, punctuation, spacing and a scraper's markup do not count. A symbol is a word, and so is each character
of a script that has no spaces. Saved indexes hold these hashes, so a change to them needs a new index format.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ..model import characters as c

_GAP, _SILENT, _LETTER, _DIGIT, _ALONE, _SYMBOL = range(1, 7)
_MIXER = 0x9E3779B97F4A7C15
_AT_ONCE = 1 << 16
"""Characters. The arrays for that many stay in the processor's cache."""
_MARKUP = re.compile(r"[<&][^<>]{1,300}[>;]")
"""What may be some. This is found much faster than the reader's own pattern."""
_without_markup = lru_cache(1024)(c.without_markup)
_TABLE = np.zeros(0x110000, dtype=np.uint32)
"""For each character that has been met, its value and, in the lowest three bits, its kind."""


class Words(NamedTuple):
    """Those of several texts, end to end."""

    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    """In characters of their own text."""
    owners: np.ndarray
    """The position of that text."""
    exact: np.ndarray
    """It starts or ends with a digit, or is a symbol."""

    def some(self, which: np.ndarray | slice) -> "Words":
        return Words(*(column[which] for column in self))

    def runs(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The hash of every `size` words in a row within one text, and the position of the first of them."""
        count = max(len(self.hashes) - size + 1, 0)
        hashes = np.zeros(count, dtype=np.uint64)
        for offset in range(size):
            hashes += self.hashes[offset : offset + count]
            hashes *= np.uint64(_MIXER)
        firsts = np.flatnonzero(self.owners[:count] == self.owners[size - 1 : size - 1 + count])
        return hashes[firsts], firsts


def _entry(code: int) -> int:
    packed = [each for each in c.normalised(chr(code)) if each >> c.CLASS_SHIFT & 7 not in (c.ACCENT, c.IGNORED)]
    if not packed:
        return _SILENT
    kinds = {c.LETTER: _LETTER, c.DIGIT: _DIGIT, c.UNSPACED: _ALONE, c.SIGN: _SYMBOL}
    kind = max(kinds.get(each >> c.CLASS_SHIFT & 7, _GAP) for each in packed)
    if kind == _GAP or chr(code) in "*#":  # which are Markdown more often than not
        return _GAP
    value = 0
    for each in packed:
        value = (value * 0x3D4D51 + (each & c.CODE)) % ((1 << 29) - 3)
    return value << 3 | (_ALONE if kind == _LETTER and 0xE00 <= code < 0xF00 else kind)  # Thai and Lao


@cache
def _powers(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the mixer and of its inverse, by which a word's hash does not depend on where it stands."""
    up, down = (np.cumprod(np.full(1 << bits, base, np.uint64)) for base in (_MIXER, pow(_MIXER, -1, 1 << 64)))
    return up, down


def words_of(texts: Sequence[str]) -> Words:
    """It takes some 40 bytes a character, so give a large collection to `words_in_parts`."""
    plain = (_MARKUP.sub(lambda found: _without_markup(found[0]), t) if "&" in t or "<" in t else t for t in texts)
    joined = "\n".join(["", *plain, ""])
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    entries = _TABLE.take(codes)
    if not entries.all():
        for code in np.unique(codes[entries == 0]).tolist():
            _TABLE[code] = _entry(code)
        entries = _TABLE.take(codes)
    dashes = np.flatnonzero((codes == ord("-")) | (codes == ord("−")))
    entries[dashes[(codes[dashes - 1] <= 32) & (entries[dashes + 1] & 7 == _DIGIT)]] = ord("-") << 3 | _SYMBOL
    places = None
    if (silent := entries == _SILENT).any():
        places = np.flatnonzero(~silent)
        entries = entries[places]

    kinds = entries.astype(np.uint8) & 7
    inside = kinds != _GAP
    alone = kinds >= _ALONE
    edges = (inside[1:] != inside[:-1]) | alone[1:] | alone[:-1]
    starts = np.flatnonzero(edges & inside[1:]) + 1
    ends = np.flatnonzero(edges & inside[:-1]) + 1
    up, down = _powers(max(len(entries), 2 * _AT_ONCE).bit_length())
    sums = np.cumsum(entries * up[: len(entries)])
    hashes = (sums[ends - 1] - sums[starts - 1]) * down[starts] * np.uint64(_MIXER)
    hashes ^= hashes >> np.uint64(29)
    first = kinds[starts]
    exact = (first == _DIGIT) | (first == _SYMBOL) | (kinds[ends - 1] == _DIGIT)

    if places is not None:
        starts, ends = places[starts], places[ends]
    offsets = np.cumsum([1, *(len(text) + 1 for text in texts)])
    owners = np.repeat(np.arange(len(texts)), np.diff(starts.searchsorted(offsets)))
    shifts = offsets[owners]
    return Words(hashes, starts - shifts, ends - shifts, owners, exact)


def words_in_parts(texts: Sequence[str]) -> Iterator[tuple[int, Words]]:
    """A few texts at a time, each part with the position of its first text, from which its `owners` count."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= _AT_ONCE or end == len(texts):
            yield start, words_of(texts[start:end])
            start = end
            size = 0
