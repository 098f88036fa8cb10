"""Choosing the multilingual vocabulary from word frequencies."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import wordfreq
from tokenizers import Tokenizer

from ...text.pieces import WORD_START, piece_tokenizer, runs_of
from .corpus import Corpus
from .glossary import aligned_words, listed_words, number_words

WORDS = {
    "en": 33_000,
    "ar": 30_000,
    "tr": 26_000,
    "es": 17_000,
    "ru": 18_000,
    "de": 19_000,
    "zh": 13_000,
    "pl": 14_000,
    "fr": 12_000,
    "it": 11_000,
    "pt": 10_000,
    "nl": 10_000,
    "ja": 9_000,
}
"""Whole words taken from each language's list: more where words have more forms."""
_RARE_WORDS = 30_000
_ENDINGS, _BEGINNINGS, _MIDDLES = 4000, 1200, 1500
_RARE = 1e-7
_Parallel = dict[str, list[tuple[list[str], list[str]]]]
_SYMBOLS = "$€£¥₹₺₽¢%+°"


@dataclass
class Entry:
    token: str
    surface: str
    """The spelling that the teachers read."""
    frequency: float
    """In the language that uses it most."""
    language: str
    """That language, or `number` or `piece`."""
    frequencies: dict[str, float] = field(default_factory=dict)
    """In each language whose list has it."""
    glosses: dict[str, str] = field(default_factory=dict)
    """Language -> the token that a glossary gives as its meaning."""
    is_sense: bool = False
    """Not a token of its own, but what `token` means in `language`."""
    spellings: dict[str, str] = field(default_factory=dict)
    """In each language, since a token folds Turkish ı into i."""

    @property
    def english(self) -> float:
        return 0.0 if self.is_sense else self.frequencies.get("en", 0.0)


def build_lexicon(corpus: Corpus) -> list[Entry]:
    tokenizer = piece_tokenizer()
    entries = {token: Entry(token, token, 1e-5, "number") for token in _numbers()}
    entries |= {symbol: Entry(symbol, symbol, 1e-4, "piece") for symbol in _SYMBOLS}
    parallel = _parallel_runs(corpus, tokenizer)
    used = Counter((language, run) for language, pairs in parallel.items() for _, runs in pairs for run in runs)
    rare: list[str] = []
    frequencies: dict[str, dict[str, float]] = defaultdict(dict)
    for language, size in WORDS.items():
        for rank, (token, word, frequency) in enumerate(islice(_words(language, tokenizer), size + _RARE_WORDS)):
            frequencies[token].setdefault(language, frequency)
            if rank >= size and token not in entries and used[language, token] < 2:
                rare.append(token)
                continue
            entry = entries.setdefault(token, Entry(token, word, frequency, language))
            entry.spellings.setdefault(language, word)
            if frequency > entry.frequency:
                entry.surface, entry.frequency, entry.language = word, frequency, language
    for token, entry in entries.items():
        entry.frequencies = frequencies[token]
    for piece in _pieces(rare, set(entries)):
        surface = unicodedata.normalize("NFC", piece.lstrip(WORD_START))
        entries.setdefault(piece, Entry(piece, surface, _RARE, "piece"))
    _add_glossaries(entries, tokenizer, parallel)
    return list(entries.values())


def _add_glossaries(entries: dict[str, Entry], tokenizer: Tokenizer, parallel: _Parallel) -> None:
    glosses = [(word, str(value), language) for language in WORDS for word, value in number_words(language)]
    glosses += [(form, WORD_START + english, language) for form, english, language in listed_words()]
    glosses += [
        (unicodedata.normalize("NFC", token.lstrip(WORD_START)), meaning, language)
        for language, sentences in parallel.items()
        if language not in ("en", "zh")  # a run of Chinese is a clause, not a word
        for token, meaning in aligned_words(sentences)
        if token[-1].isalpha() or unicodedata.combining(token[-1])
    ]
    for word, meaning, language in glosses:
        runs = runs_of(tokenizer, word)
        if len(runs) == 1 and meaning in entries:
            entry = entries.setdefault(runs[0], Entry(runs[0], word, 1e-6, language))
            entry.glosses.setdefault(language, meaning)


def lexicon_tokenizer(entries: list[Entry]) -> Tokenizer:
    """Scores that prefer the fewest pieces, then a long stem, then common pieces. One piece beats any two."""

    def score(entry: Entry) -> float:
        stem = min(len(entry.token), 12) if entry.token.startswith(WORD_START) else 0
        return round(4 * (-20 + 0.25 * math.log(entry.frequency) + 0.3 * stem)) / 4

    return piece_tokenizer((entry.token, score(entry)) for entry in entries if not entry.is_sense)


def _numbers() -> Iterator[str]:
    yield from map(str, [*range(2101), *range(2200, 10_000, 100), *range(10_000, 100_001, 1000), 10**6])
    for digits in (1, 2):
        for value in range(10**digits):
            yield from (f".{value:0{digits}}", f"0{value:0{digits}}")


def _words(language: str, tokenizer: Tokenizer) -> Iterator[tuple[str, str, float]]:
    """Token, spelling and frequency, most frequent first."""
    scripts = {"ru": ("CYRILLIC",), "ar": ("ARABIC",), "zh": ("CJK",), "ja": ("CJK", "HIRAGANA", "KATAKANA", "IDEO")}
    for word, frequency in wordfreq.get_frequency_dict(language).items():
        letters = word.replace("n't", "nt")
        if letters.isalpha() and all(
            unicodedata.name(c, "").startswith(scripts.get(language, "LATIN")) for c in letters
        ):
            runs = runs_of(tokenizer, word)
            if len(runs) == 1:
                yield runs[0], word, frequency


def _parallel_runs(corpus: Corpus, tokenizer: Tokenizer) -> _Parallel:
    """For each language, the runs of English sentences and of their translations."""
    parallel = defaultdict(list)
    for english in corpus.sentences:
        ours = runs_of(tokenizer, english)
        parallel["en"].append((ours, ours))
        for language, text in corpus.translations.get(english, {}).items():
            parallel[language].append((ours, runs_of(tokenizer, text)))
    return parallel


def _pieces(rare: list[str], known: set[str]) -> Iterator[str]:
    """What it takes to spell the words beyond the lists: every letter, and common endings and fragments."""
    endings, beginnings, middles, letters = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for token in [*sorted(known), *rare]:
        letters.update(token.lstrip(WORD_START))
        if token.startswith(WORD_START):
            letters[token[:2]] += 1
    for token in rare:
        if token.startswith(WORD_START):
            stem = next((end for end in range(len(token) - 1, 3, -1) if token[:end] in known), None)
            if stem:
                endings[token[stem:]] += 1
            beginnings.update(token[:end] for end in (3, 4, 5) if token[:end] not in known)
            middles.update(token[start : start + size] for size in (2, 3) for start in range(2, len(token) - size + 1))
    yield from (letter for letter in letters if letter != ".")
    for counts, size in ((endings, _ENDINGS), (beginnings, _BEGINNINGS), (middles, _MIDDLES)):
        yield from (piece for piece, _ in counts.most_common(size) if not unicodedata.combining(piece[0]))
