"""What every task does on a worker: find the model, do its work once, and keep its warnings for the user."""

import json
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import StsError
from ...scoring.scorer import Scorer
from ..messages import collecting
from ..resume import Checkpoints

_LOADING = threading.Lock()


class Model(NamedTuple):
    """Sent in place of the weights, which each worker process loads for its first task and then keeps."""

    name: str | None
    fingerprint: str
    device: str = "cpu"
    translator: str | None = None

    @classmethod
    def of(cls, name: str | None, device: str, translator: str | None) -> "Model":
        """Folders are named in full, since a worker has another working directory."""
        model, translator = (str(Path(n).resolve()) if n and Path(n).is_dir() else n for n in (name, translator))
        return cls(model, Scorer.from_pretrained(name).fingerprint, device, translator)

    def scorer(self) -> Scorer:
        with _LOADING:
            return _load(self)


@lru_cache(maxsize=1)
def _load(model: Model) -> Scorer:
    scorer = Scorer.from_pretrained(model.name, device=model.device)
    if scorer.fingerprint != model.fingerprint:
        raise StsError(f"{model.name or 'the bundled model'}: a worker has other weights than this machine has")
    if model.translator is not None:
        from ...scoring.translation import Translator

        scorer.translator = Translator(model.translator, model.device)
    return scorer


def perform(done: Checkpoints | None, key: str, work: Callable[..., Any], *arguments: Any) -> tuple[Any, list[str]]:
    """The result of `work` and its warnings, which are also saved as JSON.

    Work writes whole files under fixed names, so a task that is run again replaces its rows and repeats none.
    """
    if done and not done.folder.is_dir():
        raise StsError(f"a worker does not see {done.folder}; the input and output must be on a shared disk")
    warnings: list[str] = []
    with collecting(warnings):
        result = work(*arguments)
    if done:
        done.save(key, json.dumps([result, warnings]).encode())
    return result, warnings
