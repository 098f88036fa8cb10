"""Training a scorer's model in place, so that a score of 4 means afterwards what it meant before."""

from contextlib import nullcontext

import numpy as np
import torch
from transformers import TrainingArguments

from ...corpora.pairs import Row, to_dataset
from ...model.settings import BINS
from ...scoring.results import Scores
from ...scoring.scorer import Scorer
from ...tasks.search import search
from ..trainer import Settings, fit
from .inputs import MAX_TEXTS
from .rows import add_words, moving_rows
from .targets import Domain

SAME = 4.0
_SAMPLE, _USUAL_COSINE = 1000, 0.8
_LEANING = {False: 3.0, True: 1.5}
"""After a teacher, and after categories, which have already cost more outside the domain."""


def learn(
    scorer: Scorer,
    texts: list[str],
    train: list[Row],
    dev: list[Row],
    settings: Settings,
    args: TrainingArguments,
    pace: float,
    *,
    keep_scale: bool,
    further: Domain | None = None,
) -> int:
    """Returns the number of words that got a row."""
    share = (Scores.expected(_best_matches(scorer, texts)) >= SAME).mean() if keep_scale else None
    new_words = add_words(scorer, texts)
    if further:
        further.tokens = scorer.runner.tokenize_all(further.texts)
    with moving_rows(scorer, texts, pace) if scorer.config.lookups or further else nullcontext():
        fit(scorer.model, scorer.tokenizer, to_dataset(train), to_dataset(dev), settings, args, further)
    if further:
        lean_on_cosine(scorer, _LEANING[further.by_category])
    if share is not None:
        _restore_scale(scorer, _best_matches(scorer, texts), float(share))
    return new_words


def lean_on_cosine(scorer: Scorer, strength: float) -> None:
    """Add `strength` times k tanh(cosine - 0.8) to the logit of each score k, through the head's least used unit.

    The vectors learn a domain better than the head does from so few pairs.
    """
    hidden, bins = scorer.model.head.hidden, scorer.model.head.bins
    with torch.no_grad():
        unit = (hidden.weight.norm(dim=1) * bins.weight.norm(dim=0)).argmin()
        bins.bias += bins.weight[:, unit] * hidden.bias[unit].tanh()
        hidden.weight[unit] = 0
        hidden.weight[unit, -1], hidden.bias[unit] = 1 / 4, 1 / 2 - _USUAL_COSINE  # that input is 4 cosine - 2
        bins.weight[:, unit] = strength * torch.arange(BINS)


def _best_matches(scorer: Scorer, texts: list[str]) -> np.ndarray:
    """The probabilities of a sample of the texts, each against the best of the others."""
    sample = texts[:_SAMPLE]
    found = zip(sample, search(sample, texts[:MAX_TEXTS], 2, scorer=scorer), strict=True)
    return scorer.score_details([(text, hits[1].text) for text, hits in found if len(hits) > 1]).probabilities


def _restore_scale(scorer: Scorer, probabilities: np.ndarray, share: float) -> None:
    """Tilt the six bins until as many texts have a duplicate as had one before."""
    tilts = np.linspace(-2, 2, 81)
    odds = probabilities * np.exp(tilts[:, None, None] * np.arange(BINS))
    shares = ((odds @ np.arange(BINS)) / odds.sum(-1) >= SAME).mean(1)
    tilt = tilts[np.argmin(abs(shares - share) + 0.02 * abs(tilts))]
    with torch.no_grad():
        scorer.model.head.bins.bias += tilt * torch.arange(BINS, device=scorer.model.device)
