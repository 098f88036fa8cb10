"""Units of measure in each language, from CLDR by way of Babel."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from string import ascii_uppercase
from typing import NamedTuple

from babel import numbers, units

_PREFIXES = dict(nano=-9, micro=-6, milli=-3, centi=-2, deci=-1, hecto=2, kilo=3, mega=6, giga=9) | {"": 0}
_METRIC = """mass-gram length-meter volume-liter power-watt frequency-hertz electric-ampere electric-volt energy-joule
energy-calorie pressure-pascal""".split()
_OTHERS = """mass-ounce mass-pound length-inch length-foot length-yard length-mile volume-gallon energy-kilowatt-hour
digital-kilobyte digital-megabyte digital-gigabyte digital-terabyte digital-kilobit digital-megabit digital-gigabit
duration-millisecond""".split()
"""Each is its own base: a gigabyte may be 1,000 megabytes or 1,024."""
_ONLY_IN_ENGLISH = ("ounce", "pound", "inch", "foot", "yard", "mile", "joule", "calorie")
"""Elsewhere their names are ordinary words too: "5 livres" are books, and "5 julio" is a date."""
_CURRENCIES = {"EUR": "€", "USD": "$"}
_NOT_IN_CLDR = {"mcg": "microgram", "lbs": "pound", "ltr": "liter", "kilo": "kilogram", "kilos": "kilogram"}
LONE_LETTERS = ("g", "l", "m", "м", "л")
"""Units after a number, however often the word lists have them, as in "I'm" and "l'eau"."""
_COUNTS = (1, 2, 5, 1.5)
"""Between them they take every plural form."""
_PRIVATE_USE = 0xE000


class Unit(NamedTuple):
    base: str
    """Its English name, or the symbol of a currency or of percent."""
    power: int

    @property
    def sign(self) -> str:
        """The one character that the reader spells its base as. No text can hold one that is not a symbol."""
        return self.base if len(self.base) == 1 else chr(_PRIVATE_USE + BASES.index(self.base))


BASES = [name.partition("-")[2] for name in (*_METRIC, *_OTHERS)]


def _units() -> dict[str, Unit]:
    """By CLDR's name for each."""
    found = {name: Unit(name.partition("-")[2], 0) for name in _OTHERS} | {"concentr-percent": Unit("%", 0)}
    for kind, _, base in (name.partition("-") for name in _METRIC):
        found |= {f"{kind}-{prefix}{base}": Unit(base, power) for prefix, power in _PREFIXES.items()}
    del found["volume-megaliter"]  # on a label in capitals, ML is millilitres
    return found


def _written(name: str, length: str, locale: str) -> Iterator[str]:
    for count in _COUNTS:
        try:
            text = units.format_unit(count, name, length, locale=locale)  # type: ignore[arg-type]
        except units.UnknownUnitError:
            return
        word = text.replace(numbers.format_decimal(count, locale=locale), "", 1).strip().rstrip(".")
        if word != text and (word.isalpha() or word == "%"):
            yield word


def unit_words(languages: Iterable[str]) -> Iterator[tuple[str, Unit, str]]:
    """Each way to write a unit in one word, with its language. English symbols come first, and have none."""
    known = _units()
    for name, unit in known.items():
        yield from ((word, unit, "") for word in _written(name, "short", "en"))
        yield from ((word, unit, "") for word, meant in _NOT_IN_CLDR.items() if name.endswith(f"-{meant}"))
    for code, symbol in _CURRENCIES.items():
        yield code, Unit(symbol, 0), ""
    for language in languages:
        for locale in [language, *["en_GB"] * (language == "en")]:
            for name, unit in known.items():
                words = {*_written(name, "long", locale), *_written(name, "short", locale)}
                if language == "en" or unit.base not in _ONLY_IN_ENGLISH:
                    yield from ((word, unit, language) for word in sorted(words) if len(word) > 3 or word > "\u0400")
            for code, symbol in _CURRENCIES.items():
                for count in _COUNTS:  # "US dollars" and "dólares estadounidenses" share no rule but the word itself
                    for word in numbers.get_currency_name(code, count, locale).replace("-", " ").split():
                        if word.lower().startswith(("eur", "dol", "dól", "евр", "дол")):
                            yield word, Unit(symbol, 0), language


def unit_spellings(
    words: Iterable[tuple[str, Unit]], spell: Callable[[str], str], is_common: Callable[[str], bool]
) -> dict[str, Unit]:
    """For the reader: in lower case, which matches any case, but with capitals where they tell mW from MW.

    A symbol that is also a common word, as "A" is, counts only with its capitals, and "in" not at all.
    """
    rivals: dict[str, dict[str, Unit]] = defaultdict(dict)
    for word, unit in words:
        rivals[spell(word)].setdefault(word, unit)
    found: dict[str, Unit] = {}
    for plain, meanings in rivals.items():
        first = next(iter(meanings.values()))
        cased = {word: unit for word, unit in meanings.items() if word != word.lower() and word.lower() == plain}
        if is_common(plain):
            found |= {word: unit for word, unit in cased.items() if not word.istitle() or word in ascii_uppercase}
        elif len({unit.power for unit in meanings.values()}) > 1 and plain not in meanings:
            found |= cased
        else:
            found[plain] = meanings.get(plain, first)
            found |= {word: unit for word, unit in cased.items() if unit != found[plain]}
    return found
