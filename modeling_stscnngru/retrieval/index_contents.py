"""What an index holds."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..ragged import Buckets, Check
from ..scoring.inputs import listing
from ..text.passages import longer_than
from .classifier import Classifier
from .damage import Inspection, damaged
from .documents import Documents
from .neighbours import Neighbours
from .spelling import Spelling

_read_cells = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name).decode
"""Rows come back as what strict JSON can hold."""


class IndexRow(NamedTuple):
    id: Any
    text: str
    columns: dict[str, Any]
    """Every cell of the row, those two included."""


class Strings(NamedTuple):
    """String i is the UTF-8 in `data[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    data: np.ndarray
    check: Check | None = None

    @classmethod
    def empty(cls) -> "Strings":
        return cls(np.zeros(1, np.int64), np.empty(0, np.uint8))

    def changed(self, kept: np.ndarray, added: Iterable[str]) -> "Strings":
        new = [text.encode(errors="replace") for text in added]
        sizes = np.diff(self.starts)
        starts = np.cumsum(np.concatenate([[0], sizes[kept], np.fromiter(map(len, new), np.int64)]))
        return Strings(starts, np.append(self.data[np.repeat(kept, sizes)], np.frombuffer(b"".join(new), np.uint8)))

    def take(self, positions: np.ndarray | slice = slice(None)) -> list[str]:
        data = self.data.data
        starts = self.starts[:-1][positions]
        ends = self.starts[1:][positions]
        if self.check:
            self.check(starts, ends)
        bounds = zip(starts.tolist(), ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8", "replace") for start, end in bounds]


@dataclass(frozen=True)
class Header:
    weights: str
    """The fingerprint of the scorer that made the vectors."""
    columns: list[str]
    text_column: str
    id_column: str
    next_id: int | None
    """None if the ids are the user's own."""
    label_column: str | None = None
    """The one whose classifier is kept."""


@dataclass(frozen=True)
class Contents:
    """Never changed once made, so that a search is not disturbed by another thread's `add`."""

    header: Header
    texts: Strings
    ids: Strings
    cells: Strings
    """A JSON list for each row, with null for the text. It stops short of columns that came later."""
    items: Buckets
    """The rows that share each position of `meaning` and `spelling`. Empty and unreadable rows have none."""
    meaning: Neighbours
    spelling: Spelling
    bundled: bool
    """The vectors are by the bundled model of some release."""
    inspection: Inspection | None = None
    """Of the file that these were read from."""
    classifier: Classifier | None = None
    """Of `header.label_column`."""
    documents: Documents | None = None
    """If some texts are long. `meaning` and `spelling` have only their openings."""
    cut: bool = False
    """Some are long, and have not been read as passages."""
    _learnt: dict[str, Classifier] = field(default_factory=dict, init=False)
    """Of other columns, as they are asked for."""

    @property
    def version(self) -> int:
        """Format 2 only adds the classifier and passages, so an index with neither still opens in earlier releases."""
        return 1 if self.header.label_column is None and self.documents is None else 2

    def vectors(self, entries: np.ndarray) -> np.ndarray:
        """Of the whole texts, as routing takes them."""
        vectors = self.meaning.vectors(entries)
        if self.documents:
            long = longer_than(self.texts.take(self.items.firsts(entries)))
            for at in np.flatnonzero(long).tolist():
                vectors[at] = self.documents.reading(entries[at]).mean
        return vectors

    def classifier_of(self, column: str | None) -> tuple[str, Classifier]:
        """The column's own name, and its classifier. None stands for the one that is kept."""
        from .index_rows import named

        header = self.header
        name = header.label_column if column is None else named(column, header.columns)
        if name is None:
            raise StsError(f"the labels must be one of the index's columns: {listing(header.columns)}")
        if name == header.label_column and self.classifier:
            return name, self.classifier
        if (learnt := self._learnt.get(name)) is None:
            rows = self.rows(np.arange(len(self)))
            texts = [row.text for row in rows]
            labels = [row.columns[name] for row in rows]
            learnt = Classifier.learn(texts, labels, self.items.labels(len(self)), self.vectors)
            self._learnt.clear()  # a server's clients may ask for every column
            self._learnt[name] = learnt
        return name, learnt

    def verify(self) -> None:
        """Before anything is made from these: a new file's checksums would vouch for the old one's damage."""
        if self.inspection:
            self.inspection.check_all()

    def __len__(self) -> int:
        return len(self.texts.starts) - 1

    def __getitem__(self, position: int) -> IndexRow:
        return self.rows(np.array([position]))[0]

    def rows(self, positions: np.ndarray) -> list[IndexRow]:
        header = self.header
        rows = []
        for text, cells in zip(self.texts.take(positions), self.cells.take(positions), strict=True):
            try:
                stored = dict(zip(header.columns, _read_cells(cells), strict=False))
            except (ValueError, TypeError):
                raise damaged(self.inspection.name if self.inspection else "rows") from None
            columns = dict.fromkeys(header.columns) | stored | {header.text_column: text}
            rows.append(IndexRow(columns[header.id_column], text, columns))
        return rows
