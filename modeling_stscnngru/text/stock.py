"""Running a stock tokenizer of the `tokenizers` library, as the paper's presets and folders of format 1 have."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from ..model.tokens import Tokens

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_REMEMBERED = 500_000


def _encode(tokenizer: "Tokenizer", texts: Sequence[str]) -> list[list[int]]:
    rows: list[list[int]] = []
    for start in range(0, len(texts), 20_000):
        part = [text if text.isascii() else without_surrogates(text) for text in texts[start : start + 20_000]]
        rows += [each.ids for each in tokenizer.encode_batch_fast(part, add_special_tokens=False)]
    return rows


class WordByWord:
    """Asks the library about each word once, which is many times faster. No rule of ours looks across a space."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        self.tokenizer = tokenizer
        self._known = dict[str, tuple[int, ...]]()

    def __call__(self, texts: Sequence[str], limit: int) -> Tokens:
        if len(self._known) > _REMEMBERED:
            self._known = {}
        known = self._known
        words = [text.split(" ") for text in texts]
        new = list(set(chain.from_iterable(words)).difference(known))
        known.update(zip(new, map(tuple, _encode(self.tokenizer, new)), strict=True))
        rows = [list(islice(chain.from_iterable(map(known.__getitem__, each)), limit)) for each in words]
        lengths = np.fromiter(map(len, rows), dtype=np.int64, count=len(rows))
        return Tokens.in_turn(np.fromiter(chain.from_iterable(rows), dtype=np.int32), lengths)


def without_surrogates(text: str) -> str:
    """Half of an emoji, as left by cutting UTF-16, becomes "?". The tokenizer would refuse it."""
    return text.encode(errors="replace").decode()
