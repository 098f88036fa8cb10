"""Which words of a language get rows, and which are only further forms of those.

A list of Russian words spends most of its length on the endings of a few: its first 26,000 lack "tomato".
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from simplemma import Lemmatizer
from simplemma.strategies import DefaultDictionaryFactory, DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from ....languages import Language
from ....stages import cached
from ....storage import Arrays, digest
from ..data import words

_TRANSLATED = 4
"""A family that the lexicons or the parallel text can teach counts as this many times as frequent."""
_RAREST = 1e-7
_SHORTEST_STEM = 3
_COMPOUND_COUNT = 3
_COMPOUND_DICE = 0.05


class Vocabulary(NamedTuple):
    frequencies: dict[str, float]
    """Commonest first."""
    listed: list[str]
    """The words with rows."""
    families: dict[str, list[str]]
    """By lemma, commonest first."""
    rare: list[str]
    """The commonest words whose family has no row."""
    compounds: list[str]


def _lemmatizer(language: Language, frequencies: dict[str, float]) -> Callable[[str], str]:
    """To the dictionary form, marked if the word is its negation."""
    dictionary = Lemmatizer(0, lemmatization_strategy=DefaultStrategy(dictionary_factory=DefaultDictionaryFactory(1)))

    def lemma(word: str) -> str:
        written = words.as_written(word, language)
        found = dictionary.lemmatize(written, language.code).lower() if language.code in SUPPORTED_LANGUAGES else word
        stems = (re.sub(affix, "", word) for affix in language.affixes if found == written)
        commoner = (stem for stem in stems if frequencies.get(stem, 0) > frequencies[word])
        return next((lemma(stem) for stem in commoner if len(stem) >= _SHORTEST_STEM), found)

    return lambda word: lemma(word) + "!" * bool(language.negative and re.search(language.negative, word))


def _compounds(language: Language, texts: list[list[str]], terms: Sequence[str], known: dict[str, float]) -> list[str]:
    """The lexicons' terms, and the pairs of syllables that keep together in the text, commonest first."""
    singles = Counter(word for text in texts for word in text)
    pairs = Counter(pair for text in texts for pair in pairwise(text))
    found = {tuple(words.words_of(term, language)) for term in terms}
    found |= {
        (a, b)
        for (a, b), count in pairs.items()
        if count >= _COMPOUND_COUNT and 2 * count >= _COMPOUND_DICE * (singles[a] + singles[b])
    }
    usable = sorted(each for each in found if len(each) == 2 and all(map(known.__contains__, each)))
    usable.sort(key=lambda pair: (-pairs[pair], -min(known[pair[0]], known[pair[1]])))
    return [" ".join(pair) for pair in usable[: language.compounds]]


def _vocabulary(language: Language, sentences: Sequence[str], terms: Sequence[str]) -> Vocabulary:
    size = language.words
    frequencies = dict(islice(words.frequent_words(language), language.forms or size + words.RARE_WORDS))
    texts = [list(words.words_of(text, language)) for text in (*sentences, *terms)]
    compounds = _compounds(language, texts, terms, dict(islice(frequencies.items(), size * bool(language.compounds))))
    if not language.forms:
        return Vocabulary(frequencies, list(frequencies)[:size], {}, list(frequencies)[size:], compounds)

    seen = Counter(word for text in texts for word in text)
    unlisted = [w for w, _ in seen.most_common() if w not in frequencies and len(w) <= language.longest_unlisted]
    frequencies |= {word: min(_RAREST, seen[word] * _RAREST / 5) for word in unlisted[: language.forms // 2]}
    lemma = _lemmatizer(language, frequencies)
    families = defaultdict(list)
    for word in frequencies:
        families[lemma(word)].append(word)

    def worth(forms: list[str]) -> float:
        return sum(map(frequencies.__getitem__, forms)) * (_TRANSLATED if any(map(seen.__contains__, forms)) else 1)

    listed = dict.fromkeys(islice(frequencies, int(language.common * size)))
    for forms in sorted(families.values(), key=worth, reverse=True):
        if len(listed) < size:
            listed[forms[0]] = None
    covered = {word for forms in families.values() if forms[0] in listed for word in forms}
    rare = list(islice((word for word in frequencies if word not in covered), words.RARE_WORDS))
    return Vocabulary(frequencies, list(listed), families, rare, compounds)


def vocabulary(language: Language, sentences: Sequence[str], terms: Sequence[str]) -> Vocabulary:
    """From the language's side of the parallel text and of the lexicons, as a cached stage."""

    def compute() -> Arrays:
        return {"json": np.frombuffer(json.dumps(_vocabulary(language, sentences, terms)).encode(), np.uint8)}

    used = ("code", "scripts", "frequencies", "words", "forms", "common", "longest_unlisted", "compounds", "affixes")
    settings = {key: asdict(language)[key] for key in (*used, "negative", "final_letters")}
    found = cached("vocabulary", [sys.modules[__name__], words], (settings, digest(sentences, terms)), compute)
    return Vocabulary(*json.loads(found["json"].tobytes()))
