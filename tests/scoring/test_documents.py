import json

import numpy as np
import pytest

from modeling_stscnngru import StsError
from modeling_stscnngru.scoring.heatmap import heatmap_page
from modeling_stscnngru.scoring.results import LIKELY, SURE

from ..support.documents import article, lease
from ..support.loading import loaded_once  # noqa: F401

OPENING = article(0, 40)


def test_the_end_of_a_long_text_counts(bundled):
    a, b = f"{OPENING} {lease()}", f"{OPENING} {'Whales feed on krill in cold water near the poles. ' * 15}"
    result = bundled.score_details([(a, a), (a, b), (b, a), (a, "Whales feed on krill."), (a, "")])
    assert result.flags == [[], [], [], [], ["empty"]] and result.scores[0] == pytest.approx(5, abs=1e-4)
    assert result.scores[1] == result.scores[2] < 4.5 and result.scores[3] < 2.5 and result.scores[4] == 0
    assert (
        result.same[0] == 1 and result.same[1:].max() < SURE and np.allclose(result.probabilities.sum(1), 1, atol=1e-4)
    )
    vectors = bundled.encode([a, b, "Whales feed on krill."])
    assert (
        np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
        and vectors[1] @ vectors[2] > vectors[0] @ vectors[2] + 0.05
    )


def test_there_is_no_jump_where_passages_take_over(bundled):
    words, others = article(1, 50).split(), " ".join(article(2).split()[:200])
    texts = [" ".join(words[:count]) for count in range(235, 340, 3)]
    steps = np.abs(np.diff(bundled.score([(text, others) for text in texts])))
    assert steps[5:].max() < 0.25  # from 250 words; the network alone varies more
    vectors = bundled.encode(texts)
    assert (vectors[1:] * vectors[:-1]).sum(1).min() > 0.98


def test_a_text_past_the_limit_is_refused(bundled):
    with pytest.raises(StsError, match=r"pairs\[1\] has 1,000,004 characters; the limit"):
        bundled.score([("a", "b"), ("tea " * 250_001, "tea")])
    with pytest.raises(StsError, match=r"texts\[0\] has"):
        bundled.encode(["tea " * 250_001])


def test_explain_gives_passages_and_where_one_text_holds_the_other(bundled, cli):
    whole = f"{OPENING} {lease()} Whales feed on <script> krill in cold water."
    why = bundled.explain(lease(), whole)
    assert why.shared.holder == 1 and why.shared.coverage[0] == 1 and why.shared.coverage[1] < 0.4 and why.same < LIKELY
    assert whole[slice(*why.shared.span)] == lease()[:-1]
    assert all(each.text in whole[slice(*each.match)] or each.score == 5 for each in why.passages[0])
    assert why.passages[1][-1].match is None and all(whole[word.start : word.end] == word.text for word in why.second)
    assert "<script" not in heatmap_page(why) and "krill" in heatmap_page(why)
    assert "The second holds the other" in cli("explain", lease(), whole)[1]
    assert json.loads(cli("explain", lease(), whole, "--json")[1])["shared"]["holder"] == 1
