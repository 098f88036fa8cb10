"""Tokenised texts as flat arrays, their flags, and the reader that makes them. No torch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .characters import EXPANSION, normalised, without_emphasis, without_markup
from .entries import BUCKET_SHIFT, BUCKETS, HASH_SHIFT, ROW, Tables
from .identifying import CERTAIN, PRIORS
from .marks import KEY, KEY_BITS, KIND, MARKS, UNKNOWN, UNREAD, Output
from .reading import Work
from .scanning import UNMET, read

UNKNOWN_ID = 3
"""Lower ids are padding and markers."""
EMPTY, CUT, UNREADABLE = 1, 2, 4
MAX_TEXT_CHARS = 20_000
"""Read of each text. No model takes that many tokens, and the rest would cost time and memory for nothing."""
TABLES = ("entries", "folds", "usage", "profiles", "buckets", "sieve")
CARRIED_BYTES, NO_BYTE = 16, 0xFF
"""The longest piece of a carrier tokenizer, and what fills a shorter one. No UTF-8 text holds that byte."""


def text_flags(length: Any, kept: Any, known: Any, min_known_share: float) -> Any:
    """Flags from token counts (tensors or arrays): in all, after the cut, and known among those."""
    unreadable = (length > 0) & ((known == 0) | (known < min_known_share * kept))
    return EMPTY * (length == 0) + CUT * (length > kept) + UNREADABLE * unreadable


def is_unknown(ids: Any, marks: Any) -> Any:
    return ids == UNKNOWN_ID if marks is None else marks[..., KIND] & (UNKNOWN | UNREAD) > 0


def spelling_keys(marks: np.ndarray) -> np.ndarray:
    """The whole 40-bit hash of each token's word."""
    return marks[:, KEY].astype(np.int64) << 9 | (marks[:, KIND] & KEY_BITS) >> 8


@dataclass(frozen=True)
class Tokens:
    """Text i is `ids[starts[i] : starts[i] + lengths[i]]`."""

    ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    marks: np.ndarray | None = None
    """(tokens, 8), their spelling, for a model that reads it."""
    unknown: np.ndarray | None = None
    """As in `Output`, for tokens straight from a `Reader`."""

    @classmethod
    def in_turn(cls, ids: np.ndarray, lengths: np.ndarray, marks: np.ndarray | None = None) -> "Tokens":
        return cls(ids, np.cumsum(lengths) - lengths, lengths, marks)

    @classmethod
    def joined(cls, parts: Sequence["Tokens"]) -> "Tokens":
        ids, lengths = np.concatenate([part.ids for part in parts]), np.concatenate([part.lengths for part in parts])
        marks = [part.marks for part in parts if part.marks is not None]
        return cls.in_turn(ids, lengths, np.concatenate(marks) if marks else None)

    def copied(self) -> "Tokens":
        """For keeping: those of a `Reader` lie in arrays with room for many more."""
        return Tokens.joined([self])

    def some(self, texts: np.ndarray | slice) -> "Tokens":
        return Tokens(self.ids, self.starts[texts], self.lengths[texts], self.marks)

    def padded(self, texts: np.ndarray, limit: int | None = None, values: np.ndarray | None = None) -> np.ndarray:
        """The ids of some texts, or other `values` of their tokens, a row each, filled with zeros."""
        lengths = self.lengths[texts] if limit is None else np.minimum(self.lengths[texts], limit)
        columns = np.arange(max(lengths.max(initial=0), 1))
        mask = columns < lengths[:, None]
        rows = (
            np.zeros(mask.shape, np.int64) if values is None else np.zeros(mask.shape + values.shape[1:], values.dtype)
        )
        rows[mask] = (self.ids if values is None else values)[(self.starts[texts, None] + columns)[mask]]
        return rows

    def inputs(self, *sides: np.ndarray) -> dict[str, np.ndarray]:
        """Texts, or pairs of texts, as the model's `forward` takes them."""
        ids = [self.padded(side) for side in sides]
        types = [np.full_like(part, side) for side, part in enumerate(ids)]
        inputs = {"input_ids": np.concatenate(ids, 1), "token_type_ids": np.concatenate(types, 1)}
        if self.marks is not None:
            inputs["marks"] = np.concatenate([self.padded(side, values=self.marks) for side in sides], 1)
        return inputs


Loop = Callable[[Tables, Any, Any, int, Work, Output], int]


def interpreted(tables: Tables, codes: Any, sizes: Any, limit: int, work: Work, out: Output) -> int:
    """Through memory views, Python gets plain integers, which are several times faster than NumPy's."""
    view: Any = memoryview
    t = Tables._make([*map(view, tables[:-2]), *tables[-2:]])
    w = Work(*map(view, work))
    o = Output(*map(view, out))
    return read(t, view(codes), view(sizes), limit, w, o)


def finders(entries: np.ndarray) -> dict[str, np.ndarray]:
    """The `buckets` and `sieve` of `Tables`."""
    shift = HASH_SHIFT + BUCKET_SHIFT
    buckets = np.append(entries.searchsorted(np.arange(BUCKETS) << shift), len(entries)).astype(np.int32)
    sieve = np.zeros(BUCKETS, dtype=bool)
    for part in np.array_split(entries, 32):  # for little memory
        low = part & (1 << HASH_SHIFT) - 1
        sieve[part[(low > 0) & (low <= ROW)] >> shift] = True
    return {"buckets": buckets, "sieve": np.packbits(sieve, bitorder="little")}


def _fixed(array: np.ndarray) -> np.ndarray:
    """Flat, and read-only as when it is mapped."""
    view = array.reshape(-1).view()
    view.flags.writeable = False
    return view


def _mended(joined: str, sizes: np.ndarray, emphasis: bool) -> str:
    """Texts that stand end to end, each without its markup and perhaps its emphasis. That keeps their lengths."""
    ends = sizes.cumsum()
    spans = set()
    for sign in "*&<" if emphasis else "&<":
        end = 0
        while (place := joined.find(sign, end)) >= 0:
            number = ends.searchsorted(place, "right")
            end = int(ends[number])
            spans.add((end - int(sizes[number]), end))
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        text = joined[start:end]
        if (plain := without_markup(without_emphasis(text) if emphasis else text)) != text:
            pieces += joined[done:start], plain
            done = end
    return "".join([*pieces, joined[done:]])


class Reader:
    """Runs the rules of `scanning.py` with one model's tables. Safe to share among threads.

    Args:
        tables: `entries`, the sorted look-up table, and `folds`, (n, 2) code points that are read as others. A model
            that tells languages apart has the rest of `TABLES` too.
        reads_facts: As in `ModelSettings`.
    """

    def __init__(self, tables: Mapping[str, np.ndarray], reads_facts: bool = True) -> None:
        self.tables = {name: tables[name] for name in TABLES if name in tables}
        self._folded = dict(tables["folds"].tolist())
        # The system gives this array memory only where characters are met.
        self._characters = np.zeros((0x110000, EXPANSION), dtype=np.int32)
        arrays = self.tables
        if "profiles" not in arrays:
            blank: dict[str, np.ndarray] = {"usage": np.zeros(1, np.int16), "profiles": np.zeros((1, 0), np.uint8)}
            arrays = arrays | blank | finders(tables["entries"])
        self._tables = Tables(
            characters=self._characters.reshape(-1),
            columns=arrays["profiles"].shape[1],
            reads_facts=reads_facts,
            **{name: _fixed(array) for name, array in arrays.items() if name != "folds"},
        )
        self._meet(range(128))

    @classmethod
    def without_words(cls, folds: np.ndarray | None = None) -> "Reader":
        """For spelling alone."""
        return cls({"entries": np.zeros(0, np.int64), "folds": np.zeros((0, 2), np.int32) if folds is None else folds})

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.tables, self._tables.reads_facts)

    def told(self, language: int) -> "Reader":
        """One that takes every text for this language, unless many words say otherwise."""
        profiles = self.tables["profiles"].copy()
        profiles[PRIORS, [language, -1]] = CERTAIN
        return Reader(self.tables | {"profiles": profiles})

    def character(self, code: int) -> list[int]:
        return normalised(chr(self._folded.get(code, code)), self._tables.reads_facts)

    def _meet(self, codes: Iterable[int]) -> None:
        for code in codes:
            for place, packed in reversed(list(enumerate(self.character(code)))):  # so no thread sees half of one
                self._characters[code, place] = packed

    def __call__(self, texts: Sequence[str], limit: int, loop: Loop = interpreted) -> tuple[Tokens, np.ndarray]:
        """Up to `limit` tokens of each text, and (tokens, 2), where each token's word starts and ends."""
        out, count = self._run(texts, limit, loop)
        marks = out.marks.reshape(-1, MARKS)[:count]
        tokens = Tokens(out.ids[:count], out.lengths.cumsum() - out.lengths, out.lengths, marks, out.unknown)
        return tokens, out.spans.reshape(-1, 2)[:count]

    def votes(self, texts: Sequence[str], loop: Loop = interpreted) -> np.ndarray:
        """For each text, the log10 odds of each language. The last column is 0 or more for a text in none of them."""
        return self._run(texts, 0, loop)[0].votes.reshape(len(texts), self._tables.columns) / 8

    def _run(self, texts: Sequence[str], limit: int, loop: Loop) -> tuple[Output, int]:
        sizes = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
        joined = _mended("".join(texts), sizes, self._tables.reads_facts)
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype=np.int32)
        most = int(np.minimum(sizes * (1 if joined.isascii() else EXPANSION), limit).sum())
        ids, marks, spans, spelt = (np.empty(most * each, dtype=np.int32) for each in (1, MARKS, 2, 1))
        columns = self._tables.columns
        votes = np.empty(0 if limit else len(texts) * columns, np.int32)
        out = Output(ids, marks, spans, spelt, np.empty_like(sizes), np.empty_like(sizes), votes)
        room = EXPANSION * int(sizes.max(initial=0)) + 40 + columns
        work = Work(*np.empty((len(Work._fields), room), dtype=np.int32))
        while (count := loop(self._tables, codes, sizes, limit, work, out)) == UNMET:
            self._meet(set(codes[self._characters[codes, 0] == 0].tolist()))
        return out, count
