"""Training the output `same`. The rest of the network holds still, so what it finds in each pair is worked out once."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm.auto import tqdm

from ..corpora.pairs import Row
from ..model.configuration import StsCnnGruConfig
from ..model.matching import Answers
from ..model.modeling import StsCnnGruModel
from ..model.verdict import Evidence, Verdict
from ..scoring.scorer import Scorer
from ..text.batches import number_texts

_BATCH = 192
_MAX_TOKENS = 64


class Batch(NamedTuple):
    evidence: Evidence
    """In half precision, for memory's sake."""
    labels: Tensor

    @property
    def weights(self) -> Tensor:
        return (self.evidence.ceiling > 0).float()


def _converted(found: Evidence, dtype: torch.dtype) -> Evidence:
    answers = Answers(*(each.to(dtype) for each in found.answers))
    return found._replace(answers=answers, state=found.state.to(dtype))


@torch.no_grad()
def batches_of(scorer: Scorer, rows: Sequence[Row]) -> list[Batch]:
    """From pairs with the probability that they are the same. Those that the reader settles get no weight."""
    model = scorer.model.eval()
    texts, numbers = number_texts([text for row in rows for text in row[:2]])
    tokens = scorer.runner.tokenize_all(texts)
    sides = numbers.reshape(-1, 2).T
    labels = torch.tensor([row[2] for row in rows], dtype=torch.float32)
    lengths = tokens.lengths[sides]
    usable = np.flatnonzero((lengths.min(0, initial=1) > 0) & (lengths.max(0, initial=0) <= _MAX_TOKENS))
    usable = np.random.default_rng(0).permutation(usable)
    order = usable[np.argsort(lengths.max(0, initial=0)[usable], kind="stable")]
    batches = []
    for start in range(0, len(order), _BATCH):
        chosen = order[start : start + _BATCH]
        inputs = {name: torch.from_numpy(x).to(model.device) for name, x in tokens.inputs(*sides[:, chosen]).items()}
        found = model.evidence(**inputs)
        batches.append(Batch(_converted(found, torch.float16), labels[chosen].to(model.device)))
    return batches


def _odds(model: StsCnnGruModel, batch: Batch) -> Tensor:
    assert model.verdict is not None
    return model.verdict(_converted(batch.evidence, torch.float32), model.encoder.inputs_of)


def add_verdict(model: StsCnnGruModel, width: int, slots: int, seed: int) -> None:
    """An untrained one."""
    torch.manual_seed(seed)
    model.config.verdict_width = width
    model.config.trait_slots = slots
    model.verdict = Verdict(cast(StsCnnGruConfig, model.config)).to(model.device)
    torch.nn.init.zeros_(model.verdict.own_traits.weight)


def choose_slots(model: StsCnnGruModel, batches: Sequence[Batch]) -> None:
    """The commonest words of the batches get traits of their own."""
    assert model.verdict is not None
    slots = model.verdict.slots
    rows = torch.cat([batch.evidence.rows.ravel() for batch in batches])
    counts = rows[rows > 0].bincount(minlength=len(slots))
    common = counts.argsort(descending=True, stable=True)[: model.config.trait_slots - 1]
    slots[common] = torch.arange(1, len(common) + 1).to(slots)


def fit_verdict(model: StsCnnGruModel, batches: Sequence[Batch], epochs: int, rate: float, seed: int) -> None:
    assert model.verdict is not None
    traits = model.verdict.own_traits.weight
    layers = [each for each in model.verdict.requires_grad_().parameters() if each is not traits]
    groups: list[dict[str, Any]] = [
        {"params": layers},
        {"params": [traits], "lr": 3 * rate, "weight_decay": 0.1},
    ]
    optimizer = torch.optim.AdamW(groups, rate, weight_decay=0.02, fused=True)
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(epochs)]).tolist()
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(order))
    for batch in tqdm([batches[i] for i in order], desc="same", mininterval=10, delay=10):
        F.binary_cross_entropy_with_logits(_odds(model, batch), batch.labels, batch.weights).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def calibrate_verdict(model: StsCnnGruModel, batches: Sequence[Batch]) -> None:
    """Platt's scaling on pairs that it did not learn from, folded into the last layer."""
    assert model.verdict is not None
    if not batches:
        return
    with torch.no_grad():
        odds = torch.cat([_odds(model, batch) for batch in batches])
    labels = torch.cat([batch.labels for batch in batches])
    weights = torch.cat([batch.weights for batch in batches])
    change = torch.zeros(2, device=odds.device, requires_grad=True)  # the log of the slope, and the offset
    optimizer = torch.optim.LBFGS([change], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        fit = F.binary_cross_entropy_with_logits(odds * change[0].exp() + change[1], labels, weights)
        value = fit + 5 * change.square().sum() / len(odds)  # a few pairs should change little
        value.backward()
        return value

    optimizer.step(loss)
    with torch.no_grad():
        model.verdict.logit.weight.mul_(change[0].exp())
        model.verdict.logit.bias.mul_(change[0].exp()).add_(change[1])
