"""`adapt`: learn, keep the scale, compare before and after on held-out data, and save."""

import dataclasses
import logging
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from transformers import TrainingArguments

from ...corpora.labelled import Labelled
from ...corpora.pairs import Row, to_dataset
from ...corpora.protocols import hold_out
from ...errors import StsError
from ...evaluation.agreement import agreement, spearman
from ...evaluation.labelled import best_threshold
from ...folders.folder import check_free
from ...names import PRIVATE_SOURCE, TEACHER
from ...scoring.scorer import Scorer
from ...storage import PathLike
from ...tables.reader import ReadOptions
from ...tasks.search import search
from .. import run
from ..trainer import Settings
from .inputs import Sample, read_examples
from .learning import MATCH, learn
from .targets import TEACHER_BYTES, Domain, category_vectors, on_the_same_scale, teacher_vectors

log = logging.getLogger(__name__)
FOR_PAIRS = Settings(epochs=8, batch_size=32, learning_rate=1e-3, l2=1e-5, schedule="linear")
FOR_TEXTS = Settings(epochs=1, batch_size=96, learning_rate=1.25e-4, l2=0, schedule="linear", group_by_length=True)
MIN_PAIRS = 20
_MIN_TRAINED = 12
_PAIR_PACE = 0.5
_TEXT_PACE = 80.0
_TEXT_STEPS, _TRAINED_CHARS = 500, 6_000_000
"""They bound the time, however large the file."""
_HELD_OUT = 1000


def split_labelled(rows: list[Row], name: PathLike, seed: int, share: float = 0.2) -> tuple[list[Row], list[Row]]:
    """Pairs to train on, and a share (at most 5,000 pairs) to hold out."""
    train, dev = hold_out(rows, min(share, 5000 / len(rows)), seed)
    if len(train) < _MIN_TRAINED or len({row[2] for row in dev}) < 2:
        raise StsError(f"{name}: training needs at least {MIN_PAIRS} labelled pairs, with differing labels throughout")
    return train, dev


def adapt(
    source: PathLike,
    output_dir: PathLike,
    *,
    model: PathLike | None = None,
    column: str | Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    label_column: str | None = None,
    scale: tuple[float, float] | None = None,
    teacher: str | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    **read: Any,
) -> dict[str, Any]:
    """Fit `model` (by default the bundled one) to a file of texts, of texts with categories, or of labelled pairs.

    Returns figures on held-out rows `before` and `after`, and the `threshold` to use. If the model got `worse`, the
    one that it started from is saved instead.
    """
    check_free(output_dir)
    data = read_examples(source, column, columns, label_column, scale, ReadOptions(**read), seed)
    if teacher and (isinstance(data, Labelled) or data.categories):
        raise StsError(f"{source} has labels, so no teacher is needed; leave out --teacher")
    options = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate, "seed": seed}
    chosen: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    scorer = Scorer.from_pretrained(model)
    if isinstance(data, Labelled):
        attempt = _from_pairs(data, source, output_dir, scorer, chosen)
    else:
        settings = dataclasses.replace(FOR_TEXTS, **chosen)
        attempt = _from_texts(data, source, output_dir, scorer, settings, teacher or TEACHER)

    after = attempt.measure(attempt.scorer)
    headline = next(iter(after))
    if worse := not after[headline] >= attempt.before[headline]:
        log.warning("adapting made the model worse on the held-out rows, so %s holds the original", output_dir)
        scorer = Scorer.from_pretrained(model)
    else:
        scorer = attempt.scorer
        run.calibrate(scorer.model, scorer.tokenizer, to_dataset(attempt.dev), PRIVATE_SOURCE)
    run.finish(scorer.model, scorer.tokenizer, attempt.args)
    threshold = MATCH
    if attempt.matches is not None and attempt.matches.any():
        threshold = best_threshold(_scores(scorer, attempt.dev), attempt.matches)["min_score"]
    return attempt.summary | {"threshold": threshold, "before": attempt.before, "after": after, "worse": worse}


class _Attempt(NamedTuple):
    scorer: Scorer
    args: TrainingArguments
    summary: dict[str, Any]
    measure: Callable[[Scorer], dict[str, float]]
    """On held-out rows. The first figure decides whether the model got worse."""
    before: dict[str, float]
    dev: list[Row]
    matches: np.ndarray | None
    """Which of the dev pairs match, if the file says so."""


def _within(items: list[Any], budget: int, cost: Callable[[Any], int]) -> list[Any]:
    return items[: int(np.cumsum(list(map(cost, items))).searchsorted(budget, "right"))]


def _utf8_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _scores(scorer: Scorer, rows: Sequence[Sequence[Any]]) -> np.ndarray:
    return scorer.score_details([row[:2] for row in rows]).scores


def _pair_cost(row: Row) -> int:
    return len(row[0] + row[1]) + 60


def _from_pairs(
    data: Labelled, name: PathLike, output_dir: PathLike, scorer: Scorer, chosen: dict[str, Any]
) -> _Attempt:
    rows = random.Random(chosen["seed"]).sample(data.rows, len(data.rows))
    if "epochs" not in chosen:
        rows = _within(rows, _TRAINED_CHARS, _pair_cost)
    epochs = int(np.clip(_TRAINED_CHARS // sum(map(_pair_cost, rows)), 1, FOR_PAIRS.epochs))
    settings = dataclasses.replace(dataclasses.replace(FOR_PAIRS, epochs=epochs), **chosen)
    args = run.start(output_dir, settings)
    # The dev pairs choose the epoch and the threshold, so others give the figures.
    rest, test = split_labelled(rows, name, settings.seed)
    train, dev = split_labelled(rest, name, settings.seed, max(1 / 8, min(1 / 4, 20 / len(rest))))

    def measure(scorer: Scorer) -> dict[str, float]:
        return agreement(_scores(scorer, test), np.array([row[2] for row in test]))

    before = measure(scorer)
    matches = np.array([row[2] > 0 for row in dev]) if data.yes_no else None
    if data.yes_no:
        labels = on_the_same_scale(_scores(scorer, train + dev), np.array([row[2] for row in train + dev]))
        rows = [(a, b, label) for (a, b, _), label in zip(train + dev, labels.tolist(), strict=True)]
        train, dev = rows[: len(train)], rows[len(train) :]
    run.record_data(scorer.model, f"fine-tuning pairs from {PRIVATE_SOURCE}", train)
    texts = list(dict.fromkeys(text for row in train for text in row[:2]))
    scorer = learn(scorer, texts, train, dev, settings, args, _PAIR_PACE, keep_scale=data.yes_no)
    summary = {"learnt_from": "pairs", "train_pairs": len(train), "dev_pairs": len(test)}
    return _Attempt(scorer, args, summary, measure, before, dev, matches)


def _from_texts(
    data: Sample, name: PathLike, output_dir: PathLike, scorer: Scorer, settings: Settings, teacher: str
) -> _Attempt:
    args = run.start(output_dir, settings)
    if not scorer.config.match_width:
        raise StsError(f"the {scorer.config.preset} preset learns only from labelled pairs")
    texts = data.texts if data.categories else _within(data.texts, TEACHER_BYTES, _utf8_size)
    if not data.categories:
        log.info("%s is reading %s texts", teacher, f"{len(texts):,}")
    targets = category_vectors(data.categories) if data.categories else teacher_vectors(texts, teacher)
    held = min(_HELD_OUT, max(10, len(texts) // 15))
    train, dev = (
        Domain(scorer, texts[part], targets[part], bool(data.categories), settings.seed)
        for part in (slice(held, None), slice(held))
    )
    dev_rows, likeness = dev.pairs(2000)

    def measure(scorer: Scorer) -> dict[str, float]:
        found = [(i, hits[0]) for i, hits in enumerate(search(dev.texts, train.texts, 1, scorer=scorer)) if hits]
        if not found:
            raise StsError(f"{name}: the model can read none of the texts")
        cosines = dev.targets[[i for i, _ in found]] @ train.targets.T
        chosen = cosines[np.arange(len(found)), [hit.position for _, hit in found]]
        right = chosen > 0.99 if data.categories else (cosines > chosen[:, None] + 1e-6).sum(1) < 5
        return {
            "best_match_right" if data.categories else "agrees_with_teacher": float(right.mean()),
            "spearman": float(spearman(_scores(scorer, dev_rows), likeness)),
        }

    before = measure(scorer)
    # Longer texts take longer, and a few texts are soon learnt by heart.
    steps = min(_TEXT_STEPS * min(1, 14 / train.tokens.lengths.mean()), 20 + len(train.texts) / 8)
    rows = train.pairs(int(steps + 1) * settings.batch_size)[0]
    origin = "categories" if data.categories else "a teacher's labels"
    scorer.model.config.trained_on = [
        *scorer.config.trained_on,
        {"name": f"texts from {PRIVATE_SOURCE}, with {origin}", "pairs": len(rows)},
    ]
    words = scorer.config.vocab_size
    scorer = learn(scorer, train.texts, rows, dev_rows, settings, args, _TEXT_PACE, keep_scale=True, further=train)
    summary = {
        "learnt_from": "categories" if data.categories else "teacher",
        "train_texts": len(train.texts),
        "dev_texts": held,
        "new_words": scorer.config.vocab_size - words,
    }
    return _Attempt(scorer, args, summary, measure, before, dev_rows, likeness if data.categories else None)
