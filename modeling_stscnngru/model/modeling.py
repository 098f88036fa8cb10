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
from .marks import KEY
from .matching import Answers, Matcher, Matches
from .sameness import IN_DOUBT, cosine_ceiling, endings, fact_ceiling, score_ceiling
from .spelling import Lexicon
from .tokens import CUT, UNKNOWN_ID, is_unknown, text_flags
from .verdict import Evidence, Verdict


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
        same: (n,), the probability that either text can stand in for the other.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    probabilities: Tensor | None = None
    flags: Tensor | None = None
    last_hidden_state: Tensor | None = None
    same: Tensor | None = None


def _alike(ids: Tensor, marks: Tensor) -> Tensor:
    return (torch.eq(*ids.chunk(2)) & torch.eq(*marks[..., KEY].chunk(2))).all(1)


class StsCnnGruModel(PreTrainedModel):
    """Scores how alike two sentences are in meaning, from 0 to 5."""

    config_class = StsCnnGruConfig
    base_model_prefix = "stscnngru"
    accepts_loss_kwargs = False  # the loss is a mean; Trainer must not scale it by ranks or accumulation steps
    training_pairs: Tensor

    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__(config)
        self.lexicon = Lexicon(config) if config.lookups else None
        self.encoder = SentenceEncoder(config)
        self.matcher = Matcher(config) if config.match_width else None
        self.head = Head(config, self.matcher.width if self.matcher else 0)
        self.verdict = Verdict(config) if config.verdict_width else None
        self.register_buffer("training_pairs", torch.zeros(config.seen_pairs, dtype=torch.int64))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.GRU | nn.Embedding):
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
        marks: Tensor | None = None,
        **kwargs: Any,
    ) -> StsCnnGruOutput:
        """With `marks`, the ids are tokens that have been read already, as in training."""
        ids, marks, mask, flags = self._split(input_ids, attention_mask, token_type_ids, marks)
        first, matches, log_probabilities, state = self._compare(ids, marks, mask)

        # Two texts that are read and spelt alike score 5, and text with nothing to compare scores 0.
        flags = torch.bitwise_or(*flags.chunk(2))
        probabilities = log_probabilities.exp()
        certain = torch.eye(probabilities.shape[1]).to(probabilities)
        blank = (flags & self.config.settings.blank_flags).bool()
        if marks is not None:
            probabilities = torch.where(_alike(ids, marks)[:, None], certain[-1], probabilities)
        probabilities = torch.where(blank[:, None], certain[0], probabilities)
        same = self._same(ids, marks, matches, state, probabilities) * ~blank
        return StsCnnGruOutput(
            loss=None if labels is None else kl_loss(log_probabilities, labels),
            logits=expected_score(probabilities)[:, None],
            probabilities=probabilities,
            flags=flags,
            last_hidden_state=self._embedding(first)[:, None].expand(-1, input_ids.shape[1], -1),
            same=torch.where(flags & CUT > 0, same.clamp_max(IN_DOUBT), same),
        )

    def evidence(self, input_ids: Tensor, token_type_ids: Tensor, marks: Tensor) -> Evidence:
        """What the verdict learns from, for pairs that have been read already."""
        ids, kept, mask, _ = self._split(input_ids, None, token_type_ids, marks)
        _, matches, _, state = self._compare(ids, kept, mask)
        assert kept is not None and matches is not None
        return self._evidence(ids, kept, matches, state)

    def _compare(
        self, ids: Tensor, marks: Tensor | None, mask: Tensor
    ) -> tuple[Encoded, Matches | None, Tensor, Tensor]:
        first, second = self.encoder(ids, mask).halves()
        matches = self.matcher(first, second, marks) if self.matcher else None
        log_probabilities, state = self.head(first.sentence, second.sentence, matches and matches.pooled)
        return first, matches, log_probabilities, state

    def _same(
        self, ids: Tensor, marks: Tensor | None, matches: Matches | None, state: Tensor, probabilities: Tensor
    ) -> Tensor:
        if self.verdict is None or matches is None or marks is None or self.training:
            return probabilities[:, -1]
        found = self._evidence(ids, marks, matches, state)
        settled = _alike(ids, marks) & (found.endings[:, 1] == 0)
        ceiling = found.ceiling.minimum(score_ceiling(expected_score(probabilities)))
        return torch.where(settled, 1, self.verdict(found, self.encoder.inputs_of).sigmoid()).minimum(ceiling)

    def _evidence(self, ids: Tensor, marks: Tensor, matches: Matches, state: Tensor) -> Evidence:
        return Evidence(
            rows=self.encoder.vectors.rows(ids),
            answers=Answers(*map(torch.cat, zip(*matches.answers, strict=True))),
            state=state,
            endings=torch.stack(endings(*marks.chunk(2)), 1).to(state),
            ceiling=fact_ceiling(*marks.chunk(2)).to(state).minimum(cosine_ceiling(matches.cosine)),
        )

    def _embedding(self, encoded: Encoded) -> Tensor:
        return encoded.vector if self.matcher else F.normalize(encoded.sentence, dim=-1)

    def _split(
        self, ids: Tensor, attention_mask: Tensor | None, types: Tensor | None, marks: Tensor | None
    ) -> tuple[Tensor, Tensor | None, Tensor, Tensor]:
        """n encoded pairs as 2n sentences, firsts then seconds: their ids, marks, masks and flags."""
        real = ids >= UNKNOWN_ID
        if attention_mask is not None:
            real &= attention_mask.bool()
        second = (ids == UNKNOWN_ID - 1).cumsum(1).bool() if types is None else types.bool()
        real = torch.cat([real & ~second, real & second])
        ids = ids.repeat(2, 1)
        too_long: Any = False
        if marks is not None:
            marks = marks.repeat(2, 1, 1)
        elif self.lexicon is not None:
            ids, marks, too_long = self.lexicon(ids, real)
            real = ids > 0

        length = real.sum(1)
        kept = length.clamp_max(self.config.max_tokens)
        mask = torch.arange(max(int(kept.max()), 1), device=ids.device) < kept[:, None]
        real = real & (real.cumsum(1) <= kept[:, None])
        ids = ids.new_zeros(mask.shape).masked_scatter(mask, ids[real])
        if marks is not None:
            marks = marks.new_zeros(*mask.shape, marks.shape[2]).index_put((mask,), marks[real])
        flags = text_flags(length, kept, kept - is_unknown(ids, marks).sum(1), self.config.min_known_share)
        return ids, marks, mask, flags | CUT * too_long
