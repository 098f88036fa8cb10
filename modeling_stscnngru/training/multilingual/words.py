"""The listed words of each language, and the other ways in which people write them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np
import wordfreq
from opencc import OpenCC
from wordfreq.preprocess import preprocess_text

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
_OTHER_FOLDS = {"\u06cc": "\u064a", "\u06a9": "\u0643", "×": "x"}
"""Persian yeh and kaf, which an Arabic keyboard types as its own, and the sign that is mostly typed as x."""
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


def folds() -> np.ndarray:
    """(n, 2): code points, and those that they are read as. Most are traditional and simplified Chinese."""
    traditional = [chr(code) for code in range(0x3400, 0xA000)]
    simplified = OpenCC("t2s").convert(" ".join(traditional)).split(" ")
    pairs = [*zip(traditional, simplified, strict=True), *_OTHER_FOLDS.items()]
    return np.array([(ord(a), ord(b)) for a, b in pairs if a != b], dtype=np.int32)


def without_umlauts(word: str) -> str:
    return word.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")


@cache
def is_rare(english: str) -> bool:
    return wordfreq.word_frequency(english, "en") < 8e-6
