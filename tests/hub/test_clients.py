import json
import os
import sys

import numpy as np
import pytest
from datasets import Dataset, DatasetDict

from modeling_stscnngru.corpora.pairs import to_dataset
from modeling_stscnngru.evaluation.report import evaluate_sets

from ..support import tiny
from ..support.processes import ROOT, run

PAIRS = [
    ["The dog runs.", "Le chat dort."],
    ["the old [SEP] kettle", "A red kettle boiled"],
    ["?!", "tea"],
    ["tea " * 250, "the tea is ready"],
]


def test_every_client_gives_the_scorers_scores(hub, bundled, tmp_path):
    """STS_CLIENT_PATH names a folder of other versions of the clients, as `make check-clients` installs them."""
    scorers = {"tester/multilingual": bundled, "tester/paper": tiny.scorer("paper")}
    for name, scorer in scorers.items():
        scorer.save_pretrained(folder := tmp_path / "saved" / name)  # not where the id would be taken for a path
        hub.add_folder(name, folder)
    other = os.environ.get("STS_CLIENT_PATH", "")
    env = hub.env | {"HF_MODULES_CACHE": str(tmp_path / "modules"), "PYTHONPATH": other}
    command = [sys.executable, "-P", ROOT / "tests/support/clients.py", *scorers]
    where, output = run(command, env=env, cwd=tmp_path, input=json.dumps(PAIRS)).stdout.splitlines()[-2:]
    assert where.startswith(other) and json.loads(output).keys() == scorers.keys()
    for name, found in json.loads(output).items():
        assert len(found["scores"]) == 6
        for client, scores in found["scores"].items():
            np.testing.assert_allclose(scores, scorers[name].score(PAIRS), atol=1e-4, err_msg=f"{client} on {name}")
        np.testing.assert_allclose(found["vectors"], scorers[name].encode([a for a, _ in PAIRS]), atol=1e-4)


def test_datasets_map_with_several_workers(bundled):
    data = to_dataset(tiny.labelled(100, 0))
    expected = bundled.score(zip(data["sentence1"], data["sentence2"], strict=True))
    scored = data.map(
        lambda a, b: {"ours": bundled.score(zip(a, b, strict=True))},
        input_columns=["sentence1", "sentence2"],
        batched=True,
        num_proc=2,
    )
    np.testing.assert_allclose(list(scored["ours"]), expected, atol=1e-6)


def test_an_mteb_task_agrees_with_our_evaluation(bundled, tmp_path, monkeypatch):
    monkeypatch.setenv("MTEB_CACHE", str(tmp_path / "mteb"))
    import mteb
    from scipy.stats import pearsonr
    from sentence_transformers import SentenceTransformer

    rows = tiny.labelled(200, 0)
    bundled.save_pretrained(tmp_path / "model")
    task = mteb.get_task("STSBenchmark")
    task.dataset, task.data_loaded = DatasetDict(test=Dataset.from_dict(to_dataset(rows).to_dict())), True
    model = mteb.SentenceTransformerEncoderWrapper(SentenceTransformer(str(tmp_path / "model"), trust_remote_code=True))
    theirs = task.evaluate(model, split="test", encode_kwargs={"batch_size": 32})["default"]

    cosines = (bundled.encode([row[0] for row in rows]) * bundled.encode([row[1] for row in rows])).sum(1)
    assert theirs["cosine_pearson"] == pytest.approx(pearsonr(cosines, [row[2] for row in rows])[0], abs=1e-4)
    assert theirs["cosine_pearson"] == pytest.approx(
        evaluate_sets(bundled, {"test": to_dataset(rows)})["sets"]["test"]["cosine"], abs=1e-4
    )
