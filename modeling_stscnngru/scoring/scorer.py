"""`Scorer`: text in, scores out."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..engines.runner import Runner, Translate
from ..errors import StsError, first_line
from ..folders.stored import read_folder
from ..model.settings import ModelSettings
from ..storage import PathLike
from .chunks import encode_texts, score_chunks
from .explain import Explanation, explain
from .inputs import as_list, checked_texts, flatten, report_flags
from .results import Scores

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from ..model.modeling import StsCnnGruModel


def _of_runner(name: str, doc: str) -> Any:
    return property(lambda self: getattr(self.runner, name), lambda self, new: setattr(self.runner, name, new), doc=doc)


class Scorer:
    """Scores how alike sentences are in meaning, from 0 (unrelated) to 5 (the same). Safe to share among threads."""

    def __init__(self, model: "StsCnnGruModel", tokenizer: "Tokenizer", *, translator: Translate | None = None) -> None:
        self.runner = Runner(None, model.eval(), tokenizer, translator)

    @classmethod
    def from_pretrained(
        cls, model: PathLike | None = None, *, device: str = "cpu", translator: str | None = None
    ) -> "Scorer":
        """Load the bundled model, a folder or a Hub id. A `translator` model puts text into English first."""
        scorer = cls.__new__(cls)
        scorer.runner = Runner(read_folder(model))
        if str(device) != "cpu":
            import torch

            try:
                torch.nn.Module.to(scorer.model, torch.device(device))
            except (RuntimeError, AssertionError) as error:
                raise StsError(f"cannot use the device {device!r}: {first_line(error)}") from None
        if translator is not None:
            from .translation import Translator

            scorer.translator = Translator(translator, device)
        return scorer

    model = _of_runner("model", "The torch model, loaded on first use. A change made through it reaches the scores.")
    tokenizer = _of_runner("tokenizer", "Its stock tokenizer, likewise.")
    translator = _of_runner("translator", "Puts a list of texts into English, or is None.")

    @property
    def training_pairs(self) -> np.ndarray:
        """The fingerprints of the labelled pairs that the model was trained on."""
        return self.runner.weights["training_pairs"]

    @property
    def config(self) -> ModelSettings:
        return self.runner.settings

    @property
    def fingerprint(self) -> str:
        """Differs for scorers that would give different scores or vectors."""
        return self.runner.fingerprint

    def save_pretrained(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write a complete Hub repository: weights, tokenizer, remote code and card."""
        from ..folders.folder import save_model

        save_model(self.model, self.tokenizer, folder, overwrite=overwrite)

    def score(self, pairs: Iterable[Sequence[str]]) -> np.ndarray:
        """A float32 score for each pair, in order. Empty, cut and unreadable texts are logged as a warning."""
        result = self.score_details(pairs)
        report_flags(result.flag_bits, "pairs")
        return result.scores

    def score_details(self, pairs: Iterable[Sequence[str]]) -> Scores:
        """Scores with their probabilities, 80% intervals and flags."""
        items = as_list(pairs, "pairs")
        return score_chunks(self.runner, len(items), lambda chunk: flatten(items[chunk], chunk.start))

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """(n, width) unit vectors, to be compared by cosine. An empty text gives zeros."""
        vectors, flags = encode_texts(self.runner, checked_texts(texts))
        report_flags(flags, "texts")
        return vectors

    def explain(self, a: str, b: str) -> Explanation:
        """The score, its probabilities, which word matched which, and what was unmatched, unknown or cut."""
        return explain(self.runner, a, b, self.score_details([(a, b)]))
