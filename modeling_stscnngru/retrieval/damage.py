"""Finding damage in an index's arrays: by their checksums or, in a file that has none, by what no index can hold."""

import codecs
import json
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from ..errors import StsError
from ..ragged import ranges
from ..storage import Arrays
from .spelling import Spelling

BLOCK_BYTES = 1 << 16
"""Part of the file's format."""
_ROWS = ("texts", "ids", "cells")
_DOCUMENT_POSTINGS = ("passages.spelling.postings", "terms.postings")
_READ_IN_PARTS = (*(f"{part}.data" for part in _ROWS), "spelling.postings", *_DOCUMENT_POSTINGS)
"""Most of a file, and a query reads little of them. It reads all over the others."""
_VECTORS_AT_ONCE = 8192
_CONTINUATIONS = bytes(range(0x80, 0xC0))


def damaged(name: object) -> StsError:
    return StsError(f"{name}: the index is damaged or cut short; copy or build it again")


def checksums(array: np.ndarray) -> np.ndarray:
    """One for each block."""
    data = array.reshape(-1).view(np.uint8).data
    blocks = (data[start : start + BLOCK_BYTES] for start in range(0, len(data), BLOCK_BYTES))
    return np.fromiter(map(xxh3_64_intdigest, blocks), "<u8")


class Inspection:
    """Of one file. The largest arrays are tested a block at a time, before it is first used, and the others at once."""

    def __init__(self, name: str, arrays: Arrays, sums: Arrays | None) -> None:
        self.name = name
        self._arrays = arrays
        self._sums = sums
        blocks = {part: -(-arrays[part].nbytes // BLOCK_BYTES) for part in _READ_IN_PARTS if part in arrays}
        self._untested = {part: np.ones(count, bool) for part, count in blocks.items()}
        self._whole = False
        if sums is not None:
            self._expect(all(np.array_equal(checksums(arrays[n]), sums[n]) for n in arrays if n not in _READ_IN_PARTS))
        else:
            self._expect(_fit_together(arrays))
            self._expect(_are_unit(arrays, slice(None, None, 1 + len(arrays["meaning.scales"]) // _VECTORS_AT_ONCE)))

    @property
    def has_checksums(self) -> bool:
        return self._sums is not None

    def check(self, part: str, starts: np.ndarray, ends: np.ndarray) -> None:
        """Some ranges of an array. What lies past its ends is left out."""
        array = self._arrays[part]
        untested = self._untested[part]
        if not untested.any():
            return
        size = BLOCK_BYTES // array.itemsize
        firsts = starts.clip(0, len(array)) // size
        wanted = np.zeros_like(untested)
        wanted[ranges(firsts, -(-ends.clip(0, len(array)) // size) - firsts)] = True
        for block in np.flatnonzero(wanted & untested).tolist():
            start = block * size
            end = min(start + size, len(array))
            if self._sums is not None:
                self._expect(np.array_equal(checksums(array[start:end]), self._sums[part][block : block + 1]))
            elif part == "spelling.postings":
                self._expect(_are_postings(self._arrays, start, end))
            else:
                self._expect(_are_rows(self._arrays, part.partition(".")[0], start, end))
            untested[block] = False

    def check_all(self) -> None:
        if self._whole:
            return
        for part in self._untested:
            self.check(part, np.array([0]), np.array([len(self._arrays[part])]))
        self._expect(self.has_checksums or _agree_throughout(self._arrays))
        self._whole = True

    def _expect(self, sound: bool) -> None:
        if not sound:
            raise damaged(self.name)


def _fit_together(arrays: Arrays) -> bool:
    """Whether the lengths agree, and every position points at something."""
    rows = len(arrays["texts.starts"]) - 1
    vectors = len(arrays["meaning.codes"])
    centres = arrays["meaning.centres"]

    def divides(part: str, field: str, count: int, least: int) -> bool:
        starts = arrays[f"{part}.starts"]
        if len(starts) != count + 1 or count < 0:
            return False
        spans_all = starts[0] == 0 and starts[-1] == len(arrays[f"{part}.{field}"])
        return bool(spans_all and (np.diff(starts) >= least).all())

    def distinct(members: np.ndarray, limit: int) -> bool:
        return bool(((members >= 0) & (members < limit)).all() and (np.bincount(members) < 2).all())

    return bool(
        divides("texts", "data", rows, 0)
        and all(divides(part, "data", rows, 1) for part in ("ids", "cells"))
        and divides("items", "members", vectors, 1)
        and divides("meaning.cells", "members", len(centres), 1)
        and distinct(arrays["items.members"], rows)
        and distinct(arrays["meaning.cells.members"], vectors)
        and len(arrays["meaning.scales"]) == len(arrays["spelling.sizes"]) == vectors
        and (arrays["spelling.sizes"] >= 0).all()
        and arrays["spelling.sizes"].sum() == len(arrays["spelling.postings"])
        and (np.abs(centres) <= 1.001).all()
        and centres.any(1).sum() >= len(centres) - np.count_nonzero(arrays["meaning.scales"] == 0)
    )


def _are_unit(arrays: Arrays, chosen: slice) -> bool:
    """Whether each vector is zero, or as near to length 1 as its rounding allows."""
    codes = arrays["meaning.codes"][chosen].astype(np.float32)
    with np.errstate(all="ignore"):
        scales = arrays["meaning.scales"][chosen].astype(np.float64)
        lengths = np.linalg.norm(codes, axis=1)
        unit = np.abs(lengths * scales - 1) < scales * codes.shape[1] ** 0.5 / 2 + 1e-3
    return bool((unit | (scales == 0) & (lengths == 0)).all())


def _are_postings(arrays: Arrays, start: int, end: int) -> bool:
    postings = arrays["spelling.postings"][max(start - 1, 0) : end + 1]
    return bool(
        (postings[1:] > postings[:-1]).all() and postings.astype(np.uint32).max() < len(arrays["spelling.sizes"])
    )


def _are_rows(arrays: Arrays, part: str, start: int, end: int) -> bool:
    """Whether some bytes are UTF-8, with no zeros but those that a user's text may have held."""
    data = arrays[f"{part}.data"]
    block = data[start:end].tobytes()
    try:
        # A character may straddle either edge of the block.
        decoder = codecs.getincrementaldecoder("utf-8")()
        decoder.decode(block[:3].lstrip(_CONTINUATIONS) + block[3:] if start else block, end == len(data))
    except UnicodeDecodeError:
        return False
    if b"\0" not in block:
        return True
    starts = arrays[f"{part}.starts"]
    rows = np.unique(starts.searchsorted(start + np.flatnonzero(data[start:end] == 0), "right") - 1)
    if part != "texts":  # JSON escapes its zeros
        return part == "ids" and all(data[starts[row] : starts[row + 1]].any() for row in rows)
    # A text that has a vector was not blank, and the one that the vector was made from had its words counted.
    members = arrays["items.members"]
    if not all(data[starts[row] : starts[row + 1]].any() for row in members[np.isin(members, rows)]):
        return False
    firsts = members[arrays["items.starts"][:-1]]
    items = np.flatnonzero(np.isin(firsts, rows))
    texts = [data[starts[row] : starts[row + 1]].tobytes().decode(errors="replace") for row in firsts[items]]
    return bool((Spelling.of(texts).sizes >= arrays["spelling.sizes"][items]).all())


def _agree_throughout(arrays: Arrays) -> bool:
    """What would take too long before a search."""
    sizes = arrays["spelling.sizes"]
    postings = arrays["spelling.postings"]
    counted = np.zeros(len(sizes), np.int64)
    for start in range(0, len(postings), 1 << 22):
        counted += np.bincount(postings[start : start + (1 << 22)].astype(np.uint32), minlength=len(sizes))
    parts = (slice(start, start + _VECTORS_AT_ONCE) for start in range(0, len(sizes), _VECTORS_AT_ONCE))
    if not np.array_equal(counted, sizes) or not all(_are_unit(arrays, part) for part in parts):
        return False
    cells = arrays["cells.data"].data
    try:
        bounds = pairwise(arrays["cells.starts"].tolist())
        return all(isinstance(json.loads(str(cells[start:end], "utf-8")), list) for start, end in bounds)
    except ValueError:
        return False
