import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from modeling_stscnngru import Scorer, StsError
from modeling_stscnngru.folders.stored import BUNDLED

from ..support import tiny

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture
def folder(tmp_path):
    tiny.scorer("paper").save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["format-1/paper", "format-1/hcti", *(f"format-{n}/multilingual" for n in (1, 2, 3))])
def test_folders_of_earlier_releases_still_open(name):
    expected = json.loads((SAVED / name / "scores.json").read_text(encoding="utf-8"))
    result = Scorer.from_pretrained(SAVED / name).score_details(expected["pairs"])
    np.testing.assert_allclose(result.scores, expected["scores"], atol=1e-4)
    np.testing.assert_allclose(result.same, expected.get("same", result.probabilities[:, 5]), atol=1e-4)


def test_a_newer_format_is_refused(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(StsError, match=r"format 99.*upgrade"):
        Scorer.from_pretrained(folder)
    with pytest.raises(ValueError, match="format 99"):
        AutoModel.from_pretrained(folder, trust_remote_code=True)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: data[:-900] + b"\x55" * 8 + data[-892:], lambda data: b""]
)
def test_damaged_weights_are_refused(folder, damage):
    path = folder / "model.safetensors"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StsError, match=r"model\.safetensors: damaged"):
        Scorer.from_pretrained(folder)


def test_a_missing_weight_is_never_made_up(folder):
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    del weights["encoder.gru.weight_hh_l0"]
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    with pytest.raises(StsError, match="weight_hh_l0"):
        Scorer.from_pretrained(folder)
    with pytest.raises(ValueError, match="weight_hh_l0"):
        AutoModel.from_pretrained(folder, trust_remote_code=True)


def test_a_folder_saved_again_by_transformers_opens(tmp_path):
    scorer = tiny.scorer("multilingual")
    scorer.save_pretrained(tmp_path / "ours")
    AutoModel.from_pretrained(tmp_path / "ours", trust_remote_code=True).save_pretrained(tmp_path / "theirs")
    shutil.copy(tmp_path / "ours/tokenizer.json", tmp_path / "theirs")
    pairs = [("the dog runs", "a cat eats")]
    assert Scorer.from_pretrained(tmp_path / "theirs").score(pairs) == pytest.approx(scorer.score(pairs))


def test_saving_overwrites_nothing_unasked(folder, tmp_path):
    before, other = (folder / "model.safetensors").read_bytes(), tiny.scorer("hcti")
    with pytest.raises(StsError, match="already holds a model"):
        other.save_pretrained(folder)
    assert (folder / "model.safetensors").read_bytes() == before
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(StsError, match=r"README\.md"):
        other.save_pretrained(tmp_path)
    other.save_pretrained(folder, overwrite=True)
    assert Scorer.from_pretrained(folder).model.config.preset == "hcti"


def test_missing_models_are_named(refused, tmp_path):
    assert "no such model folder" in refused("score", "a", "b", "--model", tmp_path / "absent")
    assert "lacks" in refused("score", "a", "b", "--model", tmp_path)


def test_the_bundled_model_is_under_90_mb():
    assert 1e6 < sum(path.stat().st_size for path in BUNDLED.iterdir()) <= 90e6
