"""Arranging texts so that little work is spent on repeats and padding."""

from collections.abc import Iterator, Sequence

import numpy as np


def number_texts(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct texts, and for each given text its place among them."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(text, len(places)) for text in texts]
    return list(places), np.array(numbers, dtype=np.int64)


def by_length(lengths: np.ndarray, tokens_each: int) -> Iterator[np.ndarray]:
    """Positions in batches of like length, longest first."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(1, tokens_each // max(int(lengths[order[start]]), 1))
        yield order[start : start + size]
        start += size
