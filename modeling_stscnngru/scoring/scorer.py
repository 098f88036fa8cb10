"""`Scorer`: text in, scores out."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..engines.runner import Runner, Translate
from ..errors import StsError, first_line
from ..folders.stored import Stored, read_folder
from ..model.settings import ModelSettings
from ..storage import PathLike
from .chunks import encode_texts, score_chunks
from .explain import Explanation, explain
from .inputs import as_list, as_texts, checked_texts, flatten, report_flags
from .results import Scores

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from ..model.modeling import StsCnnGruModel


def _on_device(stored: Stored, device: str) -> "StsCnnGruModel":
    import torch

    from ..folders.folder import torch_model

    model = torch_model(stored)
    try:
        torch.nn.Module.to(model, torch.device(device))
    except (RuntimeError, AssertionError) as error:
        raise StsError(f"cannot use the device {device!r}: {first_line(error)}") from None
    return model


class Scorer:
    """Scores how alike sentences are in meaning, from 0 (unrelated) to 5 (the same). Safe to share among threads."""

    def __init__(self, model: "StsCnnGruModel", tokenizer: "Tokenizer", *, translator: Translate | None = None) -> None:
        self.runner = Runner(None, model.eval(), tokenizer, translator)

    @classmethod
    def from_pretrained(
        cls, model: PathLike | None = None, *, device: str = "cpu", translator: str | None = None
    ) -> "Scorer":
        """Load the bundled model, a folder or a Hub id. A `translator` model puts text into English first."""
        stored = read_folder(model)
        scorer = cls.__new__(cls)
        scorer.runner = Runner(stored, None if str(device) == "cpu" else _on_device(stored, device))
        if translator is not None:
            from .translation import Translator

            scorer.translator = Translator(translator, device)
        return scorer

    @property
    def model(self) -> "StsCnnGruModel":
        """The torch model, loaded on first use. After changing it, score with a new `Scorer(model, tokenizer)`."""
        return self.runner.model

    @property
    def tokenizer(self) -> "Tokenizer":
        return self.runner.tokenizer

    @property
    def translator(self) -> Translate | None:
        """It puts a list of texts into English."""
        return self.runner.translator

    @translator.setter
    def translator(self, translator: Translate | None) -> None:
        self.runner.translator = translator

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
        result = self._score(pairs, same=False)
        report_flags(result.flag_bits, "pairs")
        return result.scores

    def score_details(self, pairs: Iterable[Sequence[str]]) -> Scores:
        """Scores with `same`, their probabilities, 80% intervals and flags."""
        return self._score(pairs, same=True)

    def _score(self, pairs: Iterable[Sequence[str]], *, same: bool) -> Scores:
        items = as_list(pairs, "pairs")
        return score_chunks(self.runner, len(items), lambda chunk: flatten(items[chunk], chunk.start), same=same)

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """(n, width) unit vectors, to be compared by cosine. An empty text gives zeros."""
        vectors, flags = encode_texts(self.runner, as_texts(texts, "texts"))
        report_flags(flags, "texts")
        return vectors

    def languages(self, texts: Iterable[str]) -> list[str | None]:
        """Each text's likeliest language, as its code in `config.languages`, or None if it is in none of those."""
        if not self.config.profiles:
            raise StsError("this model does not tell languages apart")
        votes = self.runner.language_votes(checked_texts(texts))
        best = votes[:, :-1].argmax(1).tolist()
        return [None if unread else self.config.languages[k] for k, unread in zip(best, votes[:, -1] >= 0, strict=True)]

    def explain(self, a: str, b: str) -> Explanation:
        """The score, its probabilities, which word matched which, and what was unmatched, unknown or cut."""
        return explain(self.runner, a, b, self.score_details([(a, b)]))
