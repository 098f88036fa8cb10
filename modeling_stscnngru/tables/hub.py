"""Data sets from the Hugging Face Hub."""

from typing import Any

import datasets
from datasets.exceptions import DatasetNotFoundError

from ..errors import StsError, first_line
from ..names import HUB_SETS, HubSet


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
