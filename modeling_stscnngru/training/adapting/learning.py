"""Training a scorer's model in place, so that a score of 4, and `same`, mean afterwards what they meant before."""

import math
import random
from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np
import torch
from transformers import TrainingArguments

from ...corpora.pairs import Row, to_dataset
from ...model.modeling import StsCnnGruModel
from ...model.settings import BINS
from ...scoring.scorer import Scorer
from ...tasks.search import search
from ..trainer import Settings, fit
from ..verdicts import batches_of, calibrate_verdict, fit_verdict
from .inputs import MAX_TEXTS
from .rows import add_words, moving_rows
from .targets import Domain

MATCH = 4.0
"""The score from which two texts are mostly the same."""
_SAMPLE = 3000
_USUAL_COSINE = 0.8
_LEANING = {False: 3.0, True: 1.5}
"""After a teacher, and after categories, which have already cost more outside the domain."""
_SENTENCE_WORDS = range(3, 64)
_VERDICT_STEPS = 400
_VERDICT_RATE = 1e-3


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
) -> Scorer:
    """Changes the scorer's model, and returns a scorer of the result."""
    model = scorer.model
    tokenizer = scorer.tokenizer
    first_hits = _top_hits(scorer, texts)
    share = float((scorer.score_details(first_hits[0]).scores >= MATCH).mean()) if keep_scale else None
    if model.lexicon:  # the CNN and GRU serve every word, so only the domain's rows and the later layers learn
        model.encoder.requires_grad_(False)
    if model.verdict:
        model.verdict.requires_grad_(False)
    add_words(scorer, texts)
    with_new_words = Scorer(model, tokenizer)
    if further:
        further.tokens = with_new_words.runner.tokenize_all(further.texts)
    with moving_rows(with_new_words, texts, pace) if model.lexicon or further else nullcontext():
        fit(model, tokenizer, to_dataset(train), to_dataset(dev), settings, args, further)
    if further:
        lean_on_cosine(model, _LEANING[further.by_category])

    adapted = Scorer(model.cpu(), tokenizer)
    hits = _top_hits(adapted, texts)
    if share is not None:
        _restore_scale(model, adapted.score_details(hits[0]).probabilities, share)
    if model.verdict:
        close = [*first_hits, *hits, _shortened(texts[:_SAMPLE], settings.seed)]
        _restore_verdict(scorer, adapted, [pair for pairs in close for pair in pairs], settings.seed)
    return Scorer(model, tokenizer)


def lean_on_cosine(model: StsCnnGruModel, strength: float) -> None:
    """Add `strength` times k tanh(cosine - 0.8) to the logit of each score k, through the head's least used unit.

    The vectors learn a domain better than the head does from so few pairs.
    """
    hidden = model.head.hidden
    bins = model.head.bins
    with torch.no_grad():
        unit = (hidden.weight.norm(dim=1) * bins.weight.norm(dim=0)).argmin()
        bins.bias.add_(bins.weight[:, unit] * hidden.bias[unit].tanh())
        if model.verdict:
            model.verdict.hidden.bias.add_(model.verdict.hidden.weight[:, unit] * hidden.bias[unit].tanh())
            model.verdict.hidden.weight[:, unit] = 0
        hidden.weight[unit] = 0
        hidden.weight[unit, -1] = 1 / 4  # that input is 4 cosine - 2
        hidden.bias[unit] = 1 / 2 - _USUAL_COSINE
        bins.weight[:, unit] = strength * torch.arange(BINS)


def _top_hits(scorer: Scorer, texts: list[str]) -> list[list[tuple[str, str]]]:
    """A sample of the texts, each with the best of the others, and then each with the second best."""
    sample = texts[:_SAMPLE]
    found = list(zip(sample, search(sample, texts[:MAX_TEXTS], 3, scorer=scorer), strict=True))
    return [[(text, hits[rank].text) for text, hits in found if len(hits) > rank] for rank in (1, 2)]


def _shortened(texts: list[str], seed: int) -> Iterator[tuple[str, str]]:
    """Texts against themselves less a short word. Few top hits are the same, so alone they would teach only doubt."""
    rng = random.Random(seed)
    for text in texts * 2:
        if len(words := text.split()) in _SENTENCE_WORDS:
            del words[min(rng.sample(range(len(words)), 2), key=lambda at: len(words[at]))]
            yield text, " ".join(words)


def _restore_scale(model: StsCnnGruModel, probabilities: np.ndarray, share: float) -> None:
    """Tilt the six bins until as many texts have a match as had one before."""
    tilts = np.linspace(-2, 2, 81)
    odds = probabilities * np.exp(tilts[:, None, None] * np.arange(BINS))
    shares = ((odds @ np.arange(BINS)) / odds.sum(-1) >= MATCH).mean(1)
    tilt = tilts[np.argmin(abs(shares - share) + 0.02 * abs(tilts))]
    with torch.no_grad():
        model.head.bins.bias.add_(tilt * torch.arange(BINS))


def _restore_verdict(original: Scorer, adapted: Scorer, hits: list[tuple[str, str]], seed: int) -> None:
    """A category or a teacher's neighbour is not the same text, so the verdict learns to say what it said before."""
    hits = list(dict.fromkeys(hits))
    rows = [(a, b, same) for (a, b), same in zip(hits, original.score_details(hits).same.tolist(), strict=True)]
    held_out = batches_of(adapted, rows[::5])
    taught = batches_of(adapted, [row for i, row in enumerate(rows) if i % 5])
    if taught:
        fit_verdict(adapted.model, taught, math.ceil(_VERDICT_STEPS / len(taught)), _VERDICT_RATE, seed)
        calibrate_verdict(adapted.model, held_out)
