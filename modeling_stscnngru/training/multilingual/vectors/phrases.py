"""Runs of words that mean one thing: "pommes de terre", "ice cream", "human resources"."""

from collections import Counter, defaultdict

import numpy as np
from scipy import sparse

from ....model.entries import FIRST_ROW
from ....model.reading import MAX_PHRASE
from ....model.tokens import Reader, Tokens
from ..data.abbreviations import acronyms
from ..data.corpus import Corpus
from .alignment import bags, by_language, occurrences, partners
from .lexicon import CODES, Entry, Lexicon, read_all

_SEEN = 6
_DICE = 0.35
_GAIN = 1.1
_EACH_LANGUAGE = 700
_ENGLISH = 1500
_LANGUAGES_AGREE = 4
_BITS = 19
_SPACED_COMPOUNDS = ("es", "ar", "tr", "fr", "it", "pt", "pl", "ru")
"""Where these have one word for two English ones, it is not merely the two run together."""


def _rows(reader: Reader, texts: list[str]) -> list[tuple[int, ...]]:
    tokens = read_all(reader, texts)
    return [
        tuple(tokens.ids[start : start + size].tolist())
        for start, size in zip(tokens.starts, tokens.lengths, strict=True)
    ]


def _runs(tokens: Tokens, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The text of each run of `size` tokens, and its rows packed into one number."""
    texts = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
    ids = tokens.ids.astype(np.int64)
    starts = np.flatnonzero(texts[: len(texts) - size + 1] == texts[size - 1 :])
    return texts[starts], sum((ids[starts + k] << _BITS * k for k in range(1, size)), ids[starts])


def _foreign(english: sparse.csr_array, tokens: Tokens) -> Counter[tuple[int, ...]]:
    """The runs that go with an English word better than any other run or single word does, with their counts."""
    singles = partners(bags(tokens, english.shape[1]), english)
    rivals = np.zeros(english.shape[1])
    np.maximum.at(rivals, singles.rows, singles.dice)
    best: dict[int, tuple[float, tuple[int, ...], int]] = {}
    for size in (2, 3):
        texts, packed = _runs(tokens, size)
        runs, slots, counts = np.unique(packed, return_inverse=True, return_counts=True)
        common = counts[slots] >= _SEEN
        found = partners(occurrences(texts[common], slots[common], (english.shape[0], len(runs))), english)
        for slot in np.flatnonzero(found.dice[:, 0] >= np.maximum(_DICE, _GAIN * rivals[found.rows[:, 0]])).tolist():
            rows = tuple(int(runs[slot]) >> _BITS * k & (1 << _BITS) - 1 for k in range(size))
            meant = int(found.rows[slot, 0])
            dice = float(found.dice[slot, 0])
            if meant not in best or dice > best[meant][0] * (1 if len(best[meant][1]) == size else 0.97):
                best[meant] = dice, rows, int(counts[slot])
    return Counter({rows: count for _, rows, count in best.values()})


def _english(corpus: Corpus, reader: Reader) -> list[tuple[int, ...]]:
    """What acronyms stand for, and the commonest pairs of words that several languages write as one."""
    single = defaultdict(set)
    for english, other, language in corpus.lexicons["wiktionary"]:
        if english.count(" ") == 1 and " " not in other and language in _SPACED_COMPOUNDS:
            single[english.lower()].add(language)
    terms = _rows(reader, [term for term, languages in single.items() if len(languages) >= _LANGUAGES_AGREE])
    runs, counts = np.unique(_runs(read_all(reader, list(corpus.translations)), 2)[1], return_counts=True)
    seen = dict(zip(runs.tolist(), counts.tolist(), strict=True))
    used = {
        rows: count for rows in terms if len(rows) == 2 and (count := seen.get(rows[0] | rows[1] << _BITS, 0)) >= _SEEN
    }
    return _rows(reader, [long for _, long in acronyms(corpus)]) + [
        rows for rows, _ in Counter(used).most_common(_ENGLISH)
    ]


def add_phrases(lexicon: Lexicon, corpus: Corpus) -> None:
    reader = lexicon.reader()
    size = FIRST_ROW + len(lexicon.entries)
    found = [(rows, "en") for rows in _english(corpus, reader.told(0))]
    views = {}
    for language in dict.fromkeys(lexicon.compounds.values()):
        compounds = [compound for compound, code in lexicon.compounds.items() if code == language]
        for compound, rows in zip(compounds, _rows(reader.told(CODES.index(language)), compounds), strict=True):
            views[rows] = [lexicon.listed[compound]]
            found.append((rows, language))
    for language, english, other in by_language(corpus, reader):
        runs = _foreign(bags(english, size), other)
        found += [(rows, language) for rows, _ in runs.most_common(_EACH_LANGUAGE)]
    for rows, language in found:
        if 1 < len(rows) <= MAX_PHRASE and min(rows) >= FIRST_ROW and rows not in lexicon.phrases:
            entries = [lexicon[row] for row in rows]
            if all(entry.kind in ("word", "sense") for entry in entries):
                frequency = {language: min(1e-5, *(entry.frequency for entry in entries))}
                spelling = " ".join(entry.spelling for entry in entries)
                parts = views.get(rows) or lexicon.parts_of(rows)
                lexicon.phrases[rows] = lexicon.add(Entry(spelling, "phrase", parts, frequency, language))
