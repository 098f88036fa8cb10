"""Terms whose translation is settled: by the user's glossary, or by CLDR."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import regex

from ...catalogues.entry import Entry
from ...catalogues.glossary import Term
from ...catalogues.languages import base, locale, standard
from .markup import UNSPACED, Message

_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def _words(text: str) -> tuple[str, ...]:
    """Without case or accents, which inflection changes: "Buch", "Bücher"."""
    plain = regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return tuple(_WORD.findall(unicodedata.normalize("NFC", plain)))


class Glossary:
    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms: dict[tuple[str, ...], list[Term]] = defaultdict(list)
        for term in terms:
            self._terms[_words(term.source)].append(term)
        self._longest = max(map(len, self._terms), default=0)

    def broken(self, entry: Entry, source: Message, target: Message) -> str:
        """The longest term counts. Its translation may take another ending, or stand in a compound."""
        if not self._terms:
            return ""
        words = _words(source.text)
        translation = " ".join(_words(target.text))
        broken = {}
        at = 0
        while at < len(words):
            runs = (words[at : at + size] for size in range(min(self._longest, len(words) - at), 0, -1))
            terms = next(filter(None, (self._for(run, entry.language) for run in runs)), [])
            if terms and not any(all(_stem(w) in translation for w in _words(term.target)) for term in terms):
                broken[terms[0].source] = " or ".join(f'"{term.target}"' for term in terms)
            at += len(_words(terms[0].source)) if terms else 1
        return ", ".join(f'"{term}" should be {wanted}' for term, wanted in broken.items())

    def _for(self, run: tuple[str, ...], language: str) -> list[Term]:
        *first, last = run
        singulars = dict.fromkeys([last, last.removesuffix("s"), last.removesuffix("es"), regex.sub("ies$", "y", last)])
        terms = next((self._terms[key] for word in singulars if (key := (*first, word)) in self._terms), [])
        exact = [term for term in terms if term.language == standard(language)]
        return exact or [term for term in terms if not (term.language and language) or _serves(term.language, language)]


def _serves(stated: str, language: str) -> bool:
    """`pt` serves Brazil, and `pt-BR` a file that says only `pt`; but `pt-BR` does not serve Portugal."""
    return base(stated) == base(language) and ("-" not in stated or "-" not in standard(language))


def _stem(word: str) -> str:
    return word[: max(4, len(word) - 2)]


@lru_cache(maxsize=256)
def _names(language: str) -> dict[tuple[str, ...], set[tuple[str, str]]]:
    """For the names of months, days, halves of the day, languages and countries, what each may stand for."""
    names = defaultdict(set)
    if known := locale(language):
        tables: list[tuple[str, Mapping[Any, str]]] = [("language", known.languages), ("country", known.territories)]
        for kind, contexts in (("month", known.months), ("day", known.days)):
            tables += [(kind, contexts[use][width]) for use in contexts for width in ("wide", "abbreviated")]
            # Programs cut names short in their own ways: "Thur", "Sept".
            tables += [(kind, {key: name[:4] for key, name in contexts["format"]["wide"].items()})] * (language == "en")
        periods = [table for widths in known.day_periods.values() for table in widths.values()]
        tables += [("half", {half: table[half] for half in ("am", "pm") if half in table}) for table in periods]
        for kind, table in tables:
            for key, name in table.items():
                if len(name) > 1 or not name.isascii():
                    names[_words(name)].add((kind, str(key)))
    return names


def is_name(message: Message, language: str) -> bool:
    return len(message.words) <= 4 and _words(message.text) in _names(language)


def names_agree(entry: Entry, source: Message, target: Message) -> bool | None:
    """Whether a label that is one such name is translated as that name. None where CLDR does not settle it."""
    if len(source.words) > 3 or not entry.language:
        return None
    meant = _names(entry.source_language).get(_words(source.text))
    if not meant or not (words := _words(target.text)):
        return None
    named = _names(entry.language).get(words, set())
    if dict(meant).keys() & dict(named).keys():
        return bool(meant & named)
    written = "".join(words)
    for name in ("".join(name) for name, things in _names(entry.language).items() if things & meant):
        size = min(4, len(name), max(len(written), 2))  # an abbreviation, or another ending
        if name[:size] == written[:size]:
            return True
    return None
