"""What each part of the multilingual model is worth, on dev data."""

import dataclasses
import random
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...corpora.pairs import Row, to_dataset
from ...evaluation.metrics import pearson
from ...markdown import markdown_table
from ...scoring.scorer import Scorer
from ..trainer import fit, training_arguments
from . import recipe
from .edits import negate
from .roles import SWAPPED, role_pairs

_SHAPES: dict[str, dict[str, Any]] = {
    "Whole model": {},
    "No CNN": {"windows": []},
    "No GRU": {"gru_units": 0},
    "No matching": {"match_width": 0},
    "With self-attention": {"self_attention": True},
}


def _dev_contrasts(english: list[Row], seed: int) -> dict[str, list[tuple[str, str, str]]]:
    """Anchor, twin and change: dev paraphrases against a negation, and fresh draws from the role generator."""
    rng = random.Random(seed + 1)
    negations = [(a, b, negated) for a, b, score in english if score >= 4 and (negated := negate(a, "en", rng))]
    events = list(role_pairs(600, rng))
    roles = [(a, twin, swap) for (a, twin, _), (_, swap, score) in pairwise(events) if score == SWAPPED and a != twin]
    return {"Negation, % right": negations, "Roles, % right": roles}


def ablation_table(data_dir: Path, share: float, seed: int = 0) -> str:
    """Each variant is trained on the same `share` of the training pairs."""
    materials, sets = recipe.gather(data_dir, seed), recipe.dev_sets(data_dir)
    table, dev = recipe.word_table(materials, recipe.VECTORS, seed), recipe.selection_set(data_dir)
    settings = dataclasses.replace(recipe.SETTINGS, seed=seed)
    rows = recipe.training_rows(materials, seed)
    variants = [(name, table, rows, shape) for name, shape in _SHAPES.items()]
    # With no step of learning, the table is the teachers' word vectors, weighted by frequency.
    untaught = recipe.word_table(materials, dataclasses.replace(recipe.VECTORS, steps=0), seed)
    variants.append(
        ("No distillation", untaught, recipe.training_rows(dataclasses.replace(materials, mined=[]), seed), {})
    )

    lines, contrasts = [], _dev_contrasts(sets["english"], seed)
    for name, vectors, pairs, shape in variants:
        model = recipe.untrained_model(materials, vectors, seed, **shape)
        picks = np.random.default_rng(seed).permutation(len(pairs))[: int(share * len(rows))]
        with tempfile.TemporaryDirectory() as scratch:
            train = to_dataset(pairs[i] for i in picks)
            fit(model, materials.tokenizer, train, dev, settings, training_arguments(Path(scratch), settings))
        scorer = Scorer(model, materials.tokenizer)
        figures = [
            pearson(scorer.score_details([r[:2] for r in part]).scores, [r[2] for r in part]) for part in sets.values()
        ]
        for triples in contrasts.values():
            twins, changed = (
                scorer.score_details([(each[0], each[side]) for each in triples]).scores for side in (1, 2)
            )
            figures.append((twins > changed).mean())
        lines.append([name, *(f"{100 * figure:.1f}" for figure in figures)])
    return markdown_table(["Variant", "English", "Other languages", "Across languages", *contrasts], lines)
