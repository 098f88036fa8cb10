"""Which long rows repeat which. Candidates share rare runs of words, or open with the same meaning."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...progress import progress
from ...retrieval.neighbours import Neighbours
from ...retrieval.ragged import ranks, run_starts
from ...scoring.collection import Collection
from ...scoring.copies import MOST
from ...scoring.documents import Comparison, Shared, document_vector
from ...scoring.results import LIKELY, SURE
from ...scoring.scorer import Scorer
from ...text.passages import FIELD, LONG_BYTES, size_of
from ...text.runs import words_in_parts
from .rule import Rule

LEAST_BYTES = LONG_BYTES // 2
"""A shorter text is no copy of a long one."""
_RUN = 4
_SAMPLED = np.uint64(2**64 // 4)
_SEEN = 0.2
"""The share of a text's runs that others must have, for it to be compared with them."""
_CANDIDATES = 3
_TEXT_BITS = np.uint64(27)
_ALIKE_OPENINGS, _ALIKE_WHOLES = 0.75, 0.85
_REACH = 6144


class Link(NamedTuple):
    match: int
    score: float
    same: float
    repeats: bool
    shared: Shared | None


def _by_runs(texts: Sequence[str]) -> dict[int, list[int]]:
    """For each text, the earlier ones that share its rarest runs, best first.

    A run points only to the first and the last text that had it, so boilerplate costs no more than other words.
    """
    parts = []
    for start, words in words_in_parts(texts):
        hashes, firsts = words.runs(_RUN)
        kept = np.flatnonzero((hashes < _SAMPLED) | words.exact[firsts])  # the numbers tell one form from another
        mixed = hashes[kept] << np.uint64(2) >> _TEXT_BITS << _TEXT_BITS
        parts.append(mixed | (start + words.owners[firsts[kept]]).astype(np.uint64))
    postings = np.concatenate(parts)
    del parts
    postings.sort()
    postings = postings[run_starts(postings)]
    owners = (postings & (np.uint64(1) << _TEXT_BITS) - np.uint64(1)).astype(np.int32)
    sizes = np.bincount(owners, minlength=len(texts))
    postings >>= _TEXT_BITS
    later = np.flatnonzero(postings[1:] == postings[:-1]) + 1
    starts = run_starts(postings[later])
    counts = np.diff(starts, append=len(later))
    first = np.repeat(later[starts] - 1, counts)
    rarity = np.repeat(1 / counts, counts)
    other = first != later - 1
    asking = owners[np.concatenate([later, later[other]])].astype(np.int64)
    earlier = owners[np.concatenate([first, later[other] - 1])]
    pairs, slots, votes = np.unique(asking * len(texts) + earlier, return_inverse=True, return_counts=True)
    weights = np.bincount(slots, np.concatenate([rarity, rarity[other]]))
    asking, earlier = np.divmod(pairs, len(texts))
    seen = np.bincount(owners[later], minlength=len(texts))
    order = np.lexsort((-weights, asking))
    # After the best, which may share nothing but its few words that are not boilerplate, a candidate must share much.
    best = np.zeros(len(order), dtype=bool)
    best[order[run_starts(asking[order])]] = True
    wanted = votes >= _SEEN * np.minimum(sizes[asking], sizes[earlier])
    order = order[(wanted | (best & (seen[asking] >= MOST * sizes[asking])))[order]]
    order = order[ranks(asking[order]) < _CANDIDATES]
    found: dict[int, list[int]] = {}
    for text, candidate in zip(asking[order].tolist(), earlier[order].tolist(), strict=True):
        found.setdefault(text, []).append(candidate)
    return found


class Documents:
    """In order, each text repeats the best of its kept candidates, or is kept. The first `stored` are all kept."""

    def __init__(self, scorer: Scorer, texts: list[str], openings: Neighbours, rule: Rule, stored: int) -> None:
        self._scorer = scorer
        self._texts = texts
        self._openings = openings
        self._rule = rule
        self._stored = stored
        self._vectors: dict[int, np.ndarray] = {}

    def links(self) -> Iterator[tuple[int, Link]]:
        count = len(self._texts)
        by_runs = _by_runs(self._texts)
        by_meaning = dict(self._by_meaning())
        keepers = list(range(count))
        with progress("matching documents", count) as reached:
            for text in range(self._stored, count):
                candidates = dict.fromkeys((keepers[each] for each in by_runs.get(text, ())), False)
                if text in by_meaning:
                    candidates[keepers[by_meaning[text]]] = True
                best = None
                for earlier, in_any_words in candidates.items():
                    link = self._judge(text, earlier, in_any_words)
                    if link and (best is None or link.repeats or link.same > best.same):
                        best = link
                        if link.repeats:
                            keepers[text] = earlier
                            break
                if best:
                    yield text, best
                reached(text + 1)

    def _by_meaning(self) -> Iterator[tuple[int, int]]:
        for start in range(self._stored, len(self._texts), 16_384):
            block = np.arange(start, min(start + 16_384, len(self._texts)))
            vectors = self._openings.vectors(block)
            near = self._openings.nearest(vectors, 1, reach=_REACH, spans=(np.zeros_like(block), block))[:, 0]
            alike = (near >= 0) & ((vectors * self._openings.vectors(near)).sum(1) >= _ALIKE_OPENINGS)
            yield from zip(block[alike].tolist(), near[alike].tolist(), strict=True)

    def _judge(self, text: int, earlier: int, in_any_words: bool) -> Link | None:
        """Two rows are as alike as their least alike fields."""
        rule = self._rule
        ours, theirs = self._texts[text], self._texts[earlier]
        if max(size_of(ours), size_of(theirs)) <= LONG_BYTES or ours.count(FIELD) != theirs.count(FIELD):
            return None
        fields = [pair for pair in zip(ours.split(FIELD), theirs.split(FIELD), strict=True) if pair[0] != pair[1]]
        is_document = [max(map(size_of, pair)) > LONG_BYTES for pair in fields]
        score, same, repeats, resembles = self._judge_short(
            [pair for pair, long in zip(fields, is_document, strict=True) if not long]
        )
        shared = None if FIELD in ours else Shared((1.0, 1.0), None, None)
        for pair in (pair for pair, long in zip(fields, is_document, strict=True) if long and resembles):
            found = Comparison(self._scorer.runner, *pair)
            held = found.copied.holder is not None and FIELD not in ours and rule.min_score is None
            if not (held or min(found.copied.coverage) >= MOST - 0.2 or (in_any_words and self._alike(text, earlier))):
                return None
            score, same = min(score, found.score), min(same, found.same)
            shared = shared and found.shared
            if rule.min_score is None:
                repeats &= same >= max(rule.min_same, SURE)
                resembles = same >= min(rule.min_same, LIKELY) or held
            else:
                repeats = resembles = repeats and score >= rule.min_score and (rule.topics or found.are_copies)
        return Link(earlier, score, same, repeats, shared) if resembles else None

    def _judge_short(self, pairs: list[tuple[str, str]]) -> tuple[float, float, bool, bool]:
        """The least score and `same`, and whether all pairs repeat, and resemble."""
        if not pairs:
            return 5.0, 1.0, True, True
        items = Collection(self._scorer, [text for pair in pairs for text in pair])
        firsts, seconds = items.item_of[::2], items.item_of[1::2]
        if ((firsts < 0) != (seconds < 0)).any():
            return 0.0, 0.0, False, False
        found = self._rule.judge(items, firsts[firsts >= 0], seconds[firsts >= 0])
        least = float(found.scores.min(initial=5)), float(found.same.min(initial=1))
        return *least, bool(found.repeats.all()), bool(found.resembles.all())

    def _alike(self, *pair: int) -> bool:
        """By their whole vectors, which cost less than the scorer does."""
        shorter, longer = sorted(size_of(self._texts[text]) for text in pair)
        if longer > 3 * shorter:
            return False
        for text in set(pair) - self._vectors.keys():
            self._vectors[text] = document_vector(self._scorer.runner, self._texts[text])
        return float(self._vectors[pair[0]] @ self._vectors[pair[1]]) >= _ALIKE_WHOLES
