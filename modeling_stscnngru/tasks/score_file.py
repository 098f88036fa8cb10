"""Scoring a whole file: streamed, resumable, and shareable among processes."""

import hashlib
import logging
import shutil
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from ..errors import StsError
from ..scoring.results import FLAG_NAMES, check_threshold
from ..scoring.scorer import Scorer
from ..storage import PathLike, atomic
from ..tables.reader import ReadOptions, open_table
from ..tables.table import PAIR, Batch, Table
from ..tables.writer import Columns, free_name, is_stream, output_format, thousandths, write_table

log = logging.getLogger(__name__)
Source = PathLike | Sequence[PathLike]
_FLAG_TEXT = pa.array([" ".join(names) for names in FLAG_NAMES])


@dataclass
class FileSummary:
    rows: int = 0
    written: int = 0
    blank_rows: int = 0
    resumed: int = 0
    """Rows whose scores an interrupted run, or another process, had already worked out."""
    guarded_cells: int = 0
    flagged: Counter[str] = field(default_factory=Counter)


class _Job:
    """Scores batches, keeping each result in `parts` under a hash of the model and the texts.

    So a rerun reuses exactly what still applies, whatever happened to the input or the model in between.
    """

    def __init__(self, scorer: Scorer, table: Table, columns: list[int], parts: Path | None) -> None:
        self.scorer, self.table, self.columns, self.parts = scorer, table, columns, parts
        self.summary = FileSummary()
        if parts:
            self.key = scorer.fingerprint

    def scores(self, batch: Batch) -> np.ndarray:
        """(2, rows): scores and flags."""
        firsts, seconds = (self.table.texts(batch, column) for column in self.columns)
        path = None
        if self.parts:
            content = hashlib.sha256("\0\1".join([self.key, *firsts, *seconds]).encode()).hexdigest()
            path = self.parts / f"{content[:32]}.f32"
            if path.exists() and path.stat().st_size == 8 * len(firsts):
                self.summary.resumed += len(firsts)
                return np.fromfile(path, dtype=np.float32).reshape(2, -1)
        texts = [""] * (2 * len(firsts))  # no tuple for each pair: they would keep the garbage collector busy
        texts[::2], texts[1::2] = firsts, seconds
        result = self.scorer.score_chunks(len(firsts), lambda chunk: texts[2 * chunk.start : 2 * chunk.stop])
        values = np.stack([result.scores, result.flag_bits]).astype(np.float32)
        if path:
            with atomic(path) as scratch:
                scratch.write_bytes(values.tobytes())
        return values

    def output(self, min_score: float | None) -> Generator[Columns, None, None]:
        """Each batch with its two new columns. The next are read and scored while one is written."""
        with ThreadPoolExecutor(2) as pool, tqdm(unit=" pairs", unit_scale=True, delay=1, desc="scoring") as progress:
            waiting: list[tuple[Batch, Future[np.ndarray]]] = []
            try:
                for batch in self.table.batches():
                    waiting.append((batch, pool.submit(self.scores, batch)))
                    if len(waiting) > 2:
                        yield self._finish(*waiting.pop(0), min_score)
                    progress.update(len(batch.numbers))
                while waiting:
                    yield self._finish(*waiting.pop(0), min_score)
            finally:
                pool.shutdown(cancel_futures=True)

    def _finish(self, batch: Batch, pending: Future[np.ndarray], min_score: float | None) -> Columns:
        scores, flag_values = pending.result()
        flags = flag_values.astype(np.int64)
        columns = [*batch.columns, _FLAG_TEXT.take(flags)]
        self.summary.rows += len(scores)
        self.summary.flagged.update(name for bits in flags[flags > 0].tolist() for name in FLAG_NAMES[bits])
        if min_score is not None:
            keep = thousandths(scores) / 1000 >= min_score  # as written
            columns = [
                column.filter(keep) if isinstance(column, pa.Array) else list(compress(column, keep))
                for column in columns
            ]
            scores = scores[keep]
        self.summary.written += len(scores)
        return [*columns[:-1], scores, columns[-1]]


def _parts_folder(output: PathLike) -> Path:
    path = Path(output).resolve()
    return path.with_name(f".{path.name}.parts")


@contextmanager
def _resumable(output: PathLike | None) -> Iterator[Path | None]:
    """The folder of finished batches. It outlives only a job that is interrupted."""
    if output is None or is_stream(output):
        yield None
        return
    parts = _parts_folder(output)
    lock = FileLock(parts / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise StsError(f"{output}: another job is writing this file") from None
    except OSError as error:
        raise StsError(f"{output}: cannot write: {error.strerror}") from None
    interrupted = False
    try:
        yield parts
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        lock.release()
        if not interrupted:
            shutil.rmtree(parts, ignore_errors=True)


def _open(
    source: Source, output: PathLike | None, columns: Sequence[str] | None, read: dict[str, Any]
) -> tuple[Table, list[int]]:
    output_format(output, source if isinstance(source, list | tuple) else [source])  # type: ignore[list-item]
    role = PAIR.choosing(columns)
    table = open_table(source, role, ReadOptions(**read))
    return table, table.find(role)


def score_file(
    source: Source,
    output: PathLike | None = None,
    *,
    scorer: Scorer | None = None,
    columns: Sequence[str] | None = None,
    min_score: float | None = None,
    verbatim: bool = False,
    **read: Any,
) -> FileSummary:
    """Write every row of `source`, in order, followed by `score` and `flags`.

    `source` is a file, `-`, two line-aligned files or a Hub data set. With no `output` the result is CSV on
    standard output. `read` takes `encoding`, `delimiter`, `header`, `sheet` and `split`.
    """
    check_threshold(min_score)
    table, pair = _open(source, output, columns, read)
    names = [*table.columns, free_name("score", table.columns), free_name("flags", table.columns)]
    types = [*(table.types or [None] * len(table.columns)), pa.float64(), None]
    if names[-2] != "score":
        log.warning("%s has a score column, which is kept; the new scores are in %s", table.name, names[-2])
    with _resumable(output) as parts:
        job = _Job(scorer or Scorer.from_pretrained(), table, pair, parts)
        with closing(job.output(min_score)) as batches:  # after a failure, this stops the scoring thread
            guarded = write_table(output, names, batches, types=types, verbatim=verbatim, scratch_dir=parts)
    job.summary.guarded_cells, job.summary.blank_rows = guarded, table.blank_rows
    return job.summary


def score_share(
    source: Source,
    output: PathLike,
    rank: int,
    ranks: int,
    *,
    scorer: Scorer,
    columns: Sequence[str] | None,
    **read: Any,
) -> int:
    """Score every `ranks`-th batch and leave the results where `score_file` finds them. Returns the rows scored."""
    job, rows = _Job(scorer, *_open(source, output, columns, read), _parts_folder(output)), 0
    for index, batch in enumerate(tqdm(job.table.batches(), unit=" batches", delay=1, disable=rank > 0)):
        if index % ranks == rank:
            rows += job.scores(batch).shape[1]
    return rows
