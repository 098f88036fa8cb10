"""Matches, after a person's verdicts."""

import numpy as np

from ...errors import StsError
from ...scoring.scorer import Scorer
from ..review.pairs import Decisions
from .candidates import JoinTable
from .decision import JoinRule, Match, Shortlist, Weighed, choose


def decided(
    left: JoinTable, right: JoinTable, candidates: Shortlist, rule: JoinRule, decisions: Decisions, scorer: Scorer
) -> list[Match]:
    """A pair with a no is no candidate. One with a yes is matched, whether or not it was found."""
    if not decisions:
        return choose(candidates, rule, {})
    pairs, originals, right_originals = candidates
    texts = left.texts, right.texts
    judged: list[int] = []
    confirmed: dict[int, list[int]] = {}
    promises = []
    count = len(right_originals)
    for lefts, rights, verdict in decisions.among(*texts):
        alike: dict[tuple[str, ...], list[int]] = {}
        for other in rights:
            if right_originals[other] >= 0:
                alike.setdefault(right.keys[other], []).append(other)
        possible = [row for row in lefts if originals[row] == row and left.keys[row] in alike]
        for row in possible:
            for other in alike[left.keys[row]]:
                judged.append(pair := row * count + int(right_originals[other]))
                if verdict.yes:
                    confirmed.setdefault(pair, []).append(other)
        if verdict.yes and possible:
            promises.append((lefts, set(rights), verdict.place))

    numbers = pairs.left * count + pairs.right
    is_judged = np.isin(numbers, judged)
    places = dict(zip(numbers[is_judged].tolist(), np.flatnonzero(is_judged).tolist(), strict=True))
    rows, others = np.divmod(np.array(list(confirmed), np.int64), max(count, 1))
    scores = np.zeros(len(rows), pairs.score.dtype)
    agreements = np.full((len(rows), pairs.agreements.shape[1]), np.nan)
    for at, pair in enumerate(confirmed):
        if pair in places:
            scores[at] = pairs.score[places[pair]]
            agreements[at] = pairs.agreements[places[pair]]
    if new := [at for at, pair in enumerate(confirmed) if pair not in places]:
        scores[new] = scorer.score_details([(texts[0][rows[at]], texts[1][others[at]]) for at in new]).scores
    sure = Weighed(rows, others, scores, np.ones(len(rows)), agreements)
    pairs = Weighed(*(np.concatenate([ours, rest[~is_judged]]) for ours, rest in zip(sure, pairs, strict=True)))
    found = choose(candidates._replace(pairs=pairs), rule, dict(enumerate(confirmed.values())))

    partners: dict[int, list[int | None]] = {}
    for match in found:
        partners.setdefault(match.left, []).append(match.right)
    for lefts, wanted, place in promises:
        if all(wanted.isdisjoint(partners[row]) for row in lefts):
            cause = "a row of this pair" if rule.one_to_one else "this left row"
            limit = "the join is one-to-one" if rule.one_to_one else f"k is {rule.k}"
            raise StsError(f"{place}: {cause} has a yes with another row too, but {limit}")
    return found
