"""The faults that need the scorer. Whatever depends on its weights is in `limits.json`.

`python -m benchmarks.check --fit` writes that file. For each kind of question it holds a weight for each of the signs,
and the weighted sum over which an entry is suspect.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...catalogues.entry import Entry
from ...scoring.results import EMPTY, UNREADABLE
from ...scoring.scorer import Scorer
from .dictionary import Dictionary
from .edits import SENTENCE_WORDS, edits
from .language import spoken, stated_code
from .markup import Pair
from .rules import Faults, is_copy
from .signs import Sides, Signs, label_signs, shape_signs, swap_signs, words_of
from .terms import names_agree

LIMITS = Path(__file__).with_name("limits.json")
_CHUNK = 2048


class Suspicion(NamedTuple):
    """Whether an entry has one fault."""

    entry: int
    kind: str
    """A key of `limits.json`: "label", "sentence", "opposite label" or an edit's reason."""
    detail: str
    signs: Signs
    edited: str = ""
    """The source, as an edit leaves it."""


class _Asked(NamedTuple):
    """An entry that no rule has settled."""

    number: int
    entry: Entry
    pair: Pair
    language: str
    scored: Signs


@dataclass
class Meanings:
    scores: np.ndarray
    faults: list[Faults]
    unreadable: int
    questions: list[Suspicion]
    """Those that the scorer must answer."""


def measure(scorer: Scorer, dictionary: Dictionary, entries: Sequence[Entry], pairs: Sequence[Pair]) -> Meanings:
    """With only the faults that CLDR or the language settles."""
    result = Meanings(np.zeros(len(pairs)), [{} for _ in pairs], 0, [])
    languages = spoken(scorer, entries, pairs)
    sources = {stated_code(entry.source_language) for entry in entries}
    sides = Sides(
        scorer.runner.told(sources.pop() if len(sources) == 1 else ""),
        scorer.runner.told(stated_code(entries[0].language) if entries else ""),
    )
    for start in range(0, len(pairs), _CHUNK):
        rows = range(start, min(start + _CHUNK, len(pairs)))
        scored, flags = sides.scored([(pairs[i][0].text, pairs[i][1].text) for i in rows])
        result.scores[rows] = [each["score"] for each in scored]
        flags |= UNREADABLE * np.array([not languages[i].is_read for i in rows])
        result.unreadable += int(np.count_nonzero(flags & UNREADABLE))
        asked = []
        for i, own, flag in zip(rows, scored, flags, strict=True):
            source, target = pairs[i]
            initial = (
                len(source.text) == 1 and source.text.isascii() and len(target.text) <= 4
            )  # such as a calendar's "T"
            if not source.words or initial or is_copy(source, target):
                continue
            if languages[i].fault:
                result.faults[i]["language"] = languages[i].fault
            elif (agree := names_agree(entries[i], source, target)) is False:
                result.faults[i]["meaning"] = "names another month, day, language or country"
            elif agree is None and not flag & (EMPTY | UNREADABLE):
                asked.append(_Asked(i, entries[i], pairs[i], languages[i].language, own))
        result.questions += _questions(sides, dictionary, asked)
    return result


def _questions(sides: Sides, dictionary: Dictionary, asked: Sequence[_Asked]) -> Iterator[Suspicion]:
    sources = words_of(sides.source, [each.pair[0].text for each in asked])
    targets = words_of(sides.target, [each.pair[1].text for each in asked])
    labels = [n for n, each in enumerate(asked) if len(each.pair[0].words) < SENTENCE_WORDS]
    nearest = dict(zip(labels, dictionary.nearest([targets[n] for n in labels]), strict=True))
    plain = [each.scored | shape_signs(*each.pair, targets[n], each.language) for n, each in enumerate(asked)]
    for n, each in enumerate(asked):
        more = label_signs(each.entry, each.pair, (sources[n], targets[n]), nearest[n]) if n in nearest else {}
        yield Suspicion(each.number, "label" if more else "sentence", "does not seem to mean the same", plain[n] | more)

    made = [(n, edit) for n, each in enumerate(asked) for edit in edits(each.entry, *each.pair, each.language)]
    for start in range(0, len(made), _CHUNK):
        part = made[start : start + _CHUNK]
        scored, flags = sides.scored([edit.texts for _, edit in part])
        edited = words_of(sides.source, [edit.texts[0] for _, edit in part])
        for (n, edit), after, flag, words in zip(part, scored, flags, edited, strict=True):
            own = asked[n].scored
            if flag & EMPTY or after["score"] - edit.doubt <= own["score"]:
                continue
            signs = plain[n] | {f"{name} gained": after[name] - own[name] for name in own}
            signs["score gained"] -= edit.doubt
            kind = edit.reason
            if kind == "opposite":
                signs |= {**edit.signs, **swap_signs(sources[n], words, targets[n])}
                kind += " label" * (n in nearest)
            yield Suspicion(asked[n].number, kind, edit.detail, signs, edit.texts[0])


@cache
def _limits() -> dict[str, Signs]:
    return json.loads(LIMITS.read_text(encoding="utf-8"))


def compare(
    scorer: Scorer, dictionary: Dictionary, entries: Sequence[Entry], pairs: Sequence[Pair], min_score: float | None
) -> Meanings:
    """`min_score` replaces the limits for labels and sentences."""
    result = measure(scorer, dictionary, entries, pairs)
    for i, kind, detail, signs, _ in result.questions:
        weights = _limits()[kind]
        reason = "meaning" if kind in ("label", "sentence") else kind.removesuffix(" label")
        if reason == "meaning" and min_score is not None:
            result.faults[i] |= {reason: f"scores under {min_score:.1f}"} if signs["score"] < min_score else {}
        elif sum(weights[name] * value for name, value in signs.items()) > weights["limit"]:
            result.faults[i].setdefault(reason, detail)
    return result
