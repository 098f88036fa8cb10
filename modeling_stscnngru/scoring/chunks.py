"""Scoring and encoding any number of texts, a chunk at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from ..engines.runner import Runner
from ..model.settings import BINS
from ..model.tokens import MAX_TEXT_CHARS
from ..text.batches import number_texts
from .results import Scores

_SAMPLE = 32


def reading_work(sample: Sequence[str], count: int) -> int:
    """Of `count` texts like these."""
    return count * sum(min(len(text), MAX_TEXT_CHARS // 10) + 8 for text in sample) // max(len(sample), 1)


def score_chunks(runner: Runner, count: int, texts_of: Callable[[slice], list[str]]) -> Scores:
    """`texts_of` gives both texts of each pair in a slice, in turn."""
    engine = runner.engine(reading_work(texts_of(slice(0, _SAMPLE)) if count else (), 2 * count))
    probabilities, flags = np.empty((count, BINS), dtype=np.float32), np.empty(count, dtype=np.int64)

    def score_chunk(start: int) -> None:
        chunk = slice(start, start + engine.chunk_pairs)
        texts = texts_of(chunk)
        texts, numbers = number_texts(texts) if engine.folds_repeats else (texts, np.arange(len(texts)))
        tokens, of_text = runner.read(texts)
        firsts, seconds = numbers[::2], numbers[1::2]
        probabilities[chunk] = engine.probabilities(tokens, firsts, seconds)
        flags[chunk] = of_text[firsts] | of_text[seconds]

    engine.each(score_chunk, range(0, count, engine.chunk_pairs))
    settings = runner.settings
    probabilities[flags & settings.blank_flags != 0] = np.eye(BINS)[0]
    return Scores(probabilities, probabilities[:, -1], flags, settings.interval_scale)


def score_in_turn(runner: Runner, texts: list[str]) -> Scores:
    """Pair p is texts 2p and 2p + 1."""
    return score_chunks(runner, len(texts) // 2, lambda chunk: texts[2 * chunk.start : 2 * chunk.stop])


def encode_texts(runner: Runner, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Their unit vectors and their flags."""
    engine = runner.engine(reading_work(texts[:_SAMPLE], len(texts)))
    vectors = np.empty((len(texts), runner.settings.hidden_size), dtype=np.float32)
    flags, step = np.empty(len(texts), dtype=np.int64), 2 * engine.chunk_pairs

    def encode_chunk(start: int) -> None:
        tokens, flags[start : start + step] = runner.read(texts[start : start + step])
        vectors[start : start + step] = engine.embed(tokens)

    engine.each(encode_chunk, range(0, len(texts), step))
    return vectors, flags
