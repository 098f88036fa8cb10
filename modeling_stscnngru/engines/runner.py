"""A model at work: it reads texts into tokens, and chooses the engine that suits each job."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..folders.stored import BUNDLED, Stored, blaming, checksum, read_folder, tokenizer_of
from ..model.settings import ModelSettings
from ..model.tokens import CUT, MAX_TEXT_CHARS, Reader, Tokens, is_unknown, text_flags
from ..storage import Arrays, digest
from ..text import stock
from .numpy_engine import NumpyEngine, check_shapes, fits
from .protocol import Engine

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from ..model.modeling import StsCnnGruModel

Translate = Callable[[Sequence[str]], list[str]]
PAIR_WORK = 40
"""Work is counted in characters to read. Comparing two texts that are read already costs about this many."""
_CALL_WORK = 400
_REPAYS_LOADING, _REPAYS_COMPILING = 400_000, 4_000_000
"""The work that takes Python and NumPy as long as loading the compiled loops does, or compiling them the first time."""


class _Parts:
    """What is worked out in advance from one state of the weights."""

    def __init__(self, settings: ModelSettings, weights: Arrays, version: object = None) -> None:
        self.settings, self.weights, self.version = settings, weights, version
        self.reader = Reader(weights["lexicon.entries"], weights["lexicon.folds"]) if settings.lookups else None
        self.engines: dict[bool, Engine] = {}


class Runner:
    """Runs from a folder's arrays until someone asks for the torch model, and from then on follows that."""

    def __init__(
        self,
        stored: Stored | None,
        model: "StsCnnGruModel | None" = None,
        tokenizer: "Tokenizer | None" = None,
        translator: Translate | None = None,
    ) -> None:
        self._stored, self._model, self._tokenizer, self.translator = stored, model, tokenizer, translator
        self._parts: _Parts | None = None
        self._words: stock.WordByWord | None = None
        self._work, self._compiled = 0, False
        if stored and not model:
            if fits(stored.settings):
                with blaming(stored.folder / "model.safetensors"):
                    check_shapes(stored.settings, stored.weights)
            else:
                self.model  # noqa: B018 (only torch can run it, and any fault should show now)
        if stored and not tokenizer and not stored.settings.lookups:
            self._words = stock.WordByWord(self._load_tokenizer())

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process maps the bundled model for itself. Any other folder may not be there, so it gets a copy."""
        rest = self._model, self._tokenizer, self.translator
        if self._stored and self._stored.folder == BUNDLED:
            return _bundled, (self._stored.checksum, *rest)
        return Runner, (None if self._model and self._tokenizer else self._stored, *rest)

    @property
    def model(self) -> "StsCnnGruModel":
        if self._model is None:
            from ..folders.folder import torch_model

            assert self._stored is not None
            self._model = torch_model(self._stored)
        return self._model

    @model.setter
    def model(self, model: "StsCnnGruModel") -> None:
        self._model = model

    @property
    def tokenizer(self) -> "Tokenizer":
        if self._tokenizer is None:
            self._tokenizer = self._load_tokenizer()
        return self._tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: "Tokenizer") -> None:
        self._tokenizer = tokenizer

    @property
    def stock_tokenizer(self) -> "Tokenizer":
        """For our own use: `tokenizer` may be changed by whoever gets it, so its words cannot be remembered."""
        return self._words.tokenizer if self._words and self._tokenizer is None else self.tokenizer

    def _load_tokenizer(self) -> "Tokenizer":
        assert self._stored is not None
        return tokenizer_of(self._stored)

    @property
    def settings(self) -> ModelSettings:
        if self._model is not None:
            return self._model.config.settings
        assert self._stored is not None
        return self._stored.settings

    @property
    def weights(self) -> Arrays:
        return self._current().weights

    @property
    def fingerprint(self) -> str:
        crc = self._stored.checksum if self._stored and self._model is None else checksum(self.weights)
        recorded = ("vectors", "trained_on", "results", "interval_scale")
        shape = {name: value for name, value in asdict(self.settings).items() if name not in recorded}
        changed = {name: value for name, value in shape.items() if value != getattr(ModelSettings(), name)}
        return digest(crc, changed | {"format_version": None}, getattr(self.translator, "name", None))

    def _current(self) -> _Parts:
        parts = self._parts
        if self._model is None:
            assert self._stored is not None
            parts = parts or _Parts(self._stored.settings, self._stored.weights)
        else:
            from ..folders.folder import arrays_of
            from .torch_engines import version_of

            if (version := version_of(self._model)) != (parts and parts.version) or parts is None:
                parts = _Parts(self.settings, arrays_of(self._model), version)
        self._parts = parts
        return parts

    def _expect(self, work: int) -> None:
        self._work += work + _CALL_WORK
        if not self._compiled and (self._work >= _REPAYS_LOADING or _loops_loaded()):
            self._compiled = _loops_loaded() or self._work >= _REPAYS_COMPILING or _loops_on_disk()

    def engine(self, work: int) -> Engine:
        """The fastest way to run the model as it is now, given this much more work."""
        self._expect(work)
        if self._model is not None:
            from .torch_engines import torch_engine

            if engine := torch_engine(self._model):
                return engine
        parts = self._current()
        if self._compiled not in parts.engines:
            kind: type[NumpyEngine] = NumpyEngine
            if self._compiled:
                from .compiled.engine import CompiledEngine

                kind = CompiledEngine if CompiledEngine.fits(parts.settings) else kind
            parts.engines[self._compiled] = kind(parts.settings, parts.weights)
        return parts.engines[self._compiled]

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Texts as they are tokenised."""
        if max(map(len, texts), default=0) > MAX_TEXT_CHARS:
            texts = [text[:MAX_TEXT_CHARS] for text in texts]
        if self.translator:
            texts = self.translator(texts)
        carrier = self._tokenizer
        if carrier and (carrier.normalizer or carrier.truncation) and self.settings.lookups:  # the caller's changes
            texts = [text[:MAX_TEXT_CHARS] for text in carrier.decode_batch(stock.encode(carrier, texts))]
        return texts

    @property
    def reader(self) -> Reader | None:
        """Of a model that reads text itself."""
        if self._model is not None:
            return self._model.lexicon.reader if self._model.lexicon else None
        return self._current().reader

    def spell(self, reader: Reader, prepared: Sequence[str], limit: int) -> tuple[Tokens, np.ndarray]:
        if not self._compiled:
            return reader(prepared, limit)
        from .compiled.reading import read

        return reader(prepared, limit, read)

    def tokenize(self, prepared: Sequence[str]) -> Tokens:
        limit = self.settings.max_tokens + 1  # one more than is kept tells that a text is cut
        if reader := self.reader:
            return self.spell(reader, prepared, limit)[0]
        if self._words and self._tokenizer is None:
            return self._words(prepared, limit)
        return stock.tokenize(self.tokenizer, prepared, limit)

    def tokenize_all(self, texts: Sequence[str]) -> Tokens:
        """Any number of texts, with no translation: for training."""
        self._expect(sum(map(len, texts)))
        parts = ([text[:MAX_TEXT_CHARS] for text in texts[i : i + 4096]] for i in range(0, max(len(texts), 1), 4096))
        return Tokens.joined(list(map(self.tokenize, parts)))

    def flags(self, tokens: Tokens) -> np.ndarray:
        settings, unknown = self.settings, np.flatnonzero(is_unknown(tokens.ids, tokens.marks))
        kept = np.minimum(tokens.lengths, settings.max_tokens)
        known = kept - (unknown.searchsorted(tokens.starts + kept) - unknown.searchsorted(tokens.starts))
        return text_flags(tokens.lengths, kept, known, settings.min_known_share)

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


def _loops_loaded() -> bool:
    network = sys.modules.get(f"{__package__}.compiled.network")
    return bool(getattr(getattr(network, "score_pairs", None), "signatures", None))


def _loops_on_disk() -> bool:
    """Looks where numba keeps them, without the cost of importing it."""
    beside = Path(__file__).with_name("compiled") / "__pycache__"
    elsewhere = Path(os.environ.get("NUMBA_CACHE_DIR") or Path.home() / ".cache/numba")
    name = f"network.score_pairs*.py{sys.version_info.major}{sys.version_info.minor}*.nbc"
    if "NUMBA_CACHE_DIR" not in os.environ and os.access(beside.parent, os.W_OK):
        return any(beside.glob(name))
    return any(elsewhere.glob(f"compiled_*/{name}"))
