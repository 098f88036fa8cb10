"""Tokenised texts as flat arrays: the form in which training and scoring batch them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer


@dataclass(frozen=True)
class Tokens:
    """Text i is `ids[starts[i] : starts[i] + lengths[i]]`."""

    ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def padded(self, texts: np.ndarray, limit: int | None = None) -> np.ndarray:
        """The ids of some texts, a row each, filled with zeros."""
        lengths = self.lengths[texts] if limit is None else np.minimum(self.lengths[texts], limit)
        columns = np.arange(max(lengths.max(initial=0), 1))
        mask = columns < lengths[:, None]
        rows = np.zeros(mask.shape, dtype=np.int64)
        rows[mask] = self.ids[(self.starts[texts, None] + columns)[mask]]
        return rows

    def pair_inputs(self, firsts: np.ndarray, seconds: np.ndarray) -> dict[str, np.ndarray]:
        """Pairs of texts as the model's `forward` takes them."""
        left, right = self.padded(firsts), self.padded(seconds)
        types = np.concatenate([np.zeros_like(left), np.ones_like(right)], 1)
        return {"input_ids": np.concatenate([left, right], 1), "token_type_ids": types}


def tokenize(tokenizer: Tokenizer, texts: Sequence[str], max_tokens: int) -> Tokens:
    """Keeps one token past `max_tokens`, which is enough to tell that a text is cut."""
    rows: list[list[int]] = []
    for start in range(0, len(texts), 20_000):
        part = [text if text.isascii() else without_surrogates(text) for text in texts[start : start + 20_000]]
        rows += [each.ids[: max_tokens + 1] for each in tokenizer.encode_batch_fast(part, add_special_tokens=False)]
    lengths = np.fromiter(map(len, rows), dtype=np.int64, count=len(rows))
    return Tokens(np.fromiter(chain.from_iterable(rows), dtype=np.int32), np.cumsum(lengths) - lengths, lengths)


def without_surrogates(text: str) -> str:
    """Half of an emoji, as left by cutting UTF-16, becomes "?". The tokenizer would refuse it."""
    return text.encode(errors="replace").decode()


def number_texts(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct texts, and for each given text its place among them."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(text, len(places)) for text in texts]
    return list(places), np.array(numbers, dtype=np.int64)
