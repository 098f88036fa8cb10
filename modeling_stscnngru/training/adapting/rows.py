"""Letting the rows of a domain's words move, and giving its unknown words rows of their own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...model.encoder import WordVectors
from ...model.entries import FIRST_ROW, NUMBER_ROWS, ROW
from ...model.marks import CONTINUES, KIND, MIXED, PIECE, UNKNOWN
from ...model.tokens import UNKNOWN_ID, spelling_keys
from ...scoring.scorer import Scorer
from ...text.batches import by_length
from ...text.lookup import with_entries
from ..run import give_lexicon

_SEEN = 3
_NEW_WORDS = 5000
_RARITY = 10


def add_words(scorer: Scorer, texts: Sequence[str]) -> None:
    """Each new row starts as the sum of the rows that its word was read as."""
    model = scorer.model
    tokens = scorer.runner.tokenize_all(texts)
    if tokens.marks is None:
        return
    kinds = tokens.marks[:, KIND]
    keys = spelling_keys(tokens.marks)
    vectors = model.encoder.vectors
    lacking = (kinds & (PIECE | UNKNOWN | MIXED) > 0) & (kinds & CONTINUES == 0)
    lacking &= (kinds & MIXED == 0) | (tokens.ids < FIRST_ROW)
    _, firsts, counts = np.unique(keys[lacking], return_index=True, return_counts=True)
    room = min(_NEW_WORDS, ROW - model.config.vocab_size, int((counts >= _SEEN).sum()))
    starts = np.flatnonzero(lacking)[firsts[np.argsort(-counts, kind="stable")[:room]]]
    if not len(starts):
        return
    begins = np.append(np.flatnonzero(kinds & CONTINUES == 0), len(kinds))
    ends = begins[begins.searchsorted(starts, "right")]
    new = torch.stack(
        [vectors.of_rows(torch.from_numpy(tokens.ids[a:b])).sum(0) for a, b in zip(starts, ends, strict=True)]
    )

    size = model.config.vocab_size  # the senses' rows follow the tokens', so they move up
    tables = [(vectors, "table"), (vectors, "scale"), (vectors.senses, "evidence"), (model.verdict, "slots")]
    for owner, name in (each for each in tables if each[0] is not None):
        old = getattr(owner, name)
        setattr(owner, name, torch.cat([old[:size], old.new_zeros(len(new), *old.shape[1:]), old[size:]]))
    model.config.vocab_size += len(new)
    vectors.fill(new, torch.arange(size, size + len(new)))
    entries = [(key, _RARITY, row) for row, key in enumerate(keys[starts].tolist(), size)]
    assert scorer.runner.reader is not None
    give_lexicon(model, **with_entries(scorer.runner.reader.tables, entries))


class _Moving(nn.Module):
    """A frozen table, with a learnt turn and stretch for some rows."""

    slots: Tensor

    def __init__(self, frozen: WordVectors, rows: Tensor, pace: float) -> None:
        super().__init__()
        self.frozen = frozen
        self.pace = pace
        self.register_buffer("slots", torch.zeros(len(frozen.table), dtype=torch.int64))
        self.slots[rows] = torch.arange(1, len(rows) + 1)
        self.changes = nn.Embedding.from_pretrained(torch.zeros(len(rows) + 1, frozen.table.shape[1] + 1), False, 0)

    def rows(self, ids: Tensor) -> Tensor:
        return self.frozen.rows(ids)

    def of_rows(self, rows: Tensor) -> Tensor:
        vectors = self.frozen.of_rows(rows)
        change = self.pace * self.changes(self.slots[rows])
        direction = F.normalize(F.normalize(vectors, dim=-1) + change[:, :-1], dim=-1)
        return direction * vectors.norm(dim=-1, keepdim=True) * (3 * change[:, -1:]).clamp(-3, 2).exp()

    def penalty(self) -> Tensor:
        """It holds a word that the domain seldom uses to its meaning elsewhere, and to its translations."""
        return (self.pace * self.changes.weight).square().sum()

    def forward(self, ids: Tensor) -> Tensor:
        rows, places = self.rows(ids).unique(return_inverse=True)
        return F.embedding(places, self.of_rows(rows))


@contextmanager
def moving_rows(scorer: Scorer, texts: Sequence[str], pace: float) -> Iterator[None]:
    """Inside, the rows of these texts' words are parameters that learn `pace` times as fast as the network's."""
    model: Any = scorer.model
    tokens = scorer.runner.tokenize_all(texts)
    frozen = model.encoder.vectors
    used = [
        frozen.rows(torch.from_numpy(tokens.padded(batch))).unique() for batch in by_length(tokens.lengths, 1 << 16)
    ]
    rows = torch.cat(used).unique()
    rows = rows[rows >= (FIRST_ROW + NUMBER_ROWS if model.lexicon else UNKNOWN_ID + 1)]  # numbers and codes stay apart
    moving = model.encoder.vectors = _Moving(frozen, rows, pace)
    try:
        yield
    finally:
        model.cpu().encoder.vectors = frozen
    with torch.no_grad():
        frozen.fill(moving.of_rows(rows), rows)
