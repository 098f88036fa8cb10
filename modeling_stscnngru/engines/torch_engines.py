"""The engines that need torch: for the paper's presets, for GPUs and for unusual shapes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..model.modeling import StsCnnGruModel
from ..model.settings import OUTPUTS
from ..model.tokens import Tokens
from ..text.batches import by_length
from .numpy_engine import fits
from .protocol import Engine

_BATCH_TOKENS = 8192


def torch_engine(model: StsCnnGruModel) -> Engine | None:
    """None for a model that runs faster without torch."""
    settings = model.config.settings
    if fits(settings) and (model.device.type, model.dtype) == ("cpu", torch.float32):
        return None
    return PlainEngine(model) if settings.match_width or settings.senses or settings.lookups else PackedEngine(model)


class PlainEngine(Engine):
    """The model's own `forward`, on batches of like length. It serves any shape on any device."""

    chunk_pairs = 4096

    def __init__(self, model: StsCnnGruModel) -> None:
        self.model = model
        self.max_tokens = model.config.max_tokens

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.model.device)

    def _forward(self, tokens: Tokens, *sides: np.ndarray) -> Any:
        return self.model(**{name: self._tensor(array) for name, array in tokens.inputs(*sides).items()})

    @torch.inference_mode()
    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray, same: bool = True) -> np.ndarray:
        result = np.empty((len(firsts), OUTPUTS), dtype=np.float32)
        for batch in by_length(np.maximum(tokens.lengths[firsts], tokens.lengths[seconds]), _BATCH_TOKENS // 2):
            output = self._forward(tokens, firsts[batch], seconds[batch])
            result[batch] = torch.column_stack([output.probabilities, output.same]).float().cpu().numpy()
        return result

    @torch.inference_mode()
    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.empty((len(tokens.lengths), self.model.config.hidden_size), dtype=np.float32)
        for batch in by_length(tokens.lengths, _BATCH_TOKENS):
            result[batch] = self._forward(tokens, batch).last_hidden_state[:, 0].float().cpu().numpy()
        return result

    @torch.inference_mode()
    def word_vectors(self, ids: np.ndarray) -> np.ndarray:
        return self.model.encoder.vectors(self._tensor(ids)).float().cpu().numpy()


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, through oneDNN where that is built in: torch's default library is slower on AMD processors.

    The operation is private to torch, so a test holds it to `F.linear`.
    """
    if len(x) >= 16 and x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)


class PackedEngine(PlainEngine):
    """The tuned path for models without matching (`paper`, `hcti`), where wide matrix products are the cost.

    Sentences are sorted by length and advanced a word at a time, so nothing is computed for padding. With
    frozen vectors, the convolutions and the GRU's input gates are one product for each distinct word.
    """

    chunk_pairs = 8192  # the larger the chunk, the more sentences share each word's projection
    _ROWS = 512  # sentences advanced together: their states stay in the cache

    @torch.inference_mode()
    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray, same: bool = True) -> np.ndarray:
        texts, slots = np.unique(np.stack([firsts, seconds]), return_inverse=True)
        sentences = self._sentences(tokens, texts)
        head = self.model.head
        parts = []
        for left, right in zip(*(side.split(self._ROWS) for side in self._tensor(slots.reshape(2, -1))), strict=True):
            u, v = sentences[left], sentences[right]
            difference = (u - v).abs_()
            product = u.mul_(v)
            if head.summed:
                h = _linear(difference, head.difference.weight, head.difference.bias)
                h += _linear(product, head.product.weight, head.product.bias)
            else:
                h = torch.cat([difference, product], 1)
            parts.append(head.bins(_linear(h, head.hidden.weight, head.hidden.bias).tanh_()).softmax(1))
        bins = torch.cat(parts)
        return torch.column_stack([bins, bins[:, -1]]).float().cpu().numpy()

    @torch.inference_mode()
    def embed(self, tokens: Tokens) -> np.ndarray:
        return F.normalize(self._sentences(tokens, np.arange(len(tokens.lengths))).float()).cpu().numpy()

    def _sentences(self, tokens: Tokens, texts: np.ndarray) -> Tensor:
        encoder = self.model.encoder
        config = self.model.config
        lengths = np.minimum(tokens.lengths[texts], self.max_tokens)
        order = np.argsort(-lengths, kind="stable")
        ids = np.pad(tokens.padded(texts[order], self.max_tokens), ((0, 0), (0, max(config.windows, default=1))))
        words, slots = np.unique(ids, return_inverse=True)
        x = encoder.inputs(encoder.vectors(self._tensor(words)) * self._tensor(words > 0)[:, None])
        # Row (word * window + k) is what the word adds to a window in which it stands k-th.
        tables = [
            _linear(x, torch.cat(convolution.weight.split(x.shape[1], 1))).view(-1, config.kernels)
            for convolution in encoder.convolutions
        ]
        gru = encoder.gru
        gates = None if gru is None else _linear(x, gru.weight_ih_l0, gru.bias_ih_l0)

        result = x.new_zeros(len(texts), config.sentence_width)
        slots = slots.reshape(ids.shape)
        for start in range(0, len(texts), self._ROWS):
            rows = order[start : start + self._ROWS]
            block = self._tensor(slots[start : start + self._ROWS])
            running = [int((lengths[rows] > t).sum()) for t in range(lengths[rows[0]])]  # sentences with a word t
            parts = [
                self._window_maxima(block, running, table, convolution.bias, window)
                for table, convolution, window in zip(tables, encoder.convolutions, config.windows, strict=True)
            ]
            if gru is not None and gates is not None:
                parts.append(self._last_states(block, running, gates, gru))
            result[self._tensor(rows)] = torch.cat(parts, 1)
        return result

    @staticmethod
    def _window_maxima(block: Tensor, running: list[int], table: Tensor, bias: Tensor, window: int) -> Tensor:
        best = (-bias).repeat(len(block), 1)  # the bias is added last, so this start is the ReLU
        offsets = torch.arange(window, device=block.device)
        for t, n in enumerate(running):
            sums = F.embedding_bag(block[:n, t : t + window] * window + offsets, table, mode="sum")
            torch.maximum(best[:n], sums, out=best[:n])
        return best.add_(bias)

    @staticmethod
    def _last_states(block: Tensor, running: list[int], gates: Tensor, gru: Any) -> Tensor:
        units = gru.hidden_size
        h = gates.new_zeros(len(block), units)
        for t, n in enumerate(running):
            x = gates.index_select(0, block[:n, t])
            carried = _linear(h[:n], gru.weight_hh_l0, gru.bias_hh_l0) if t else gru.bias_hh_l0.expand(n, -1)
            reset, update = x[:, : 2 * units].add_(carried[:, : 2 * units]).sigmoid_().chunk(2, 1)
            candidate = torch.addcmul(x[:, 2 * units :], reset, carried[:, 2 * units :]).tanh_()
            torch.lerp(candidate, h[:n], update, out=h[:n])
        return h
