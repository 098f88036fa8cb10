"""What every task does on a worker: find the model, do its work once, and keep its warnings for the user."""

import json
import logging
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import StsError
from ...scoring.scorer import Scorer
from ...storage import atomic

_LOADING = threading.Lock()


class Model(NamedTuple):
    """Sent in place of the weights, which each worker process loads for its first task and then keeps."""

    name: str | None
    fingerprint: str
    device: str = "cpu"
    translator: str | None = None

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


class _Warnings(logging.Handler):
    """Of this thread alone, since a worker may run several tasks at once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread, self.lines = threading.get_ident(), list[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.lines.append(record.getMessage())


def perform(receipt: Path, work: Callable[..., Any], *arguments: Any) -> tuple[Any, list[str]]:
    """The result of `work` and its warnings, which the receipt keeps as JSON.

    Work writes whole files under fixed names, so a task that is run again replaces its rows and repeats none.
    """
    if not receipt.parent.is_dir():
        raise StsError(f"a worker does not see {receipt.parent}; the input and output must be on a shared disk")
    logger, warnings = logging.getLogger(__name__.partition(".")[0]), _Warnings()
    logger.addHandler(warnings)
    try:
        outcome = work(*arguments), warnings.lines
    finally:
        logger.removeHandler(warnings)
    with atomic(receipt) as scratch:
        scratch.write_text(json.dumps(outcome))
    return outcome
