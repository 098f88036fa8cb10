"""A classifier of texts, learnt from labelled examples: kernel ridge regression on meaning and wording together.

The regression is solved among each query's nearest examples, which is as accurate as one over all of them, and
takes any number. Its output falls to 0 away from the examples, so it can tell a query of an unknown kind.
Saved indexes hold the hashes of `_terms` and sums of `_weights`, so any change to them needs a new index format.
"""

import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from ..ragged import Buckets, run_starts
from .neighbours import Neighbours
from .word_means import WordMeans

NEIGHBOURS = 128
_WORD, _PAIR, _RUN = range(3)
"""The kinds of term, in the two lowest bits of its hash."""
_KIND_WEIGHTS = np.array([1, 0.5, 0.5], np.float32)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RIDGE = 0.2
_MANY_EXAMPLES = 300
_PRIOR_EXAMPLES = 20
"""A label's rate of a term is drawn to the overall rate, as by this many more examples."""
_CELLS = 1 << 22
_EXAMPLES_AT_ONCE = 16_384


class Guess(NamedTuple):
    """The likeliest label for a query, and the signs of whether it is right."""

    row: int
    """Of the label's closest example."""
    fit: float
    """The regression's output for the label: about 1 among its examples."""
    rival: float
    """The same for the next label."""
    evidence: float
    """The log of how much likelier the query's terms are in this label's examples than in all."""
    familiar: float
    """From 0, if the examples have few of the query's words, as in another language, to 1."""
    examples: int
    """That have the label."""


def label_key(label: Any) -> str:
    """By which labels are compared; empty for a gap."""
    return "" if label is None or (isinstance(label, float) and math.isnan(label)) else str(label).strip()


def _hashed(term: str, kind: int) -> int:
    return xxh3_64_intdigest(term.encode(errors="replace")) >> 3 << 2 | kind


@lru_cache(1 << 14)
def _word_terms(word: str) -> tuple[int, ...]:
    marked = f"<{word[:40]}>"
    return _hashed(word, _WORD), *(_hashed(marked[at : at + 4], _RUN) for at in range(len(marked) - 3))


def _terms(texts: Sequence[str]) -> Iterator[set[int]]:
    """Words, pairs of words, and runs of four characters. In a script without spaces, a character is a word."""
    import regex

    find = regex.compile(rf"(?V1)[{_UNSPACED}]|[\w--[{_UNSPACED}]]+").findall
    for text in texts:
        words = find(unicodedata.normalize("NFKC", text).casefold())
        pairs = (_hashed(f"{first} {second}", _PAIR) for first, second in pairwise(["", *words, ""]))
        yield {*pairs, *chain.from_iterable(map(_word_terms, words))}


def _weights(keys: np.ndarray, holders: np.ndarray, examples: int) -> np.ndarray:
    """The root of IDF, by the kind of term. Common words such as "when" and "how" often tell two labels apart."""
    return (_KIND_WEIGHTS[keys & 3] * np.sqrt(np.log((1 + examples) / (1 + holders)) + 1)).astype(np.float32)


def _by_meaning(of_vectors: np.ndarray, of_means: np.ndarray, examples: int) -> np.ndarray:
    """The kernel's part for the cosines of `encode()` and of `WordMeans`.

    Any two questions share small words, so it takes many examples to learn which of those matter.
    """
    trust = examples / (examples + _MANY_EXAMPLES)
    return (1 - 0.4 * trust) * np.exp(4 * (of_vectors - 1)) + trust * np.exp(3 * (of_means - 1))


class Classifier(NamedTuple):
    """Rows with one text and one label are one *example*. Every field is an array, as an index saves it."""

    rows: np.ndarray
    """The first row of each example."""
    labels: np.ndarray
    """Numbered from 0."""
    copies: np.ndarray
    codes: np.ndarray
    scales: np.ndarray
    """With `codes`, the examples' vectors."""
    lengths: np.ndarray
    """Of each example's vector of term weights."""
    keys: np.ndarray
    """The terms' hashes, sorted."""
    term_starts: np.ndarray
    terms: np.ndarray
    """Of each example, as places in `keys`."""
    holder_starts: np.ndarray
    holders: np.ndarray
    """The examples that hold each term."""

    @classmethod
    def learn(
        cls, texts: Sequence[str], labels: Sequence[Any], item_of: np.ndarray, embed: Callable[[np.ndarray], np.ndarray]
    ) -> "Classifier":
        """`embed` gives the vectors of items. A row with no label, or whose item is -1, is no example."""
        from ..tables.cells import SHEET_ERRORS

        numbers: dict[str, int] = {}
        same: dict[tuple[str, int], list[int]] = {}
        for row, (text, key, item) in enumerate(zip(texts, map(label_key, labels), item_of.tolist(), strict=True)):
            if key and item >= 0 and key not in SHEET_ERRORS:
                same.setdefault((text, numbers.setdefault(key, len(numbers))), []).append(row)
        rows = np.array([each[0] for each in same.values()], np.int64)
        hashes = [np.fromiter(each, np.int64, len(each)) for each in _terms([text for text, _ in same])]
        sizes = np.fromiter(map(len, hashes), np.int64)
        keys, terms = np.unique(np.concatenate([rows[:0], *hashes]), return_inverse=True)
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), sizes)
        holding = Buckets.of(terms)
        squares = np.bincount(owners, _weights(keys, holding.sizes, len(rows))[terms] ** 2)
        vectors = Neighbours.of(embed, item_of[rows])
        return cls(
            rows,
            np.array([label for _, label in same], np.int32),
            np.fromiter(map(len, same.values()), np.int32),
            vectors.codes,
            vectors.scales,
            np.sqrt(squares, dtype=np.float32),
            keys,
            np.append(0, np.cumsum(sizes)),
            terms.astype(np.int32),
            holding.starts,
            owners[holding.members],
        )

    def guesses(
        self, texts: Sequence[str], vectors: np.ndarray, means: WordMeans, neighbours: int = NEIGHBOURS
    ) -> Iterator[Guess]:
        """There must be an example."""
        step = max(1, _CELLS // len(self.rows))
        parts = [slice(start, start + _EXAMPLES_AT_ONCE) for start in range(0, len(self.rows), _EXAMPLES_AT_ONCE)]
        for start in range(0, len(texts), step):
            block = vectors[start : start + step]
            cosines = np.hstack([block @ self._vectors(part).T for part in parts])
            part = texts[start : start + step]
            for terms, row, mean in zip(_terms(part), cosines, means.of_texts(part), strict=True):
                yield self._guess(np.fromiter(terms, np.int64), row, mean, means, neighbours)

    def _vectors(self, examples: np.ndarray | slice) -> np.ndarray:
        return self.codes[examples] * self.scales[examples, None]

    def _guess(
        self, keys: np.ndarray, cosines: np.ndarray, mean: np.ndarray, means: WordMeans, neighbours: int
    ) -> Guess:
        total = len(self.rows)
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        seen = np.flatnonzero(self.keys[places] == keys)
        sources, holders = Buckets(self.holder_starts, self.holders).expand(places[seen])
        sources = seen[sources]
        counts = np.bincount(sources, minlength=len(keys))
        weights = _weights(keys, counts, total)
        shared = np.bincount(holders, weights[sources] ** 2, total) / (self.lengths * np.linalg.norm(weights))
        is_word = keys & 3 == _WORD
        familiar = float(np.clip(2 * np.count_nonzero(counts[is_word]) / max(is_word.sum(), 1) - 0.5, 0, 1))

        closeness = cosines + familiar * shared
        near = np.argpartition(-closeness, min(neighbours, total) - 1)[:neighbours]
        vectors = self._vectors(near)
        words = means.of_rows(self.rows[near])
        kernel = _by_meaning(vectors @ vectors.T, words @ words.T, total) + familiar * self._shared_among(near)
        kernel += np.diag(_RIDGE / self.copies[near])
        shares = np.linalg.solve(kernel, _by_meaning(cosines[near], words @ mean, total) + familiar * shared[near])
        labels, slots = np.unique(self.labels[near], return_inverse=True)
        fits = np.bincount(slots, shares)
        best = (fits > fits.max() - 1e-5).argmax()  # the earlier label wins a tie, whatever the rounding
        own = near[slots == best]

        size = int(np.count_nonzero(self.labels == labels[best]))
        inside = np.bincount(sources[self.labels[holders] == labels[best]], minlength=len(keys))
        overall = (counts + 0.2) / total
        ratios = np.log((inside / overall + _PRIOR_EXAMPLES) / (size + _PRIOR_EXAMPLES))
        evidence = float(ratios @ _KIND_WEIGHTS[keys & 3] ** (1 + (keys & 3 == _RUN)))
        row = int(self.rows[own[closeness[own].argmax()]])
        return Guess(row, float(fits[best]), float(np.delete(fits, best).max(initial=0)), evidence, familiar, size)

    def _shared_among(self, examples: np.ndarray) -> np.ndarray:
        """The cosines of their vectors of term weights."""
        owners, terms = Buckets(self.term_starts, self.terms).expand(examples)
        order = np.argsort(terms)
        starts = run_starts(terms[order])
        sizes = np.diff(starts, append=len(order))
        order = order[np.repeat(sizes > 1, sizes)]  # most terms are in one example, and add only to the diagonal
        sizes = sizes[sizes > 1]
        owners = owners[order]
        terms = terms[order]
        weights = _weights(self.keys[terms], self.holder_starts[terms + 1] - self.holder_starts[terms], len(self.rows))
        dense = np.zeros((len(examples), len(sizes)), np.float32)
        dense[owners, np.repeat(np.arange(len(sizes)), sizes)] = weights / self.lengths[examples[owners]]
        cosines = dense @ dense.T
        np.fill_diagonal(cosines, 1)
        return cosines
