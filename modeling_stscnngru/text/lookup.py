"""Building the look-up table that `model/reading.py` reads, and adding words to it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce

import numpy as np

from ..model.characters import ACCENT, CLASS_SHIFT, CODE, IGNORED
from ..model.quantities import LINK, PREFIXES
from ..model.reading import (
    ANY_LETTER,
    AS_CAPITAL,
    AS_NUMERAL,
    AS_PHRASE,
    AS_PIECE,
    AS_UNIT,
    HASH_SHIFT,
    PREFIX,
    RARITY_SHIFT,
    ROW,
    SEED,
    extend,
)
from ..model.tokens import Reader

Entry = tuple[int, int, int]
"""A hash, a rarity from 0 to 15, and a row."""


class Speller:
    """Words as the reader spells them. It serves plain words, whole numbers and single symbols."""

    def __init__(self, folds: np.ndarray) -> None:
        self._character = cache(Reader(np.zeros(0, dtype=np.int64), folds).character)

    def __call__(self, word: str, *, accents: bool = True) -> str:
        dropped = (IGNORED,) if accents else (IGNORED, ACCENT)
        packed = (each for character in word.replace("n't", "nt") for each in self._character(ord(character)))
        return "".join(chr(each & CODE) for each in packed if each >> CLASS_SHIFT & 7 not in dropped)


def _hash(codes: Iterable[int]) -> int:
    return reduce(extend, codes, SEED)


def rarities(frequencies: Sequence[float]) -> list[int]:
    """Two steps for each factor of ten."""
    return (-2 * np.log10(frequencies) - 2).round().clip(0, 15).astype(int).tolist()


def word_entry(spelling: str, rare: int, row: int) -> Entry:
    return _hash(map(ord, spelling)), rare, row


def piece_entry(spelling: str, rare: int, row: int) -> Entry:
    return _hash([*map(ord, spelling), AS_PIECE]), rare, row


def numeral_entry(spelling: str, value: int | None) -> Entry:
    """A word that is a number only beside another or, with no value, that links a number's parts."""
    digits, power = value or LINK, 0
    while value and digits >= LINK:
        digits //= 10
        power += 1
    return _hash([*map(ord, spelling), AS_NUMERAL]), power, digits


def unit_entry(spelling: str, power: int, sign: str) -> Entry:
    """Ten to this power of the base unit that has this sign. A spelling with capitals is found only with them."""
    codes = [code for each in spelling for code in (*[AS_CAPITAL] * each.isupper(), ord(each.lower()))]
    return _hash([*codes, AS_UNIT]), PREFIXES.index(power), ord(sign)


def slip_entries(spelling: str, rare: int, row: int) -> Iterator[Entry]:
    """The word with any letter in each place, by which it is found when that letter is wrong or left out."""
    codes = list(map(ord, spelling))
    return ((_hash([*codes[:i], ANY_LETTER, *codes[i + 1 :]]), rare, row) for i in range(len(codes)))


def phrase_entries(phrases: Iterable[tuple[Sequence[int], int]]) -> list[Entry]:
    """From the rows of each phrase's words, and its own row."""
    listed = list(phrases)
    prefixes = [(words[:size], PREFIX) for words, _ in listed for size in range(2, len(words))]
    return [(_hash([AS_PHRASE, *words]), 0, row) for words, row in [*listed, *prefixes]]


def lookup_table(entries: Iterable[Entry], base: np.ndarray | None = None) -> np.ndarray:
    """Of entries with one hash, the first counts, and any counts before one of `base`."""
    hashes, rarities, rows = np.array(list(entries), dtype=np.int64).reshape(-1, 3).T
    if rows.max(initial=0) > ROW:
        raise ValueError(f"a table holds at most {ROW:,} rows")
    packed = hashes << HASH_SHIFT | rarities << RARITY_SHIFT | rows
    packed = packed if base is None else np.concatenate([packed, base])
    return packed[np.unique(packed >> HASH_SHIFT, return_index=True)[1]]
