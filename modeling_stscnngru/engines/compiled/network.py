"""`model/head.py` and `modeling.py` as loops: pairs are gathered into blocks, matched and scored."""

from typing import Any, NamedTuple

import numpy as np

from ...model.reading import KIND, MARKS, PAIRS
from ...model.settings import BINS
from .encoder import BLOCK_TEXTS, BLOCK_TOKENS, SENTENCE, Block, Memo, Texts, add_text, encode
from .lanes import WIDTH as W
from .lanes import absolute, after, exp, full, helper, kernel, largest, load, pointers, store, total
from .layers import Weights, apply, floats, tanh
from .matching import SIDE, Matching, add_marks, cosines, pool_side, prepare, spells

FEATURES = 2 * SENTENCE + 2 * SIDE + 1
_BLOCK_PAIRS = BLOCK_TEXTS


class Pairs(NamedTuple):
    """One thread's arrays, for the pairs of a block."""

    places: Any
    """For each: its number, and those of its two texts in the block."""
    features: Any
    hidden: Any
    logits: Any

    @classmethod
    def empty(cls, hidden: int) -> "Pairs":
        return cls(np.zeros(3 * _BLOCK_PAIRS, np.int64), *(floats(_BLOCK_PAIRS, n) for n in (FEATURES, hidden, W)))


@helper
def _features(w: Weights, memo: Memo, b: Block, first: int, second: int, t: Matching, x: Any) -> None:
    for k in range(0, SENTENCE, W):
        u, v = load(b.sentences, first * SENTENCE + k), load(b.sentences, second * SENTENCE + k)
        store(x, k, absolute(u - v))
        store(x, SENTENCE + k, u * v)
    forward, backward, dot = after(x, 2 * SENTENCE), after(x, 2 * SENTENCE + SIDE), full(0.0)
    cosines(w, memo, b, first, second, t)
    pool_side(w, b, first, second, np.int64(0), t, forward)
    pool_side(w, b, second, first, np.int64(1), t, backward)
    for k in range(SIDE):
        forward[k], backward[k] = forward[k] + backward[k], abs(forward[k] - backward[k])
    for k in range(0, w.width, W):
        dot += load(b.vectors, first * w.width + k) * load(b.vectors, second * w.width + k)
    x[FEATURES - 1] = 4 * total(dot) - 2


@helper
def _score_block(w: Weights, memo: Memo, b: Block, texts: int, t: Matching, p: Pairs, pairs: int, out: Any) -> None:
    encode(w, memo, b, texts, b.vectors)
    prepare(w, b, b.ends[texts], t)
    for i in range(pairs):
        _features(w, memo, b, p.places[3 * i + 1], p.places[3 * i + 2], t, after(p.features, i * FEATURES))
    apply(w.hidden, p.features, pairs, p.hidden)
    for k in range(0, pairs * w.hidden.outputs, W):
        store(p.hidden, k, tanh(load(p.hidden, k)))
    apply(w.bins, p.hidden, pairs, p.logits)
    for i in range(pairs):
        odds = exp(load(p.logits, i * W) - largest(load(p.logits, i * W)))
        store(p.logits, i * W, odds / total(odds))
        for k in range(BINS):
            out[p.places[3 * i] * BINS + k] = p.logits[i * W + k]


@helper
def _same(texts: Texts, one: int, other: int, marks: int) -> bool:
    """In their rows, and in this many of their marks."""
    size = texts.ends[one + 1] - texts.ends[one]
    if size != texts.ends[other + 1] - texts.ends[other]:
        return False
    for i in range(size):
        if texts.rows[texts.ends[one] + i] != texts.rows[texts.ends[other] + i]:
            return False
        for k in range(marks):
            if texts.marks[(texts.starts[one] + i) * MARKS + k] != texts.marks[(texts.starts[other] + i) * MARKS + k]:
                return False
    return True


@kernel
def score_pairs(
    weights: Weights, remembered: Memo, given: Texts, block: Block, matching: Matching, work: Pairs, out: np.ndarray
) -> None:
    """Pair p is texts 2p and 2p + 1."""
    w, memo, texts = pointers(weights), pointers(remembered), pointers(given)
    b, t, p = pointers(block), pointers(matching), pointers(work)
    count = pairs = np.int64(0)
    for pair in range(len(out)):
        first = 2 * pair
        if texts.ends[first] == texts.ends[first + 1] or texts.ends[first + 1] == texts.ends[first + 2]:
            out[pair, 0] = 1
        elif spells(w) and _same(texts, first, first + 1, np.int64(KIND)):
            out[pair, -1] = 1
        else:
            place = after(p.places, 3 * pairs)
            for side in range(2):
                if pairs and _same(texts, first + side, 2 * place[-3] + side, PAIRS * spells(w)):
                    place[1 + side] = place[side - 2]  # one text against many is encoded once a block
                else:
                    add_text(memo, texts, first + side, b, count)
                    if spells(w):
                        add_marks(texts, first + side, t, b.ends[count])
                    place[1 + side], count = count, count + 1
            place[0], pairs = pair, pairs + 1
        if pairs == _BLOCK_PAIRS or count >= BLOCK_TEXTS or b.ends[count] >= BLOCK_TOKENS or pair + 1 == len(out):
            _score_block(w, memo, b, count, t, p, pairs, pointers(out))
            count = pairs = np.int64(0)
