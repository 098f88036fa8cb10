"""From two sentence vectors to six bins, and the loss on those bins."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration import StsCnnGruConfig
from .settings import BINS


class Head(nn.Module):
    def __init__(self, config: StsCnnGruConfig, extra_width: int) -> None:
        super().__init__()
        self.summed = config.comparison == "sum"
        if self.summed:
            self.difference = nn.Linear(config.sentence_width, config.head_width)
            self.product = nn.Linear(config.sentence_width, config.head_width)
        compared = config.head_width if self.summed else 2 * config.sentence_width
        self.hidden = nn.Linear(compared + extra_width, config.head_width)
        self.dropout = nn.Dropout(config.dropout)
        self.bins = nn.Linear(config.head_width, BINS)

    def forward(self, u: Tensor, v: Tensor, extra: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Log-probabilities of the scores 0 to 5, (n, 6), and the hidden layer that gives them."""
        if self.summed:  # h = (W1 |u - v| + b1) + (W2 (u * v) + b2)
            h = self.difference((u - v).abs()) + self.product(u * v)
        else:
            h = torch.cat([(u - v).abs(), u * v], -1)
        if extra is not None:
            h = torch.cat([h, extra], -1)
        state = self.hidden(h).tanh()
        return self.bins(self.dropout(state)).log_softmax(-1), state


def expected_score(probabilities: Tensor) -> Tensor:
    return (probabilities * torch.arange(BINS, device=probabilities.device)).sum(-1).clamp(0, BINS - 1)


def kl_loss(log_probabilities: Tensor, scores: Tensor) -> Tensor:
    """Mean KL(target || prediction). A score y puts y - floor(y) on bin floor(y) + 1 and the rest on floor(y).

    The paper's (lambda / 2) ||theta||^2 is the optimiser's part: Adam's `weight_decay` adds its gradient.
    """
    if not ((scores >= 0) & (scores <= BINS - 1)).all():
        raise ValueError("labels must be scores from 0 to 5")
    target = (1 - (scores.reshape(-1, 1) - torch.arange(BINS, device=scores.device)).abs()).relu()
    return F.kl_div(log_probabilities, target.to(log_probabilities.dtype), reduction="batchmean")
