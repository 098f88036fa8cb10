"""What each part of the multilingual model is worth, on dev data."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ...corpora.pairs import to_dataset
from ...evaluation.agreement import pearson
from ...evaluation.cases import measure_cases
from ...evaluation.jobs import measure_set
from ...evaluation.systems import Cosine, Ours
from ...markdown import markdown_table
from ...scoring.scorer import Scorer
from ..trainer import fit, training_arguments
from . import recipe

_SHAPES: dict[str, dict[str, Any]] = {
    "Whole model": {},
    "No CNN": {"windows": []},
    "No GRU": {"gru_units": 0},
    "Neither": {"windows": [], "gru_units": 0},
}
_HEADER = ["Variant", "STS, English", "STS, across", "Intents, by `encode()`", "Quora", "PAWS", "Roles", "Negation"]


def ablation_table(data_dir: Path, share: float, seed: int = 0) -> str:
    """Each variant is trained on the same `share` of the training pairs, over the same word vectors."""
    materials = recipe.gather(data_dir, seed)
    sets = recipe.dev_sets(data_dir)
    dev = recipe.selection_set(data_dir)
    settings = dataclasses.replace(recipe.SETTINGS, seed=seed)
    teaching = recipe.Teaching(materials, seed)
    picks = np.random.default_rng(seed).permutation(len(materials.rows))[: int(share * len(materials.rows))]
    train = to_dataset(materials.rows[i] for i in picks)
    lines = []
    for name, shape in _SHAPES.items():
        model, tokenizer = recipe.untrained_model(materials, seed, **shape)
        with tempfile.TemporaryDirectory() as scratch:
            fit(model, tokenizer, train, dev, settings, training_arguments(Path(scratch), settings), teaching)
        scorer = Scorer(model, tokenizer)
        ours = Ours(scorer)
        cases = measure_cases(scorer, "dev")
        figures: list[Any] = [
            *(pearson(ours.score(sets[part]), [row[2] for row in sets[part]]) for part in ("english", "across")),
            np.mean(
                [
                    measure_set(Cosine(scorer.encode), data_dir, each, "retrieval")
                    for each in ("banking77-en", "clinc150-en")
                ]
            ),
            *(measure_set(ours, data_dir, each, "binary") for each in ("quora-en", "paws-en")),
            *(cases[kind]["right"] for kind in ("roles", "negation")),
        ]
        lines.append([name, *(f"{100 * figure:.1f}" for figure in figures)])
    return markdown_table(_HEADER, lines)
