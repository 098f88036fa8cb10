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
_SAMPLE = 1000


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
    if share is not None:
        _restore_scale(scorer, _best_matches(scorer, texts), float(share))
    return new_words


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
