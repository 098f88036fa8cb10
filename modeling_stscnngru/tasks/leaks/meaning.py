"""Leaks in other words or another language.

A clause of a row that is near one of a test item's is a *seed*. It grows into the stretch of the row whose vector is
nearest to the item's, and the scorer then reads the two.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ...engines.numpy_engine import unit
from ...retrieval.neighbours import Neighbours
from ...scoring.collection import Collection
from ...scoring.documents import read_passages
from ...scoring.results import LIKELY, SURE, UNREADABLE
from ...scoring.scorer import Scorer
from ...text.batches import number_texts
from ...text.passages import LONG_BYTES, Passages, Span, clause_spans, passages_of, size_of
from .items import Items
from .result import Finding

_NEAREST = 3
_SEED, _NEAR = 0.5, 0.6
"""The least cosines of a clause, and of the stretch that grows from it."""
_REACH = 30_000
_STEPS = np.array([(0, 0), (-1, 0), (0, 1), (-2, 0), (0, 2), (-1, 1)])
_NUDGES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
_GROWING, _NUDGING = 16, 2
"""Rounds."""
_PROMISING = 2.5
_GAIN = 0.05
_SIZES, _SCORES = (60, 130, 200), (4.4, 3.7, 3.3)
"""The score that a leak needs, at these bytes of an item's own words. A long item is hardly matched by chance."""
_DOUBT = 0.5
_LEAST_BYTES = 15
_TEMPLATED = 0.5
_NUMBER = re.compile(r"\d+")


def _embedded(scorer: Scorer, clauses: Passages) -> tuple[np.ndarray, np.ndarray]:
    """Their vectors, and the same weighted by their length, to be summed."""
    _, vectors, weights = read_passages(scorer.runner, clauses)
    return vectors * (weights > 0)[:, None], vectors * weights[:, None].astype(np.float32)


class Meaning:
    """A long item is looked for in *sections*, each of which the network reads whole."""

    def __init__(self, scorer: Scorer, items: Items, own_bytes: np.ndarray) -> None:
        self._scorer = scorer
        sizes = np.array([size_of(" ".join(target.text.split())) for target in items.targets])
        chosen = [at for at, target in enumerate(items.targets) if target.is_own and sizes[at] >= _LEAST_BYTES]
        clauses = passages_of([items.targets[at].text for at in chosen], clause_spans)
        self._texts: list[str] = []
        self._places: list[tuple[int, Span]] = []
        bounds = [0]
        for owner, group in groupby(range(len(clauses.texts)), clauses.owners.item):
            own = list(group)
            ends = np.cumsum([size_of(clauses.texts[at]) for at in own])
            count = -(-ends[-1] // LONG_BYTES)
            for after in np.unique(own[0] + 1 + ends.searchsorted(ends[-1] * np.arange(1, count + 1) // count)):
                self._texts.append(" ".join(clauses.texts[bounds[-1] : after]))
                span = clauses.spans.item(bounds[-1], 0), clauses.spans.item(after - 1, 1)
                self._places.append((chosen[owner], span))
                bounds.append(after)
        shares = (own_bytes / sizes)[[target for target, _ in self._places]]
        self._needed = np.interp(shares * [size_of(text) for text in self._texts], _SIZES, _SCORES)
        self._is_templated = shares < _TEMPLATED
        vectors, weighted = _embedded(scorer, clauses)
        self._vectors = unit(np.add.reduceat(weighted, np.array(bounds[:-1], np.int64)))
        several = np.flatnonzero(np.diff(bounds) > 1)  # a translator may join their sentences
        self._section_of = np.append(np.repeat(np.arange(len(self._texts)), np.diff(bounds)), several)
        self._seeds = Neighbours.among(np.concatenate([vectors, self._vectors[several]]))
        if len(self._seeds) > _REACH:  # now, so that the result does not depend on how the rows are batched
            self._seeds.make_cells()

    def matches(self, texts: Sequence[str]) -> Iterator[Finding]:
        if not self._texts:
            return
        clauses = passages_of(texts, clause_spans)
        found = self._grown(clauses)

        def span(first: int, after: int) -> Span:
            return clauses.spans.item(first, 0), clauses.spans.item(after - 1, 1)

        def pairs(stretches: np.ndarray) -> list[tuple[str, str]]:
            return [
                (self._texts[section], texts[clauses.owners.item(first)][slice(*span(first, after))])
                for section, first, after in stretches.tolist()
            ]

        # A sum of vectors is a rough guide to where a long item starts and ends. The scorer is a better one.
        scores = self._scores(pairs(found))
        moving = np.flatnonzero((scores >= _PROMISING) & (self._needed[found[:, 0]] < _SCORES[0]))
        for _ in range(_NUDGING):
            tried = _stepped(found[moving], _NUDGES, clauses)
            distinct, slots = np.unique(tried.reshape(-1, 3), axis=0, return_inverse=True)
            others = self._scores(pairs(distinct))[slots.reshape(tried.shape[:2])]
            better = others.max(1) > scores[moving] + _GAIN
            moving = moving[better]
            found[moving] = tried[better, others[better].argmax(1)]
            scores[moving] = others[better].max(1)

        found = np.unique(found[scores >= self._needed[found[:, 0]] - 2 * _DOUBT], axis=0)
        compared = pairs(found)
        for at, score, sure in self._judged(found[:, 0], compared):
            section, first, after = found[at].tolist()
            kind = self._kind(*compared[at])
            target, place = self._places[section]
            yield Finding(clauses.owners.item(first), span(first, after), target, place, kind, sure, score)

    def _scores(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        both, usable, items = self._read(pairs)
        scores = np.zeros(len(pairs), np.float32)
        scores[usable] = both.score(*items)
        return scores

    def _read(self, pairs: list[tuple[str, str]]) -> tuple[Collection, np.ndarray, np.ndarray]:
        """The texts, which pairs the model can read, and the two items of those."""
        texts, places = number_texts([text for pair in pairs for text in pair])
        both = Collection(self._scorer, texts)
        items = np.where(both.flags & UNREADABLE, -1, both.item_of)[places].reshape(-1, 2)
        usable = np.flatnonzero((items >= 0).all(1))
        return both, usable, items[usable].T.copy()

    def _judged(self, sections: np.ndarray, pairs: list[tuple[str, str]]) -> Iterator[tuple[int, float, bool]]:
        """The pairs that match or may: each one's position, its score, and whether it is sure."""
        both, usable, items = self._read(pairs)
        scores, same = both.compare(*items)
        needed = self._needed[sections[usable]]
        lead = scores - needed + _DOUBT * np.array([_has_numbers(*pairs[at]) for at in usable.tolist()])
        sure = (lead >= 0) & ((needed < _SCORES[0]) | (same >= LIKELY)) | (same >= SURE)
        listed = sure | (lead >= -_DOUBT)
        # Where most of an item is a template, the score is that of the template.
        doubted = np.flatnonzero(listed & self._is_templated[sections[usable]])
        listed[doubted] = both.same_facts(*items[:, doubted]) & (same[doubted] >= LIKELY)
        sure[doubted] = same[doubted] >= SURE
        return ((usable.item(at), round(scores.item(at), 3), sure.item(at)) for at in np.flatnonzero(listed))

    def _kind(self, ours: str, theirs: str) -> str:
        """A model that cannot tell languages apart goes by how few words are shared."""
        first, second = (
            {word for word in text.split() if word.isalpha() and word.islower()} for text in (ours, theirs)
        )
        shared = len(first & second) / max(len(first), 1)
        if self._scorer.config.profiles:
            return "translated" if shared < 0.5 and len(set(self._scorer.languages([ours, theirs]))) > 1 else "reworded"
        return "translated" if shared < 0.15 and (first or second) else "reworded"

    def _grown(self, clauses: Passages) -> np.ndarray:
        """(stretches, 3): a section, the first clause that may hold it, and the one after the last."""
        vectors, weighted = _embedded(self._scorer, clauses)
        sums = np.pad(weighted, ((1, 0), (0, 0))).cumsum(0, np.float64)
        nearest = self._seeds.nearest(vectors, _NEAREST, reach=_REACH)
        cosines = np.einsum("nw,nkw->nk", vectors, self._seeds.vectors(nearest))
        seeds, ranks = np.nonzero((cosines >= _SEED) & (nearest >= 0))
        found = np.unique(np.stack([self._section_of[nearest[seeds, ranks]], seeds, seeds + 1], 1), axis=0)
        best = np.zeros(len(found))
        growing = np.arange(len(found))
        for _ in range(_GROWING):
            tried = _stepped(found[growing], _STEPS, clauses)
            summed = unit((sums[tried[..., 2]] - sums[tried[..., 1]]).astype(np.float32))
            cosines = np.einsum("nw,nkw->nk", self._vectors[found[growing, 0]], summed)
            steps = cosines.argmax(1)
            found[growing] = tried[np.arange(len(growing)), steps]
            best[growing] = cosines.max(1)
            if not len(growing := growing[steps > 0]):
                break
        return np.unique(found[best >= _NEAR], axis=0)


def _stepped(stretches: np.ndarray, steps: np.ndarray, clauses: Passages) -> np.ndarray:
    """(stretches, steps, 3): each with its ends moved, unless that leaves its row or empties it."""
    rows = clauses.owners[stretches[:, 1:2]]
    tried = stretches[:, None] + np.pad(steps, ((0, 0), (1, 0)))
    first, after = tried[..., 1], tried[..., 2]
    inside = (first >= clauses.owners.searchsorted(rows)) & (after <= clauses.owners.searchsorted(rows, "right"))
    return np.where((inside & (first < after))[..., None], tried, stretches[:, None])


def _has_numbers(ours: str, theirs: str) -> bool:
    """Whether both have the same numbers, and several."""
    first, second = (set(_NUMBER.findall(text)) for text in (ours, theirs))
    return len(first) > 1 and first == second
