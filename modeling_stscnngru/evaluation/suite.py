"""Every figure in a multilingual model's card, with the peers' beside it."""

from pathlib import Path
from typing import Any

import numpy as np

from ..corpora import jobs, sts_files
from ..corpora.overlap import sentence_key
from ..corpora.pairs import Row, to_dataset
from ..names import TRACKS
from ..scoring.scorer import Scorer
from . import peers
from .agreement import agreement, pearson
from .cases import SPLITS, measure_cases
from .jobs import measure_jobs, measure_languages, measure_system
from .report import evaluate_sets
from .sameness import measure_sameness
from .systems import Ours, System
from .templated import measure_templated

# Kinds that a small model finds hard, each with the range that it should be in (model-labelled).
_HARD_PAIRS = [
    ("Idioms", "He kicked the bucket.", "He died.", "4-5"),
    ("Paraphrase with no word in common", "It is pouring.", "Heavy rain is falling.", "4-5"),
    ("A synonym of two words", "The valve is sealed", "The valve is closed tight", "4-5"),
    ("Its negation, which should be 0.5 lower", "The valve is sealed", "The valve is not sealed", "1-3"),
    ("A greeting with a word of two meanings", "Good morning.", "Guten Morgen.", "4-5"),
    ("A text too short to tell its language", "dix-sept", "17", "5"),
    ("A rare Finnish form", "Veljelläni on kolme koiraa.", "My brother has three dogs.", "5"),
    ("One sign in a short text", "Learn C#", "Learn C", "2-3"),
    ("A lone word of several languages", "Yes", "Ja", "5"),
    ("Double negation", "The result is not unexpected.", "The result is expected.", "4-5"),
    ("Direction", "Convert dollars to euros.", "Convert euros to dollars.", "2-3"),
    ("Units", "The meeting lasts 90 minutes.", "The meeting lasts an hour and a half.", "5"),
    ("A typing error that makes another word", "Where is my order?", "Where is my older?", "4-5"),
    ("Roles across languages", "The editor thanked the author.", "El autor dio las gracias al editor.", "2-3"),
]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(float(value), 4) if isinstance(value, float | np.floating | np.ndarray) else value


def unshared(rows: list[Row], train: list[Row]) -> list[Row]:
    """The pairs that share no sentence with `train`."""
    seen = {sentence_key(text) for row in train for text in row[:2]}
    return [row for row in rows if seen.isdisjoint(map(sentence_key, row[:2]))]


def _teacher_of(*sets: list[Row]) -> System:
    return peers.teacher(text for rows in sets for row in rows for text in row[:2])


def _peers_on(sets: dict[str, list[Row]]) -> dict[str, dict[str, Any]]:
    """By set. A peer's Pearson stands under its name, and its Spearman and mean error beside that."""
    found: dict[str, dict[str, Any]] = {name: {} for name in sets}
    for peer, system in (("teacher", _teacher_of(*sets.values())), ("tfidf", peers.tfidf())):
        for name, rows in sets.items():
            theirs = agreement(5 * system.score(rows), [row[2] for row in rows])
            found[name] |= {
                peer: theirs["pearson"],
                f"{peer}_spearman": theirs["spearman"],
                f"{peer}_mae": theirs["mae"],
            }
    return found


def _with_peers(scorer: Scorer, sets: dict[str, list[Row]], recorded: dict[str, Any] | None) -> dict[str, Any]:
    report = evaluate_sets(scorer, {name: to_dataset(rows) for name, rows in sets.items()})
    theirs = recorded or _peers_on(sets)
    report["sets"] = {name: theirs[name] | ours for name, ours in report["sets"].items()}
    return report


def _against_english(data_dir: Path, split: str, language: str) -> list[Row]:
    english, other = (sts_files.stsb(data_dir, split, code) for code in ("en", language))
    return [(a[0], b[1], a[2]) for a, b in zip(english, other, strict=True)]


def _languages(scorer: Scorer, data_dir: Path, recorded: dict[str, Any] | None) -> dict[str, Any]:
    tested = sts_files.STSB_LANGUAGES[1:]
    sets = {(code, "alone"): sts_files.stsb(data_dir, "test", code) for code in tested}
    sets |= {(code, "with_english"): _against_english(data_dir, "test", code) for code in tested}
    for code in (*tested, *sts_files.STSB_DEV_LANGUAGES):
        sets[code, "dev_with_english"] = _against_english(data_dir, "dev", code)
    languages: dict[str, Any] = {}
    teacher = None if recorded else _teacher_of(*sets.values())
    for (code, column), rows in sets.items():
        gold = [row[2] for row in rows]
        theirs = pearson(teacher.score(rows), gold) if teacher else (recorded or {})[code][column][1]
        languages.setdefault(code, {})[column] = [pearson(Ours(scorer).score(rows), gold), theirs]
    return languages


def _jobs_of_peers(data_dir: Path) -> dict[str, Any]:
    systems = {"tfidf": peers.tfidf(), "teacher": peers.teacher(jobs.dev_texts(data_dir))}
    return {name: measure_system(system, data_dir) for name, system in systems.items()}


def _more_languages(scorer: Scorer, data_dir: Path, recorded: dict[str, Any] | None) -> dict[str, list[float]]:
    """Each set's figure, and the teacher's."""
    if recorded is not None:
        theirs = {name: both[1] for name, both in recorded.items()}
    else:
        queries, corpus, graded = jobs.language_sets(data_dir)
        texts = [text for rows in (corpus, *queries.values()) for _, text in rows]
        texts += [text for rows in graded.values() for row in rows for text in row[:2]]
        theirs = measure_languages(peers.teacher(texts), data_dir)
    return {name: [ours, theirs[name]] for name, ours in measure_languages(Ours(scorer), data_dir).items()}


def measure_model(scorer: Scorer, data_dir: Path, recorded: dict[str, Any] | None = None) -> dict[str, Any]:
    """The figures that a model's card shows. Correlations and shares run from 0 to 1.

    The peers take most of the time and do not change, so theirs may come from another model's `recorded` results.
    """
    test = sts_files.stsb(data_dir, "test")
    parts = {"stsb": test, "stsb_unshared": unshared(test, sts_files.stsb(data_dir, "train"))}
    tracks = {name: sts_files.track(data_dir, name) for name in TRACKS}
    semeval = _with_peers(scorer, tracks, recorded and recorded["semeval2017"]["tracks"])
    hard = Ours(scorer).score([row[1:3] for row in _HARD_PAIRS])
    return _rounded(
        {
            **_with_peers(scorer, parts, recorded)["sets"],
            "semeval2017": {"primary": semeval["primary"], "tracks": semeval["sets"]},
            "languages": _languages(scorer, data_dir, recorded and recorded["languages"]),
            "more_languages": _more_languages(scorer, data_dir, (recorded or {}).get("more_languages")),
            "jobs": measure_jobs(scorer, data_dir),
            "jobs_of_peers": recorded["jobs_of_peers"] if recorded else _jobs_of_peers(data_dir),
            "same": measure_sameness(scorer, data_dir),
            "cases": [
                {"half": split, "kind": kind, **figures}
                for split in SPLITS
                for kind, figures in measure_cases(scorer, split).items()
            ],
            "templated": measure_templated(scorer),
            "hard_pairs": [[*row, score] for row, score in zip(_HARD_PAIRS, hard, strict=True)],
        }
    )
