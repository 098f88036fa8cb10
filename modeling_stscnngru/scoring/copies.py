"""Whether two documents are copies: nearly all of each is in the other, and what differs states no fact."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np

from ..engines.runner import Runner
from ..model.marks import GUESSED, KIND, PIECE, UNKNOWN
from ..model.settings import SAME
from ..model.tokens import UNKNOWN_ID
from ..text.overlap import Difference, Overlap, within_slips
from .results import SURE

NEARLY_ALL = 0.9
MOST = 0.7
"""Shares of a text's words."""
_ADDED_WORDS, _ADDED_SHARE = 40, 0.2
"""A short document may gain this much at its ends, though that is over a tenth of it."""
_CARELESS = 2
"""With this many sure typing errors, one more in a name is taken for another."""
_CHANCE = 1e-3
_REWORDED = 4
_CONTEXT = 3
"""The most words that one harmless edit changes, and the words on each side with which the scorer reads it."""
_GARBLED = 24
"""Words in a row among which typing errors may leave no three intact."""
_UNIT_LETTERS = 4
_WITH_UNIT = re.compile(r"(\d+)[^\W\d]+")
_DOUBLED = re.compile(r"(.)(?=\1)")
_NOT_WORD = re.compile(r"[\W_]+")


def are_copies(runner: Runner, overlap: Overlap) -> bool:
    if min(overlap.coverage) < MOST:
        return False
    a, b = overlap.sides
    credits = a.credits(), b.credits()
    for side, credit in zip(overlap.sides, credits, strict=True):
        allowed = max((1 - NEARLY_ALL) * len(side), min(_ADDED_WORDS, _ADDED_SHARE * len(side)))
        if (~side.copied & ~credit).sum() > allowed:
            return False
    for (i, j, length), (_, then, _) in pairwise(overlap.blocks):
        moved = then < j + length or b.copied[j + length : then].any()
        if moved and not a.breaks(i + length - _REWORDED, i + length + _REWORDED):  # two entries changed places
            return False

    slips = [Difference(range(i, i + 1), range(j, j + 1)) for i, j in overlap.slips]
    edits: list[Difference] = []
    for difference in (part for whole in overlap.differences() for part in _without_addition(overlap, whole)):
        own = [[at for at in words if not credit[at]] for words, credit in zip(difference, credits, strict=True)]
        if not any(own) or _is_addition(overlap, difference, own):
            continue
        difference = Difference(
            *(
                range(words[0], words[-1] + 1) if words else whole[:0]
                for words, whole in zip(own, difference, strict=True)
            )
        )
        x, y = (spelling.lower() for spelling in _spellings(overlap, difference))
        if _differ_in_facts(overlap, difference):
            return False
        if x != y:
            (slips if _is_mistyped(overlap, difference) else edits).append(difference)
    if (doubted := _doubted(runner, overlap, slips)) is None:
        return False
    return _are_harmless(runner, overlap, edits + doubted)


def _pieces(overlap: Overlap, difference: Difference) -> list[str]:
    pieces = (side.piece(words.start, words.stop) for side, words in zip(overlap.sides, difference, strict=True))
    return [unicodedata.normalize("NFKC", piece) for piece in pieces]


def _spellings(overlap: Overlap, difference: Difference) -> list[str]:
    return [_NOT_WORD.sub("", piece) for piece in _pieces(overlap, difference)]


def _is_mistyped(overlap: Overlap, difference: Difference) -> bool:
    """By no more than a slip for each word."""
    words = max(map(len, difference))
    x, y = (spelling.lower() for spelling in _spellings(overlap, difference))
    return words <= _GARBLED and max(len(x), len(y)) <= 10 * _GARBLED and within_slips(x, y, words)


def _without_addition(overlap: Overlap, difference: Difference) -> list[Difference]:
    """Typing errors in a text's first or last words run into what the other adds there. This parts the two."""
    longer = int(len(difference.second) > len(difference.first))
    words, own = difference[longer], difference[1 - longer]
    at_start = words.start == own.start == 0
    if own and (at_start or (words.stop, own.stop) == (len(overlap.sides[longer]), len(overlap.sides[1 - longer]))):
        for count in (len(own), len(own) - 1, len(own) + 1):
            cut = len(words) - count if at_start else count
            inner, outer = (words[cut:], words[:cut]) if at_start else (words[:cut], words[cut:])
            parts = [Difference(*pair[:: 1 - 2 * longer]) for pair in ((inner, own), (outer, own[:0]))]
            if outer and _is_mistyped(overlap, parts[0]) and _is_addition(overlap, parts[1], list(map(list, parts[1]))):
                return parts
    return [difference]


def _differ_in_facts(overlap: Overlap, difference: Difference) -> bool:
    """In a number, a code or a symbol, or in a numeral such as 五. The letters after a number are its unit."""
    facts = []
    for side, words in zip(overlap.sides, difference, strict=True):
        exact = (side.piece(at, at + 1).lower() for at in words if side.words.exact[at])
        facts.append([found[1] if (found := _WITH_UNIT.fullmatch(word)) else word for word in exact])
    x, y = ([each for each in piece if each.isnumeric()] for piece in _pieces(overlap, difference))
    return facts[0] != facts[1] or bool(x and y and set(x) != set(y))


def _is_addition(overlap: Overlap, difference: Difference, own: list[list[int]]) -> bool:
    """One text has whole sentences more, at its start or its end, with no sum of money in them."""
    if all(own):
        return False
    side, words = (overlap.sides[0], difference.first) if own[0] else (overlap.sides[1], difference.second)
    if any(unicodedata.category(each) == "Sc" for each in side.piece(words.start, words.stop)):
        return False
    if words.start == 0:
        return side.breaks(words.stop - 1, words.stop + 1) or not side.piece(words.stop, words.stop + 1)[:1].islower()
    return words.stop == len(side) and (
        side.breaks(words.start - 1, words.start + 1) or side.piece(words.start, words.start + 1)[0].isupper()
    )


def _doubted(runner: Runner, overlap: Overlap, slips: list[Difference]) -> list[Difference] | None:
    """The slips that may be other words, and not typing errors. None if one may be another name or unit.

    The more sure typing errors a text has, the likelier its other slips are to be such errors too.
    """
    if not slips:
        return []
    spelt = [tuple(_spellings(overlap, slip)) for slip in slips]
    counts = Counter(spelt)
    a, b = (side.text for side in overlap.sides)
    names = {pair for pair in counts if all(word[:1].isupper() and f" {word.lower()} " not in a for word in pair)}
    signs = _signs(runner, overlap, dict(zip(spelt, slips, strict=True)))
    errors = sum(sign / (1 + (pair in names)) for pair, sign in signs.items())
    rate = len(slips) / len(overlap.sides[0])
    doubted = []
    for slip, (x, y) in zip(slips, spelt, strict=True):
        sure = signs.get((x, y)) == 1
        others = errors - signs.get((x, y), 0) / (1 + ((x, y) in names))
        by_chance = counts[x, y] == 1 or rate ** counts[x, y] >= _CHANCE
        after_number = overlap.sides[0].words.exact[max(slip.first.start - 1, 0)]
        if any(map(str.isnumeric, x + y)) or (after_number and max(len(x), len(y)) <= _UNIT_LETTERS):
            if others < _CARELESS:
                return None
        elif (x, y) in names:
            swapped = counts[x, y] == 1 and sorted(x) == sorted(y)
            elsewhere = any(re.search(rf"\b{word}\b", text) for word, text in ((x, b), (y, a)) if word in text)
            if not (swapped or elsewhere or (by_chance and others >= (1 if sure else _CARELESS))):
                return None
        elif not sure and others < (1 if (x, y) in signs else _CARELESS):
            doubted.append(slip)
    return doubted


def _signs(runner: Runner, overlap: Overlap, slips: dict[tuple[str, ...], Difference]) -> dict[tuple[str, ...], float]:
    """For the spellings that are one slip apart, how far each pair is a sign of carelessness, from 0 to 1."""
    pairs = [(x, y) for x, y in slips if within_slips(x.lower(), y.lower(), 1)]
    tokens = runner.tokenize([word for pair in pairs for word in pair])
    both = np.arange(2 * len(pairs))
    ids = tokens.padded(both)
    odd = ids == UNKNOWN_ID
    if tokens.marks is not None:
        odd = tokens.padded(both, values=tokens.marks)[..., KIND] & (GUESSED | PIECE | UNKNOWN) > 0
    unknown = odd.any(1).reshape(-1, 2).sum(1)
    read_alike = (ids[::2] == ids[1::2]).all(1)
    signs: dict[tuple[str, ...], float] = {}
    for at, (x, y) in enumerate(pairs):
        if unknown[at] == 1 or (read_alike[at] and x.islower()) or _is_fumble(overlap, slips[x, y]):
            signs[x, y] = 1
        elif unknown[at] or not (x and y):
            signs[x, y] = 0.5
        else:  # two real words. In Chinese, any two characters are one slip apart
            signs[x, y] = 0.25 * (len(x + y) > 2)
    return signs


def _is_fumble(overlap: Overlap, slip: Difference) -> bool:
    """A character is doubled, or two are swapped: hardly ever meant."""
    x, y = _spellings(overlap, Difference(*(range(words.start - 1, words.stop + 1) for words in slip)))
    return sorted(x) == sorted(y) or _DOUBLED.sub("", x.lower()) == _DOUBLED.sub("", y.lower())


def _are_harmless(runner: Runner, overlap: Overlap, edits: list[Difference]) -> bool:
    """A few words may be reworded, if none is a name and the scorer is sure that the meaning stays."""
    texts = []
    for edit in edits:
        for side, words in zip(overlap.sides, edit, strict=True):
            if len(words) > _REWORDED or any(side.piece(at, at + 1)[0].isupper() for at in words):
                return False
            texts.append(side.piece(words.start - _CONTEXT, words.stop + _CONTEXT))
    if not texts:
        return True
    firsts = np.arange(0, len(texts), 2)
    outputs = runner.engine.probabilities(runner.read(texts)[0], firsts, firsts + 1)
    return bool((outputs[:, SAME] >= SURE).all())
