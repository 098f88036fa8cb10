"""`model/spelling.py` and `matching.py` as loops. Each lane holds one of a sentence's own words.

Lanes past the sentence's end hold whatever was there before, and nothing reads their results.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...model.marks import AHEAD, BEHIND, EXACT, KEY, KIND, KINDS, MARKS, PAIRS
from ...model.settings import SHARPNESS, SIDE_FACTS, SPELLING_FACTS, WORD_FACTS
from .encoder import CONTEXT, Block, Memo, TextRows, f32
from .lanes import WIDTH as W
from .lanes import (
    WORDS,
    absolute,
    after,
    common_bits,
    counting,
    equal,
    exp,
    full,
    full_words,
    helper,
    load,
    load_words,
    maximum,
    minimum,
    root,
    store,
    total,
)
from .layers import Weights, apply, floats

SIDE = 2 * W + SIDE_FACTS
_TARGET, _MATCHED, _BEST, PER_MASS, _FACTS = range(WORD_FACTS + SPELLING_FACTS, WORD_FACTS + SPELLING_FACTS + 5)
"""The further rows of `Matching.facts`."""


class Matching(NamedTuple):
    """One thread's arrays: first for the words of a whole block, then for those of one pair."""

    words: int
    own: Any
    marks: Any
    """(8, `words`)."""
    per_letters: Any
    """1 / sqrt(a word's letter pairs)."""
    plain: Any
    """1 unless it is a number, code or symbol."""
    stride: int
    units: Any
    similarity: Any
    """(2 sides, `stride`, `stride`). Row j + 1, column i + 1: word i with the other's word j. Those at 0 stay zero."""
    odds: Any
    facts: Any
    """A row of `stride` for each."""
    inputs: Any
    outputs: Any

    @classmethod
    def empty(cls, words: int, longest: int, width: int) -> "Matching":
        stride = (longest // WORDS + 3) * WORDS
        return cls(
            words=words,
            own=floats(words, W),
            marks=np.zeros((MARKS, words), np.int32),
            per_letters=floats(words),
            plain=floats(words),
            stride=stride,
            units=floats(2 * longest, width),
            similarity=floats(2, stride, stride).reshape(-1)[WORDS - 1 :],  # so that column 1 starts a cache line
            odds=floats(stride, stride),
            facts=floats(_FACTS, stride),
            inputs=floats(stride, WORD_FACTS + SPELLING_FACTS + 4 * W),
            outputs=floats(stride, W),
        )


@helper
def spells(w: Weights) -> bool:
    return w.word.inputs > WORD_FACTS + W


@helper
def add_marks(texts: TextRows, text: int, t: Matching, at: int) -> None:
    """Of a text whose words are in the block from `at`."""
    marks = after(texts.marks, texts.starts[text] * MARKS)
    for i in range(texts.ends[text + 1] - texts.ends[text]):
        for k in range(MARKS):
            t.marks[k * t.words + at + i] = marks[i * MARKS + k]


@helper
def prepare(w: Weights, b: Block, words: int, t: Matching) -> None:
    """All that does not depend on the other sentence, for a block that is encoded."""
    apply(w.own, b.context, words, t.own)
    for i in range(0, words * spells(w), WORDS):
        count = full_words(0.0)
        for k in range(PAIRS, MARKS):
            count += common_bits(t.marks, k * t.words + i, -1)
        store(t.per_letters, i, 1.0 / root(maximum(count, 1.0)))
        store(t.plain, i, 1.0 - minimum(common_bits(t.marks, KIND * t.words + i, EXACT), 1.0))


@helper
def cosines(w: Weights, memo: Memo, b: Block, first: int, second: int, t: Matching) -> None:
    """Fills `t.similarity` for two of the block's texts."""
    n = b.ends[first + 1] - b.ends[first]
    m = b.ends[second + 1] - b.ends[second]
    width = w.width
    stride = t.stride
    for i in range(n + m):
        word = b.ends[first] + i if i < n else b.ends[second] + i - n
        for k in range(0, width, W):
            store(t.units, i * width + k, load(w.table, b.rows[word] * width + k) * memo.sizes[2 * b.slots[word]])
    for i in range(n):
        for j in range(0, m, 2):  # an odd one out is done twice
            other = min(j + 1, m - 1)
            one = full(0.0)
            two = full(0.0)
            for k in range(0, width, W):
                unit = load(t.units, i * width + k)
                one += unit * load(t.units, (n + j) * width + k)
                two += unit * load(t.units, (n + other) * width + k)
            for place, cosine in ((j, total(one)), (other, total(two))):
                t.similarity[(place + 1) * stride + i + 1] = cosine
                t.similarity[(stride + i + 1) * stride + place + 1] = cosine


@helper
def _compare_spelling(t: Matching, own: int, others: int, m: int, similarity: Any, facts: Any) -> None:
    """Turns the cosines of the words from `own` into the better of meaning and spelling, and fills their facts."""
    marks, words, stride = t.marks, t.words, t.stride
    per_letters, plain = load_words(t.per_letters, own), load_words(t.plain, own)
    best_meaning = best_spelt = best_same = best_shared = full_words(0.0)
    for j in range(m):
        other = others + j
        same = full_words(0.0)
        shared = full_words(0.0)
        for k in (AHEAD, BEHIND):
            same = maximum(same, equal(marks, KEY * words + own, marks[k * words + other]))
        for k in (KEY, AHEAD, BEHIND):
            same = maximum(same, equal(marks, k * words + own, marks[KEY * words + other]))
        for k in range(PAIRS, MARKS):
            shared += common_bits(marks, k * words + own, marks[k * words + other])
        spelt = shared * (per_letters * t.per_letters[other])
        meaning = load_words(similarity, j * stride) * maximum(maximum(plain, t.plain[other]), same)
        near = minimum(maximum(1.6 * spelt - 0.6, 0.0), 0.85) * plain * t.plain[other]
        store(similarity, j * stride, maximum(maximum(meaning, near), same))
        best_meaning, best_spelt = maximum(best_meaning, meaning), maximum(best_spelt, spelt)
        best_same, best_shared = maximum(best_same, same), maximum(best_shared, shared)
    store(facts, 0, 2.0 * best_meaning)
    store(facts, stride, 2.0 * best_spelt)
    store(facts, 2 * stride, 2.0 * best_same)
    store(facts, 3 * stride, 2.0 * best_shared * per_letters * per_letters)
    for k, kind in enumerate(KINDS):
        store(facts, (4 + k) * stride, 2.0 * minimum(common_bits(marks, KIND * words + own, kind), 1.0))


@helper
def _align(w: Weights, b: Block, text: int, other: int, i: int, similarity: Any, t: Matching) -> None:
    """The facts of a text's words from its i-th, but for crossing."""
    own = b.ends[text] + i
    others = b.ends[other]
    m = b.ends[other + 1] - b.ends[other]
    stride = t.stride
    facts = after(t.facts, i)
    peak = full_words(-10.0)
    in_sum = mass = before = target = full_words(0.0)
    for j in range(m):
        in_sum += load_words(similarity, j * stride) * b.weight[others + j]
    if spells(w):
        _compare_spelling(t, own, others, m, similarity, after(facts, WORD_FACTS * stride))
    for j in range(m):
        peak = maximum(peak, load_words(similarity, j * stride))
    for j in range(m):
        odds = exp(SHARPNESS * (load_words(similarity, j * stride) - peak))
        store(t.odds, j * stride + i, odds)
        mass += odds
        before += odds * load_words(similarity, (j - 1) * stride - 1)
        target += odds * j
    per_mass = 1.0 / mass
    best = maximum(peak, 0.0)
    weight = load_words(b.weight, own)
    share = weight / max(b.sums[2 * text], f32(1e-6))
    store(facts, 0, 4.0 * best - 2.0)
    store(facts, stride, 2.0 * best * best * best)
    store(facts, 2 * stride, maximum(10.0 * best - 9.0, 0.0))
    store(facts, 3 * stride, 2.0 * before * per_mass)
    store(facts, 5 * stride, in_sum * (2 / b.sums[2 * other + 1]))
    store(facts, 6 * stride, weight)
    store(facts, 7 * stride, 4.0 * share)
    store(facts, _TARGET * stride, target * per_mass)
    store(facts, _MATCHED * stride, share * best)
    store(facts, _BEST * stride, best)
    store(facts, PER_MASS * stride, per_mass)


@helper
def _cross(t: Matching, n: int) -> None:
    targets, matched = after(t.facts, _TARGET * t.stride), after(t.facts, _MATCHED * t.stride)
    for i in range(0, n, WORDS):
        crossing = full_words(0.0)
        for k in range(n):
            side = minimum(maximum(counting(i) - k, -1.0), 1.0)
            crossing += minimum(maximum(side * (targets[k] - load_words(targets, i)), 0.0), 1.0) * matched[k]
        store(t.facts, 4 * t.stride + i, 4.0 * crossing)


@helper
def pool_side(w: Weights, b: Block, text: int, other: int, side: int, t: Matching, pooled: Any) -> None:
    """How a text's words are answered by the other's, as `SIDE` numbers. After `cosines`."""
    own = b.ends[text]
    others = b.ends[other]
    stride = t.stride
    facts = t.facts
    n, m = b.ends[text + 1] - own, b.ends[other + 1] - others
    for i in range(0, n, WORDS):
        _align(w, b, text, other, i, after(t.similarity, (side * stride + 1) * stride + 1 + i), t)
    _cross(t, n)
    for i in range(n):
        x = after(t.inputs, i * w.word.inputs)
        theirs = full(0.0)
        for j in range(m):
            theirs += t.odds[j * stride + i] * load(b.context, (others + j) * CONTEXT + W)
        changed = load(b.context, (own + i) * CONTEXT + W) - theirs * facts[PER_MASS * stride + i]
        store(x, WORD_FACTS, absolute(changed))
        for k in range(WORD_FACTS):
            x[k] = facts[k * stride + i]
        if spells(w):
            for k in range(WORD_FACTS, WORD_FACTS + SPELLING_FACTS):
                x[W + k] = facts[k * stride + i]
    apply(w.word, t.inputs, n, t.outputs)

    mean = most = full(0.0)
    matched = exact = alike = missed = f32(0)
    for i in range(n):
        z = maximum(load(t.outputs, i * W) + load(t.own, (own + i) * W), 0.0)
        store(t.outputs, i * W, z)
        share = facts[7 * stride + i] / f32(4)
        mean = mean + share * z
        most = maximum(most, z)
        matched += facts[_MATCHED * stride + i]
        exact += share * facts[2 * stride + i]
        alike += max(facts[(WORD_FACTS + 1) * stride + i] - f32(1), f32(0))
        missed += b.weight[own + i] * (f32(1) - facts[_BEST * stride + i])
    store(pooled, 0, mean)
    store(pooled, W, most)
    pooled[2 * W] = 4 * matched - 2
    pooled[2 * W + 1] = 4 * alike / n - 1 if spells(w) else exact
    pooled[2 * W + 2] = math.log1p(missed)
    pooled[2 * W + 3] = math.log1p(b.sums[2 * text]) - 2
