"""Every scoring case, through each engine but the default, which `tests/scoring` uses."""

import numpy as np
import pytest

from modeling_stscnngru import Scorer
from modeling_stscnngru.evaluation.cases import SPLITS, cases

from ..scoring.test_cases import *  # noqa: F403
from .every import ENGINES, through

PAIRS = [(case[0], other) for split in SPLITS for kind in cases(split).values() for case in kind for other in case[1:]]


@pytest.fixture(scope="module", params=ENGINES[1:])
def bundled(request):
    return through(request.param, Scorer.from_pretrained())


@pytest.fixture(scope="module")
def any_preset(bundled):
    return bundled


def test_the_listed_cases_score_as_by_default(bundled):
    expected, found = Scorer.from_pretrained().score_details(PAIRS), bundled.score_details(PAIRS)
    np.testing.assert_allclose([found.scores, found.same], [expected.scores, expected.same], atol=1e-4, rtol=0)
    assert found.flags == expected.flags
