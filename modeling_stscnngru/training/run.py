"""The steps that every kind of training shares: record the data, fit, calibrate and save."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from tokenizers import Tokenizer
from transformers import TrainingArguments, set_seed

from ..corpora.overlap import fingerprints
from ..corpora.pairs import Row, rows_of
from ..evaluation.metrics import StsMetric
from ..folders.folder import check_free, save_model
from ..model.configuration import StsCnnGruConfig
from ..model.modeling import StsCnnGruModel
from ..scoring.results import spread
from ..scoring.scorer import Scorer
from ..storage import PathLike
from .trainer import Settings, training_arguments


def start(output_dir: PathLike, settings: Settings) -> TrainingArguments:
    check_free(output_dir)
    return training_arguments(Path(output_dir) / "checkpoints", settings)


def new_model(preset: str, table: np.ndarray, seed: int, **overrides: Any) -> StsCnnGruModel:
    set_seed(seed)
    model = StsCnnGruModel(
        StsCnnGruConfig.from_preset(
            preset, vocab_size=len(table) - overrides.get("senses", 0), vector_width=table.shape[1], **overrides
        )
    )
    model.encoder.vectors.fill(torch.from_numpy(table))
    return model


def give_lexicon(model: StsCnnGruModel, **tables: np.ndarray) -> None:
    """Set the reader's tables, or `carried`, in a model that reads text itself."""
    sizes = {"entries": "lookups", "folds": "folds", "profiles": "profiles", "carried": "carrier_size"}
    assert model.lexicon is not None
    for name, table in tables.items():
        model.lexicon.register_buffer(name, torch.tensor(table))
        if name in sizes:
            setattr(model.config, sizes[name], len(table))


def record_data(model: StsCnnGruModel, name: str, rows: Iterable[Row]) -> None:
    """Note a training set in the model, so that evaluation can tell when test pairs were in it."""
    new = fingerprints(rows)
    model.training_pairs = torch.from_numpy(np.union1d(model.training_pairs.cpu().numpy(), new))
    model.config.seen_pairs = len(model.training_pairs)
    model.config.trained_on = [*model.config.trained_on, {"name": name, "pairs": len(new)}]


def calibrate(model: StsCnnGruModel, tokenizer: Tokenizer, dev: Dataset, name: str) -> None:
    """Set the width of the interval so that it holds 80% of the dev scores, and record the dev figures."""
    rows = rows_of(dev)
    result = Scorer(model, tokenizer).score_details([row[:2] for row in rows])
    gold = [row[2] for row in rows]
    figures = StsMetric().compute(predictions=result.scores, references=gold)
    model.config.results = {"dev": {"name": name, "pairs": len(rows), **figures}}
    errors = np.abs(result.scores - gold) / spread(result.probabilities)
    model.config.interval_scale = round(float(np.quantile(errors, 0.8)), 4)


def finish(model: StsCnnGruModel, tokenizer: Tokenizer, args: TrainingArguments) -> None:
    """Save the model beside its checkpoints, then drop them."""
    checkpoints = Path(str(args.output_dir))
    if args.should_save:
        save_model(model, tokenizer, checkpoints.parent)
        for path in checkpoints.glob("checkpoint-*"):
            shutil.rmtree(path)
        (checkpoints / "run.txt").unlink(missing_ok=True)
        if checkpoints.is_dir() and not any(checkpoints.iterdir()):
            checkpoints.rmdir()
