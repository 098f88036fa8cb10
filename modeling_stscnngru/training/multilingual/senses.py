"""Rows of their own for words that are spelt alike in two languages and mean different things."""

import math

import numpy as np
import torch

from ...model.encoder import Senses
from ...model.reading import FIRST_ROW
from ...storage import Arrays
from .alignment import Partners
from .lexicon import Entry, Lexicon

LANGUAGES = ["en", "es", "de", "fr", "it", "pt", "nl", "pl", "tr", "zh", "ja"]
_DICE, _EVIDENCE, _VERY_COMMON = 0.12, 4, 3e-4


def prefer_english(lexicon: Lexicon, english_counts: np.ndarray) -> None:
    """A word that English uses at all keeps its shared row for that: "die" is rarer there than in German."""
    for row, entry in enumerate(lexicon.entries, FIRST_ROW):
        english = entry.frequencies.get("en", 0) * (entry.kind == "word")
        if english > 0.3 * entry.frequency or (english > 1e-6 and english_counts[row] >= 8):
            entry.language = "en"


def add_senses(lexicon: Lexicon, found: dict[str, Partners]) -> Arrays:
    """Adds the entries, and returns the `evidence` and `keys` of the model's `Senses`."""
    tokens = list(lexicon.entries)
    keys = []
    for row, entry in enumerate(tokens, FIRST_ROW):
        usual = found[entry.language].rows[row, :2] if entry.language in found else [row]
        for language, frequency in entry.frequencies.items() if entry.kind == "word" else ():
            if language != entry.language and language in LANGUAGES and language in found:
                own = found[language]
                differs = (
                    own.dice[row, 0] >= max(_DICE, _EVIDENCE / max(own.counts[row], 1))
                    and own.rows[row, 0] not in usual
                )
                if differs or frequency >= _VERY_COMMON:
                    keys.append(row * len(LANGUAGES) + LANGUAGES.index(language))
    for key in sorted(keys):
        entry = lexicon[key // len(LANGUAGES)]
        language = LANGUAGES[key % len(LANGUAGES)]
        lexicon.add(Entry(entry.spelling, "sense", entry.parts, {language: entry.frequencies[language]}, language))

    frequencies = np.array([[entry.frequencies.get(language, 0) for language in LANGUAGES] for entry in tokens])
    evidence = np.pad(8 * np.log10(np.maximum(frequencies / 1e-7, 1)), ((FIRST_ROW, 0), (0, 0)))
    evidence[0, 0] = 8 * math.log10(20)  # doubt goes to English, at 20 to 1
    return {"evidence": evidence.round().astype(np.uint8), "keys": np.array(sorted(keys), dtype=np.int64)}


def sense_chooser(known: Arrays) -> Senses:
    tokens, languages = known["evidence"].shape
    chooser = Senses(tokens, languages, len(known["keys"]))
    chooser.load_state_dict({name: torch.from_numpy(known[name]) for name in ("evidence", "keys")})
    return chooser
