"""Edits of one side of a pair. If the other side fits the edited text better, the edit names what went wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ...catalogues.entry import Entry
from ...catalogues.languages import base
from .markup import Message
from .negation import Negation
from .rules import frequencies, length

SENTENCE_WORDS = 4
"""A shorter source is a label."""
_MAX_WORDS = 60
"""In a longer text one word does not move the score."""
_USUAL_RATIO = 1.1
_SHORT = 0.85

_BOUND = re.compile(
    r"\b(?:(?:no|not(?: \w+)?) (?:more|less|fewer|greater|later|earlier|longer|shorter) than|not exceed"
    r"|at (?:most|least)|up to|maximum|minimum|only|until|unless)\b",
    re.IGNORECASE,
)
"""English limits, which each language may state with a negation or without: "no more than" is "at most"."""


class Edit(NamedTuple):
    reason: str
    detail: str
    texts: tuple[str, str]
    """The source and the translation, one of them edited."""
    doubt: float = 0.0
    """How much more than usual the score must gain."""
    signs: Mapping[str, float] = {}


def edits(entry: Entry, source: Message, target: Message, language: str) -> Iterator[Edit]:
    """`language` is the translation's."""
    nots = Negation.of_source(base(entry.source_language)), Negation.of(language)
    if base(entry.source_language) == "en" and len(source.words) <= _MAX_WORDS:
        yield from _opposites(source, target, nots)
    yield from _without_negation(source, target, nots)
    yield from _halves(source, target)


@cache
def _opposite_words() -> dict[str, list[str]]:
    found = defaultdict(list)
    for line in files(__package__).joinpath("opposites.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            first, second = line.split()
            found[first].append(second)
            found[second].append(first)
    return found


def _opposites(source: Message, target: Message, nots: tuple[Negation, Negation]) -> Iterator[Edit]:
    negated = nots[0].is_in(source.text), nots[1].is_in(target.text)
    denied = nots[0].count(source.text), nots[1].count(target.text)
    # "No" before a word is a negation, and "built-in" has no opposite.
    for found in re.finditer(r"(?i)(?<![\w-])(?!no \w)[a-z]+(?![\w-])", source.text):
        word = found[0].lower()
        for other in _opposite_words().get(word) or _without_prefix(word):
            shown = other.capitalize() if found[0].istitle() else other
            edited = source.text[: found.start()] + shown + source.text[found.end() :]
            signs = {
                "not for a prefix": negated == (False, True) and word.endswith(other),  # "invalid", "not valid"
                "prefix for a not": negated == (True, False) and other.endswith(word),
                "prefix beside a not": all(negated) and other.endswith(word),
                "denials agree": abs(denied[0] - denied[1]) - abs(nots[0].count(edited) - denied[1]),
            }
            yield Edit("opposite", f'fits "{shown}" better than "{found[0]}"', (edited, target.text), signs=signs)


def _without_prefix(word: str) -> list[str]:
    """Programs coin words, such as "unstar", that no dictionary holds."""
    stem = re.sub("^(?:un|de|dis)", "", word)
    return [stem] if stem != word and word not in frequencies("en") and stem in frequencies("en") else []


def _without_negation(source: Message, target: Message, nots: tuple[Negation, Negation]) -> Iterator[Edit]:
    for side, one, other, own, theirs in (
        ("source", source, target, *nots),
        ("translation", target, source, *nots[::-1]),
    ):
        if own.is_in(_BOUND.sub("", one.text)) and not (theirs.count(other.text) or _BOUND.search(other.text)):
            affirmed = own.affirmed(one.text)
            texts = (affirmed, other.text) if one is source else (other.text, affirmed)
            # Long sentences are translated more freely.
            yield Edit("negation", f"only the {side} is negated", texts, len(one.words) / 50)


def length_ratio(source: Message, target: Message) -> float:
    """1 for a translation of the usual length."""
    return max(length(target), 1) / max(length(source), 1) / _USUAL_RATIO


def _halves(source: Message, target: Message) -> Iterator[Edit]:
    """Where one side is much shorter than the other, each end of the longer against it."""
    ratio = length_ratio(source, target)
    share = min(ratio, 1 / ratio)
    shorter = ratio < 1
    whole, part = (source, target) if shorter else (target, source)
    if share >= _SHORT or len(whole.words) < 2 * SENTENCE_WORDS or len(source.words) < SENTENCE_WORDS:
        return
    units, space = (whole.text.split(), " ") if 2 * whole.text.count(" ") > len(whole.words) else (list(whole.text), "")
    size = max(1, round(len(units) * share))
    # The nearer the lengths, the more the scores must show. Translators add words more freely than they drop them.
    doubt = 5 * (share - (0.62 if shorter else 0.45))
    detail = "part of the source is missing" if shorter else "says more than the source"
    for half in (units[:size], units[-size:]):
        texts = (space.join(half), part.text) if shorter else (part.text, space.join(half))
        yield Edit("incomplete", detail, texts, doubt)
