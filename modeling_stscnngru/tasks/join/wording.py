"""How alike two texts are in spelling, counting most what is rare in the two tables."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import csr_array, vstack

from ...ragged import ranges

_UNWRITTEN = regex.compile(r"[\p{M}\p{Cf}'’]|(?<=\b\p{L})\.(?=\p{L}\b)")
"""Accents, and what "O'Neil" and "K.L.T." are also written without."""
_WORD = regex.compile(r"\d+|\p{Han}|[^\W\d_\p{Han}]+")
_ROMAN = regex.compile(r"x{0,3}(ix|iv|v?i{0,3})")
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TEXTS_AT_ONCE = 4096
_CHARS_AT_ONCE = 1 << 20
_UNSEEN = 30
"""Rows added to each table's count, since a small one shows little of what is rare."""
_QUALIFIER = regex.compile(r"[(,].*", regex.DOTALL)
_CODE = regex.compile(r"(?<!\S)(?=\S{0,39}\d)\S{5,40}(?!\S)")
_MOST_CODES = 8


class WordEvidence(NamedTuple):
    """For pairs of texts, what becomes of one's words in the other. Words count by their rarity."""

    share_found: np.ndarray
    found: np.ndarray
    rarest_found: np.ndarray
    rarest_lacking: np.ndarray
    known_lacking: np.ndarray
    """A word that the other table has, though not in this row."""
    number_lacking: np.ndarray
    label_lacking: np.ndarray
    """Of one or two letters, or a Roman numeral."""
    first_lacking: np.ndarray


def words_of(text: str) -> list[str]:
    """Less case and accents. Letters part from digits, so "KX-1200" and "kx1200" have the same words."""
    return _WORD.findall(_UNWRITTEN.sub("", unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")))


def swapped(a: str, b: str) -> str | None:
    """The longer word, if two texts differ in just one or in numbers; empty if they differ only in order and signs."""
    first, second = Counter(words_of(a)), Counter(words_of(b))
    ours, theirs = list(first - second), list(second - first)
    numbers = ours and theirs and all(map(str.isdigit, ours + theirs))
    return max(["", *ours, *theirs], key=len) if numbers or len(ours) == len(theirs) <= 1 else None


class Wording:
    """A column of both tables. Pairs are given as positions in the left one and in the right one."""

    def __init__(self, left: Sequence[str], right: Sequence[str], counted: np.ndarray | slice = slice(None)) -> None:
        """Only the `counted` left rows say what is common."""
        ids: dict[str, int] = {}
        self._left = numbered(left, ids)
        self._right = numbered(right, ids)
        self._counted = np.unique(self._left[counted]), np.unique(self._right)
        self._written = list(ids)
        self._texts = [" ".join(words_of(text)) for text in ids]
        self._sizes = np.array([len(text) + 1 for text in self._texts], dtype=np.int64)
        self._bits = min(int(self._sizes.sum()).bit_length() + 5, 23)
        self._spaced = self._runs([f" {text} " for text in self._texts], 3)

    def cosines(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        """By TF-IDF over runs of three characters."""
        return self._cosines(self._spaced, self._left[lefts], self._right[rights])

    @cached_property
    def _letters(self) -> list[str]:
        return [text.replace(" ", "") for text in self._texts]

    def letters(self, lefts: np.ndarray, rights: np.ndarray) -> dict[str, np.ndarray]:
        """What pairs share once spaces and punctuation are gone."""
        a, b = self._left[lefts], self._right[rights]
        letters = self._letters
        ids: dict[str, int] = {}
        whole = numbered(letters, ids)
        heads = numbered(["".join(words_of(_QUALIFIER.sub("", text))) for text in self._written], ids)
        codes = [_codes(text) for text in self._written]
        coded = np.array(list(map(bool, codes)))
        shared = np.zeros(len(a), dtype=bool)
        some = np.flatnonzero(coded[a] | coded[b])
        shared[some] = [
            any(code in letters[y] for code in codes[x]) or any(code in letters[x] for code in codes[y])
            for x, y in zip(a[some], b[some], strict=True)
        ]
        return {
            "equal": whole[a] == whole[b],
            "equal but for a qualifier": (whole[a] == whole[b]) | (heads[a] == whole[b]) | (whole[a] == heads[b]),
            "long runs": self._cosines(self._runs(letters, 5), a, b),
            "a code": shared,
            "other codes": -1.0 * (coded[a] & coded[b] & ~shared),
        }

    def words(self, lefts: np.ndarray, rights: np.ndarray, likely: np.ndarray) -> tuple[WordEvidence, WordEvidence]:
        """Of the left texts and of the right. The `likely` matches show which words these tables leave out."""
        a, b = self._left[lefts], self._right[rights]
        initials = ["".join(word[0] for word in text.split()) for text in self._texts]
        held = self._spaced + self._runs([f" {x} {y} " for x, y in zip(self._letters, initials, strict=True)], 3)
        return self._one_way(a, b, held, likely), self._one_way(b, a, held, likely)

    def _runs(self, texts: list[str], length: int) -> csr_array:
        """Which runs of characters each text has, hashed to columns."""
        parts = [csr_array((0, 1 << self._bits), dtype=bool)]
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = texts[start : start + _TEXTS_AT_ONCE]
            codes = np.frombuffer(("\n".join(part) + "\n" * length).encode("utf-32-le"), "<u4")
            count = len(codes) - length + 1
            hashes = np.zeros(count, dtype=np.uint64)
            inside = np.ones(count, dtype=bool)
            for offset in range(length):
                code = codes[offset : offset + count]
                hashes = (hashes ^ hashes >> np.uint64(29) ^ code) * _MIXER
                inside &= code != ord("\n")
            owners = np.cumsum(codes[:count] == ord("\n"), dtype=np.int32)[inside]
            columns = (hashes[inside] >> np.uint64(64 - self._bits)).astype(np.int32)
            parts.append(csr_array((inside[inside], (owners, columns)), shape=(len(part), 1 << self._bits)))
        return vstack(parts, format="csr")

    def _rarity(self, held: csr_array) -> np.ndarray:
        """Of each column: 1 if at most one text of each table has it, and near 0 if all of either table do."""
        rarity = np.ones(held.shape[1], dtype=np.float32)
        for texts in self._counted:
            columns, counts = np.unique(held[texts].indices, return_counts=True)
            rarity[columns] = np.minimum(rarity[columns], 1 - np.log(counts) / math.log(len(texts) + _UNSEEN))
        return rarity

    def _cosines(self, held: csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        weights = self._rarity(held) ** 2
        norms = np.sqrt(held @ weights).clip(1e-6)
        return self._in_parts(lambda x, y: held[x].multiply(held[y]) @ weights, a, b) / (norms[a] * norms[b])

    @cached_property
    def _words(self) -> tuple[csr_array, csr_array, np.ndarray, np.ndarray, np.ndarray]:
        """Each text's words, in order; and each word's runs, its rarity, and whether it is a number or a label."""
        ids: dict[str, int] = {}
        lists = [[ids.setdefault(word, len(ids)) for word in dict.fromkeys(text.split())] for text in self._texts]
        flat = np.array([word for words in lists for word in words], dtype=np.int64)
        starts = np.cumsum([0, *map(len, lists)])
        words = csr_array((np.ones(len(flat), dtype=bool), flat, starts), shape=(len(lists), len(ids) + 1))
        numbers = np.array([word.isdigit() for word in ids], dtype=bool)
        labels = np.array([word.isascii() and (len(word) < 3 or bool(_ROMAN.fullmatch(word))) for word in ids], bool)
        return words, self._runs([f" {word} " for word in ids], 3), self._rarity(words), numbers, labels & ~numbers

    def _found(self, a: np.ndarray, b: np.ndarray, held: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each word of the texts `a`: its pair, the word, and how much of it the pair's text `b` holds."""
        words, runs, _, numbers, labels = self._words
        pairs, word = _entries(words, a)
        found = _holds(words, b[pairs], word)
        # A word that is misspelt, cut short or run together is found in part.
        loose = np.flatnonzero((found == 0) & ~numbers[word] & ~labels[word])
        places, run = _entries(runs, word[loose])
        share = np.bincount(places, _holds(held, b[pairs[loose]][places], run)) / np.bincount(places)
        found[loose] = ((share - 0.2) / 0.7).clip(0, 1)
        return pairs, word, found

    def _one_way(self, a: np.ndarray, b: np.ndarray, held: csr_array, likely: np.ndarray) -> WordEvidence:
        words, _, rarity, numbers, labels = self._words
        width = words.shape[1]
        seen = np.zeros(width)
        dropped = np.zeros(width)

        def count(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            _, word, found = self._found(x, y, held)
            np.add.at(seen, word, 1)
            np.add.at(dropped, word, 1 - found)
            return word[:0]

        self._in_parts(count, a[likely], b[likely])
        needed = 1 - (dropped - 1).clip(0) / (seen + 1)  # less one, which may be the pair's own
        known = np.bincount(words[np.unique(b)].indices, minlength=width) > 0

        def measure(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            pairs, word, found = self._found(x, y, held)
            filled, starts = np.unique(pairs, return_index=True)
            rare = rarity[word]
            lacking = (1 - found) * needed[word]
            shared, missed = np.add.reduceat(found * rare, starts), np.add.reduceat(lacking * rare, starts)
            kinds = (rare**2, known[word], numbers[word], labels[word])
            peaks = [np.maximum.reduceat(each, starts) for each in (found * rare**2, *(lacking * k for k in kinds))]
            result = np.zeros((len(x), len(WordEvidence._fields)), dtype=np.float32)
            result[filled] = np.stack([shared / (shared + missed), np.log1p(shared), *peaks, lacking[starts]], 1)
            return result

        return WordEvidence(*self._in_parts(measure, a, b).T)

    def _in_parts(self, measure: Callable[..., np.ndarray], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        parts = np.cumsum(self._sizes[a] + self._sizes[b]) // _CHARS_AT_ONCE
        cuts = np.flatnonzero(np.diff(parts)) + 1
        return np.concatenate(list(map(measure, np.split(a, cuts), np.split(b, cuts))))


def numbered(texts: Sequence[str], ids: dict[str, int]) -> np.ndarray:
    return np.array([ids.setdefault(text, len(ids)) for text in texts], dtype=np.int64)


def _codes(text: str) -> list[str]:
    """Part numbers and the like."""
    codes = ("".join(words_of(code)) for code in _CODE.findall(text)[:_MOST_CODES])
    return [code for code in codes if len(code) >= 5]


def _entries(matrix: csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that some rows hold, end to end; and before them, for each, its place in `rows`."""
    lengths = matrix.indptr[rows + 1] - matrix.indptr[rows]
    return np.repeat(np.arange(len(rows)), lengths), matrix.indices[ranges(matrix.indptr[rows], lengths)]


def _holds(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns].astype(np.float32) if len(rows) else np.empty(0, np.float32)
