"""The whole scorer as one transformers model."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .configuration import StsCnnGruConfig
from .encoder import Encoded, SentenceEncoder
from .head import Head, expected_score, kl_loss
from .matching import Matcher

UNKNOWN_ID = 3
"""Lower ids are padding and markers."""
EMPTY, CUT, UNREADABLE = 1, 2, 4


@dataclass
class StsCnnGruOutput(ModelOutput):
    """
    Args:
        loss: Mean KL divergence, when `labels` is given.
        logits: (n, 1), the score from 0 to 5.
        probabilities: (n, 6), of the scores 0 to 5.
        flags: (n,), the sum of 1 (a text is empty), 2 (cut) and 4 (unreadable).
        last_hidden_state: (n, tokens, hidden_size), the first text's unit vector at every position, so
            that any pooling gives that vector.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    probabilities: Tensor | None = None
    flags: Tensor | None = None
    last_hidden_state: Tensor | None = None


def text_flags(length: Any, kept: Any, known: Any, min_known_share: float) -> Any:
    """Flags from token counts (tensors or arrays): in all, after the cut, and known among those."""
    unreadable = (length > 0) & ((known == 0) | (known < min_known_share * kept))
    return EMPTY * (length == 0) + CUT * (length > kept) + UNREADABLE * unreadable


class StsCnnGruModel(PreTrainedModel):
    """Scores how alike two sentences are in meaning, from 0 to 5."""

    config_class = StsCnnGruConfig
    base_model_prefix = "stscnngru"
    accepts_loss_kwargs = False  # the loss is a mean; Trainer must not scale it by ranks or accumulation steps
    training_pairs: Tensor

    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__(config)
        self.encoder = SentenceEncoder(config)
        self.matcher = Matcher(config) if config.match_width else None
        self.head = Head(config, self.matcher.width if self.matcher else 0)
        self.register_buffer("training_pairs", torch.zeros(config.seen_pairs, dtype=torch.int64))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.GRU):
            module.reset_parameters()

    @classmethod
    def from_pretrained(cls, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """As in transformers, except that a missing weight is an error and not a random one."""
        loaded: Any = super().from_pretrained(*args, output_loading_info=True, **kwargs)
        model, info = loaded
        if info["missing_keys"]:
            raise ValueError(f"the weights file lacks {', '.join(sorted(info['missing_keys']))}")
        return (model, info) if output_loading_info else model

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> StsCnnGruOutput:
        ids, mask, flags = self._split(input_ids, attention_mask, token_type_ids)
        first, second = self.encoder(ids, mask).halves()
        matches = self.matcher(first, second) if self.matcher else None
        log_probabilities = self.head(first.sentence, second.sentence, matches)

        # Empty or unreadable text has no meaning to compare: it scores 0.
        flags = torch.bitwise_or(*flags.chunk(2))
        blank = (flags & (EMPTY | UNREADABLE)).bool()[:, None]
        certain_zero = F.one_hot(torch.zeros_like(flags), log_probabilities.shape[1])
        probabilities = torch.where(blank, certain_zero, log_probabilities.exp())
        return StsCnnGruOutput(
            loss=None if labels is None else kl_loss(log_probabilities, labels),
            logits=expected_score(probabilities)[:, None],
            probabilities=probabilities,
            flags=flags,
            last_hidden_state=self._embedding(first)[:, None].expand(-1, input_ids.shape[1], -1),
        )

    def _embedding(self, encoded: Encoded) -> Tensor:
        return F.normalize(encoded.words.sum(1) if self.matcher else encoded.sentence, dim=-1)

    def _split(self, ids: Tensor, attention_mask: Tensor | None, types: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """n encoded pairs as 2n sentences, firsts then seconds: their ids, masks and flags."""
        real = ids >= UNKNOWN_ID
        if attention_mask is not None:
            real &= attention_mask.bool()
        second = (ids == UNKNOWN_ID - 1).cumsum(1).bool() if types is None else types.bool()
        real, ids = torch.cat([real & ~second, real & second]), ids.repeat(2, 1)

        length = real.sum(1)
        kept = length.clamp_max(self.config.max_tokens)
        mask = torch.arange(max(int(kept.max()), 1), device=ids.device) < kept[:, None]
        words = ids.new_zeros(mask.shape).masked_scatter(mask, ids[real & (real.cumsum(1) <= kept[:, None])])
        return words, mask, text_flags(length, kept, (words > UNKNOWN_ID).sum(1), self.config.min_known_share)
