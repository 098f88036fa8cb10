"""A job as its user's process sees it: stages of tasks, and a folder of parts that appears whole or not at all."""

import json
import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import StsError, first_line, needs_extra
from ...progress import progress
from ...storage import digest
from ...tables.shards import Shard
from ...tables.text import is_packed, suffix_of
from ...tables.writer import output_format, output_name
from ..resume import Checkpoints, resumable
from .worker import perform

log = logging.getLogger(__name__)
_MOST_WARNINGS = 10


class _Stages:
    def __init__(self, client: Any, done: Checkpoints | None = None, name: str = "") -> None:
        """`name` is a hash of all that a task depends on but its shard."""
        self.client = client
        self._done = done
        self._name = name
        self._warned: set[str] = set()

    def run(self, stage: str, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        """`work(*task)` for each task that an earlier run did not finish. Returns all the results, in order."""
        from distributed import KilledWorker, as_completed

        keys = [digest(self._name, stage, number, _version(task[0])) for number, task in enumerate(tasks)]
        earlier = map(self._done.load, keys) if self._done else ()
        outcomes = {number: json.loads(saved) for number, saved in enumerate(earlier) if saved}
        if outcomes:
            log.info("%s: %d of %d tasks were already done", stage, len(outcomes), len(tasks))
        run = f"{stage}-{uuid.uuid4().hex}"
        number_of = {
            self.client.submit(perform, self._done, keys[number], work, *task, key=(run, number)): number
            for number, task in enumerate(tasks)
            if number not in outcomes
        }
        with progress(stage, len(tasks), "tasks") as reached:
            for future in as_completed(number_of, loop=self.client.loop):
                number = number_of.pop(future)
                try:
                    outcomes[number] = future.result()
                except StsError:
                    raise
                except KilledWorker:
                    raise StsError(
                        f"{stage}: each worker that took one task died, perhaps for lack of memory"
                    ) from None
                except Exception as error:  # a lost scheduler, a machine without this package, a full disk
                    raise StsError(f"{stage} failed on the cluster: {first_line(error)}") from None
                future.release()  # or Dask would do it again if its worker died
                reached(len(outcomes))
        for number, (first, *_) in enumerate(tasks):
            for line in outcomes[number][1] if isinstance(first, Shard) else ():  # other tasks' rows are no file's
                self._warn(line if str(first.path) in line else f"{first}: {line}")
        return [outcomes[number][0] for number in range(len(tasks))]

    def _warn(self, line: str) -> None:
        if line not in self._warned and len(self._warned) <= _MOST_WARNINGS:
            log.warning("%s", line if len(self._warned) < _MOST_WARNINGS else "further warnings are not shown")
            self._warned.add(line)


class Cluster(_Stages):
    def __init__(self, client: Any, done: Checkpoints, name: str, shards: list[Shard], ending: str) -> None:
        super().__init__(client, done, name)
        self.folder = done.folder / name
        self.shards = shards
        self.parts = [self.folder / "parts" / f"part-{number:06}{ending}" for number in range(len(shards))]
        """Where the output of each shard goes."""

    def write_parts(self, stage: str, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        """`work(shard, part, *arguments)` for each shard."""
        return self.run(stage, work, [(*pair, *arguments) for pair in zip(self.shards, self.parts, strict=True)])


def run_once(address: str, stage: str, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
    """For a job that writes nothing, and so cannot carry on after a stop."""
    with _connected(address) as client:
        return _Stages(client).run(stage, work, tasks)


@contextmanager
def started(address: str, shards: list[Shard], output: Path, settings: object) -> Iterator[Cluster]:
    """On success the job's parts become the folder `output`. `settings` is all that a task depends on but its shard."""
    ending = _ending(output, shards[0].path)
    target = output.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise StsError(f"{output} exists, and a job on a cluster replaces nothing; remove it or choose another name")
    with _connected(address) as client, resumable(target) as done:
        threads = sum(client.nthreads().values())
        if not threads:
            log.warning("the cluster has no workers yet; waiting for them")
        elif len(shards) < threads:
            log.warning("only %d of %d workers' threads can read this input; split it into parts", len(shards), threads)
        cluster = Cluster(client, done, digest(settings, ending, list(map(str, shards))), shards, ending)
        (parts := cluster.parts[0].parent).mkdir(parents=True, exist_ok=True)
        yield cluster
        for left_by_a_killed_worker in parts.glob(".*"):
            left_by_a_killed_worker.unlink(missing_ok=True)
        if missing := [part for part in cluster.parts if not part.exists()]:
            raise StsError(f"{missing[0]} has gone; remove {done.folder} and run the job again")
        parts.replace(target)


def stamp(path: Path) -> tuple[str, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def _version(shard: object) -> str:
    if not isinstance(shard, Shard):
        return "all"
    return digest(stamp(shard.path), shard.groups, shard.columns, shard.folder and shard.folder[0].to_string())


def _ending(output: Path, source: Path) -> str:
    """Of the parts' names: that of their folder or, if it has none, of the input."""
    like = output if output.suffix else Path(output_name(source))
    ending = suffix_of(like) + like.suffix * is_packed(like)
    try:
        output_format(output / f"part{ending}")
    except StsError:
        raise StsError(f"{output}: the folder's name must end as its parts' will, as in .parquet or .csv") from None
    return ending


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if not address.strip():  # Dask would start a cluster of its own
        raise StsError("--cluster needs a scheduler's address, such as tcp://127.0.0.1:8786")
    if Path(address).suffix == ".json" and not Path(address).is_file():
        raise StsError(f"{address}: no such scheduler file")
    with needs_extra("cluster"):
        from distributed import Client

    try:
        where: dict[str, Any] = {"scheduler_file" if Path(address).is_file() else "address": address}
        client = Client(**where, set_as_default=False)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise StsError(f"{address}: no Dask scheduler answers: {first_line(error)}") from None
    with client:
        yield client
