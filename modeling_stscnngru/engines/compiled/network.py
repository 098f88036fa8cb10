"""`model/head.py` and `modeling.py` as loops: pairs are gathered into blocks, matched and scored."""

from typing import Any

import numpy as np

from ...model.marks import KEY, MARKS, PAIRS
from ...model.sameness import FAR_COSINE, FAR_SCORE, NEAR_COSINE, NEAR_SCORE
from ...model.settings import BINS, OUTPUTS, SAME
from . import verdict
from .encoder import add_text, encode
from .lanes import WIDTH as W
from .lanes import absolute, after, exp, full, helper, largest, load, prefetch, store, total
from .layers import apply, tanh
from .matching import add_marks, cosines, pool_side, prepare, spells
from .records import Floats
from .weights import Weights
from .workspace import (
    BLOCK_PAIRS,
    BLOCK_TEXTS,
    BLOCK_TOKENS,
    FEATURES,
    LINE,
    SENTENCE,
    SIDE,
    VERDICT_SIDE,
    Block,
    Matching,
    Memo,
    PairBlock,
    TextRows,
)


@helper
def _cosine(w: Weights, b: Block, first: int, second: int) -> float:
    dot = full(0.0)
    for k in range(0, w.width, W):
        dot += load(b.vectors, first * w.width + k) * load(b.vectors, second * w.width + k)
    return total(dot)


@helper
def _features(w: Weights, memo: Memo, b: Block, place: Any, t: Matching, x: Any, sides: Any, judges: bool) -> None:
    first, second = place[1], place[2]
    for k in range(0, SENTENCE, W):
        u, v = load(b.sentences, first * SENTENCE + k), load(b.sentences, second * SENTENCE + k)
        store(x, k, absolute(u - v))
        store(x, SENTENCE + k, u * v)
    for text in (first, second):
        for i in range(b.ends[text], b.ends[text + 1] * judges):
            for k in range(0, W, LINE):
                prefetch(memo.traits, b.slots[i] * W + k)
    cosines(w, memo, b, first, second, t)
    for side in range(2):
        text, other = place[1 + side], place[2 - side]
        pool_side(w, b, text, other, side, t, after(x, 2 * SENTENCE + side * SIDE))
        if judges:
            verdict.judge_side(w, memo, b, text, other, t, after(sides, side * VERDICT_SIDE))
    forward, backward = after(x, 2 * SENTENCE), after(x, 2 * SENTENCE + SIDE)
    for k in range(SIDE):
        forward[k], backward[k] = forward[k] + backward[k], abs(forward[k] - backward[k])


@helper
def _judge(w: Weights, texts: TextRows, p: PairBlock, count: int, out: Any) -> None:
    """Each judged pair's `SAME` holds its ceiling so far."""
    width = w.verdict_hidden.inputs
    for k in range(count):
        x = after(p.verdict_features, k * width)
        for i in range(0, w.hidden.outputs, W):
            store(x, i, load(p.hidden, p.judged[k] * w.hidden.outputs + i))
        x[width - 2], x[width - 1] = verdict.endings(texts, 2 * p.places[3 * p.judged[k]])
    apply(w.verdict_hidden, p.verdict_features, count, p.verdict_hidden)
    for k in range(count):
        result = after(out, p.places[3 * p.judged[k]] * OUTPUTS)
        result[SAME] = min(result[SAME], verdict.probability(w, after(p.verdict_hidden, k * w.verdict_hidden.outputs)))


@helper
def _score_block(
    w: Weights, memo: Memo, texts: TextRows, b: Block, t: Matching, p: PairBlock, pairs: int, out: Any
) -> None:
    judged = np.int64(0)
    for i in range(pairs):
        place, x = after(p.places, 3 * i), after(p.features, i * FEATURES)
        result = after(out, place[0] * OUTPUTS)
        cosine = _cosine(w, b, place[1], place[2])
        x[FEATURES - 1] = 4 * cosine - 2
        result[SAME] = min(result[SAME], max((cosine - FAR_COSINE) / (NEAR_COSINE - FAR_COSINE), 0.0))
        _features(w, memo, b, place, t, x, p.sides, result[SAME] > 0)
        if result[SAME] > 0:
            verdict.join_sides(p.sides, after(p.verdict_features, judged * w.verdict_hidden.inputs + w.hidden.outputs))
            p.judged[judged] = i
            judged += 1
    apply(w.hidden, p.features, pairs, p.hidden)
    for k in range(0, pairs * w.hidden.outputs, W):
        store(p.hidden, k, tanh(load(p.hidden, k)))
    apply(w.bins, p.hidden, pairs, p.logits)
    for i in range(pairs):
        odds = exp(load(p.logits, i * W) - largest(load(p.logits, i * W)))
        store(p.logits, i * W, odds / total(odds))
        result = after(out, p.places[3 * i] * OUTPUTS)
        for k in range(0 if result[BINS - 1] else BINS):  # texts that are read alike have their 5 already
            result[k] = p.logits[i * W + k]
        score = 0.0
        for k in range(BINS):
            score += k * result[k]
        result[SAME] = min(result[SAME], max((score - FAR_SCORE) / (NEAR_SCORE - FAR_SCORE), 0.0))
    _judge(w, texts, p, judged, out)


@helper
def _alike(texts: TextRows, one: int, other: int, marks: int) -> bool:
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


@helper
def _settled(w: Weights, texts: TextRows, first: int, judges: bool, result: Any) -> bool:
    """Whether the reader alone gives a pair's results. If not, `SAME` is left as its ceiling."""
    if texts.ends[first] == texts.ends[first + 1] or texts.ends[first + 1] == texts.ends[first + 2]:
        result[0] = 1
        return True
    if judges:
        result[SAME] = verdict.fact_ceiling(texts, first)
    if spells(w) and _alike(texts, first, first + 1, np.int64(KEY + 1)):
        result[BINS - 1] = 1
        return not (judges and verdict.endings(texts, first)[1])
    return False


def score_pairs(
    w: Weights, memo: Memo, texts: TextRows, b: Block, t: Matching, p: PairBlock, judges: int, out: Floats
) -> None:
    """Pair p is texts 2p and 2p + 1."""
    last = texts.count // 2 - 1
    count = pairs = np.int64(0)
    for pair in range(last + 1):
        first = 2 * pair
        for k in range(OUTPUTS):
            out[pair * OUTPUTS + k] = 0
        if not _settled(w, texts, first, judges > 0, after(out, pair * OUTPUTS)):
            place = after(p.places, 3 * pairs)
            for side in range(2):
                if pairs and _alike(texts, first + side, 2 * place[-3] + side, PAIRS * spells(w)):
                    place[1 + side] = place[side - 2]  # one text against many is encoded once a block
                else:
                    add_text(memo, texts, first + side, b, count)
                    if spells(w):
                        add_marks(texts, first + side, t, b.ends[count])
                    place[1 + side] = count
                    count += 1
            place[0] = pair
            pairs += 1
        if pairs == BLOCK_PAIRS or count >= BLOCK_TEXTS or b.ends[count] >= BLOCK_TOKENS or pair == last:
            encode(w, memo, b, count, b.vectors, np.bool_(True))
            prepare(w, b, b.ends[count], t)
            _score_block(w, memo, texts, b, t, p, pairs, out)
            count = pairs = np.int64(0)
