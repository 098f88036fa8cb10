"""`model/spelling.py`, `matching.py` and `head.py` as loops, one pair at a time, in the cache."""

import math
from typing import NamedTuple

import numpy as np

from ...model.reading import AHEAD, BEHIND, EXACT, KEY, KIND, KINDS, MARKS, PAIRS
from ...model.settings import SHARPNESS, SIDE_FACTS, SPELLING_FACTS, WORD_FACTS
from .encoder import SENTENCE, Memo, Sentence, Texts, Weights, encode, f32, product, tanh
from .lanes import WIDTH as W
from .lanes import (
    absolute,
    common_bits,
    counting,
    equal,
    exp,
    full,
    helper,
    kernel,
    largest,
    load,
    maximum,
    minimum,
    store,
    total,
)

SPELLING = WORD_FACTS + W
FACTS = SPELLING + SPELLING_FACTS
"""The inputs of the word layer that depend on the other sentence: facts, the change of state, and spelling."""
SIDE = 2 * W + SIDE_FACTS
FEATURES = 2 * SENTENCE + 2 * SIDE + 1


class Scratch(NamedTuple):
    alignment: np.ndarray
    facts: np.ndarray
    target: np.ndarray
    matched: np.ndarray
    small: np.ndarray
    features: np.ndarray


@helper
def _prepare(w: Weights, memo: Memo, texts: Texts, text: int, s: Sentence) -> None:
    """All that does not depend on the other sentence."""
    rows, stride = texts.rows[texts.ends[text] : texts.ends[text + 1]], s.marks.shape[1]
    encode(w, memo, rows, s)
    for i in range(len(rows)):
        own = product(s.local, i * W, W, w.word, WORD_FACTS * W) + load(w.word_bias, 0)
        store(s.own, i * W, own + product(s.states, (i + 1) * W, W, w.word, (WORD_FACTS + W) * W))
    if len(texts.marks):
        for i in range(len(rows)):
            for k in range(MARKS):
                s.marks[k, np.uint64(i)] = texts.marks[np.uint64(texts.starts[text] + i), k]
            s.letters[1, i] = s.marks[KIND, i] & EXACT == 0
        for i in range(0, len(rows), W):
            count = full(0.0)
            for k in range(PAIRS, MARKS):
                count += common_bits(s.marks, k * stride + i, -1)
            store(s.letters, i, count)
        for i in range(len(rows)):
            s.letters[0, i] = f32(1) / math.sqrt(s.letters[0, i])
        store(s.letters, len(rows), 0.0)


@helper
def _similarities(a: Sentence, n: int, b: Sentence, m: int, width: int) -> None:
    stride = a.similarity.shape[1]
    for i in range(n):
        for j in range(m):
            dot = load(a.units, i * width) * load(b.units, j * width)
            for k in range(W, width, W):
                dot += load(a.units, i * width + k) * load(b.units, j * width + k)
            a.similarity[np.uint64(i + 1), np.uint64(j + 1)] = b.similarity[np.uint64(j + 1), np.uint64(i + 1)] = total(
                dot
            )
        store(a.similarity, (i + 1) * stride + m + 1, -10.0)
    for j in range(m):
        store(b.similarity, (j + 1) * stride + n + 1, -10.0)


@helper
def _compare_spelling(a: Sentence, i: int, b: Sentence, m: int, facts: np.ndarray) -> None:
    """Turns word i's cosines into the better of meaning and spelling, and fills its spelling facts."""
    row, stride, key = (i + 1) * a.similarity.shape[1] + 1, b.marks.shape[1], a.marks[KEY, i]
    best_meaning = best_spelt = best_same = best_shared = full(0.0)
    for j in range(0, m, W):
        real, same, shared = minimum(maximum(m - counting(j), 0.0), 1.0), full(0.0), full(0.0)
        for k in (KEY, AHEAD, BEHIND):
            same += equal(b.marks, KEY * stride + j, a.marks[k, i]) + equal(b.marks, k * stride + j, key)
        for k in range(PAIRS, MARKS):
            shared += common_bits(b.marks, k * stride + j, a.marks[k, i])
        same, shared = minimum(same, real), shared * real
        spelt, plain = shared * a.letters[0, i] * load(b.letters, j), load(b.letters, stride + j)
        meaning = load(a.similarity, row + j) * maximum(maximum(plain, a.letters[1, i]), same)
        near = minimum(maximum(1.6 * spelt - 0.6, 0.0), 0.85) * plain * a.letters[1, i]
        store(a.similarity, row + j, maximum(maximum(meaning, near), same) - 10.0 * (1.0 - real))
        best_meaning, best_spelt = maximum(best_meaning, meaning), maximum(best_spelt, spelt)
        best_same, best_shared = maximum(best_same, same), maximum(best_shared, shared)
    facts[SPELLING], facts[SPELLING + 1] = f32(2) * largest(best_meaning), f32(2) * largest(best_spelt)
    facts[SPELLING + 2] = f32(2) * largest(best_same)
    facts[SPELLING + 3] = f32(2) * largest(best_shared) * a.letters[0, i] * a.letters[0, i]
    for k, kind in enumerate(KINDS):
        facts[SPELLING + 4 + k] = 2 if a.marks[KIND, i] & kind else 0


@helper
def _side(w: Weights, a: Sentence, n: int, b: Sentence, m: int, t: Scratch) -> None:
    """Fills `a.pooled`."""
    spelling = len(w.word) - SPELLING - 2 * W
    stride, per_weight = a.similarity.shape[1], f32(1) / max(a.sums[0], f32(1e-6))
    matched = same = missed = f32(0)
    for i in range(n):
        row = (i + 1) * stride + 1
        top, in_sum = full(-10.0), full(0.0)
        for j in range(0, m, W):
            in_sum += load(a.similarity, row + j) * load(b.weight, j)
        if spelling:
            _compare_spelling(a, i, b, m, t.facts[i])
        for j in range(0, m, W):
            top = maximum(top, load(a.similarity, row + j))
        peak = largest(top)
        mass = before = target = context = full(0.0)
        for j in range(0, m, W):
            odds = exp(SHARPNESS * (load(a.similarity, row + j) - peak))
            store(t.alignment, j, odds)
            mass += odds
            before += odds * load(a.similarity, row - stride - 1 + j)
            target += odds * counting(j)
        for j in range(m):
            context += t.alignment[j] * load(b.states, (j + 1) * W)
        per_mass, best, weight = f32(1) / total(mass), max(peak, f32(0)), a.weight[i]
        share, exact, facts = weight * per_weight, max(f32(10) * best - f32(9), f32(0)), t.facts[i]
        facts[0], facts[1], facts[2] = f32(4) * best - f32(2), f32(2) * best * best * best, exact
        facts[3], facts[5] = f32(2) * total(before) * per_mass, f32(2) * total(in_sum) / b.sums[1]
        facts[6], facts[7] = weight, f32(4) * share
        store(facts, WORD_FACTS, absolute(load(a.states, (i + 1) * W) - context * per_mass))
        t.target[i], t.matched[i] = total(target) * per_mass, share * best
        matched += share * best
        same += (f32(4) * max(facts[SPELLING + 1] - f32(1), f32(0)) - f32(1)) / f32(n) if spelling else share * exact
        missed += weight * (f32(1) - best)
    store(t.matched, n, 0.0)

    mean = most = full(0.0)
    for i in range(n):
        crossing, facts = full(0.0), t.facts[i]
        for k in range(0, n, W):
            side = minimum(maximum(i - counting(k), -1.0), 1.0)
            crossing += minimum(maximum(side * (load(t.target, k) - t.target[i]), 0.0), 1.0) * load(t.matched, k)
        facts[4] = f32(4) * total(crossing)
        z = product(facts, 0, WORD_FACTS, w.word, 0) + load(a.own, i * W)
        z = maximum(z + product(facts, WORD_FACTS, W + spelling, w.word, (WORD_FACTS + 2 * W) * W), 0.0)
        mean += (a.weight[i] * per_weight) * z
        most = maximum(most, z)
    store(a.pooled, 0, mean)
    store(a.pooled, W, most)
    a.pooled[2 * W], a.pooled[2 * W + 1] = 4 * matched - 2, same
    a.pooled[2 * W + 2], a.pooled[2 * W + 3] = math.log1p(missed), math.log1p(a.sums[0]) - 2


@helper
def _head(w: Weights, a: Sentence, b: Sentence, t: Scratch, probabilities: np.ndarray) -> None:
    x, hidden = t.features, w.hidden.shape[1]
    for k in range(0, SENTENCE, W):
        u, v = load(a.pooled_layers, k), load(b.pooled_layers, k)
        store(x, k, absolute(u - v))
        store(x, SENTENCE + k, u * v)
    for k in range(SIDE):
        x[2 * SENTENCE + k] = a.pooled[k] + b.pooled[k]
        x[2 * SENTENCE + SIDE + k] = abs(a.pooled[k] - b.pooled[k])
    logits, dot = load(w.bins_bias, 0), full(0.0)
    for k in range(0, len(a.vector), W):
        dot += load(a.vector, k) * load(b.vector, k)
    for k in range(0, hidden, W):
        last = (4 * total(dot) - 2) * load(w.hidden, (FEATURES - 1) * hidden + k)
        store(t.small, 0, tanh(product(x, 0, FEATURES - 1, w.hidden, k) + last + load(w.hidden_bias, k)))
        logits += product(t.small, 0, W, w.bins, k * W)
    odds = exp(logits - largest(logits))
    store(t.small, 0, odds / total(odds))
    for k in range(len(probabilities)):
        probabilities[k] = t.small[k]


@helper
def _same(texts: Texts, one: int, other: int, marks: int) -> bool:
    """In their rows, and in this many of their marks."""
    size = texts.ends[one + 1] - texts.ends[one]
    if size != texts.ends[other + 1] - texts.ends[other]:
        return False
    for i in range(size):
        if texts.rows[texts.ends[one] + i] != texts.rows[texts.ends[other] + i]:
            return False
        for k in range(marks if len(texts.marks) else 0):
            if texts.marks[texts.starts[one] + i, k] != texts.marks[texts.starts[other] + i, k]:
                return False
    return True


@kernel
def score_pairs(w: Weights, memo: Memo, texts: Texts, a: Sentence, b: Sentence, t: Scratch, out: np.ndarray) -> None:
    """Pair p is texts 2p and 2p + 1."""
    ends, last_first, last_second = texts.ends, -1, -1
    for pair in range(len(out)):
        first, second = 2 * pair, 2 * pair + 1
        n, m = ends[second] - ends[first], ends[second + 1] - ends[second]
        if n == 0 or m == 0:
            out[pair, 0] = 1
            continue
        if len(texts.marks) and _same(texts, first, second, KIND):
            out[pair, -1] = 1
            continue
        if last_first < 0 or not _same(texts, first, last_first, PAIRS):  # one text against many is encoded once
            _prepare(w, memo, texts, first, a)
        if last_second < 0 or not _same(texts, second, last_second, PAIRS):
            _prepare(w, memo, texts, second, b)
        last_first, last_second = first, second
        _similarities(a, n, b, m, w.table.shape[1])
        _side(w, a, n, b, m, t)
        _side(w, b, m, a, n, t)
        _head(w, a, b, t, out[pair])
