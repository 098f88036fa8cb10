"""Which English words a word, or a run of words, comes with in the parallel text and the lexicons."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....model.tokens import Reader, Tokens
from ....text.batches import number_texts
from ..data.corpus import Corpus
from .lexicon import CODES, read_all

PARTNERS = 4
_WEAKEST = 0.02


class Partners(NamedTuple):
    """Of each row, in one language."""

    counts: np.ndarray
    """The pairs that it occurs in."""
    rows: np.ndarray
    """(rows, `PARTNERS`) English rows, best first; 0 where there are too few."""
    dice: np.ndarray
    """Dice's coefficient with each, lowered where the two were seldom seen together."""


def by_language(corpus: Corpus, reader: Reader) -> Iterator[tuple[str, Tokens, Tokens]]:
    """Each language's pairs: their English, and their translations."""
    pairs = defaultdict(list)
    for english, other, language in chain(*corpus.parallel.values(), *corpus.lexicons.values()):
        if language != "en":
            pairs[language].append((english, other))
    for language, found in pairs.items():
        texts, numbers = number_texts([english for english, _ in found])
        translations = read_all(reader.told(CODES.index(language)), [other for _, other in found])
        yield language, read_all(reader.told(0), texts).some(numbers), translations


def occurrences(texts: np.ndarray, items: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Ones where a text holds an item."""
    matrix = sparse.csr_array((np.ones(len(items), dtype=np.float32), (texts, items)), shape=shape)
    matrix.data[:] = 1
    return matrix


def bags(tokens: Tokens, rows: int) -> sparse.csr_array:
    texts = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
    places = np.arange(len(texts)) + (tokens.starts - (tokens.lengths.cumsum() - tokens.lengths))[texts]
    return occurrences(texts, tokens.ids[places], (len(tokens.lengths), rows))


def partners(foreign: sparse.csr_array, english: sparse.csr_array) -> Partners:
    both = (foreign.T.tocsr() @ english).tocoo()
    counts = foreign.sum(0)
    dice = 2 * both.data / (counts[both.row] + english.sum(0)[both.col]) * both.data / (both.data + 0.7)
    order = np.flatnonzero(dice >= _WEAKEST)
    order = order[np.lexsort((both.col[order], -dice[order], both.row[order]))]
    own = both.row[order]
    rank = np.arange(len(own)) - own.searchsorted(own)
    best = rank < PARTNERS
    found = Partners(counts, np.zeros((len(counts), PARTNERS), np.int64), np.zeros((len(counts), PARTNERS), np.float32))
    found.rows[own[best], rank[best]] = both.col[order[best]]
    found.dice[own[best], rank[best]] = dice[order[best]]
    return found
