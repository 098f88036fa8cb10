"""The faults that need no model. Each follows from one entry alone."""

import re
from collections import Counter
from collections.abc import Iterable

import regex

from ...catalogues import placeholders
from ...catalogues.entry import Entry
from ...catalogues.languages import base, missing_forms
from .markup import UNSPACED, Message
from .numbers import differing_numbers

Faults = dict[str, str]
"""Of one entry: each reason, and what to tell the reader."""

_ONE = re.compile(
    r"\b(?:1|one|an?|single|ein\w*|één|e[ée]?n|ett?|un[aeoă]?|uma?|jed[en]\w+|е?о?д[ин]\w+|bir|tek|egy|yh\w+|yksi"
    r"|έν\w+|μ[ιί]α|satu|sebuah|seorang|một)\b|एक|এক|หนึ่ง|[一한하\u05d0-\u05ea\u0621-\u064a]",
    re.IGNORECASE,
)
"""Ways to say "one". In Arabic and Hebrew the noun alone does."""
_COUNT = re.compile(r"(?i)count|num|\bn\b|[diu]$")
_TYPOGRAPHY = {"<sup>", "</sup>"}  # French writes 1<sup>er</sup>
_UNIT = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_REPEAT = re.compile(r"(.{1,100}?)\1+")
_COMMON, _FOREIGN = 1e-5, 20
"""A copied label is untranslated if its words are this frequent in the source language, and this much rarer here."""


def rule_faults(entry: Entry, source: Message, target: Message) -> Faults:
    if not entry.source.strip():
        return {"empty": "no source"} if entry.target.strip() else {}
    if not entry.target.strip():
        return dict(entry.faults) or ({} if _is_variant(entry) else {"empty": "no translation"})
    missing = [form for forms, kind in target.parsed.plurals for form in missing_forms(entry.language, forms, kind)]
    found = {
        "placeholder": "" if source.error else target.error or _placeholders(entry, source, target),
        "plural": "lacks the form " + ", ".join(map(repr, dict.fromkeys(missing))) if missing else "",
        "tag": _difference(source.tags - target.tags, sorted((target.tags - source.tags).keys() - _TYPOGRAPHY)),
    }
    if not target.error:
        found |= {
            "number": _difference(*differing_numbers(source.text, target.text)),
            "loop": "repeats itself" if _loops(source, target) else "",
            "untranslated": "left in the source language" if _is_untranslated(entry, source, target) else "",
            "empty": "no translation" if length(source) > 3 and source.words and not _UNIT.search(entry.target) else "",
        }
    return {reason: detail for reason, detail in found.items() if detail} | dict(entry.faults)


def _is_variant(entry: Entry) -> bool:
    """British English need not differ from its source, and falls back on it."""
    return base(entry.language) == base(entry.source_language) != ""


def _difference(lost: Iterable[str], added: Iterable[str]) -> str:
    sides = (("lacks", " ".join(lost)), ("adds", " ".join(added)))
    return ", ".join(f"{verb} {items}" for verb, items in sides if items)


def _placeholders(entry: Entry, source: Message, target: Message) -> str:
    wanted = source.parsed.arguments
    given = target.parsed.arguments
    allowed = wanted
    if entry.plural is not None and entry.plural != entry.source:
        general = placeholders.parse(entry.plural, placeholders.parsers_for(entry.plural, entry.syntaxes))[0].arguments
        # gettext formats every form with the arguments of the general one.
        allowed = general if placeholders.SYNTAXES.keys() & set(entry.syntaxes) else wanted | general
        wanted = {name: shown for name, shown in wanted.items() if name in allowed}
    else:
        general = wanted
    by_tuple = "python" in entry.syntaxes and any(name[1].isdigit() for name in general)
    if by_tuple:  # Python refuses a tuple with an item left over
        wanted = general
    lost = [shown for name, shown in wanted.items() if name not in given]
    # Turkish writes five per cent as "%5".
    percentages = {f"%{n}" for n in re.findall(r"(\d) ?(?:%|per ?cent)", source.text)}
    added = [shown for name, shown in given.items() if name not in allowed and name not in percentages]
    if "python-brace" in entry.syntaxes and "{}" in given.values() and "{}" not in allowed.values():
        added = added or ["{}"]  # msgfmt does not take it for {0}
    if entry.only_count is not None and not (added or by_tuple):
        spelt = entry.only_count != 1 or _ONE.search(target.text)
        counts = [shown for shown in wanted.values() if _COUNT.search(shown)] or wanted.values()
        if (spelt and len(lost) == 1 and lost[0] in counts) or entry.only_count == 0:
            return ""
    partly = sorted((target.parsed.optional & wanted.keys()) - source.parsed.optional)
    return _difference([*lost, *(f"{name} in a branch" for name in partly)], added)


def _repeats(message: Message) -> tuple[int, int]:
    """The most times that a run of words stands in a row, and the most words that such repeats add."""
    letters: dict[str, str] = {}
    units = _UNIT.findall(message.text.casefold())
    spelt = "".join(letters.setdefault(unit, chr(0x10000 + len(letters))) for unit in units)
    runs = [
        # A character of a script without spaces is half a word.
        (len(found[0]), max(len(found[1]), 1 + (units[found.start()] * 2 in message.text)))
        for found in _REPEAT.finditer(spelt if len(letters) < len(units) else "")
    ]
    return max((whole // one for whole, one in runs), default=1), max((whole - one for whole, one in runs), default=0)


def _loops(source: Message, target: Message) -> bool:
    times, added = _repeats(target)
    if times < 3 and added < 6:  # "nous nous", or two conditions that start alike
        return False
    own = _repeats(source)[0]
    return times > 2 * own if times >= 3 or own > 1 else length(target) > 1.7 * length(source)


def length(message: Message) -> float:
    """In letters of an alphabet."""
    wide = len(re.findall("[\u3400-\u9fff\uac00-\ud7af]", message.text))
    return len(message.text) + 1.7 * wide


def is_copy(source: Message, target: Message) -> bool:
    a, b = (Counter(word.casefold() for word in message.words) for message in (source, target))
    return (a & b).total() >= 0.9 * max(a.total(), b.total())


def _is_untranslated(entry: Entry, source: Message, target: Message) -> bool:
    """A copied sentence is. A copied label is only if the target's language does not use its words."""
    if not source.words or not is_copy(source, target) or _is_variant(entry):
        return False
    words = source.words
    plain = [word for word in words if word == word.lower() and len(word) > 1 and not re.search(r"[\d_]", word)]
    if len(words) >= 3 and len(plain) >= (1 if len(words) >= 5 or source.text[-1] in ".?!" else 2):
        return True
    words = [word.casefold() for word in words if len(word) > 3 and not word.isupper()]
    if not (words and entry.language):
        return False
    theirs, ours = frequencies(entry.source_language), frequencies(entry.language)
    return bool(ours) and all(theirs.get(w, 0) >= max(_COMMON, _FOREIGN * ours.get(w, 1e-6)) for w in words)


def frequencies(language: str) -> dict[str, float]:
    """Of the words that make up a millionth of a language's text or more. Empty if there is no list."""
    import wordfreq

    known = base(language) in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(base(language), "small") if known else {}
