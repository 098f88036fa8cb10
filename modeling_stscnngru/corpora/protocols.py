"""Named data sets: what each trains on, selects on and is tested on."""

import os
import random
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import StsError
from ..storage import PathLike
from . import sts_files
from .hub import hub_rows
from .overlap import fingerprints
from .pairs import Row, check_uses_scale, to_dataset

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

_HUB_STSB = "mteb/stsbenchmark-sts"
_HUB_TRACKS = {"1": "ar-ar", "2": "en-ar", "3": "es-es", "4a": "es-en", "5": "en-en", "6": "en-tr"}


def find_data_dir(data_dir: PathLike | None) -> Path | None:
    """The given folder, or `STS_DATA_DIR`, or None for the Hub."""
    chosen = data_dir or os.environ.get("STS_DATA_DIR")
    if chosen and not Path(chosen).is_dir():
        raise StsError(f"{chosen}: no such data folder")
    return Path(chosen) if chosen else None


def require_data_dir(data_dir: PathLike | None, purpose: str) -> Path:
    folder = find_data_dir(data_dir)
    if folder is None:
        raise StsError(f"{purpose} needs the original data files: pass --data-dir or set STS_DATA_DIR")
    return folder


def hold_out(rows: list[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """A seeded split into train and dev that keeps the repeats of a pair on one side."""
    groups = defaultdict(list)
    for key, row in zip(fingerprints(rows).tolist(), rows, strict=True):
        groups[key].append(row)
    shuffled = random.Random(seed).sample(list(groups.values()), len(groups))
    dev: list[Row] = []
    while len(shuffled) > 1 and len(dev) < share * len(rows):
        dev += shuffled.pop()
    return [row for group in shuffled for row in group], dev


def load_training_data(name: str, data_dir: PathLike | None = None) -> "DatasetDict":
    """The `train` and `dev` splits of `stsb`, `semeval2017` or a Hub data set."""
    from datasets import DatasetDict

    folder = find_data_dir(data_dir)
    if name == "semeval2017":
        train, dev = hold_out(_semeval_years(folder), 0.1, seed=0)
    else:
        train, dev = (_split(name, split, folder) for split in ("train", "dev"))
    if not train or len(dev) < 2:
        raise StsError(f"{name}: too few pairs to train on ({len(train)} train, {len(dev)} dev)")
    check_uses_scale([row[2] for row in train], name)
    return DatasetDict(train=to_dataset(train), dev=to_dataset(dev))


def load_test_sets(
    name: str, data_dir: PathLike | None = None, *, split: str = "test", english: bool = False
) -> dict[str, "Dataset"]:
    """The sets to evaluate on, by name: one split, or each track of `semeval2017`."""
    folder = find_data_dir(data_dir)
    if name != "semeval2017":
        return {split: to_dataset(_split(name, split, folder))}
    if split != "test":
        raise StsError("semeval2017 is evaluated on its test tracks only")
    if folder or english:
        folder = require_data_dir(folder, "the English translation of the tracks")
        return {track: to_dataset(sts_files.track(folder, track, english=english)) for track in sts_files.TRACKS}
    return {
        track: to_dataset(hub_rows(f"mteb/sts17-crosslingual-sts:{config}", "test"))
        for track, config in _HUB_TRACKS.items()
    }


def _split(name: str, split: str, folder: Path | None) -> list[Row]:
    if name == "stsb":
        return sts_files.stsb(folder, split) if folder else hub_rows(_HUB_STSB, split)
    if "/" not in name:
        raise StsError(f"unknown data set {name!r}: use stsb, semeval2017 or a Hub id such as {_HUB_STSB}")
    return hub_rows(name, split)


def _semeval_years(folder: Path | None) -> list[Row]:
    if folder:
        sets = sts_files.semeval_years(folder).values()
        return [(a, b, score) for rows in sets for a, b, score in rows if score is not None]
    parts = [(12, "train"), *((year, "test") for year in range(12, 17))]
    return [row for year, split in parts for row in hub_rows(f"mteb/sts{year}-sts", split)]
