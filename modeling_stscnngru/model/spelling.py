"""Reading text inside the model, and comparing the spelling of two sentences word by word."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .configuration import StsCnnGruConfig
from .marks import AHEAD, BEHIND, EXACT, KEY, KIND, KINDS, PAIRS
from .tokens import CARRIED_BYTES, MAX_TEXT_CHARS, NO_BYTE, Reader


class Lexicon(nn.Module):
    """The reader's tables. The stock tokenizer loses nothing, so the model gets the text back from its ids."""

    carried: Tensor

    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__()
        self.limit = config.max_tokens + 1  # one more than is kept tells that a text is cut
        self.reads_facts = config.reads_facts
        for name, (shape, kind) in config.settings.reader_tables.items():
            self.register_buffer(name, torch.zeros(shape, dtype=getattr(torch, kind)))
        self.register_buffer("carried", torch.zeros(config.carrier_size, CARRIED_BYTES, dtype=torch.uint8))
        self._made: tuple[object, Reader] | None = None

    @property
    def reader(self) -> Reader:
        tables = dict(self.named_buffers())
        version = [(each.data_ptr(), each.is_inference() or each._version) for each in tables.values()]
        if self._made is None or self._made[0] != version:
            self._made = version, Reader({name: each.cpu().numpy() for name, each in tables.items()}, self.reads_facts)
        return self._made[1]

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From each sentence's carrier ids: its tokens (n, t), their marks (n, t, 8), and whether it is too long."""
        pieces = np.split(self.carried[ids[real]].cpu().numpy(), real.sum(1).cumsum(0)[:-1].tolist())
        texts = [each[each != NO_BYTE].tobytes().decode(errors="ignore") for each in pieces]
        tokens, _ = self.reader([text[:MAX_TEXT_CHARS] for text in texts], self.limit)
        inputs = tokens.inputs(np.arange(len(texts)))
        too_long = [len(text) > MAX_TEXT_CHARS for text in texts]
        rows, marks, cut = (
            torch.tensor(x, device=ids.device) for x in (inputs["input_ids"], inputs["marks"], too_long)
        )
        return rows, marks, cut


class Compared(NamedTuple):
    similarity: Tensor  # (n, t, t): the better of meaning and spelling
    facts: tuple[Tensor, Tensor]  # (n, t, SPELLING_FACTS), for each word of each side


def compare_spelling(cosines: Tensor, a: Tensor, b: Tensor, real: Tensor) -> Compared:
    """`a` and `b` are marks, (n, t, 8); `cosines` and `real` are (n, t, t)."""
    x = a[:, :, None]
    y = b[:, None]
    same = (x[..., :KIND] == y[..., KEY, None]).any(-1) | (y[..., AHEAD : BEHIND + 1] == x[..., KEY, None]).any(-1)
    same = (same & real).to(cosines.dtype)
    bits = torch.arange(31, device=a.device, dtype=a.dtype)
    pairs_a, pairs_b = ((side[..., PAIRS:, None] >> bits & 1).flatten(2).to(cosines.dtype) for side in (a, b))
    shared = pairs_a @ pairs_b.mT  # letter pairs that two words have in common
    count_a, count_b = pairs_a.sum(2).clamp_min(1), pairs_b.sum(2).clamp_min(1)
    spelt = shared * count_a.rsqrt()[:, :, None] * count_b.rsqrt()[:, None]

    exact_a, exact_b = x[..., KIND] & EXACT > 0, y[..., KIND] & EXACT > 0
    meaning = cosines * torch.maximum(same, ~(exact_a & exact_b))
    near = (1.6 * spelt - 0.6).clamp(0, 0.85) * ~(exact_a | exact_b)
    similarity = torch.maximum(torch.maximum(meaning, near), same)

    def facts(marks: Tensor, count: Tensor, other: int) -> Tensor:
        best = [meaning.amax(other).clamp_min(0), spelt.amax(other), same.amax(other)]
        kinds = [(marks[..., KIND] & kind > 0).to(count.dtype) for kind in KINDS]
        return 2 * torch.stack([*best, shared.amax(other) / count, *kinds], -1)

    return Compared(similarity, (facts(a, count_a, 2), facts(b, count_b, 1)))
