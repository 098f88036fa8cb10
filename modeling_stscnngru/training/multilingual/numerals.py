"""The words for numbers in each language, from `num2words`."""

import re
from collections.abc import Iterator

from num2words import num2words

from ...model.quantities import LARGE
from ...model.reading import NUMBER_ROWS

VALUES = (*range(NUMBER_ROWS), *LARGE)
"""The numbers that have rows, in the order of those."""
_CHINESE_DIGITS = "零一二三四五六七八九"
_CHINESE_POWERS = {10**8: "亿", 10**4: "万", 1000: "千", 100: "百", 10: "十"}
_ONE_OF = re.compile(r"(?:one |eine |ein|bir|un |um |een |один |одна |一)(\w+)")
_ROMAN_DIGITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]


def number_word(value: int, language: str) -> str:
    return _chinese(value) if language in ("zh", "ja") else num2words(value, lang=language).lower()


def _chinese(value: int) -> str:
    for size, unit in _CHINESE_POWERS.items():
        if value >= size:
            count, rest = divmod(value, size)
            return ("" if (count, size) == (1, 10) else _chinese(count)) + unit + (_chinese(rest) if rest else "")
    return _CHINESE_DIGITS[value]


def _parts(value: int, language: str) -> list[str]:
    return re.split(r"[ ,-]+", number_word(value, language))


def number_words(language: str) -> Iterator[tuple[str, int]]:
    """The language's words for `VALUES`, less "one", which is often an article or a pronoun."""
    for value in VALUES:
        if value != 1:
            yield (word := number_word(value, language)), value
        if value >= 100 and (without_one := _ONE_OF.fullmatch(word)):
            yield without_one[1], value
    if language == "zh":
        yield "两", 2


def _ones(language: str) -> set[str]:
    """With its other genders, as in "eine Million" and "одна тысяча"."""
    one = number_word(1, language)
    counted = (_parts(10**power, language) for power in (3, 6))
    return {one, *(parts[0] for parts in counted if len(parts) == 2)}


def words_beside_numbers(language: str) -> Iterator[tuple[str, int | None]]:
    """Words that are part of a number only beside one, each with its value. A link such as "and" has none."""
    yield from ((word, 1) for word in _ones(language))
    for power in (3, 6, 9):
        for count in (2, 5):
            if (parts := _parts(count * 10**power, language))[:-1] == [number_word(count, language)]:
                yield parts[-1], 10**power
    yield from ((word, 20) for word in _parts(80, language)[1:] if word.startswith(number_word(20, language)))  # vingts
    for value in (21, 32, 102):
        if len(parts := _parts(value, language)) > 2 and len(parts[-2]) <= 3:
            yield parts[-2], None


def roman_numerals() -> Iterator[tuple[str, int]]:
    """Up to 29, and of two letters or more: others are oftener words, sizes or initials."""
    spelt = (("x" * (value // 10) + _ROMAN_DIGITS[value % 10], value) for value in range(2, 30))
    return ((numeral, value) for numeral, value in spelt if len(numeral) > 1)
