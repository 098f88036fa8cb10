"""Which words of a language get rows, and which are only further forms of those.

A list of Russian words spends most of its length on the endings of a few: its first 26,000 lack "tomato".
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import simplemma

from . import words

FORMS = {
    "ru": 260_000,
    "ar": 220_000,
    "pl": 170_000,
    "tr": 130_000,
    "de": 100_000,
    "es": 80_000,
    "it": 65_000,
    "fr": 60_000,
    "pt": 60_000,
    "nl": 60_000,
    "ja": 60_000,
    "zh": 60_000,
}
"""How many words are sorted into families. English keeps a row for each of its words."""
_COMMON = {"tr": 0.7}
_OTHER_COMMON = 0.3
"""This share of a language's rows goes to its commonest words, whatever their family."""
_TRANSLATED = 4
"""A family that the lexicons or the parallel text can teach counts as this many times as frequent."""
_NEGATIVE = {"tr": "m[ae][dyzms]|m[ıiuü]yor|s[ıiuü]z", "pl": "^nie", "ru": "^не"}
_RAREST, _LONGEST_UNSPACED = 1e-7, 4


class Vocabulary(NamedTuple):
    frequencies: dict[str, float]
    """Commonest first."""
    listed: list[str]
    """The words with rows."""
    families: dict[str, list[str]]
    """By lemma, commonest first."""
    rare: list[str]
    """The commonest words whose family has no row."""


def lemma(word: str, language: str) -> str:
    """The dictionary form, marked if the word is its negation, which must not share its row."""
    if language in words.UNSPACED:
        return word
    negative = language in _NEGATIVE and re.search(_NEGATIVE[language], word)
    return simplemma.lemmatize(word, language).lower() + "!" * bool(negative)


def vocabulary(language: str, texts: Iterable[str]) -> Vocabulary:
    """`texts` are the language's side of the parallel text and lexicons."""
    size = words.WORDS[language]
    frequencies = dict(islice(words.frequent_words(language), FORMS.get(language, size + words.RARE_WORDS)))
    if language not in FORMS:
        return Vocabulary(frequencies, list(frequencies)[:size], {}, list(frequencies)[size:])

    seen = Counter(word for text in texts for word in words.words_of(text, language))
    longest = _LONGEST_UNSPACED if language in words.UNSPACED else math.inf  # more is a clause
    unlisted = [word for word, _ in seen.most_common() if word not in frequencies and len(word) <= longest]
    frequencies |= {word: min(_RAREST, seen[word] * _RAREST / 5) for word in unlisted[: FORMS[language] // 2]}
    families = defaultdict(list)
    for word in frequencies:
        families[lemma(word, language)].append(word)

    def worth(forms: list[str]) -> float:
        return sum(map(frequencies.__getitem__, forms)) * (_TRANSLATED if any(map(seen.__contains__, forms)) else 1)

    listed = dict.fromkeys(islice(frequencies, int(_COMMON.get(language, _OTHER_COMMON) * size)))
    for forms in sorted(families.values(), key=worth, reverse=True):
        if len(listed) < size:
            listed[forms[0]] = None
    covered = {word for forms in families.values() if forms[0] in listed for word in forms}
    rare = list(islice((word for word in frequencies if word not in covered), words.RARE_WORDS))
    return Vocabulary(frequencies, list(listed), families, rare)
