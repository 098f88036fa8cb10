"""What is measured of a pair, and of an edit to it. `limits.json` weighs these signs by their names."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from ...catalogues.entry import Entry
from ...engines.numpy_engine import unit
from ...engines.runner import Runner
from ...languages import FIRST_LANGUAGES
from ...model.marks import GUESSED, KIND, PIECE, UNKNOWN
from ...model.settings import BINS, SAME
from ...model.tokens import Tokens
from ...scoring.results import EMPTY, UNREADABLE, Scores
from ...text.batches import by_length
from .edits import length_ratio
from .markup import Message, Pair
from .rules import frequencies
from .terms import is_name

Signs = dict[str, float]
_BATCH_TOKENS = 4096
_SPELT_LETTERS = 40
_USUAL, _UNLISTED = 1e-5, 1e-7
"""Frequencies of words."""
_SAME_WORD = 0.8
"""A cosine."""


class TokenVectors(NamedTuple):
    """A text's tokens."""

    ids: np.ndarray
    units: np.ndarray
    weights: np.ndarray
    """The lengths of their vectors, which are short for words such as "to"."""
    guessed: np.ndarray


def words_of(runner: Runner, texts: Sequence[str]) -> list[TokenVectors]:
    tokens = runner.read(texts)[0]
    limit = runner.settings.max_tokens
    found = {}
    for batch in by_length(tokens.lengths, _BATCH_TOKENS):
        ids = tokens.padded(batch, limit)
        vectors = runner.engine.word_vectors(ids)
        sizes = np.linalg.norm(vectors, axis=2)
        kinds = np.zeros_like(ids) if tokens.marks is None else tokens.padded(batch, limit, tokens.marks[:, KIND])
        parts = (
            ids,
            unit(vectors),
            sizes.clip(1e-9),
            kinds & (GUESSED | PIECE | UNKNOWN) > 0,
        )
        for at, text in enumerate(batch.tolist()):
            found[text] = TokenVectors(*(part[at, : max(tokens.lengths[text], 1)] for part in parts))
    return [found[text] for text in range(len(texts))]


class Sides:
    """Each of its runners reads one side, in the language that the file states."""

    def __init__(self, source: Runner, target: Runner) -> None:
        self.source = source
        self.target = target

    def scored(self, texts: Sequence[tuple[str, str]]) -> tuple[list[Signs], np.ndarray]:
        """The scorer's signs for each pair, with `same` as log odds, and its flags."""
        if not texts:
            return [], np.zeros(0, dtype=np.int64)
        sources, targets = zip(*texts, strict=True)
        read = self.source.read(sources), self.target.read(targets)
        flags = read[0][1] | read[1][1]
        signs = np.zeros((len(texts), 3))
        if len(usable := np.flatnonzero(flags & (EMPTY | UNREADABLE) == 0)):
            engine = self.source.engine
            tokens = Tokens.joined([read[0][0], read[1][0]])
            outputs = engine.probabilities(tokens, usable, usable + len(texts))
            odds = (outputs[:, SAME] + 1e-3) / (1.001 - outputs[:, SAME])
            cosines = np.vecdot(engine.embed(tokens.some(usable)), engine.embed(tokens.some(usable + len(texts))))
            signs[usable] = np.stack([Scores.expected(outputs[:, :BINS]), np.log(odds), cosines], 1)
        return [dict(zip(("score", "same", "cosine"), row, strict=True)) for row in signs.tolist()], flags


def _romanised(text: str) -> str:
    return re.sub("[^a-z]", "", anyascii(text[: 2 * _SPELT_LETTERS]).lower())[:_SPELT_LETTERS]


def shape_signs(source: Message, target: Message, words: TokenVectors, language: str) -> Signs:
    """For every question. `words` and `language` are the translation's: a low score says less if it is badly read."""
    ends = [unicodedata.category(side.text[-1:] or " ") == "Po" for side in (source, target)]
    return {
        "words": np.log(len(source.words)),
        "length": abs(np.log(length_ratio(source, target))),
        "ending": ends[0] != ends[1],
        "unknown": words.guessed.mean(),
        "well read": language in FIRST_LANGUAGES,
    }


def label_signs(entry: Entry, pair: Pair, words: tuple[TokenVectors, TokenVectors], nearest: np.ndarray) -> Signs:
    """A right translation of jargon, a name or an abbreviation scores as low as a wrong one. These tell them apart.

    `nearest` is of the translation's tokens, from the `Dictionary`.
    """
    source, target = pair
    names = is_name(source, entry.source_language), is_name(target, entry.language)
    spellings = [_romanised(side.text) for side in pair]
    usage = frequencies(entry.source_language)
    rarest = min(usage.get(word.casefold(), _UNLISTED) for word in source.words) if usage else _USUAL
    best = (words[0].units @ words[1].units.T).max(0)
    return {
        "letters": np.log1p(len(spellings[1])),
        "short words": max(map(len, source.words)) <= 4,
        "rarest word": np.log10(rarest / _USUAL),
        "spelling": max(SequenceMatcher(None, spellings[0], spellings[1]).ratio() - 0.3, 0),
        "one name": names[0] != names[1],
        "two names": all(names),
        "colon": source.text.endswith(":") != target.text.endswith(":"),
        "capital": any(side.text[:1].islower() for side in pair) and any(side.text[:1].isupper() for side in pair),
        "best word": best.max(),
        "means another word": np.average((nearest - best) * ~words[1].guessed, weights=words[1].weights),
    }


def swap_signs(source: TokenVectors, edited: TokenVectors, target: TokenVectors) -> Signs:
    """Whether the translation holds the word that an edit puts in the source, and the one that it takes out.

    In a long sentence this shows what the score hardly does. A word that the rest of the source explains is no sign.
    """
    size = min(len(source.ids), len(edited.ids)) - 1
    before = int(np.cumprod(source.ids[:size] == edited.ids[:size]).sum())
    after = int(np.cumprod(source.ids[::-1][: size - before] == edited.ids[::-1][: size - before]).sum())
    old, new = (unit(text.units[before : len(text.ids) - after].sum(0)) for text in (source, edited))
    rest = np.delete(source.units, slice(before, len(source.ids) - after), 0)
    to_old, to_new = target.units @ old, target.units @ new
    explained = (target.units @ rest.T).max(1, initial=0)
    apart = (np.arange(len(to_old)) + 0.5) / len(to_old) - (before + 0.5) / len(source.ids)

    def lead(units: np.ndarray) -> float:
        """How many more of these tokens are the new word than the old."""
        return (np.clip(2 * units @ new - 0.6, 0, 1) - np.clip(2 * units @ old - 0.6, 0, 1)).sum()

    return {
        "new word": to_new.max(),
        "old word": to_old.max(),
        "new word, unexplained": max((to_new - np.maximum(to_old, explained)).max(), 0),
        "old word, unexplained": max((to_old - np.maximum(to_new, explained)).max(), 0),
        "new word, in place": ((to_new - to_old) * np.exp(-(apart**2) * len(source.ids) / 4)).max(),
        "new word, in number": np.clip(lead(target.units) - lead(rest), -1, 1),
        "words alike": old @ new,
        "new word, elsewhere": (rest @ new).max(initial=0) > _SAME_WORD,
        "old word, elsewhere": (rest @ old).max(initial=0) > _SAME_WORD,
        "weight": np.log(min(source.weights[before], edited.weights[before])),
    }
