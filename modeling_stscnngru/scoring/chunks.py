"""Scoring and encoding any number of texts, a chunk at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from ..engines.runner import Runner
from ..model.sameness import IN_DOUBT
from ..model.settings import BINS, OUTPUTS, SAME
from ..model.tokens import CUT, MAX_TEXT_CHARS
from ..text.batches import number_texts
from .results import Scores

_SAMPLE = 32


def reading_work(sample: Sequence[str], count: int) -> int:
    """Of `count` texts like these."""
    return count * sum(min(len(text), MAX_TEXT_CHARS // 10) + 8 for text in sample) // max(len(sample), 1)


def score_chunks(runner: Runner, count: int, texts_of: Callable[[slice], list[str]], *, same: bool = True) -> Scores:
    """`texts_of` gives both texts of each pair in a slice, in turn. It is faster if `same` will not be read."""
    engine = runner.engine(reading_work(texts_of(slice(0, _SAMPLE)) if count else (), 2 * count))
    outputs = np.empty((count, OUTPUTS), dtype=np.float32)
    flags = np.empty(count, dtype=np.int64)

    def score_chunk(start: int) -> None:
        chunk = slice(start, start + engine.chunk_pairs)
        texts = texts_of(chunk)
        texts, numbers = number_texts(texts) if engine.folds_repeats else (texts, np.arange(len(texts)))
        tokens, of_text = runner.read(texts)
        firsts, seconds = numbers[::2], numbers[1::2]
        outputs[chunk] = engine.probabilities(tokens, firsts, seconds, same)
        flags[chunk] = of_text[firsts] | of_text[seconds]

    engine.each(score_chunk, range(0, count, engine.chunk_pairs))
    outputs[flags & runner.settings.blank_flags != 0] = np.eye(OUTPUTS)[0]
    probability = np.minimum(outputs[:, SAME], np.where(flags & CUT, IN_DOUBT, 1), dtype=np.float32)
    return Scores(np.ascontiguousarray(outputs[:, :BINS]), probability, flags, runner.settings.interval_scale)


def score_in_turn(runner: Runner, texts: list[str]) -> Scores:
    """Pair p is texts 2p and 2p + 1."""
    return score_chunks(runner, len(texts) // 2, lambda chunk: texts[2 * chunk.start : 2 * chunk.stop])


def encode_texts(runner: Runner, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Their unit vectors and their flags."""
    engine = runner.engine(reading_work(texts[:_SAMPLE], len(texts)))
    vectors = np.empty((len(texts), runner.settings.hidden_size), dtype=np.float32)
    flags = np.empty(len(texts), dtype=np.int64)
    step = 2 * engine.chunk_pairs

    def encode_chunk(start: int) -> None:
        tokens, flags[start : start + step] = runner.read(texts[start : start + step])
        vectors[start : start + step] = engine.embed(tokens)

    engine.each(encode_chunk, range(0, len(texts), step))
    return vectors, flags
