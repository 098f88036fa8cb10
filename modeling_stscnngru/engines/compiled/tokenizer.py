"""The rules of `vocabulary/pieces.py` as a compiled loop, giving the same ids as the `tokenizers` library.

What a character normalises to, and its class, are asked of that library the first time it is met.
"""

import json
import threading
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Regex, Tokenizer, normalizers

from ...model.modeling import UNKNOWN_ID
from ...text import pieces
from ...text.tokens import Tokens
from .lanes import helper, kernel

_OTHER, _LETTER, _UNSPACED, _DIGIT, _SYMBOL = range(5)
# A normalised character is packed as: code (21 bits), class (3 bits), combining order (8 bits).
_CODE, _CLASS_SHIFT, _ORDER_SHIFT = (1 << 21) - 1, 21, 24
_CHARACTERS, _MAX_EXPANSION = 0x110000, 18
_START, _DOT, _APOSTROPHE, _N, _T = map(ord, f"{pieces.WORD_START}.'nt")
_ID_BITS = np.uint64(24)
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


class _Vocabulary(NamedTuple):
    slots: np.ndarray
    """An open-addressed table. The slot's place and its upper 40 bits are of a piece's hash; the rest is its id."""
    scores: np.ndarray
    longest: np.ndarray
    """For each character, the longest piece that starts with it."""
    unknown_score: float
    spans: np.ndarray
    """For each character, 32 * (its place in `normalised`) + how many characters it becomes; 0 if not yet known."""
    normalised: np.ndarray


@helper
def _extend(state: np.uint64, code: int) -> np.uint64:
    mixed = (np.uint64(state) ^ np.uint64(code)) * _PRIME
    return mixed ^ (mixed >> np.uint64(29))


@helper
def _hash(codes: np.ndarray) -> np.uint64:
    key = _SEED
    for code in codes:
        key = _extend(key, code & _CODE)
    return key


@helper
def _slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Where the piece with this hash is, or would go."""
    mask = np.uint64(len(slots) - 1)
    at = key & mask
    while slots[at] and slots[at] >> _ID_BITS != key >> _ID_BITS:
        at = (at + np.uint64(1)) & mask
    return at


@helper
def _find(slots: np.ndarray, key: np.uint64) -> np.int64:
    return np.int64(slots[_slot(slots, key)] & ((np.uint64(1) << _ID_BITS) - np.uint64(1)))


@kernel
def _insert(v: _Vocabulary, codes: np.ndarray, ends: np.ndarray) -> None:
    for piece in range(UNKNOWN_ID + 1, len(ends)):
        start = ends[piece - 1]
        key = _hash(codes[start : ends[piece]])
        v.slots[_slot(v.slots, key)] = key >> _ID_BITS << _ID_BITS | np.uint64(piece)
        v.longest[codes[start]] = max(v.longest[codes[start]], ends[piece] - start)


@helper
def _kind(packed: int) -> int:
    return packed >> _CLASS_SHIFT & 7


@helper
def _normalise(v: _Vocabulary, codes: np.ndarray, text: np.ndarray) -> int | np.int64:
    """Fills `text` and returns its length: -1 if a character is new, -2 if accents need reordering."""
    size, joins = np.uint64(1), False  # text[0] stays a separator, so that there is always a character before
    for code in codes:
        span = v.spans[code]
        if span == 0:
            return -1
        for k in range(span >> 5, (span >> 5) + (span & 31)):
            packed = v.normalised[np.uint64(k)]
            if 0 < packed >> _ORDER_SHIFT < text[size - np.uint64(1)] >> _ORDER_SHIFT:
                return -2
            joins |= (packed == _DOT) | (packed == _APOSTROPHE)
            text[size] = packed
            size += np.uint64(1)
    end = np.int64(size)
    for k in range(5):
        text[end + k] = 0
    if not joins:
        return end
    kept, before = 1, text[0]
    for i in range(1, end):
        packed, dropped = text[i], False
        if packed == _APOSTROPHE:
            dropped = before & _CODE == _N and text[i + 1] & _CODE == _T
        elif packed == _DOT and _kind(before) == _DIGIT:
            digits = 0
            while digits < 4 and _kind(text[i + 1 + digits]) == _DIGIT:
                digits += 1
            dropped = digits == 3
        if not dropped:
            text[kept] = packed
            kept += 1
        before = packed
    text[kept] = 0
    return kept


@helper
def _best_split(v: _Vocabulary, run: np.ndarray, work: np.ndarray, ids: np.ndarray, at: int, stop: int) -> int:
    """Viterbi, with the library's choice among ties. Writes from `ids[at]` and returns the new `at`."""
    n, score, origin, piece = len(run), work[0], work[1], work[2]
    for end in range(n + 1):
        origin[end] = -1
    score[0] = 0
    for start in range(n):
        key = _SEED
        for end in range(start + 1, min(n, start + max(v.longest[run[start] & _CODE], 1)) + 1):
            key = _extend(key, run[end - 1] & _CODE)
            found = _find(v.slots, key)
            if found or end == start + 1:
                candidate = score[start] + (v.scores[found] if found else v.unknown_score)
                if origin[end] < 0 or candidate > score[end]:
                    score[end], origin[end], piece[end] = candidate, start, found if found else UNKNOWN_ID
    count, end = 0, n
    while end > 0:  # backwards, into the scores that are no longer needed; unknown characters in a row are one token
        if piece[end] != UNKNOWN_ID or count == 0 or score[count - 1] != UNKNOWN_ID:
            score[count] = piece[end]
            count += 1
        end = int(origin[end])
    for k in range(min(count, stop - at)):
        ids[at + k] = score[count - 1 - k]
    return min(at + count, stop)


@kernel
def _tokenize(
    v: _Vocabulary, codes: np.ndarray, sizes: np.ndarray, limit: int, text: np.ndarray, work: np.ndarray, out: tuple
) -> int:
    """Fills the ids, starts and lengths in `out`. Returns the number of ids, or `_normalise`'s complaint."""
    ids, starts, lengths = out
    at = read = 0
    for number in range(len(sizes)):
        size = _normalise(v, codes[read : read + sizes[number]], text)
        if size < 0:
            return size
        read += sizes[number]
        starts[number], stop, i = at, at + limit, 1
        while i < size and at < stop:
            kind, start = _kind(text[i]), i
            if text[i] == _DOT and _kind(text[i - 1]) == _DIGIT and _kind(text[i + 1]) == _DIGIT:
                kind = _DIGIT
            i += 1
            if kind == _OTHER:
                continue
            if kind == _LETTER:
                start -= 1
                text[start] = _START  # over a character that is done with
            while kind != _SYMBOL and _kind(text[np.uint64(i)]) == kind:
                i += 1
            whole = _find(v.slots, _hash(text[start:i]))
            if whole:
                ids[at] = whole
                at += 1
            else:
                at = _best_split(v, text[start:i], work, ids, at, stop)
        lengths[number] = at - starts[number]
    return at


def _codes(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    joined = "".join(texts).encode("utf-32-le", "surrogatepass")
    return np.frombuffer(joined, dtype=np.uint32), np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))


class PieceTokenizer:
    def __init__(self, vocabulary: list[tuple[str, float]]) -> None:
        scores = np.array([score for _, score in vocabulary])
        self._tables = _Vocabulary(
            slots=np.zeros(1 << (3 * len(vocabulary)).bit_length(), dtype=np.uint64),
            scores=scores,
            longest=np.zeros(_CHARACTERS, dtype=np.int16),
            unknown_score=float(scores.min()) - 10,
            spans=np.zeros(_CHARACTERS, dtype=np.int32),
            normalised=np.zeros(2 * _CHARACTERS, dtype=np.uint32),
        )
        codes, sizes = _codes([piece for piece, _ in vocabulary])
        _insert(self._tables, codes, sizes.cumsum())
        self._normalizer = normalizers.Sequence(pieces.character_steps())
        classes = {_LETTER: pieces.LETTER, _UNSPACED: pieces.UNSPACED, _DIGIT: "[0-9]", _SYMBOL: pieces.SYMBOL}
        self._erasers = {kind: normalizers.Replace(Regex(pattern), "") for kind, pattern in classes.items()}
        self._used, self._lock = 1, threading.Lock()

    @classmethod
    def imitating(cls, tokenizer: Tokenizer) -> "PieceTokenizer | None":
        """None unless the tokenizer follows exactly the rules that are compiled here."""
        given, ours = (json.loads(each.to_str()) for each in (tokenizer, pieces.piece_tokenizer()))
        vocabulary, _ = given["model"].pop("vocab"), ours["model"].pop("vocab")
        if any(given[part] != ours[part] for part in ("normalizer", "pre_tokenizer", "model")):
            return None
        scores = [score for _, score in vocabulary]
        added = any(not token["special"] for token in given["added_tokens"])
        return cls(vocabulary) if 2 * max(scores) < min(scores) and not added else None  # one piece must beat any two

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> Tokens | None:
        """None if a text has accents out of their usual order, which is left to the library."""
        codes, sizes = _codes(texts)
        room = _MAX_EXPANSION * int(sizes.max(initial=0)) + 8
        text, work = np.empty(room, dtype=np.uint32), np.empty((3, room))
        text[0] = 0
        ids = np.empty(min(len(texts) * (max_tokens + 1), 2 * _MAX_EXPANSION * len(codes)), dtype=np.int32)
        out = (ids, np.empty_like(sizes), np.empty_like(sizes))
        while (count := _tokenize(self._tables, codes, sizes, max_tokens + 1, text, work, out)) == -1:
            self._learn(codes)
        return Tokens(ids[:count].copy(), *out[1:]) if count >= 0 else None

    def _learn(self, codes: np.ndarray) -> None:
        tables = self._tables
        with self._lock:
            for code in np.unique(codes[tables.spans[codes] == 0]).tolist():
                result = "?" if 0xD800 <= code < 0xE000 else self._normalizer.normalize_str(chr(code))
                for offset, character in enumerate(result):
                    kind = next(
                        (k for k, eraser in self._erasers.items() if not eraser.normalize_str(character)), _OTHER
                    )
                    order = unicodedata.combining(character)
                    tables.normalised[self._used + offset] = (
                        ord(character) | kind << _CLASS_SHIFT | order << _ORDER_SHIFT
                    )
                tables.spans[code] = self._used << 5 | len(result)
                self._used += len(result)
