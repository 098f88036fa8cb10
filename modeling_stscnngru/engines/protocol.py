"""What every engine does."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..model.tokens import Tokens


class Engine(Protocol):
    chunk_pairs: int = 2048
    """How many pairs to give it at once."""
    folds_repeats: bool = True
    """Whether it pays to look for repeated texts in a chunk."""

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray, same: bool = True) -> np.ndarray:
        """(pairs, 7) for pairs of positions in `tokens`: the six bins and `same`, which may be skipped if unwanted."""

    def embed(self, tokens: Tokens) -> np.ndarray:
        """(texts, hidden_size) unit vectors."""

    def embed_into(self, tokens: Tokens, vectors: np.ndarray) -> None:
        """The same into whole rows of a float32 array."""
        vectors[:] = self.embed(tokens)

    def word_vectors(self, ids: np.ndarray) -> np.ndarray:
        """(n, t) ids, filled with zeros, give (n, t, vector_width)."""

    def each(self, work: Callable[[slice], None], count: int, to_a_pair: int = 1) -> None:
        """Run `work` on each chunk of `count` pairs, or of texts if there are 2 `to_a_pair`."""
        for chunk in even_slices(count, -(-count // (to_a_pair * self.chunk_pairs))):
            work(chunk)


def even_slices(count: int, parts: int) -> list[slice]:
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
