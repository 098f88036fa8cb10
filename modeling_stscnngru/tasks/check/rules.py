"""The faults that need no model: empty and untranslated entries, and placeholders, tags and numbers that differ."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...catalogues.entry import Entry
from .markup import Message

Faults = dict[str, str]
"""Of one entry: each reason, and what to tell the reader."""

_NUMBER = re.compile(r"\d+(?:(?:[.,:'’٫٬]| (?=\d{3}(?!\d)))\d+){0,12}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\D\d{2,3})*\D\d{3}(?!\d)")
_ONE = re.compile(
    r"\b(?:1|one|an?|single|ein\w*|één|een|un[aeo]?|uma?|jed[en]\w+|од[ин]\w+|bir|tek)\b|[一\u0621-\u064a]",
    re.IGNORECASE,
)
"""Ways to say "one". In Arabic the noun alone does."""
_MYRIADS = re.compile(r"\d ?[千万萬億亿兆]")
_INNER_MYRIAD = re.compile(r"(?<=\d)[万萬億亿](\d,?\d{0,3})")  # 37万5,000 is 375000
_CLOCK = re.compile(r"\d ?[ap]\.? ?m\b", re.IGNORECASE)


def rule_faults(entries: Sequence[Entry], pairs: Sequence[tuple[Message, Message]]) -> Iterator[Faults]:
    usage = _Usage(pairs)
    for entry, (source, target) in zip(entries, pairs, strict=True):
        if not entry.source.strip():
            yield {"empty": "no source"} if entry.target.strip() else {}
        elif not entry.target.strip() or (len(source.words) > 1 and not any(map(str.isalnum, target.text))):
            yield {"empty": "no translation"}
        else:
            found = {
                "placeholder": _placeholders(source, target, entry.only_count),
                "tag": _difference(source.tags - target.tags, target.tags - source.tags),
                "number": _numbers(source.text, target.text),
                "untranslated": "left in the source language" if usage.is_untranslated(source, target) else "",
            }
            yield {reason: detail for reason, detail in found.items() if detail}


def _difference(lost: Iterable[str], added: Iterable[str]) -> str:
    sides = (("lacks", " ".join(lost)), ("adds", " ".join(added)))
    return ", ".join(f"{verb} {items}" for verb, items in sides if items)


def _placeholders(source: Message, target: Message, only_count: int | None) -> str:
    def only_in(one: Message, other: Message) -> list[str]:
        # Turkish writes five per cent as "%5", which is no placeholder if the other side has "5%".
        known = other.placeholders.keys() | {f"%{n}" for n in re.findall(r"(\d) ?(?:%|per ?cent)", other.text)}
        return [shown for name, shown in one.placeholders.items() if name not in known]

    lost, added = only_in(source, target), only_in(target, source)
    if only_count is not None and not (lost and added):
        spelt = only_count != 1 or _ONE.search(target.text)
        if len(added) == 1 or (spelt and len(lost) == 1) or (only_count == 0 and not added):
            return ""
    return _difference(lost, added)


def _numbers(source: str, target: str) -> str:
    """Numbers are compared by value, whatever their digits and separators, and may be words on one side."""
    rescaled, clock = (any(map(pattern.search, (source, target))) for pattern in (_MYRIADS, _CLOCK))

    def read(text: str) -> dict[tuple[str, ...], str]:
        found = {}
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
        return _difference(lost.values(), added.values())
    return ""


def _is_often_a_word(number: tuple[str, ...]) -> bool:
    return len(number) == 1 and (len(number[0]) <= 2 or len(number[0].strip("0")) == 1)


class _Usage:
    """Which words this file's translator translates, and which stay as they are."""

    def __init__(self, pairs: Iterable[tuple[Message, Message]]) -> None:
        self._translated = Counter[str]()
        self._kept = Counter[str]()
        for source, target in pairs:
            if target.words and not self._is_copy(source, target):
                translation = target.text.casefold()  # searched as text: a name may take an ending
                for word in set(source.words):
                    (self._kept if word.casefold() in translation else self._translated)[word] += 1

    @staticmethod
    def _is_copy(source: Message, target: Message) -> bool:
        a, b = (Counter(word.casefold() for word in message.words) for message in (source, target))
        return (a & b).total() >= 0.9 * max(a.total(), b.total())

    def is_untranslated(self, source: Message, target: Message) -> bool:
        """A copied sentence is. A copied label or title is only if the file translates its words elsewhere."""
        if not source.words or not self._is_copy(source, target):
            return False
        words = source.words
        plain = [word for word in words if word == word.lower() and len(word) > 1 and not _NUMBER.search(word)]
        if len(words) >= 3 and len(plain) >= (1 if len(words) >= 5 or source.text[-1] in ".?!" else 2):
            return True
        words = [word for word in words if len(word) > 2 and not (word.isupper() and len(words) < 4)]
        translated = sum(
            self._translated[word] + (len(words) > 1) * self._translated[word.lower()] > 4 * self._kept[word] + 1
            for word in words
        )
        return bool(words) and (translated == len(words) or translated >= max(2, len(words) / 2))
