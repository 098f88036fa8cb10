"""Running the compiled loops, on several threads."""

import itertools
import os
import threading
from collections.abc import Callable

import numpy as np

from ...model.settings import BINS, OUTPUTS, SAME, ModelSettings
from ...model.tokens import Tokens
from ...storage import Arrays
from ..numpy_engine import NumpyEngine
from ..threads import in_threads
from .library import Library
from .records import WIDTH, WORDS
from .weights import lay_out
from .workspace import BLOCK_TOKENS, Block, Matching, Memo, PairBlock, TextRows

_WORTH_A_THREAD = 256
"""Pairs."""
_MOST_WORDS = 100_000
"""The memo takes 1.5 KB for each. Further words, the rarer ones as a rule, are projected whenever they are met."""
_MOST_MISSED = 1_000_000
"""The memo then starts again, in case the texts have changed their language."""
_BLOCKS = 16
_BRIEF_TOKENS = 8192
Workspace = tuple[Block, Matching, PairBlock]
_locks = {"memo": threading.Lock()}
if hasattr(os, "register_at_fork"):  # the thread that holds the lock does not exist in a child
    os.register_at_fork(after_in_child=lambda: _locks.update(memo=threading.Lock()))


class CompiledEngine(NumpyEngine):
    folds_repeats = False  # finding them would cost as much as it saves

    def __init__(self, settings: ModelSettings, weights: Arrays, library: Library) -> None:
        super().__init__(settings, weights)
        self._run = library.run
        self._laid_out = lay_out(settings, weights)
        self._idle: list[Workspace] = []
        self._numbers = itertools.count()
        self._block_words = BLOCK_TOKENS + 2 * settings.max_tokens + WIDTH
        """A block may overflow by a pair, and lanes reach past its last word."""
        self._memo = self._new_memo(0, 0)

    @staticmethod
    def fits(s: ModelSettings) -> bool:
        """Whether the layers have the sizes that the loops are written for."""
        whole_lanes = s.vector_width % WIDTH == s.head_width % WIDTH == s.verdict_width % WIDTH == 0
        whole_lanes &= not s.senses or len(s.languages) <= WORDS
        return whole_lanes and s.kernels == s.gru_units == s.match_width == WIDTH and s.windows == [1, 2, 3]

    def each(self, work: Callable[[slice], None], count: int, to_a_pair: int = 1) -> None:
        in_threads(work, count, to_a_pair * _WORTH_A_THREAD, to_a_pair * self.chunk_pairs)

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray, same: bool = True) -> np.ndarray:
        space = self._workspace()
        memo, texts = self._texts(tokens, np.array([firsts, seconds]).ravel("F"), space[0])
        result = np.empty((len(firsts), OUTPUTS), dtype=np.float32)
        judges = same and self.settings.verdict_width > 0
        self._run("score_pairs", self._laid_out, memo, texts, *space, judges, result)
        self._idle.append(space)
        if not judges:
            result[:, SAME] = result[:, BINS - 1]
        return result

    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.empty((len(tokens.lengths), self.settings.vector_width), dtype=np.float32)
        self.embed_into(tokens, result)
        return result

    def embed_into(self, tokens: Tokens, vectors: np.ndarray) -> None:
        assert vectors.shape == (len(tokens.lengths), self.settings.vector_width) and vectors.flags.c_contiguous
        space = self._workspace()
        memo, texts = self._texts(tokens, slice(None), space[0])
        self._run("embed_texts", self._laid_out, memo, texts, space[0], vectors)
        self._idle.append(space)

    def _texts(self, tokens: Tokens, order: np.ndarray | slice, block: Block) -> tuple[Memo, TextRows]:
        starts = tokens.starts[order]
        lengths = np.minimum(tokens.lengths[order], self.settings.max_tokens)
        ends = np.empty(len(starts) + 1, dtype=np.int64)
        ends[0] = 0
        lengths.cumsum(out=ends[1:])
        marks = () if tokens.marks is None else tokens.marks
        texts = TextRows(len(starts), tokens.ids, np.empty(ends[-1], dtype=np.int32), ends, marks, starts)
        brief = len(texts.rows) < _BRIEF_TOKENS
        self._run("choose_rows", self._laid_out, texts, block, brief=brief)
        with _locks["memo"]:
            needed = min(int(self._memo.used[0]) + len(texts.rows), _MOST_WORDS)
            if needed > self._memo.room or block.number >= self._memo.blocks or self._memo.missed[0] > _MOST_MISSED:
                self._memo = self._new_memo(min(4 * needed, _MOST_WORDS), block.number)  # running calls keep the old
            memo = self._memo
            self._run("project_new", self._laid_out, memo, texts, block, brief=brief)
        return memo, texts

    def _new_memo(self, room: int, block: int) -> Memo:
        rows, width = self._laid_out.table.shape
        return Memo.empty(rows, width, room, max(_BLOCKS, 2 * block + 1), self._block_words)

    def _workspace(self) -> Workspace:
        """Arrays that no other call is using."""
        try:
            return self._idle.pop()
        except IndexError:
            s = self.settings
            return (
                Block.empty(next(self._numbers), self._block_words, s.vector_width),
                Matching.empty(self._block_words, s.max_tokens, s.vector_width),
                PairBlock.empty(s.head_width, s.verdict_width),
            )
