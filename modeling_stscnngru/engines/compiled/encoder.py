"""`model/encoder.py` as loops over a block of unpadded texts, a layer at a time, so its weights stay cached."""

import math
from typing import Any

import numpy as np

from .lanes import WIDTH as W
from .lanes import (
    WORDS,
    after,
    at_least,
    exp2,
    full,
    helper,
    largest,
    load,
    load_words,
    prefetch,
    relu,
    rows_at_once,
    store,
    total,
)
from .layers import apply, apply_panel, sigmoid
from .records import Floats
from .weights import Weights
from .workspace import (
    BLOCK_TEXTS,
    BLOCK_TOKENS,
    BYTE_LINE,
    CONTEXT,
    LINE,
    PROJECTED,
    SENTENCE,
    TOGETHER,
    Block,
    Memo,
    TextRows,
)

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
def _open_gates(x: Any, h: Any) -> None:
    """The first half of the GRU's step, from a word's part in the gates and the state's. It overwrites the latter."""
    store(h, 2 * W, load(x, 2 * W) + load(h, 2 * W) / (1.0 + exp2(load(x, 0) + load(h, 0))))
    store(h, W, exp2(load(x, W) + load(h, W)))


@helper
def _next_state(h: Any, state: Any) -> Any:
    """The second half. The candidate's tanh and the update gate's sigmoid share one division."""
    update, candidate = load(h, W), exp2(load(h, 2 * W))
    divisor = (1.0 + candidate) * (1.0 + update)
    return (update * (1.0 - candidate) + state * (1.0 + candidate)) / divisor


@helper
def _project(w: Weights, memo: Memo, rows: Any, count: int, first: int, x: Any) -> None:
    """Fills the slots from `first` with some rows of the table."""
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
    for slot in range(first, first + count):
        for k in range(0, 3 * W, W):
            store(x, k, load(w.recurrent.panels, k * (W + 1)))  # the biases
        _open_gates(after(memo.projected, slot * PROJECTED + 6 * W), x)
        store(memo.openings, slot * W, _next_state(x, full(0.0)))


@helper
def _keep(w: Weights, memo: Memo, b: Block, count: int) -> None:
    first = memo.used[0]
    _project(w, memo, b.waiting, count, np.int64(first), b.spare)
    memo.used[0] = first + count
    for i in range(count):  # last, so that a process forked meanwhile finds no half-made slot
        memo.slot_of[b.waiting[i]] = first + i


def project_new(w: Weights, memo: Memo, texts: TextRows, b: Block) -> None:
    """As many as the memo has room for."""
    waiting = b.waiting
    count = np.int64(0)
    for i in range(texts.ends[texts.count] if memo.used[0] < memo.room else 0):
        row = texts.rows[i]
        if not memo.slot_of[row] and memo.used[0] + count < memo.room:
            waiting[count] = row
            place = 0
            while waiting[place] != row:
                place += 1
            count += place == count
            if count == 2 * TOGETHER:
                _keep(w, memo, b, count)
                count = np.int64(0)
    _keep(w, memo, b, count)


@helper
def add_text(memo: Memo, texts: TextRows, text: int, b: Block, count: int) -> None:
    """To a block that holds `count` texts."""
    at = b.ends[count]
    for i in range(texts.ends[text], texts.ends[text + 1]):
        b.slots[at] = memo.slot_of[texts.rows[i]] or -texts.rows[i]
        at += 1
    b.ends[count + 1] = at


@helper
def _project_others(w: Weights, memo: Memo, b: Block, words: int) -> None:
    """The block's words that found no room in the memo get the block's own slots."""
    first = memo.room + 2 * TOGETHER + b.number * memo.area
    count = 0
    for i in range(words):
        if b.slots[i] < 0:
            b.waiting[count] = -b.slots[i]
            b.slots[i] = first + count
            count += 1
    for i in range(0, count, BLOCK_TEXTS):
        _project(w, memo, after(b.waiting, i), min(BLOCK_TEXTS, count - i), first + i, b.spare)
    if count:
        memo.missed[0] += count


@helper
def _fetch_vector(w: Weights, memo: Memo, slot: int) -> None:
    prefetch(memo.words, slot * w.width)
    prefetch(memo.words, slot * w.width + BYTE_LINE)
    prefetch(memo.sizes, 2 * slot)


@helper
def _convolve(w: Weights, memo: Memo, b: Block, text: int, pools: bool) -> None:
    """For a text that has its states. It leaves the logit of each word's gate as its weight."""
    p = memo.projected
    most = after(b.sentences, text * SENTENCE)
    for k in range(0, 3 * W * pools, W):
        store(most, k, full(0.0))
    second = third = p
    for i in range(b.ends[text + 1] - 1, b.ends[text] - 1, -1):
        here = after(p, b.slots[i] * PROJECTED)
        c1 = relu(load(here, 0))
        c2 = relu(load(here, W) + load(second, 2 * W))
        c3 = relu(load(here, 3 * W) + load(second, 4 * W) + load(third, 5 * W))
        if pools:
            for k, window in enumerate((c1, c2, c3)):
                store(most, k * W, at_least(window, load(most, k * W)))
        local = c1 + c2 + c3
        store(b.context, i * CONTEXT, local)
        b.weight[i] = total(local * load(w.gate, 0) + load(b.context, i * CONTEXT + W) * load(w.gate, W))
        second, third = here, second


@helper
def _recur(w: Weights, memo: Memo, b: Block, count: int, pools: bool) -> None:
    """A step must wait for the last, so several texts go abreast. Whichever track is free takes the next text.

    Memory is idle during this arithmetic, so what the other layers need of each word is fetched meanwhile.
    """
    tracks = rows_at_once()
    states = b.spare
    recalled = after(b.spare, TOGETHER * W)
    place = b.places
    end = after(b.places, TOGETHER)
    for track in range(tracks):
        place[track] = end[track] = 0
    text = done = np.int64(0)
    b.slots[b.ends[count]] = 0  # an idle track may stand there
    while done < count:
        for track in range(tracks):
            while place[track] == end[track] and text < count:
                place[track], end[track] = b.ends[text], b.ends[text + 1]
                text += 1
                if place[track] < end[track]:
                    for k in range(0, 6 * W, LINE):
                        prefetch(memo.projected, b.slots[place[track]] * PROJECTED + k)
                    _fetch_vector(w, memo, b.slots[place[track]])
                    state = load(memo.openings, b.slots[place[track]] * W)
                    store(states, track * W, state)
                    store(b.context, place[track] * CONTEXT + W, state)
                    place[track] += 1
                    for k in range(0, W, LINE):
                        prefetch(memo.openings, b.slots[b.ends[text]] * W + k)
                    for k in range(6 * W, PROJECTED, LINE):
                        prefetch(memo.projected, b.slots[b.ends[text] + 1] * PROJECTED + k)
        for first in range(0, 3 * W, W):
            for track in range(tracks):
                here, ahead = b.slots[place[track]] * PROJECTED, b.slots[place[track] + 1] * PROJECTED
                for k in range(0, W, LINE):
                    prefetch(memo.projected, here + first + k)
                    prefetch(memo.projected, here + 3 * W + first + k)
                    prefetch(memo.projected, ahead + 6 * W + first + k)
            apply_panel(w.recurrent, states, tracks, recalled, first)
        for track in range(tracks):  # half a step for all tracks, so that their long chains of operations overlap
            word = after(memo.projected, b.slots[place[track]] * PROJECTED)
            _open_gates(after(word, 6 * W), after(recalled, track * 3 * W))
        for track in range(tracks):
            i = place[track]
            if i < end[track]:
                _fetch_vector(w, memo, b.slots[i])
                state = _next_state(after(recalled, track * 3 * W), load(states, track * W))
                store(states, track * W, state)
                store(b.context, i * CONTEXT + W, state)
                place[track] = i + 1
        reached = b.ends[text]
        for track in range(tracks):
            reached = min(reached, place[track] if place[track] < end[track] else reached)
        while done < text and b.ends[done + 1] <= reached:
            _convolve(w, memo, b, done, pools)
            done += 1


@helper
def _weigh(w: Weights, memo: Memo, b: Block, words: int) -> None:
    for i in range(0, words, W):
        store(b.weight, i, 2.0 * sigmoid(load(b.weight, i) + w.gate[CONTEXT]))
    for i in range(words):
        b.weight[i] *= memo.sizes[2 * b.slots[i] + 1]


@helper
def _sum(w: Weights, memo: Memo, b: Block, text: int) -> None:
    """Two lanes at once, which fill half of AVX2's registers. Any past the vector's width is overwritten later."""
    start = b.ends[text]
    end = b.ends[text + 1]
    vector = after(b.vectors, text * w.width)
    local = states = state = squares = full(0.0)
    weights = f32(0)
    for i in range(start, end):
        state = load(b.context, i * CONTEXT + W)
        weights += b.weight[i]
        local += b.weight[i] * load(b.context, i * CONTEXT)
        states += b.weight[i] * state
    for k in range(0, w.width, 2 * W):
        one = two = full(0.0)
        for i in range(start, end):
            word = after(memo.words, b.slots[i] * w.width + k)
            factor = b.weight[i] * memo.sizes[2 * b.slots[i]]
            one += factor * load(word, 0)
            two += factor * load(word, W)
        store(vector, k, one)
        store(vector, k + W, two)
    for k in range(0, w.width, W):
        squares += load(vector, k) * load(vector, k)
    store(b.sentences, text * SENTENCE + 3 * W, state)
    store(b.contexts, text * CONTEXT, local)
    store(b.contexts, text * CONTEXT + W, states)
    b.sums[2 * text] = weights
    b.sums[2 * text + 1] = max(math.sqrt(total(squares)), 1e-12)


@helper
def encode(w: Weights, memo: Memo, b: Block, count: int, vectors: Any, pools: bool) -> None:
    """Fills the block's arrays for its `count` texts, `sentences` only if it `pools`, and their unit `vectors`."""
    _project_others(w, memo, b, b.ends[count])
    _recur(w, memo, b, count, pools)
    _weigh(w, memo, b, b.ends[count])
    for text in range(count):
        for k in range(0, w.width, LINE):
            prefetch(vectors, text * w.width + k)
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
            encode(w, memo, b, count, after(out, (text + 1 - count) * w.width), np.bool_(False))
            count = np.int64(0)
