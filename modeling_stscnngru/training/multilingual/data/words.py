"""The listed words of each language, and the other ways in which people write them."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import regex
import wordfreq
from opencc import OpenCC
from wordfreq.preprocess import preprocess_text

from ....languages import LANGUAGES, Language

RARE_WORDS = 25_000
"""The commonest of the words without rows show which pieces are needed."""
SYMBOLS = {
    "$": "dollars",
    "€": "euros",
    "£": "pounds",
    "¥": "yen",
    "%": "percent",
    "&": "and",
    "+": "plus",
    "°": "degrees",
}
_INSIDE = regex.compile(
    r"(?<=n)'(?=t)|(?<=\p{Cyrillic})'(?=\p{Cyrillic})|(?<=\p{Hebrew})['\"](?=\p{Hebrew})|(?<=l)·(?=l)"
    r"|\B[\u200c\u200d]\B"
)
"""What the reader keeps within a word."""
_WORD = regex.compile(rf"(?:\w|{_INSIDE.pattern})+")


@cache
def _in_script(letter: str, *scripts: str) -> bool:
    return unicodedata.category(letter)[0] in "LM" and unicodedata.name(letter, "").startswith(scripts)


def _is_word(word: str, language: Language) -> bool:
    letters = word if word.isalpha() else _INSIDE.sub("", word)
    return all(_in_script(each, *language.scripts) for each in letters)


def _frequencies(language: Language) -> dict[str, float]:
    if not language.frequencies:
        return wordfreq.get_frequency_dict.__wrapped__(language.code)  # its cache would hold gigabytes
    path = Path(str(distribution(language.frequencies.partition("/")[0]).locate_file(language.frequencies)))
    rows = [line.rsplit("\t", 1) for line in path.read_text(encoding="utf-8").splitlines()]
    total = sum(int(count) for _, count in rows)
    return {word: int(count) / total for word, count in sorted(rows, key=lambda row: -int(row[1]))}


def frequent_words(language: Language) -> Iterator[tuple[str, float]]:
    """In the language's own script, most frequent first."""
    return (each for each in _frequencies(language).items() if _is_word(each[0], language))


def words_of(text: str, language: Language) -> Iterator[str]:
    """As the lists write them."""
    text = preprocess_text(text, language.code)  # type: ignore[arg-type]  # it takes a code too
    return (word for word in _WORD.findall(text) if _is_word(word, language))


def as_written(word: str, language: Language) -> str:
    """For a teacher, which knows the word as people write it."""
    return word[:-1] + language.final_letters.get(word[-1], word[-1])


def folds() -> np.ndarray:
    """(n, 2): code points, and those that they are read as. Most are traditional and simplified Chinese."""
    traditional = [chr(code) for code in range(0x3400, 0xA000)]
    simplified = OpenCC("t2s").convert(" ".join(traditional)).split(" ")
    pairs = [*zip(traditional, simplified, strict=True), ("×", "x"), ("ʼ", "'")]
    pairs += [pair for language in LANGUAGES.values() for pair in language.folds.items()]
    return np.array([(ord(a), ord(b)) for a, b in pairs if a != b], dtype=np.int32)


@cache
def is_rare(english: str) -> bool:
    return wordfreq.word_frequency(english, "en") < 8e-6
