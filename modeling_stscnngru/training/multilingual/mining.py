"""New English pairs from unscored text, labelled by a cross-encoder (model-labelled)."""

import random

import numpy as np
import torch

from ...corpora.overlap import sentence_key
from ...corpora.pairs import Row
from ...evaluation.teachers import embed, judge
from .corpus import Corpus

JUDGE = "cross-encoder/stsb-distilroberta-base"
_MAX_WORDS = 22  # the judge's time goes by length, and short pairs teach as much
_PAIRS = {"captions": 36_000, "other": 26_000, "tatoeba": 26_000}
_NEIGHBOURS = {"captions": 300, "other": 30, "tatoeba": 40}


def mined_pairs(corpus: Corpus, seed: int) -> list[Row]:
    """The corpus's own unscored pairs, and sentences paired with near and not so near neighbours."""
    rng = random.Random(seed)
    texts = list(corpus.sentences)
    vectors = torch.nn.functional.normalize(torch.from_numpy(embed(texts)))
    pairs = [(a, b) for a, b in corpus.unscored if len(a.split()) + len(b.split()) <= 3 * _MAX_WORDS]
    known = [*(row[:2] for row in corpus.benchmark + corpus.scored), *pairs]
    seen = {frozenset(map(sentence_key, pair)) for pair in known}
    for source, wanted in _PAIRS.items():
        pool = [
            i for i, text in enumerate(texts) if corpus.sentences[text] == source and len(text.split()) <= _MAX_WORDS
        ]
        depth = min(_NEIGHBOURS[source], len(pool) - 1)
        own = vectors[pool]
        nearest = torch.cat([(part @ own.T).topk(depth + 1).indices for part in own.split(1024)]).numpy()
        # Sentences with more translations yield more cross-language pairs for one label.
        weights = [_weight(corpus.translations.get(texts[i], {})) for i in pool]
        goal = len(pairs) + wanted
        for anchor in rng.choices(range(len(pool)), weights, k=5 * wanted):
            rank = int((depth + 1) ** rng.random())  # log-uniform, so every score level is met
            pair = texts[pool[anchor]], texts[pool[nearest[anchor, rank]]]
            key = frozenset(map(sentence_key, pair))
            if len(key) == 2 and key not in seen and len(pairs) < goal:
                seen.add(key)
                pairs.append(pair)
    scores = np.round(judge(pairs, JUDGE).astype(float), 3)
    return [(a, b, score) for (a, b), score in zip(pairs, scores.tolist(), strict=True)]


def _weight(translations: dict[str, str]) -> int:
    return 4 if "ar" in translations else 2 if len(translations) > 1 else 1
