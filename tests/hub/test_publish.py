import json
import sys

import pytest
from huggingface_hub import ModelCard

from modeling_stscnngru.folders.folder import FILES

from ..support import tiny
from ..support.hub import TOKEN, Repo, card_errors
from ..support.processes import ROOT, run

# Several commands in one process, to pay for the imports once. The client's waits between retries are skipped.
_COMMANDS = """
import contextlib, io, json, os, sys
from huggingface_hub.utils import _http
from modeling_stscnngru.cli.main import main

_http.time = type("Clock", (), {"sleep": staticmethod(lambda seconds: None), "time": staticmethod(_http.time.time)})
results = []
for token, arguments in json.load(sys.stdin):
    os.environ["HF_TOKEN"], code = token, 0
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            main(arguments)
        except SystemExit as stop:
            code = stop.code
    results.append([code, out.getvalue(), err.getvalue()])
print(json.dumps(results))
"""


def commands(hub, *each):
    listed = [[token, list(map(str, arguments))] for token, *arguments in each]
    result = run(
        [sys.executable, "-c", _COMMANDS], env=hub.env | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}, input=json.dumps(listed)
    )
    assert TOKEN not in result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def model(tmp_path):
    tiny.scorer("paper").save_pretrained(tmp_path / "model")
    return tmp_path / "model"


def test_publishing_is_one_commit_that_loads_by_id(hub, model, vector_file, tmp_path):
    training = [
        "--preset",
        "hcti",
        "--epochs",
        1,
        "--train-file",
        tiny.write(tmp_path / "my labels.csv", [("sentence1", "sentence2", "score"), *tiny.labelled(200, 0)], ","),
        "--vectors",
        vector_file,
        "--output-dir",
        tmp_path / "trained",
    ]
    results = commands(
        hub,
        ["", "publish", "--repo-id", "tester/dry", "--model", model, "--dry-run"],
        [TOKEN, "publish", "--repo-id", "tester/sts", "--model", model, "--private"],
        [TOKEN, "score", "dog", "cat", "--model", "tester/sts"],
        [TOKEN, "train", *training, "--push-to-hub"],
        [TOKEN, "publish", "--repo-id", "tester/demo", "--model", model, "--space"],
    )
    assert [code for code, _, _ in results] == [0] * 5, results
    assert "model.safetensors" in results[0][1]
    assert set(hub.repos) == {("models", "tester/sts"), ("models", "tester/trained"), ("spaces", "tester/demo")}
    repo = hub.repos["models", "tester/sts"]
    assert (repo.commits, repo.private, repo.large) == (1, True, {"model.safetensors"})
    assert set(repo.files) == set(FILES) and repo.files["README.md"] == (model / "README.md").read_bytes()
    assert float(results[2][1]) == pytest.approx(tiny.scorer("paper").score([("dog", "cat")])[0], abs=1e-3)
    assert not any(TOKEN.encode() in data for each in hub.repos.values() for data in each.files.values())

    for name, data in hub.repos["spaces", "tester/demo"].files.items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(data)
    check = "import app, modeling_stscnngru as package; print(type(app.demo).__name__, package.__file__)"
    assert run([sys.executable, "-c", check], cwd=tmp_path / "space").stdout.startswith(f"Blocks {tmp_path}")


@pytest.mark.parametrize("name", ["Zuordnung für Mai (2).xlsx", "标签.csv", "owner/name:config"])
def test_a_card_names_its_data_as_the_hub_allows(name, tmp_path):
    figures = {"name": name, "pairs": 9, "pearson": 0.5, "spearman": 0.5, "mae": 1.0}
    tiny.scorer("paper", trained_on=[{"name": name, "pairs": 9}], results={"dev": figures}).save_pretrained(tmp_path)
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    allowed = ModelCard(card).data.eval_results[0].dataset_type
    assert card_errors(card) == [] and card_errors(card.replace(f"type: {allowed}\n", f"type: {name}\n"))


def test_failures_get_one_line_and_publish_nothing(hub, model):
    hub.repos["models", "tester/public"] = Repo()
    hub.faults = {"refused/preupload": 403, "limited/commit": 429, "dropped/commit": "drop", "cut.git/info/lfs": "drop"}
    cases = {
        ("", "none"): "no Hugging Face token",
        ("hf_wrong", "wrong"): "did not accept the token",
        (TOKEN, "refused"): "may not write there",
        (TOKEN, "limited"): "rate limit",
        (TOKEN, "dropped"): "connection to the Hub failed",
        (TOKEN, "cut"): "connection to the Hub failed",
        (TOKEN, "public"): "exists and is public",
        (TOKEN, "bad name"): "not a repository name",
    }
    results = commands(
        hub,
        *([token, "publish", "--repo-id", f"tester/{name}", "--model", model, "--private"] for token, name in cases),
    )
    for cause, (code, out, err) in zip(cases.values(), results, strict=True):
        assert (code, out, cause in err, len(err.splitlines())) == (1, "", True, 1), err
    assert not any(repo.files for repo in hub.repos.values())


def test_the_card_is_generated_from_the_bundled_model(bundled, tmp_path):
    bundled.save_pretrained(tmp_path)
    assert (ROOT / "model_card.md").read_bytes() == (tmp_path / "README.md").read_bytes(), "run scripts/bundle.py"
    data = ModelCard.load(tmp_path / "README.md").data
    assert (data.library_name, data.pipeline_tag, data.license, len(data.language)) == (
        "transformers",
        "sentence-similarity",
        "cc-by-sa-4.0",
        13,
    )
    assert data.eval_results[0].metric_value == bundled.model.config.results["stsb"]["pearson"]
    assert set(data["widget"][0]) == {"example_title", "source_sentence", "sentences"}
