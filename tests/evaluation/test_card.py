import json
import re
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from modeling_stscnngru.folders.card import render_card

from ..support.processes import ROOT

HUB_RULE = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)


def card(**settings):
    defaults = {
        "preset": "paper",
        "format_version": 2,
        "max_tokens": 30,
        "profiles": 0,
        "vectors": "",
        "trained_on": [],
        "results": {},
    }
    _, metadata, body = re.split(r"(?m)^---\n", render_card(SimpleNamespace(**defaults | settings)), maxsplit=2)
    return yaml.safe_load(metadata), body


def trained_on(name):
    dev = {"name": name, "pairs": 9, "pearson": 0.5, "spearman": 0.4}
    metadata, _ = card(trained_on=[{"name": name, "pairs": 90}], results={"dev": dev})
    return metadata["datasets"], metadata["model-index"][0]["results"][0]["dataset"]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1) | st.text("ab/:. -é", min_size=1))
@example("my labels.csv")
@example("数据")
def test_data_set_ids_fit_the_hubs_rule(name):
    listed, dataset = trained_on(name)
    assert all(HUB_RULE.fullmatch(key) for key in [*listed, dataset["type"]]) and dataset["name"] == name


def test_a_hub_configuration_is_kept_apart_from_the_id():
    listed, dataset = trained_on("PhilipMay/stsb_multi_mt:de")
    assert (*listed, dataset["type"], dataset["config"]) == ("PhilipMay/stsb_multi_mt",) * 2 + ("de",)


def test_results_recorded_in_format_1_still_make_a_card():
    results = json.loads((ROOT / "tests/evaluation/results-format-1.json").read_text(encoding="utf-8"))
    metadata, body = card(preset="multilingual", format_version=1, results=results)
    assert metadata["model-index"][0]["results"][0]["metrics"][0]["value"] == 0.8557
    assert re.search(r"four cross-lingual tracks +\| 1,000 +\| 61\.3 +\| 67\.5 ", body)
    assert "glossaries" in body and "Banking77" not in body and "TF-IDF" not in body


@pytest.mark.parametrize("preset", ["paper", "multilingual"])
def test_only_the_model_that_read_the_wide_text_credits_it(preset):
    body = card(preset=preset)[1]
    assert ("MASSIVE" in body, "Banking77" in body, "glossaries" in body) == (preset == "multilingual",) * 2 + (False,)
