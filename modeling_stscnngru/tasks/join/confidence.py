"""How likely each pair is a match: first by the pair alone, then beside the other pairs of its two rows.

Both steps are sums of terms in log odds, each signed so that it speaks for a match.
`python -m benchmarks.join --fit` writes their weights.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...ragged import ranks, run_starts
from ...scoring.results import SURE
from . import columns
from .candidates import JoinTable, Pairs
from .wording import WordEvidence, Wording, swapped

WEIGHTS = Path(__file__).with_name("weights.json")
Terms = dict[str, np.ndarray]
Weights = Mapping[str, Mapping[str, list[float]]]
"""For each step and term, its weight in tables that share no spelling, and in those that do."""
_EQUAL = 7.0
"""The log odds of a pair whose main cells are equal. The public sets have too few such pairs to fit it."""
_DOUBTFUL = 0.0
"""Those of a pair for a person to settle."""
_SMALL_TABLE = 100
_NO_TEXT = -3.0
"""The log odds of a pair whose main cell is empty."""


class Judged(NamedTuple):
    confidence: np.ndarray
    agreements: np.ndarray
    """(pairs, columns), from 0 to 1, and NaN where a cell is empty."""


@cache
def fitted() -> Weights:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))


def judge(left: JoinTable, right: JoinTable, pairs: Pairs, weights: Weights) -> Judged:
    if not len(pairs.left):
        return Judged(pairs.score, pairs.scores)
    main = columns.main_column(right.columns)
    cells = list(zip(left.columns, right.columns, strict=True))
    kinds = [columns.kind_of(*each) for each in cells]
    agreements = np.stack(
        [columns.agreement(kind, *cells[n], *pairs[:2], pairs.scores[:, n]) for n, kind in enumerate(kinds)], 1
    )
    strength, spelt = _strength(*cells[main], pairs, main, weights["pair"])
    as_text = np.isnan(agreements[:, main]) | (kinds[main] == "text")
    partly = (agreements[:, main] > 0) & (kinds[main] != "number")
    strength = np.select([as_text, agreements[:, main] > 0.92, partly], [strength, _EQUAL, _DOUBTFUL], -_EQUAL)
    empty = columns.gaps(left.columns[main])[pairs.left] | columns.gaps(right.columns[main])[pairs.right]
    strength[empty | np.isnan(pairs.scores[:, main])] = _NO_TEXT
    added = np.zeros_like(strength)
    if others := [place for place in range(len(cells)) if place != main]:
        common = np.stack([columns.commonness(right.columns[place])[pairs.right] for place in others], 1)
        added = columns.learnt_evidence(agreements[:, others], common, lambda more: shares(pairs.left, strength + more))
    odds = weighed(rival_terms(pairs, strength + added), spelt, weights["rivals"])
    for pair in np.flatnonzero((odds > 0) & (pairs.same < SURE) & as_text & ~empty).tolist():
        if _look_alike(*cells[main], pairs, pair):
            odds[pair] = -np.logaddexp(-odds[pair], -_DOUBTFUL - added[pair])
    return Judged(1 / (1 + np.exp(-odds.clip(-60, 30))), agreements)


def _strength(
    left: list[str], right: list[str], pairs: Pairs, column: int, weights: Mapping[str, list[float]]
) -> tuple[np.ndarray, float]:
    terms, spelt = pair_terms(left, right, pairs, column)
    strength = weighed(terms, spelt, weights)
    strength = np.where(pairs.same >= SURE, np.maximum(strength, _DOUBTFUL), strength)
    strength[(pairs.same == 1) | (terms["equal"] & (pairs.same_facts == 1) & (pairs.same > 0.5))] = _EQUAL
    return strength, spelt


def _look_alike(left: list[str], right: list[str], pairs: Pairs, pair: int) -> bool:
    """Whether a pair differs in just a fact or a letter, as "Phase II" and "Phase III" do.

    In a small table any word counts, since no other rows show whether "Hofmann" is a slip for "Hartmann".
    """
    word = swapped(left[pairs.left[pair]], right[pairs.right[pair]])
    if word is None:
        return False
    small = len(right) < _SMALL_TABLE and bool(word) and pairs.same[pair] < 0.5
    return bool(small or not pairs.same_facts[pair] or len(word) == 1 or word.isdigit())


def weighed(terms: Terms, spelt: float, weights: Mapping[str, list[float]]) -> np.ndarray:
    return np.asarray(sum(float(np.interp(spelt, [0, 1], weights[name])) * values for name, values in terms.items()))


def pair_terms(left: list[str], right: list[str], pairs: Pairs, column: int) -> tuple[Terms, float]:
    """Also, from 0 to 1, how far the tables' matches share their spelling, which translations do not."""
    score = np.nan_to_num(pairs.scores[:, column]) / 5
    next_score = _best_other(pairs.left, score, 0)
    best = np.flatnonzero(score >= next_score)
    # Many left rows that name one thing do not make its name common.
    wording = Wording(left, right, pairs.left[best[np.unique(pairs.right[best], return_index=True)[1]]])
    runs = wording.cosines(pairs.left, pairs.right)
    rough = runs + score
    likely = (rough > _best_other(pairs.left, rough, 1) + 0.05) & (rough > _best_other(pairs.right, rough, 1))
    ours, theirs = wording.words(pairs.left, pairs.right, likely)
    both = WordEvidence(*np.minimum(ours, theirs))
    finds_more = np.tanh(5 * (ours.found - _best_other(pairs.left, ours.found, 0)).clip(0))
    terms = wording.letters(pairs.left, pairs.right) | {
        "constant": -np.ones_like(score),
        "score": score,
        "high score": score**4,
        "same": np.nan_to_num(pairs.same),
        "runs": runs,
        "words": theirs.found,
        "rarest left word": ours.rarest_found,
        "rarest right word": theirs.rarest_found,
        "all left words": ours.share_found**8,
        "all words": both.share_found**8,
        "rare word lacking": -ours.rarest_lacking,
        "other rare words": -both.rarest_lacking,
        "other known words": -both.known_lacking,
        "other first words": -both.first_lacking,
        "other numbers": -both.number_lacking,
        "other labels": -both.label_lacking,
        "next score": -next_score,
        "next runs": -_best_other(pairs.left, runs, 0),
        "more words than the next": finds_more,
        "all words, unlike the next": finds_more * ours.share_found**8,
        "more words than a rival": np.tanh(5 * (theirs.found - _best_other(pairs.right, theirs.found, 0))),
        "ties in words": np.log(shares(pairs.left, 12 * (ours.found + 1))).clip(-4),
    }
    telling = score[best] ** 4
    shared = (telling @ runs[best] + 0.2) / (telling.sum() + 0.3)  # a few weak pairs do not make a translation
    return terms, float(np.interp(shared, [0.15, 0.45], [0, 1]))


def shares(rows: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Each left row's belief, divided among its pairs and having no partner, whose strength is 0."""
    odds = np.exp(strength.clip(-60, 60), dtype=np.float64)
    return odds / (1 + np.bincount(rows, odds)[rows])


def rival_terms(pairs: Pairs, strength: np.ndarray) -> Terms:
    share = shares(pairs.left, strength).clip(1e-26, 1 - 1e-6)
    odds = np.log(share / (1 - share))
    rival = _best_other(pairs.right, odds, -6)
    # A rival's claim counts for less in tables where sure rows often have one partner between them.
    sure = share > 0.7
    alone = 1 - np.count_nonzero(sure & (rival > 0.85)) / (np.count_nonzero(sure) + 2)
    claimed = 1 / (1 + np.exp(-rival))
    return {
        "constant": -np.ones_like(odds),
        "odds": odds,
        "lead": np.tanh((strength - _best_other(pairs.left, strength, -8)) / 4),
        "claimed": -claimed * alone**2,
        "outbid": -claimed * np.tanh((rival - odds).clip(0) / 3) * alone**2,
        "unrivalled": np.tanh((odds - rival) / 4) * alone**2,
    }


def _best_other(groups: np.ndarray, values: np.ndarray, least: float) -> np.ndarray:
    """For each value, the highest of the others in its group."""
    order = np.lexsort((-values, groups))
    ordered = values[order]
    places = ranks(groups[order])
    best = ordered[np.arange(len(order)) - places]
    firsts = run_starts(groups[order])
    best[firsts] = np.where(np.append(places, 0)[firsts + 1] > 0, np.append(ordered, least)[firsts + 1], least)
    result = np.empty_like(best)
    result[order] = np.maximum(best, least)
    return result
