"""The model card, generated from a model's configuration and the results recorded in it."""

from pathlib import Path
from string import Template
from typing import Any

import yaml
from transformers import PretrainedConfig

from ..markdown import markdown_table
from ..names import LANGUAGE_NAMES, TRACKS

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


def render_card(config: PretrainedConfig) -> str:
    multilingual = config.preset == "multilingual"
    # The template's parts start at lines such as "<!-- english -->".
    template = Path(__file__).with_name("card_template.md").read_text(encoding="utf-8")
    parts = [part.split(" -->\n", 1) for part in template.split("<!-- ")[1:]]
    text = "".join(body for name, body in parts if name in ("all", "multilingual" if multilingual else "english"))
    body = Template(text).substitute(
        preset=config.preset,
        languages=", ".join(LANGUAGE_NAMES.values()),
        max_tokens=config.max_tokens,
        vectors=config.vectors or "not recorded",
        trained_on=markdown_table(
            ["Set", "Pairs"], [(each["name"], f"{each['pairs']:,}") for each in config.trained_on]
        ),
        results=results_markdown(config.results),
    )
    return f"---\n{yaml.safe_dump(_metadata(config, multilingual), allow_unicode=True, sort_keys=False)}---\n\n{body}"


def _metadata(config: PretrainedConfig, multilingual: bool) -> dict[str, Any]:
    names = [each["name"] for each in config.trained_on]
    known = {"stsb": ["mteb/stsbenchmark-sts"], "semeval2017": [f"mteb/sts{year}-sts" for year in range(12, 17)]}
    datasets = [
        hub_id for name in names for hub_id in known.get(name, [name] if "/" in name and " " not in name else [])
    ]
    if multilingual:
        datasets = [*known["stsb"], "PhilipMay/stsb_multi_mt", *known["semeval2017"]]
    metadata: dict[str, Any] = {
        "library_name": "transformers",
        "pipeline_tag": "sentence-similarity",
        "language": list(LANGUAGE_NAMES) if multilingual else ["en"],
        "license": "cc-by-sa-4.0",
        "tags": ["sentence-similarity", "semantic-textual-similarity", "cnn", "gru", "custom_code"],
        "datasets": datasets,
        "widget": [
            {"example_title": title, "source_sentence": source, "sentences": list(sentences)}
            for title, source, sentences in _WIDGET[: 2 if multilingual else 1]
        ],
    }
    results, stsb = config.results, {"type": "mteb/stsbenchmark-sts", "name": "STS Benchmark", "split": "test"}
    if "stsb" in results:
        semeval = {"type": "semeval-2017-task-1", "name": "SemEval-2017 task 1, mean of seven tracks", "split": "test"}
        measured = [(stsb, results["stsb"]), (semeval, results["semeval2017"]["primary"])]
    elif "dev" in results:
        name = results["dev"]["name"]
        measured = [({"type": name, "name": name, "split": "validation"}, results["dev"])]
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


def _x100(value: float) -> str:
    return f"{100 * value:.1f}"


def _correlation_row(name: str, figures: dict[str, Any]) -> list[str]:
    interval = " to ".join(map(_x100, figures["pearson_interval"]))
    return [name, _x100(figures["pearson"]), interval, _x100(figures["spearman"]), _x100(figures["teacher"])]


def results_markdown(results: dict[str, Any]) -> str:
    if "stsb" not in results:
        if dev := results.get("dev"):
            return (
                f"On the {dev['pairs']:,} dev pairs of {dev['name']}, which also chose the epoch: Pearson x 100 is "
                f"{_x100(dev['pearson'])}, Spearman {_x100(dev['spearman'])}. "
                "Run `stscnngru evaluate` for test figures."
            )
        return "No results are recorded for these weights."
    stsb, semeval = results["stsb"], results["semeval2017"]
    correlations = [
        _correlation_row("STS Benchmark test", stsb),
        _correlation_row("SemEval-2017 primary, untranslated", semeval["primary"]),
        *(_correlation_row(f"Track {name}, {TRACKS[name]}", figures) for name, figures in semeval["tracks"].items()),
    ]
    languages = [
        [LANGUAGE_NAMES[code], *map(_x100, figures["alone"] + figures["with_english"])]
        for code, figures in sorted(results["languages"].items())
    ]
    minimal = [
        [kind, figures["patterns"], figures["triples"], f"{figures['right']:.1%}"]
        for kind, figures in results["minimal_pairs"].items()
    ]
    forms = ", ".join(
        f"{results['minimal_pairs']['numbers'][form]:.1%} as {form}" for form in ("digits", "decimals", "words")
    )
    return "\n\n".join(
        [
            "Correlations x 100, from `python scripts/report.py --data-dir DIR`. The teacher is the cosine of\n"
            "`paraphrase-multilingual-MiniLM-L12-v2`. Intervals are from a bootstrap over pairs.",
            markdown_table(["Test set", "Pearson", "95% interval", "Spearman", "Teacher's Pearson"], correlations),
            f"On the STS Benchmark's test split:\n\n"
            f"- The mean absolute error is {stsb['mae']:.3f} on the 0-5 scale "
            f"(teacher's cosine x 5: {stsb['teacher_mae']:.3f}).\n"
            f"- The stated 80% interval holds {stsb['inside_interval']:.1%} of the gold scores.\n"
            f"- The cosine of `encode()` has Pearson {_x100(stsb['cosine'])}.\n"
            f"- {stsb['seen_in_training']} of its {stsb['pairs']:,} pairs also stand in its own train split.",
            "### By language",
            "Pearson on machine translations of the STS Benchmark's test split. "
            "Arabic is measured by tracks 1 and 2.\n"
            "**Italian, Portuguese, Dutch, Polish, Russian and Japanese have no measurement against human scores.**",
            markdown_table(["Language", "Alone", "Teacher", "Against English", "Teacher"], languages),
            "### Minimal pairs",
            "How often a harmless rewording outscores a small change of meaning. The patterns are model-written,\n"
            "are not used in training, and run within and across languages.",
            markdown_table(["Kind", "Patterns", "Triples", "Ranked rightly"], minimal),
            f"Numbers: {forms}.",
            "### Known failures\n\nThe expected ranges are model-labelled.",
            markdown_table(
                ["Kind", "First", "Second", "Expected", "Score"],
                [[*row[:4], f"{row[4]:.1f}"] for row in results["hard_pairs"]],
            ),
        ]
    )
