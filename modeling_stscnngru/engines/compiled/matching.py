"""`model/spelling.py` and `matching.py` as loops. Each lane holds one of a sentence's own words.

Lanes past the sentence's end hold whatever was there before, and nothing reads their results.
"""

import math
from typing import Any

from ...model.marks import AHEAD, BEHIND, EXACT, KEY, KIND, KINDS, MARKS, PAIRS
from ...model.settings import SHARPNESS, SPELLING_FACTS, WORD_FACTS
from .encoder import f32
from .integers import DOTS, common_bits, dots, equal, shared_bits, widen
from .lanes import WIDTH as W
from .lanes import (
    WORDS,
    absolute,
    after,
    counting,
    exp,
    full,
    full_words,
    helper,
    load,
    load_words,
    loader,
    maximum,
    minimum,
    relu,
    root,
    store,
)
from .layers import apply
from .weights import Weights
from .workspace import BEST, CONTEXT, MATCHED, PER_MASS, TARGET, Block, Matching, Memo, TextRows

_load_dots = loader(DOTS)
_shared_pairs = shared_bits(MARKS - PAIRS)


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
        t.to_unit[i] = memo.sizes[2 * b.slots[word]]
        for k in range(0, width, W):
            widen(after(t.vectors, i * width), after(memo.words, b.slots[word] * width), k)
    for i in range(0, n, 2):
        for j in range(0, m, DOTS):
            products = dots(after(t.vectors, i * width), after(t.vectors, (n + j) * width), width)
            for row in range(2):
                found = after(t.similarity, (stride + i + row + 1) * stride + j + 1)
                store(found, 0, products[row] * (t.to_unit[i + row] * _load_dots(t.to_unit, n + j)))
                for k in range(DOTS):
                    t.similarity[(j + k + 1) * stride + i + row + 1] = found[k]


@helper
def _compare_spelling(t: Matching, own: int, others: int, m: int, similarity: Any, facts: Any) -> None:
    """Turns the cosines of the words from `own` into the better of meaning and spelling, and fills their facts."""
    marks = t.marks
    words = t.words
    stride = t.stride
    per_letters, plain = load_words(t.per_letters, own), load_words(t.plain, own)
    best_meaning = best_spelt = best_same = best_shared = full_words(0.0)
    for j in range(m):
        other = others + j
        same = full_words(0.0)
        for k in (AHEAD, BEHIND):
            same = maximum(same, equal(marks, KEY * words + own, marks[k * words + other]))
        for k in (KEY, AHEAD, BEHIND):
            same = maximum(same, equal(marks, k * words + own, marks[KEY * words + other]))
        shared = _shared_pairs(after(marks, PAIRS * words), own, other, words)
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
    store(facts, TARGET * stride, target * per_mass)
    store(facts, MATCHED * stride, share * best)
    store(facts, BEST * stride, best)
    store(facts, PER_MASS * stride, per_mass)


@helper
def _cross(t: Matching, n: int) -> None:
    targets, matched = after(t.facts, TARGET * t.stride), after(t.facts, MATCHED * t.stride)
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
    for i in range(0, n, 2):  # two sums at once keep the processor busy
        one = two = full(0.0)
        for j in range(m):
            state = load(b.context, (others + j) * CONTEXT + W)
            one += t.odds[j * stride + i] * state
            two += t.odds[j * stride + i + 1] * state
        for k, theirs in ((i, one), (i + 1, two)):
            changed = load(b.context, (own + k) * CONTEXT + W) - theirs * facts[PER_MASS * stride + k]
            store(t.inputs, k * w.word.inputs + WORD_FACTS, absolute(changed))
    for i in range(n):
        x = after(t.inputs, i * w.word.inputs)
        for k in range(WORD_FACTS):
            x[k] = facts[k * stride + i]
        if spells(w):
            for k in range(WORD_FACTS, WORD_FACTS + SPELLING_FACTS):
                x[W + k] = facts[k * stride + i]
    apply(w.word, t.inputs, n, t.outputs)

    mean = most = full(0.0)
    matched = exact = alike = missed = f32(0)
    for i in range(n):
        z = relu(load(t.outputs, i * W) + load(t.own, (own + i) * W))
        store(t.outputs, i * W, z)
        share = facts[7 * stride + i] / f32(4)
        mean = mean + share * z
        most = maximum(most, z)
        matched += facts[MATCHED * stride + i]
        exact += share * facts[2 * stride + i]
        alike += max(facts[(WORD_FACTS + 1) * stride + i] - f32(1), f32(0))
        missed += b.weight[own + i] * (f32(1) - facts[BEST * stride + i])
    store(pooled, 0, mean)
    store(pooled, W, most)
    pooled[2 * W] = 4 * matched - 2
    pooled[2 * W + 1] = 4 * alike / n - 1 if spells(w) else exact
    pooled[2 * W + 2] = math.log1p(missed)
    pooled[2 * W + 3] = math.log1p(b.sums[2 * text]) - 2
