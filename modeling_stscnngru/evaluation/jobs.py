"""How well a scorer does users' jobs: grading, duplicates, intents, records and translations."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..corpora import jobs
from ..scoring.scorer import Scorer
from .agreement import average_precision, spearman
from .systems import Ours, System

MEASURES = {"graded": "Spearman", "binary": "average precision", "retrieval": "first hit"}
_MOSTLY_THE_SAME = 4.0


def _first_hits(system: System, queries: list[jobs.Keyed], corpus: list[jobs.Keyed]) -> float:
    found = system.best([text for _, text in queries], [text for _, text in corpus])
    return float(np.mean([row >= 0 and corpus[row][0] == key for (key, _), row in zip(queries, found, strict=True)]))


def measure_languages(system: System, data_dir: Path) -> dict[str, float]:
    """On the sets under `languages/`: first hits among NTREX translations, and Spearman on the graded sets."""
    queries, corpus, graded = jobs.language_sets(data_dir)
    found = {f"ntrex-{code}": _first_hits(system, each, corpus) for code, each in queries.items()}
    return found | {
        name: float(spearman(system.score(rows), np.array([row[2] for row in rows]))) for name, rows in graded.items()
    }


def measure_set(system: System, data_dir: Path, name: str, shape: str) -> float:
    if shape == "retrieval":
        return _first_hits(system, *(jobs.keyed(data_dir, name, part) for part in ("queries", "corpus")))
    rows = jobs.pairs(data_dir, name)
    measure = spearman if shape == "graded" else average_precision
    return float(measure(system.score(rows), np.array([row[2] for row in rows])))


def measure_system(system: System, data_dir: Path) -> dict[str, Any]:
    """Each set's figure, from 0 to 1, and each group's, which is the plain mean of its sets."""
    sets: dict[str, dict[str, Any]] = {
        name: {"group": group, "measure": MEASURES[job.shape], "value": measure_set(system, data_dir, name, job.shape)}
        for group, job in jobs.JOBS.items()
        for name in job.sets
    }
    groups = {group: fmean(sets[name]["value"] for name in job.sets) for group, job in jobs.JOBS.items()}
    return {"sets": sets, "groups": groups}


def translations_accepted(system: System, data_dir: Path) -> dict[str, dict[str, float]]:
    """The share that scores 4 or more, of true translations and of each against the next sentence's translation."""
    accepted: dict[str, list[np.ndarray]] = {}
    for name in jobs.JOBS["translations"].sets:
        scores = system.score(jobs.translation_pairs(data_dir, name))
        accepted.setdefault(name.partition("-")[0], []).append(scores.reshape(2, -1) >= _MOSTLY_THE_SAME)
    accepted["all"] = [part for parts in accepted.values() for part in parts]
    return {
        source: dict(zip(("true", "shifted"), np.hstack(parts).mean(1).tolist(), strict=True))
        for source, parts in accepted.items()
    }


def measure_jobs(scorer: Scorer, data_dir: Path) -> dict[str, Any]:
    """`sets`, `groups` and `accepted` translations, on the dev sets under `data_dir`."""
    system = Ours(scorer)
    return measure_system(system, data_dir) | {"accepted": translations_accepted(system, data_dir)}
