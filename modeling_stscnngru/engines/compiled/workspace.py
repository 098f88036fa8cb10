"""The arrays that the loops work in, and their sizes."""

import os

import numpy as np

from ...model.marks import MARKS
from ...model.settings import ENDING_FACTS, SIDE_FACTS, SPELLING_FACTS, WORD_FACTS
from .records import WIDTH as W
from .records import WORDS, Bytes, Floats, Int8s, Int16s, Int32s, Int64s, Record, UInt16s, floats
from .weights import Layer

TOGETHER = 6
"""The most rows that a layer works on at once."""
BLOCK_TEXTS, BLOCK_PAIRS, BLOCK_TOKENS = 64, 64, 512
"""A block is full once it has any of these."""
PROJECTED = 9 * W
SENTENCE = 4 * W
CONTEXT = 2 * W
SIDE = 2 * W + SIDE_FACTS
FEATURES = 2 * SENTENCE + 2 * SIDE + 1
TARGET, MATCHED, BEST, PER_MASS, _FACT_ROWS = range(WORD_FACTS + SPELLING_FACTS, WORD_FACTS + SPELLING_FACTS + 5)
"""The further rows of `Matching.facts`."""
VERDICT_SIDE = 3 * W
"""The sum and the maximum of its words' features, and the sum of their traits."""
VERDICT_PAIR = 5 * W + ENDING_FACTS
"""What the verdict's hidden layer reads, after the head's state."""
LINE = 16
"""The values of 32 bits in a cache line."""
BYTE_LINE = 4 * LINE
SEARCHED_AT_ONCE = 256
"""Queries, and stored vectors."""
MEMORY_LINES, MEMORY_SLOTS = 1 << 16, 1 << 17
RECENT = 1 << 16


class Tables(Record):
    """As the reader's own, and then for `recall.py`."""

    characters: Int32s
    entries: Int64s
    buckets: Int32s
    sieve: Bytes
    usage: Int16s
    profiles: Bytes
    columns: int
    reads_facts: bool
    recent: Int64s
    """`RECENT` hashes that have passed the sieve, each with what it found, as in `entries`; or -1."""


class Memory(Record):
    """Of `recall.py`. It is emptied when it is full."""

    multiplier: int
    """Of its hash. It is random, so that no text can be made to pass for another."""
    slots: UInt16s
    lines: Int32s
    """In order of appearance, from 1. The system gives them memory only as they are used."""
    used: Int64s

    @classmethod
    def empty(cls) -> "Memory":
        lines = floats(MEMORY_LINES, LINE).view(np.int32)
        return cls(
            int.from_bytes(os.urandom(8)) >> 4 << 3 | 5, np.zeros(MEMORY_SLOTS, np.uint16), lines, np.ones(1, np.int64)
        )


class Work(Record):
    """As the reader's own, and then for `recall.py`."""

    chars: Int32s
    origin: Int32s
    word: Int32s
    cost: Int32s
    step: Int32s
    row: Int32s
    votes: Int32s
    memory: Memory
    ends: Int64s
    """Run k of a text's characters lies between `ends[k]` and `ends[k + 1]`."""
    found: Int64s
    """Each run's line in the memory, or 0."""


class Works(Record):
    """For a text and the next. They share their memory."""

    one: Work
    other: Work


class Output(Record):
    """As the reader's own."""

    ids: Int32s
    marks: Int32s
    spans: Int32s
    sizes: Int32s
    lengths: Int64s
    unknown: Int64s
    votes: Int32s


class Memo(Record):
    """The projections of the words met so far, packed in order of appearance. Slot 0 is beyond a sentence's end."""

    room: int
    blocks: int
    area: int
    """After its `room`, each of so many blocks has this many slots of its own."""
    slot_of: Int32s
    used: Int32s
    missed: Int64s
    """About how often a block has had to project a word for itself."""
    projected: Floats
    sizes: Floats
    """For each slot: what makes its row of the table a unit vector, and its word's length."""
    openings: Floats
    """The GRU's state after each, as a text's first word."""
    traits: Floats
    words: Int8s
    """Their rows of the table, where they lie on too many pages to be read quickly."""

    @classmethod
    def empty(cls, rows: int, width: int, room: int, blocks: int, area: int) -> "Memo":
        """For `room` of a table's rows. The system gives the arrays memory only as words are met."""
        slots = room + 2 * TOGETHER + blocks * area
        return cls(
            room=room,
            blocks=blocks,
            area=area,
            slot_of=np.zeros(rows, np.int32),
            used=np.ones(1, np.int32),
            missed=np.zeros(1, np.int64),
            projected=floats(slots, PROJECTED),
            sizes=floats(slots, 2),
            openings=floats(slots, W),
            traits=floats(slots, W),
            words=floats(slots, width // 4).view(np.int8),
        )


class TextRows(Record):
    """Text k has the rows `rows[ends[k] : ends[k + 1]]` and, from `starts[k]`, its ids and any marks."""

    count: int
    ids: Int32s
    rows: Int32s
    ends: Int64s
    marks: Int32s
    starts: Int64s


class Block(Record):
    """One thread's arrays. Text k has the words from `ends[k]` to `ends[k + 1]`."""

    number: int
    """Among the blocks of its engine."""
    ends: Int64s
    slots: Int32s
    waiting: Int32s
    """Rows of the table that are about to be projected."""
    weight: Floats
    context: Floats
    """For each word: the CNN's summed windows, and the GRU's state."""
    sentences: Floats
    contexts: Floats
    vectors: Floats
    sums: Floats
    """For each text: the sum of its weights, and the length of its summed word vectors."""
    spare: Floats
    places: Int64s

    @classmethod
    def empty(cls, number: int, words: int, width: int) -> "Block":
        texts = BLOCK_TEXTS + 2 * TOGETHER
        return cls(
            number=number,
            ends=np.zeros(texts, np.int64),
            slots=np.zeros(words, np.int32),
            waiting=np.zeros(words, np.int32),
            weight=floats(words),
            context=floats(words, CONTEXT),
            sentences=floats(texts, SENTENCE),
            contexts=floats(texts, CONTEXT),
            vectors=floats(texts, width),
            sums=floats(texts, 2),
            spare=floats(texts, width + W),
            places=np.zeros(2 * TOGETHER, np.int64),
        )


class Matching(Record):
    """One thread's arrays: first for the words of a whole block, then for those of one pair."""

    words: int
    own: Floats
    marks: Int32s
    """(8, `words`)."""
    per_letters: Floats
    """1 / sqrt(a word's letter pairs)."""
    plain: Floats
    """1 unless it is a number, code or symbol."""
    stride: int
    vectors: Int16s
    to_unit: Floats
    similarity: Floats
    """(2 sides, `stride`, `stride`). Row j + 1, column i + 1: word i with the other's word j. Those at 0 stay zero."""
    odds: Floats
    facts: Floats
    """A row of `stride` for each."""
    inputs: Floats
    outputs: Floats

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
            vectors=floats(stride, width).view(np.int16),
            to_unit=floats(2 * stride),
            similarity=floats(2, stride, stride).reshape(-1)[WORDS - 1 :],  # so that column 1 starts a cache line
            odds=floats(stride, stride),
            facts=floats(_FACT_ROWS, stride),
            inputs=floats(stride, WORD_FACTS + SPELLING_FACTS + 4 * W),
            outputs=floats(stride, W),
        )


class PairBlock(Record):
    """One thread's arrays, for the pairs of a block."""

    places: Int64s
    """For each: its number, and those of its two texts in the block."""
    features: Floats
    hidden: Floats
    logits: Floats
    judged: Int64s
    """Those that get a verdict. The arrays below are for them."""
    sides: Floats
    verdict_features: Floats
    verdict_hidden: Floats

    @classmethod
    def empty(cls, hidden: int, verdict_hidden: int) -> "PairBlock":
        rows = BLOCK_PAIRS + TOGETHER
        return cls(
            places=np.zeros(3 * rows, np.int64),
            features=floats(rows, FEATURES),
            hidden=floats(rows, hidden),
            logits=floats(rows, W),
            judged=np.zeros(rows, np.int64),
            sides=floats(2, VERDICT_SIDE),
            verdict_features=floats(rows, hidden + VERDICT_PAIR),
            verdict_hidden=floats(rows, verdict_hidden),
        )


class Packed(Record):
    """As `PackedTokens` in `scoring/packing.py`."""

    words: Int32s
    places: Int32s
    links: Int32s


class Search(Record):
    """Of `nearest.py`: the stored vectors, the queries and what they have found, and one thread's arrays."""

    codes: Int8s
    scales: Floats
    masked: bool
    alive: Bytes
    queries: Floats
    low: Int64s
    high: Int64s
    size: int
    heaps: Int64s
    bars: Floats
    layer: Layer
    chosen: Int64s
    """The stored vectors of a tile that some query may find."""
    starts: Int64s
    turned: Int8s
    """Where `WORDS` of them start in `codes`, and their codes as columns."""
    rows: Floats
    cosines: Floats


class Tiling(Record):
    """As `Tiles` in `retrieval/nearest.py`."""

    count: int
    bounds: Int64s
    asking: Int64s
    listed: bool
    members: Int64s
