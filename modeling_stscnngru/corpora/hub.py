"""Data sets from the Hugging Face Hub."""

from dataclasses import dataclass
from typing import Any

import datasets
from datasets.exceptions import DatasetNotFoundError

from ..errors import StsError, first_line
from .pairs import Row, parse_score


@dataclass(frozen=True)
class HubSet:
    """What differs from one STS data set to the next."""

    label: str = "score"
    top: float = 5
    dev: str = "validation"
    config: str | None = None


HUB_SETS = {
    "sentence-transformers/stsb": HubSet(top=1),
    "mteb/stsbenchmark-sts": HubSet(),
    "nyu-mll/glue": HubSet(label="label", config="stsb"),
    "PhilipMay/stsb_multi_mt": HubSet(label="similarity_score", dev="dev", config="en"),
    "mteb/sts17-crosslingual-sts": HubSet(config="en-en"),
    **{f"mteb/sts{year}-sts": HubSet() for year in range(12, 17)},
}


def load_split(name: str, split: str, *, streaming: bool = False) -> Any:
    """A split of `OWNER/NAME` or `OWNER/NAME:CONFIG`. `dev` stands for the data set's own name for it."""
    repo, _, config = name.partition(":")
    known = HUB_SETS.get(repo, HubSet())
    try:
        split = known.dev if split == "dev" else split
        return datasets.load_dataset(repo, config or known.config, split=split, streaming=streaming)
    except DatasetNotFoundError:
        raise StsError(f"the Hub has no data set {repo} that you can read; for local files use --data-dir") from None
    except ValueError as error:
        raise StsError(f"{name}: {first_line(error)}") from None
    except Exception as error:  # each version of the HTTP client has its own family of errors
        raise StsError(
            f"cannot get {name} from the Hub ({first_line(error)}); for local files use --data-dir or STS_DATA_DIR"
        ) from None


def hub_rows(name: str, split: str) -> list[Row]:
    """The labelled pairs of a split, on the 0-5 scale."""
    known = HUB_SETS.get(name.partition(":")[0], HubSet())
    columns = load_split(name, split).to_dict()
    needed = ["sentence1", "sentence2", known.label]
    if missing := [column for column in needed if column not in columns]:
        raise StsError(f"{name}: no column {', '.join(missing)} among {', '.join(columns)}")
    return [
        (a or "", b or "", parse_score(label, f"{name}, {split} row {number}", 0, known.top))
        for number, (a, b, label) in enumerate(zip(*(columns[column] for column in needed), strict=True), 1)
    ]
