"""From token ids to a sentence vector: frozen word vectors, a CNN and a GRU."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .configuration import StsCnnGruConfig


class Encoded(NamedTuple):
    """A batch of n sentences of up to t tokens. Everything is zero at padding."""

    mask: Tensor  # (n, t), true at tokens
    words: Tensor  # (n, t, vector_width)
    local: Tensor  # (n, t, kernels): the CNN's windows that start at each word, summed
    states: Tensor  # (n, t, gru_units)
    sentence: Tensor  # (n, sentence_width)
    weight: Tensor  # (n, t): each word's importance
    summed: Tensor  # (n, vector_width): the unit sum of the words, so weighted
    vector: Tensor  # (n, vector_width): that, shifted by the CNN and GRU; what `encode()` gives

    def halves(self) -> tuple["Encoded", "Encoded"]:
        first, second = zip(*(part.chunk(2) for part in self), strict=True)
        return Encoded(*first), Encoded(*second)


class Senses(nn.Module):
    """Guesses each sentence's language from its tokens, and gives homographs their row for that language."""

    evidence: Tensor
    keys: Tensor

    def __init__(self, tokens: int, languages: int, senses: int) -> None:
        super().__init__()
        # A token's log frequency in each language. Row 0, for padding, holds each language's prior instead.
        self.register_buffer("evidence", torch.zeros(tokens, languages, dtype=torch.uint8))
        # Sorted values of (token * languages + language). The k-th has the row (tokens + k).
        self.register_buffer("keys", torch.zeros(senses, dtype=torch.int64))

    def forward(self, ids: Tensor) -> Tensor:
        tokens, languages = self.evidence.shape
        votes = (self.evidence[ids] * (ids > 0)[..., None]).sum(1) + self.evidence[0]
        wanted = ids * languages + votes.argmax(1, keepdim=True)
        found = torch.searchsorted(self.keys, wanted).clamp_max(len(self.keys) - 1)
        return torch.where(self.keys[found] == wanted, tokens + found, ids)


class WordVectors(nn.Module):
    """The frozen table. It is a buffer, which no loader or optimiser can unfreeze."""

    table: Tensor
    scale: Tensor | None

    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__()
        dtype = torch.int8 if config.int8_vectors else None
        rows = config.vocab_size + config.senses
        self.register_buffer("table", torch.zeros(rows, config.vector_width, dtype=dtype))
        self.register_buffer("scale", torch.zeros(rows) if config.int8_vectors else None)
        self.senses = Senses(config.vocab_size, len(config.languages), config.senses) if config.senses else None

    def fill(self, vectors: Tensor, rows: Tensor | slice = slice(None)) -> None:
        if self.scale is not None:
            self.scale[rows] = vectors.abs().amax(1) / 127
            vectors = (vectors / self.scale[rows].clamp_min(1e-30)[:, None]).round()
        self.table[rows] = vectors.to(self.table.dtype)

    def rows(self, ids: Tensor) -> Tensor:
        return ids if self.senses is None else self.senses(ids)

    def of_rows(self, rows: Tensor) -> Tensor:
        return self.table[rows] if self.scale is None else self.table[rows] * self.scale[rows, None]

    def forward(self, ids: Tensor) -> Tensor:
        """(n, t) ids, filled with zeros, give (n, t, vector_width)."""
        return self.of_rows(self.rows(ids))


class SentenceEncoder(nn.Module):
    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__()
        self.windows = config.windows
        self.unit_inputs = config.unit_inputs
        width = config.vector_width + config.unit_inputs
        self.vectors = WordVectors(config)
        self.convolutions: Any = nn.ModuleList(nn.Linear(window * width, config.kernels) for window in config.windows)
        self.gru: Any = nn.GRU(width, config.gru_units, batch_first=True) if config.gru_units else None
        context = config.settings.context_width if config.in_context else 0
        self.gate = nn.Linear(context, 1) if context else None
        self.shift = nn.Linear(context, config.vector_width, bias=False) if context else None

    def inputs(self, words: Tensor) -> Tensor:
        """What the CNN and the GRU read for each word. Zero stays zero."""
        if not self.unit_inputs:
            return words
        return torch.cat([4 * F.normalize(words, dim=-1), words.norm(dim=-1, keepdim=True)], -1)

    def inputs_of(self, rows: Tensor) -> Tensor:
        return self.inputs(self.vectors.of_rows(rows))

    def forward(self, ids: Tensor, mask: Tensor) -> Encoded:
        words = self.vectors(ids) * mask[..., None]
        x = self.inputs(words)
        n, t, _ = x.shape
        local = states = x.new_zeros(n, t, 0)
        pooled = [x.new_zeros(n, 0)]

        # c_i = ReLU(W [x_i; ...; x_(i+window-1)] + b) at each real word, with zeros to its right; then the maximum.
        rows, columns = mask.nonzero(as_tuple=True)
        padded = F.pad(x, (0, 0, 0, max(self.windows, default=1) - 1))
        for window, convolution in zip(self.windows, self.convolutions, strict=True):
            c = F.relu(convolution(torch.cat([padded[rows, columns + k] for k in range(window)], -1)))
            c = c.new_zeros(n, t, c.shape[-1]).index_put((rows, columns), c)
            local = local + c if local.shape[-1] else c
            pooled.append(c.max(1).values)

        # h_i = GRU(x_i, h_(i-1)), stopping at the last real word.
        if self.gru is not None:
            lengths = mask.sum(1).clamp_min(1).cpu()
            packed, last = self.gru(pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False))
            states = pad_packed_sequence(packed, batch_first=True, total_length=t)[0] * mask[..., None]
            pooled.append(last[0] * mask[:, :1])

        # A vector's length is its word's importance. In context, w_i = |x_i| 2 sigmoid(g [c_i; h_i]),
        # and the sentence is the sum of w_i (x_i / |x_i| + S [c_i; h_i]).
        context = torch.cat([local, states], -1)
        weight = words.norm(dim=-1)
        gain = torch.ones_like(weight) if self.gate is None else 2 * self.gate(context)[..., 0].sigmoid()
        weight = weight * gain
        summed = (gain[:, None] @ words)[:, 0]
        vector = summed if self.shift is None else summed + self.shift((weight[:, None] @ context)[:, 0])
        return Encoded(
            mask, words, local, states, torch.cat(pooled, -1), weight, F.normalize(summed), F.normalize(vector)
        )
