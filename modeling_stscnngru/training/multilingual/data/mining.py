"""English sentences with a teacher's vectors, and pairs of them that a cross-encoder labels (model-labelled)."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from ....corpora.overlap import pair_key
from ....corpora.pairs import Row
from ....stages import cached
from ....storage import digest
from ... import teachers
from ...neighbourhoods import clusters, nearest
from ...teachers import embed, judge
from .corpus import Corpus

SENTENCE_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
JUDGE = "cross-encoder/stsb-distilroberta-base"
NEIGHBOURS = 128
_MAX_WORDS = 22  # the judge's time goes by length, and short pairs teach as much
_JUDGED = {"captions": 26_000, "everyday": 24_000, "news": 14_000, "requests": 12_000, "questions": 10_000}
_DRAWS = 10
_DEPTH = {"captions": NEIGHBOURS, "requests": 100}
_TAUGHT = {"requests": 1.5, "questions": 1.5, "news": 1.3}


@dataclass
class Pool:
    """Sentences of one kind."""

    texts: list[str]
    vectors: np.ndarray
    """The teacher's, of unit length."""
    nearest: np.ndarray
    """(texts, up to `NEIGHBOURS`), nearest first, from the text itself."""


def _sentences(corpus: Corpus) -> dict[str, list[str]]:
    def column(prefix: str, position: int, most: int | None = None) -> list[str]:
        return [
            row[position] for name, rows in corpus.english.items() if name.startswith(prefix) for row in rows[:most]
        ]

    def translated(*prefixes: str, most: int | None = None) -> list[str]:
        """Those with more translations first: they yield more cross-language pairs for one label."""
        families = [rows for name, rows in corpus.parallel.items() if name.startswith(prefixes)]
        texts = dict.fromkeys(row[0] for rows in families for row in rows if corpus.reach[row[0]])
        return sorted(texts, key=lambda text: -corpus.reach[text])[:most]

    kinds = {
        "captions": [text for text, source in corpus.semeval.items() if source == "captions"],
        "news": [text for text, source in corpus.semeval.items() if source == "news"],
        "everyday": translated("tatoeba", most=45_000) + translated("cocoa", "stories"),
        "requests": column("intents", 1) + translated("massive"),
        "questions": column("questions", 0) + column("qa", 0, 7000) + column("pairs", 0) + column("pairs", 1),
        "labels": translated("ui", most=18_000) + translated("tldr", most=3000),
        "prose": translated("pud", "tico", "xquad", "geneval") + column("sentences", 0, 5000) + column("nli", 1, 7000),
    }
    return {kind: list(dict.fromkeys(texts)) for kind, texts in kinds.items()}


def _pool(texts: list[str]) -> Pool:
    vectors = F.normalize(torch.from_numpy(embed(texts, SENTENCE_TEACHER))).numpy()
    inputs = (SENTENCE_TEACHER, NEIGHBOURS, texts)
    found = cached("neighbours", [teachers, nearest], inputs, lambda: {"nearest": nearest(vectors, NEIGHBOURS)})
    return Pool(texts, vectors, found["nearest"])


def teacher_pools(corpus: Corpus) -> dict[str, Pool]:
    return {kind: _pool(texts) for kind, texts in _sentences(corpus).items()}


def near_pairs(pool: Pool, anchors: Iterable[int], depth: int, rng: random.Random) -> Iterable[tuple[int, int]]:
    """Each anchor with a neighbour whose rank is log-uniform, so that every level of likeness is met."""
    depth = min(depth, pool.nearest.shape[1])
    return ((anchor, int(pool.nearest[anchor, int(depth ** rng.random())])) for anchor in anchors)


def _drawn(corpus: Corpus, pool: Pool, depth: int, seed: int) -> list[tuple[str, str]]:
    """Near pairs in random order, sooner for texts with many translations.

    Each text makes its own draws, so a small change to the corpus leaves most of the judge's work in the cache.
    """
    drawn = []
    for anchor, text in enumerate(pool.texts):
        rng = random.Random(f"{seed} {text}")
        turn = 0.0
        for _, other in near_pairs(pool, [anchor] * _DRAWS, depth, rng):
            turn += rng.expovariate(1 + corpus.reach[text] ** 0.5)
            drawn.append((turn, text, pool.texts[other]))
    return [(a, b) for _, a, b in sorted(drawn)]


def judged_pairs(corpus: Corpus, pools: dict[str, Pool], seed: int) -> dict[str, list[Row]]:
    """By kind: sentences paired with near and not so near neighbours, and the corpus's own unscored pairs."""
    kinds: dict[str, list[tuple[str, str]]] = {kind: [] for kind in _JUDGED}
    known = [*(row[:2] for row in corpus.benchmark + corpus.scored), *corpus.unscored]
    seen = set(map(pair_key, known))
    for kind, pairs in kinds.items():
        for a, b in _drawn(corpus, pools[kind], _DEPTH.get(kind, 40), seed):
            if len(pairs) < _JUDGED[kind] and max(len(a.split()), len(b.split())) <= _MAX_WORDS:
                key = pair_key((a, b))
                if len(key) == 2 and key not in seen:
                    seen.add(key)
                    pairs.append((a, b))
    kinds["unscored"] = [(a, b) for a, b in corpus.unscored if len(a.split()) + len(b.split()) <= 2 * _MAX_WORDS]
    inferences = [(a, b) for name, rows in corpus.english.items() if name.startswith("nli") for a, b, _ in rows]
    inferences = [(a, b) for a, b in inferences if len(a.split()) <= _MAX_WORDS]
    kinds["inferences"] = sorted(inferences, key=lambda pair: digest(seed, pair))[:10_000]
    return {
        kind: [(a, b, round(score, 3)) for (a, b), score in zip(pairs, judge(pairs, JUDGE).tolist(), strict=True)]
        for kind, pairs in kinds.items()
        if pairs
    }


def neighbourhoods(pools: dict[str, Pool], size: int, rng: np.random.Generator) -> tuple[np.ndarray, torch.Tensor]:
    """About `size` texts of one pool, in clusters: their numbers among all the pools' texts, and their vectors."""
    counts = np.array([len(pool.texts) for pool in pools.values()])
    odds = counts * np.array([_TAUGHT.get(kind, 1) for kind in pools])
    chosen = rng.choice(len(pools), p=odds / odds.sum())
    pool = list(pools.values())[chosen]
    texts = clusters(pool.nearest, size, rng)
    return texts + counts[:chosen].sum(), torch.from_numpy(pool.vectors[texts])
