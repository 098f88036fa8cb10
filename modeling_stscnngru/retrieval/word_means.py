"""The plain mean of a text's word vectors. `encode()` all but drops small words such as "when" and "my"."""

from collections.abc import Callable, Sequence

import numpy as np

from ..engines.numpy_engine import unit
from ..scoring.scorer import Scorer
from ..text.batches import by_length
from ..text.passages import longer_than

_BATCH_TOKENS = 4096


class WordMeans:
    """Unit vectors, and zeros for a long text. Those of a collection's rows are made when first asked for."""

    def __init__(self, scorer: Scorer, texts_of: Callable[[list[int]], Sequence[str]]) -> None:
        self._runner = scorer.runner
        self._texts_of = texts_of
        self._known: dict[int, np.ndarray] = {}

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        runner = self._runner
        tokens = runner.read(["" if long else text for text, long in zip(texts, longer_than(texts), strict=True)])[0]
        sums = np.empty((len(texts), runner.settings.vector_width), np.float32)
        for batch in by_length(tokens.lengths, _BATCH_TOKENS):
            ids = tokens.padded(batch)
            sums[batch] = np.einsum("nt,ntd->nd", ids > 0, unit(runner.engine.word_vectors(ids)))
        return unit(sums)

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        if new := [row for row in rows.tolist() if row not in self._known]:
            self._known.update(zip(new, self.of_texts(self._texts_of(new)), strict=True))
        return np.array([self._known[row] for row in rows.tolist()])
