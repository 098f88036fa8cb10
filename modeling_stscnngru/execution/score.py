"""Scoring a whole file, streamed and resumable."""

import hashlib
from collections import Counter
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
import pyarrow as pa

from ..errors import StsError
from ..progress import progress
from ..scoring.chunks import score_in_turn
from ..scoring.results import FLAG_NAMES, check_threshold
from ..scoring.scorer import Scorer
from ..sources import open_table
from ..storage import PathLike
from ..tables.cells import number_array, take, text_array, thousandths
from ..tables.reader import ReadKeywords, ReadOptions
from ..tables.shards import Shard
from ..tables.table import PAIR, Batch, Field, Table
from ..tables.text import Source, paths_of
from ..tables.writer import is_stream, output_format, write_extended
from .resume import Checkpoints, resumable

Limits = tuple[float, float]
"""The lowest and highest score that is written."""
_ADDED = {"score": pa.float64(), "flags": None, "same": pa.float64()}
_FLAG_TEXT = text_array([" ".join(names) for names in FLAG_NAMES])


@dataclass
class FileSummary:
    rows: int = 0
    written: int = 0
    blank_rows: int = 0
    resumed: int = 0
    """Rows whose scores an interrupted run had already worked out."""
    guarded_cells: int = 0
    flagged: Counter[str] = field(default_factory=Counter)

    def describe(self) -> str:
        counts = {
            "left out for their score": self.rows - self.written,
            "blank rows skipped": self.blank_rows,
            "already scored": self.resumed,
            **{f"flagged {name}": count for name, count in self.flagged.items()},
        }
        notes = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        return f"{self.rows:,} {'pair' if self.rows == 1 else 'pairs'}: {self.written:,} written{notes}"


class _Scoring:
    def __init__(self, scorer: Scorer, table: Table, columns: list[Field], done: Checkpoints | None) -> None:
        self.scorer = scorer
        self.table = table
        self.columns = columns
        self.done = done
        self.model = scorer.fingerprint if done else ""
        self.summary = FileSummary()

    def scores(self, batch: Batch) -> tuple[np.ndarray, bool]:
        """(3, rows): scores, flags and `same`; and whether an earlier run had worked them out."""
        firsts, seconds = (self.table.texts(batch, *column) for column in self.columns)
        if self.done:
            key = hashlib.sha256(b"\0\1".join(map(str.encode, [self.model, *firsts, *seconds]))).hexdigest()[:32]
            if (saved := self.done.load(key)) and len(saved) == 12 * len(firsts):
                return np.frombuffer(saved, dtype=np.float32).reshape(3, -1), True
        texts = [""] * (2 * len(firsts))  # no tuple for each pair: they would keep the garbage collector busy
        texts[::2] = firsts
        texts[1::2] = seconds
        result = score_in_turn(self.scorer.runner, texts)
        values = np.stack([result.scores, result.flag_bits, result.same]).astype(np.float32)
        if self.done:
            self.done.save(key, values.tobytes())
        return values, False

    def output(self, limits: Limits | None) -> Generator[Batch, None, None]:
        """Each batch with its new columns. The next are read and scored while one is written."""
        with ThreadPoolExecutor(2) as pool, progress("scoring", None, "pairs") as reached:
            waiting: list[tuple[Batch, Future[tuple[np.ndarray, bool]]]] = []
            try:
                for batch in self.table.batches():
                    waiting.append((batch, pool.submit(self.scores, batch)))
                    if len(waiting) > 2:
                        yield self._finish(*waiting.pop(0), limits)
                        reached(self.summary.rows)
                while waiting:
                    yield self._finish(*waiting.pop(0), limits)
            except (KeyboardInterrupt, GeneratorExit):  # after a bad row, though, the rows before it are finished
                pool.shutdown(cancel_futures=True)
                raise

    def _finish(self, batch: Batch, pending: Future[tuple[np.ndarray, bool]], limits: Limits | None) -> Batch:
        (scores, flag_values, same), resumed = pending.result()
        flags = flag_values.astype(np.int64)
        numbers = batch.numbers
        columns = [*batch.columns, scores, _FLAG_TEXT.take(number_array(flags)), same]
        self.summary.rows += len(scores)
        self.summary.resumed += resumed * len(scores)
        self.summary.flagged.update(name for bits in flags[flags > 0].tolist() for name in FLAG_NAMES[bits])
        if limits:
            written = thousandths(scores) / 1000
            keep = np.flatnonzero((written >= limits[0]) & (written <= limits[1]))
            numbers = [numbers[row] for row in keep.tolist()]
            columns = [take(column, keep) for column in columns]
        self.summary.written += len(numbers)
        return Batch(numbers, columns)


def score_file(
    source: Source,
    output: PathLike | None = None,
    *,
    scorer: Scorer | None = None,
    columns: Sequence[str] | None = None,
    min_score: float | None = None,
    max_score: float | None = None,
    verbatim: bool = False,
    **read: Unpack[ReadKeywords],
) -> FileSummary:
    """Write every row of `source`, in order, followed by `score`, `flags` and `same`.

    `source` is a file, a folder of parts, `-`, two paired files or a Hub data set. With no `output` the result
    is CSV on standard output.
    """
    check_threshold(min_score)
    limits = min_score or 0.0, 5.0 if max_score is None else max_score
    if not limits[0] <= limits[1] <= 5:
        raise StsError(f"the maximum score must be {limits[0]:g} to 5, not {max_score}")
    output_format(output, paths_of(source))
    role = PAIR.choosing(columns)
    table = open_table(source, role, ReadOptions(**read))
    pair = table.fields(role)
    picked = min_score is not None or max_score is not None
    fleeting = is_stream(output) or isinstance(source, Shard)  # a cluster keeps track of whole shards
    with nullcontext() if output is None or fleeting else resumable(output) as done:
        job = _Scoring(scorer or Scorer.from_pretrained(), table, pair, done)
        with closing(job.output(limits if picked else None)) as batches:  # after a failure, this stops the scoring
            job.summary.guarded_cells = write_extended(
                output, table, _ADDED, batches, picked=picked, verbatim=verbatim, scratch_dir=done and done.folder
            )
    job.summary.blank_rows = table.blank_rows
    return job.summary
