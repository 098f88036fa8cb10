"""The second output: the probability that either text can stand in for the other."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration import StsCnnGruConfig
from .matching import Answers
from .settings import COPIED, ENDING_FACTS, FOLLOWS, SPELLING_FACTS, WORD_FACTS


class Evidence(NamedTuple):
    """What the rest of the network found in n pairs. Where there are 2n rows, the first texts come first."""

    rows: Tensor  # (2n, t), of the table; 0 at padding
    answers: Answers  # (2n, t, ...)
    state: Tensor  # (n, head_width), the head's hidden layer
    endings: Tensor  # (n, ENDING_FACTS)
    ceiling: Tensor  # (n,), the most that `same` can be


class Verdict(nn.Module):
    """To the score, "was" is near "is". This sees which words differ, through traits that each word learns."""

    slots: Tensor

    def __init__(self, config: StsCnnGruConfig) -> None:
        super().__init__()
        width = config.match_width
        # A common word has traits of its own, in its slot, beside those of its vector. Slot 0 holds none.
        self.register_buffer("slots", torch.zeros(config.vocab_size + config.senses, dtype=torch.int32))
        self.own_traits = nn.Embedding(config.trait_slots, width, padding_idx=0)
        self.project = nn.Linear(config.vector_width + 1, width, bias=False)
        self.word = nn.Linear(WORD_FACTS + SPELLING_FACTS + 4 * width, width)
        self.hidden = nn.Linear(config.head_width + 5 * width + ENDING_FACTS, config.verdict_width)
        self.logit = nn.Linear(config.verdict_width, 1)

    def forward(self, found: Evidence, inputs_of: Callable[[Tensor], Tensor]) -> Tensor:
        """(n,) log-odds. `inputs_of` gives what the CNN and GRU read for rows of the table."""
        facts, features, alignment = found.answers
        mask = (found.rows > 0)[..., None]
        rows, places = found.rows.unique(return_inverse=True)
        traits = F.embedding(places, self.project(inputs_of(rows)) + self.own_traits(self.slots[rows])) * mask

        # Each word: its traits if the other text lacks it, and if its neighbour differs there; and how far they are
        # from those of the word that answers it.
        lacking, moved = (traits * (1 - facts[..., fact, None] / 2) for fact in (COPIED, FOLLOWS))
        changed = (traits - alignment @ traits.roll(len(traits) // 2, 0)).abs()
        z = F.relu(self.word(torch.cat([facts, features, lacking, moved, changed], -1))) * mask
        forward, backward = torch.cat([(z.sum(1) + 1).sqrt() - 1, z.amax(1)], -1).chunk(2)

        left_over = torch.sub(*traits.sum(1).chunk(2)).abs()  # the words that both have cancel out
        h = torch.cat([found.state, forward + backward, (forward - backward).abs(), left_over, found.endings], -1)
        return self.logit(F.relu(self.hidden(h)))[:, 0]
