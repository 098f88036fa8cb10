"""Which long rows repeat which. Candidates share rare runs of words, or open with the same meaning."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress
from operator import not_
from typing import NamedTuple

import numpy as np

from ...progress import progress
from ...ragged import ranges, ranks, run_starts
from ...retrieval.neighbours import Neighbours
from ...scoring.collection import Collection
from ...scoring.documents import Comparison, Shared
from ...scoring.results import LIKELY, SURE
from ...scoring.scorer import Scorer
from ...text.passages import FIELD, LONG_BYTES, size_of
from ...text.runs import Words, words_in_parts, words_of
from .rows import opening
from .rule import Rule

LEAST_BYTES = LONG_BYTES // 2
"""A shorter text is no copy of a long one."""
_RUN = 4
_SAMPLED = np.uint64(2**64 // 4)
_SEEN = 0.3
"""The share of a text's runs that others must have, for it to be compared with them."""
_SEEN_ANYWHERE = 0.55
"""With a tenth of its words mistyped, a copy keeps two thirds of its runs."""
_RIVAL = 0.8
_CANDIDATES = 3
_POINTERS = 6
_TEXT_BITS = np.uint64(27)
_ALIKE = 0.6
_AT_ONCE = 16_384
_REACH = 6144
_REMEMBERED = 64
"""Texts whose words are kept: one that is like many others is compared with them all."""


class Link(NamedTuple):
    match: int
    score: float
    same: float
    repeats: bool
    shared: Shared | None


def _by_runs(texts: Sequence[str]) -> dict[int, list[int]]:
    """For each text, the earlier ones that share its rarest runs, best first.

    A run points only to the first and the last few texts that had it, so boilerplate costs no more than other words.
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
    pointers = np.minimum(later - first, _POINTERS)
    places = ranges(later - pointers, pointers)
    places[np.cumsum(pointers) - pointers] = first
    asking = np.repeat(owners[later].astype(np.int64), pointers)
    earlier = owners[places]
    pairs, slots, votes = np.unique(asking * len(texts) + earlier, return_inverse=True, return_counts=True)
    weights = np.bincount(slots, np.repeat(np.repeat(1 / counts, counts), pointers))
    asking, earlier = np.divmod(pairs, len(texts))
    seen = np.bincount(owners[later], minlength=len(texts))
    order = np.lexsort((-weights, asking))
    # After the best, which may share nothing but its few words that are not boilerplate, a candidate must share much.
    best = np.zeros(len(texts))
    np.maximum.at(best, asking, weights)
    wanted = (votes >= _SEEN * np.minimum(sizes[asking], sizes[earlier])) & (weights >= _RIVAL * best[asking])
    order = order[(wanted | ((weights == best[asking]) & (seen[asking] >= _SEEN_ANYWHERE * sizes[asking])))[order]]
    order = order[ranks(asking[order]) < _CANDIDATES]
    found: dict[int, list[int]] = {}
    for text, candidate in zip(asking[order].tolist(), earlier[order].tolist(), strict=True):
        found.setdefault(text, []).append(candidate)
    return found


def _by_meaning(scorer: Scorer, texts: Sequence[str], wanted: Sequence[int]) -> dict[int, int]:
    """For some texts, the earlier one among them whose opening is nearest, if it is near."""
    items = Collection(scorer, [opening(texts[text]) for text in wanted])
    usable = items.item_of >= 0
    numbers = np.array(wanted, np.int64)[usable]
    openings = Neighbours.of(items.embed, items.item_of[usable])
    found: dict[int, int] = {}
    for start in range(0, len(numbers), _AT_ONCE):
        block = np.arange(start, min(start + _AT_ONCE, len(numbers)))
        vectors = openings.vectors(block)
        near = openings.nearest(vectors, 1, reach=_REACH, spans=(np.zeros_like(block), block))[:, 0]
        alike = (near >= 0) & ((vectors * openings.vectors(near)).sum(1) >= _ALIKE)
        found.update(zip(numbers[block[alike]].tolist(), numbers[near[alike]].tolist(), strict=True))
    return found


def document_links(scorer: Scorer, texts: list[str], rule: Rule, stored: int) -> Iterator[tuple[int, Link]]:
    """In order, each text repeats one of its kept candidates, or is kept. The first `stored` are all kept."""
    by_runs = _by_runs(texts)
    by_meaning = _by_meaning(scorer, texts, [at for at, text in enumerate(texts) if rule.topics or FIELD in text])
    for text, earlier in by_meaning.items():
        by_runs.setdefault(text, []).append(earlier)
    keepers = list(range(len(texts)))
    words: Callable[[str], Words] = lru_cache(_REMEMBERED)(lambda text: words_of([text]))
    compare = partial(Comparison, scorer.runner, words=words)
    with progress("matching documents", len(texts)) as reached:
        for text in range(stored, len(texts)):
            best = None
            for earlier in dict.fromkeys(keepers[each] for each in by_runs.get(text, ())):
                link = _judge(scorer, rule, compare, texts[text], texts[earlier], earlier)
                if link and link.repeats:
                    best = link
                    keepers[text] = earlier
                    break
                if link and (best is None or link.same > best.same):
                    best = link
            if best:
                yield text, best
            reached(text + 1)


def _judge(
    scorer: Scorer, rule: Rule, compare: Callable[[str, str], Comparison], ours: str, theirs: str, match: int
) -> Link | None:
    """Two rows are as alike as their least alike fields. Only `topics` pays for reading documents with the model."""
    if max(size_of(ours), size_of(theirs)) <= LONG_BYTES or ours.count(FIELD) != theirs.count(FIELD):
        return None
    fields = [pair for pair in zip(ours.split(FIELD), theirs.split(FIELD), strict=True) if pair[0] != pair[1]]
    is_long = [max(map(size_of, pair)) > LONG_BYTES for pair in fields]
    documents = [compare(*pair) for pair in compress(fields, is_long)]
    if not (rule.topics or all(found.may_overlap for found in documents)):
        return None
    score, same, repeats, resembles = _judge_short(scorer, rule, list(compress(fields, map(not_, is_long))))
    shared = None
    for found in documents if resembles else ():
        read = rule.topics or found.are_copies
        shared = found.shared if read else found.copied
        score = min(score, found.score if read else 5 * sum(shared.coverage) / 2)
        same = min(same, found.same if read else shared.likeness)
        if rule.min_score is None:
            repeats &= same >= max(rule.min_same, SURE)
            resembles = same >= min(rule.min_same, LIKELY) or (shared.holder is not None and FIELD not in ours)
        else:
            repeats = resembles = repeats and read and score >= rule.min_score
    return Link(match, score, same, repeats, None if FIELD in ours else shared) if resembles else None


def _judge_short(scorer: Scorer, rule: Rule, pairs: list[tuple[str, str]]) -> tuple[float, float, bool, bool]:
    """The least score and `same`, and whether all pairs repeat, and resemble."""
    if not pairs:
        return 5.0, 1.0, True, True
    items = Collection(scorer, [text for pair in pairs for text in pair])
    firsts, seconds = items.item_of[::2], items.item_of[1::2]
    if ((firsts < 0) != (seconds < 0)).any():
        return 0.0, 0.0, False, False
    found = rule.judge(items, firsts[firsts >= 0], seconds[firsts >= 0])
    least = float(found.scores.min(initial=5)), float(found.same.min(initial=1))
    return *least, bool(found.repeats.all()), bool(found.resembles.all())
