"""`join` in three stages: shards find their pairs, one task weighs them all, and shards write their rows.

What is rare, and which rows are rivals, depends on the whole left table, so no shard can decide alone.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...scoring.inputs import placing
from ...storage import atomic, digest
from ...tables.shards import Shard
from ...tasks.join.candidates import JoinTable, Pairs, find_pairs
from ...tasks.join.decision import Match, decide
from ..join import JoinCounts, Joined, JoinJob
from .client import Cluster, stamp
from .worker import Model


class _Plan(NamedTuple):
    folder: Path
    model: Model
    job: JoinJob

    def of(self, shard: Shard) -> JoinJob:
        return replace(self.job, left=replace(self.job.left, path=shard))

    def file(self, number: int, ending: str) -> Path:
        return self.folder / "sent" / f"{number}.{ending}"

    def send(self, number: int, ending: str, value: object) -> None:
        with atomic(self.file(number, ending)) as scratch:
            scratch.write_text(json.dumps(value))

    def received(self, number: int, ending: str) -> Any:
        return json.loads(self.file(number, ending).read_text())


def join_shards(cluster: Cluster, model: Model, job: JoinJob) -> JoinCounts:
    plan = _Plan(cluster.folder, model, job)
    shards = list(enumerate(cluster.shards))
    sizes = cluster.run("searching", _search, [(shard, plan, number) for number, shard in shards])
    # A mended shard changes every result, though not the other shards' pairs.
    version = digest([stamp(shard.path) for shard in cluster.shards])[:8]
    cluster.run(f"deciding-{version}", _decide, [(plan, sizes)])
    tasks = [(shard, cluster.parts[number], plan, number) for number, shard in shards]
    return JoinCounts(*map(sum, zip(*cluster.run(f"writing-{version}", _write, tasks), strict=True)))


def _search(shard: Shard, plan: _Plan, number: int) -> int:
    (left, lefts), (right, rights) = plan.of(shard).load_left(), plan.job.load_right()
    with placing({"left rows": left.place, "right rows": right.place}):
        pairs, originals = find_pairs(lefts, rights, plan.job.rule.k, plan.model.scorer())
    plan.send(number, "left.json", lefts)
    with atomic(plan.file(number, "npz")) as scratch, scratch.open("wb") as file:
        np.savez(file, originals=originals, **pairs._asdict())
    return len(lefts.keys)


def _decide(plan: _Plan, sizes: Sequence[int]) -> None:
    starts = [0, *accumulate(sizes)]
    left = JoinTable([[] for _ in plan.job.groups], [])
    parts = []
    for number, start in enumerate(starts[:-1]):
        columns, keys = plan.received(number, "left.json")
        left.keys.extend(map(tuple, keys))
        for whole, cells in zip(left.columns, columns, strict=True):
            whole += cells
        with np.load(plan.file(number, "npz")) as saved:
            parts.append(Pairs(saved["left"] + start, *(saved[name] for name in Pairs._fields[1:])))
            originals = saved["originals"]
    pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
    found = decide(left, plan.job.load_right()[1], pairs, originals, plan.job.rule)
    bounds = np.searchsorted([match.left for match in found], starts)
    for number, (first, end) in enumerate(pairwise(bounds)):
        plan.send(number, "found.json", [(match.left - starts[number], *match[1:]) for match in found[first:end]])


def _write(shard: Shard, part: Path, plan: _Plan, number: int) -> JoinCounts:
    job = plan.of(shard)
    (left, lefts), (right, rights) = job.load_left(), job.load_right()
    found = [Match(*fields) for fields in plan.received(number, "found.json")]
    joined = Joined(job, left, right, lefts.texts, rights.texts, found)
    joined.write(part)
    return joined.counts
