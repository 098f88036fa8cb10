"""Checking the texts and pairs that callers pass, and reporting their flags."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any

import numpy as np

from ..errors import StsError, first_line
from .results import CUT, EMPTY, FLAG_NAMES, UNREADABLE

log = logging.getLogger(__name__)
_PLAIN = (list, tuple, str, np.ndarray, Iterator)
"""Known not to be frames, without the time that importing Narwhals takes."""
Place = Callable[[int], str]
"""Says where the text at a position came from."""
_places: ContextVar[Mapping[str, Place] | None] = ContextVar("places", default=None)


def as_frame(data: Any, name: str) -> Any:
    """A pandas, polars, Arrow or `datasets` table as a Narwhals frame. None for anything else."""
    if isinstance(data, _PLAIN):
        return None
    import narwhals.stable.v2 as nw
    from narwhals.exceptions import NarwhalsError

    if is_instance(data, "datasets", "Dataset"):
        data = data.with_format("arrow")[:]
    elif is_instance(data, "pyarrow", "RecordBatch"):
        data = sys.modules["pyarrow"].table(data)
    try:
        frame = nw.from_native(data, pass_through=True)
    except NarwhalsError as error:
        raise StsError(f"{name}: {first_line(error)}") from None
    if isinstance(frame, nw.LazyFrame):
        raise StsError(f"{name} is a lazy frame; collect it first, or pass one partition at a time")
    return frame if isinstance(frame, nw.DataFrame) else None


def is_instance(data: Any, module: str, kind: str) -> bool:
    """Without importing the module: whoever holds one of its objects has done that."""
    return isinstance(data, getattr(sys.modules.get(module), kind, ()))


def text_columns(frame: Any) -> list[Any]:
    import narwhals.stable.v2 as nw

    textual = (nw.String, nw.Categorical, nw.Enum, nw.Object, nw.Unknown)
    return [column for column, kind in frame.schema.items() if kind in textual]


def listing(columns: Iterable[Any]) -> str:
    return ", ".join(repr(column)[:42] for column in islice(columns, 30))


def series_cells(series: Any) -> list[Any]:
    """A Narwhals series as Python values, with None for each library's own kind of gap."""
    return [None if gap else cell for cell, gap in zip(series.to_list(), series.is_null().to_list(), strict=True)]


def series_texts(series: Any, name: str) -> list[str]:
    """As in a file, a gap is empty text and a number is its digits."""
    cells = series_cells(series)
    for position, cell in enumerate(cells):
        if isinstance(cell, list | tuple | dict | bytes | np.ndarray):
            raise StsError(f"{name}[{position}] is {type(cell).__name__}, not text")
    return ["" if cell is None else str(cell) for cell in cells]


def _only_texts(frame: Any, name: str, count: int) -> list[list[str]]:
    columns = text_columns(frame)
    if len(columns) != count:
        wanted, example = ("one text column", '"a"') if count == 1 else ("two text columns", '["a", "b"]')
        raise StsError(f"{name}: expected {wanted} among {listing(frame.columns)}; choose as in frame[{example}]")
    return [series_texts(frame.get_column(column), f"{name}[{column!r}]") for column in columns]


def as_list(items: Any, name: str) -> list[Any]:
    """A frame gives the pairs in its two text columns."""
    if (frame := as_frame(items, name)) is not None:
        return list(zip(*_only_texts(frame, name, 2), strict=True))
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise StsError(f"{name} must be a list of {name}, not {type(items).__name__}")
    return items if isinstance(items, list) else list(items)


def checked_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    return all_text(as_texts(texts, name), name)


def as_texts(texts: Iterable[str], name: str) -> list[Any]:
    """From a list, a frame's column, or a frame that has one text column. The items are yet to be checked."""
    if (frame := as_frame(texts, name)) is not None:
        return _only_texts(frame, name, 1)[0]
    if not isinstance(texts, _PLAIN):
        import narwhals.stable.v2 as nw

        column: Any = texts
        if is_instance(texts, "pyarrow", "Array") or is_instance(texts, "datasets", "Column"):
            column = sys.modules["pyarrow"].chunked_array([texts])
        if isinstance(series := nw.from_native(column, pass_through=True, allow_series=True), nw.Series):
            return series_texts(series, name)
    return as_list(texts, name)


def all_text(items: list[Any], name: str, offset: int = 0) -> list[str]:
    for position, text in enumerate(items if set(map(type, items)) - {str} else (), offset):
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


@contextmanager
def placing(places: Mapping[str, Place]) -> Iterator[None]:
    """While a task runs on texts from files, its warnings name their rows. The keys are units, such as "queries"."""
    token = _places.set(places)
    try:
        yield
    finally:
        _places.reset(token)


def place_of(unit: str) -> Place:
    return (_places.get() or {}).get(unit) or "position {}".format


def report_flags(flags: np.ndarray, unit: str, place: Place | None = None) -> None:
    place = place or place_of(unit)
    for bit in (EMPTY, CUT, UNREADABLE) if flags.any() else ():
        if len(found := np.flatnonzero(flags & bit)):
            first = place(int(found[0]))
            log.warning("%s: %d of %d %s, first at %s", FLAG_NAMES[bit][0], len(found), len(flags), unit, first)
