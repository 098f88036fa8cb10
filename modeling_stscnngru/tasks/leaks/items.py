"""What to look for: each test item, the item less the template that it shares with others, and its main fields."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ...ragged import Buckets
from ...text.batches import number_texts
from ...text.passages import FIELD, Span, clause_spans, passages_of, size_of
from ...text.runs import Words, words_in_parts, words_of

_SHARED_BY = 3
"""Wording that this many distinct items have, or all of them, is boilerplate."""
_LEAST_WORDS = 3
_FIELD_BYTES = 80
"""A shorter field, such as a label or one of the choices, is no leak by itself."""


class Sought(NamedTuple):
    item: int
    start: int
    """Where the text starts in its item."""
    text: str
    """Boilerplate inside it is blanked."""
    is_own: bool
    """False for a whole item that has boilerplate."""


def all_words(texts: Sequence[str]) -> Words:
    parts = [words._replace(owners=words.owners + start) for start, words in words_in_parts(texts)]
    return Words(*map(np.concatenate, zip(words_of([]), *parts, strict=True)))


def text_keys(words: Words, count: int) -> np.ndarray:
    """Equal for texts with the same words in the same order, and 0 for one with none."""
    keys = np.zeros(count, np.uint64)
    places = np.arange(len(words.owners)) - words.owners.searchsorted(words.owners)
    np.add.at(keys, words.owners, words.hashes * (2 * places + 1).astype(np.uint64))
    return keys


class Items:
    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        keys = text_keys(all_words(texts), len(texts))
        self.wordless = np.flatnonzero(keys == 0)
        self.copies = Buckets.of(np.where(keys == 0, -1, number_texts(keys.tolist())[1]))
        """Texts with the same words are one item."""
        items = np.flatnonzero(self.copies.sizes)
        self._shared_by = max(min(_SHARED_BY, len(items)), 2)
        distinct = [texts[first] for first in self.copies.firsts(items).tolist()]
        clauses = passages_of(distinct, clause_spans)
        words = all_words(clauses.texts)
        counts = np.bincount(words.owners, minlength=len(clauses.texts))
        sharing = self.sharing(text_keys(words, len(counts)), clauses.owners)
        bounds = clauses.owners.searchsorted(np.arange(len(items) + 1)).tolist()
        self.targets: list[Sought] = []
        for item, text, (first, after) in zip(items.tolist(), distinct, pairwise(bounds), strict=True):
            # Its rarest clauses, which as a rule are those that are no boilerplate.
            worded = first + np.flatnonzero(counts[first:after])
            rarest = worded[np.argsort(sharing[worded])]
            enough = rarest[counts[rarest].cumsum().searchsorted(_LEAST_WORDS) :][:1]
            own = worded[sharing[worded] <= sharing[enough[0]]] if len(enough) else worded
            if len(own) == len(worded):
                self.targets.append(Sought(item, 0, text, True))
            else:
                self.targets += [Sought(item, 0, text, False), _blanked(item, text, clauses.spans[own].tolist())]
            if FIELD in text:
                self.targets += _fields(item, text, clauses.spans[own].tolist(), counts[own].tolist())

    def sharing(self, keys: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Given the item that each key is from, how many items have it; 0 if too few for it to be boilerplate."""
        slots = np.unique(keys, return_inverse=True)[1]
        pairs = np.unique(slots * len(self.texts) + items)
        counts = np.bincount(pairs // len(self.texts))[slots]
        return counts * (counts >= self._shared_by)


def _blanked(item: int, text: str, spans: Sequence[Span]) -> Sought:
    parts = [text[slice(*spans[0])]]
    for (_, last), (start, end) in pairwise(spans):
        parts += [text[last:start] if text[last:start].isspace() else "\n" * (start - last), text[start:end]]
    return Sought(item, spans[0][0], "".join(parts), True)


def _fields(item: int, text: str, spans: list[Span], counts: list[int]) -> list[Sought]:
    """A question leaks without its answer. The first field is taken for the question."""
    ends = np.cumsum([len(field) + len(FIELD) for field in text.split(FIELD)])
    fields = ends.searchsorted([start for start, _ in spans], "right")
    groups = [list(group) for _, group in groupby(range(len(spans)), fields.item)]
    found = []
    for group in groups if len(groups) > 1 else ():
        target = _blanked(item, text, [spans[at] for at in group])
        if sum(counts[at] for at in group) >= _LEAST_WORDS and (not group[0] or size_of(target.text) >= _FIELD_BYTES):
            found.append(target)
    return found
