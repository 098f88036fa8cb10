import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, precision_recall_curve

from modeling_stscnngru import Scorer, evaluate_file
from modeling_stscnngru.corpora.protocols import load_test_sets
from modeling_stscnngru.evaluation.agreement import average_precision, bootstrap, interval_95, pearson
from modeling_stscnngru.evaluation.labelled import best_threshold
from modeling_stscnngru.evaluation.metrics import StsMetric
from modeling_stscnngru.evaluation.report import evaluate_sets
from modeling_stscnngru.training.run import record_data

from ..support import tiny


def noisy(seed, count=200):
    rng = np.random.default_rng(seed)
    gold = rng.integers(0, 6, count).astype(float)
    return (gold + rng.normal(size=count)).clip(0, 5).round(1), gold


@given(seed=st.integers(0, 1000))
def test_the_metric_and_threshold_agree_with_scipy_and_sklearn(seed):
    scores, gold = noisy(seed)
    expected = {
        "pearson": stats.pearsonr(scores, gold)[0],
        "spearman": stats.spearmanr(scores, gold)[0],
        "mae": abs(scores - gold).mean(),
    }
    assert StsMetric().compute(predictions=scores, references=gold) == pytest.approx(expected)
    precision, recall, _ = precision_recall_curve(gold > 2, scores)
    assert average_precision(scores, gold > 2) == pytest.approx(average_precision_score(gold > 2, scores))
    best = best_threshold(scores, gold > 2)
    assert best["f1"] == pytest.approx(np.max(2 * precision * recall / (precision + recall + 1e-30)))
    assert best["precision"] == pytest.approx((gold[scores >= best["min_score"]] > 2).mean())


def test_a_constant_side_correlates_at_zero():
    assert pearson([[1, 1, 1], [1, 2, 3]], [[1, 2, 4], [3, 2, 1]]) == pytest.approx([0, -1])
    assert pearson([2, 2], [1, 3]) == 0


def test_the_bootstrap_agrees_with_scipy():
    scores, gold = noisy(0)
    theirs = stats.bootstrap(
        (scores, gold),
        lambda x, y: stats.pearsonr(x, y)[0],
        paired=True,
        n_resamples=1000,
        method="percentile",
        random_state=1,
    )
    assert interval_95(bootstrap(scores, gold, np.random.default_rng(0))[0]) == pytest.approx(
        list(theirs.confidence_interval), abs=0.015
    )


def test_tracks_and_the_primary_score(cli, small_data, bundled):
    report = json.loads(cli("evaluate", "--dataset", "semeval2017", "--data-dir", small_data, "--json")[1])
    rows = tiny.labelled(20, 10)
    assert report["sets"]["1"]["pearson"] == pytest.approx(
        stats.pearsonr(bundled.score([r[:2] for r in rows]), [r[2] for r in rows])[0]
    )
    assert report["primary"]["pearson"] == pytest.approx(sum(track["pearson"] for track in report["sets"].values()) / 7)
    out = cli("evaluate", "--dataset", "semeval2017", "--data-dir", small_data)[1]
    one = json.loads(cli("evaluate", "--dataset", "semeval2017", "--data-dir", small_data, "--tracks", 3, "--json")[1])
    assert (list(one["sets"]), "primary" in one) == (["3"], False)
    assert "4b es-en" in out and "primary" in out and "Vectors: distilled" in out


def test_test_pairs_seen_in_training_are_counted(small_data, caplog):
    scorer = tiny.scorer("paper")
    record_data(scorer.model, "leaky", [(b.upper(), a, s) for a, b, s in tiny.labelled(64, 2)[:7]])
    scorer = Scorer(scorer.model, scorer.tokenizer)
    assert evaluate_sets(scorer, load_test_sets("stsb", small_data))["sets"]["test"]["seen_in_training"] == 7
    assert "7 of 64 pairs were in this model's training data" in caplog.text


def test_a_users_file(cli, tmp_path, bundled):
    rows = [
        ("Tea is ready", "The tea is ready", "yes"),
        ("A dog", "A tax form", "no"),
        ("It rains", "It rains", "no"),
        ("Hi", "Hello", "yes"),
    ]
    path = tiny.write(tmp_path / "pairs.tsv", [("q1", "q2", "is_duplicate"), *rows])
    report = evaluate_file(path, scorer=bundled, plot=tmp_path / "plot.png")
    assert (report["worst"][0]["row"], report["threshold"]["recall"]) == (4, 1)
    assert report["threshold"]["precision"] == pytest.approx(2 / 3)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "Best threshold" in cli("evaluate", "--input", path)[1]


def test_the_bundled_models_recorded_results_are_its_own(bundled, real_data):
    stsb = evaluate_sets(bundled, load_test_sets("stsb", real_data))["sets"]["test"]
    semeval, recorded = evaluate_sets(bundled, load_test_sets("semeval2017", real_data)), bundled.config.results
    assert stsb["pearson"] == pytest.approx(recorded["stsb"]["pearson"], abs=1e-4)
    assert semeval["primary"]["pearson"] == pytest.approx(recorded["semeval2017"]["primary"]["pearson"], abs=1e-4)
    assert stsb["pearson"] >= 0.83 and semeval["primary"]["pearson"] >= 0.70 and 0.75 <= stsb["inside_interval"] <= 0.85


def test_our_own_score_column_is_never_taken_for_labels(cli, refused, tmp_path):
    rows = [(a, b, "yes", 4.2, 1.5, "yes" if score > 2 else "no") for a, b, score in tiny.labelled(20, 0)]
    header = ["a", "b", "matched", "score", "runner_up"]
    unclear = tiny.write(tmp_path / "reviewed.tsv", [(*header, "checked"), *rows])
    assert "the model's own output" in refused("evaluate", "--input", unclear)
    clear = tiny.write(tmp_path / "labelled.tsv", [(*header, "label"), *rows])
    assert "Best threshold" in cli("evaluate", "--input", clear)[1]
