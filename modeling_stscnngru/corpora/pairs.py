"""The one shape of labelled pairs: a `Dataset` of sentence1, sentence2 and a 0-5 score."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..errors import StsError

if TYPE_CHECKING:
    from datasets import Dataset

Row = tuple[str, str, float]


def to_dataset(rows: Iterable[Row]) -> "Dataset":
    from datasets import Dataset, Features, Value

    features = Features({"sentence1": Value("string"), "sentence2": Value("string"), "score": Value("float64")})
    columns = list(zip(*rows, strict=True)) or [(), (), ()]
    return Dataset.from_dict(dict(zip(features, map(list, columns), strict=True)), features=features)


def rows_of(dataset: "Dataset") -> list[Row]:
    columns = dataset.to_dict()
    return list(zip(columns["sentence1"], columns["sentence2"], columns["score"], strict=True))


def parse_number(cell: object, where: str) -> float:
    """A decimal comma is read as a point."""
    try:
        value = float(str(cell).replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise StsError(f"{where}: the score {str(cell)[:40]!r} is not a finite number")
    return value


def parse_score(cell: object, where: str, low: float = 0, high: float = 5) -> float:
    """A label on the scale from `low` to `high`, moved to 0-5."""
    value = parse_number(cell, where)
    if not low <= value <= high:
        hint = "; -1 marks hidden labels, as in GLUE" if value == -1 else ""
        raise StsError(f"{where}: the score {value:g} is outside {low:g} to {high:g}{hint}")
    return value if (low, high) == (0, 5) else 5 * (value - low) / (high - low)


def check_uses_scale(scores: Sequence[float], name: str) -> None:
    """Refuse 0-1 labels that were read as 0-5."""
    if scores and max(scores) <= 1:
        raise StsError(
            f"{name}: no score is above 1, so the scale looks like 0-1, not 0-5; for a file, state it with --scale 0 1"
        )
