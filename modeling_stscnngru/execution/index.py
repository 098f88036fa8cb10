"""Building and changing an index's file from a table's."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..retrieval import index_file
from ..retrieval.index import Index
from ..retrieval.index_rows import Columns, NewRows
from ..scoring.scorer import Scorer
from ..storage import PathLike
from ..tables.reader import ReadOptions


@dataclass(frozen=True)
class IndexJob:
    path: PathLike
    column: Columns = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def _rows(self, source: PathLike, usual: str | None = None) -> NewRows:
        return NewRows.of_file(source, self.options, self.column, usual)

    def build(self, source: PathLike, scorer: Scorer, *, overwrite: bool = False, **columns: Any) -> int:
        """Returns the number of rows. `columns` are the options of `Index.build` that choose labels and ids."""
        index_file.check_replaceable(self.path, overwrite=overwrite)  # before the work, as well as after it
        index = Index.build(self._rows(source), scorer=scorer, **columns)
        index.save(self.path, overwrite=overwrite)
        return len(index)

    def rebuild(self, scorer: Scorer, label_column: str | None = None) -> int:
        with Index.edit(self.path) as index:
            index.rebuild(scorer)
            if label_column is not None:
                index.learn(label_column)
        return len(index)

    def add(self, source: PathLike, scorer: Scorer, *, replace: bool = False) -> tuple[int, int, int]:
        """The numbers of rows added, replaced, and in all."""
        rows = self._rows(source, Index.open(self.path).info()["text_column"])
        with Index.edit(self.path, scorer=scorer) as index:
            before = len(index)
            ids = index.add(rows, replace=replace)
        added = len(index) - before
        return added, len(ids) - added, len(index)

    def ids_in(self, source: PathLike, id_column: str | None) -> Sequence[Any]:
        rows = self._rows(source, Index.open(self.path).id_column(id_column))
        return rows.columns[rows.text_column]

    def remove(self, ids: Sequence[Any], id_column: str | None) -> tuple[int, int]:
        """The numbers of rows removed, and left."""
        with Index.edit(self.path) as index:
            before = len(index)
            index.remove(ids, id_column=id_column)
        return before - len(index), len(index)

    def info(self) -> dict[str, Any]:
        """After a test of the whole file."""
        index = Index.open(self.path)
        return index.info() | {"bytes": os.path.getsize(self.path), "checksums": index.verify()}
