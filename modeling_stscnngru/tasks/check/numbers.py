"""The numbers in which a translation differs from its source."""

import re

_NUMBER = re.compile(r"\d+(?:(?:[.,:'’٫٬]| (?=\d{3}(?!\d)))\d+){0,12}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\D\d{2,3})*\D\d{3}(?!\d)")
_MYRIADS = re.compile(r"\d ?[千万萬億亿兆천만억]")
_INNER_MYRIAD = re.compile(r"(?<=\d)[万萬億亿](\d,?\d{0,3})")  # 37万5,000 is 375000
_CLOCK = re.compile(r"\d ?[ap]\.? ?m\b", re.IGNORECASE)
_HOUR = re.compile(r"(?<!\d)(\d\d?) ?(?:[hu時时点點시]|Uhr|giờ) ?([0-5]\d)(?!\d)")  # 14h15 is 14:15


def differing_numbers(source: str, target: str) -> tuple[list[str], list[str]]:
    """Those lost and those added. They are compared by value, whatever their digits and separators."""
    rescaled, clock = (any(map(pattern.search, (source, target))) for pattern in (_MYRIADS, _CLOCK))

    def read(text: str) -> dict[tuple[str, ...], str]:
        found = {}
        text = _HOUR.sub(r"\1:\2", text)
        for written in _NUMBER.findall(_INNER_MYRIAD.sub(lambda rest: rest[1].replace(",", "").zfill(4), text)):
            plain = re.sub(r"\d", lambda digit: str(int(digit[0])), written)
            if whole := _THOUSANDS.match(plain):
                plain = re.sub(r"\D", "", whole[0]) + plain[whole.end() :]
            parts = re.split(r"\D", re.sub(r"(?:\D00?)+$", "", plain))  # 7:00 is 7, and 2.0 is 2
            if rescaled:  # 1.5 million is 150万
                parts = ["".join(parts).strip("0")]
            elif clock and len(parts[0]) <= 2:
                parts[0] = str(int(parts[0]) % 12)
            found[tuple(parts)] = written
        return found

    sides = [read(source), read(target)]
    lost, added = ({n: one[n] for n in one if n not in other} for one, other in (sides, sides[::-1]))
    shapes = [{len(n) for n in side if len(n) > 1 and max(map(len, n)) != 4} for side in (lost, added)]
    if not shapes[0] & shapes[1]:  # 2.1.3 is not 2.3.1, but a date or a time may be ordered and split differently
        parts = [{part.lstrip("0") for n in side for part in n} for side in sides]
        lost, added = (
            {n: written for n, written in side.items() if any(part.lstrip("0") not in other for part in n)}
            for side, other in ((lost, parts[1]), (added, parts[0]))
        )
    if (lost and added) or not (rescaled or all(map(_is_often_a_word, lost | added))):
        return list(lost.values()), list(added.values())
    return [], []


def _is_often_a_word(number: tuple[str, ...]) -> bool:
    return len(number) == 1 and (len(number[0]) <= 2 or len(number[0].strip("0")) == 1)
