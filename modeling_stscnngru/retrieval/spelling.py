"""Candidates by spelling: the texts that share a query's rarest words and runs of characters.

Saved indexes hold these hashes, so any change to `_postings` needs a new index format.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np

from ..engines.threads import in_threads
from ..ragged import Check, ranges, ranks, run_starts
from .nearest import Spans

_RUN = 4
_READ_CHARS = 2000
_AT_ONCE = 1024
_WORTH_A_THREAD = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(64, _MIXER))
_LOW = np.uint64(0xFFFFFFFF)
_SPACE = 1
_LETTER = 2


def _postings(texts: Sequence[str], thinning: int) -> np.ndarray:
    """Sorted and distinct: a feature's hash in the high 32 bits, and its text's position in the low 32.

    Case, accents and punctuation are dropped, and runs cross spaces, so "CLI-221 BK" shares its runs with "cli221bk".
    """
    joined = "\n".join([text[:_READ_CHARS].replace("\n", " ") for text in texts])
    codes = np.frombuffer(unicodedata.normalize("NFKD", joined).casefold().encode("utf-32-le", "replace"), "<u4")
    table = np.bincount(codes)
    present = np.flatnonzero(table)
    table[present] = [_LETTER * c.isalnum() + _SPACE * c.isspace() for c in map(chr, present.tolist())]
    kinds = table[codes]
    letters = np.flatnonzero(kinds == _LETTER)
    owners = np.cumsum(codes == 10, dtype=np.uint64)[letters]
    words = np.cumsum(kinds == _SPACE)[letters]
    codes = codes[letters].astype(np.uint64)

    starts = run_starts(words)
    whole = np.add.reduceat(codes * _POWERS[ranks(words) % len(_POWERS)], starts) * _MIXER
    count = max(len(codes) - _RUN + 1, 0)
    runs = np.zeros(count, dtype=np.uint64)
    for offset in range(_RUN):
        runs += codes[offset : offset + count] * _POWERS[offset]
    kept = (owners[:count] == owners[_RUN - 1 :]) & (runs <= np.uint64((2**64 - 1) // thinning))
    keys = np.concatenate([whole & ~_LOW | owners[starts], runs[kept] & ~_LOW | owners[:count][kept]])
    keys.sort()
    return keys[run_starts(keys)]


def _places(ordered: np.ndarray, keys: np.ndarray, starts: np.ndarray, most: int) -> np.ndarray:
    """As `searchsorted`, for places from `starts`. One that is more than `most` further on may come out too early.

    All the keys take each step together, so their reads of memory overlap. In a large array that is twice as fast.
    """
    places = starts.copy()
    for bit in reversed(range(min(most, len(ordered)).bit_length())):
        places += (ordered[(1 << bit) - 1 :].take(places, mode="clip") < keys) * (1 << bit)
    return np.minimum(places, len(ordered))


class Spelling:
    """An inverted index of words and of runs of four characters, so that a part number or a typo finds its row."""

    def __init__(self, postings: np.ndarray, sizes: np.ndarray, thinning: int = 1, check: Check | None = None) -> None:
        self._check = check
        self.postings = postings
        self.thinning = thinning
        self.sizes = sizes
        """The number of features of each text."""

    @classmethod
    def of(cls, texts: Sequence[str], thinning: int = 1) -> "Spelling":
        """Keeping one run in `thinning` saves memory, and still finds texts that are alike throughout."""
        return cls(np.empty(0, np.uint64), np.empty(0, np.int32), thinning).changed(np.empty(0, bool), texts)

    def changed(self, kept: np.ndarray, added: Sequence[str]) -> "Spelling":
        """The texts that the mask keeps, then new ones."""
        parts = []
        sizes = np.append(self.sizes[kept], np.zeros(len(added), np.int32))
        first = len(sizes) - len(added)
        places = (np.cumsum(kept) - 1).astype(np.uint64)
        for start in range(0, len(self.postings), 1 << 20):
            old = self.postings[start : start + (1 << 20)]
            old = old[kept[old & _LOW]]
            parts.append(old & ~_LOW | places[old & _LOW])

        def add(part: slice) -> None:
            new = _postings(added[part], self.thinning)
            sizes[first:][part] = np.bincount((new & _LOW).astype(np.int64), minlength=part.stop - part.start)
            parts.append(new + np.uint64(first + part.start))

        in_threads(add, len(added), _AT_ONCE, _AT_ONCE)
        postings = np.concatenate([self.postings[:0], *parts])
        postings.sort()
        return Spelling(postings, sizes, self.thinning)

    def without_common(self, most: int) -> "Spelling":
        """Less the features that more than `most` texts have, which are much of the memory and are seldom read."""
        sizes = np.diff(run_starts((self.postings >> 32).astype(np.uint32)), append=len(self.postings))
        return Spelling(self.postings[np.repeat(sizes <= most, sizes)], self.sizes, self.thinning)

    def nearest(
        self,
        texts: Sequence[str],
        count: int,
        *,
        reach: int = 2048,
        spans: Spans | None = None,
        alive: np.ndarray | None = None,
    ) -> np.ndarray:
        """As `Neighbours.nearest`. A query reads `reach` postings at most, so common features cost nothing."""
        low, high = spans or (np.zeros(len(texts), dtype=np.int64), np.full(len(texts), len(self.sizes)))
        found = np.full((len(texts), min(count, len(self.sizes))), -1)

        def search(part: slice) -> None:
            asking, members, weights = self._shared(texts[part], low[part], high[part], reach)
            if alive is not None:
                asking, members, weights = (each[alive[members]] for each in (asking, members, weights))
            # Sorting numbers that hold three fields is several times quicker than an argsort.
            keys = np.sort(asking << 52 | members << 20 | weights)
            starts = run_starts(keys >> 20)
            asking = keys[starts] >> 52
            members = keys[starts] >> 20 & 0xFFFFFFFF
            likeness = np.add.reduceat(keys & 0xFFFFF, starts) / np.sqrt(self.sizes[members])
            keys = np.sort(asking << 52 | (0xFFFFF - likeness.astype(np.int64)).clip(0) << 32 | members)
            places = ranks(keys >> 52)
            keys, places = keys[places < count], places[places < count]
            found[part.start + (keys >> 52), places] = keys & 0xFFFFFFFF

        in_threads(search, len(texts), _WORTH_A_THREAD, _AT_ONCE)
        return found

    def _shared(self, texts: Sequence[str], low: np.ndarray, high: np.ndarray, reach: int) -> tuple[np.ndarray, ...]:
        """For each rare feature that a query shares with a text: the query, the text, and the feature's IDF squared."""
        features = _postings(texts, self.thinning)
        asking = (features & _LOW).astype(np.int64)
        first, last = (features & ~_LOW | edge[asking].astype(np.uint64) for edge in (low, high))
        starts = _places(self.postings, first, np.zeros_like(asking), len(self.postings))
        ends = _places(self.postings, last, starts, reach + 1)
        if self._check:  # a binary search is right if the two values that it ends between are
            edges = np.concatenate([starts, ends])
            self._check(edges - 1, edges + 1)
        order = np.flatnonzero((ends > starts) & (ends - starts <= reach))
        order = order[np.argsort(asking[order] << 32 | (ends - starts)[order], kind="stable")]
        asking, starts, lengths = asking[order], starts[order], (ends - starts)[order]
        spent = np.cumsum(lengths)
        lengths[spent - (spent - lengths)[np.arange(len(asking)) - ranks(asking)] > reach] = 0
        weights = (16 * np.log1p((high - low)[asking] / np.maximum(lengths, 1)) ** 2).astype(np.int64)
        if self._check:
            self._check(starts, starts + lengths)
        members = (self.postings[ranges(starts, lengths)] & _LOW).astype(np.int64)
        return np.repeat(asking, lengths), members, np.repeat(weights, lengths)
