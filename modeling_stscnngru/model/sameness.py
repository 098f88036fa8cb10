"""What bounds `same`, whatever the verdict says, for tensors and arrays alike. No torch."""

from typing import Any

from .marks import AMBIGUOUS, ASKS, KEY, KIND, MIXED, NUMBER, STATES, UNREAD

IN_DOUBT = 0.5
"""The most that `same` can be where a number is ambiguous, or a text was cut."""
FAR_COSINE, NEAR_COSINE = 0.5, 0.75
FAR_SCORE, NEAR_SCORE = 2.0, 4.0
"""The verdict learns from close pairs, and may be sure of any other. So its ceiling rises from 0 to 1 between these."""


def fact_ceiling(a: Any, b: Any) -> Any:
    """From marks, (n, t, 8): 0 if both texts have numbers or codes, but not the same ones in the same order.

    In a language that the model does not read, every word counts as a code, and so does the lack of any.
    """

    def summed(marks: Any) -> tuple[Any, Any, Any]:
        is_fact = marks[..., KIND] & (NUMBER | MIXED | UNREAD) > 0
        weights = is_fact * (2 * is_fact.cumsum(1) + 1)
        return is_fact.any(1), (weights * marks[..., KEY]).sum(1), (weights * (marks[..., KIND] & AMBIGUOUS)).sum(1)

    (some_a, keys_a, doubts_a), (some_b, keys_b, doubts_b) = summed(a), summed(b)
    compared = some_a & some_b | ((a[:, 0, KIND] | b[:, 0, KIND]) & UNREAD > 0)
    return ~(compared & (keys_a != keys_b)) * (1 - (1 - IN_DOUBT) * (doubts_a != doubts_b))


def cosine_ceiling(cosine: Any) -> Any:
    return ((cosine - FAR_COSINE) / (NEAR_COSINE - FAR_COSINE)).clip(0, 1)


def score_ceiling(score: Any) -> Any:
    return ((score - FAR_SCORE) / (NEAR_SCORE - FAR_SCORE)).clip(0, 1)


def endings(a: Any, b: Any) -> tuple[Any, Any]:
    """Whether just one text ends as a question, and whether the other then ends as a statement."""
    asks_a, asks_b = ((marks[..., KIND] & ASKS > 0).any(1) for marks in (a, b))
    states = ((a[..., KIND] | b[..., KIND]) & STATES > 0).any(1)
    return asks_a != asks_b, (asks_a != asks_b) & states
