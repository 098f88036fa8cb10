"""`model/encoder.py` as loops over a block of unpadded texts, a layer at a time, so its weights stay cached."""

import math
from typing import Any

import numpy as np

from .lanes import WIDTH as W
from .lanes import WORDS, after, exp, full, helper, largest, load, load_words, maximum, prefetch, store, total
from .layers import apply, sigmoid
from .records import Floats
from .weights import Weights
from .workspace import BLOCK_TEXTS, BLOCK_TOKENS, CONTEXT, LINE, PROJECTED, SENTENCE, TOGETHER, Block, Memo, TextRows

f32 = np.float32


@helper
def _choose_rows(w: Weights, ids: Any, count: int, rows: Any, spare: Any) -> None:
    """Each token's row of the table, given its sentence's language."""
    if not w.languages:
        for i in range(count):
            rows[i] = ids[i]
        return
    votes = load_words(w.evidence, 0)
    for i in range(count):
        votes += load_words(w.evidence, ids[i] * WORDS)
    store(spare, 0, votes)
    language = 0
    most = largest(votes)
    while spare[language] < most:
        language += 1
    for i in range(count):
        token = rows[i] = ids[i]
        for sense in range(w.first_sense[token], w.first_sense[token + 1]):
            if w.sense_keys[sense] == token * w.languages + language:
                rows[i] = w.tokens + sense


def choose_rows(w: Weights, t: TextRows, b: Block) -> None:
    """Fills `t.rows`."""
    for text in range(t.count):
        start = t.ends[text]
        _choose_rows(w, after(t.ids, t.starts[text]), t.ends[text + 1] - start, after(t.rows, start), b.spare)


@helper
def _project(w: Weights, memo: Memo, rows: Any, count: int, x: Any) -> None:
    first = memo.used[0]
    width = w.width
    for i in range(count):
        word = after(w.table, rows[i] * width)
        scale = w.scale[rows[i]]
        kept = after(memo.words, (first + i) * width)
        for k in range(width):
            kept[k] = word[k]
        squares = full(0.0)
        for k in range(0, width, W):
            squares += load(word, k) * load(word, k)
        size = math.sqrt(total(squares))
        to_unit = memo.sizes[2 * (first + i)] = f32(1 / size if size * scale > 0 else 0)
        memo.sizes[2 * (first + i) + 1] = x[i * (width + 1) + width] = size * scale
        for k in range(0, width, W):
            store(x, i * (width + 1) + k, load(word, k) * (4 * to_unit))
    apply(w.projection, x, count, after(memo.projected, first * PROJECTED))
    apply(w.traits, x, count, after(memo.traits, first * W))
    for i in range(count if w.traits.outputs else 0):
        place = (first + i) * W
        store(memo.traits, place, load(memo.traits, place) + load(w.own_traits, w.slots[rows[i]] * W))
    memo.used[0] = first + count
    for i in range(count):  # last, so that a process forked meanwhile finds no half-made slot
        memo.slot_of[rows[i]] = first + i


def project_new(w: Weights, memo: Memo, texts: TextRows, b: Block) -> None:
    waiting = b.places
    count = np.int64(0)
    for i in range(texts.ends[texts.count]):
        row = texts.rows[i]
        if not memo.slot_of[row]:
            waiting[count] = row
            place = 0
            while waiting[place] != row:
                place += 1
            count += place == count
            if count == TOGETHER:
                _project(w, memo, waiting, count, b.spare)
                count = np.int64(0)
    _project(w, memo, waiting, count, b.spare)


@helper
def add_text(memo: Memo, texts: TextRows, text: int, b: Block, count: int) -> None:
    """To a block that holds `count` texts."""
    at = b.ends[count]
    for i in range(texts.ends[text], texts.ends[text + 1]):
        b.slots[at] = memo.slot_of[texts.rows[i]]
        at += 1
    b.ends[count + 1] = at


@helper
def _convolve(memo: Memo, b: Block, count: int) -> None:
    p = memo.projected
    for text in range(count):
        one = two = three = full(0.0)
        end = b.ends[text + 1]
        for i in range(b.ends[text], end):
            here = b.slots[i] * PROJECTED
            second, third = b.slots[i + 1] * PROJECTED * (i + 1 < end), b.slots[i + 2] * PROJECTED * (i + 2 < end)
            c1 = maximum(load(p, here), 0.0)
            c2 = maximum(load(p, here + W) + load(p, second + 2 * W), 0.0)
            c3 = maximum(load(p, here + 3 * W) + load(p, second + 4 * W) + load(p, third + 5 * W), 0.0)
            one = maximum(one, c1)
            two = maximum(two, c2)
            three = maximum(three, c3)
            store(b.context, i * CONTEXT, c1 + c2 + c3)
        store(b.sentences, text * SENTENCE, one)
        store(b.sentences, text * SENTENCE + W, two)
        store(b.sentences, text * SENTENCE + 2 * W, three)


@helper
def _next_state(x: Any, h: Any, state: Any) -> Any:
    """The GRU's step. The candidate's tanh and the update gate's sigmoid share one division."""
    candidate = exp(-2.0 * (load(x, 2 * W) + load(h, 2 * W) / (1.0 + exp(0.0 - load(x, 0) - load(h, 0)))))
    update = exp(0.0 - load(x, W) - load(h, W))
    return (update * (1.0 - candidate) + state * (1.0 + candidate)) / ((1.0 + candidate) * (1.0 + update))


@helper
def _recur(w: Weights, memo: Memo, b: Block, count: int) -> None:
    """A step must wait for the last, so several texts go abreast. Whichever track is free takes the next text.

    Memory is idle during this arithmetic, so what the other layers need of each word is fetched meanwhile.
    """
    states = b.spare
    recalled = after(b.spare, TOGETHER * W)
    place = b.places
    end = after(b.places, TOGETHER)
    for track in range(TOGETHER):
        place[track] = end[track] = 0
    text = 0
    left = b.ends[count]
    while left:
        for track in range(TOGETHER):
            if place[track] == end[track] and text < count:
                place[track], end[track] = b.ends[text], b.ends[text + 1]
                store(states, track * W, full(0.0))
                text += 1
            for k in range(6 * W, PROJECTED, LINE):
                prefetch(memo.projected, b.slots[place[track]] * PROJECTED + k)
        apply(w.recurrent, states, TOGETHER, recalled)
        for track in range(TOGETHER):
            i = place[track]
            if i < end[track]:
                x, h = after(memo.projected, b.slots[i] * PROJECTED + 6 * W), after(recalled, track * 3 * W)
                for k in range(0, 6 * W, LINE):
                    prefetch(memo.projected, b.slots[i] * PROJECTED + k)
                prefetch(memo.words, b.slots[i] * w.width)
                prefetch(memo.words, b.slots[i] * w.width + 4 * LINE)
                prefetch(memo.sizes, 2 * b.slots[i])
                state = _next_state(x, h, load(states, track * W))
                store(states, track * W, state)
                store(b.context, i * CONTEXT + W, state)
                place[track], left = i + 1, left - 1


@helper
def _weigh(w: Weights, memo: Memo, b: Block, words: int) -> None:
    for i in range(words):
        local, state = load(b.context, i * CONTEXT), load(b.context, i * CONTEXT + W)
        b.weight[i] = total(local * load(w.gate, 0) + state * load(w.gate, W))
    for i in range(0, words, W):
        store(b.weight, i, 2.0 * sigmoid(load(b.weight, i) + w.gate[CONTEXT]))
    for i in range(words):
        b.weight[i] *= memo.sizes[2 * b.slots[i] + 1]


@helper
def _sum(w: Weights, memo: Memo, b: Block, text: int) -> None:
    start = b.ends[text]
    end = b.ends[text + 1]
    vector = after(b.vectors, text * w.width)
    local = states = state = squares = full(0.0)
    weights = f32(0)
    for k in range(0, w.width, W):
        store(vector, k, full(0.0))
    for i in range(start, end):
        state = load(b.context, i * CONTEXT + W)
        weights += b.weight[i]
        local += b.weight[i] * load(b.context, i * CONTEXT)
        states += b.weight[i] * state
        word = after(memo.words, b.slots[i] * w.width)
        factor = b.weight[i] * memo.sizes[2 * b.slots[i]]
        for k in range(0, w.width, W):
            store(vector, k, load(vector, k) + factor * load(word, k))
    for k in range(0, w.width, W):
        squares += load(vector, k) * load(vector, k)
    store(b.sentences, text * SENTENCE + 3 * W, state)
    store(b.contexts, text * CONTEXT, local)
    store(b.contexts, text * CONTEXT + W, states)
    b.sums[2 * text] = weights
    b.sums[2 * text + 1] = max(math.sqrt(total(squares)), 1e-12)


@helper
def encode(w: Weights, memo: Memo, b: Block, count: int, vectors: Any) -> None:
    """Fills the block's arrays for its `count` texts, and `vectors` with their unit vectors."""
    _recur(w, memo, b, count)
    _convolve(memo, b, count)
    _weigh(w, memo, b, b.ends[count])
    for text in range(count):
        _sum(w, memo, b, text)
    apply(w.shift, b.contexts, count, b.spare)
    for start in range(0, count * w.width, w.width):
        squares = full(0.0)
        for k in range(start, start + w.width, W):
            shifted = load(b.vectors, k) + load(b.spare, k)
            squares += shifted * shifted
        to_unit = 1 / max(math.sqrt(total(squares)), 1e-12)
        for k in range(start, start + w.width, W):
            store(vectors, k, (load(b.vectors, k) + load(b.spare, k)) * to_unit)


def embed_texts(w: Weights, memo: Memo, texts: TextRows, b: Block, out: Floats) -> None:
    count = np.int64(0)
    for text in range(texts.count):
        add_text(memo, texts, text, b, count)
        count += 1
        if count == BLOCK_TEXTS or b.ends[count] >= BLOCK_TOKENS or text + 1 == texts.count:
            encode(w, memo, b, count, after(out, (text + 1 - count) * w.width))
            count = np.int64(0)
