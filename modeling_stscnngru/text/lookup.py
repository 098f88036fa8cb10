"""Building the look-up table that `model/reading.py` reads, and adding words to it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..model.characters import ACCENT, CLASS_SHIFT, CODE, IGNORED
from ..model.entries import (
    AFTER_DIGIT,
    ANY_LETTER,
    AS_CAPITAL,
    AS_LANGUAGE,
    AS_LETTER,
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
from ..model.quantities import LINK, PREFIXES
from ..model.tokens import Reader, finders

Entry = tuple[int, int, int]
"""A hash, a rarity from 0 to 15, and a row."""


class _Spellings(dict[int, str]):
    """For `str.translate`."""

    def __init__(self, reader: Reader, dropped: tuple[int, ...]) -> None:
        super().__init__()
        self.reader = reader
        self.dropped = dropped

    def __missing__(self, code: int) -> str:
        kept = (each for each in self.reader.character(code) if each >> CLASS_SHIFT & 7 not in self.dropped)
        return self.setdefault(code, "".join(chr(each & CODE) for each in kept).strip("'\"·"))


class Speller:
    """Words as the reader spells them. It serves plain words, whole numbers and single symbols."""

    def __init__(self, folds: np.ndarray) -> None:
        reader = Reader.without_words(folds)
        self._spellings = {True: _Spellings(reader, (IGNORED,)), False: _Spellings(reader, (IGNORED, ACCENT))}

    def __call__(self, word: str, *, accents: bool = True) -> str:
        return word.translate(self._spellings[accents])


def _hash(codes: Iterable[int]) -> int:
    return reduce(extend, codes, SEED)


def hashes(spellings: Sequence[str]) -> np.ndarray:
    """Of many at once."""
    sizes = np.fromiter(map(len, spellings), np.int64, len(spellings))
    codes = np.frombuffer("".join(spellings).encode("utf-32-le"), np.int32)
    starts = sizes.cumsum() - sizes
    keys: Any = np.full(len(spellings), SEED)
    for place in range(sizes.max(initial=0)):
        longer = np.flatnonzero(sizes > place)
        keys[longer] = extend(keys[longer], codes[starts[longer] + place])
    return keys


def in_language(keys: Any, language: Any) -> Any:
    """The hashes under which words have their senses in a language."""
    return extend(extend(keys, AS_LANGUAGE), language)


def rarities(frequencies: Sequence[float]) -> list[int]:
    """Two steps for each factor of ten."""
    return (-2 * np.log10(frequencies) - 2).round().clip(0, 15).astype(int).tolist()


def word_entry(spelling: str, rare: int, row: int) -> Entry:
    return _hash(map(ord, spelling)), rare, row


def piece_entry(spelling: str, rare: int, row: int) -> Entry:
    return _hash([*map(ord, spelling), AS_PIECE]), rare, row


def numeral_entry(spelling: str, value: int | None) -> Entry:
    """A word that is a number only beside another or, with no value, that links a number's parts."""
    digits = value or LINK
    power = 0
    while value and digits >= LINK:
        digits //= 10
        power += 1
    return _hash([*map(ord, spelling), AS_NUMERAL]), power, digits


def after_digit_entry(spelling: str, digit: int, value: int) -> Entry:
    """A word that makes this value with the number word before it."""
    return _hash([*map(ord, spelling), AFTER_DIGIT, digit]), 0, value


def letter_entry(spelling: str, rare: int) -> Entry:
    """A letter with its accents, for its profile."""
    return _hash([*map(ord, spelling), AS_LETTER]), rare, 0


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


def lookup_table(*groups: Iterable[Entry] | np.ndarray) -> np.ndarray:
    """Of entries with one hash, the first counts."""
    arrays = (each if isinstance(each, np.ndarray) else np.array(list(each), dtype=np.int64) for each in groups)
    keys, rare, rows = np.concatenate([each.reshape(-1, 3) for each in arrays]).T
    if rows.max(initial=0) > ROW:
        raise ValueError(f"a table holds at most {ROW:,} rows")
    return (keys << HASH_SHIFT | rare << RARITY_SHIFT | rows)[np.unique(keys, return_index=True)[1]]


def with_entries(tables: dict[str, np.ndarray], added: Iterable[Entry]) -> dict[str, np.ndarray]:
    """A reader's tables with more entries, which replace any of the same hash and keep their usage."""
    old = tables["entries"]
    new = lookup_table(added)
    both = np.concatenate([new, old])
    keys, firsts = np.unique(both >> HASH_SHIFT, return_index=True)
    if "usage" not in tables:
        return tables | {"entries": both[firsts]}
    usage = np.zeros(len(keys), np.int16)
    usage[keys.searchsorted(old >> HASH_SHIFT)] = tables["usage"]
    return tables | {"entries": both[firsts], "usage": usage, **finders(both[firsts])}
