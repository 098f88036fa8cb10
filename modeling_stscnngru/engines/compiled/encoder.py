"""`model/encoder.py` as loops over unpadded tokens. A layer of 32 units is one `Lanes` value.

Numba's disk cache notices changes only to a kernel's own file, so touch `network.py` after editing this one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .lanes import WIDTH as W
from .lanes import exp, full, helper, kernel, load, maximum, store, total

PROJECTED = 9 * W
"""For each word: its part in the windows of 1, 2 and 3 words (1 + 2 + 3), and in the GRU's three gates."""
SENTENCE = 4 * W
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
    gate: np.ndarray
    """Its weights, then its bias."""
    shift: np.ndarray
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


class Texts(NamedTuple):
    """Text k has the rows `rows[ends[k] : ends[k + 1]]` and, if there are any, the marks from `starts[k]`."""

    rows: np.ndarray
    ends: np.ndarray
    marks: np.ndarray
    starts: np.ndarray


class Sentence(NamedTuple):
    units: np.ndarray
    weight: np.ndarray
    local: np.ndarray
    states: np.ndarray
    """State i + 1 follows word i."""
    pooled_layers: np.ndarray
    context: np.ndarray
    vector: np.ndarray
    sums: np.ndarray
    """The sum of the weights, and the length of the summed word vectors."""
    own: np.ndarray
    """The part of the matcher's word layer that does not depend on the other sentence."""
    marks: np.ndarray
    """(8, words)."""
    letters: np.ndarray
    """For each word: 1 / sqrt(its letter pairs), and 1 unless it is a number, code or symbol."""
    similarity: np.ndarray
    """Row i + 1, column j + 1: word i with the other sentence's word j. Row and column 0 stay zero."""
    pooled: np.ndarray


@helper
def _sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@helper
def tanh(x: Any) -> Any:
    return 2.0 * _sigmoid(2.0 * x) - 1.0


@helper
def product(x: np.ndarray, at: int, count: int, matrix: np.ndarray, start: int) -> Any:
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
            store(memo.projected, slot * PROJECTED + k, product(x, 0, width, w.projection, k) + rest)
        memo.used[0] = slot + 1
        memo.slot_of[row] = slot


@helper
def encode(w: Weights, memo: Memo, rows: np.ndarray, s: Sentence) -> None:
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
        store(s.local, i * W, c1 + c2 + c3)
        for k in range(0, width, W):
            store(s.units, i * width + k, load(w.table, rows[i] * width + k) * memo.to_unit[slot])

    store(s.states, 0, h)
    local_sum, state_sum, weights = full(0.0), full(0.0), f32(0)
    for i in range(n):
        slot = memo.slot_of[rows[i]]
        gates = slot * PROJECTED + 6 * W
        r, z, c = load(w.recurrent_bias, 0), load(w.recurrent_bias, W), load(w.recurrent_bias, 2 * W)
        for k in range(W):
            state = s.states[np.uint64(i * W + k)]
            r += state * load(w.recurrent, 3 * W * k)
            z += state * load(w.recurrent, 3 * W * k + W)
            c += state * load(w.recurrent, 3 * W * k + 2 * W)
        candidate = tanh(load(p, gates + 2 * W) + _sigmoid(load(p, gates) + r) * c)
        h = candidate + _sigmoid(load(p, gates + W) + z) * (h - candidate)
        store(s.states, (i + 1) * W, h)
        s.weight[i] = total(load(s.local, i * W) * load(w.gate, 0) + h * load(w.gate, W)) + w.gate[2 * W]
    for i in range(0, n, W):
        store(s.weight, i, 2.0 * _sigmoid(load(s.weight, i)))
    store(s.weight, n, 0.0)
    for i in range(n):
        s.weight[i] *= memo.length[memo.slot_of[rows[i]]]
        weights += s.weight[i]
        local_sum += s.weight[i] * load(s.local, i * W)
        state_sum += s.weight[i] * load(s.states, (i + 1) * W)

    store(s.pooled_layers, 0, one)
    store(s.pooled_layers, W, two)
    store(s.pooled_layers, 2 * W, three)
    store(s.pooled_layers, 3 * W, h)
    store(s.context, 0, local_sum)
    store(s.context, W, state_sum)
    plain = shifted = full(0.0)
    for k in range(0, width, W):
        summed = full(0.0)
        for i in range(n):
            summed += s.weight[i] * load(s.units, i * width + k)
        plain += summed * summed
        summed += product(s.context, 0, 2 * W, w.shift, k)
        shifted += summed * summed
        store(s.vector, k, summed)
    s.sums[0], s.sums[1] = weights, max(math.sqrt(total(plain)), 1e-12)
    for k in range(0, width, W):
        store(s.vector, k, load(s.vector, k) / max(math.sqrt(total(shifted)), 1e-12))


@kernel
def embed_texts(w: Weights, memo: Memo, texts: Texts, s: Sentence, out: np.ndarray) -> None:
    for text in range(len(out)):
        encode(w, memo, texts.rows[texts.ends[text] : texts.ends[text + 1]], s)
        for k in range(0, len(s.vector), W):
            store(out, text * len(s.vector) + k, load(s.vector, k))
