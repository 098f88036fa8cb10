"""Streaming a training set past a test set, and writing its clean rows and the report."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from .. import __version__
from ..errors import StsError
from ..progress import progress
from ..scoring.scorer import Scorer
from ..sources import load_table, open_table
from ..storage import PathLike, atomic, digest
from ..tables.cells import take
from ..tables.fields import split_path
from ..tables.frames import AnyFrame, Chosen, Frame, texts_of
from ..tables.reader import ReadKeywords, ReadOptions
from ..tables.table import TEXT, Batch, Role
from ..tables.writer import check_output, is_stream, output_format, write_extended
from ..tasks.leaks import Finder
from ..tasks.leaks.report import page
from ..tasks.leaks.result import Leaks

Texts = PathLike | AnyFrame | Iterable[Any]
_AGAINST = Role("--against-column NAME", TEXT.usual)
_STEP = 1024


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _listed(column: Chosen) -> list[Any]:
    return [column] if isinstance(column, str | int) else list(column or ())


@dataclass(frozen=True)
class LeaksJob:
    column: Chosen = None
    against_column: Chosen = None
    options: ReadOptions = field(default_factory=ReadOptions)
    likely: bool = False
    verbatim: bool = False
    against_split: str = "test"

    @property
    def role(self) -> Role:
        return TEXT.choosing(list(map(str, _listed(self.column))))

    def _among(self, columns: list[Any]) -> list[Any]:
        """Unless the test set's columns are chosen, they are those of the training set's that it has."""
        return [name for name in _listed(self.column) if split_path(name, columns)[0] in columns]

    def prepare(self, source: Any, against: Any, scorer: Scorer) -> tuple[Finder, Leaks]:
        """Read the test set. The result has the settings, and no rows yet."""
        chosen = _listed(self.against_column)
        if _is_file(against):
            options = replace(self.options, split=self.against_split)
            if not chosen and self.column and not is_stream(against):
                top = open_table(against, _AGAINST, options)
                chosen = [] if top.dialect.lines else self._among(top.columns)
            table = load_table(against, _AGAINST.choosing(list(map(str, chosen))), options)
            chosen = chosen or [table.table.columns[table.text_column]]
            tests = table.texts
            place = table.place
        else:
            if not chosen and (frame := Frame.of(against, "against")):
                chosen = self._among(frame.columns) or [frame.text_column(None, "against_column")]
            tests = texts_of(against, "against", chosen or None, "against_column")[1]
            place = "against[{}]".format
        settings = {
            "input": str(source) if _is_file(source) else None,
            "columns": _listed(self.column),
            "against": str(against) if _is_file(against) else None,
            "against_columns": chosen,
            "against_split": self.against_split,
            "against_fingerprint": digest(tests),
            "reading": vars(self.options),
            "drop_likely": self.likely,
            "model_fingerprint": scorer.fingerprint,
            "version": __version__,
        }
        return Finder(scorer, tests, place), Leaks(settings, len(tests))

    def scan(self, finder: Finder, found: Leaks, source: PathLike, output: PathLike | None) -> None:
        """Add the rows of a file or a shard to `found`, and write those that are clean."""
        table = open_table(source, self.role, self.options)
        fields = table.fields(self.role)
        found.settings["columns"] = _listed(self.column) or [table.columns[fields[0].column]]

        def clean(batch: Batch) -> Batch:
            first = found.rows
            known = len(found.leaks)
            texts = table.row_texts(batch, fields)
            for _ in finder.add(found, texts, lambda at: table.place(batch.numbers[at - first]), likely=self.likely):
                reached(found.rows)
            rows = np.setdiff1d(np.arange(len(texts)), [leak.position - first for leak in found.leaks[known:]])
            return Batch([batch.numbers[row] for row in rows.tolist()], [take(each, rows) for each in batch.columns])

        with progress("searching", None) as reached:
            batches = map(clean, table.batches())
            if output is None:
                deque(batches, 0)
            else:
                write_extended(output, table, {}, batches, picked=True, verbatim=self.verbatim)


def check_outputs(inputs: Iterable[Any], output: PathLike | None, report: PathLike | None) -> None:
    """Before any work."""
    files = list(filter(_is_file, inputs))
    output_format(output, files)
    if report is not None:
        check_output(report, files)
        if output is not None and Path(report).resolve() == Path(output).resolve():
            raise StsError("the output and the report name the same file")


def write_report(found: Leaks, report: PathLike | None) -> None:
    if report is not None:
        with atomic(report) as path:
            path.write_text(page(found), encoding="utf-8", errors="replace")


def _streamed(rows: Any, column: Chosen) -> Iterator[str]:
    if not isinstance(rows, Iterator):
        yield from texts_of(rows, "train", column, "column")[1]
        return
    while step := list(islice(rows, _STEP)):
        yield from texts_of(step, "train", column, "column")[1]


def leaks(
    train: Texts,
    against: Texts,
    *,
    column: Chosen = None,
    against_column: Chosen = None,
    against_split: str = "test",
    output: PathLike | None = None,
    html: PathLike | None = None,
    drop_likely: bool = False,
    verbatim: bool = False,
    scorer: Scorer | None = None,
    **read: Unpack[ReadKeywords],
) -> Leaks:
    """Which rows of `train` hold an item of `against`: copied, with other numbers, edited, reworded or translated.

    Each is a file, a frame, or a list of texts or chats. A `train` that is a file or an iterator is streamed.
    The clean rows of a file go to `output`, and a page to audit goes to `html`.
    """
    if output is not None and not _is_file(train):
        raise StsError("output= needs a file to read; choose the rows of a list or a frame by the result's `clean`")
    if _is_file(train) and _is_file(against) and str(train) == str(against) == "-":
        raise StsError("only one of the two sets can come from standard input")
    check_outputs([train, against], output, html)
    read.setdefault("split", "train")
    job = LeaksJob(column, against_column, ReadOptions(**read), drop_likely, verbatim, against_split)
    finder, found = job.prepare(train, against, scorer or Scorer.from_pretrained())
    if isinstance(train, str | os.PathLike):
        job.scan(finder, found, train, output)
    else:
        with progress("searching", None) as reached:
            for _ in finder.add(found, _streamed(train, column), "train[{}]".format, likely=drop_likely):
                reached(found.rows)
    write_report(found, html)
    return found
