import numpy as np
import pytest

from modeling_stscnngru.evaluation import templated
from modeling_stscnngru.evaluation.cases import RULES, cases, failures, judge, measure_cases
from modeling_stscnngru.scoring.results import Scores
from modeling_stscnngru.tasks.dedupe.result import Group


class Fixed:
    """Gives every pair one whole score."""

    def __init__(self, score, flag_bits=0):
        self.score, self.flag_bits = score, flag_bits

    def score_details(self, pairs):
        bins = np.eye(6, dtype=np.float32)[[self.score] * len(pairs)]
        return Scores(bins, bins[:, -1], np.full(len(pairs), self.flag_bits), 1.0)


def test_each_kind_has_a_hundred_distinct_cases_in_two_halves():
    dev, test = cases("dev"), cases("test")
    assert list(dev) == list(test) == list(RULES)
    for kind in RULES:
        both = dev[kind] + test[kind]
        assert len(set(both)) == len(both) >= 100 and len(test[kind]) >= 50, kind
        distinct = {"itself": 1, "unknown scripts": 1, "negation": 3, "numbers": 3, "roles": 3}.get(kind, 2)
        assert {len(set(item)) for item in both} == {distinct}, kind
        assert not set("[]{}|") & set("".join(text for item in both for text in item)), kind


def test_the_notation():
    dev = cases("dev")
    assert ("Show rows where age < 64", "Show rows where age > 64") in dev["symbols"]
    assert ("Tonight it will be -18 degrees", "Tonight it will be 18 degrees") in dev["symbols"]
    assert ("Good night.", "Buenas noches.") in dev["short translations"]


@pytest.mark.parametrize(("score", "same", "different"), [(5, 1, 0), (4, 1, 0), (3, 0, 1)])
def test_a_constant_scorer_cannot_pass_every_kind(score, same, different):
    right = {kind: each["right"] for kind, each in measure_cases(Fixed(score), "test").items()}
    assert (right["accents"], right["opposites"], right["itself"]) == (same, different, score == 5)
    assert right["negation"] == right["roles"] == right["unknown scripts"] == 0
    assert measure_cases(Fixed(score, flag_bits=4), "test")["unknown scripts"]["right"] == same


def test_failures_come_from_the_dev_half():
    assert [item for kind, item, _ in failures(Fixed(5)) if kind == "emoji"] == cases("dev")["emoji"]


MISSED = pytest.mark.xfail(strict=True, raises=AssertionError, reason="under the goal of 85%: see the model card")


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=MISSED if kind in ("numbers", "short translations") else ()) for kind in RULES]
)
def test_the_bundled_model(bundled, kind):
    assert judge(bundled, kind, cases("test")[kind])[0].mean() >= 0.85


def test_templated_rows_are_counted_apart_from_their_rewordings(monkeypatch):
    rows = templated.ROWS
    assert all(len({text for row in each for text in row}) == 2 * rows for each in templated.templated_rows().values())
    groups = [Group(0, [1, 2, rows], [5, 5, 5]), Group(3, [rows + 3], [5]), Group(4, [rows + 5], [5])]
    monkeypatch.setattr(templated, "dedupe", lambda texts, scorer: groups)
    result = templated.measure_templated(None)
    assert (result["dropped"], result["rewordings_merged"]) == pytest.approx((2 / rows, 2 / rows))
