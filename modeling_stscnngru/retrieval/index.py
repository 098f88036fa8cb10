"""`Index`: a collection that is encoded once, saved, changed by id, and searched from its file."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace as with_fields
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..scoring.collection import Collection
from ..scoring.inputs import report_flags
from ..scoring.scorer import Scorer
from ..storage import PathLike
from . import index_file
from .index_file import Contents, Header, Strings
from .neighbours import Neighbours
from .ragged import Buckets
from .ranker import DEPTH, Finder, Pairs
from .spelling import Spelling

log = logging.getLogger(__name__)
_AT_ONCE, _PROBED = 65_536, 64
_read_cells = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name).decode
"""Rows come back as what strict JSON can hold."""
Judge = Callable[[Collection, np.ndarray, np.ndarray], np.ndarray]
"""Gives the scores of pairs of items."""


class Row(NamedTuple):
    id: Any
    text: str
    columns: dict[str, Any]
    """Every cell of the row, those two included."""


class Index:
    """Rows with their vectors. Pass it to `search` or `dedupe`. Threads may search it while one changes it."""

    def __init__(self, contents: Contents, scorer: Scorer | None, path: PathLike | None = None) -> None:
        """Use `build` or `open`."""
        self._contents, self._scorer, self._path = contents, scorer, path
        self._accepted: Scorer | None = None

    @classmethod
    def build(
        cls, rows: Any, *, column: str | None = None, id_column: str | None = None, scorer: Scorer | None = None
    ) -> "Index":
        """From a file's path, a frame or a list of texts. With no id column, rows are numbered from 1."""
        from ..tables.table import free_name
        from .index_rows import Rows

        scorer, nothing = scorer or Scorer.from_pretrained(), Strings.empty()
        source = Rows.of(rows, column)
        columns, own_ids = list(source.columns), source.id_column(id_column)
        if own_ids is None:
            columns.insert(0, free_name("id", columns))
        header = Header(scorer.fingerprint, columns, source.text_column, own_ids or columns[0], None if own_ids else 1)
        empty = Contents(header, nothing, nothing, nothing, Buckets.of(np.empty(0, np.int64)), _no_finder(scorer))
        index = cls(empty, scorer)
        index.add(source)
        return index

    @classmethod
    def open(cls, path: PathLike, *, scorer: Scorer | None = None) -> "Index":
        """Maps the file. What is opened stays as it is, whatever is later saved to that path."""
        return cls(index_file.read(path), scorer, path)

    @classmethod
    @contextmanager
    def edit(cls, path: PathLike, *, scorer: Scorer | None = None) -> Iterator["Index"]:
        """Opens, and saves if the block succeeds. Other writers wait their turn, so no change is lost."""
        index_file.read(path)  # before a lock file is left beside a mistyped name
        with index_file.locked(path):
            index = cls.open(path, scorer=scorer)
            yield index
            index_file.write(index._contents, path)

    def save(self, path: PathLike) -> None:
        """The file is whole or as it was, even after a kill. Only an index is ever replaced."""
        index_file.check_replaceable(path)
        with index_file.locked(path):
            index_file.write(self._contents, path)

    def add(self, rows: Any, *, column: str | None = None, replace: bool = False) -> list[Any]:
        """Rows in any form that `build` takes; returns their ids. A stored id is refused, unless `replace`."""
        from .index_rows import Rows, json_rows

        old, header = self._contents, self._contents.header
        source = Rows.of(rows, column, header.text_column)
        texts = list(source.columns[source.text_column])
        cells = source.placed(header.columns, header.text_column, header.id_column if header.next_id else None)
        if header.next_id:
            cells[header.id_column] = range(header.next_id, header.next_id + len(texts))
            ids, kept = list(map(str, cells[header.id_column])), np.ones(len(old), dtype=bool)
            header = with_fields(header, next_id=header.next_id + len(texts))
        else:
            ids = source.ids(header.id_column)
            kept = ~_among(old.ids.take(), set(ids))
            if not replace and not kept.all():
                (first,) = old.ids.take(np.flatnonzero(~kept)[:1])
                raise StsError(
                    f"{source.name}: {(~kept).sum():,} ids are in the index already, such as {first[:40]!r}; "
                    "to change those rows use --replace, or replace=True"
                )
        header = with_fields(header, columns=list(dict.fromkeys([*header.columns, *cells])))
        gaps = [None] * len(texts)
        self._change(header, kept, texts, ids, json_rows([cells.get(name, gaps) for name in header.columns]))
        return list(cells.get(header.id_column, texts))

    def remove(self, ids: Iterable[Any]) -> None:
        """An id that is not stored is refused, and then nothing is removed."""
        from .index_rows import id_text

        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            raise StsError(f"ids must be a list of ids, not {type(ids).__name__}")
        wanted, stored = set(map(id_text, ids)), self._contents.ids.take()
        if missing := wanted.difference(stored):
            raise StsError(f"{len(missing):,} ids are not in the index, such as {min(missing)[:40]!r}")
        self._change(self._contents.header, ~_among(stored, wanted), [], [], [])

    def rebuild(self, scorer: Scorer) -> None:
        """Encode the stored texts anew, for use with other weights."""
        old = self._contents
        items, finder = _encoded(scorer, _no_finder(scorer), np.empty(0, np.int64), old.texts.take())
        header = with_fields(old.header, weights=scorer.fingerprint)
        self._contents = with_fields(old, header=header, items=items, finder=finder)
        self._scorer = self._accepted = scorer

    def __len__(self) -> int:
        return len(self._contents)

    def __iter__(self) -> Iterator[Row]:
        view = View(self._contents)
        for start in range(0, len(view.contents), _AT_ONCE):
            yield from view.rows(np.arange(start, min(start + _AT_ONCE, len(view.contents))))

    def info(self) -> dict[str, Any]:
        header = self._contents.header
        return {
            "format": index_file.FORMAT_VERSION,
            "rows": len(self),
            "searchable_rows": len(self._contents.items.members),
            "columns": list(header.columns),
            "text_column": header.text_column,
            "id_column": header.id_column,
            "weights": header.weights,
        }

    def _change(self, header: Header, kept: np.ndarray, texts: list[str], ids: list[str], cells: Iterable[str]) -> None:
        old = self._contents
        scorer = self._checked(None) if texts else None
        items, finder = _encoded(scorer, old.finder, old.items.labels(len(old))[kept], texts)
        strings = old.texts.changed(kept, texts), old.ids.changed(kept, ids), old.cells.changed(kept, cells)
        self._contents = Contents(header, *strings, items, finder)

    def _checked(self, scorer: Scorer | None) -> Scorer:
        """The scorer to use, if the stored vectors are those that it would make."""
        if scorer is None:
            scorer = self._scorer = self._scorer or Scorer.from_pretrained()
        contents = self._contents
        if scorer is not self._accepted and scorer.fingerprint != contents.header.weights:
            name = self._path or "PATH"
            if not _same_vectors(scorer, contents):
                raise StsError(
                    f"{self._path or 'the index'} was built with other weights ({contents.header.weights}, not "
                    f"{scorer.fingerprint}); use that model, or rebuild it with: stscnngru index build --index {name} "
                    "[--model MODEL], or index.rebuild(scorer)"
                )
            log.warning("the index was built with other weights, but a sample of its vectors is the same under these")
        self._accepted = scorer
        return scorer


class View:
    """An index at one moment, as the jobs use it."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    @classmethod
    def of(cls, index: Index, scorer: Scorer | None) -> tuple["View", Scorer]:
        return cls(index._contents), index._checked(scorer)

    def rows(self, positions: np.ndarray) -> list[Row]:
        header, rows = self.contents.header, []
        for text, cells in zip(self.contents.texts.take(positions), self.contents.cells.take(positions), strict=True):
            try:
                stored = dict(zip(header.columns, _read_cells(cells), strict=False))
            except (ValueError, TypeError):
                raise StsError("the index is damaged; copy or build it again") from None
            columns = dict.fromkeys(header.columns) | stored | {header.text_column: text}
            rows.append(Row(columns[header.id_column], text, columns))
        return rows

    def best(
        self, scorer: Scorer, asked: Collection, texts: list[str], k: int, judge: Judge, depth: int = DEPTH
    ) -> Pairs:
        """The best `k` stored rows for each of the texts, which `asked` holds."""
        contents, copies = self.contents, Buckets.of(asked.item_of)
        distinct = [texts[first] for first in copies.firsts().tolist()]

        def score(queries: np.ndarray, found: np.ndarray) -> np.ndarray:
            (lefts, firsts), (rights, seconds) = (np.unique(each, return_inverse=True) for each in (queries, found))
            candidates = contents.texts.take(contents.items.firsts(rights))
            both = Collection(scorer, [*(distinct[query] for query in lefts.tolist()), *candidates])
            firsts, seconds = both.item_of[firsts], both.item_of[len(lefts) + seconds]
            scores, usable = np.zeros(len(found), dtype=np.float32), (firsts >= 0) & (seconds >= 0)
            scores[usable] = judge(both, firsts[usable], seconds[usable])
            return scores

        k = min(k, len(contents))
        pairs = contents.finder.ranked(asked.vectors, distinct, score, k, depth=depth)
        return pairs.of_rows(copies, contents.items, k)


def _no_finder(scorer: Scorer) -> Finder:
    return Finder(Neighbours.among(scorer.encode([])), Spelling.of([]))


def _encoded(scorer: Scorer | None, finder: Finder, item_of: np.ndarray, texts: list[str]) -> tuple[Buckets, Finder]:
    """The items and the finder of the rows that stay, which `item_of` lists, and of new texts after them."""
    kept = np.zeros(len(finder.meaning), dtype=bool)
    kept[item_of[item_of >= 0]] = True
    labels = [np.append(np.cumsum(kept) - 1, -1)[item_of]]
    if scorer is None:
        meaning, distinct = finder.meaning.changed(kept, finder.meaning.vectors(item_of[:0])), []
    else:
        new = Collection(scorer, texts)
        report_flags(new.flags, "texts")
        labels.append(np.where(new.item_of < 0, -1, new.item_of + kept.sum()))
        meaning = finder.meaning.changed(kept, new.vectors)
        distinct = [texts[first] for first in Buckets.of(new.item_of).firsts().tolist()]
        del new  # the spelling needs the room
    return Buckets.of(np.concatenate(labels)), Finder(meaning, finder.spelling.changed(kept, distinct))


def _same_vectors(scorer: Scorer, contents: Contents) -> bool:
    """Only vectors depend on the weights, and training that leaves them alone leaves the index good."""
    meaning = contents.finder.meaning
    sample = np.linspace(0, len(meaning) - 1, min(len(meaning), _PROBED), dtype=np.int64)
    fresh, stored = Collection(scorer, contents.texts.take(contents.items.firsts(sample))), meaning.vectors(sample)
    if not len(sample) or fresh.item_of.min() < 0 or fresh.vectors.shape[1] != stored.shape[1]:
        return False
    return bool((np.abs(fresh.vectors[fresh.item_of] - stored) <= meaning.scales[sample, None]).all())


def _among(ids: list[str], wanted: set[str]) -> np.ndarray:
    return np.fromiter((each in wanted for each in ids), dtype=bool, count=len(ids))
