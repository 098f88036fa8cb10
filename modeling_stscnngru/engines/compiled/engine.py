"""Running the compiled loops, on several threads."""

import os
import sys
import threading
from collections.abc import Callable

import numpy as np

from ...model.settings import BINS, OUTPUTS, SAME, ModelSettings
from ...model.tokens import Tokens
from ...storage import Arrays
from ..numpy_engine import NumpyEngine
from ..protocol import even_slices
from .library import Library
from .records import WIDTH, WORDS
from .weights import lay_out
from .workspace import BLOCK_TOKENS, Block, Matching, Memo, PairBlock, TextRows

_WORTH_A_THREAD = 256
"""Pairs."""
_MOST_WORDS = 100_000
"""The memo takes 1.4 KB for each, and starts again once it has more. One language seldom brings so many."""
Workspace = tuple[Block, Matching, PairBlock]
_locks = {"memo": threading.Lock()}
if hasattr(os, "register_at_fork"):  # the thread that holds the lock does not exist in a child
    os.register_at_fork(after_in_child=lambda: _locks.update(memo=threading.Lock()))


def thread_count() -> int:
    """As torch is set, if the program uses it; or else as OMP_NUM_THREADS says; or else one for each usable CPU."""
    if count := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return count()
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(stated)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CompiledEngine(NumpyEngine):
    folds_repeats = False  # finding them would cost as much as it saves

    def __init__(self, settings: ModelSettings, weights: Arrays, library: Library) -> None:
        super().__init__(settings, weights)
        self._run = library.run
        self._laid_out = lay_out(settings, weights, library.target.panel_width)
        self._idle: list[Workspace] = []
        self._memo = Memo.empty(len(self._laid_out.table), settings.vector_width, 0)

    @staticmethod
    def fits(s: ModelSettings) -> bool:
        """Whether the layers have the sizes that the loops are written for."""
        whole_lanes = s.vector_width % WIDTH == s.head_width % WIDTH == s.verdict_width % WIDTH == 0
        whole_lanes &= not s.senses or len(s.languages) <= WORDS
        return whole_lanes and s.kernels == s.gru_units == s.match_width == WIDTH and s.windows == [1, 2, 3]

    def each(self, work: Callable[[slice], None], count: int, to_a_pair: int = 1) -> None:
        """The loops release the GIL, so chunks run side by side. Every thread gets as many."""
        if count < 2 * to_a_pair * _WORTH_A_THREAD or thread_count() < 2:
            return super().each(work, count, to_a_pair)
        from concurrent.futures import ThreadPoolExecutor

        threads = min(thread_count(), count // (to_a_pair * _WORTH_A_THREAD))
        rounds = -(-count // (threads * to_a_pair * self.chunk_pairs))
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, even_slices(count, threads * rounds)))

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray, same: bool = True) -> np.ndarray:
        space = self._workspace()
        memo, texts = self._texts(tokens, np.stack([firsts, seconds], 1).ravel(), space[0])
        result = np.zeros((len(firsts), OUTPUTS), dtype=np.float32)
        judges = same and self.settings.verdict_width > 0
        self._run("score_pairs", self._laid_out, memo, texts, *space, judges, result)
        self._idle.append(space)
        if not judges:
            result[:, SAME] = result[:, BINS - 1]
        return result

    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.empty((len(tokens.lengths), self.settings.vector_width), dtype=np.float32)
        space = self._workspace()
        memo, texts = self._texts(tokens, np.arange(len(result)), space[0])
        self._run("embed_texts", self._laid_out, memo, texts, space[0], result)
        self._idle.append(space)
        return result

    def _texts(self, tokens: Tokens, order: np.ndarray, block: Block) -> tuple[Memo, TextRows]:
        starts = tokens.starts[order]
        lengths = np.minimum(tokens.lengths[order], self.settings.max_tokens)
        ends = np.zeros(len(order) + 1, dtype=np.int64)
        lengths.cumsum(out=ends[1:])
        marks = () if tokens.marks is None else tokens.marks
        texts = TextRows(len(order), tokens.ids, np.empty(ends[-1], dtype=np.int32), ends, marks, starts)
        brief = len(order) < 2 * _WORTH_A_THREAD
        self._run("choose_rows", self._laid_out, texts, block, brief=brief)
        with _locks["memo"]:
            rows, width = self._laid_out.table.shape
            used = int(self._memo.used[0])
            needed = used + len(texts.rows)
            if used > _MOST_WORDS or min(needed, rows) > self._memo.room:
                self._memo = Memo.empty(rows, width, min(4 * needed, rows))  # running calls keep the old one
            memo = self._memo
            self._run("project_new", self._laid_out, memo, texts, block, brief=brief)
        return memo, texts

    def _workspace(self) -> Workspace:
        """Arrays that no other call is using. A block may overflow by a pair, and lanes reach past its last word."""
        try:
            return self._idle.pop()
        except IndexError:
            s = self.settings
            words = BLOCK_TOKENS + 2 * s.max_tokens + WIDTH
            return (
                Block.empty(words, s.vector_width),
                Matching.empty(words, s.max_tokens, s.vector_width),
                PairBlock.empty(s.head_width, s.verdict_width),
            )
