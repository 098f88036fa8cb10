import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from modeling_stscnngru import Scorer, adapt
from modeling_stscnngru.corpora.pairs import to_dataset
from modeling_stscnngru.training.trainer import Settings, TokenisedPairs, described, fit, training_arguments

from ..support import tiny
from ..support.processes import ROOT, STSCNNGRU, launch_two, run


@pytest.fixture
def flags(small_data, vector_file):
    return ["--data-dir", small_data, "--vectors", vector_file]


def weights(folder):
    return torch.cat(
        [
            tensor.flatten().double()
            for _, tensor in sorted(load_file(folder / "model.safetensors").items())
            if tensor.is_floating_point()
        ]
    )


def test_training_learns_and_leaves_a_whole_model(cli, refused, flags, tmp_path):
    code, out, err = cli("train", *flags, "--output-dir", tmp_path, "--epochs", 5, "--json")
    epochs = [float(line.rpartition(" ")[2]) for line in err.splitlines() if "dev Pearson" in line]
    config = Scorer.from_pretrained(tmp_path).model.config
    assert (code, config.preset, config.vectors, config.trained_on) == (
        0,
        "paper",
        "file vectors.txt",
        [{"name": "stsb", "pairs": 256}],
    )
    assert len(epochs) == 5 and max(epochs) > 60
    assert (
        100 * config.results["dev"]["pearson"]
        == pytest.approx(max(epochs), abs=0.01)
        == pytest.approx(100 * json.loads(out)["dev_pearson"], abs=0.01)
    )
    assert not (tmp_path / "checkpoints").exists()
    assert "already holds a model" in refused("train", *flags, "--output-dir", tmp_path)


def test_the_steps_are_adam_on_the_papers_loss(tmp_path):
    ours, reference = (tiny.scorer("paper", dropout=0.0) for _ in range(2))
    data, settings = to_dataset(tiny.labelled(64, 0)), Settings(epochs=3, checks_per_epoch=1)
    fit(ours.model, ours.tokenizer, data, data, settings, training_arguments(tmp_path, settings))

    model, batch = reference.model.train(), TokenisedPairs(data, reference.runner).__getitems__(list(range(64)))
    optimizer, after_each_step = torch.optim.Adam(model.parameters(), 0.001), []
    for _ in range(3):
        optimizer.zero_grad()
        (model(**batch).loss + 0.004 / 2 * sum(p.square().sum() for p in model.parameters())).backward()
        optimizer.step()
        after_each_step.append(torch.nn.utils.parameters_to_vector(model.parameters()).detach())
    trained = torch.nn.utils.parameters_to_vector(ours.model.cpu().parameters())
    assert min((trained - step).abs().max() for step in after_each_step) < 1e-5  # whichever epoch was best
    assert torch.equal(ours.model.encoder.vectors.table, model.encoder.vectors.table)


def test_training_leaves_no_subnormal_weight(tmp_path):
    scorer, data, settings = tiny.scorer("paper"), to_dataset(tiny.labelled(64, 0)), Settings(epochs=1)
    hidden = scorer.model.head.hidden.weight
    with torch.no_grad():  # a dead unit: no gradient reaches it, and only L2 moves it
        hidden[0], scorer.model.head.bins.weight[:, 0] = 1e-40, 0
    fit(scorer.model, scorer.tokenizer, data, data, settings, training_arguments(tmp_path, settings))
    assert not hidden[0].any() and hidden[1].any()


def test_two_ranks_make_the_same_update_as_one(cli, flags, tmp_path):
    flags = [*flags, "--preset", "hcti", "--epochs", 1, "--dropout", 0, "--json"]
    summary = json.loads(launch_two("train.py", *flags, "--output-dir", tmp_path / "two").stdout)
    assert (summary["world_size"], summary["steps"]) == (2, 4)
    cli("train", *flags, "--output-dir", tmp_path / "one")
    cli("train", *flags, "--output-dir", tmp_path / "half", "--batch-size", 32)
    assert (weights(tmp_path / "two") - weights(tmp_path / "one")).abs().mean() < 1e-7
    assert (weights(tmp_path / "half") - weights(tmp_path / "one")).abs().mean() > 1e-4


def test_a_killed_run_resumes_to_the_same_weights(cli, refused, flags, tmp_path):
    flags, killed = [*flags, "--preset", "hcti", "--epochs", 25], tmp_path / "killed"
    with subprocess.Popen(
        [*STSCNNGRU, "train", *map(str, flags), "--output-dir", killed], stderr=subprocess.DEVNULL
    ) as job:
        while job.poll() is None and len(list(killed.glob("checkpoints/*/trainer_state.json"))) < 2:
            time.sleep(0.005)
        job.kill()
    assert os.listdir(killed) == ["checkpoints"]
    stored = load_file(next(killed.glob("checkpoints/*/trainer_state.json")).with_name("model.safetensors"))
    assert "head.bins.weight" in stored and "encoder.vectors.table" not in stored
    assert "other settings" in refused("train", *flags, "--output-dir", killed, "--seed", 1)
    assert "resuming from" in cli("train", *flags, "--output-dir", killed)[2]
    cli("train", *flags, "--output-dir", tmp_path / "whole")
    np.testing.assert_allclose(weights(killed), weights(tmp_path / "whole"), atol=1e-6)


def test_fine_tuning_learns_a_users_labels(cli, tmp_path, bundled):
    rows = [(a, b, "yes" if "dog" in a + b or "tea" in a + b else "no") for a, b, _ in tiny.labelled(400, 0)]
    path = tiny.write(tmp_path / "mine.tsv", [("a", "b", "label"), *rows])
    settings = "--learning-rate", 0.005, "--epochs", 24  # labels that keep the scale pull more gently than 0 and 5
    code, out, _ = cli("adapt", "--input", path, "--output-dir", tmp_path / "out", *settings)
    before, after = (float(line.split()[2].strip(",")) for line in out.splitlines()[1:3])
    assert code == 0 and after > before + 0.3
    config = Scorer.from_pretrained(tmp_path / "out").model.config
    assert config.trained_on[:-1] == bundled.model.config.trained_on and config.trained_on[-1]["pairs"] == 280
    assert not any("mine.tsv" in (tmp_path / "out" / name).read_text() for name in ("config.json", "README.md"))
    assert "stsb" not in config.results


def test_a_model_that_got_worse_is_not_saved(tmp_path, caplog, bundled):
    path = tiny.write(tmp_path / "mine.tsv", [("a", "b", "label"), *tiny.labelled(100, 0)])
    assert adapt(path, tmp_path / "out", epochs=1, learning_rate=3.0)["worse"]
    assert "holds the original" in caplog.text
    assert Scorer.from_pretrained(tmp_path / "out").fingerprint == bundled.fingerprint


def test_flags_that_do_not_apply_are_refused(refused, tmp_path):
    out = ["--output-dir", tmp_path / "out"]
    assert "use `adapt`" in refused("train", "--train-file", "mine.csv", *out)
    assert "--vectors does not apply" in refused("train", "--preset", "multilingual", "--vectors", "x", *out)
    assert "must be 1 or more" in refused("train", "--epochs", 0, *out)
    few = tiny.write(tmp_path / "few.tsv", [("a", "b", "label"), *tiny.labelled(9, 0)])
    assert "at least 20" in refused("train", "--preset", "paper", "--train-file", few, *out)


def test_a_lone_process_under_accelerate_gets_every_core(tmp_path):
    script = tmp_path / "threads.py"
    script.write_text(
        "from modeling_stscnngru.cli.main import main\nmain(['score', 'a', 'b'])\n"
        "import torch\nprint(torch.get_num_threads())"
    )
    usual = run([sys.executable, "-c", "import torch; print(torch.get_num_threads())"]).stdout.split()
    assert run([sys.executable, "-m", "accelerate.commands.launch", script]).stdout.split()[-1:] == usual


@pytest.mark.parametrize("name", ["format-1/paper", "format-2/multilingual"])
def test_checkpoints_of_earlier_formats_keep_their_name(name):
    """A run is named by its configuration, and resumes only under that name."""
    folder = ROOT / "tests/saved" / name
    now, then = described(Scorer.from_pretrained(folder).model.config), json.loads((folder / "config.json").read_text())
    assert json.loads(json.dumps(now)) | {"transformers_version": ""} == then | {"transformers_version": ""}
