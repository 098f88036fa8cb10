"""Laying a model's weights out for the compiled loops, and running those on several threads."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from ...model.matching import WORD_FACTS
from ...model.modeling import StsCnnGruModel
from ...text.tokens import Tokens
from ..torch_engines import PlainEngine
from . import network
from .lanes import WIDTH
from .tokenizer import PieceTokenizer


def fits(model: StsCnnGruModel) -> bool:
    """Whether the model has the shape that the loops are written for."""
    config = model.config
    return (
        (model.device.type, model.dtype) == ("cpu", torch.float32)
        and config.kernels == config.gru_units == config.match_width == WIDTH
        and (config.windows, config.comparison) == ([1, 2, 3], "concatenate")
        and config.vector_width % WIDTH == config.head_width % WIDTH == 0
        and all((config.int8_vectors, config.unit_inputs, config.senses, not config.self_attention))
    )


def _floats(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    raw = np.zeros(math.prod(shape) + 16, dtype=np.float32)
    return raw[-raw.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


def _copy(tensor: torch.Tensor) -> np.ndarray:
    array = _floats(*tensor.shape)
    array[:] = tensor.detach().numpy()
    return array


@torch.no_grad()
def _lay_out(model: StsCnnGruModel) -> network.Weights:
    encoder, head, vectors = model.encoder, model.head, model.encoder.vectors
    gru, senses = encoder.gru, vectors.senses
    assert gru is not None and senses is not None and vectors.scale is not None and model.matcher is not None
    blocks: list[torch.Tensor] = []
    biases: list[torch.Tensor] = []
    for convolution in encoder.convolutions:
        parts = convolution.weight.split(gru.input_size, 1)
        blocks += parts
        biases += [convolution.bias, *[torch.zeros(WIDTH)] * (len(parts) - 1)]  # a window's first word carries the bias
    tokens, languages = senses.evidence.shape
    spare = WIDTH - head.bins.out_features
    return network.Weights(
        table=vectors.table.numpy(),
        scale=vectors.scale.numpy(),
        evidence=senses.evidence.numpy(),
        sense_keys=senses.keys.numpy(),
        first_sense=np.searchsorted(senses.keys.numpy(), np.arange(tokens + 1) * languages).astype(np.int32),
        projection=_copy(torch.cat([*blocks, gru.weight_ih_l0]).T),
        projection_bias=_copy(torch.cat([*biases, gru.bias_ih_l0])),
        recurrent=_copy(gru.weight_hh_l0.T),
        recurrent_bias=_copy(gru.bias_hh_l0),
        word=_copy(model.matcher.word.weight.T),
        word_bias=_copy(model.matcher.word.bias),
        hidden=_copy(head.hidden.weight.T),
        hidden_bias=_copy(head.hidden.bias),
        bins=_copy(torch.nn.functional.pad(head.bins.weight.T, (0, spare))),
        bins_bias=_copy(torch.nn.functional.pad(head.bins.bias, (0, spare), value=-1e4)),
    )


def _signature(model: StsCnnGruModel) -> list[object]:
    """Differs after any training step or load: the small weights by value, the large tables by place and version."""
    weights = [
        each.detach().numpy().tobytes() for each in model.parameters() if each.is_cpu and each.dtype == torch.float32
    ]
    tables = [(each.data_ptr(), each.is_inference() or each._version) for each in model.buffers()]
    return [model.config.max_tokens, *weights, *tables]


class FusedEngine(PlainEngine):
    chunk_pairs = 2048
    folds_repeats = False  # finding them would cost as much as it saves

    def __init__(self, model: StsCnnGruModel, tokenizer: Tokenizer) -> None:
        super().__init__(model, tokenizer)
        self._signature, self._weights = _signature(model), _lay_out(model)
        self._pieces = PieceTokenizer.imitating(tokenizer)
        self._lock, self._local = threading.Lock(), threading.local()
        rows = len(self._weights.table)
        # The system gives these arrays memory only as words are met.
        self._memo = network.Memo(
            np.zeros(rows, np.int32),
            np.ones(1, np.int32),
            _floats(rows + 1, network.PROJECTED),
            _floats(rows + 1),
            _floats(rows + 1),
        )

    @staticmethod
    def is_ready() -> bool:
        cache = network.score_pairs.stats.cache_path
        return bool(network.score_pairs.signatures or (cache and any(Path(cache).glob("network.score_pairs*.nbc"))))

    def serves(self, model: StsCnnGruModel, tokenizer: Tokenizer) -> bool:
        return super().serves(model, tokenizer) and _signature(model) == self._signature

    def each(self, work: Callable[[int], None], starts: range) -> None:
        """The loops release the GIL, so chunks run side by side, on as many threads as torch is set to use."""
        threads = min(len(starts), torch.get_num_threads())
        if threads < 2:
            return super().each(work, starts)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, starts))

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return (self._pieces and self._pieces.tokenize(texts, self.max_tokens)) or super().tokenize(texts)

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        texts = np.empty(2 * len(firsts), dtype=np.int64)
        texts[::2], texts[1::2] = firsts, seconds
        rows, ends = self._rows(tokens, texts)
        first, second, scratch = self._workspace()
        with self._lock:
            network.project_new(self._weights, self._memo, rows, scratch.small)
        result = np.zeros((len(firsts), 6), dtype=np.float32)
        network.score_pairs(self._weights, self._memo, rows, ends, first, second, scratch, result)
        return result

    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.empty((len(tokens.lengths), self._weights.table.shape[1]), dtype=np.float32)
        network.sum_vectors(self._weights, *self._rows(tokens, np.arange(len(result))), result)
        return result

    def _rows(self, tokens: Tokens, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts, lengths = tokens.starts[texts], np.minimum(tokens.lengths[texts], self.max_tokens)
        ends = np.zeros(len(texts) + 1, dtype=np.int64)
        lengths.cumsum(out=ends[1:])
        rows = np.empty(ends[-1], dtype=np.int32)
        network.choose_rows(self._weights, tokens.ids, starts, lengths, rows)
        return rows, ends

    def _workspace(self) -> tuple[network.Sentence, network.Sentence, network.Scratch]:
        """This thread's own arrays. Each has room to write a whole `Lanes` past the last word."""
        if not hasattr(self._local, "arrays"):
            size, width = self.max_tokens + WIDTH + 16, self._weights.table.shape[1]
            shapes = [
                (size * width,),
                (size,),
                (size * WIDTH,),
                (size * WIDTH,),
                (network.SENTENCE,),
                (2,),
                (size, size),
                (network.SIDE,),
            ]
            sentences = [network.Sentence(*(_floats(*shape) for shape in shapes)) for _ in range(2)]
            shapes = [(size,), (size, WORD_FACTS + WIDTH), (size,), (size,), (width,), (network.FEATURES,)]
            self._local.arrays = (*sentences, network.Scratch(*(_floats(*shape) for shape in shapes)))
        return self._local.arrays
