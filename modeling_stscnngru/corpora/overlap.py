"""Recognising sentences and pairs that a model must not have seen, or has."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import sts_files
from .pairs import Row


def sentence_key(text: str) -> str:
    """The letters and digits alone, so that case, accents, spacing and punctuation hide no repeat."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())).replace("ı", "i")


def pair_key(pair: Sequence[Any]) -> frozenset[str]:
    """Of its first two items, in either order."""
    return frozenset(map(sentence_key, pair[:2]))


def fingerprints(rows: Iterable[Row]) -> np.ndarray:
    """A 48-bit hash of each pair, the same in either order."""
    keys = ("\t".join(sorted((sentence_key(a), sentence_key(b)))).encode() for a, b, _ in rows)
    return np.array([int(hashlib.blake2b(key, digest_size=6).hexdigest(), 16) for key in keys], dtype=np.int64)


def held_out_keys(data_dir: Path) -> set[str]:
    """Every sentence of the STS Benchmark's dev and test splits and of SemEval-2017, in every language at hand."""
    pairs = [
        row[:2]
        for split in ("dev", "test")
        for language in sts_files.STSB_LANGUAGES
        for row in sts_files.stsb(data_dir, split, language)
    ]
    for track in sts_files.TRACKS:
        pairs += sts_files.track_pairs(data_dir, track) + sts_files.track_pairs(data_dir, track, english=True)
    return {sentence_key(text) for pair in pairs for text in pair}
