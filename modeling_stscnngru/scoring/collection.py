"""Texts made ready for many comparisons: tokenised once, with repeats folded."""

from collections.abc import Sequence

import numpy as np

from ..model.modeling import EMPTY, UNREADABLE
from ..text.tokens import Tokens
from .results import Scores
from .scorer import Scorer


class Collection:
    """Texts with the same tokens are one *item*, so a thousand copies cost what one does."""

    def __init__(self, scorer: Scorer, texts: Sequence[str]) -> None:
        self._engine = scorer.engine()
        step = 4 * self._engine.chunk_pairs
        parts = [scorer.read(texts[start : start + step], self._engine) for start in range(0, max(len(texts), 1), step)]
        ids, lengths = (np.concatenate([getattr(tokens, name) for tokens, _ in parts]) for name in ("ids", "lengths"))
        starts = np.cumsum(lengths) - lengths
        self.flags = np.concatenate([flags for _, flags in parts])

        self.item_of = np.full(len(texts), -1)
        """For each text; -1 if it is empty or unreadable, and so matches nothing."""
        seen: dict[bytes, int] = {}
        self.copies: list[list[int]] = []
        """The texts of each item, in order."""
        for text in np.flatnonzero((self.flags & (EMPTY | UNREADABLE)) == 0).tolist():
            item = self.item_of[text] = seen.setdefault(
                ids[starts[text] : starts[text] + lengths[text]].tobytes(), len(seen)
            )
            if item == len(self.copies):
                self.copies.append([])
            self.copies[item].append(text)
        firsts = [copies[0] for copies in self.copies]
        self._tokens = Tokens(ids, starts[firsts], lengths[firsts])
        self.vectors = np.empty((len(firsts), scorer.model.config.hidden_size), dtype=np.float32)
        for start in range(0, len(firsts), step):
            part = slice(start, start + step)
            self.vectors[part] = self._engine.embed(Tokens(ids, self._tokens.starts[part], self._tokens.lengths[part]))

    def score(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """The full scorer on pairs of items."""
        scores, size = np.empty(len(firsts), dtype=np.float32), self._engine.chunk_pairs

        def score_chunk(start: int) -> None:
            part = slice(start, start + size)
            scores[part] = Scores.expected(self._engine.probabilities(self._tokens, firsts[part], seconds[part]))

        self._engine.each(score_chunk, range(0, len(firsts), size))
        return scores
