"""Every test figure of a multilingual model, with the teacher's beside it."""

from pathlib import Path
from typing import Any

import numpy as np

from ..corpora import sts_files
from ..corpora.pairs import Row
from ..corpora.protocols import load_test_sets
from ..scoring.scorer import Scorer
from .agreement import pearson
from .minimal_pairs import ranked_rightly
from .report import evaluate_sets
from .teachers import embed

# Pairs that show what the model gets wrong, each with the range that it should be in (model-labelled).
_HARD_PAIRS = [
    ("Idioms", "He kicked the bucket.", "He died.", "4-5"),
    ("Paraphrase with no word in common", "It is pouring.", "Heavy rain is falling.", "4-5"),
    ("Double negation", "The result is not unexpected.", "The result is expected.", "4-5"),
    ("Direction", "Convert dollars to euros.", "Convert euros to dollars.", "2-3"),
    ("Signs", "It is -5 degrees outside.", "It is 5 degrees outside.", "2-3"),
    ("Units", "The meeting lasts 90 minutes.", "The meeting lasts an hour and a half.", "5"),
    ("Misspelt key words", "Where is my reciept?", "Where is my receipt?", "5"),
    ("Roles across languages", "The editor thanked the author.", "El autor dio las gracias al editor.", "2-3"),
]


def _cosines(vectors: np.ndarray) -> np.ndarray:
    first, second = np.split(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), 2)
    return (first * second).sum(1)


def _texts(rows: list[Row]) -> list[str]:
    return [row[0] for row in rows] + [row[1] for row in rows]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(float(value), 4) if isinstance(value, float | np.floating | np.ndarray) else value


def measure_model(scorer: Scorer, data_dir: Path) -> dict[str, Any]:
    """The figures that a model's card shows. Correlations run from 0 to 1."""
    versions = {language: sts_files.stsb(data_dir, "test", language) for language in sts_files.STSB_LANGUAGES}
    teacher = {language: embed(_texts(rows)) for language, rows in versions.items()}
    gold = np.array([row[2] for row in versions["en"]])

    stsb = evaluate_sets(scorer, load_test_sets("stsb", data_dir))["sets"]["test"]
    stsb["teacher"] = pearson(_cosines(teacher["en"]), gold)
    stsb["teacher_mae"] = np.abs(5 * _cosines(teacher["en"]) - gold).mean()

    semeval = evaluate_sets(scorer, load_test_sets("semeval2017", data_dir))
    tracks = semeval["sets"]
    for name, figures in tracks.items():
        rows = sts_files.track(data_dir, name)
        figures["teacher"] = pearson(_cosines(embed(_texts(rows))), [row[2] for row in rows])
    primary = semeval["primary"] | {"teacher": np.mean([figures["teacher"] for figures in tracks.values()])}

    def between(first: str, second: str) -> list[np.ndarray]:
        pairs = [(a[0], b[1]) for a, b in zip(versions[first], versions[second], strict=True)]
        theirs = _cosines(np.concatenate([teacher[first][: len(gold)], teacher[second][len(gold) :]]))
        return [pearson(scorer.score_details(pairs).scores, gold), pearson(theirs, gold)]

    languages = {
        name: {"alone": between(name, name), "with_english": between("en", name)} for name in list(versions)[1:]
    }
    hard = scorer.score_details([row[1:3] for row in _HARD_PAIRS]).scores
    return _rounded(
        {
            "stsb": stsb,
            "semeval2017": {"primary": primary, "tracks": tracks},
            "languages": languages,
            "minimal_pairs": ranked_rightly(scorer),
            "hard_pairs": [[*row, score] for row, score in zip(_HARD_PAIRS, hard, strict=True)],
        }
    )
