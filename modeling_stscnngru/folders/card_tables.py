"""Measured figures as Markdown tables, for the card and the terminal."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from ..markdown import markdown_table

Systems = Mapping[str, dict[str, Any]]
"""Each system's figures, by the heading of its column."""
_GROUPS = {
    "graded": "Graded similarity",
    "duplicates": "Duplicates",
    "intents": "Intents",
    "records": "Records",
    "translations": "Finding translations",
    "quality": "Translation quality",
}
_DECIDED = {
    "merges": "Top hits, model-labelled",
    "tatoeba": "Tatoeba translations, and shifted by one",
    "ntrex": "NTREX translations, and shifted by one",
    "people": "The five below, labelled by people",
}
_DECISIONS = {
    "precision": "Drops that are right",
    "same_dropped": "Same: dropped",
    "same_marked": "Same: dropped or likely",
    "others_dropped": "Others: dropped",
    "others_marked": "Others: dropped or likely",
}
_SOURCES = {"ntrex": "NTREX", "tatoeba": "Tatoeba", "all": "Both"}


def points(value: float) -> str:
    return f"{100 * value:.1f}"


def set_table(systems: Systems) -> str:
    sets = next(iter(systems.values()))["sets"]
    rows = [
        [name, _GROUPS[group], entry["measure"], *(points(each["sets"][name]["value"]) for each in systems.values())]
        for group in _GROUPS
        for name, entry in sorted(sets.items())
        if entry["group"] == group
    ]
    return markdown_table(["Set", "Job", "Measure, x 100", *systems], rows)


def _without_paws(system: dict[str, Any]) -> float:
    return fmean(
        entry["value"] for name, entry in system["sets"].items() if entry["group"] == "duplicates" and name != "paws-en"
    )


def group_table(systems: Systems) -> str:
    measures = {entry["group"]: entry["measure"] for entry in next(iter(systems.values()))["sets"].values()}
    rows = [
        [title, measures[group], *(points(each["groups"][group]) for each in systems.values())]
        for group, title in _GROUPS.items()
    ]
    # We train on generated pairs that are like PAWS, and the peers do not.
    rows.insert(2, ["The same, less PAWS", rows[1][1], *(points(_without_paws(each)) for each in systems.values())])
    return markdown_table(["Job, the mean of its sets", "Measure, x 100", *systems], rows)


def translation_table(jobs: dict[str, Any]) -> str:
    shares = [(title, jobs["accepted"][source]) for source, title in _SOURCES.items()]
    rows = [[title, f"{share['true']:.1%}", f"{share['shifted']:.2%}"] for title, share in shares]
    return markdown_table(["Scored 4 or more", "True translations", "Shifted by one sentence"], rows)


def sameness_table(sets: dict[str, dict[str, Any]]) -> str:
    rows = [
        [
            _DECIDED.get(name, name),
            f"{figures['pairs']:,}",
            *(f"{figures[key]:.1%}" for key in _DECISIONS),
            f"{figures['auc']:.2f}",
            f"{figures['calibration_error']:.3f}",
        ]
        for name in [*_DECIDED, *sorted(sets.keys() - _DECIDED.keys())]
        for figures in [sets[name]]
    ]
    return markdown_table(["Set", "Pairs", *_DECISIONS.values(), "AUC", "Calibration error"], rows)
