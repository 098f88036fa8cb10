import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

from modeling_stscnngru import dedupe
from modeling_stscnngru.corpora import jobs, sts_files
from modeling_stscnngru.evaluation import encoders, peers
from modeling_stscnngru.evaluation.jobs import measure_system
from modeling_stscnngru.evaluation.sameness import calibration_error, decide
from modeling_stscnngru.evaluation.suite import measure_model, unshared
from modeling_stscnngru.evaluation.systems import Ours
from modeling_stscnngru.folders.card_results import results_markdown

from ..support import tiny

GRADED = tiny.labelled(30, 7)
BINARY = [(a, b, int(score > 2.5)) for a, b, score in GRADED]
CORPUS = [("dog", "The dog is barking."), ("tax", '"Taxes are due in April.'), ("rain", "It rains all day.")]
# The last query carries the wrong key.
QUERIES = [("tax", '"Taxes are due in April.'), ("dog", "The dog is barking."), ("rain", "The dog is barking")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tiny.data_folder(tmp_path_factory.mktemp("jobs"))
    for job in jobs.JOBS.values():
        for name in job.sets:
            files = {
                "graded": {"": GRADED},
                "binary": {"": BINARY},
                "retrieval": {".corpus": CORPUS, ".queries": QUERIES},
            }
            for part, rows in files[job.shape].items():
                tiny.write(root / f"jobs/dev/{name}{part}.tsv", [["header"] * len(rows[0]), *rows])
    tiny.write(root / "jobs/dev-merges.tsv", [["header"] * 4, *(("everyday", *row) for row in BINARY)])
    for code in sts_files.STSB_DEV_LANGUAGES:
        tiny.write(root / f"stsb-multi-mt/stsb-{code}-dev.csv", sts_files.stsb(root, "dev"), ",")
    return root


def test_the_command_agrees_with_scipy_and_sklearn(cli, data, bundled):
    report = json.loads(cli("evaluate", "--dataset", "jobs", "--data-dir", data, "--json")[1])
    scores = bundled.score([row[:2] for row in GRADED])
    graded = stats.spearmanr(scores, [row[2] for row in GRADED])[0]
    binary = average_precision_score([row[2] for row in BINARY], scores)
    expected = {"graded": graded, "quality": graded, "duplicates": binary, "records": binary}
    assert report["groups"] == pytest.approx(expected | {"intents": 2 / 3, "translations": 2 / 3}, abs=0.01)
    # Shifted by one, the wrongly keyed query meets the sentence that it repeats.
    assert report["accepted"]["all"] == pytest.approx({"true": 2 / 3, "shifted": 1 / 3})
    assert "| Intents  " in cli("evaluate", "--dataset", "jobs", "--data-dir", data)[1]


def test_missing_or_damaged_files_are_named(refused, tmp_path):
    arguments = "evaluate", "--dataset", "jobs"
    assert "--data-dir" in refused(*arguments)
    assert "semrel-en.tsv" in refused(*arguments, "--data-dir", tmp_path)
    tiny.write(tmp_path / "jobs/dev/semrel-en.tsv", [("text_a", "text_b", "score"), ("a", "b", 1), ("a", "b", "high")])
    assert "semrel-en.tsv, row 3" in refused(*arguments, "--data-dir", tmp_path)


def test_retrieval_gives_positions_and_none_for_an_empty_query(bundled):
    corpus = ["", *(text for _, text in CORPUS), "The dog is barking."]
    queries = ["A dog barks.", "", "Llueve todo el día.", "When are taxes due?"]
    assert Ours(bundled).best(queries, corpus).tolist() == [1, -1, 3, 2]


def test_the_whole_report(data, bundled, monkeypatch):
    monkeypatch.setattr(encoders, "embed", lambda texts: 3 * bundled.encode(texts))
    monkeypatch.setattr("modeling_stscnngru.evaluation.templated.ROWS", 5)
    results = json.loads(json.dumps(measure_model(bundled, data), sort_keys=True))  # as a configuration stores them
    assert results["stsb"]["teacher"] == pytest.approx(results["stsb"]["cosine"], abs=1e-3)
    assert results["jobs_of_peers"]["tfidf"]["groups"]["intents"] == pytest.approx(2 / 3, abs=1e-3)
    text, tracks = results_markdown(results), results["semeval2017"]["tracks"]
    row = next(line for line in text.splitlines() if "four cross-lingual" in line).split("|")
    assert float(row[3]) == pytest.approx(
        100 * np.mean([tracks[n]["pearson"] for n in ("2", "4a", "4b", "6")]), abs=0.06
    )
    assert all(part in text for part in ("| Japanese", "| typing errors", "| banking77-en", "share a sentence with it"))
    monkeypatch.delattr(encoders, "embed")
    assert json.loads(json.dumps(measure_model(bundled, data, results))) == results


def test_decisions_are_those_of_dedupe(bundled):
    pairs = [("Tea is ready", "tea is ready"), ("Tea is ready", "Tea is not ready"), ("1.250 g", "1250 g"), ("", "")]
    decisions = decide(bundled, pairs)
    results = [dedupe(pair, scorer=bundled) for pair in pairs]
    assert decisions.dropped.tolist() == [bool(each.dropped) for each in results] == [True, False, False, False]
    assert (
        decisions.marked.tolist()
        == [bool(each.dropped + each.likely) for each in results]
        == [True, False, True, False]
    )


def test_calibration_error():
    truth = np.array([1, 1, 1, 0, 0, 0, 0, 0])
    assert calibration_error(np.array([0.75] * 4 + [0.0] * 4), truth) == 0
    assert calibration_error(np.array([1.0] * 4 + [0.1] * 4), truth) == pytest.approx((0.25 + 0.1) / 2)


def test_the_real_files(real_data, monkeypatch):
    assert len(unshared(sts_files.stsb(real_data, "test"), sts_files.stsb(real_data, "train"))) == 1129
    assert len(jobs.pairs(real_data, "jsts-ja", "train")) == 12_059
    assert len(jobs.keyed(real_data, "banking77-en", split="train")) == 7_402
    assert {len(sts_files.stsb(real_data, "dev", code)) for code in sts_files.STSB_DEV_LANGUAGES} == {1500}
    monkeypatch.setattr(jobs, "JOBS", {name: jobs.JOBS[name] for name in ("intents", "records")})
    # Measured apart from this code.
    assert measure_system(peers.tfidf(), real_data)["groups"] == pytest.approx(
        {"intents": 0.625, "records": 0.56}, abs=0.003
    )
