"""Which training rows hold a test item. The test set is held in memory, and the rows pass by."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ...errors import StsError
from ...scoring.inputs import Place
from ...scoring.scorer import Scorer
from ...text.passages import MAX_CHARS, Span, check_length
from ...text.runs import words_of
from .items import Items, all_words
from .meaning import Meaning
from .result import KINDS, Finding, Leak, Leaks
from .wording import CopyFinder

log = logging.getLogger(__name__)
_AT_ONCE = 1 << 17
"""Characters."""
_CONTEXT = 100


class Finder:
    def __init__(self, scorer: Scorer, tests: list[str], place: Place) -> None:
        for position, text in enumerate(tests):
            if len(text) > MAX_CHARS:
                check_length(text, place(position))
        self._items = items = Items(tests)
        self._place = place
        self._firsts = items.copies.members[items.copies.starts[:-1]]
        if not items.targets:
            raise StsError("the test set has no text to look for")
        if len(items.wordless):
            first = place(int(items.wordless[0]))
            log.warning("%d test items have no words and are not looked for, first at %s", len(items.wordless), first)
        words = all_words([target.text for target in items.targets])
        self._wordings = [CopyFinder(items, words, exact=exact) for exact in (True, False)]
        self._meaning = Meaning(scorer, items, self._wordings[0].own_bytes)

    def add(self, found: Leaks, texts: Iterable[str], place: Place, *, likely: bool) -> Iterator[None]:
        """Count further rows, and add what they hold. It pauses after each part. `likely` matches are leaks."""
        for part in _parts(texts, found.rows, place):
            for match, against in self._in(part):
                position = found.rows + match.row
                text, (start, end) = part[match.row], match.span
                shown = text[start:end], text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
                item = self._items.texts[against]
                same = item == self._items.texts[self._firsts[self._item(match)]]
                leak = Leak(
                    *(position, against, start, end, match.kind, match.score),
                    *(*shown, item),
                    *(match.target_span if same else (0, len(item))),
                    *(place(position), self._place(against)),
                )
                (found.leaks if match.sure or likely else found.likely).append(leak)
            found.rows += len(part)
            yield

    def _item(self, match: Finding) -> int:
        return self._items.targets[match.target].item

    def _in(self, texts: Sequence[str]) -> Iterator[tuple[Finding, int]]:
        """The best match of each row with each test item, whose `target_span` is now in the item, and its position."""
        words = words_of(texts)
        matches = [match for wording in self._wordings for match in wording.matches(texts, words)]
        matches += self._meaning.matches(texts)

        def pair(match: Finding) -> tuple[int, int]:
            return match.row, self._item(match)

        matches.sort(key=lambda m: (pair(m), not m.sure, KINDS.index(m.kind), m.target, -(m.score or 0)))
        copies = self._items.copies
        for (_, item), group in groupby(matches, pair):
            best, *others = group
            sections = {best.target_span: best.span}
            for other in others:
                if (
                    best.score is not None
                    and other.score is not None
                    and (other.target, other.sure) == (best.target, True)
                ):
                    sections.setdefault(other.target_span, other.span)
            shift = self._items.targets[best.target].start
            best = best._replace(span=_around(sections.values(), 0), target_span=_around(sections, shift))
            for position in copies.members[copies.starts[item] : copies.starts[item + 1]].tolist():
                yield best, position


def _around(spans: Iterable[Span], shift: int) -> Span:
    starts, ends = zip(*spans, strict=True)
    return min(starts) + shift, max(ends) + shift


def _parts(texts: Iterable[str], start: int, place: Place) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for position, text in enumerate(texts, start):
        if len(text) > MAX_CHARS:
            check_length(text, place(position))
        part.append(text)
        if (size := size + len(text) + 16) >= _AT_ONCE:
            yield part
            part = []
            size = 0
    if part:
        yield part
