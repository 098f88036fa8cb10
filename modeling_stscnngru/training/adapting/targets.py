"""What a domain's texts should teach: which are alike, by a teacher or by their categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...corpora.pairs import Row
from ...errors import StsError, first_line
from ...scoring.scorer import Scorer
from ..neighbourhoods import clusters, nearest, neighbourhood_loss

TEACHER_BYTES = 480_000
"""The most that the teacher reads: about a minute on two cores. A Chinese character costs it several letters."""
_TEACHER_TOKENS = 128
_NEIGHBOURS = 64
_BATCH_TEXTS = 384
_BATCH_TOKENS = 48
_DROPPED = 0.1
_RESTRAINT = 1.6e-3


def teacher_vectors(texts: list[str], name: str) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    try:
        teacher = SentenceTransformer(name, model_kwargs={"use_safetensors": True})
    except (OSError, ValueError) as error:
        raise StsError(f"cannot load the teacher {name}: {first_line(error)}") from None
    if getattr(teacher[0], "auto_model", None) is not None:
        teacher.max_seq_length = min(teacher.max_seq_length or _TEACHER_TOKENS, _TEACHER_TOKENS)
    return np.asarray(teacher.encode(texts, normalize_embeddings=True, show_progress_bar=False), dtype=np.float32)


def category_vectors(categories: Sequence[str]) -> np.ndarray:
    """A random direction for each, so that sharing one stands for a teacher's cosine of 1."""
    names, numbers = np.unique(categories, return_inverse=True)
    return F.normalize(torch.from_numpy(np.random.default_rng(0).normal(size=(len(names), 256))).float()).numpy()[
        numbers
    ]


def on_the_same_scale(scores: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """The same scores, reassigned in the order of `likeness`, and of the scores where that is level.

    Labels of 0 and 5, or a teacher's cosines, would stretch the scale, and every threshold would lose its meaning.
    """
    labels = np.empty_like(scores)
    labels[np.lexsort((scores, likeness))] = np.sort(scores)
    return labels


class Domain:
    """Texts with a target vector each. Called, it gives the loss by which `encode()` learns their neighbours."""

    def __init__(self, scorer: Scorer, texts: list[str], targets: np.ndarray, by_category: bool, seed: int) -> None:
        self.scorer = scorer
        self.texts = texts
        self.targets = targets
        self.by_category = by_category
        self.seed = seed
        own = scorer.encode(texts)
        # Half of each text's neighbours are the right ones, and half those that the model takes for right.
        right = nearest(
            np.hstack([targets, 0.01 * np.random.default_rng(seed).normal(size=(len(texts), 4)).astype(np.float32)]),
            _NEIGHBOURS,
        )
        self.nearest = np.stack([nearest(own, _NEIGHBOURS), right], 2).reshape(len(texts), -1)[:, 1:]
        self.tokens = scorer.runner.tokenize_all(texts)

    def likeness(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        cosines = np.einsum("nd,nd->n", self.targets[firsts], self.targets[seconds])
        return cosines > 0.99 if self.by_category else cosines

    def pairs(self, count: int) -> tuple[list[Row], np.ndarray]:
        """Near and not so near pairs, labelled on the model's present scale, and how alike each should be."""
        rng = np.random.default_rng(self.seed)
        firsts = rng.integers(len(self.texts), size=count)
        seconds = self.nearest[firsts, (self.nearest.shape[1] ** rng.random(count)).astype(int)]
        seconds = np.where(rng.random(count) < 0.1, rng.integers(len(self.texts), size=count), seconds)
        seconds = np.where(rng.random(count) < 0.03, firsts, seconds)
        pairs = [(self.texts[a], self.texts[b]) for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True)]
        likeness = self.likeness(firsts, seconds)
        labels = on_the_same_scale(self.scorer.score_details(pairs).scores, likeness)
        return [(a, b, label) for (a, b), label in zip(pairs, labels.tolist(), strict=True)], likeness

    def __call__(self, model: Any, step: int) -> Tensor:
        rng = np.random.default_rng([self.seed, step])
        texts = clusters(self.nearest, _BATCH_TEXTS, rng)
        ids = self.tokens.padded(texts, _BATCH_TOKENS)
        ids[:, 1:] *= rng.random(ids[:, 1:].shape) >= _DROPPED  # so that no one word is relied on
        ids = np.take_along_axis(ids, np.argsort(ids == 0, 1, kind="stable"), 1)
        parts = np.array_split(np.argsort((ids > 0).sum(1), kind="stable"), min(3, len(ids)))  # to spare padding
        batches = [torch.from_numpy(ids[part, : max(1, (ids[part[-1]] > 0).sum())]).to(model.device) for part in parts]
        ours = torch.cat([model.encoder(batch, batch > 0).vector for batch in batches])
        theirs = torch.from_numpy(self.targets[texts[np.concatenate(parts)]]).to(model.device)
        return neighbourhood_loss(ours, theirs) + _RESTRAINT * model.encoder.vectors.penalty()
