"""English word vectors for the `paper` and `hcti` presets."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import wordfreq

from ...evaluation.encoders import embed
from ...names import TEACHER
from ...text.words import nltk_words
from ..projection import principal_components

DEFAULT_CAP = 60_000
_WIDTH = 300
_MEAN_NORM = 5.0
_NUMBERS = 2100


@dataclass
class Vectors:
    words: list[str]
    table: np.ndarray
    source: str
    """Goes into the model's configuration and every results table."""


def common_words(count: int) -> list[str]:
    """Numbers and the most frequent English words, as the tokenizer would give them."""
    words = dict.fromkeys(map(str, range(min(_NUMBERS + 1, count // 10))))
    for entry in wordfreq.iter_wordlist("en"):
        if len(words) >= count:
            break
        words.update(dict.fromkeys(nltk_words(entry)))
    return list(words)[:count]


def teacher_vectors(training_words: Counter[str], cap: int = DEFAULT_CAP, teacher: str = TEACHER) -> Vectors:
    """Each word through the teacher alone, centred, reduced to 300 dimensions and scaled to a mean norm of 5."""
    common = common_words(cap * 5 // 6)  # the same for every data set, so the cache serves them all
    known = set(common)
    own = [word for word, _ in training_words.most_common() if word not in known][: cap - len(common)]
    raw = np.concatenate([embed(words, teacher) for words in (common, own) if words])
    table = principal_components(raw, _WIDTH)
    table *= _MEAN_NORM / np.linalg.norm(table, axis=1).mean()
    return Vectors(common + own, table, f"distilled word by word from {teacher}")
