"""Scoring and encoding any number of texts, a chunk at a time."""

from collections.abc import Callable

import numpy as np

from ..engines.numpy_engine import unit
from ..engines.runner import Runner
from ..model.sameness import IN_DOUBT
from ..model.settings import BINS, OUTPUTS, SAME
from ..model.tokens import CUT, EMPTY
from ..text.batches import number_texts
from ..text.passages import check_length
from .documents import Comparison, document_vector, passage_weight, reads_passages
from .inputs import all_text
from .results import Scores


def score_chunks(runner: Runner, count: int, texts_of: Callable[[slice], list[str]], *, same: bool = True) -> Scores:
    """`texts_of` gives both texts of each pair in a slice, in turn. It is faster if `same` will not be read."""
    engine = runner.engine
    outputs = np.empty((count, OUTPUTS), dtype=np.float32)
    flags = np.empty(count, dtype=np.int64)

    def score_chunk(chunk: slice) -> None:
        texts = texts_of(chunk)
        texts, numbers = number_texts(texts) if engine.folds_repeats else (texts, np.arange(len(texts)))
        tokens, of_text = runner.read(texts)
        firsts, seconds = numbers[::2], numbers[1::2]
        outputs[chunk] = engine.probabilities(tokens, firsts, seconds, same)
        flags[chunk] = of_text[firsts] | of_text[seconds]

    engine.each(score_chunk, count)
    if flags.any():
        _mend(runner, outputs, flags, texts_of, same)
    bins, probability = np.ascontiguousarray(outputs[:, :BINS]), np.minimum(outputs[:, SAME], 1)
    return Scores(bins, probability, flags, runner.settings.interval_scale)


def _mend(
    runner: Runner, outputs: np.ndarray, flags: np.ndarray, texts_of: Callable[[slice], list[str]], same: bool
) -> None:
    """The results of pairs with a text that is blank, long or cut."""
    outputs[flags & runner.settings.blank_flags != 0] = np.eye(OUTPUTS)[0]
    for pair, texts in _long(runner, flags, "pairs", lambda at: texts_of(slice(at, at + 1))):
        found = Comparison(runner, texts[0], texts[1])
        outputs[pair, :BINS] += max(passage_weight(runner, text) for text in texts) * (
            found.probabilities - outputs[pair, :BINS]
        )
        outputs[pair, SAME] = found.same if same else 0
    np.minimum(outputs[:, SAME], IN_DOUBT, out=outputs[:, SAME], where=flags & CUT > 0)


def score_in_turn(runner: Runner, texts: list[str]) -> Scores:
    """Pair p is texts 2p and 2p + 1."""
    return score_chunks(runner, len(texts) // 2, lambda chunk: texts[2 * chunk.start : 2 * chunk.stop])


def encode_texts(runner: Runner, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Their unit vectors and their flags. Each thread checks its own texts."""
    engine = runner.engine
    vectors = np.empty((len(texts), runner.settings.hidden_size), dtype=np.float32)
    flags = np.empty(len(texts), dtype=np.int64)

    def encode_chunk(chunk: slice) -> None:
        tokens, flags[chunk] = runner.read(all_text(texts[chunk], "texts", chunk.start))
        engine.embed_into(tokens, vectors[chunk])

    engine.each(encode_chunk, len(texts), 2)
    for at, (text,) in _long(runner, flags, "texts", lambda at: [texts[at]]):
        vectors[at] = unit(vectors[at] + passage_weight(runner, text) * (document_vector(runner, text) - vectors[at]))
    return vectors, flags


def _long(
    runner: Runner, flags: np.ndarray, name: str, texts_at: Callable[[int], list[str]]
) -> list[tuple[int, list[str]]]:
    """The rows that the network has cut, with their texts, to be read as passages. Their `flags` are mended."""
    rows = [(at, texts_at(at)) for at in np.flatnonzero(flags & CUT).tolist()] if reads_passages(runner) else []
    for at, texts in rows:
        check_length(max(texts, key=len), f"{name}[{at}]")
        flags[at] &= ~CUT
        if flags[at] & EMPTY and all(any(map(str.isalnum, text)) for text in texts):  # the words only start late
            flags[at] &= ~EMPTY
    return [(at, texts) for at, texts in rows if not flags[at] & runner.settings.blank_flags]
