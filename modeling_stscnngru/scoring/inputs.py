"""Checking the texts and pairs that callers pass, and reporting their flags."""

import logging
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ..errors import StsError
from .results import CUT, EMPTY, FLAG_NAMES, UNREADABLE

log = logging.getLogger(__name__)


def as_list(items: Any, name: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise StsError(f"{name} must be a list of {name}, not {type(items).__name__}")
    return items if isinstance(items, list) else list(items)


def checked_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    items = as_list(texts, name)
    for position, text in enumerate(items):
        if not isinstance(text, str):
            raise StsError(f"{name}[{position}] is {type(text).__name__}, not text")
    return items


def flatten(pairs: list[Any], offset: int) -> list[str]:
    """Both texts of every pair, in turn. Only a list with something unusual in it is checked item by item."""
    if set(map(type, pairs)) <= {tuple, list} and set(map(len, pairs)) == {2}:
        texts = list(chain.from_iterable(pairs))
        if set(map(type, texts)) == {str}:
            return texts
    texts = []
    for position, pair in enumerate(pairs, offset):
        if isinstance(pair, str | bytes | Mapping) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise StsError(f"pairs[{position}] is not a pair of two texts")
        texts += checked_texts(pair, f"pairs[{position}]")
    return texts


def report_flags(flags: np.ndarray, unit: str) -> None:
    for bit in (EMPTY, CUT, UNREADABLE) if flags.any() else ():
        if len(found := np.flatnonzero(flags & bit)):
            log.warning(
                "%s: %d of %d %s, first at position %d", FLAG_NAMES[bit][0], len(found), len(flags), unit, found[0]
            )
