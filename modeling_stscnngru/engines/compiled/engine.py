"""Laying a model's weights out for the compiled loops, and running those on several threads."""

import math
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...model.reading import MARKS
from ...model.settings import BINS, ModelSettings
from ...model.tokens import Tokens
from ...storage import Arrays
from ..numpy_engine import NumpyEngine
from . import encoder, network
from .lanes import WIDTH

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


def _floats(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    raw = np.zeros(math.prod(shape) + 16, dtype=np.float32)
    return raw[-raw.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


def _aligned(values: np.ndarray) -> np.ndarray:
    array = _floats(*values.shape)
    array[:] = values
    return array


def _fixed(array: np.ndarray) -> np.ndarray:
    """Numba would compile again for an array that can be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def _lay_out(s: ModelSettings, w: Arrays) -> encoder.Weights:
    blocks, biases = [], []
    for k, window in enumerate(s.windows):  # a window's first word carries the bias
        blocks += np.split(w[f"encoder.convolutions.{k}.weight"], window, 1)
        biases += [w[f"encoder.convolutions.{k}.bias"], np.zeros((window - 1) * WIDTH)]
    keys, spare = w["encoder.vectors.senses.keys"], WIDTH - BINS
    # Without these layers, zeros give each word its own weight and shift nothing.
    gate = np.append(w["encoder.gate.weight"], w["encoder.gate.bias"]) if s.in_context else np.zeros(2 * WIDTH + 1)
    shift = w["encoder.shift.weight"].T if s.in_context else np.zeros((2 * WIDTH, s.vector_width))
    return encoder.Weights(
        table=_fixed(w["encoder.vectors.table"]),
        scale=_fixed(w["encoder.vectors.scale"]),
        evidence=_fixed(w["encoder.vectors.senses.evidence"]),
        sense_keys=_fixed(keys),
        first_sense=np.searchsorted(keys, np.arange(s.vocab_size + 1) * len(s.languages)).astype(np.int32),
        projection=_aligned(np.concatenate([*blocks, w["encoder.gru.weight_ih_l0"]]).T),
        projection_bias=_aligned(np.concatenate([*biases, w["encoder.gru.bias_ih_l0"]])),
        recurrent=_aligned(w["encoder.gru.weight_hh_l0"].T),
        recurrent_bias=_aligned(w["encoder.gru.bias_hh_l0"]),
        gate=_aligned(gate),
        shift=_aligned(shift),
        word=_aligned(w["matcher.word.weight"].T),
        word_bias=_aligned(w["matcher.word.bias"]),
        hidden=_aligned(w["head.hidden.weight"].T),
        hidden_bias=_aligned(w["head.hidden.bias"]),
        bins=_aligned(np.pad(w["head.bins.weight"].T, ((0, 0), (0, spare)))),
        bins_bias=_aligned(np.pad(w["head.bins.bias"], (0, spare), constant_values=-1e4)),
    )


class CompiledEngine(NumpyEngine):
    folds_repeats = False  # finding them would cost as much as it saves

    def __init__(self, settings: ModelSettings, weights: Arrays) -> None:
        super().__init__(settings, weights)
        self._laid_out, self._local = _lay_out(settings, weights), threading.local()
        rows = len(self._laid_out.table)
        # The system gives these arrays memory only as words are met.
        floats = _floats(rows + 1, encoder.PROJECTED), _floats(rows + 1), _floats(rows + 1)
        self._memo = encoder.Memo(np.zeros(rows, np.int32), np.ones(1, np.int32), *floats)

    @staticmethod
    def fits(s: ModelSettings) -> bool:
        """Whether the layers have the sizes that the loops are written for."""
        whole_lanes = s.vector_width % WIDTH == s.head_width % WIDTH == 0
        return whole_lanes and s.kernels == s.gru_units == s.match_width == WIDTH and s.windows == [1, 2, 3]

    def each(self, work: Callable[[int], None], starts: range) -> None:
        """The loops release the GIL, so chunks run side by side."""
        if len(starts) < 2 or (threads := min(len(starts), thread_count())) < 2:
            return super().each(work, starts)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, starts))

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        order = np.empty(2 * len(firsts), dtype=np.int64)
        order[::2], order[1::2] = firsts, seconds
        result = np.zeros((len(firsts), BINS), dtype=np.float32)
        network.score_pairs(self._laid_out, self._memo, self._texts(tokens, order), *self._workspace(), result)
        return result

    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.zeros((len(tokens.lengths), self.settings.vector_width), dtype=np.float32)
        texts = self._texts(tokens, np.arange(len(result)))
        encoder.embed_texts(self._laid_out, self._memo, texts, self._workspace()[0], result)
        return result

    def _texts(self, tokens: Tokens, order: np.ndarray) -> encoder.Texts:
        starts, lengths = tokens.starts[order], np.minimum(tokens.lengths[order], self.settings.max_tokens)
        ends = np.zeros(len(order) + 1, dtype=np.int64)
        lengths.cumsum(out=ends[1:])
        rows = np.empty(ends[-1], dtype=np.int32)
        encoder.choose_rows(self._laid_out, tokens.ids, starts, lengths, rows)
        with _locks["memo"]:
            encoder.project_new(self._laid_out, self._memo, rows, self._workspace()[2].small)
        marks = np.zeros((0, MARKS), dtype=np.int32) if tokens.marks is None else tokens.marks
        return encoder.Texts(rows, ends, marks, starts)

    def _workspace(self) -> tuple[encoder.Sentence, encoder.Sentence, network.Scratch]:
        """This thread's own arrays. Each has room to write a whole `Lanes` past the last word."""
        if not hasattr(self._local, "arrays"):
            size, width = self.settings.max_tokens + WIDTH + 16, self.settings.vector_width
            a, b = (
                encoder.Sentence(
                    units=_floats(size * width),
                    weight=_floats(size),
                    local=_floats(size * WIDTH),
                    states=_floats(size * WIDTH),
                    pooled_layers=_floats(encoder.SENTENCE),
                    context=_floats(2 * WIDTH),
                    vector=_floats(width),
                    sums=_floats(2),
                    own=_floats(size * WIDTH),
                    marks=_floats(MARKS, size).view(np.int32),
                    letters=_floats(2, size),
                    similarity=_floats(size, size),
                    pooled=_floats(network.SIDE),
                )
                for _ in range(2)
            )
            shapes = [(size,), (size, network.FACTS), (size,), (size,), (width,), (network.FEATURES,)]
            self._local.arrays = a, b, network.Scratch(*(_floats(*shape) for shape in shapes))
        return self._local.arrays
