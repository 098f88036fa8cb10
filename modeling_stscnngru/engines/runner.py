"""A model at work: it reads texts into tokens, and chooses the engine that suits each job."""

import os
import sys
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
from .compiled import source_version
from .numpy_engine import NumpyEngine, check_shapes, fits
from .protocol import Engine

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from ..model.modeling import StsCnnGruModel

Translate = Callable[[Sequence[str]], list[str]]
PAIR_WORK = 40
"""Work is counted in characters to read. Comparing two texts that are read already costs about this many."""
_CALL_WORK = 400
_IDENTIFIED_CHARS = 2000
_REPAYS_LOADING, _REPAYS_COMPILING = 400_000, 4_000_000
"""The work that takes Python and NumPy as long as loading the compiled loops does, or compiling them the first time."""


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
        self._engines: dict[bool, Engine] = {}
        self._work = 0
        self._compiled = False
        self.settings: ModelSettings
        self.weights: Arrays
        if stored:
            self.settings, self.weights = stored.settings, stored.weights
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

    def _expect(self, work: int) -> None:
        self._work += work + _CALL_WORK
        if not self._compiled and (self._work >= _REPAYS_LOADING or _loops_loaded()):
            self._compiled = _loops_loaded() or self._work >= _REPAYS_COMPILING or _loops_on_disk()

    def engine(self, work: int) -> Engine:
        """The fastest way to run the model, given this much more work."""
        self._expect(work)
        if self._on_torch:
            return self._on_torch
        compiled = self._compiled
        if compiled not in self._engines:
            kind: type[NumpyEngine] = NumpyEngine
            if compiled:
                from .compiled.engine import CompiledEngine

                kind = CompiledEngine if CompiledEngine.fits(self.settings) else kind
            self._engines[compiled] = kind(self.settings, self.weights)
        return self._engines[compiled]

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Texts as they are tokenised."""
        if max(map(len, texts), default=0) > MAX_TEXT_CHARS:
            texts = [text[:MAX_TEXT_CHARS] for text in texts]
        return self.translator(texts) if self.translator else texts

    def spell(self, reader: Reader, prepared: Sequence[str], limit: int) -> tuple[Tokens, np.ndarray]:
        if not self._compiled:
            return reader(prepared, limit)
        from .compiled.reading import read

        return reader(prepared, limit, read)

    def tokenize(self, prepared: Sequence[str]) -> Tokens:
        limit = self.settings.max_tokens + 1  # one more than is kept tells that a text is cut
        return self.spell(self.reader, prepared, limit)[0] if self.reader else self._words(prepared, limit)

    def tokenize_all(self, texts: Sequence[str]) -> Tokens:
        """Any number of texts, with no translation: for training."""
        self._expect(sum(map(len, texts)))
        parts = ([text[:MAX_TEXT_CHARS] for text in texts[i : i + 4096]] for i in range(0, max(len(texts), 1), 4096))
        return Tokens.joined(list(map(self.tokenize, parts)))

    def language_votes(self, texts: Sequence[str]) -> np.ndarray:
        """As `Reader.votes` gives them, for a model with profiles."""
        assert self.reader is not None
        texts = [text[:_IDENTIFIED_CHARS] for text in texts]
        self._expect(sum(map(len, texts)))
        if not self._compiled:
            return self.reader.votes(texts)
        from .compiled.reading import read

        return self.reader.votes(texts, read)

    def flags(self, tokens: Tokens) -> np.ndarray:
        settings = self.settings
        unknown = np.flatnonzero(is_unknown(tokens.ids, tokens.marks))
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
    name = f"network.score_pairs_{source_version()}*.py{sys.version_info.major}{sys.version_info.minor}*.nbc"
    if "NUMBA_CACHE_DIR" not in os.environ and os.access(beside.parent, os.W_OK):
        return any(beside.glob(name))
    return any(elsewhere.glob(f"compiled_*/{name}"))
