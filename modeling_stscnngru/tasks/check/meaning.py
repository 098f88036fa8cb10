"""The faults that need the scorer. Whatever depends on its weights is in `limits.json`.

`python -m benchmarks.check --fit` writes that file. For each reason it holds a weight for each of the `SIGNS`, and the
weighted sum over which an entry is suspect.
"""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...catalogues.entry import Entry
from ...engines.numpy_engine import unit
from ...engines.runner import Runner
from ...languages import FIRST_LANGUAGES
from ...model.marks import GUESSED, KIND, PIECE, UNKNOWN
from ...model.settings import BINS, SAME
from ...model.tokens import Tokens
from ...scoring.results import EMPTY, UNREADABLE, Scores
from ...scoring.scorer import Scorer
from .edits import SENTENCE_WORDS, Edit, edits, length_ratio
from .language import spoken, stated_code
from .markup import Message, Pair
from .rules import Faults, is_copy
from .terms import is_name, names_agree

LIMITS = Path(__file__).with_name("limits.json")
SIGNS = (
    *("score", "same", "cosine"),  # `same` as log odds
    *("words", "length"),  # the log of the source's words; how far the translation's length is from usual
    *("name", "ending"),  # only one side is a name in CLDR, or ends in punctuation
    *("unknown", "well read"),  # the share of the translation's tokens that are guessed at; its language is a first one
    *("score gained", "same gained", "cosine gained"),  # by an edit
    *("new word", "old word"),  # the translation's nearest word to the one that an edit puts in, and takes out
)
GAIN = SIGNS.index("score gained")
_CHUNK = 8192


class Question(NamedTuple):
    """Whether an entry has one fault."""

    entry: int
    kind: str
    """A key of `limits.json`: "label", "sentence", "opposite label" or an edit's reason."""
    detail: str
    signs: np.ndarray


class Sides(NamedTuple):
    """Each reads its side in the language that the file states."""

    source: Runner
    target: Runner


@dataclass
class Meanings:
    scores: np.ndarray
    faults: list[Faults]
    unreadable: int
    questions: list[Question]
    """Those that the scorer must answer."""


def measure(scorer: Scorer, entries: Sequence[Entry], pairs: Sequence[Pair]) -> Meanings:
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
        signs, flags = _signs(sides, [(pairs[i][0].text, pairs[i][1].text) for i in rows])
        result.scores[rows] = signs[:, 0]
        flags |= UNREADABLE * np.array([not languages[i].is_read for i in rows])
        result.unreadable += int(np.count_nonzero(flags & UNREADABLE))
        unknown = _unknown(sides.target, [pairs[i][1].text for i in rows])
        plain = {}
        for i, own, flag in zip(rows, signs, flags, strict=True):
            source, target = pairs[i]
            initial = len(source.text) == 1 and source.text.isascii()  # such as a calendar's "T"
            if not source.words or initial or is_copy(source, target):
                continue
            if languages[i].fault:
                result.faults[i]["language"] = languages[i].fault
            elif (agree := names_agree(entries[i], source, target)) is False:
                result.faults[i]["meaning"] = "names another month, day, language or country"
            elif agree is None and not flag & (EMPTY | UNREADABLE):
                reading = unknown[i - start], languages[i].language in FIRST_LANGUAGES
                plain[i] = np.array([*own, *_shape(entries[i], source, target), *reading])
                kind = "sentence" if len(source.words) >= SENTENCE_WORDS else "label"
                unedited = np.pad(plain[i], (0, len(SIGNS) - GAIN))
                result.questions.append(Question(i, kind, "does not seem to mean the same", unedited))
        made = [(i, edit) for i in plain for edit in edits(entries[i], *pairs[i], languages[i].language)]
        measured = _signs(sides, [edit.texts for _, edit in made])
        nearness = _nearness(sides, [edit for _, edit in made])
        for (i, edit), edited, flag, near in zip(made, *measured, nearness, strict=True):
            if not flag & EMPTY:
                gained = edited - plain[i][:3] - [edit.doubt, 0, 0]
                short = edit.reason == "opposite" and len(pairs[i][0].words) < SENTENCE_WORDS
                kind = edit.reason + " label" * short
                result.questions.append(Question(i, kind, edit.detail, np.array([*plain[i], *gained, *near])))
    return result


def _shape(entry: Entry, source: Message, target: Message) -> list[float]:
    """The `SIGNS` that need no model."""
    ends = [unicodedata.category(side.text[-1:] or " ") == "Po" for side in (source, target)]
    named = is_name(source, entry.source_language) != is_name(target, entry.language)
    return [np.log(len(source.words)), abs(np.log(length_ratio(source, target))), named, ends[0] != ends[1]]


def _signs(sides: Sides, texts: Sequence[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    """The first three of the `SIGNS` for each pair, and its flags."""
    signs = np.zeros((len(texts), 3))
    if not texts:
        return signs, np.zeros(0, dtype=np.int64)
    read = [runner.read(side) for runner, side in zip(sides, zip(*texts, strict=True), strict=True)]
    flags = read[0][1] | read[1][1]
    if len(usable := np.flatnonzero(flags & (EMPTY | UNREADABLE) == 0)):
        engine = sides.source.engine
        tokens = Tokens.joined([read[0][0], read[1][0]])
        outputs = engine.probabilities(tokens, usable, usable + len(texts))
        odds = (outputs[:, SAME] + 1e-3) / (1.001 - outputs[:, SAME])
        cosines = np.vecdot(engine.embed(tokens.some(usable)), engine.embed(tokens.some(usable + len(texts))))
        signs[usable] = np.stack([Scores.expected(outputs[:, :BINS]), np.log(odds), cosines], 1)
    return signs, flags


def _unknown(runner: Runner, texts: list[str]) -> np.ndarray:
    """A low score says little of a translation whose words the model lacks."""
    tokens = runner.read(texts)[0]
    if tokens.marks is None:
        return np.zeros(len(texts))
    counts = np.append(0, np.cumsum(tokens.marks[:, KIND] & (GUESSED | PIECE | UNKNOWN) > 0))
    return (counts[tokens.starts + tokens.lengths] - counts[tokens.starts]) / tokens.lengths.clip(1)


def _nearness(sides: Sides, made: Sequence[Edit]) -> np.ndarray:
    """The signs "new word" and "old word". In a long sentence they show what its score hardly does."""

    def vectors(runner: Runner, texts: list[str]) -> np.ndarray:
        ids = runner.read(texts)[0].padded(np.arange(len(texts)), runner.settings.max_tokens)
        return runner.engine.word_vectors(ids)

    nearness = np.zeros((len(made), 2))
    swaps = [n for n, edit in enumerate(made) if edit.words[0]]
    for batch in (swaps[start : start + 256] for start in range(0, len(swaps), 256)):
        translations = unit(vectors(sides.target, [made[n].texts[1] for n in batch]))
        for column, side in enumerate((1, 0)):
            words = unit(vectors(sides.source, [made[n].words[side] for n in batch]).sum(1, keepdims=True))
            nearness[batch, column] = (translations @ words.mT).max((1, 2))
    return nearness


@cache
def _limits() -> dict[str, tuple[np.ndarray, float]]:
    stored = json.loads(LIMITS.read_text(encoding="utf-8"))
    return {kind: (np.array([row.get(sign, 0) for sign in SIGNS]), row["limit"]) for kind, row in stored.items()}


def compare(scorer: Scorer, entries: Sequence[Entry], pairs: Sequence[Pair], min_score: float | None) -> Meanings:
    """`min_score` replaces the limits for labels and sentences."""
    result = measure(scorer, entries, pairs)
    limits = _limits()
    for i, kind, detail, signs in result.questions:
        weights, limit = limits[kind]
        reason = "meaning" if kind in ("label", "sentence") else kind.removesuffix(" label")
        if reason == "meaning" and min_score is not None:
            result.faults[i] |= {reason: f"scores under {min_score:.1f}"} if signs[0] < min_score else {}
        elif weights @ signs > limit and (reason == "meaning" or signs[GAIN] > 0):
            result.faults[i].setdefault(reason, detail)
    return result
