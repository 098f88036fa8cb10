import re

import numpy as np
import pytest

from modeling_stscnngru.evaluation import templated
from modeling_stscnngru.evaluation.cases import RULES, cases, judge, measure_cases
from modeling_stscnngru.scoring.results import Scores
from modeling_stscnngru.tasks.dedupe.result import Group
from modeling_stscnngru.training.multilingual.data.abbreviations import listed_acronyms


class Fixed:
    """Gives every pair one whole score."""

    def __init__(self, score):
        self.score = score

    def score_details(self, pairs):
        bins = np.eye(6, dtype=np.float32)[[self.score] * len(pairs)]
        return Scores(bins, bins[:, -1], np.zeros(len(pairs), int), 1.0)


def test_each_kind_has_distinct_cases_in_two_halves():
    dev, test = cases("dev"), cases("test")
    assert list(dev) == list(test) == list(RULES)
    for kind in RULES:
        both = dev[kind] + test[kind]
        assert len(set(both)) == len(both) and min(len(dev[kind]), len(test[kind])) >= 5, kind
        distinct = {"itself": 1, "other scripts": 1, "negation": 3, "numbers": 3, "roles": 3}.get(kind, 2)
        assert {len(set(item)) for item in both} == {distinct}, kind
        assert not set("[]{}|") & set("".join(text for item in both for text in item)), kind


@pytest.mark.parametrize("half", ["dev", "test"])
def test_acronyms_that_the_model_is_taught_are_reported_apart(half):
    listed = {short.lower() for short, _ in listed_acronyms()}
    for kind, expected in (("acronyms, listed", True), ("acronyms, unlisted", False)):
        for short, long in cases(half)[kind]:
            own = set(re.findall(r"[\w&]+", short.lower())) - set(re.findall(r"[\w&]+", long.lower()))
            assert bool(own & listed) == expected, short


def test_the_notation():
    dev = cases("dev")
    assert ("Show rows where age < 64", "Show rows where age > 64") in dev["symbols"]
    assert ("Tonight it will be -18 degrees", "Tonight it will be 18 degrees") in dev["symbols"]
    assert ("Good night.", "Buenas noches.") in dev["short translations"]


@pytest.mark.parametrize(("score", "same", "different"), [(5, 1, 0), (4, 1, 0), (3, 0, 1)])
def test_a_constant_scorer_cannot_pass_every_kind(score, same, different):
    def right(kind):
        return judge(Fixed(score), kind, cases("dev")[kind])[0].mean()

    assert (right("accents"), right("opposites, listed"), right("itself")) == (same, different, score == 5)
    assert right("negation") == right("roles") == 0


@pytest.fixture(scope="module")
def measured(bundled):
    """The test half is for the card alone: a gate on it would choose models by it."""
    return measure_cases(bundled, "dev")


MISSED = pytest.mark.xfail(strict=True, raises=AssertionError, reason="under the goal of 85%: see the model card")


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=MISSED if kind in ("acronyms, unlisted", "short translations") else ())
        for kind in RULES
        if not RULES[kind].by_dedupe
    ],
)
def test_the_bundled_models_scores(measured, kind):
    assert measured[kind]["right"] >= 0.85


@pytest.mark.parametrize(("rule", "goal"), [("Kept apart", 0.97), ("Merged", 0.75)])
def test_the_bundled_models_decisions(measured, rule, goal):
    kinds = [each for each in measured.values() if each["rule"] == rule]
    assert np.average([each["right"] for each in kinds], weights=[each["cases"] for each in kinds]) >= goal


def test_templated_rows_are_counted_apart_from_their_rewordings(monkeypatch):
    rows = templated.ROWS
    assert all(len({text for row in each for text in row}) == 2 * rows for each in templated.templated_rows().values())
    groups = [Group(0, [1, 2, rows], [5, 5, 5]), Group(3, [rows + 3], [5]), Group(4, [rows + 5], [5])]
    monkeypatch.setattr(templated, "dedupe", lambda texts, scorer: groups)
    result = templated.measure_templated(None)
    assert (result["dropped"], result["rewordings_merged"]) == pytest.approx((2 / rows, 2 / rows))
