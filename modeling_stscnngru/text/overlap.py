"""Which words of two texts are copied from each other, in any order and through typing errors, and which differ."""

import re
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from .passages import Span
from .runs import Words, words_of

_RUN = 3
_SOLID = 8
"""A shorter shared stretch is chance, unless it carries on from the last one."""
_DOUBLED = 2
_EDGE_CHARS = 500
_PIECE = re.compile(r"(?:[^\n.!?。]|\.(?=\S)|(?<=\b[A-Z])\.)+")
_BREAK = re.compile(r"[\n.!?。！？؟|—]| [-–] ")
_CREDIT = re.compile(
    r"\W*(?:(?:By|BY|Von|Por|Par|Di|Door)\W+[A-ZÀ-Þ]|(?i:"
    r"(?:this (?:article|story|post|piece) (?:was |is )?|(?:originally|first|last|additional) )*"
    r"(?:(?:re)?(?:posted|published|printed)|appeared|updated|syndicated|(?:written|edited|reporting|editing) by"
    r"|(?:source|author|photo|credit|via|tags|quelle|fuente|автор|источник|来源|作者)s?\s*[:：]|copyright\W+(?:c\W+)?\d"
    r"|subscribe|sign up|share (?:this|on)|follow us|(?:read|click) (?:more|here|next)|advertisement|filed under"
    r"|thanks? (?:you )?for reading)))"
)
_MARKS = re.compile(r"©|\((?:reuters|ap|afp|dpa|efe)\)|all rights reserved|staff (?:writer|reporter)|our newsletter")
"""How a byline or a footer starts, and what else shows one."""


class Side:
    """One of the two texts. Positions count its words."""

    def __init__(self, text: str, words: Words | None = None) -> None:
        """`words` are some of the text's, if not all of them count."""
        self.text = text
        self.words = words or words_of([text])
        self.runs = self.words.runs(_RUN)[0]
        self.copied = np.zeros(len(self), dtype=bool)
        self._starts, self._ends = self.words.starts.data, self.words.ends.data  # which give plain integers quickly

    def __len__(self) -> int:
        return len(self.words.hashes)

    def span(self, first: int, after: int) -> Span:
        """In characters."""
        if not 0 <= first < after <= len(self._starts):
            first = max(first, 0)
            after = min(after, len(self._starts))
        return (self._starts[first], self._ends[after - 1]) if first < after else (0, 0)

    @property
    def copied_span(self) -> Span:
        words = np.flatnonzero(self.copied)
        return self.span(words[0], words[-1] + 1) if len(words) else (0, 0)

    def piece(self, first: int, after: int) -> str:
        start, end = self.span(first, after)
        return self.text[start:end]

    def breaks(self, first: int, after: int) -> bool:
        """Whether a sentence or a line ends among these words."""
        return first < 0 or after > len(self) or bool(_BREAK.search(self.piece(first, after)))

    def credits(self) -> np.ndarray:
        """The words that are not copied, and stand in a byline or a footer."""
        found = np.zeros(len(self), dtype=bool)
        reach = min(_EDGE_CHARS, len(self.text) // 4)
        for start, end in ((0, reach), (len(self.text) - reach, len(self.text))):
            if not self.copied[slice(*self.words.starts.searchsorted((start, end)))].all():
                for piece in _PIECE.finditer(self.text, start, end):
                    if _CREDIT.match(piece[0]) or _MARKS.search(piece[0].lower()):
                        found[slice(*self.words.starts.searchsorted(piece.span()))] = True
        return found & ~self.copied


class Difference(NamedTuple):
    """Words of the first text, and those that the second has in their place. Either range may be empty."""

    first: range
    second: range


def within_slips(x: str, y: str, most: int) -> bool:
    """A slip is a character added, left out or wrong, or two that are swapped."""
    if abs(len(x) - len(y)) > most:
        return False
    if most == 1:  # the usual case, without the table
        at = next((i for i, (p, q) in enumerate(zip(x, y, strict=False)) if p != q), min(len(x), len(y)))
        x, y = x[at:], y[at:]
        return x[1:] in (y[1:], y) or x == y[1:] or (x[:2] == y[1::-1] and x[2:] == y[2:])
    before = above = list(range(len(y) + 1))
    for i, p in enumerate(x):
        row = [i + 1]
        for j, q in enumerate(y):
            swapped = before[j - 1] + 1 if i and j and p == y[j - 1] and q == x[i - 1] else most + 1
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (p != q), swapped))
        before, above = above, row
    return above[-1] <= most


def rough_coverage(a: Side, b: Side) -> tuple[float, float]:
    """The share of each text's words that stand in a run that the other has. It costs much less than an `Overlap`."""

    def share(ours: np.ndarray, theirs: np.ndarray) -> float:
        if not (len(ours) and len(theirs)):
            return 0
        theirs = np.sort(theirs)
        found = theirs.take(theirs.searchsorted(ours), mode="clip") == ours
        covered = np.zeros(len(ours) + _RUN - 1, dtype=bool)
        for offset in range(_RUN):
            covered[offset : offset + len(ours)] |= found
        return np.count_nonzero(covered) / len(covered)

    return share(a.runs, b.runs), share(b.runs, a.runs)


class Overlap:
    def __init__(self, a: Side, b: Side) -> None:
        """Marks the words of both that are `copied`."""
        self.sides = a, b
        self._hashes = a.words.hashes.tolist(), b.words.hashes.tolist()
        self.slips: list[tuple[int, int]] = []
        """Pairs of words that are one typing error apart. They count as copied."""
        self.blocks: list[tuple[int, int, int]] = []
        """Each copied stretch: where it starts in either text, and its length. In the first text's order."""
        self._tile()
        for i, j, length in self.blocks:
            a.copied[i : i + length] = b.copied[j : j + length] = True

    @property
    def coverage(self) -> tuple[float, float]:
        """The share of each text's words that the other has."""
        first, second = (int(np.count_nonzero(side.copied)) / max(len(side), 1) for side in self.sides)
        return first, second

    def differences(self) -> list[Difference]:
        """What stands before the first block of each text, then after each block, if either text has anything there."""
        a, b = self.sides
        ends = [(0, 0), *((i + length, j + length) for i, j, length in self.blocks)]
        stops = [np.append(np.flatnonzero(side.copied), len(side)) for side in (a, b)]
        found = (
            Difference(*(range(at, int(stop[stop.searchsorted(at)])) for at, stop in zip(end, stops, strict=True)))
            for end in ends
        )
        return [each for each in found if each.first or each.second]

    def _tile(self) -> None:
        """Follow both texts word by word. Where they part, go on from the next run of words that both have."""
        a, b = self.sides
        order = np.argsort(b.runs, kind="stable")
        theirs = b.runs[order]
        lows, highs = theirs.searchsorted(a.runs), theirs.searchsorted(a.runs, "right")
        places = order.tolist()
        i = j = 0

        def place(at: int) -> int:
            """The next in the second text that has this run, or else the first."""
            low, high = lows.item(at), highs.item(at)
            nearest = bisect_left(places, j, low, high)
            return places[nearest if nearest < high else low]

        shared = np.flatnonzero(highs > lows).tolist()
        for rank, at in enumerate(shared):
            if at < i:
                continue
            there = place(at)
            shift = min(abs(there - j - at + i), _SOLID)
            soon = (later for later in shared[rank + 1 : rank + _SOLID] if later - at <= 2 * _SOLID)
            if shift > 1 and any(abs(place(later) - j - later + i) < shift for later in soon):
                continue  # a phrase that recurs, where the texts go on together
            slips: list[tuple[int, int]] = []
            back = self._follow(at - 1, there - 1, -1, min(at - i, there - j if there >= j else there), slips)
            on = self._follow(at, there, 1, min(len(a) - at, len(b) - there), slips)
            if there - back < j <= there - back + _DOUBLED and j < there + on:
                back = there - j  # the first text has a word twice, and the second's is taken
            start = at - back, there - back
            carries_on = start[0] - i <= _SOLID and 0 <= start[1] - j <= _SOLID
            if back + on >= _SOLID or carries_on:
                self.blocks.append((*start, back + on))
                self.slips += slips
                i, j = at + on, there + on

    def _follow(self, i: int, j: int, step: int, most: int, slips: list[tuple[int, int]]) -> int:
        """For how many words the texts agree from here."""
        a, b = self.sides
        ours, theirs = self._hashes
        for count in range(most):
            if ours[i] != theirs[j]:
                x, y = a.piece(i, i + 1).lower(), b.piece(j, j + 1).lower()
                if len(x) + len(y) < 4 or not (x + y).isalpha() or not within_slips(x, y, 1):
                    return count
                slips.append((i, j))
            i += step
            j += step
        return most
