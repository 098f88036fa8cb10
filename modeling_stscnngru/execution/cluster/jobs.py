"""The jobs on a cluster: a worker runs each shard as one process would run a whole file."""

from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ... import __version__
from ...errors import StsError
from ...sources import open_table
from ...storage import PathLike, digest
from ...tables.reader import ReadOptions, shards_of
from ...tables.shards import Shard, part_files
from ...tables.table import PAIR, TEXT, Role
from ...tasks.leaks import Finder
from ...tasks.leaks.result import Leak, Leaks
from ..dedupe import DedupeCounts, DedupeJob
from ..join import JoinCounts, JoinJob
from ..leaks import LeaksJob
from ..score import FileSummary, score_file
from . import partitions
from .client import Cluster, run_once, stamp, started
from .joining import join_shards
from .worker import Model

_finders: dict["_Tests", Finder] = {}
"""A worker reads the test set once."""


@dataclass(frozen=True)
class OnCluster:
    address: str
    model: Model
    output: PathLike | None

    def score(self, source: PathLike, options: ReadOptions, **keywords: Any) -> FileSummary:
        """`keywords` are the other ones of `score_file`."""
        with self._started(source, PAIR.choosing(keywords["columns"]), options, keywords) as cluster:
            summaries = cluster.write_parts("scoring", _score, self.model, keywords | vars(options))
        flagged = sum((Counter(summary.pop("flagged")) for summary in summaries), Counter[str]())
        return FileSummary(**{name: sum(each[name] for each in summaries) for name in summaries[0]}, flagged=flagged)

    def join(self, job: JoinJob) -> JoinCounts:
        job = replace(job, right=replace(job.right, path=_existing(job.right.path)))
        with self._started(job.left.path, job.left.role, job.left.options, (job, _stamps(job.right.path))) as cluster:
            return join_shards(cluster, self.model, job)

    def dedupe(self, source: PathLike, job: DedupeJob) -> DedupeCounts:
        with self._started(source, TEXT.choosing(job.column), job.options, (job, _stamps(source))) as cluster:
            plan = partitions.Plan(cluster.folder, self.model, job, partitions.PARTITION_ROWS)
            plan, counts = partitions.find_groups(cluster.run, cluster.shards, plan)
            cluster.run(
                "writing", _mark, [(shard, cluster.parts[n], plan, n) for n, shard in enumerate(cluster.shards)]
            )
        return counts

    def leaks(self, source: PathLike, against: PathLike, job: LeaksJob) -> Leaks:
        tests = _Tests(_existing(against), digest(_stamps(against), job), self.model)
        found = job.prepare(source, against, self.model.scorer())[1]
        if self.output is not None:
            with self._started(source, job.role, job.options, tests) as cluster:
                results = cluster.write_parts("searching", _scan, tests, job)
        else:
            shards = _shards(_existing(source), job.role, job.options)
            results = run_once(self.address, "searching", _scan, [(shard, None, tests, job) for shard in shards])
        for result in results:
            for name in ("leaks", "likely"):
                listed = (Leak(**each | {"position": found.rows + each["position"]}) for each in result[name])
                getattr(found, name).extend(listed)
            found.rows += result["rows"]
            found.settings["columns"] = result["settings"]["columns"]
        return found

    def _started(
        self, source: PathLike, role: Role, options: ReadOptions, settings: object
    ) -> AbstractContextManager[Cluster]:
        if self.output is None or self.output == "-":
            raise StsError("--cluster needs --output FOLDER, such as out.parquet, on a disk that the workers share")
        path = _existing(source)
        if Path(self.output).resolve().is_relative_to(path):
            raise StsError(f"{self.output}: the output would become a part of the input; choose another folder")
        shards = _shards(path, role, options)
        return started(self.address, shards, Path(self.output), (settings, options, self.model, __version__))


def _shards(path: Path, role: Role, options: ReadOptions) -> list[Shard]:
    shards = shards_of(path, role, options)
    open_table(shards[0], role, options).fields(role)  # a wrong column is refused before any work starts
    return shards


class _Tests(NamedTuple):
    path: Path
    version: str
    model: Model


def _scan(shard: Shard, part: Path | None, tests: _Tests, job: LeaksJob) -> dict[str, Any]:
    if (finder := _finders.get(tests)) is None:
        _finders.clear()
        finder = _finders[tests] = job.prepare(shard, tests.path, tests.model.scorer())[0]
    job.scan(finder, found := Leaks(), shard, part)
    return found.to_dict()


def _score(shard: Shard, part: Path, model: Model, keywords: dict[str, Any]) -> dict[str, Any]:
    return vars(score_file(shard, part, scorer=model.scorer(), **keywords))


def _mark(shard: Shard, part: Path, plan: partitions.Plan, number: int) -> None:
    plan.job.write(part, plan.job.load(shard), plan.columns(number))


def _existing(name: PathLike) -> Path:
    path = Path(name)
    if not (path.is_file() or path.is_dir()):
        raise StsError(f"{name}: no such file or folder; --cluster reads from a disk that the workers share")
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


def _stamps(name: PathLike) -> object:
    """Of an input that every part depends on."""
    path = _existing(name)
    return list(map(stamp, part_files(path) if path.is_dir() else [path]))
