"""Word-to-word matching between two sentences."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration import StsCnnGruConfig
from .encoder import Encoded
from .settings import SHARPNESS, SIDE_FACTS, SPELLING_FACTS, WORD_FACTS
from .spelling import compare_spelling


class Answers(NamedTuple):
    """How each word of one side is answered by the other."""

    facts: Tensor  # (n, t, WORD_FACTS + any SPELLING_FACTS)
    features: Tensor  # (n, t, match_width)
    alignment: Tensor  # (n, t, t), over the other's words


class Matches(NamedTuple):
    pooled: Tensor  # (n, width), the same for (b, a)
    answers: tuple[Answers, Answers]
    cosine: Tensor  # (n,)


class Matcher(nn.Module):
    """Describes how each word is answered by the other sentence, and pools that over the pair."""

    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__()
        local = config.kernels if config.windows else 0
        context = config.gru_units or local
        self.attention = nn.MultiheadAttention(context, 2, batch_first=True) if config.self_attention else None
        facts = WORD_FACTS + SPELLING_FACTS * bool(config.lookups)
        self.word = nn.Linear(facts + local + config.gru_units + context, config.match_width)
        self.width = 2 * (2 * config.match_width + SIDE_FACTS) + 1

    def forward(self, a: Encoded, b: Encoded, marks: Tensor | None) -> Matches:
        """`marks` are of a's sentences and then b's."""
        similarity = F.normalize(a.words, dim=-1) @ F.normalize(b.words, dim=-1).mT  # (n, t, t)
        spelling = similarity[..., :0], similarity[..., :0]
        if marks is not None:
            marks_a, marks_b = marks.chunk(2)
            similarity, spelling = compare_spelling(similarity, marks_a, marks_b, a.mask[..., None] & b.mask[:, None])
        context_a, context_b = self._context(a), self._context(b)
        forward, answers_a = self._side(similarity, a, b, context_a, context_b, spelling[0])
        backward, answers_b = self._side(similarity.mT, b, a, context_b, context_a, spelling[1])
        cosine = (a.vector * b.vector).sum(-1, keepdim=True)
        pooled = torch.cat([forward + backward, (forward - backward).abs(), 4 * cosine - 2], -1)
        return Matches(pooled, (answers_a, answers_b), cosine[:, 0])

    def _context(self, side: Encoded) -> Tensor:
        context = side.states if side.states.shape[-1] else side.local
        if self.attention is None:
            return context
        padding = ~side.mask & side.mask.any(1, keepdim=True)
        return context + self.attention(context, context, context, key_padding_mask=padding, need_weights=False)[0]

    def _side(
        self, similarity: Tensor, own: Encoded, other: Encoded, context: Tensor, theirs: Tensor, spelling: Tensor
    ) -> tuple[Tensor, Answers]:
        weight = own.weight
        total = weight.sum(1, keepdim=True)
        share = weight / total.clamp_min(1e-6)
        masked = similarity.masked_fill(~other.mask[:, None], -10.0)
        best = masked.amax(2).clamp_min(0)
        alignment = (SHARPNESS * masked).softmax(2)

        # Word order: do the words before match too, and how much of the sentence is on the other side over there?
        before = (alignment[:, 1:, 1:] * similarity[:, :-1, :-1]).sum(2)
        position = torch.arange(weight.shape[1], device=weight.device, dtype=weight.dtype)
        target = alignment @ position
        inverted = ((position[:, None] - position).sign() * (target[:, None] - target[:, :, None])).clamp(0, 1)
        crossing = (inverted * (share * best)[:, None]).sum(2)

        exact = (10 * best - 9).relu()
        in_sum = (F.normalize(own.words, dim=-1) * other.summed[:, None]).sum(-1)
        facts = torch.stack(
            [4 * best - 2, 2 * best**3, exact, 2 * F.pad(before, (1, 0)), 4 * crossing, 2 * in_sum, weight, 4 * share],
            -1,
        )
        changed = (context - alignment @ theirs).abs()
        z = F.relu(self.word(torch.cat([facts, own.local, own.states, changed, spelling], -1)))
        z = z * own.mask[..., None]

        matched, same = (share * best).sum(1, keepdim=True), (share * exact).sum(1, keepdim=True)
        if spelling.shape[-1]:  # instead, the share of words that are spelt much alike, however light they are
            same = (
                4 * (spelling[..., 1] - 1).relu().sum(1, keepdim=True) / own.mask.sum(1, keepdim=True).clamp_min(1) - 1
            )
        missed = (weight * (1 - best)).sum(1, keepdim=True)
        pooled = [(share[..., None] * z).sum(1), z.max(1).values, 4 * matched - 2, same, missed.log1p()]
        return torch.cat([*pooled, total.log1p() - 2], -1), Answers(torch.cat([facts, spelling], -1), z, alignment)
