"""A model at work: it reads texts into tokens, and chooses its engine."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..folders.stored import BUNDLED, Stored, blaming, checksum, read_folder, tokenizer_of
from ..model.settings import ModelSettings
from ..model.tokens import CUT, MAX_TEXT_CHARS, Reader, Tokens, is_unknown, text_flags
from ..storage import Arrays, digest
from ..text import stock
from .compiled.engine import CompiledEngine
from .compiled.library import Library, fastest
from .compiled.reading import loop_of
from .numpy_engine import NumpyEngine, check_shapes, fits
from .protocol import Engine

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from ..model.modeling import StsCnnGruModel

Translate = Callable[[Sequence[str]], list[str]]
_IDENTIFIED_CHARS = 2000


class Runner:
    """One state of a model's weights: a folder's arrays, or those that a torch model had when this was made."""

    def __init__(
        self,
        stored: Stored | None,
        model: "StsCnnGruModel | None" = None,
        tokenizer: "Tokenizer | None" = None,
        translator: Translate | None = None,
    ) -> None:
        self._stored = stored
        self._model = model
        self._tokenizer = tokenizer
        self.translator = translator
        self.settings: ModelSettings
        self.weights: Arrays
        if stored:
            self.settings = stored.settings
            self.weights = stored.weights
            if fits(self.settings):
                with blaming(stored.folder / "model.safetensors"):
                    check_shapes(self.settings, self.weights)
        else:
            from ..folders.folder import arrays_of

            self.settings = self.model.config.settings
            self.weights = {name: array.copy() for name, array in arrays_of(self.model).items()}
        self._on_torch = None
        if model is not None or not fits(self.settings):
            from .torch_engines import torch_engine

            self._on_torch = torch_engine(self.model)
        self.reader: Reader | None = None
        """Of a model that reads text itself."""
        if self.settings.lookups:
            tables = {name: self.weights[f"lexicon.{name}"] for name in self.settings.reader_tables}
            self.reader = Reader(tables, self.settings.reads_facts)
        else:
            self._words = stock.WordByWord(self.tokenizer)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process maps the bundled model for itself. Any other folder may not be there, so it gets a copy."""
        model = self._model if self._on_torch or not self._stored else None
        if self._stored and self._stored.folder == BUNDLED:
            return _bundled, (self._stored.checksum, model, None, self.translator)
        return Runner, (self._stored, model, None if self._stored else self._tokenizer, self.translator)

    @property
    def model(self) -> "StsCnnGruModel":
        if self._model is None:
            from ..folders.folder import torch_model

            assert self._stored is not None
            self._model = torch_model(self._stored)
        return self._model

    @property
    def tokenizer(self) -> "Tokenizer":
        if self._tokenizer is None:
            assert self._stored is not None
            self._tokenizer = tokenizer_of(self._stored)
        return self._tokenizer

    @cached_property
    def _checksum(self) -> str:
        return self._stored.checksum if self._stored else checksum(self.weights)

    @property
    def fingerprint(self) -> str:
        recorded = ("vectors", "trained_on", "results", "interval_scale")
        shape = {name: value for name, value in asdict(self.settings).items() if name not in recorded}
        changed = {name: value for name, value in shape.items() if value != getattr(ModelSettings(), name)}
        return digest(self._checksum, changed | {"format_version": None}, getattr(self.translator, "name", None))

    @property
    def shared_folder(self) -> Path | None:
        """Where another process can map the same model, if it would need neither torch nor a translator."""
        return self._stored.folder if self._stored and not (self._on_torch or self.translator) else None

    @cached_property
    def library(self) -> Library | None:
        return fastest()

    @cached_property
    def engine(self) -> Engine:
        """The fastest way to run the model."""
        if self._on_torch:
            return self._on_torch
        if CompiledEngine.fits(self.settings) and self.library:
            return CompiledEngine(self.settings, self.weights, self.library)
        return NumpyEngine(self.settings, self.weights)

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Texts as they are tokenised."""
        if max(map(len, texts), default=0) > MAX_TEXT_CHARS:
            texts = [text[:MAX_TEXT_CHARS] for text in texts]
        return self.translator(texts) if self.translator else texts

    def spell(self, reader: Reader, prepared: Sequence[str], limit: int) -> tuple[Tokens, np.ndarray]:
        return reader(prepared, limit, loop_of(self.library, reader))

    def tokenize(self, prepared: Sequence[str]) -> Tokens:
        limit = self.settings.max_tokens + 1  # one more than is kept tells that a text is cut
        return self.spell(self.reader, prepared, limit)[0] if self.reader else self._words(prepared, limit)

    def tokenize_all(self, texts: Sequence[str]) -> Tokens:
        """Any number of texts, with no translation: for training."""
        parts = ([text[:MAX_TEXT_CHARS] for text in texts[i : i + 4096]] for i in range(0, max(len(texts), 1), 4096))
        return Tokens.joined([self.tokenize(part).copied() for part in parts])

    def told(self, language: str) -> "Runner":
        """One that reads every text as in this language, if it can. A word or two seldom tell their own."""
        if not (self.reader and self.settings.profiles and language in self.settings.languages) or self.translator:
            return self
        other = object.__new__(Runner)
        vars(other).update(vars(self), reader=self.reader.told(self.settings.languages.index(language)))
        return other

    def language_votes(self, texts: Sequence[str]) -> np.ndarray:
        """As `Reader.votes` gives them, for a model with profiles."""
        assert self.reader is not None
        return self.reader.votes([text[:_IDENTIFIED_CHARS] for text in texts], loop_of(self.library, self.reader))

    def flags(self, tokens: Tokens) -> np.ndarray:
        settings = self.settings
        kept = np.minimum(tokens.lengths, settings.max_tokens)
        if (unknown := tokens.unknown) is None:
            places = np.flatnonzero(is_unknown(tokens.ids, tokens.marks))
            unknown = places.searchsorted(tokens.starts + kept) - places.searchsorted(tokens.starts)
        return text_flags(tokens.lengths, kept, kept - unknown, settings.min_known_share)

    def read(self, texts: Sequence[str]) -> tuple[Tokens, np.ndarray]:
        """The tokens and flags of each text."""
        prepared = self.prepare(texts)
        flags = self.flags(tokens := self.tokenize(prepared))
        if prepared is not texts:
            flags |= CUT * np.array([len(text) > MAX_TEXT_CHARS for text in texts], dtype=bool)
        return tokens, flags


def _bundled(_checksum: str, *rest: Any) -> Runner:
    """The checksum is there for libraries that hash a pickle to name their caches."""
    return Runner(read_folder(), *rest)
