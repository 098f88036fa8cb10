"""Texts made ready for many comparisons: tokenised, with repeats folded."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..memory import return_freed_memory
from ..model.settings import BINS, SAME
from ..model.tokens import CUT, Tokens
from . import facts
from .packing import PackedTokens
from .results import Scores
from .scorer import Scorer

_MOST_UNPACKED = 250_000
"""Texts. Tokens take several times the memory of their text, so those of more are packed."""


class Collection:
    """Texts that are read alike are one *item*, so a thousand copies cost what one does."""

    def __init__(self, scorer: Scorer, texts: Sequence[str], keys: np.ndarray | None = None) -> None:
        """Texts whose `keys` differ are never one item."""
        runner = self._runner = scorer.runner
        engine = runner.engine
        packs = len(texts) > _MOST_UNPACKED and bool(runner.reader and runner.library)
        parts = dict[int, Any]()
        self.flags = np.empty(len(texts), dtype=np.int8)
        identity, fact_keys = np.empty((2, len(texts)), dtype=np.int64)

        def read_chunk(chunk: slice) -> None:
            tokens, self.flags[chunk] = runner.read(texts[chunk])
            spelt = facts.spelt(runner, texts[chunk], tokens)
            beyond = facts.whole_text_keys(texts[chunk], self.flags[chunk] & CUT > 0)
            fact_keys[chunk] = facts.fact_keys(spelt) ^ beyond
            identity[chunk] = facts.token_keys(tokens) ^ fact_keys[chunk]
            parts[chunk.start] = PackedTokens.of(tokens) if packs else tokens.copied()

        engine.each(read_chunk, max(len(texts), 1), 2)
        identity ^= 0 if keys is None else keys
        usable = np.flatnonzero(self.flags & runner.settings.blank_flags == 0)
        _, firsts, slots = np.unique(identity[usable], return_index=True, return_inverse=True)
        self.item_of = np.full(len(texts), -1)
        """For each text; -1 if it has nothing to compare. Items are numbered by first appearance."""
        self.item_of[usable] = firsts.argsort().argsort()[slots]
        firsts = self.firsts = usable[np.sort(firsts)]
        """The first text of each item."""
        self.fact_keys = fact_keys[firsts]
        """For each item. Items whose keys differ never have the same facts."""
        self._held = (PackedTokens if packs else Tokens).joined([parts.pop(at) for at in sorted(parts)]).some(firsts)
        if packs:
            return_freed_memory()

    def __len__(self) -> int:
        return len(self.fact_keys)

    def _tokens(self, *sides: np.ndarray) -> tuple[Tokens, list[np.ndarray]]:
        """Those of some items, and the items' places among them."""
        if isinstance(self._held, Tokens):
            return self._held, list(sides)
        assert self._runner.library is not None
        items = np.concatenate(sides)
        is_new = np.diff(items, prepend=-1) != 0  # one item often stands against many
        return self._held.unpacked(items[is_new], self._runner.library), np.split(is_new.cumsum() - 1, len(sides))

    def embed(self, items: np.ndarray) -> np.ndarray:
        """The unit vectors of some items."""
        engine = self._runner.engine
        width = self._runner.settings.hidden_size
        vectors = np.empty((len(items), width), dtype=np.float32)

        def embed_chunk(chunk: slice) -> None:
            tokens, (places,) = self._tokens(items[chunk])
            engine.embed_into(tokens.some(places), vectors[chunk])

        engine.each(embed_chunk, len(items), 2)
        return vectors

    @cached_property
    def vectors(self) -> np.ndarray:
        """Of every item: half a gigabyte for a million."""
        return self.embed(np.arange(len(self)))

    @cached_property
    def copies(self) -> list[list[int]]:
        """The texts of each item, in order."""
        copies: list[list[int]] = [[] for _ in range(len(self))]
        for text, item in enumerate(self.item_of.tolist()):
            if item >= 0:
                copies[item].append(text)
        return copies

    def score(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return self._run(firsts, seconds, same=False)[0]

    def compare(self, firsts: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The full scorer on pairs of items: their scores, and `same`."""
        return self._run(firsts, seconds, same=True)

    def _run(self, firsts: np.ndarray, seconds: np.ndarray, *, same: bool) -> tuple[np.ndarray, np.ndarray]:
        engine = self._runner.engine
        scores, probabilities = np.empty((2, len(firsts)), dtype=np.float32)

        def score_chunk(part: slice) -> None:
            tokens, (ours, theirs) = self._tokens(firsts[part], seconds[part])
            outputs = engine.probabilities(tokens, ours, theirs, same)
            scores[part] = Scores.expected(outputs[:, :BINS])
            probabilities[part] = outputs[:, SAME]

        engine.each(score_chunk, len(firsts))
        return scores, probabilities

    @property
    def has_verdict(self) -> bool:
        return self._runner.settings.verdict_width > 0

    def same_facts(self, firsts: np.ndarray, seconds: np.ndarray, *, names: bool = True) -> np.ndarray:
        """For pairs of items, false if they differ in a number, code, date or sign, past the cut, or in `names`."""
        same = self.fact_keys[firsts] == self.fact_keys[seconds]
        pairs = np.flatnonzero(same & names & (self._runner.reader is not None))

        def compare_names(part: slice) -> None:
            tokens, (ours, theirs) = self._tokens(firsts[pairs[part]], seconds[pairs[part]])
            same[pairs[part]] = facts.same_names(self._runner, tokens, ours, theirs)

        self._runner.engine.each(compare_names, len(pairs))
        return same
