"""How common each word and letter is in each language, as the votes that `model/identifying.py` counts."""

import unicodedata
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import regex
import torch
import wordfreq
from transformers import AutoTokenizer

from ....languages import LANGUAGES
from ....model.identifying import FIRST_PROFILE, PRIORS, STRANGE_LETTER
from ....names import TRANSLATION_TEACHER
from ....text import lookup
from .families import Vocabulary

_PROFILES = 8000
_RAREST = 1e-8
_LEAST_VOTE = 12
_STEP = 4
_UNACCENTED = 0.02
"""How often a word is typed without its accents."""
_WORTH_AN_ENTRY = 1e-6
_LETTER_VOTE = 20
_LETTER_SHARE = 1e-4
# These were fitted with those of `model/identifying.py`.
_UNREAD = 27
_TELLING = 1e-5
_OTHER_ODDS = 0.13
_POOLED_ODDS = 2.7
_EXPLAINED = 2.2
_SIBLING = 28
"""A word of one of our languages may also be its unread sibling's, with this many votes fewer."""
_WORD = regex.compile(r"[\p{L}\p{M}--\p{Lu}]+", regex.V1)


class Profiles(NamedTuple):
    table: np.ndarray
    keys: np.ndarray
    """The sorted hashes of words and letters."""
    numbers: np.ndarray
    """Each one's profile."""
    entries: np.ndarray
    """Those that are worth an entry though they have no row."""

    def of(self, keys: np.ndarray) -> np.ndarray:
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return self.numbers[places] * (self.keys[places] == keys)


def _votes(frequencies: np.ndarray) -> np.ndarray:
    return (np.maximum(8 * np.log10(frequencies / _RAREST), _LEAST_VOTE) / _STEP).round().astype(np.uint8) * _STEP


def _word_votes(frequencies: dict[str, float], spell: lookup.Speller) -> tuple[np.ndarray, np.ndarray]:
    """Hashes, with and without accents, and their frequencies."""
    spellings = [spell(word, accents=accents) for accents in (True, False) for word in frequencies]
    shares = np.array(list(frequencies.values()))
    return lookup.hashes(spellings), np.concatenate([shares, _UNACCENTED * shares])


def _letter_votes(lists: dict[str, Vocabulary], spell: lookup.Speller) -> dict[str, np.ndarray]:
    """A letter is written in a language or not. In an unspaced script it stands in for words, and its share counts."""
    found: dict[str, np.ndarray] = {}
    for column, (code, vocabulary) in enumerate(lists.items()):
        shares = Counter[str]()
        unspaced = LANGUAGES[code].unspaced
        for word, frequency in vocabulary.frequencies.items():
            for letter in () if word.isascii() else word:
                for part in spell(letter) if unspaced else [spell(letter)]:
                    shares[part] += frequency  # type: ignore[assignment]
        for letter, share in shares.items():
            if letter and not letter.isascii() and (unspaced or share >= _LETTER_SHARE):
                votes = found.setdefault(letter, np.zeros(len(lists) + 1, np.uint8))
                votes[column] = _votes(np.array(share)) if unspaced else _LETTER_VOTE
                votes[-1] = 0 if unspaced else _LETTER_VOTE
    for letter in [each for each in found if len(each) > 1 and unicodedata.category(each[-1]) != "Mn"]:
        del found[letter]
    return found


def _in_other_languages(lists: dict[str, Vocabulary], spell: lookup.Speller) -> dict[str, float]:
    """How common words are in the languages that the model does not read, in the scripts that it does.

    `wordfreq` lists a few of them. The translation teacher's vocabulary is ranked by use in over a hundred, so by
    Zipf's law it tells how much more often a word is used than our languages explain.
    """
    explained = Counter[str]()
    for code, found in lists.items():
        for word, frequency in takewhile(lambda each: each[1] > 2e-7, found.frequencies.items()):
            explained[spell(word)] += frequency * (10 if code == "en" else 1)  # type: ignore[assignment]
    ranks = AutoTokenizer.from_pretrained(TRANSLATION_TEACHER).get_vocab()
    ranked = sorted((rank - ranks["the"], word) for word, rank in ranks.items() if rank >= ranks["the"])
    found_in_others = [
        (word, _POOLED_ODDS * (7 / (rank + 30) - _EXPLAINED * explained[spell(word)])) for rank, word in ranked
    ]
    for code in sorted(set(wordfreq.available_languages()) - set(lists)):
        listed = wordfreq.get_frequency_dict.__wrapped__(code).items()
        found_in_others += [(word, _OTHER_ODDS * f) for word, f in takewhile(lambda each: each[1] >= _TELLING, listed)]
    scripts = tuple({script for code in lists if not LANGUAGES[code].unspaced for script in LANGUAGES[code].scripts})
    return {
        word: frequency
        for word, frequency in sorted(found_in_others, key=lambda each: each[1])
        if frequency > _WORTH_AN_ENTRY and _WORD.fullmatch(word) and unicodedata.name(word[0], "").startswith(scripts)
    }


def _nearest(patterns: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """A language that uses a word at all must not lose it, so the first votes count for more."""
    wanted, table = (torch.from_numpy(each + 24.0 * (each > 0)).float() for each in (patterns, kept))
    sizes = table.square().sum(1)
    return torch.cat([torch.addmm(sizes, part, table.T, alpha=-2).argmin(1) for part in wanted.split(4096)]).numpy()


def profiles(lists: dict[str, Vocabulary], spell: lookup.Speller) -> Profiles:
    """Each word takes the nearest of the patterns that are most used."""
    others = _in_other_languages(lists, spell)
    columns = [_word_votes(each, spell) for each in (*(found.frequencies for found in lists.values()), others)]
    letters = _letter_votes(lists, spell)
    rarities = [15 - min(14, int((votes > 0).sum())) for votes in letters.values()]
    lettered = np.array(list(map(lookup.letter_entry, letters, rarities)), dtype=np.int64).reshape(-1, 3)

    keys = np.unique(np.concatenate([*(found for found, _ in columns), lettered[:, 0]]))
    votes = np.zeros((len(keys), len(columns)), np.uint8)
    commonest = np.zeros(len(keys))
    for column, (found, frequencies) in enumerate(columns):
        places = keys.searchsorted(found)
        np.maximum.at(votes[:, column], places, _votes(frequencies))
        np.maximum.at(commonest, places, frequencies * (10 if column == 0 else 1))
    votes[:, -1] = np.maximum(votes[:, -1], votes[:, :-1].max(1).clip(_SIBLING) - _SIBLING)
    votes[votes[:, -1] < _LEAST_VOTE, -1] = 0
    votes[keys.searchsorted(lettered[:, 0])] = np.array(list(letters.values())).reshape(-1, len(columns))
    weights = commonest**0.5
    weights[keys.searchsorted(lettered[:, 0])] = 1e-2

    distinct, slots = np.unique(votes.view(f"V{len(columns)}").ravel(), return_inverse=True)
    patterns = distinct.view(np.uint8).reshape(len(distinct), -1)
    kept = patterns[np.argsort(-np.bincount(slots, weights), kind="stable")[:_PROFILES]]
    special = np.zeros((FIRST_PROFILE, len(columns)), np.uint8)
    special[PRIORS] = [*(round(8 * np.log10(10 * LANGUAGES[code].prior)) for code in lists), _UNREAD]
    special[STRANGE_LETTER, -1] = _LETTER_VOTE
    entries = np.concatenate([lettered, np.pad(keys[commonest >= _WORTH_AN_ENTRY, None], ((0, 0), (0, 2)))])
    return Profiles(np.concatenate([special, kept]), keys, FIRST_PROFILE + _nearest(patterns, kept)[slots], entries)
