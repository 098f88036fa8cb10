"""What a collection keeps of its long texts: the place, vector and spelling of each passage."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engines.numpy_engine import unit
from ..scoring.collection import Collection
from ..scoring.documents import reads_passages
from ..scoring.inputs import Place, place_of, report_flags
from ..scoring.results import CUT
from ..scoring.scorer import Scorer
from ..text.batches import number_texts
from ..text.passages import LONG_BYTES, MAX_CHARS, Passages, check_length, longer_than, passages_of
from .neighbours import Neighbours
from .spelling import Spelling
from .terms import Terms

_OF_DOCUMENTS = 0.1
"""Above this share of long entries, a collection's short ones are documents too."""


def long_texts(scorer: Scorer, texts: Sequence[str]) -> np.ndarray:
    """Which are read as passages: those past `LONG_BYTES`, and any other that the network would cut."""
    if not reads_passages(scorer.runner):
        return np.zeros(len(texts), dtype=bool)
    limit = scorer.config.max_tokens
    long = longer_than(texts, min(limit, LONG_BYTES))  # a token takes a byte at least
    rows = np.flatnonzero(long)
    rows = rows[~longer_than([texts[row] for row in rows.tolist()])]
    if len(rows):
        long[rows] = scorer.runner.tokenize_all([texts[row] for row in rows.tolist()]).lengths > limit
    return long


def check_lengths(texts: Sequence[str], unit: str, place: Place | None = None) -> None:
    if max(map(len, texts), default=0) > MAX_CHARS:
        row = next(row for row, text in enumerate(texts) if len(text) > MAX_CHARS)
        check_length(texts[row], f"{unit}: the text at {(place or place_of(unit))(row)}")


def read_openings(
    scorer: Scorer, texts: Sequence[str], long: np.ndarray, unit: str, place: Place | None = None
) -> Collection:
    """As far as the network reads, with their flags reported. Long texts are one item only if their places agree."""
    keys = np.zeros(len(texts), dtype=np.int64)
    keys[long] = number_texts([texts[row] for row in np.flatnonzero(long).tolist()])[1] + 1
    items = Collection(scorer, texts, keys)
    report_flags(items.flags & ~(CUT * long), unit, place)
    return items


def read_passages(scorer: Scorer, texts: Sequence[str], chosen: np.ndarray) -> tuple[Passages, np.ndarray]:
    """The passages that have words, of the texts at some rising positions; and their vectors."""
    found = passages_of([texts[row] for row in chosen.tolist()])
    items = Collection(scorer, found.texts)
    usable = np.flatnonzero(items.item_of >= 0)
    passages = Passages([found.texts[at] for at in usable.tolist()], chosen[found.owners[usable]], found.spans[usable])
    return passages, items.vectors[items.item_of[usable]]


class Reading:
    """The passages of one text."""

    def __init__(self, spans: np.ndarray, vectors: np.ndarray) -> None:
        self.spans = spans
        self.vectors = vectors

    @classmethod
    def of(cls, passages: Passages, vectors: np.ndarray, owner: int) -> "Reading":
        own = slice(*passages.owners.searchsorted([owner, owner + 1]))
        return cls(passages.spans[own], vectors[own])

    @cached_property
    def shares(self) -> np.ndarray:
        """Of the text, that each is."""
        lengths = (self.spans[:, 1] - self.spans[:, 0]).astype(np.float32)
        return lengths / lengths.sum()

    @property
    def mean(self) -> np.ndarray:
        return unit(self.shares @ self.vectors)

    @cached_property
    def gist(self) -> np.ndarray:
        """A mean in which the opening, which says what a text is about, counts most."""
        return unit((100 / (100 + self.spans[:, 0])).astype(np.float32) @ self.vectors)


class Documents(NamedTuple):
    """Of a collection's entries, if some are long."""

    owners: np.ndarray
    """The entry of each passage, in rising order."""
    spans: np.ndarray
    meaning: Neighbours
    spelling: Spelling
    terms: Terms
    """Of every entry, document or not."""

    @classmethod
    def changed(
        cls, old: "Documents | None", kept: np.ndarray, texts: list[str], scorer: Scorer | None
    ) -> "Documents | None":
        """Of the entries that the mask keeps, then new ones. `texts` are those of all. Only new ones need a scorer."""
        places = np.cumsum(kept) - 1
        owners = np.where(kept[old.owners], places[old.owners], -1) if old else places[:0]
        held = np.isin(np.arange(len(texts)), owners)
        wanted = long_texts(scorer, texts) if scorer else held & longer_than(texts).any()
        if scorer and wanted.mean() > _OF_DOCUMENTS:
            wanted[:] = True
        if not wanted.any():
            return None
        if (wanted & ~held)[: kept.sum()].any():  # earlier entries join, and all must be in order
            held[:] = False
        stay = (owners >= 0) & (wanted & held)[owners]
        if scorer:
            passages, vectors = read_passages(scorer, texts, np.flatnonzero(wanted & ~held))
        else:
            assert old is not None
            passages = passages_of([])
            vectors = old.meaning.vectors(places[:0])
        terms = Terms.of(texts)
        old = old or cls(owners, passages.spans[:0], Neighbours.among(vectors[:0]), Spelling.of([]), terms)
        return cls(
            np.concatenate([owners[stay], passages.owners]),
            np.concatenate([old.spans[stay], passages.spans]),
            old.meaning.changed(stay, vectors),
            old.spelling.changed(stay, passages.texts),
            terms,
        )

    def first(self, entry: int) -> int:
        """The position of its first passage."""
        return int(self.owners.searchsorted(entry))

    def reading(self, entry: int) -> Reading:
        """Empty for an entry that is no document."""
        own = np.arange(self.first(entry), self.first(entry + 1))
        return Reading(self.spans[own], self.meaning.vectors(own))
