"""What the output `same` learns from, and in which order."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ...corpora.pairs import Row
from ...scoring.scorer import Scorer
from ..verdicts import Batch, batches_of, calibrate_verdict, choose_slots, fit_verdict
from .data import hits
from .data.abbreviations import acronyms, listed_acronyms
from .generators import pairs
from .generators.differences import Differences, differ_in_tense
from .generators.pairs import PairMaker
from .generators.parties import Parties
from .generators.records import record_pairs
from .generators.roles import role_pairs

log = logging.getLogger(__name__)
LABELS = {"teacher's": 20, "own": 40, "surest": 10}
"""In `pairs.UNIT`: the hits that are labelled in each round."""
_RATE = 5e-3
_SHARPNESS = 1.3
_STRICTNESS = 2.5
_HIT_REPEATS, _FAR_REPEATS = 5, 3
"""In one pass. Generated pairs are many, and would drown the real ones."""
_REORDERED = 0.68
"""A moved clause leaves the meaning, but looks too much like two names that changed places to be sure of."""
_LIKELY_DROPPED = 0.4
_HELD_OUT = 8
"""One in this many of the scorer's own hits is kept for calibration."""


def _decided(rows: Iterable[Row], same: float = 0.99) -> Iterator[Row]:
    """From generated pairs on the 0-5 scale. Those in between teach nothing."""
    return ((a, b, same if score >= 4.7 else 0.0) for a, b, score in rows if not 3.8 < score < 4.7)


def _stricter(rows: Iterable[Row]) -> list[Row]:
    """The teachers are lenient where they are in doubt, and a doubtful pair must not be dropped."""
    return [(a, b, p**_SHARPNESS / (p**_SHARPNESS + _STRICTNESS * (1 - p) ** _SHARPNESS)) for a, b, p in rows]


def free_pairs(maker: PairMaker, scorer: Scorer) -> list[Row]:
    """Those whose label costs no teacher's time."""
    unit = pairs.UNIT
    examples = maker.examples
    contrasts = maker.contrasts
    rng = maker.examples.rng
    differences = Differences(contrasts, scorer.encode)
    edits = {
        differences.small_words: 55,
        differences.verbs: 8,
        differences.details: 36,
        differences.near_words: 26,
        differences.rewordings: 8,
        differences.slips: 18,
        contrasts.negations: 8,
        contrasts.numbers: 2,
        contrasts.facts: 12,
        contrasts.other_names: 6,
        contrasts.persons: 5,
    }
    generated = [
        *chain.from_iterable(contrasts.made(edit, count * unit, english=0.6) for edit, count in edits.items()),
        *contrasts.opposites(8 * unit, english=0.7),
        *contrasts.expansions(acronyms(maker.corpus), 4 * unit),
        *contrasts.expansions(listed_acronyms(), 8 * unit),
        *differences.endings(10 * unit),
        *differences.orders(6 * unit),
        *differences.other_languages(8 * unit),
        *Parties(contrasts.name_list, contrasts.plain_words, rng).pairs(30 * unit, examples.sentences),
        *role_pairs(4 * unit, rng, examples.sentences),
        *examples.translations(200 * unit),
        *examples.labels(8 * unit),
        *examples.unreadable(maker.scored, 2 * unit),
        *(row for row in record_pairs(6 * unit, rng, contrasts.plain_words, contrasts.name_list) if row[2] < 3.3),
    ]
    graded = [*maker.by_people, *maker.corpus.jobs.get("jsts-ja", ())]
    people = [(a, b, float(np.interp(score, [3.6, 4.4, 5], [0, 0.45, 0.95]))) for a, b, score in graded if score > 2]
    judged = [(a, b, 0.03) for a, b, score in maker.judged if 2.8 < score < 3.7]
    judged += [(a, b, 0.85) for a, b, score in maker.judged if score > 4.75]
    rows = [
        *judged,
        *_decided(generated),
        *_decided([*contrasts.long_swaps(22 * unit), *contrasts.made(contrasts.swaps, 14 * unit, 0.6)], _REORDERED),
        *people,
    ]
    return maker.allowed(rows)


def _translated(maker: PairMaker, labelled: list[Row]) -> list[Row]:
    """The same labels, with one or both texts in another language."""
    rows = {}
    for a, b, same in labelled * 2:
        (first, left), (second, right) = maker.examples.versions(a, b, english=0)
        if first != second and (left, right) != ("en", "en"):
            rows[first, second] = same
    return [(a, b, same) for (a, b), same in rows.items()]


def learn_sameness(scorer: Scorer, maker: PairMaker, seed: int) -> int:
    """Trains the verdict of the scorer's model, and returns the number of pairs that the teacher labelled."""
    maker.examples.rng.seed(seed)
    model = scorer.model
    pools = maker.examples.pools
    seen: set[frozenset[str]] = set()

    def label(found: dict[str, list[hits.Hit]], which: str) -> list[Row]:
        log.info("labelling the %s top hits", which)
        rows = hits.labelled(hits.chosen(found, LABELS[which] * pairs.UNIT, seen))
        return [(a, b, 0.02 if differ_in_tense(a, b) else same) for a, b, same in rows]

    def taught(labelled: list[Row]) -> list[Batch]:
        rows = _stricter(labelled)
        return batches_of(scorer, rows) * _HIT_REPEATS + batches_of(scorer, _translated(maker, rows))

    labelled = label({kind: hits.teachers_hits(pools[kind], seed) for kind in hits.SHARES}, "teacher's")
    own = {kind: hits.own_hits(scorer, pools[kind], seed) for kind in hits.SHARES}
    sample = label(own, "own")
    held_out = sample[::_HELD_OUT]
    labelled += [row for i, row in enumerate(sample) if i % _HELD_OUT]
    far = [*chain.from_iterable(own.values()), *hits.false_hits(scorer, maker.corpus, pools, seed)]
    far_rows = [(a, b, 0.02) for a, b, cosine in far if cosine < hits.NEAR_COSINE]
    batches = taught(labelled) + batches_of(scorer, far_rows) * _FAR_REPEATS
    batches += batches_of(scorer, _stricter(free_pairs(maker, scorer)))
    choose_slots(model, batches)
    fit_verdict(model, batches[::2], 1, _RATE, seed)

    # Mistakes cost most among the pairs that it is now sure of.
    improved = Scorer(model, scorer.tokenizer)
    surest = {}
    for kind, found in own.items():
        same = improved.score_details([hit[:2] for hit in found]).same
        surest[kind] = [hit for hit, value in zip(found, same, strict=True) if _LIKELY_DROPPED <= value < 1]
    batches += taught(label(surest, "surest"))
    fit_verdict(model, batches, 2, _RATE, seed + 1)
    calibrate_verdict(model, batches_of(scorer, held_out))
    return len(seen)
