"""What the teachers know about each token, and the English words that it most likely means."""

import numpy as np
import torch
from torch.nn import functional as F

from ...evaluation.teachers import TEACHER, embed, principal_components
from ...storage import Arrays, cached
from .lexicon import Entry

TRANSLATION_TEACHER = "sentence-transformers/LaBSE"
VIEW_WIDTH = 256
_LINKS, _TARGETS, _MIN_ENGLISH = 4, 24_000, 0.04


def word_knowledge(entries: list[Entry]) -> Arrays:
    """`views` (tokens, 512): both teachers' vectors. `links`, `closeness` (tokens, 4): the nearest English tokens."""
    inputs = [(entry.surface, entry.language, entry.english) for entry in entries]
    settings = TEACHER, TRANSLATION_TEACHER, VIEW_WIDTH, _LINKS, _TARGETS, _MIN_ENGLISH
    return cached("links", (settings, inputs), lambda: _link(entries))


def _link(entries: list[Entry]) -> Arrays:
    surfaces = [entry.surface for entry in entries]
    languages = np.array([entry.language + "*" * entry.is_sense for entry in entries])
    tokens = sum(not entry.is_sense for entry in entries)
    parts = []
    for name, pooler in ((TEACHER, False), (TRANSLATION_TEACHER, True)):
        vectors = np.concatenate([embed(part, name, pooler=pooler) for part in (surfaces[:tokens], surfaces[tokens:])])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        for language in set(languages) - {"number"}:  # a language's mean says nothing about meaning
            vectors[languages == language] -= vectors[languages == language].mean(0)
        vectors[tokens:] *= (
            np.linalg.norm(vectors[:tokens], axis=1).mean() / np.linalg.norm(vectors[tokens:], axis=1).mean()
        )
        vectors[languages == "number"] -= vectors[languages == "number"].mean(0) / 2
        parts.append(F.normalize(torch.from_numpy(principal_components(vectors, VIEW_WIDTH))))
    views = torch.cat(parts, 1)
    keys = torch.cat([0.35**0.5 * parts[0], 0.65**0.5 * parts[1]], 1)

    # The English list holds foreign words too, such as "femme"; they are no use as meanings.
    frequency = torch.tensor([entry.english * (entry.english > _MIN_ENGLISH * entry.frequency) for entry in entries])
    targets = frequency.argsort(descending=True, stable=True)[: min(_TARGETS, int((frequency > 0).sum()))]
    english = keys[targets]
    # Words that are near everything (hubs) are marked down, and common words up.
    hubness = torch.cat([(part @ keys[::4].T).topk(10).values.mean(1) for part in english.split(1024)])
    bonus = 0.012 * frequency[targets].clamp_max(1e-4).log() - 0.35 * hubness
    found = [(part @ english.T).add_(bonus - bonus.mean()).topk(_LINKS) for part in keys.split(1024)]
    return {
        "views": views.half().numpy(),
        "links": targets[torch.cat([best.indices for best in found])].numpy(),
        "closeness": torch.cat([best.values for best in found]).numpy(),
    }
