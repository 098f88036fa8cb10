"""The multilingual model's `forward` as loops over unpadded tokens, one pair at a time, in the cache.

It follows `model/encoder.py`, `matching.py` and `head.py` step for step. A layer of 32 units is one `Lanes` value.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...model.matching import SHARPNESS, SIDE_FACTS, WORD_FACTS
from .lanes import WIDTH as W
from .lanes import absolute, counting, exp, full, helper, kernel, largest, load, maximum, minimum, store, total

PROJECTED = 9 * W
"""For each word: its part in the windows of 1, 2 and 3 words (1 + 2 + 3), and in the GRU's three gates."""
SENTENCE = 4 * W
SIDE = 2 * W + SIDE_FACTS
FEATURES = 2 * SENTENCE + 2 * SIDE + 1
f32 = np.float32


class Weights(NamedTuple):
    """Matrices are (inputs, outputs)."""

    table: np.ndarray
    scale: np.ndarray
    evidence: np.ndarray
    sense_keys: np.ndarray
    first_sense: np.ndarray
    """For each token, where its senses start in `sense_keys`."""
    projection: np.ndarray
    projection_bias: np.ndarray
    recurrent: np.ndarray
    recurrent_bias: np.ndarray
    word: np.ndarray
    word_bias: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    bins: np.ndarray
    bins_bias: np.ndarray


class Memo(NamedTuple):
    """The projections of the words met so far, packed in order of appearance. Slot 0 is beyond a sentence's end."""

    slot_of: np.ndarray
    used: np.ndarray
    projected: np.ndarray
    to_unit: np.ndarray
    length: np.ndarray


class Sentence(NamedTuple):
    units: np.ndarray
    weight: np.ndarray
    states: np.ndarray
    own: np.ndarray
    """The part of the matcher's word layer that does not depend on the other sentence."""
    vector: np.ndarray
    sums: np.ndarray
    """The sum of the weights, and the length of the summed word vectors."""
    similarity: np.ndarray
    """Row i + 1, column j + 1: word i with the other sentence's word j. Row and column 0 stay zero."""
    pooled: np.ndarray


class Scratch(NamedTuple):
    alignment: np.ndarray
    facts: np.ndarray
    target: np.ndarray
    matched: np.ndarray
    small: np.ndarray
    features: np.ndarray


@helper
def _sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@helper
def _tanh(x: Any) -> Any:
    return 2.0 * _sigmoid(2.0 * x) - 1.0


@helper
def _product(x: np.ndarray, at: int, count: int, matrix: np.ndarray, start: int) -> Any:
    """x[at : at + count] times 32 columns of a matrix, from the flat position `start`. `count` is a multiple of 4."""
    a = b = c = d = full(0.0)
    step = matrix.shape[1]
    for k in range(0, count, 4):
        row, i = start + k * step, np.uint64(at + k)
        a += x[i] * load(matrix, row)
        b += x[i + np.uint64(1)] * load(matrix, row + step)
        c += x[i + np.uint64(2)] * load(matrix, row + 2 * step)
        d += x[i + np.uint64(3)] * load(matrix, row + 3 * step)
    return (a + b) + (c + d)


@kernel
def choose_rows(w: Weights, ids: np.ndarray, starts: np.ndarray, lengths: np.ndarray, rows: np.ndarray) -> None:
    """Each token's row of the table, given its sentence's language. `rows` takes the texts one after another."""
    tokens, languages = w.evidence.shape
    at = 0
    for text in range(len(starts)):
        words = ids[starts[text] : starts[text] + lengths[text]]
        language, most = 0, -1
        for candidate in range(languages):
            votes: Any = np.int64(w.evidence[0, candidate])
            for token in words:
                votes += w.evidence[np.uint32(token), candidate]
            if votes > most:
                language, most = candidate, votes
        for token in words:
            rows[at] = token
            for sense in range(w.first_sense[token], w.first_sense[token + 1]):
                if w.sense_keys[sense] == token * languages + language:
                    rows[at] = tokens + sense
            at += 1


@kernel
def project_new(w: Weights, memo: Memo, rows: np.ndarray, x: np.ndarray) -> None:
    width = w.table.shape[1]
    for row in rows:
        if memo.slot_of[row]:
            continue
        squares = full(0.0)
        for k in range(0, width, W):
            squares += load(w.table, row * width + k) * load(w.table, row * width + k)
        size, slot = math.sqrt(total(squares)), memo.used[0]
        memo.to_unit[slot] = 1 / size if size * w.scale[row] > 0 else 0
        memo.length[slot] = size * w.scale[row]
        for k in range(0, width, W):
            store(x, k, load(w.table, row * width + k) * (4 * memo.to_unit[slot]))
        for k in range(0, PROJECTED, W):
            rest = memo.length[slot] * load(w.projection, width * PROJECTED + k) + load(w.projection_bias, k)
            store(memo.projected, slot * PROJECTED + k, _product(x, 0, width, w.projection, k) + rest)
        memo.slot_of[row], memo.used[0] = slot, slot + 1


@helper
def _encode(w: Weights, memo: Memo, rows: np.ndarray, s: Sentence) -> None:
    n, width, p = len(rows), w.table.shape[1], memo.projected
    one = two = three = h = full(0.0)
    for i in range(n):  # the CNN, first: these look-ups do not wait for one another
        slot = memo.slot_of[rows[i]]
        here = slot * PROJECTED
        second = memo.slot_of[rows[i + 1]] * PROJECTED if i + 1 < n else 0
        third = memo.slot_of[rows[i + 2]] * PROJECTED if i + 2 < n else 0
        c1 = maximum(load(p, here), 0.0)
        c2 = maximum(load(p, here + W) + load(p, second + 2 * W), 0.0)
        c3 = maximum(load(p, here + 3 * W) + load(p, second + 4 * W) + load(p, third + 5 * W), 0.0)
        one, two, three = maximum(one, c1), maximum(two, c2), maximum(three, c3)
        store(s.own, i * W, c1 + c2 + c3)
        s.weight[i] = memo.length[slot]
        for k in range(0, width, W):
            store(s.units, i * width + k, load(w.table, rows[i] * width + k) * memo.to_unit[slot])
    store(s.weight, n, 0.0)

    store(s.states, 0, h)  # state i + 1 follows word i
    for i in range(n):
        gates = memo.slot_of[rows[i]] * PROJECTED + 6 * W
        r, z, c = load(w.recurrent_bias, 0), load(w.recurrent_bias, W), load(w.recurrent_bias, 2 * W)
        own, own_local = load(w.word_bias, 0), full(0.0)
        for k in range(W):
            state = s.states[np.uint64(i * W + k)]
            r += state * load(w.recurrent, 3 * W * k)
            z += state * load(w.recurrent, 3 * W * k + W)
            c += state * load(w.recurrent, 3 * W * k + 2 * W)
            own_local += s.own[np.uint64(i * W + k)] * load(w.word, (WORD_FACTS + k) * W)
        candidate = _tanh(load(p, gates + 2 * W) + _sigmoid(load(p, gates) + r) * c)
        h = candidate + _sigmoid(load(p, gates + W) + z) * (h - candidate)
        store(s.states, (i + 1) * W, h)
        store(s.own, i * W, own + own_local + _product(s.states, (i + 1) * W, W, w.word, (WORD_FACTS + W) * W))

    store(s.vector, 0, one)
    store(s.vector, W, two)
    store(s.vector, 2 * W, three)
    store(s.vector, 3 * W, h)
    squares, weights = full(0.0), full(0.0)
    for k in range(0, width, W):
        summed = full(0.0)
        for i in range(n):
            summed += s.weight[i] * load(s.units, i * width + k)
        squares += summed * summed
    for i in range(0, n, W):
        weights += load(s.weight, i)
    s.sums[0], s.sums[1] = total(weights), max(math.sqrt(total(squares)), 1e-12)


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
def _side(w: Weights, a: Sentence, n: int, b: Sentence, m: int, t: Scratch) -> np.float32:
    """Fills `a.pooled`, and returns the dot product of a's summed vectors with b's unit sum."""
    stride, per_weight = a.similarity.shape[1], f32(1) / max(a.sums[0], f32(1e-6))
    matched = same = missed = dot = f32(0)
    for i in range(n):
        row = (i + 1) * stride + 1
        top = full(-10.0)
        for j in range(0, m, W):
            top = maximum(top, load(a.similarity, row + j))
        peak = largest(top)
        mass = before = target = in_sum = context = full(0.0)
        for j in range(0, m, W):
            cosines = load(a.similarity, row + j)
            odds = exp(SHARPNESS * (cosines - peak))
            store(t.alignment, j, odds)
            mass += odds
            before += odds * load(a.similarity, row - stride - 1 + j)
            target += odds * counting(j)
            in_sum += cosines * load(b.weight, j)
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
        same += share * exact
        missed += weight * (f32(1) - best)
        dot += weight * facts[5] / f32(2)
    store(t.matched, n, 0.0)

    mean = most = full(0.0)
    for i in range(n):
        crossing, facts = full(0.0), t.facts[i]
        for k in range(0, n, W):
            side = minimum(maximum(i - counting(k), -1.0), 1.0)
            crossing += minimum(maximum(side * (load(t.target, k) - t.target[i]), 0.0), 1.0) * load(t.matched, k)
        facts[4] = f32(4) * total(crossing)
        z = _product(facts, 0, WORD_FACTS, w.word, 0) + _product(facts, WORD_FACTS, W, w.word, (WORD_FACTS + 2 * W) * W)
        z = maximum(z + load(a.own, i * W), 0.0)
        mean += (a.weight[i] * per_weight) * z
        most = maximum(most, z)
    store(a.pooled, 0, mean)
    store(a.pooled, W, most)
    a.pooled[2 * W], a.pooled[2 * W + 1] = 4 * matched - 2, same
    a.pooled[2 * W + 2], a.pooled[2 * W + 3] = math.log1p(missed), math.log1p(a.sums[0]) - 2
    return dot


@helper
def _head(w: Weights, a: Sentence, b: Sentence, cosine: float, t: Scratch, probabilities: np.ndarray) -> None:
    x, hidden = t.features, w.hidden.shape[1]
    for k in range(0, SENTENCE, W):
        u, v = load(a.vector, k), load(b.vector, k)
        store(x, k, absolute(u - v))
        store(x, SENTENCE + k, u * v)
    for k in range(SIDE):
        x[2 * SENTENCE + k] = a.pooled[k] + b.pooled[k]
        x[2 * SENTENCE + SIDE + k] = abs(a.pooled[k] - b.pooled[k])
    logits = load(w.bins_bias, 0)
    for k in range(0, hidden, W):
        last = (4 * cosine - 2) * load(w.hidden, (FEATURES - 1) * hidden + k)
        store(t.small, 0, _tanh(_product(x, 0, FEATURES - 1, w.hidden, k) + last + load(w.hidden_bias, k)))
        logits += _product(t.small, 0, W, w.bins, k * W)
    odds = exp(logits - largest(logits))
    store(t.small, 0, odds / total(odds))
    for k in range(len(probabilities)):
        probabilities[k] = t.small[k]


@helper
def _same(first: np.ndarray, second: np.ndarray) -> bool:
    if len(first) != len(second):
        return False
    for i in range(len(first)):  # noqa: SIM110 (numba has no generators)
        if first[i] != second[i]:
            return False
    return True


@kernel
def score_pairs(
    w: Weights, memo: Memo, rows: np.ndarray, ends: np.ndarray, a: Sentence, b: Sentence, t: Scratch, out: np.ndarray
) -> None:
    """Text k is `rows[ends[k] : ends[k + 1]]`, and pair p is texts 2p and 2p + 1."""
    last_first = last_second = rows[:0]
    for pair in range(len(out)):
        first, second = rows[ends[2 * pair] : ends[2 * pair + 1]], rows[ends[2 * pair + 1] : ends[2 * pair + 2]]
        n, m = len(first), len(second)
        if n == 0 or m == 0:
            out[pair, 0] = 1
            continue
        if not _same(first, last_first):  # one text against many is encoded once
            _encode(w, memo, first, a)
        if not _same(second, last_second):
            _encode(w, memo, second, b)
        last_first, last_second = first, second
        _similarities(a, n, b, m, w.table.shape[1])
        dot = _side(w, a, n, b, m, t)
        _side(w, b, m, a, n, t)
        _head(w, a, b, dot / a.sums[1], t, out[pair])


@kernel
def sum_vectors(w: Weights, rows: np.ndarray, ends: np.ndarray, out: np.ndarray) -> None:
    """The unit sum of each text's word vectors."""
    width = w.table.shape[1]
    for text in range(len(out)):
        squares = full(0.0)
        for k in range(0, width, W):
            summed = full(0.0)
            for row in rows[ends[text] : ends[text + 1]]:
                summed += w.scale[row] * load(w.table, row * width + k)
            store(out, text * width + k, summed)
            squares += summed * summed
        size = max(math.sqrt(total(squares)), 1e-12)
        for k in range(text * width, (text + 1) * width, W):
            store(out, k, load(out, k) / size)
