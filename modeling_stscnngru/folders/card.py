"""The model card, generated from a model's configuration and the results recorded in it."""

import re
from pathlib import Path
from string import Template
from typing import Any

import yaml

from ..languages import LANGUAGE_NAMES, read_by
from ..markdown import markdown_table
from .card_results import results_markdown

_WIDGET = [
    (
        "Rewording",
        "The parcel arrived late.",
        ["The package came late.", "The parcel did not arrive late.", "She plays the cello."],
    ),
    (
        "Across languages",
        "How do I change my password?",
        ["¿Cómo cambio mi contraseña?", "如何修改我的密码？", "Wo ist meine Rechnung?"],
    ),
]
_PROTOCOLS = {"stsb": ["mteb/stsbenchmark-sts"], "semeval2017": [f"mteb/sts{year}-sts" for year in range(12, 17)]}
# The Hub refuses a card whose data set ids are not `NAME` or `OWNER/NAME` in these characters.
_HUB_SET = re.compile(r"([\w-]+/[\w.-]+)(?::(.+))?", re.ASCII)
_NOT_IN_AN_ID = re.compile(r"[^\w.-]+", re.ASCII)


def render_card(config: Any) -> str:
    """`config` is a model's configuration, or anything with its attributes."""
    multilingual = config.preset == "multilingual"
    since = [f"since format {version}" for version in range(2, config.format_version + 1)]
    wanted = ["all", "multilingual", f"format {config.format_version}", *since] if multilingual else ["all", "english"]
    # The template's parts start at lines such as "<!-- english -->".
    template = Path(__file__).with_name("card_template.md").read_text(encoding="utf-8")
    parts = [part.split(" -->\n", 1) for part in template.split("<!-- ")[1:]]
    body = Template("".join(text for name, text in parts if name in wanted)).substitute(
        preset=config.preset,
        languages=", ".join(LANGUAGE_NAMES.get(code, code) for code in read_by(config)),
        max_tokens=config.max_tokens,
        vectors=config.vectors or "not recorded",
        trained_on=markdown_table(
            ["Set", "Pairs"], [(each["name"], f"{each['pairs']:,}") for each in config.trained_on]
        ),
        results=results_markdown(config.results),
    )
    return f"---\n{yaml.safe_dump(_metadata(config, multilingual), allow_unicode=True, sort_keys=False)}---\n\n{body}"


def _hub_ids(name: str) -> list[str]:
    on_hub = _HUB_SET.fullmatch(name)
    return [on_hub[1]] if on_hub else _PROTOCOLS.get(name, [])


def _dev_set(name: str) -> dict[str, str]:
    """A protocol, a Hub data set or a user's file, as `model-index` names it."""
    on_hub = _HUB_SET.fullmatch(name)
    key = on_hub[1] if on_hub else _NOT_IN_AN_ID.sub("-", name).strip("-.") or "labelled-pairs"
    return {"type": key, "name": name, "split": "validation"} | ({"config": on_hub[2]} if on_hub and on_hub[2] else {})


def _metadata(config: Any, multilingual: bool) -> dict[str, Any]:
    datasets = [hub_id for each in config.trained_on for hub_id in _hub_ids(each["name"])]
    if multilingual:
        datasets = [*_PROTOCOLS["stsb"], "PhilipMay/stsb_multi_mt", *_PROTOCOLS["semeval2017"]]
    metadata: dict[str, Any] = {
        "library_name": "transformers",
        "pipeline_tag": "sentence-similarity",
        "language": list(read_by(config)),
        "license": "cc-by-sa-4.0",
        "tags": ["sentence-similarity", "semantic-textual-similarity", "cnn", "gru", "custom_code"],
        "datasets": datasets,
        "widget": [
            {"example_title": title, "source_sentence": source, "sentences": list(sentences)}
            for title, source, sentences in _WIDGET[: 2 if multilingual else 1]
        ],
    }
    results = config.results
    stsb = {"type": "mteb/stsbenchmark-sts", "name": "STS Benchmark", "split": "test"}
    if "stsb" in results:
        semeval = {"type": "semeval-2017-task-1", "name": "SemEval-2017 task 1, mean of seven tracks", "split": "test"}
        measured = [(stsb, results["stsb"]), (semeval, results["semeval2017"]["primary"])]
    elif "dev" in results:
        measured = [(_dev_set(results["dev"]["name"]), results["dev"])]
    else:
        return metadata
    index = [
        {
            "task": {"type": "sentence-similarity"},
            "dataset": dataset,
            "metrics": [{"type": f"{key}r", "value": round(figures[key], 4)} for key in ("pearson", "spearman")],
        }
        for dataset, figures in measured
    ]
    return metadata | {"model-index": [{"name": f"stscnngru-{config.preset}", "results": index}]}
