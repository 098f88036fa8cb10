"""`Scorer`: text in, scores out."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from tokenizers import Tokenizer

from ..engines.torch_engines import PackedEngine, PlainEngine
from ..errors import StsError, first_line
from ..folders.folder import checksum, load_model, save_model
from ..model.modeling import CUT, EMPTY, UNKNOWN_ID, UNREADABLE, StsCnnGruModel, text_flags
from ..storage import PathLike, digest
from ..text.tokens import Tokens, number_texts
from .inputs import as_list, checked_texts, flatten, report_flags
from .results import Scores

if TYPE_CHECKING:
    from .explain import Explanation

MAX_TEXT_CHARS = 20_000
"""Read of each text. No model takes that many tokens, and the rest would cost time and memory for nothing."""
_WORTH_COMPILING = 1000
"""Just after installation, this many pairs, or twenty calls, are scored without waiting for the compiler."""


class Scorer:
    """Scores how alike sentences are in meaning, from 0 (unrelated) to 5 (the same). Safe to share among threads."""

    def __init__(
        self,
        model: StsCnnGruModel,
        tokenizer: Tokenizer,
        *,
        translator: Callable[[Sequence[str]], list[str]] | None = None,
    ) -> None:
        self.model, self.tokenizer, self.translator = model.eval(), tokenizer, translator
        self._engine: PlainEngine | None = None
        self._work = 0

    @classmethod
    def from_pretrained(
        cls, model: PathLike | None = None, *, device: str = "cpu", translator: str | None = None
    ) -> "Scorer":
        """Load the bundled model, a folder or a Hub id. A `translator` model puts text into English first."""
        network, tokenizer = load_model(model)
        try:
            torch.nn.Module.to(network, torch.device(device))
        except (RuntimeError, AssertionError) as error:
            raise StsError(f"cannot use the device {device!r}: {first_line(error)}") from None
        if translator is None:
            return cls(network, tokenizer)
        from .translation import Translator

        return cls(network, tokenizer, translator=Translator(translator, device))

    @property
    def config(self) -> Any:
        return self.model.config

    @property
    def fingerprint(self) -> str:
        """Differs for scorers that would give different scores or vectors."""
        return digest(
            checksum(self.model.state_dict()), self.config.to_diff_dict(), getattr(self.translator, "name", None)
        )

    def save_pretrained(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write a complete Hub repository: weights, tokenizer, remote code and card."""
        save_model(self.model, self.tokenizer, folder, overwrite=overwrite)

    def score(self, pairs: Iterable[Sequence[str]]) -> np.ndarray:
        """A float32 score for each pair, in order. Empty, cut and unreadable texts are logged as a warning."""
        result = self.score_details(pairs)
        report_flags(result.flag_bits, "pairs")
        return result.scores

    def score_details(self, pairs: Iterable[Sequence[str]]) -> Scores:
        """Scores with their probabilities, 80% intervals and flags."""
        items = as_list(pairs, "pairs")
        return self.score_chunks(len(items), lambda chunk: flatten(items[chunk], chunk.start))

    def score_chunks(self, count: int, texts_of: Callable[[slice], list[str]]) -> Scores:
        """`texts_of` gives both texts of each pair in a slice, in turn. Not public."""
        engine = self.engine(count)
        probabilities, flags = np.empty((count, 6), dtype=np.float32), np.empty(count, dtype=np.int64)

        def score_chunk(start: int) -> None:
            chunk = slice(start, start + engine.chunk_pairs)
            texts = texts_of(chunk)
            texts, numbers = number_texts(texts) if engine.folds_repeats else (texts, np.arange(len(texts)))
            tokens, of_text = self.read(texts, engine)
            firsts, seconds = numbers[::2], numbers[1::2]
            probabilities[chunk] = engine.probabilities(tokens, firsts, seconds)
            flags[chunk] = of_text[firsts] | of_text[seconds]

        engine.each(score_chunk, range(0, count, engine.chunk_pairs))
        probabilities[(flags & (EMPTY | UNREADABLE)) != 0] = (1, 0, 0, 0, 0, 0)
        return Scores(probabilities, flags, self.model.config.interval_scale)

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """(n, width) unit vectors, to be compared by cosine. A text with no known word may give zeros."""
        texts = checked_texts(texts)
        engine = self.engine(len(texts))
        vectors = np.empty((len(texts), self.model.config.hidden_size), dtype=np.float32)
        flags = np.empty(len(texts), dtype=np.int64)
        for start in range(0, len(texts), 2 * engine.chunk_pairs):
            chunk = slice(start, start + 2 * engine.chunk_pairs)
            tokens, flags[chunk] = self.read(texts[chunk], engine)
            vectors[chunk] = engine.embed(tokens)
        report_flags(flags, "texts")
        return vectors

    def explain(self, a: str, b: str) -> "Explanation":
        """The score, its probabilities, which word matched which, and what was unmatched, unknown or cut."""
        from .explain import explain

        return explain(self, a, b)

    def engine(self, pairs: int = _WORTH_COMPILING) -> PlainEngine:
        """The fastest way to run the model, as it is now, on a job of this size. Not public."""
        engine = self._engine
        if engine is None or not engine.serves(self.model, self.tokenizer):
            kind = _engine_class(self.model)
            self._work += pairs + _WORTH_COMPILING // 20
            if self._work < _WORTH_COMPILING and not kind.is_ready():
                return PlainEngine(self.model, self.tokenizer)
            engine = self._engine = kind(self.model, self.tokenizer)
        return engine

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Texts as the tokenizer gets them. Not public."""
        if max(map(len, texts), default=0) > MAX_TEXT_CHARS:
            texts = [text[:MAX_TEXT_CHARS] for text in texts]
        return self.translator(texts) if self.translator else texts

    def read(self, texts: Sequence[str], engine: PlainEngine) -> tuple[Tokens, np.ndarray]:
        """The tokens and flags of each text. Not public."""
        prepared, config = self.prepare(texts), self.model.config
        tokens = engine.tokenize(prepared)
        kept = np.minimum(tokens.lengths, config.max_tokens)
        unknown = np.flatnonzero(tokens.ids == UNKNOWN_ID)
        known = kept - (unknown.searchsorted(tokens.starts + kept) - unknown.searchsorted(tokens.starts))
        flags = text_flags(tokens.lengths, kept, known, config.min_known_share)
        if prepared is not texts:
            flags |= CUT * np.array([len(text) > MAX_TEXT_CHARS for text in texts])
        return tokens, flags

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engine": None}  # worker processes build their own


def _engine_class(model: StsCnnGruModel) -> type[PlainEngine]:
    if model.matcher is None:
        return PlainEngine if model.config.senses else PackedEngine
    from ..engines.compiled.engine import FusedEngine, fits

    return FusedEngine if fits(model) else PlainEngine
