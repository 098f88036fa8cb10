"""Fitting the weights of `join`'s confidence."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from modeling_stscnngru.ragged import ranks, run_starts
from modeling_stscnngru.tasks.join.confidence import Terms, Weights, rival_terms, shares, weighed

from .join_tasks import Task

_SHARES = {"names": 4, "products": 3, "translations": 1.5, "tiny": 1, "repeated": 1}
"""What each kind of task counts for, in thousands of rows."""
_KEPT = 8
"""Of a left row's pairs. The others are too unlike to teach anything."""
_PULL = 1.0
"""Towards 0, and of a term's two weights towards each other."""


def fit(tasks: Sequence[Task]) -> Weights:
    sizes = Counter[str]()
    for task in tasks:
        sizes[task.kind] += len(task.left)
    worth = [1000 * _SHARES[task.kind] / sizes[task.kind] for task in tasks]
    parts = []
    for task in tasks:
        terms, _ = task.terms
        kept = best_pairs(task, terms["runs"] + terms["score"], _KEPT)
        parts.append((terms, kept, task.pairs.left[kept]))
    pair = _choice_model(tasks, worth, parts)
    parts = []
    for task in tasks:
        strength = weighed(*task.terms, pair)
        kept = best_pairs(task, strength, 2)
        parts.append((rival_terms(task.pairs, strength), kept, np.arange(len(kept))))
    return {"pair": pair, "rivals": _choice_model(tasks, worth, parts)}


def best_pairs(task: Task, values: np.ndarray, count: int) -> np.ndarray:
    order = np.lexsort((-values, task.pairs.left))
    return order[ranks(task.pairs.left[order]) < count]


def _choice_model(
    tasks: Sequence[Task], worth: list[float], parts: list[tuple[Terms, np.ndarray, np.ndarray]]
) -> dict[str, list[float]]:
    """A logit model of which pair of a group is right, if any, by Newton's method. No weight is negative.

    A part holds a task's terms, the pairs to learn from, and their groups.
    """
    blocks = []
    for number, (task, (terms, kept, group)) in enumerate(zip(tasks, parts, strict=True)):
        values = np.stack([each[kept] for each in terms.values()], 1)
        spelt = task.terms[1]
        right = task.are_right(task.pairs.left[kept], task.pairs.right[kept])
        both = np.hstack([values * (1 - spelt), values * spelt])
        blocks.append((both, right, number << 32 | group, np.full(len(kept), worth[number])))
    x, right, groups, counts = map(np.concatenate, zip(*blocks, strict=True))
    groups = np.unique(groups, return_inverse=True)[1]
    starts = run_starts(groups)
    target = right / np.bincount(groups, right).clip(1)[groups]
    names = list(parts[0][0])
    pull = _PULL * np.kron([[1.2, -1], [-1, 1.2]], np.eye(len(names)))
    weights = np.zeros(x.shape[1])
    for step in range(10):
        chance = shares(groups, x @ weights)
        means = np.add.reduceat(x * chance[:, None], starts)
        curvature = (x.T * (counts * chance)) @ x - (means.T * counts[starts]) @ means + pull
        slope = x.T @ (counts * (target - chance)) - pull @ weights
        root = np.linalg.cholesky(curvature)
        aim, _ = nnls(root.T, np.linalg.solve(root, slope + curvature @ weights))
        weights += (aim - weights) * min(1, 0.3 * (step + 1))
    return dict(zip(names, weights.reshape(2, -1).T.round(2).tolist(), strict=True))
