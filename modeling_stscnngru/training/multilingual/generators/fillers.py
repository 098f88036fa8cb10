"""Facts to put into sentences: numbers, dates, codes, signs and invented names, each with a different one."""

import random
import string
from typing import NamedTuple

from .edits import two_numbers
from .noise import unknown_word

_SIGNS = [list("<>=≤≥≠"), ["<=", ">=", "==", "!=", "<", ">"], list("+×÷=*"), list("↑↓←→♀♂★©§")]
_EMOJI = [chr(code) for code in (*range(0x2600, 0x2650), *range(0x1F300, 0x1F3F0), *range(0x1F400, 0x1F645))]
_UNITS = [
    each.split()
    for each in ("mg g kg oz lb ml l", "mm cm m km in ft mi", "KB MB GB TB Mb", "W kW V A mAh kWh Hz", "°C °F K %")
]
_NUMERALS = "I II III IV V VI VII IX X XI".split()
_SYLLABLES = [
    a + b + c for a in [*"bcdfghjklmnprstvwz", "ch", "kr", "st", "br"] for b in "aeiou" for c in ["", "", *"lnrskx"]
]


class Fact(NamedTuple):
    value: str
    same: str
    """The same, perhaps written another way."""
    other: str


def invented_name(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))).capitalize()


def _digits(rng: random.Random, low: int, high: int) -> str:
    return "".join(rng.choices(string.digits, k=rng.randint(low, high)))


def _altered(text: str, rng: random.Random) -> str:
    """With one character changed, or two swapped."""
    places = [i for i, each in enumerate(text) if each.isalnum()]
    letters = list(text)
    i, j = rng.choice(places), rng.choice(places)
    if letters[i] != letters[j] and rng.random() < 0.4:
        letters[i], letters[j] = letters[j], letters[i]
    else:
        letters[i] = rng.choice((string.digits if text[i].isdigit() else string.ascii_lowercase).replace(text[i], ""))
    return "".join(letters)


def code(rng: random.Random) -> Fact:
    letters = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(low, 4))) for low in (1, 0)]
    parts = [part for part in (letters[0], _digits(rng, 1, 5), letters[1], _digits(rng, 0, 1)) if part]
    cut = rng.randrange(1, len(parts))
    value, same = (
        rng.choice(["", "", "-", "-", " "]).join(["".join(parts[:cut]), "".join(parts[cut:])]) for _ in range(2)
    )
    return Fact(value, same, _altered(value, rng))


def _compound(rng: random.Random) -> Fact:
    """A date, time, version or result."""
    year, a, b, c = rng.randint(1950, 2040), *rng.sample(range(13), 2), rng.randint(0, 28)
    pattern = rng.choice(
        [
            "{y}-{a:02}-{b:02}",
            "{a}/{b}/{y}",
            "{a:02}.{b:02}.{y}",
            "{a}:{b:02}",
            "{c}.{a}.{b}",
            "{a}-{b}",
            "v{a}.{b}",
            "{a}/{b}",
            "{a}{c}1 {b}{c}1",
        ]
    )
    value, other = (pattern.format(y=year, a=x, b=y, c=c) for x, y in ((a, b), rng.choice([(b, a), (a, b + 1)])))
    return Fact(value, value, other)


def _number(rng: random.Random) -> Fact:
    a, b = two_numbers(rng)
    kind = rng.random()
    if kind < 0.2:
        return Fact(f"-{a}", f"-{a}", rng.choice([a, a, f"+{a}"]))
    if kind < 0.35:
        return Fact(value := f"{rng.choice('0012')}.{_digits(rng, 1, 2)}5", value, value.replace(".", "0").lstrip("0"))
    if kind < 0.5:
        return Fact(value := _digits(rng, 4, 10), value, _altered(value, rng))
    unit = rng.choice(["", "", "", "%", " kg", " mg", " km", " GB", " ml"])
    return Fact(a + unit, a + rng.choice([unit, unit.strip()]), b + unit)


def _measure(rng: random.Random) -> Fact:
    """One number with two units."""
    number = two_numbers(rng)[0]
    unit, other = rng.sample(rng.choice(_UNITS), 2)
    return Fact(f"{number} {unit}", number + rng.choice(["", " "]) + unit, f"{number} {other}")


def _letter(rng: random.Random) -> Fact:
    value, other = rng.sample(rng.choice([string.ascii_uppercase] * 3 + [_NUMERALS]), 2)
    return Fact(value, value, other)


def _signed(rng: random.Random) -> Fact:
    number = two_numbers(rng)[0]
    kind = rng.random()
    if kind < 0.3:
        a, b = rng.sample("$€£¥₹₺", 2)
        return Fact(a + number, rng.choice([a + number, f"{number} {a}"]), b + number)
    if kind < 0.55:
        a, b = rng.sample(rng.choice(_SIGNS), 2)
        return Fact(f"{a} {number}", a + number, f"{b} {number}")
    if kind < 0.75:
        base, (a, b) = (
            rng.choice([number, rng.choice(string.ascii_uppercase)]),
            rng.sample(["", "+", "#", "%", "++", "*", "°"], 2),
        )
        return Fact(base + a, base + a, base + b)
    a, b = rng.sample(_EMOJI, 2)
    return Fact(a, a, b) if kind < 0.96 else Fact(a * (count := rng.randint(3, 5)), a * count, a * rng.randint(1, 2))


def _name(rng: random.Random) -> Fact:
    make = rng.choice([invented_name, unknown_word])
    return Fact(value := make(rng), value, make(rng))


def any_fact(rng: random.Random) -> Fact:
    return rng.choices([_number, _compound, _signed, code, _name, _measure, _letter], [5, 3, 7, 3, 3, 2, 2])[0](rng)
