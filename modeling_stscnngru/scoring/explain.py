"""Why a pair got its score."""

import re
import unicodedata
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..engines.numpy_engine import compare_spelling, unit
from ..engines.runner import Runner
from ..model.marks import CONTINUES, KIND
from ..model.settings import BINS
from ..model.tokens import CUT, Tokens, is_unknown
from ..text.stock import without_surrogates
from .chunks import score_in_turn
from .documents import Comparison, PassageMatch, Shared, reads_passages
from .results import LEVELS, Scores

MATCHED = 0.5
"""The similarity from which two words count as matched."""
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_WORD_START = "▁"
_EVERY_TOKEN = 1 << 20


@dataclass
class Word:
    text: str
    start: int
    end: int
    status: str
    """`matched`, `unmatched`, `unknown` or `cut`."""
    match: int | None = None
    """The position of its match among the other text's words."""
    similarity: float = 0.0
    """With its nearest word there: their cosine or, if that is more, how alike they are spelt."""
    effect: float = 0.0
    """The score, less the score without this word."""
    matched_by: str | None = None
    """`meaning` or `spelling`."""


@dataclass
class Explanation:
    score: float
    same: float
    """The probability that either text can stand in for the other."""
    interval: tuple[float, float]
    """Should hold a human's score 80% of the time."""
    probabilities: list[float]
    """Of the scores 0 to 5."""
    flags: list[str]
    first: list[Word]
    second: list[Word]
    similarity: list[list[float]]
    """The similarity of each uncut word of the first text with each of the second."""
    shared: Shared | None = None
    passages: list[list[PassageMatch]] = field(default_factory=list)
    """Of each text, if either is long. The words are then those of one pair of passages."""

    @property
    def meaning(self) -> str:
        return LEVELS[round(self.score)]

    @property
    def matches(self) -> list[tuple[str, str, float]]:
        return [
            (word.text, self.second[word.match].text, word.similarity) for word in self.first if word.match is not None
        ]

    def words(self, status: str) -> list[str]:
        return [word.text for word in self.first + self.second if word.status == status]

    def to_dict(self) -> dict[str, Any]:
        lists: dict[str, Any] = {status: self.words(status) for status in ("unmatched", "unknown", "cut")}
        lists |= {"passages": [[passage._asdict() for passage in side] for side in self.passages]}
        lists |= {"shared": self.shared and self.shared._asdict()}
        return asdict(self) | {"meaning": self.meaning, "levels": list(LEVELS), "matches": self.matches, **lists}


class _ReadText(NamedTuple):
    text: str
    words: list[Word]
    vectors: np.ndarray
    """Of the words before the cut."""
    marks: np.ndarray | None


def explain(runner: Runner, a: str, b: str, result: Scores) -> Explanation:
    if not (reads_passages(runner) and (runner.read([a, b])[1] & CUT).any()):
        return _explain_words(runner, a, b, result)
    found = Comparison(runner, a, b)
    passages = found.passages
    # The words of the matched passage that is least like its match show the most.
    matched = [each for each in passages[0] if each.match]
    shown = min(matched, key=lambda each: each.score, default=None)
    spans = ((shown.start, shown.end), shown.match) if shown and shown.match else ((0, 0), (0, 0))
    pair = [text[start:end] for text, (start, end) in zip((a, b), spans, strict=True)]
    words = _explain_words(runner, pair[0], pair[1], score_in_turn(runner, pair))
    for side, (start, _) in zip((words.first, words.second), spans, strict=True):
        for word in side:
            word.start += start
            word.end += start
    return replace(words, **_overall(result), shared=found.shared, passages=passages)


def _overall(result: Scores) -> dict[str, Any]:
    return {
        "score": float(result.scores[0]),
        "same": float(result.same[0]),
        "interval": tuple(result.intervals[0].tolist()),
        "probabilities": result.probabilities[0].tolist(),
        "flags": result.flags[0],
    }


def _explain_words(runner: Runner, a: str, b: str, result: Scores) -> Explanation:
    first, second = (_read(runner, text) for text in runner.prepare([a, b]))
    meaning = similarity = (first.vectors @ second.vectors.T).clip(-1, 1)
    if first.marks is not None and second.marks is not None:
        found = compare_spelling(meaning[None], first.marks[None], second.marks[None])
        meaning, similarity = found.meaning[0], found.similarity[0]
    _match(first.words, similarity, meaning)
    _match(second.words, similarity.T, meaning.T)

    score = float(result.scores[0])
    if not result.flag_bits[0] & runner.settings.blank_flags:
        for own, other in ((first, second), (second, first)):
            for word, without in zip(own.words, _scores_without_each(runner, own, other), strict=False):
                word.effect = score - without
    return Explanation(**_overall(result), first=first.words, second=second.words, similarity=similarity.tolist())


def _match(words: list[Word], similarity: np.ndarray, meaning: np.ndarray) -> None:
    for word, row, cosines in zip(words, similarity, meaning, strict=False):
        word.similarity = float(row.max(initial=-1)) if len(row) else 0.0
        if word.similarity >= MATCHED:
            word.match = int(row.argmax())
            by_meaning = word.status != "unknown" and cosines[word.match] >= word.similarity - 0.05
            word.matched_by = "meaning" if by_meaning else "spelling"
            word.status = "matched" if word.status == "unmatched" else word.status


def _read(runner: Runner, text: str) -> _ReadText:
    limit = runner.settings.max_tokens
    reader = runner.reader
    if reader:
        tokens, spans = runner.spell(reader, [text], _EVERY_TOKEN)
        assert tokens.marks is not None
        begins = tokens.marks[:, KIND] & CONTINUES == 0
    else:
        tokens, spans, begins = _stock_words(runner, text)
    begins[limit : limit + 1] = True
    starts = np.flatnonzero(begins)
    unknown = is_unknown(tokens.ids, tokens.marks)
    words = []
    for first, after in pairwise([*starts.tolist(), len(begins)]):
        start = int(spans[first, 0])
        end = int(spans[after - 1, 1])
        while end < len(text) and unicodedata.combining(text[end]):  # marks that the tokenizer drops
            end += 1
        status = "cut" if first >= limit else "unknown" if unknown[first:after].all() else "unmatched"
        words.append(Word(text[start:end], start, end, status))
    starts = starts[starts < limit]
    vectors = runner.engine.word_vectors(tokens.padded(np.arange(1), limit))[0]
    return _ReadText(
        text, words, unit(np.add.reduceat(vectors, starts)), None if tokens.marks is None else tokens.marks[starts]
    )


def _stock_words(runner: Runner, text: str) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """The tokens, their spans, and which of them begin a word."""
    encoding = runner.tokenizer.encode(without_surrogates(text), add_special_tokens=False)
    spans = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
    runs = encoding.word_ids
    begins = []
    for i, token in enumerate(encoding.tokens):
        # In Chinese and Japanese a run is a whole clause, and its tokens are the words.
        begins.append(i == 0 or runs[i] != runs[i - 1] or bool(_UNSPACED.match(token)))
        if token.startswith(_WORD_START):  # that mark is aligned with the character before the word
            after = range(max(spans[i, 0], spans[i - 1, 1] if i else 0), len(text))
            spans[i, 0] = next((at for at in after if text[at].isalpha()), spans[i, 0])
    tokens = Tokens.in_turn(np.array(encoding.ids, dtype=np.int32), np.array([len(begins)]))
    return tokens, spans, np.array(begins, dtype=bool)


def _scores_without_each(runner: Runner, own: _ReadText, other: _ReadText) -> list[float]:
    read = own.words[: len(own.vectors)]
    texts = [other.text, *(f"{own.text[: word.start]} {own.text[word.end : read[-1].end]}" for word in read)]
    engine = runner.engine
    tokens = runner.tokenize(texts)
    shortened = np.arange(1, len(texts))
    scores = Scores.expected(engine.probabilities(tokens, shortened, np.zeros_like(shortened), same=False)[:, :BINS])
    return (scores * (runner.flags(tokens)[1:] & runner.settings.blank_flags == 0)).tolist()
