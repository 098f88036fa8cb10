"""Rows of their own for words that are spelt alike in two languages and mean different things."""

import numpy as np

from ....model.entries import FIRST_ROW
from .alignment import Partners
from .lexicon import CODES, Entry, Lexicon

_DICE = 0.12
_EVIDENCE = 4
_VERY_COMMON = 3e-4
_COMMON, _COMMONER = 1e-5, 12
"""A word that is this common in a language, and this much commoner than where its row is from, is its own there."""


def prefer_english(lexicon: Lexicon, english_counts: np.ndarray) -> None:
    """A word that English uses at all keeps its shared row for that: "die" is rarer there than in German."""
    for row, entry in enumerate(lexicon.entries, FIRST_ROW):
        english = entry.frequencies.get("en", 0) * (entry.kind == "word")
        if english > 0.3 * entry.frequency or (english > 1e-6 and english_counts[row] >= 8):
            entry.language = "en"


def add_senses(lexicon: Lexicon, found: dict[str, Partners]) -> None:
    for row, entry in enumerate(list(lexicon.entries), FIRST_ROW):
        if entry.kind != "word" or len(entry.frequencies) < 2:
            continue
        usual = found[entry.language].rows[row, :2].tolist() if entry.language in found else [row]
        for language, frequency in entry.frequencies.items():
            if (
                language == entry.language
                or language not in found
                or not found[language].counts[row] + (frequency >= _COMMON)
            ):
                continue
            own = found[language]
            is_told = own.dice[row, 0] >= max(_DICE, _EVIDENCE / max(own.counts[row], 1))
            is_commoner = frequency >= max(_COMMON, _COMMONER * entry.frequencies.get(entry.language, 0))
            differs = own.rows[row, 0] not in usual and (is_told or is_commoner)
            if (differs or frequency >= _VERY_COMMON) and lexicon.row_in(entry.spelling, language) == row:
                sense = lexicon.add(Entry(entry.spelling, "sense", entry.parts, {language: frequency}, language))
                lexicon.meanings[entry.spelling, language] = lexicon.senses[row, CODES.index(language)] = sense
