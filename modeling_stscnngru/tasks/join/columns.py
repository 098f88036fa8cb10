"""Comparing a column as what it holds, and learning from the two tables what its agreement is worth."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .wording import Wording, numbered, words_of

_PHONE = re.compile(r"(?:tel\W*)?([+(]{0,2}\d[\d\s()./‐-―-]{5,22}\d)(?:\s*(?:x|ext\.?|#)\s*\d+)?", re.IGNORECASE)
_AMOUNT = re.compile(r"(-?)(?:[A-Z]{3}|[A-Z]{0,2}[^\w\s.,-])?\s?(-?)(\d[\d\s.,'’]{0,30})(?:[^\w\s]|[A-Z]{3}|kr|zł)?")
_DATE = re.compile(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?:[ T]00:00:00)?")
_GAPS = frozenset(["", "-", "--", "?", "n/a", "#n/a", "nan", "null", "none", "unknown"])
_SAMPLE = 1000
_OF_ONE_KIND = 0.8

_LEVELS = np.array([0.3, 0.55, 0.8, 0.999])
"""They divide agreement into five levels, from none to equal."""
_OF_MATCHES = np.array([0.1, 0.15, 0.25, 0.5, 2.0])
_OF_OTHERS = np.array([6.0, 1.0, 0.4, 0.15, 0.1])
"""Imagined pairs at each level, which speak for a table that is too small to."""
_ROUNDS = 6


def _date(cell: str) -> tuple[int, ...] | None:
    """Its parts in rising order, unless the year comes first: "01/02/2030" may be either day."""
    if not (found := _DATE.fullmatch(cell)) or 4 not in (len(found[1]), len(found[4])):
        return None
    first = int(found[1])
    second = int(found[3])
    third = int(found[4])
    return (first, second, third, 1) if len(found[1]) == 4 else (third, first, second, 0)


def _dates_agree(a: tuple[int, ...], b: tuple[int, ...]) -> float:
    return 1.0 if a[:3] == b[:3] else 0.9 * (a[3] != b[3] and a[:3] == (b[0], b[2], b[1]))


def _phone(cell: str) -> str | None:
    found = _PHONE.fullmatch(cell.removesuffix(".0"))
    if not found or re.fullmatch(r"[\d\s]+\.\d\d?|\d{1,3}\.\d+", cell.removesuffix(".0")):
        return None
    digits = re.sub(r"\(0\)|\D", "", found[1]).lstrip("0")
    return digits if len(digits) >= 7 else None


def _phones_agree(a: str, b: str) -> float:
    """A country's or an area's code may be left out, though a short number may then be another."""
    return 1.0 if a == b else (a.endswith(b) or b.endswith(a)) * (0.95 if min(len(a), len(b)) > 7 else 0.85)


def _amount(cell: str) -> float | None:
    """The last point or comma is the decimal one, unless it recurs or is all that sets three digits apart."""
    if not (found := _AMOUNT.fullmatch(cell)):
        return None
    digits = re.sub(r"[\s'’]", "", found[3])
    if re.fullmatch(r"[1-9]\d{0,2}(?:(,\d{3})+|(\.\d{3}){2,})", digits):
        digits = re.sub(r"\D", "", digits)
    whole, _, fraction = digits.replace(",", ".").rpartition(".")
    size = float(f"{whole.replace('.', '')}.{fraction}" if whole else fraction)
    return -size if found[1] or found[2] else size


def _amounts_agree(a: float, b: float) -> float:
    return 1.0 if a == b else 0.9 * (min(abs(a), abs(b)) / max(abs(a), abs(b))) ** 3 * (a * b > 0)


def _code(cell: str) -> str | None:
    if cell.count(" ") > 2 or not re.search(r"\d", cell) or re.search(r"[^\W\d_A-Z]{4}|(^| )\D{4,}( |$)", cell):
        return None
    return "".join(words_of(cell))


def _codes_agree(a: str, b: str) -> float:
    """A code that differs in one character is another code. One with a suffix may be the same."""
    return 1.0 if a == b else 0.6 * (min(len(a), len(b)) > 4 and (a in b or b in a))


class _Kind(NamedTuple):
    read: Callable[[str], Any]
    agree: Callable[[Any, Any], float]


_KINDS = {
    "date": _Kind(_date, _dates_agree),
    "phone": _Kind(_phone, _phones_agree),
    "number": _Kind(_amount, _amounts_agree),
    "code": _Kind(_code, _codes_agree),
}


def gaps(cells: Sequence[str]) -> np.ndarray:
    return np.array([cell.strip().casefold() in _GAPS for cell in cells], dtype=bool)


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in compress(cells, ~gaps(cells))]


def kind_of(*tables: Sequence[str]) -> str:
    """What most cells of a column are, in each table."""
    samples = [cells[:: math.ceil(len(cells) / _SAMPLE) or 1] for cells in (sorted(set(_filled(t))) for t in tables)]
    for name, kind in _KINDS.items():
        if all(sum(kind.read(cell) is not None for cell in cells) > _OF_ONE_KIND * len(cells) for cells in samples):
            return name
    return "text"


def main_column(columns: Sequence[Sequence[str]]) -> int:
    """The one that names a row: the first column of text that tells the rows apart about as well as any does."""
    if len(columns) == 1:
        return 0
    distinct = [len(set(_filled(cells))) * (1 if kind_of(cells) == "text" else 0.1) for cells in columns]
    return next(place for place, count in enumerate(distinct) if count >= 0.6 * max(distinct))


def agreement(
    kind: str, left: Sequence[str], right: Sequence[str], lefts: np.ndarray, rights: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """From 0 to 1 for pairs of rows, which have these scores. NaN, which is no evidence, where a cell is empty."""
    if kind == "text":
        alike = np.maximum(Wording(left, right).cosines(lefts, rights), 0.9 * (scores / 5) ** 4)
        return np.where(gaps(left)[lefts] | gaps(right)[rights], np.nan, alike.clip(0, 1))
    read, agree = _KINDS[kind]
    ours, theirs = ([read(cell.strip()) for cell in cells] for cells in (left, right))
    values = ((ours[a], theirs[b]) for a, b in zip(lefts, rights, strict=True))
    return np.fromiter((math.nan if a is None or b is None else agree(a, b) for a, b in values), np.float32)


def commonness(cells: Sequence[str]) -> np.ndarray:
    """For each row, the share of the others that have its cell."""
    values = numbered(cells, {})
    return (np.bincount(values)[values] - 1) / len(cells)


def learnt_evidence(
    agreements: np.ndarray, common: np.ndarray, chances: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """What some columns add to each pair's log odds. Both arrays are (pairs, columns).

    After Fellegi and Sunter: the log of how much more often matches agree that well than other candidates do.
    `chances` says how likely each pair is a match, given the evidence so far, and the two are improved in turn.
    """
    known = ~np.isnan(agreements)
    levels = np.digitize(agreements, _LEVELS).astype(np.int8)
    evidence = np.zeros(agreements.shape, dtype=np.float32)
    for _ in range(_ROUNDS):
        chance = chances(evidence.sum(1))
        for column, rows in enumerate(known.T):
            level = levels[rows, column]
            matches = np.bincount(level, chance[rows] ** 2, len(_OF_MATCHES)) + _OF_MATCHES
            others = np.bincount(level, 1 - chance[rows], len(_OF_OTHERS)) + _OF_OTHERS
            # To share a value that many rows have is less of a coincidence.
            by_chance = np.maximum(others[level] / others.sum(), common[rows, column] * (level == len(_LEVELS)))
            evidence[rows, column] = np.log(matches[level] / matches.sum() / by_chance)
        evidence /= _echoes(evidence, 1 - chance)
    return evidence.sum(1)


def _echoes(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How many columns say what each one does, as a town and its postcode do. Together they should count once."""
    centred = evidence - weights @ evidence / (weights.sum() + 1e-9)
    products = (centred.T * weights) @ centred + np.eye(evidence.shape[1])
    spreads = np.sqrt(products.diagonal())
    return (products / spreads / spreads[:, None]).clip(0).sum(1)
