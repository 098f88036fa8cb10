"""The pairs that a job would act on: each text's top hits, and whether they are the same (model-labelled)."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ....corpora.overlap import pair_key
from ....corpora.pairs import Row
from ....scoring.collection import Collection
from ....scoring.scorer import Scorer
from ....storage import digest
from ...neighbourhoods import nearest
from ...teachers import entails
from .corpus import Corpus
from .mining import Pool

ENTAILMENT_TEACHER = "cross-encoder/nli-deberta-v3-small"
NEAR_COSINE = 0.65
"""Two texts that the sentence teacher puts further apart than this are not the same, and need no label."""
SHARES = {"everyday": 0.42, "requests": 0.25, "labels": 0.15, "questions": 0.14, "captions": 0.02, "news": 0.02}
"""Of the labels, for each pool."""
_HIT_SCORE = 3.6
_CANDIDATES = 6
_HITS_EACH = 3
_CLOSE_COSINE = 0.78
_MAX_WORDS = 30
_ENTAILMENT_WEIGHT, _COSINE_WEIGHT, _OFFSET = 0.37, 10.7, -9.2
"""Of a logistic regression on the dev top hits. Together the two teachers judge as well as `nli-deberta-v3-base` does
in both directions, at a quarter of its cost."""
_SHORT_TEXTS = 1800
_SHORT_WORDS = 5
_MIXED_TEXTS = 20_000


class Hit(NamedTuple):
    first: str
    second: str
    cosine: float
    """The sentence teacher's, between the English of the two."""


def labelled(hits: Sequence[Hit]) -> list[Row]:
    """Each with the probability that it is the same: the shorter text must entail the longer, and be near it."""
    pairs = [(a, b) if len(a) <= len(b) else (b, a) for a, b, _ in hits]
    entailment = entails(pairs, ENTAILMENT_TEACHER)
    odds = _ENTAILMENT_WEIGHT * entailment + _COSINE_WEIGHT * np.array([hit.cosine for hit in hits]) + _OFFSET
    same = expit(np.minimum(odds, entailment + 1))  # no cosine outweighs a contradiction
    return [(a, b, round(p, 3)) for (a, b), p in zip(pairs, same.tolist(), strict=True)]


def chosen(hits: dict[str, list[Hit]], count: int, seen: set[frozenset[str]]) -> list[Hit]:
    """The first of each pool's that are worth a label, `count` in all. They are added to `seen`."""
    taken: list[Hit] = []
    for kind, share in SHARES.items():
        wanted = len(taken) + int(share * count)
        for hit in hits[kind]:
            if len(taken) == wanted:
                break
            short = len(f"{hit.first} {hit.second}".split()) <= _MAX_WORDS
            if short and hit.cosine >= NEAR_COSINE and len(key := pair_key(hit)) == 2 and key not in seen:
                seen.add(key)
                taken.append(hit)
    return taken


def _shuffled(hits: list[Hit], seed: int) -> list[Hit]:
    """A pair's place does not depend on the others, so a changed model finds most of its labels in the cache."""
    return sorted(hits, key=lambda hit: digest(seed, sorted(hit[:2])))


def teachers_hits(pool: Pool, seed: int) -> list[Hit]:
    """Each text with its nearest by the sentence teacher, if that is close, in random order."""
    others = pool.nearest[:, min(1, len(pool.texts) - 1)]
    cosines = (pool.vectors * pool.vectors[others]).sum(1).tolist()
    found = (Hit(text, pool.texts[other], c) for text, other, c in zip(pool.texts, others, cosines, strict=True))
    return _shuffled([hit for hit in found if hit.cosine >= _CLOSE_COSINE], seed)


def _best(scorer: Scorer, texts: list[str], vectors: np.ndarray, exhaustive: bool, min_score: float) -> list[Hit]:
    """`vectors` are the teacher's."""
    items = Collection(scorer, texts)
    places = np.array([copies[0] for copies in items.copies], dtype=np.int64)
    if len(places) < 2:
        return []
    candidates = nearest(items.vectors, len(items) if exhaustive else _CANDIDATES + 1)[:, 1:]
    firsts = np.arange(len(items)).repeat(candidates.shape[1])
    scores = items.score(firsts, candidates.ravel()).reshape(candidates.shape)
    columns = np.argsort(-scores, 1, kind="stable")[:, :_HITS_EACH]
    rows, ranks = np.nonzero(np.take_along_axis(scores, columns, 1) >= min_score)
    pairs = np.unique(np.sort(places[np.stack([rows, candidates[rows, columns[rows, ranks]]], 1)]), axis=0)
    cosines = (vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).sum(1).tolist()
    return [Hit(texts[a], texts[b], cosine) for (a, b), cosine in zip(pairs.tolist(), cosines, strict=True)]


def own_hits(scorer: Scorer, pool: Pool, seed: int) -> list[Hit]:
    """Each text's best few by the scorer, in random order."""
    return _shuffled(_best(scorer, pool.texts, pool.vectors, False, _HIT_SCORE), seed)


def false_hits(scorer: Scorer, corpus: Corpus, pools: dict[str, Pool], seed: int) -> Iterator[Hit]:
    """Among texts in all languages, the scorer's top hits that the sentence teacher puts far apart.

    Short texts are all scored against each other: the scorer can overrate a pair that its vectors would not find.
    """
    rng = random.Random(seed)
    short: list[tuple[str, np.ndarray]] = []
    groups = []
    for pool in pools.values():
        group = []
        for i in rng.sample(range(len(pool.texts)), min(_MIXED_TEXTS, len(pool.texts))):
            english = pool.texts[i]
            others = list(corpus.translations.get(english, {}).values())
            group.append((rng.choice(others) if others and rng.random() < 0.7 else english, pool.vectors[i]))
            if len(english.split()) <= _SHORT_WORDS:
                short.append(group[-1])
        groups.append((group, False, _HIT_SCORE))
    groups.append((rng.sample(short, min(_SHORT_TEXTS, len(short))), True, _HIT_SCORE - 1))
    for group, exhaustive, min_score in groups:
        texts = [text for text, _ in group]
        vectors = np.array([vector for _, vector in group])
        yield from (hit for hit in _best(scorer, texts, vectors, exhaustive, min_score) if hit.cosine < NEAR_COSINE)
