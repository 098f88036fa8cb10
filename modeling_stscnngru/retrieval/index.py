"""`Index`: a collection that is encoded once, saved, changed by id, and searched from its file."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace as with_fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..errors import StsError, first_line
from ..scoring.documents import reads_passages
from ..scoring.inputs import Place, listing
from ..scoring.scorer import Scorer
from ..storage import PathLike
from ..tables.frames import AnyFrame
from . import index_file
from .documents import check_lengths
from .index_contents import Contents, Header, IndexRow
from .index_encoding import blank, encoded, is_bundled, rebuilt, relearnt, same_vectors
from .index_file import Stamp

if TYPE_CHECKING:
    from .index_rows import NewRows

log = logging.getLogger(__name__)
Rows: TypeAlias = "PathLike | AnyFrame | Iterable[str] | NewRows"
_AT_ONCE = 65_536


class Index:
    """Rows with their vectors. Pass it to `search` or `dedupe`. Threads may search it while one changes it."""

    def __init__(self, contents: Contents, scorer: Scorer | None, path: PathLike | None = None) -> None:
        """Use `build` or `open`."""
        self._contents = contents
        self._scorer = scorer
        self._path = path
        self._accepted: Scorer | None = None
        self._file = None if path is None else Path(path).resolve()
        self._known: dict[Path, Stamp | None] = {}
        """Each file as it was when this index was last read from it or written to it."""
        self._mapped: Stamp | None = None
        """Of `_file`, while the arrays are its own bytes."""
        self._unsaved = False

    @classmethod
    def build(
        cls,
        rows: Rows,
        *,
        column: str | list[str] | None = None,
        label_column: str | None = None,
        id_column: str | None = None,
        number_rows: bool = False,
        scorer: Scorer | None = None,
        passages: bool = True,
    ) -> "Index":
        """From a file's path, a frame or a list of texts. With no id column, or `number_rows`, ids count from 1.

        Without `passages`, which `dedupe` does not need, long texts are not read as those until the first search.
        """
        from ..tables.table import free_name
        from .index_rows import NewRows

        if number_rows and id_column is not None:
            raise StsError("either choose an id column or number the rows, not both")
        scorer = scorer or Scorer.from_pretrained()
        source = NewRows.of(rows, column)
        columns = list(source.columns)
        own_ids = None if number_rows else source.id_column(id_column)
        if own_ids is None:
            columns.insert(0, free_name("id", columns))
        header = Header(scorer.fingerprint, columns, source.text_column, own_ids or columns[0], None if own_ids else 1)
        index = cls(with_fields(blank(header, scorer), cut=not passages), scorer)
        index.add(source)
        if label_column is not None:
            index.learn(label_column)
        return index

    @classmethod
    def open(cls, path: PathLike, *, scorer: Scorer | None = None, in_memory: bool = False) -> "Index":
        """Maps the file, which a later `save` does not disturb. With `in_memory`, nothing done to the file does."""
        contents, stamp = index_file.read(path, in_memory=in_memory)
        index = cls(contents, scorer, path)
        index._known[Path(path).resolve()] = stamp
        index._mapped = None if in_memory else stamp
        return index

    @classmethod
    @contextmanager
    def edit(cls, path: PathLike, *, scorer: Scorer | None = None) -> Iterator["Index"]:
        """Opens, and saves if the block succeeds. Other writers wait their turn, so no change is lost."""
        index_file.check_index(path)  # before a lock file is left beside a mistyped name
        with index_file.locked(path):
            index = cls.open(path, scorer=scorer)
            yield index
            index.save(path)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """The file is whole or as it was, even after a kill.

        It replaces the file that this index came from or went to, if no one has changed that since. With `overwrite`
        it replaces any index, but never another kind of file.
        """
        file = Path(path).resolve()
        index_file.check_replaceable(path, overwrite=True)  # before a lock file is left beside another kind of file
        with index_file.locked(path):
            index_file.check_replaceable(path, overwrite=overwrite, known=self._known.get(file))
            index_file.write(self._current(), path)
            self._known[file] = Stamp.of(file)
            self._unsaved &= file != self._file

    def add(self, rows: Rows, *, column: str | list[str] | None = None, replace: bool = False) -> list[Any]:
        """Rows in any form that `build` takes; returns their ids. A stored id is refused, unless `replace`."""
        from .index_rows import NewRows, json_rows

        old = self._current()
        header = old.header
        if replace and header.next_id:
            raise StsError(
                f"{self._name} numbers its rows itself, so new rows have no ids by which to replace any; "
                "remove the old rows and add the new, or build it again with an id column"
            )
        source = NewRows.of(rows, column, header.text_column)
        texts = list(source.columns[source.text_column])
        check_lengths(texts, "texts", source.place)
        cells = source.placed(header.columns, header.text_column, header.id_column if header.next_id else None)
        if header.next_id:
            cells[header.id_column] = range(header.next_id, header.next_id + len(texts))
            ids = list(map(str, cells[header.id_column]))
            kept = np.ones(len(old), dtype=bool)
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
        stored = json_rows([cells.get(name, gaps) for name in header.columns])
        self._change(header, kept, texts, ids, stored, source.place)
        return list(cells.get(header.id_column, texts))

    def remove(self, ids: Iterable[Any], *, id_column: str | None = None) -> None:
        """An id that is not stored is refused, and then nothing is removed. `id_column` may name any column."""
        from ..tables.cells import id_text

        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            raise StsError(f"ids must be a list of ids, not {type(ids).__name__}")
        wanted = set(map(id_text, ids))
        old = self._current()
        column = self.id_column(id_column)
        stored = old.ids.take() if column == old.header.id_column else [id_text(row.columns[column]) for row in self]
        if missing := wanted.difference(filter(None, stored)):
            raise StsError(f"{len(missing):,} ids are not in the index, such as {min(missing)[:40]!r}")
        self._change(old.header, ~_among(stored, wanted), [], [], [])

    def id_column(self, chosen: str | None) -> str:
        """The column by which `remove` would go."""
        from .index_rows import named

        header = self._contents.header
        if chosen is not None:
            if (found := named(chosen, header.columns)) is None:
                raise StsError(f"{self._name}: no id column {chosen!r} among {listing(header.columns)}")
            return found
        others = [name for name in header.columns if name != header.id_column]
        # Whichever of the two came second is the one called id_2.
        if header.next_id and (theirs := named("id", others) or named("id_2", others)):
            raise StsError(
                f"{self._name} has its own numbers in {header.id_column!r} and your rows' ids in {theirs!r}; "
                "say which are meant with --id-column, or id_column="
            )
        return header.id_column

    def rebuild(self, scorer: Scorer) -> None:
        """Encode the stored texts anew, for use with other weights."""
        self._contents = rebuilt(self._current(), scorer)
        self._unsaved = True
        self._scorer = self._accepted = scorer

    def learn(self, label_column: str) -> None:
        """Keep a classifier of this column's labels with the index. Every later change learns it again."""
        old = self._current()
        name, classifier = old.classifier_of(label_column)
        self._contents = with_fields(old, header=with_fields(old.header, label_column=name), classifier=classifier)
        self._unsaved = True

    def __len__(self) -> int:
        return len(self._contents)

    def __iter__(self) -> Iterator[IndexRow]:
        contents = self._current()
        for start in range(0, len(contents), _AT_ONCE):
            self._current()  # the caller may have taken its time
            yield from contents.rows(np.arange(start, min(start + _AT_ONCE, len(contents))))

    def verify(self) -> bool:
        """Test the whole file for damage. False if it is too old to have checksums, so that some could be missed."""
        contents = self._current()
        contents.verify()
        return contents.inspection is None or contents.inspection.has_checksums

    def info(self) -> dict[str, Any]:
        header = self._contents.header
        return {
            "format": self._contents.version,
            "rows": len(self),
            "searchable_rows": len(self._contents.items.members),
            "columns": list(header.columns),
            "text_column": header.text_column,
            "id_column": header.id_column,
            "label_column": header.label_column,
            "weights": header.weights,
        }

    def snapshot(self, scorer: Scorer | None, *, whole: bool = False) -> tuple[Contents, Scorer]:
        """For the jobs: the index as it is now, and a scorer that would make its vectors. `whole` needs passages."""
        if scorer is None:
            scorer = self._scorer = self._scorer or Scorer.from_pretrained()
        contents = self._current()
        if scorer is self._accepted or scorer.fingerprint == contents.header.weights:
            self._accepted = scorer
        elif contents.bundled and is_bundled(scorer):
            contents = self._upgraded(contents, scorer, "was built with another release's model")
        elif same_vectors(scorer, contents):
            log.warning("the index was built with other weights, but a sample of its vectors is the same under these")
            self._accepted = scorer
        else:
            raise StsError(
                f"{self._name} was built with other weights ({contents.header.weights}, not "
                f"{scorer.fingerprint}); use that model, or rebuild it with: stscnngru index build --index "
                f"{self._path or 'PATH'} [--model MODEL], or index.rebuild(scorer)"
            )
        if whole and contents.cut and reads_passages(scorer.runner):
            contents = self._upgraded(contents, scorer, "has only the openings of its long texts")
        return contents, scorer

    @property
    def _name(self) -> str:
        return str(self._path or "the index")

    def _current(self) -> Contents:
        """A mapped file that was written over in place would give another's bytes or, if shorter, kill the process."""
        mapped = self._mapped
        if mapped and self._file and (now := Stamp.of(self._file)) and now.inode == mapped.inode and now != mapped:
            raise StsError(f"{self._name} was written over while it was open; open it again, or with in_memory=True")
        return self._contents

    def _upgraded(self, old: Contents, scorer: Scorer, why: str) -> Contents:
        """Encode the rows as this release does, and spare the next reader of the file that work."""
        old.verify()
        log.warning("%s %s; encoding its %s rows again", self._name, why, f"{len(old):,}")
        new = rebuilt(old, scorer)
        if self._contents is old:  # or another thread has changed it since
            self._contents = new
        if self._file is None:
            return new
        try:
            if not (os.access(self._file, os.W_OK) and os.stat(self._file).st_mode & 0o222):
                raise StsError(f"{self._name} is read-only")
            with index_file.locked(self._file):
                # No one's changes may be lost, or saved unasked.
                if self._unsaved or self._contents is not new or Stamp.of(self._file) != self._known.get(self._file):
                    raise StsError(f"{self._name} is no longer what is open here")
                index_file.write(new, self._file)
                self._known[self._file] = Stamp.of(self._file)
        except (StsError, OSError) as error:
            log.warning("%s; working from memory, so the next run may encode the rows again", first_line(error))
        return new

    def _change(
        self,
        header: Header,
        kept: np.ndarray,
        texts: list[str],
        ids: list[str],
        cells: Iterable[str],
        place: Place | None = None,
    ) -> None:
        self.verify()
        old, scorer = self.snapshot(None) if texts else (self._contents, None)
        new = with_fields(
            encoded(old, scorer, old.items.labels(len(old))[kept], texts, place),
            header=with_fields(header, weights=old.header.weights),
            texts=old.texts.changed(kept, texts),
            ids=old.ids.changed(kept, ids),
            cells=old.cells.changed(kept, cells),
        )
        self._contents = relearnt(new)
        self._unsaved = True
        self._mapped = None


def _among(ids: list[str], wanted: set[str]) -> np.ndarray:
    return np.fromiter((each in wanted for each in ids), dtype=bool, count=len(ids))
