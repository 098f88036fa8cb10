"""The pairs that a job would act on: each text's top hits, and whether they are the same (model-labelled)."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...corpora.overlap import sentence_key
from ...corpora.pairs import Row
from ...scoring.collection import Collection
from ...scoring.scorer import Scorer
from ...storage import digest
from ..neighbourhoods import nearest
from ..teachers import entails
from .corpus import Corpus
from .examples import overlap
from .mining import Pool

ENTAILMENT_TEACHER = "cross-encoder/nli-deberta-v3-base"
NEAR_COSINE = 0.65
"""Two texts that the sentence teacher puts further apart than this are not the same, and need no label."""
SHARES = {"everyday": 0.36, "requests": 0.26, "labels": 0.16, "questions": 0.14, "captions": 0.04, "news": 0.04}
"""Of the labels, for each pool."""
_HIT_SCORE, _CANDIDATES, _HITS_EACH = 3.6, 6, 3
_MAX_WORDS = 36
_REFUTED = -2.5
_CONFIDENCE = 0.6
"""The entailment teacher's log-odds are multiplied by this: it is wrong far oftener than it says."""
_SHORT_TEXTS, _SHORT_WORDS, _MIXED_TEXTS = 1800, 5, 20_000


class Hit(NamedTuple):
    first: str
    second: str
    cosine: float
    """The sentence teacher's, between the English of the two."""


def labelled(hits: Sequence[Hit]) -> list[Row]:
    """Each with the probability that it is the same: the lesser entailment of the two directions."""
    # The shorter text seldom entails the longer, and then the other direction need not be asked.
    pairs = [(a, b) if len(a) <= len(b) else (b, a) for a, b, _ in hits]
    odds = entails(pairs, ENTAILMENT_TEACHER)
    open_still = np.flatnonzero(odds > _REFUTED)
    back = entails([(pairs[i][1], pairs[i][0]) for i in open_still], ENTAILMENT_TEACHER)
    odds[open_still] = np.minimum(odds[open_still], back)
    return [(a, b, round(p, 3)) for (a, b), p in zip(pairs, expit(_CONFIDENCE * odds).tolist(), strict=True)]


def pair_key(pair: Sequence) -> frozenset[str]:
    return frozenset(map(sentence_key, pair[:2]))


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


def teachers_hits(pool: Pool, seed: int) -> list[Hit]:
    """Each text's nearest, sooner the closer they are in meaning and in wording, as our own hits will be."""
    rng = random.Random(seed)
    found = []
    for rank in range(1, min(_HITS_EACH, pool.nearest.shape[1])):
        others = pool.nearest[:, rank]
        cosines = (pool.vectors * pool.vectors[others]).sum(1).tolist()
        for text, other, cosine in zip(pool.texts, others.tolist(), cosines, strict=True):
            hit = Hit(text, pool.texts[other], cosine)
            found.append((cosine + 0.4 * overlap(*hit[:2]) + 0.4 * rng.random(), hit))
    return [hit for _, hit in sorted(found, reverse=True)]


def nearer_third(ranked: list[Hit], seed: int) -> list[Hit]:
    """In random order."""
    return sorted(ranked[: len(ranked) // 3], key=lambda hit: digest(seed, hit[:2]))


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
    found = _best(scorer, pool.texts, pool.vectors, False, _HIT_SCORE)
    random.Random(seed).shuffle(found)
    return found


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
        texts, vectors = [text for text, _ in group], np.array([vector for _, vector in group])
        yield from (hit for hit in _best(scorer, texts, vectors, exhaustive, min_score) if hit.cosine < NEAR_COSINE)
