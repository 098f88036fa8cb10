"""Tells a word that the model understands from one that it does not: only the first is near an English word."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from ...engines.numpy_engine import unit
from ...engines.runner import Runner
from .rules import frequencies
from .signs import TokenVectors

_COMMON_WORDS = 15_000
_AT_ONCE = 512


class Dictionary:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    @cached_property
    def _english(self) -> np.ndarray:
        common = list(islice(filter(str.isalpha, frequencies("en")), _COMMON_WORDS))
        ids = self._runner.told("en").read(common)[0].padded(np.arange(len(common)), 1)
        return unit(self._runner.engine.word_vectors(ids)[:, 0])

    def nearest(self, texts: Sequence[TokenVectors]) -> list[np.ndarray]:
        """For each token, its cosine with the nearest common word of English."""
        if not texts:
            return []
        units = np.concatenate([text.units for text in texts])
        # In a folder of format 1, an id can stand for several vectors.
        keys = np.concatenate([text.ids for text in texts]) + units[:, 0].astype(float) / 2
        _, firsts, slots = np.unique(keys, return_index=True, return_inverse=True)
        parts = np.array_split(units[firsts], len(firsts) // _AT_ONCE + 1)
        cosines = np.concatenate([(part @ self._english.T).max(1) for part in parts])[slots]
        return np.split(cosines, np.cumsum([len(text.ids) for text in texts])[:-1])
