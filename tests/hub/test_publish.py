import json
import sys

import pytest
from huggingface_hub import ModelCard

from modeling_stscnngru.folders.edits import GENERATED
from modeling_stscnngru.folders.folder import FILES
from modeling_stscnngru.hub.publish import PUBLISHED, staged

from ..support import tiny
from ..support.hub import TOKEN, Repo, card_errors
from ..support.processes import ROOT, run

# Several commands in one process, to pay for the imports once. The client's waits between retries are skipped.
_COMMANDS = """
import contextlib, io, json, os, pathlib, sys
from huggingface_hub import HfApi
from huggingface_hub.utils import _http
from modeling_stscnngru.cli.main import main

_http.time = type("Clock", (), {"sleep": staticmethod(lambda seconds: None), "time": staticmethod(_http.time.time)})

def edit(where, old, new, kind="model"):
    # As a person would: in a folder, or on the Hub.
    folder = where if os.path.isdir(where) else HfApi().snapshot_download(where, repo_type=kind, allow_patterns="*.md")
    path = pathlib.Path(folder, "README.md")
    card = path.read_text(encoding="utf-8")
    assert old in card, card
    data = card.replace(old, new, 1).encode()
    if os.path.isdir(where):
        path.write_bytes(data)
    else:
        HfApi().upload_file(path_or_fileobj=data, path_in_repo="README.md", repo_id=where, repo_type=kind)

results = []
for token, arguments in json.load(sys.stdin):
    os.environ["HF_TOKEN"], code = token, 0
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            edit(*arguments[1:]) if arguments[0] == "edit" else main(arguments)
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
        [TOKEN, "publish", "--repo-id", "tester/sts", "--model", model],
        [TOKEN, "score", "dog", "cat", "--model", "tester/sts"],
        [TOKEN, "train", *training, "--push-to-hub"],
        [TOKEN, "publish", "--repo-id", "tester/demo", "--model", model, "--space"],
        [TOKEN, "publish", "--repo-id", "tester/open", "--model", model, "--public"],
        [TOKEN, "publish", "--repo-id", "tester/open", "--model", model],
    )
    assert [code for code, _, _ in results] == [0] * 7, results
    assert "model.safetensors" in results[0][1]
    assert {name: repo.private for (_, name), repo in hub.repos.items()} == {
        "tester/sts": True,
        "tester/trained": True,
        "tester/demo": True,
        "tester/open": False,
    }
    assert results[4][1] == f"{hub.env['HF_ENDPOINT']}/spaces/tester/demo\n" and "open is public" in results[6][2]
    trained = b"".join(hub.repos["models", "tester/trained"].files.values())
    assert not any(name in trained for name in (b"my labels", b"my-labels", vector_file.name.encode()))
    repo = hub.repos["models", "tester/sts"]
    assert (repo.commits, repo.private, repo.large) == (1, True, {"model.safetensors"})
    assert set(repo.files) == {*FILES, PUBLISHED} - {GENERATED}
    assert repo.files["README.md"] == (model / "README.md").read_bytes()
    assert float(results[2][1]) == pytest.approx(tiny.scorer("paper").score([("dog", "cat")])[0], abs=1e-3)
    assert not any(TOKEN.encode() in data for each in hub.repos.values() for data in each.files.values())

    for name, data in hub.repos["spaces", "tester/demo"].files.items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(data)
    check = "import app, modeling_stscnngru as package; print(type(app.demo).__name__, package.__file__)"
    assert run([sys.executable, "-c", check], cwd=tmp_path / "space").stdout.startswith(f"Blocks {tmp_path}")


@pytest.mark.parametrize("name", ["Zuordnung für Mai (2).xlsx", "标签.csv", "owner/name:config"])
def test_a_card_names_its_data_as_the_hub_allows(name, tmp_path):
    tiny.scorer("paper", trained_on=[{"name": name, "pairs": 9}], results=figures(name)).save_pretrained(tmp_path)
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    allowed = ModelCard(card).data.eval_results[0].dataset_type
    assert card_errors(card) == [] and card_errors(card.replace(f"type: {allowed}\n", f"type: {name}\n"))


def figures(name, pearson=0.5):
    return {"dev": {"name": name, "pairs": 9, "pearson": pearson, "spearman": 0.5, "mae": 1.0}}


@pytest.mark.parametrize("name", ["Layoffs | März (2).xlsx", "Layoffs", "/home/ann/Layoffs"])
def test_the_names_that_an_earlier_folder_recorded_stay_here(name, tmp_path):
    sets = [name, "fine-tuning pairs from Layoffs 2.csv", "texts from Layoffs3, with labels by /home/ann/teacher"]
    trained_on = [{"name": each, "pairs": 9} for each in sets]
    scorer = tiny.scorer("paper", trained_on=trained_on, results=figures(name))
    scorer.model.config.vectors = "file Layoffs.vec"
    scorer.save_pretrained(tmp_path)
    (tmp_path / GENERATED).unlink()
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    for old, new in [("On the 9", "By the 9"), ("| 9 ", "| nine "), ("split: validation", "split: held-out")]:
        assert old in card  # edits to the very lines that hold the names
        card = card.replace(old, new)
    (tmp_path / "README.md").write_text(card, encoding="utf-8")
    with staged(tmp_path) as files:
        sent = {file: path.read_bytes() for file, path in files.items()}
    assert [file for file, data in sent.items() if b"Layoffs" in data or b"/home/ann" in data] == []
    public = sent["README.md"].decode()
    assert card_errors(public) == [] and all(edit in public for edit in ("By the 9", "| nine ", "held-out"))
    assert [each["pairs"] for each in json.loads(sent["config.json"])["trained_on"]] == [9] * 3
    assert (tmp_path / "README.md").read_text(encoding="utf-8") == card


@pytest.mark.parametrize("name", ["stsb", "owner/name:config"])
def test_public_data_keeps_its_name(name, tmp_path):
    tiny.scorer("paper", trained_on=[{"name": name, "pairs": 9}], results=figures(name)).save_pretrained(tmp_path)
    with staged(tmp_path) as files:
        assert all(files[each].read_bytes() == (tmp_path / each).read_bytes() for each in ("README.md", "config.json"))


def test_edits_to_the_card_are_kept_from_the_folder_and_the_hub(hub, tmp_path):
    folder = tmp_path / "first"
    for name, data, pearson in (("first", "stsb", 0.61), ("second", "stsb", 0.72), ("old", "Layoffs.csv", 0.5)):
        tiny.scorer("paper", results=figures(data, pearson)).save_pretrained(tmp_path / name)
    hub.add_folder("tester/old", tmp_path / "old")
    hub.repos["models", "tester/old"].files["README.md"] += b"\nAsk Bob about Layoffs.csv.\n"
    again = [TOKEN, "publish", "--repo-id", "tester/sts", "--model", folder]
    space = [TOKEN, "publish", "--repo-id", "tester/demo", "--model", tmp_path / "second", "--space"]
    results = commands(
        hub,
        [TOKEN, "edit", folder, "## Use\n", "Made for the help desk.\n\n## Use\n"],
        again,
        [TOKEN, "edit", "tester/sts", "## Limits\n", "## Limits\n\nAsk Ann first.\n"],
        [TOKEN, "edit", "tester/sts", "license: cc-by-sa-4.0", "license: other"],
        again,
        [TOKEN, "edit", folder, "help desk", "shop"],
        again,
        [TOKEN, "publish", "--repo-id", "tester/copy", "--model", "tester/sts"],
        [TOKEN, "publish", "--repo-id", "tester/sts", "--model", tmp_path / "second"],
        [TOKEN, "publish", "--repo-id", "tester/old", "--model", tmp_path / "second"],
        space,
        [TOKEN, "edit", "tester/demo", "Sentence similarity", "Our demo", "space"],
        [TOKEN, "edit", "tester/demo", "sdk_version: ", "sdk_version: 0.", "space"],
        space,
    )
    assert [code for code, _, _ in results] == [0] * 14, results
    cards = {name.removeprefix("tester/"): repo.files["README.md"].decode() for (_, name), repo in hub.repos.items()}

    def as_on_the_hub(folder):
        card = (folder / "README.md").read_text(encoding="utf-8")
        return card.replace("## Limits\n", "## Limits\n\nAsk Ann first.\n").replace("cc-by-sa-4.0", "other")

    assert cards["copy"] == as_on_the_hub(folder) and "Made for the shop." in cards["copy"]
    assert cards["sts"] == as_on_the_hub(tmp_path / "second")
    second = (tmp_path / "second/README.md").read_text(encoding="utf-8")
    assert cards["old"] == second + "\nAsk Bob about a private source.\n"
    assert cards["demo"] == hub.repos["spaces", "tester/demo"].files[PUBLISHED].decode().replace(
        "Sentence similarity", "Our demo"
    )


def test_failures_get_one_line_and_publish_nothing(hub, model):
    hub.repos["models", "tester/public"] = Repo()
    hub.repos["models", "tester/busy"] = Repo(private=True, busy=True)
    hub.repos["models", "tester/closed"] = Repo(private=True)
    hub.faults = {"refused/preupload": 403, "limited/commit": 429, "dropped/commit": "drop", "cut.git/info/lfs": "drop"}
    cases = {
        ("", "none"): "no Hugging Face token",
        ("hf_wrong", "wrong"): "did not accept the token",
        (TOKEN, "refused"): "may not write there",
        (TOKEN, "limited"): "rate limit",
        (TOKEN, "dropped"): "connection to the Hub failed",
        (TOKEN, "cut"): "connection to the Hub failed",
        (TOKEN, "public"): "exists and is public",
        (TOKEN, "busy"): "changed on the Hub meanwhile",
        (TOKEN, "closed"): "exists and is private",
        (TOKEN, "bad name"): "not a repository name",
    }
    publish = ["publish", "--model", model, "--repo-id"]
    results = commands(
        hub,
        *(
            [token, *publish, f"tester/{name}", "--public" if name == "closed" else "--private"]
            for token, name in cases
        ),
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
        32,
    )
    assert data.eval_results[0].metric_value == bundled.model.config.results["stsb"]["pearson"]
    assert set(data["widget"][0]) == {"example_title", "source_sentence", "sentences"}
