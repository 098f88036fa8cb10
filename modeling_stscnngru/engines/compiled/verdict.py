"""`model/verdict.py` and `sameness.py` as loops."""

import math
from typing import Any

from ...model.marks import AMBIGUOUS, ASKS, KEY, KIND, MARKS, MIXED, NUMBER, STATES, UNREAD
from ...model.sameness import IN_DOUBT
from ...model.settings import COPIED, FOLLOWS, SPELLING_FACTS, WORD_FACTS
from .encoder import f32
from .lanes import WIDTH as W
from .lanes import absolute, after, full, helper, load, maximum, relu, root, store, total
from .layers import apply
from .weights import Weights
from .workspace import PER_MASS, Block, Matching, Memo, TextRows
from .workspace import VERDICT_SIDE as SIDE

_FACTS = WORD_FACTS + SPELLING_FACTS


@helper
def _summed_facts(texts: TextRows, text: int) -> tuple[int, int, int]:
    marks = after(texts.marks, texts.starts[text] * MARKS)
    count = keys = doubts = 0
    for i in range(texts.ends[text + 1] - texts.ends[text]):
        if marks[i * MARKS + KIND] & (NUMBER | MIXED | UNREAD):
            count += 1
            keys += (2 * count + 1) * marks[i * MARKS + KEY]
            doubts += (2 * count + 1) * (marks[i * MARKS + KIND] & AMBIGUOUS)
    return count, keys, doubts


@helper
def fact_ceiling(texts: TextRows, first: int) -> float:
    """Of a text and the next."""
    count_a, keys_a, doubts_a = _summed_facts(texts, first)
    count_b, keys_b, doubts_b = _summed_facts(texts, first + 1)
    kinds = texts.marks[texts.starts[first] * MARKS + KIND] | texts.marks[texts.starts[first + 1] * MARKS + KIND]
    compared = count_a * count_b > 0 or kinds & UNREAD > 0
    return 0.0 if compared and keys_a != keys_b else IN_DOUBT if doubts_a != doubts_b else 1.0


@helper
def endings(texts: TextRows, first: int) -> tuple[bool, bool]:
    """Of a text and the next."""
    a = texts.marks[(texts.starts[first] + texts.ends[first + 1] - texts.ends[first] - 1) * MARKS + KIND]
    b = texts.marks[(texts.starts[first + 1] + texts.ends[first + 2] - texts.ends[first + 1] - 1) * MARKS + KIND]
    one_asks = (a ^ b) & ASKS != 0
    return one_asks, one_asks and (a | b) & STATES != 0


@helper
def judge_side(w: Weights, memo: Memo, b: Block, text: int, other: int, t: Matching, pooled: Any) -> None:
    """Fills `SIDE` numbers. After `pool_side`."""
    own, others = b.ends[text], b.ends[other]
    n, m = b.ends[text + 1] - own, b.ends[other + 1] - others
    stride = t.stride
    summed = full(0.0)
    for i in range(n):
        x = after(t.inputs, i * w.verdict_word.inputs)
        traits = load(memo.traits, b.slots[own + i] * W)
        theirs = full(0.0)
        for j in range(m):
            theirs += t.odds[j * stride + i] * load(memo.traits, b.slots[others + j] * W)
        for k in range(_FACTS):
            x[k] = t.facts[k * stride + i]
        store(x, _FACTS, load(t.outputs, i * W))
        store(x, _FACTS + W, traits * (f32(1) - x[COPIED] / f32(2)))
        store(x, _FACTS + 2 * W, traits * (f32(1) - x[FOLLOWS] / f32(2)))
        store(x, _FACTS + 3 * W, absolute(traits - theirs * t.facts[PER_MASS * stride + i]))
        summed += traits
    apply(w.verdict_word, t.inputs, n, t.outputs)
    added = most = full(0.0)
    for i in range(n):
        z = relu(load(t.outputs, i * W))
        added += z
        most = maximum(most, z)
    store(pooled, 0, root(added + 1.0) - 1.0)
    store(pooled, W, most)
    store(pooled, 2 * W, summed)


@helper
def join_sides(sides: Any, x: Any) -> None:
    """From two `SIDE`s, all of a `VERDICT_PAIR` but its endings."""
    for k in range(0, 2 * W, W):
        store(x, k, load(sides, k) + load(sides, SIDE + k))
    for k in range(0, SIDE, W):
        store(x, 2 * W + k, absolute(load(sides, k) - load(sides, SIDE + k)))


@helper
def probability(w: Weights, hidden: Any) -> float:
    width = w.verdict_hidden.outputs
    odds = full(0.0)
    for k in range(0, width, W):
        odds += relu(load(hidden, k)) * load(w.verdict_logit, k)
    return 1 / (1 + math.exp(-total(odds) - w.verdict_logit[width]))
