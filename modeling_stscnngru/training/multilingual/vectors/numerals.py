"""The words for numbers in each language, from `num2words` or from CLDR's rules."""

import re
from collections.abc import Iterator
from functools import cache

from num2words import num2words
from unicode_rbnf import RbnfEngine

from ....languages import LANGUAGES
from ....model.entries import NUMBER_ROWS
from ....model.quantities import LARGE

VALUES = (*range(NUMBER_ROWS), *LARGE)
"""The numbers that have rows, in the order of those."""
_ROMAN_DIGITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_rules = cache(RbnfEngine.for_language)


@cache
def _spellings(value: int, language: str) -> list[str]:
    """In each gender and case, the usual one first."""
    if not (locale := LANGUAGES[language].numerals.removeprefix("cldr:")):
        return [num2words(value, lang=language).lower()]
    found = _rules(locale).format_number(value)
    others = (text for name, text in sorted(found.text_by_ruleset.items()) if not re.search("financial|days", name))
    return list(dict.fromkeys(re.sub("[\u200b\xad]", "", text) for text in (found.text, *others)))


def number_word(value: int, language: str) -> str:
    return _spellings(value, language)[0]


def _parts(value: int, language: str) -> list[list[str]]:
    return [re.split(r"[ ,-]+", text) for text in _spellings(value, language)]


def _multipliers(value: int, language: str) -> set[str]:
    """The "hundred" of "one hundred", "einhundert" and "seratus"."""
    twice = (
        text.removeprefix(two).strip() for text in _spellings(2 * value, language) for two in _spellings(2, language)
    )
    found = {rest for rest in twice if " " not in rest and number_word(value, language).endswith(rest)}
    return found | {parts[1] for parts in _parts(value, language) if len(parts) == 2 and parts[0] in _ones(language)}


def _ones(language: str) -> set[str]:
    """With its other genders, as in "eine Million" and "одна тысяча"."""
    counted = (parts for power in (3, 6) for parts in _parts(10**power, language))
    two_words = len(_parts(2 * 10**6, language)[0]) == 2 and _parts(2 * 10**6, language)[0][0] in _spellings(
        2, language
    )
    return {*_spellings(1, language), *(parts[0] for parts in counted if len(parts) == 2 and two_words)}


def _all_words(language: str) -> Iterator[tuple[str, int]]:
    yield from (each for each in LANGUAGES[language].more_numerals.items() if each[1] in VALUES)
    for value in VALUES:
        if value != 1:
            yield from ((word, value) for word in _spellings(value, language))
        if value >= 100 and str(value).strip("0") == "1":
            yield from ((word, value) for word in sorted(_multipliers(value, language)))


def number_words(language: str) -> Iterator[tuple[str, int]]:
    """The language's words for `VALUES`, less "one", which is often an article or a pronoun."""
    return (each for each in _all_words(language) if each[0] not in LANGUAGES[language].ambiguous_numerals)


def words_beside_numbers(language: str) -> Iterator[tuple[str, int | None]]:
    """Words that are part of a number only beside one, each with its value. A link such as "and" has none."""
    ambiguous = LANGUAGES[language].ambiguous_numerals
    yield from ((word, 1) for word in sorted(_ones(language)) if word not in ambiguous)
    yield from ((word, value) for word, value in _all_words(language) if word in ambiguous and value >= 100)
    yield from (each for each in LANGUAGES[language].more_numerals.items() if each[1] >= 100)
    for power in (2, 3, 6, 9):
        for count in (2, 5):
            for parts in _parts(count * 10**power, language):
                if len(parts) == 2 and parts[0] in _spellings(count, language):
                    yield parts[1], 10**power
    yield from ((w, 20) for w in _parts(80, language)[0][1:] if w.startswith(number_word(20, language)))  # vingts
    for value in (21, 32, 102):
        parts = _parts(value, language)[0]
        if len(parts) > 2 and len(parts[-2]) <= 3 and parts[-2] not in _multipliers(100, language):
            yield parts[-2], None


def words_after_digits(language: str) -> Iterator[tuple[str, int, int]]:
    """Where a teen or a ten is a digit and a second word: that word, the digit, and the value."""
    for value in (*range(12, 20), *range(20, 100, 10)):
        digit = value % 10 or value // 10
        for parts in _parts(value, language):
            if len(parts) == 2 and parts[0] in _spellings(digit, language):
                yield parts[1], digit, value


def roman_numerals() -> Iterator[tuple[str, int]]:
    """Up to 29, and of two letters or more: others are oftener words, sizes or initials."""
    spelt = (("x" * (value // 10) + _ROMAN_DIGITS[value % 10], value) for value in range(2, 30))
    return ((numeral, value) for numeral, value in spelt if len(numeral) > 1)
