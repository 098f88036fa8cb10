"""Why a pair got its score."""

import re
import unicodedata
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F

from ..model.modeling import EMPTY, UNKNOWN_ID, UNREADABLE
from ..text.pieces import WORD_START
from ..text.tokens import Tokens, without_surrogates
from .results import LEVELS, Scores
from .scorer import Scorer

MATCHED = 0.5
"""The cosine from which two words count as matched."""
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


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
    """The cosine with its nearest word there."""
    effect: float = 0.0
    """The score, less the score without this word."""


@dataclass
class Explanation:
    score: float
    interval: tuple[float, float]
    """Should hold a human's score 80% of the time."""
    probabilities: list[float]
    """Of the scores 0 to 5."""
    flags: list[str]
    first: list[Word]
    second: list[Word]
    similarity: list[list[float]]
    """The cosine of each uncut word of the first text with each of the second."""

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
        lists = {status: self.words(status) for status in ("unmatched", "unknown", "cut")}
        return asdict(self) | {"meaning": self.meaning, "levels": list(LEVELS), "matches": self.matches, **lists}


def explain(scorer: Scorer, a: str, b: str) -> Explanation:
    result = scorer.score_details([(a, b)])
    sides = [_words(scorer, without_surrogates(text)) for text in scorer.prepare([a, b])]
    (first, first_ids), (second, second_ids) = sides

    u, v = (_word_vectors(scorer, ids) for _, ids in sides)
    similarity = (u @ v.T).clamp(-1, 1).cpu().numpy()
    for (words, _), rows in zip(sides, (similarity, similarity.T), strict=True):
        for word, row in zip(words, rows, strict=False):
            if word.status != "unknown" and len(row):
                word.similarity = float(row.max())
                if word.similarity >= MATCHED:
                    word.status, word.match = "matched", int(row.argmax())

    score = float(result.scores[0])
    if not result.flag_bits[0] & (EMPTY | UNREADABLE):
        for words, own, other in ((first, first_ids, second_ids), (second, second_ids, first_ids)):
            for word, without in zip(words, _scores_without_each(scorer, own, other), strict=False):
                word.effect = score - without
    low, high = result.intervals[0].tolist()
    return Explanation(
        score, (low, high), result.probabilities[0].tolist(), result.flags[0], first, second, similarity.tolist()
    )


def _words(scorer: Scorer, text: str) -> tuple[list[Word], list[list[int]]]:
    """Every word of the text, and the token ids of those that the model reads."""
    encoding, limit = scorer.tokenizer.encode(text, add_special_tokens=False), scorer.model.config.max_tokens
    ids, tokens, offsets, runs = encoding.ids, encoding.tokens, encoding.offsets, encoding.word_ids
    # In Chinese and Japanese a run is a whole clause, and its tokens are the words.
    keys = [(runs[i], i if _UNSPACED.match(token) else -1, i >= limit) for i, token in enumerate(tokens)]
    words: list[Word] = []
    read = []
    for (_, _, cut), group in groupby(range(len(ids)), keys.__getitem__):
        places = list(group)
        start, end = offsets[places[0]][0], offsets[places[-1]][1]
        if tokens[places[0]].startswith(WORD_START):  # that mark is aligned with the character before the word
            start = next(
                (i for i in range(start, end) if text[i].isalpha() and i >= (words[-1].end if words else 0)), start
            )
        while end < len(text) and unicodedata.combining(text[end]):  # marks that the tokenizer drops
            end += 1
        status = "cut" if cut else "unknown" if all(ids[i] == UNKNOWN_ID for i in places) else "unmatched"
        words.append(Word(text[start:end], start, end, status))
        if not cut:
            read.append([ids[i] for i in places])
    return words, read


def _word_vectors(scorer: Scorer, words: list[list[int]]) -> torch.Tensor:
    model = scorer.model
    if not words:
        return torch.zeros(0, model.config.vector_width, device=model.device)
    vectors = model.encoder.vectors(torch.tensor([[i for ids in words for i in ids]], device=model.device))[0]
    return F.normalize(torch.stack([part.sum(0) for part in vectors.float().split([len(ids) for ids in words])]))


def _scores_without_each(scorer: Scorer, words: list[list[int]], other: list[list[int]]) -> list[float]:
    texts = [
        [i for ids in side for i in ids] for side in [other, *(words[:k] + words[k + 1 :] for k in range(len(words)))]
    ]
    lengths = np.array([len(text) for text in texts])
    tokens = Tokens(
        np.array([i for text in texts for i in text], dtype=np.int32), np.cumsum(lengths) - lengths, lengths
    )
    shortened = np.arange(1, len(texts))
    scores = Scores.expected(scorer.engine(len(words)).probabilities(tokens, shortened, np.zeros_like(shortened)))
    return [float(score) * (max(text, default=0) > UNKNOWN_ID) for score, text in zip(scores, texts[1:], strict=True)]
