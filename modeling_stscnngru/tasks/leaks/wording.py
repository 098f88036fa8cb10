"""Leaks that keep a test item's words. They need no model."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from ...ragged import ranges, run_starts
from ...text.overlap import Overlap, Side
from ...text.passages import FIELD, Span, size_of
from ...text.runs import Words
from .items import Items
from .result import Finding

_RUN = 4
_ENOUGH_RUNS = 10
"""Those of 13 words in a row."""
_PHRASE_WORDS, _PHRASE_BYTES = 6, 25
"""A shorter item may be a common phrase, so it counts only where it stands apart."""
_TERM_WORDS, _TERM_BYTES = 3, 10
"""A shorter one counts only as a whole field."""
_LIKELY_BYTES, _NUMBERS_BYTES, _EDITED_BYTES, _EXCERPT_BYTES = 70, 45, 100, 150
"""Of an item's own words, those that a row needs: to be looked at; with other numbers; with most of it; in any case."""
_MOST = 0.6
_REACH = 40
_FIELD_STARTS, _FIELD_ENDS = re.compile(rf"(?:\A|{FIELD})\W*\Z"), re.compile(rf"\W*(?:\Z|{FIELD})")
_OPENS = re.compile(r"""(?:\A|[\n\t.!?:"“„«(\[\]>)|*#。！？：「؟।]|\s['‘-])\W*\Z""")
_CLOSES = re.compile(r"""\s*(?:\Z|[\n\t!?"”“»()\[\]<|*#。！？：」؟।\u2063]|[.:'’](?!\w))""")


class CopyFinder:
    """With `exact`, whole and edited copies. Without, numbers and symbols are left out, and all the rest must agree."""

    def __init__(self, items: Items, words: Words, *, exact: bool) -> None:
        """`words` are those of the targets."""
        self._targets = items.targets
        self._exact = exact
        has_numbers = np.bincount(words.owners, words.exact, len(items.targets)) > 0
        self._words = words = words if exact else words.some(~words.exact)
        self._bounds = words.owners.searchsorted(np.arange(len(items.targets) + 1))
        self._lengths = lengths = np.diff(self._bounds)
        hashes, firsts = words.runs(_RUN)
        owners = words.owners[firsts]
        shared = items.sharing(hashes, np.array([target.item for target in items.targets])[owners]) > 0
        self._own = np.ones(len(words.hashes), dtype=bool)
        for offset in range(_RUN):
            self._own[firsts[shared] + offset] = False
        self._word_bytes = np.array([size_of(" ".join(each.text.split())) for each in items.targets]) / lengths.clip(1)
        self.own_bytes = np.bincount(words.owners, self._own, len(lengths)) * self._word_bytes
        """For each target, how much it says that is no boilerplate."""

        wanted = exact | (has_numbers & (self.own_bytes >= _NUMBERS_BYTES / 2))
        counts = np.bincount(owners[~shared], minlength=len(lengths))
        self._tables = {_RUN: (hashes[~shared & wanted[owners]], firsts[~shared & wanted[owners]])}
        # A target with no run of its own is looked up by more of its words. Powers of two keep the sizes few.
        rest = np.flatnonzero((counts == 0) & (lengths > 0) & wanted)
        sizes = np.where(lengths < 2 * _RUN, lengths, 2 ** np.log2(lengths.clip(1, 8 * _RUN)).astype(int))
        for size in np.unique(sizes[rest]).tolist():
            starts = self._bounds[rest[sizes[rest] == size]]
            found = words.some(ranges(starts, np.full(len(starts), size))).runs(size)[0], starts
            had = self._tables.get(size, (found[0][:0], starts[:0]))
            self._tables[size] = np.append(had[0], found[0]), np.append(had[1], found[1])
        for size, (hashes, firsts) in self._tables.items():
            order = np.argsort(hashes)
            self._tables[size] = hashes[order], firsts[order]
        self._needed = counts.clip(1)
        if exact:
            self._needed = np.where(self.own_bytes < _LIKELY_BYTES, self._needed, (counts // 3).clip(1, _ENOUGH_RUNS))

    def matches(self, texts: Sequence[str], words: Words) -> Iterator[Finding]:
        words = words if self._exact else words.some(~words.exact)
        for target, first, after in self._candidates(words):
            row = words.owners.item(first)
            own = slice(*self._bounds[target : target + 2])
            ours, theirs = self._words.some(own), words.some(slice(first, after))
            if found := self._whole(target, ours, texts[row], theirs):
                yield Finding(row, found[0], target, (0, len(self._targets[target].text)), *found[1:])
            elif self._exact and self.own_bytes[target] >= _LIKELY_BYTES:
                sides = Side(self._targets[target].text, ours), Side(texts[row], theirs)
                Overlap(*sides)
                size = (sides[0].copied & self._own[own]).sum() * self._word_bytes[target]
                if size >= _LIKELY_BYTES:
                    sure = size >= min(max(_EDITED_BYTES, _MOST * self.own_bytes[target]), _EXCERPT_BYTES)
                    yield Finding(row, sides[1].copied_span, target, sides[0].copied_span, "edited", bool(sure))

    def _candidates(self, words: Words) -> Iterator[tuple[int, int, int]]:
        """Each target, with a range of one row's words that holds enough of its runs."""
        hits = [np.zeros((2, 0), np.int64)]
        for size, (table, places) in self._tables.items():
            hashes, firsts = words.runs(size)
            if len(table):
                lows = table.searchsorted(hashes)
                met = np.flatnonzero(table.take(lows, mode="clip") == hashes)
                counts = table.searchsorted(hashes[met], "right") - lows[met]
                hits.append(np.stack([np.repeat(firsts[met], counts), places[ranges(lows[met], counts)]]))
        here, there = np.concatenate(hits, 1)
        order = np.lexsort((here, self._words.owners[there]))
        here, there = here[order], there[order]
        targets, rows = self._words.owners[there], words.owners[here]
        apart = (np.diff(targets) != 0) | (np.diff(rows) != 0) | (np.diff(here) > self._lengths[targets[1:]])
        starts = run_starts(np.cumsum(np.append(0, apart))[: len(here)])
        counts = np.diff(starts, append=len(here))
        for start, count in np.stack([starts, counts], 1)[counts >= self._needed[targets[starts]]].tolist():
            target = targets.item(start)
            begins = here[start : start + count] - there[start : start + count] + self._bounds[target]
            low, high = words.owners.searchsorted([rows[start], rows[start] + 1])
            yield target, max(begins.min(), low), min(begins.max() + self._lengths[target], high)

    def _whole(self, target: int, ours: Words, text: str, theirs: Words) -> tuple[Span, str, bool] | None:
        """The first place where all of the target's words stand in a row, and count."""
        item = self._targets[target].text
        count = len(ours.hashes)
        size = self._word_bytes[target] * count
        head = item[: ours.starts[0]].lstrip()
        tail = item[ours.ends[-1] :].rstrip()
        wanted, among = ours.hashes.tobytes(), theirs.hashes.tobytes()
        at = -1
        while (at := among.find(wanted, at + 1)) >= 0:
            start, end = theirs.starts.item(at // 8), theirs.ends.item(at // 8 + count - 1)
            span = (
                start - _agreeing(head[::-1], text[max(start - len(head), 0) : start][::-1]),
                end + _agreeing(tail, text[end : end + len(tail)]),
            )
            if not self._exact:
                return span, "numbers", bool(self.own_bytes[target] >= _NUMBERS_BYTES)
            reach = max(start - _REACH, 0)
            if _FIELD_STARTS.search(text, reach, start) and _FIELD_ENDS.match(text, end):
                return span, "verbatim", True
            opens = _OPENS.search(text, reach, start) or (text[start].isupper() and text[end : end + 1] == "?")
            apart = count >= _TERM_WORDS and size >= _TERM_BYTES and opens and _CLOSES.match(text, end)
            if apart or (count >= _PHRASE_WORDS and size >= _PHRASE_BYTES):
                return span, "embedded", True
        return None


def _agreeing(ours: str, theirs: str) -> int:
    """For how many characters, from the start."""
    return sum(takewhile(bool, map(str.__eq__, ours, theirs)))
