"""Scoring a whole file: streamed, resumable, and shareable among processes."""

import hashlib
import logging
import shutil
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import StsError
from ..scoring.chunks import score_in_turn
from ..scoring.results import FLAG_NAMES, check_threshold
from ..scoring.scorer import Scorer
from ..storage import PathLike, atomic
from ..tables.cells import number_array, take, text_array, thousandths
from ..tables.reader import ReadOptions, open_table, shares_of
from ..tables.shards import Share
from ..tables.table import PAIR, Batch, Table
from ..tables.writer import is_stream, output_format, write_extended

log = logging.getLogger(__name__)
Source = PathLike | Sequence[PathLike]
Limits = tuple[float, float]
"""The lowest and highest score that is written."""
_FLAG_TEXT = text_array([" ".join(names) for names in FLAG_NAMES])


@dataclass
class FileSummary:
    rows: int = 0
    written: int = 0
    blank_rows: int = 0
    resumed: int = 0
    """Rows whose scores an interrupted run, or another process, had already worked out."""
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


class _Job:
    """Scores batches, keeping each result in `parts` under a hash of the model and the texts.

    So a rerun reuses exactly what still applies, whatever happened to the input or the model in between.
    """

    def __init__(self, scorer: Scorer, table: Table, columns: list[int], parts: Path | None) -> None:
        self.scorer, self.table, self.columns, self.parts = scorer, table, columns, parts
        self.summary = FileSummary()
        if parts:
            self.key = scorer.fingerprint

    def scores(self, batch: Batch) -> tuple[np.ndarray, bool]:
        """(2, rows): scores and flags; and whether they were found among the parts."""
        firsts, seconds = (self.table.texts(batch, column) for column in self.columns)
        path = None
        if self.parts:
            content = hashlib.sha256(b"\0\1".join(map(str.encode, [self.key, *firsts, *seconds]))).hexdigest()
            path = self.parts / f"{content[:32]}.f32"
            if path.exists() and path.stat().st_size == 8 * len(firsts):
                return np.fromfile(path, dtype=np.float32).reshape(2, -1), True
        texts = [""] * (2 * len(firsts))  # no tuple for each pair: they would keep the garbage collector busy
        texts[::2], texts[1::2] = firsts, seconds
        result = score_in_turn(self.scorer.runner, texts)
        values = np.stack([result.scores, result.flag_bits]).astype(np.float32)
        if path:
            with atomic(path) as scratch:
                scratch.write_bytes(values.tobytes())
        return values, False

    def output(self, limits: Limits | None) -> Generator[Batch, None, None]:
        """Each batch with its two new columns. The next are read and scored while one is written."""
        with ThreadPoolExecutor(2) as pool:
            waiting: list[tuple[Batch, Future[tuple[np.ndarray, bool]]]] = []
            try:
                for batch in _with_progress(self.table.batches()):
                    waiting.append((batch, pool.submit(self.scores, batch)))
                    if len(waiting) > 2:
                        yield self._finish(*waiting.pop(0), limits)
                while waiting:
                    yield self._finish(*waiting.pop(0), limits)
            except (KeyboardInterrupt, GeneratorExit):  # after a bad row, though, the rows before it are finished
                pool.shutdown(cancel_futures=True)
                raise

    def _finish(self, batch: Batch, pending: Future[tuple[np.ndarray, bool]], limits: Limits | None) -> Batch:
        (scores, flag_values), resumed = pending.result()
        flags = flag_values.astype(np.int64)
        numbers, columns = batch.numbers, [*batch.columns, scores, _FLAG_TEXT.take(number_array(flags))]
        self.summary.rows += len(scores)
        self.summary.resumed += resumed * len(scores)
        self.summary.flagged.update(name for bits in flags[flags > 0].tolist() for name in FLAG_NAMES[bits])
        if limits:
            written = thousandths(scores) / 1000
            keep = np.flatnonzero((written >= limits[0]) & (written <= limits[1]))
            numbers, columns = [numbers[row] for row in keep.tolist()], [take(column, keep) for column in columns]
        self.summary.written += len(numbers)
        return Batch(numbers, columns)


def _with_progress(batches: Iterable[Batch]) -> Iterator[Batch]:
    """A job of one small batch is over before a bar would show, and is spared the import."""
    source, done = iter(batches), 0
    for batch in source:
        yield batch
        if (done := done + len(batch.numbers)) > 5000:
            break
    else:
        return
    from tqdm.auto import tqdm

    with tqdm(unit=" pairs", unit_scale=True, delay=1, desc="scoring", initial=done) as progress:
        for batch in source:
            yield batch
            progress.update(len(batch.numbers))


def _parts_folder(output: PathLike) -> Path:
    path = Path(output).resolve()
    return path.with_name(f".{path.name}.parts")


@contextmanager
def _resumable(output: PathLike | None) -> Iterator[Path | None]:
    """The folder of finished batches. It outlives a job that stops or fails, if it holds any."""
    if output is None or is_stream(output):
        yield None
        return
    from filelock import FileLock, Timeout

    parts = _parts_folder(output)
    lock = FileLock(parts / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise StsError(f"{output}: another job is writing this file") from None
    except OSError as error:
        raise StsError(f"{output}: cannot write: {error.strerror}") from None
    kept = False
    try:
        yield parts
    except BaseException:
        if kept := any(parts.glob("[!.]*.f32")):
            log.warning("the scores so far are kept in %s; the same command will carry on from them", parts)
        raise
    finally:
        lock.release()
        if not kept:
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
    max_score: float | None = None,
    verbatim: bool = False,
    **read: Any,
) -> FileSummary:
    """Write every row of `source`, in order, followed by `score` and `flags`.

    `source` is a file, a folder of parts, `-`, two paired files or a Hub data set. With no `output` the result
    is CSV on standard output. `read` takes `encoding`, `delimiter`, `header`, `sheet` and `split`.
    """
    check_threshold(min_score)
    limits = min_score or 0.0, 5.0 if max_score is None else max_score
    if not limits[0] <= limits[1] <= 5:
        raise StsError(f"the maximum score must be {limits[0]:g} to 5, not {max_score}")
    table, pair = _open(source, output, columns, read)
    added, picked = {"score": pa.float64(), "flags": None}, min_score is not None or max_score is not None
    with _resumable(None if isinstance(source, Share) else output) as parts:  # a share is simply done again
        job = _Job(scorer or Scorer.from_pretrained(), table, pair, parts)
        with closing(job.output(limits if picked else None)) as batches:  # after a failure, this stops the scoring
            guarded = write_extended(output, table, added, batches, picked=picked, verbatim=verbatim, scratch_dir=parts)
    job.summary.guarded_cells, job.summary.blank_rows = guarded, table.blank_rows
    return job.summary


def score_share(
    source: Sequence[PathLike],
    output: PathLike,
    rank: int,
    ranks: int,
    *,
    scorer: Scorer,
    columns: Sequence[str] | None,
    **read: Any,
) -> int:
    """Score one process's rows and leave the results where `score_file` finds them. Returns the rows scored.

    It reads only its own shares, unless they are too few: then it reads all, and scores every `ranks`-th batch.
    """
    output_format(output, source)
    shares = shares_of(Path(source[0]), PAIR.choosing(columns), ReadOptions(**read)) if len(source) == 1 else []
    divided, rows = len(shares) >= ranks, 0
    sources: Sequence[Source] = shares[rank::ranks] if divided else [source]
    for own in sources:
        job = _Job(scorer, *_open(own, output, columns, read), _parts_folder(output))
        for index, batch in enumerate(job.table.batches() if rank else _with_progress(job.table.batches())):
            if divided or index % ranks == rank:
                rows += job.scores(batch)[0].shape[1]
    return rows
