"""The tokens of very many texts in under half of their usual memory: each distinct word is held once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..engines.compiled.library import Library
from ..engines.compiled.workspace import Packed
from ..model.marks import AHEAD, BEHIND, KEY, KIND, MARKS
from ..model.tokens import Tokens

_LINKS = slice(AHEAD, BEHIND + 1)
"""The marks that depend on a token's neighbours. A word has its id in place of the first."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _distinct(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct words, and each given one's place among them."""
    ids, keys, kinds = (words[:, mark].astype(np.uint64) for mark in (AHEAD, KEY, KIND))
    hashes, places = np.unique((keys << 32 | kinds) ^ ids * _MIXER, return_inverse=True)
    chosen = np.empty(len(hashes), np.int64)
    chosen[places] = np.arange(len(places))
    return words.take(chosen, 0), places.astype(np.int32)


class PackedTokens(NamedTuple):
    words: np.ndarray
    """The marks of each distinct one."""
    places: np.ndarray
    """Each token's word."""
    links: np.ndarray
    """Each token's `_LINKS`."""
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens) -> "PackedTokens":
        assert tokens.marks is not None
        words = tokens.marks.copy()
        words[:, AHEAD] = tokens.ids
        return cls(*_distinct(words), tokens.marks[:, _LINKS].copy(), tokens.starts, tokens.lengths)

    @classmethod
    def joined(cls, parts: Sequence["PackedTokens"]) -> "PackedTokens":
        words, moves = _distinct(np.concatenate([part.words for part in parts]))
        moved = np.split(moves, np.cumsum([len(part.words) for part in parts])[:-1])
        places = np.concatenate([move[part.places] for move, part in zip(moved, parts, strict=True)])
        links = np.concatenate([part.links for part in parts])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(words, places, links, np.cumsum(lengths) - lengths, lengths)

    def some(self, texts: np.ndarray) -> "PackedTokens":
        return self._replace(starts=self.starts[texts], lengths=self.lengths[texts])

    def unpacked(self, texts: np.ndarray, library: Library) -> Tokens:
        lengths = self.lengths[texts]
        marks = np.empty((lengths.sum(), MARKS), np.int32)
        ids = np.empty(len(marks), np.int32)
        packed = Packed(self.words, self.places, self.links)
        library.run("unpack", packed, self.starts[texts], lengths, len(texts), ids, marks)
        return Tokens.in_turn(ids, lengths, marks)
