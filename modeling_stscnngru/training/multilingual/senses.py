"""Rows of their own for words that are spelt alike in two languages and mean different things."""

import math

import numpy as np
import torch

from ...model.encoder import Senses
from ...storage import Arrays
from ...text.special import SPECIAL_TOKENS
from .lexicon import Entry

# "but also ...": enough to tell the teachers the language, and little else.
_CARRIERS = {
    "es": "pero también",
    "de": "aber auch",
    "fr": "mais aussi",
    "it": "ma anche",
    "pt": "mas também",
    "nl": "maar ook",
    "pl": "ale także",
    "tr": "ama ayrıca",
}
LANGUAGES = ["en", *_CARRIERS]
_COMMON, _VERY_COMMON = 6e-6, 2e-4


def candidate_senses(entries: list[Entry]) -> list[Entry]:
    """A sense for each word that is common in a language and not rare in another, in the order of `Senses.keys`."""
    senses = []
    for entry in entries:
        for language, carrier in _CARRIERS.items():
            frequency = entry.frequencies.get(language, 0)
            rival = max((f for other, f in entry.frequencies.items() if other != language), default=0)
            glossed = language in entry.glosses
            if entry.language != "number" and rival > max(frequency / 30, 2e-6) and (frequency >= _COMMON or glossed):
                spelling = entry.spellings.get(language, entry.surface)
                senses.append(
                    Entry(entry.token, f"{carrier} {spelling}", frequency or 1e-6, language, {}, entry.glosses, True)
                )
    return senses


def keep_distinct(entries: list[Entry], knowledge: Arrays) -> tuple[list[Entry], Arrays]:
    """Drop the senses that mean what the shared row does, such as names."""
    place = {entry.token: i for i, entry in enumerate(entries) if not entry.is_sense}
    links = knowledge["links"]
    keep = np.array(
        [
            not entry.is_sense
            or entry.frequency >= _VERY_COMMON
            or entry.language in entry.glosses
            or links[i, 0] not in links[place[entry.token], :2]
            for i, entry in enumerate(entries)
        ]
    )
    return [entry for entry, kept in zip(entries, keep, strict=True) if kept], {
        name: array[keep] for name, array in knowledge.items()
    }


def gloss_of(entry: Entry) -> str:
    """The glossary's token for an entry, or "". Italian "due" is two, but the shared row is English too."""
    if entry.language == "piece" or entry.english < 3e-5:
        return entry.glosses.get(entry.language) or (
            next(iter(entry.glosses.values()), "") if entry.language == "piece" else ""
        )
    return entry.glosses.get("en", "")


def usual_frequencies(entries: list[Entry]) -> list[float]:
    """Each entry's frequency in the languages that read its row: English "die" is rarer than the German one."""
    split = {(entry.token, entry.language) for entry in entries if entry.is_sense}
    return [
        max(
            (f for language, f in entry.frequencies.items() if (entry.token, language) not in split),
            default=entry.frequency,
        )
        for entry in entries
    ]


def sense_chooser(entries: list[Entry]) -> Senses:
    first = len(SPECIAL_TOKENS)
    tokens = [entry for entry in entries if not entry.is_sense]
    place = {entry.token: first + i for i, entry in enumerate(tokens)}
    keys = [
        place[entry.token] * len(LANGUAGES) + LANGUAGES.index(entry.language) for entry in entries if entry.is_sense
    ]
    frequencies = torch.tensor([[entry.frequencies.get(language, 0) for language in LANGUAGES] for entry in tokens])
    chooser = Senses(first + len(tokens), len(LANGUAGES), len(keys))
    chooser.keys.copy_(torch.tensor(keys))
    chooser.evidence[first:] = (8 * (frequencies / 1e-7).clamp_min(1).log10()).round().to(torch.uint8)
    chooser.evidence[0, 0] = round(8 * math.log10(20))  # doubt goes to English, at 20 to 1
    return chooser
