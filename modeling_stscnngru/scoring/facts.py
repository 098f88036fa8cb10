"""Whether two texts state the same facts, however alike they are otherwise."""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from ..engines.numpy_engine import compare_spelling, unit
from ..engines.runner import Runner
from ..model.entries import FIRST_ROW, NUMBER_ROWS
from ..model.marks import AMBIGUOUS, ASKS, CAPITAL, KIND, MIXED, NUMBER, PIECE, STATES, SYMBOL, UNKNOWN
from ..model.tokens import Reader, Tokens, spelling_keys
from ..text.batches import by_length

_ANSWERED = 0.7
"""The cosine from which a word has a counterpart in the other text."""
_TEMPLATE = 0.6
"""Two texts that each have this share of their words in the other, letter for letter, are of one template."""
_LIGHT = 0.5
"""A word with a shorter vector, such as an article, states no fact."""


@cache
def _plain_reader() -> Reader:
    return Reader.without_words()


def spelt(runner: Runner, texts: Sequence[str], tokens: Tokens) -> Tokens:
    """The tokens, or for a model that reads no spelling, tokens that have it."""
    if tokens.marks is not None:
        return tokens
    return runner.spell(_plain_reader(), runner.prepare(texts), 1 << 20)[0]


def _summed(tokens: Tokens, values: np.ndarray, counted: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each text, a 64-bit hash of its counted values, and of the order of those that are `ordered`."""
    before = np.concatenate([[0], np.cumsum(ordered)])
    rank = (before[1:] - np.repeat(before[tokens.starts], tokens.lengths)) * ordered
    mixed = values.astype(np.uint64) + rank.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(multiplier)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed * counted)])
    return (sums[tokens.starts + tokens.lengths] - sums[tokens.starts]).view(np.int64)


def token_keys(tokens: Tokens) -> np.ndarray:
    """Equal for texts that the model reads alike."""
    every = np.ones(len(tokens.ids), dtype=bool)
    if tokens.marks is None:
        return _summed(tokens, tokens.ids, every, every)
    written = (tokens.marks[:, KIND] & (AMBIGUOUS | ASKS | STATES)).astype(np.int64) << 43  # the four highest bits
    return _summed(tokens, tokens.ids | spelling_keys(tokens.marks) << 20 | written, every, every)


def fact_keys(tokens: Tokens) -> np.ndarray:
    """Of each text's numbers and codes, in order, and its symbols. "Fifteen" and "quince" are 15."""
    assert tokens.marks is not None
    kinds = tokens.marks[:, KIND]
    small = (tokens.ids >= FIRST_ROW) & (tokens.ids < FIRST_ROW + NUMBER_ROWS)
    ordered = small | (kinds & (NUMBER | MIXED) > 0)
    return _summed(
        tokens, np.where(small, tokens.ids, spelling_keys(tokens.marks)), ordered | (kinds & SYMBOL > 0), ordered
    )


def whole_text_keys(texts: Sequence[str], wanted: np.ndarray) -> np.ndarray:
    """Of the wanted texts, less case and spacing, and 0 for the others."""
    keys = np.zeros(len(texts), dtype=np.int64)
    for i in np.flatnonzero(wanted).tolist():
        plain = " ".join(texts[i].casefold().split()).encode(errors="replace")
        keys[i] = int.from_bytes(hashlib.blake2b(plain, digest_size=8).digest(), signed=True)
    return keys


def same_names(runner: Runner, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """False where each text has a name that the other lacks, or where one template is filled in differently.

    A name has a capital inside the sentence, or is a word that the model does not know.
    """
    engine = runner.engine
    limit = runner.settings.max_tokens
    same = np.empty(len(firsts), dtype=bool)
    for batch in by_length(np.maximum(tokens.lengths[firsts], tokens.lengths[seconds]), 4096):
        texts = np.concatenate([firsts[batch], seconds[batch]])
        ids, marks = tokens.padded(texts, limit), tokens.padded(texts, limit, tokens.marks)
        vectors = engine.word_vectors(ids)
        kinds = marks[..., KIND]
        real = ids > 0
        u, v = np.split(unit(vectors), 2)
        found = compare_spelling(u @ v.mT, *np.split(marks, 2))
        copied, meaning = (np.concatenate([x.max(2), x.max(1)]) for x in (found.same, found.meaning))

        name = (kinds & (PIECE | UNKNOWN) > 0) | ((kinds & CAPITAL > 0) & (np.arange(ids.shape[1]) > 0))
        lacking = real & ~copied & (meaning < _ANSWERED)
        weighty = lacking & (np.linalg.norm(vectors, axis=-1) >= _LIGHT)
        other_name, new_name, other_word, template = (
            x.reshape(2, -1)
            for x in (
                (name & lacking).any(1),
                (name & (kinds & CAPITAL > 0) & ~copied).any(1),
                weighty.any(1),
                copied.sum(1) >= _TEMPLATE * real.sum(1),
            )
        )
        filled_in = template.all(0) & (new_name.all(0) | other_name.any(0) | other_word.all(0))
        same[batch] = ~(other_name.all(0) | filled_in)
    return same
