"""Fine-tuning a trained model on a user's own pairs."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..corpora.labelled import read_labelled
from ..corpora.pairs import Row, to_dataset
from ..corpora.protocols import hold_out
from ..errors import StsError
from ..evaluation.metrics import StsMetric
from ..scoring.scorer import Scorer
from ..storage import PathLike
from ..tables.reader import ReadOptions
from . import run
from .trainer import Settings, fit

log = logging.getLogger(__name__)
SETTINGS = Settings(epochs=8, batch_size=32, learning_rate=1e-3, l2=1e-5, schedule="linear")
MIN_PAIRS = 20


def split_labelled(rows: list[Row], name: PathLike, seed: int) -> tuple[list[Row], list[Row]]:
    """Four fifths to train on, and a fifth (at most 5,000 pairs) as dev."""
    train, dev = hold_out(rows, min(0.2, 5000 / len(rows)), seed)
    if len(rows) < MIN_PAIRS or len({row[2] for row in dev}) < 2:
        raise StsError(
            f"{name}: training needs at least {MIN_PAIRS} labelled pairs, and differing labels in the dev fifth"
        )
    return train, dev


def fine_tune(
    train_file: PathLike,
    output_dir: PathLike,
    *,
    model: PathLike | None = None,
    columns: Sequence[str] | None = None,
    label_column: str | None = None,
    scale: tuple[float, float] | None = None,
    epochs: int = SETTINGS.epochs,
    batch_size: int = SETTINGS.batch_size,
    learning_rate: float = SETTINGS.learning_rate,
    seed: int = 0,
    **read: Any,
) -> dict[str, Any]:
    """Train `model` (by default the bundled one) further, save it, and return its dev figures `before` and `after`."""
    settings = dataclasses.replace(
        SETTINGS, epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, seed=seed
    )
    args = run.start(output_dir, settings)
    data = read_labelled(train_file, columns, label_column, scale, ReadOptions(**read))
    train, dev = split_labelled(data.rows, train_file, seed)
    scorer = Scorer.from_pretrained(model)

    def on_dev() -> dict[str, float]:
        scores = scorer.score_details([row[:2] for row in dev]).scores
        return StsMetric().compute(predictions=scores, references=[row[2] for row in dev])

    before = on_dev()
    run.record_data(scorer.model, f"fine-tuning pairs from {Path(train_file).name}", train)
    fit(scorer.model, scorer.tokenizer, to_dataset(train), to_dataset(dev), settings, args)
    run.calibrate(scorer.model, scorer.tokenizer, to_dataset(dev), Path(train_file).name)
    run.finish(scorer.model, scorer.tokenizer, args)
    after = on_dev()
    worse = after["pearson"] < before["pearson"]
    if worse:
        log.warning("the fine-tuned model is worse on the dev pairs than the one it started from; keep using that one")
    return {"train_pairs": len(train), "dev_pairs": len(dev), "before": before, "after": after, "worse": worse}
