"""Measured figures as Markdown tables, for the card and the terminal."""

from collections.abc import Mapping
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


def group_table(systems: Systems) -> str:
    measures = {entry["group"]: entry["measure"] for entry in next(iter(systems.values()))["sets"].values()}
    rows = [
        [title, measures[group], *(points(each["groups"][group]) for each in systems.values())]
        for group, title in _GROUPS.items()
    ]
    return markdown_table(["Job, the mean of its sets", "Measure, x 100", *systems], rows)


def translation_table(jobs: dict[str, Any]) -> str:
    shares = [(title, jobs["accepted"][source]) for source, title in _SOURCES.items()]
    rows = [[title, f"{share['true']:.1%}", f"{share['shifted']:.2%}"] for title, share in shares]
    return markdown_table(["Scored 4 or more", "True translations", "Shifted by one sentence"], rows)
