"""The listed words of each language, and the other ways in which people write them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import wordfreq
from opencc import OpenCC
from wordfreq.preprocess import preprocess_text

from ...text.numbers import number_word

WORDS = {
    "en": 42_000,
    "ar": 29_000,
    "tr": 22_000,
    "es": 21_000,
    "ru": 28_000,
    "de": 25_000,
    "zh": 21_000,
    "pl": 22_000,
    "fr": 15_000,
    "it": 15_000,
    "pt": 14_000,
    "nl": 14_000,
    "ja": 22_000,
}
"""The words of each language that get rows."""
RARE_WORDS = 25_000
"""The commonest of the others show which pieces are needed."""
UNSPACED = ("zh", "ja")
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
_SCRIPTS = {"ru": ("CYRILLIC",), "ar": ("ARABIC",), "zh": ("CJK",), "ja": ("CJK", "HIRAGANA", "KATAKANA", "IDEO")}


@cache
def _in_script(letter: str, language: str) -> bool:
    return unicodedata.name(letter, "").startswith(_SCRIPTS.get(language, "LATIN"))


def _is_word(word: str, language: str) -> bool:
    return (letters := word.replace("n't", "nt")).isalpha() and all(_in_script(each, language) for each in letters)


def frequent_words(language: str) -> Iterator[tuple[str, float]]:
    """In the language's own script, most frequent first."""
    return (each for each in wordfreq.get_frequency_dict(language).items() if _is_word(each[0], language))


def words_of(text: str, language: str) -> Iterator[str]:
    """As the lists write them."""
    text = preprocess_text(text, language)  # type: ignore[arg-type]  # it takes a code too
    return (word for word in re.findall(r"\w+", text) if _is_word(word, language))


def simplifications() -> np.ndarray:
    """(n, 2): the code points of traditional Chinese characters, and of their simplified forms."""
    traditional = [chr(code) for code in range(0x3400, 0xA000)]
    simplified = OpenCC("t2s").convert(" ".join(traditional)).split(" ")
    return np.array([(ord(a), ord(b)) for a, b in zip(traditional, simplified, strict=True) if a != b], dtype=np.int32)


def number_words(language: str) -> Iterator[tuple[str, int]]:
    """The language's words for 0 to 99, less "one", which is often an article or a pronoun."""
    yield from ((number_word(value, language), value) for value in (0, *range(2, 100)))
    if language == "zh":
        yield "两", 2


def without_umlauts(word: str) -> str:
    return word.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")


def common_acronyms() -> list[tuple[str, str]]:
    lines = Path(__file__).with_name("acronyms.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry.strip().partition(" ") for line in lines if not line.startswith("#") for entry in line.split(";"))
    return [(short, long) for short, _, long in entries if long]


@cache
def is_rare(english: str) -> bool:
    return wordfreq.word_frequency(english, "en") < 8e-6
