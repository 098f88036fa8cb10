"""`dedupe` for more texts than one machine holds.

Texts are split into *partitions* by their nearest centre, and each partition is deduplicated alone. That separates
some duplicates, so the texts are split again by other centres, with those that matched kept together, and deduplicated
afresh. The result is always that of `dedupe` on some set of the rows.

Texts travel through the shared disk: each task writes one file, which holds a batch for each task of the next stage.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file, save_file

from ...ragged import Buckets
from ...retrieval.neighbours import Neighbours
from ...scoring.collection import Collection
from ...scoring.inputs import report_flags
from ...storage import atomic
from ...tables.cells import number_array
from ...tables.frames import Added
from ...tables.loaded import ARROW_TYPES
from ...tables.shards import Shard
from ...tasks.dedupe import find_duplicates
from ...tasks.dedupe.result import shared_columns
from ...tasks.dedupe.rows import Rows
from ...text.passages import longer_than
from ...text.runs import words_in_parts
from ..dedupe import DedupeCounts, DedupeJob
from .worker import Model

PARTITION_ROWS = 100_000
_MOST_PARTITIONS = 1024
"""Past that many, partitions grow instead: the batches between two stages are the square of their number."""
_SAMPLE = 32_768
_SAMPLED_CHARS = 1000
_AT_ONCE = 4096
_KINDS = {"group": int, "keep": bool, "score": float, "same": float, "likely": bool, "match_row": int}
_KINDS |= {name: kind for name, (kind, _) in shared_columns([]).items()}
Run = Callable[[str, Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]


class Plan(NamedTuple):
    folder: Path
    model: Model
    job: DedupeJob
    partition_rows: int
    rounds: int = 2
    partitions: int = 1
    starts: Sequence[int] = ()
    """The position of each shard's first row, and then the number of rows."""
    documents: bool = False
    """Whether any text is long."""

    def file(self, stage: int, writer: int) -> Path:
        return self.folder / "sent" / f"{stage}-{writer}.arrow"

    def received(self, stage: int, reader: int) -> pa.Table:
        """The rows that a stage sent to one task of the next, in the order of the input."""
        batches = []
        for writer in range(self.partitions if stage else len(self.starts) - 1):
            with pa.OSFile(str(self.file(stage, writer))) as file:
                batches.append(pa.ipc.open_file(file).get_batch(reader))
        return pa.Table.from_batches(batches).sort_by("position")

    def columns(self, shard: int) -> Added:
        """As `Duplicates.columns`, but rows and groups are named by positions in the whole input, from 1."""
        rows = self.received(self.rounds, shard)
        return {name: (kind, rows[name].to_pylist()) for name, kind in _KINDS.items() if name in rows.column_names}


def find_groups(run: Run, shards: list[Shard], plan: Plan) -> tuple[Plan, DedupeCounts]:
    """The `columns` of the plan that is returned can then be read."""
    surveys = run("counting", _survey, [(shard, plan, -(-_SAMPLE // len(shards))) for shard in shards])
    starts = [0, *accumulate(count for count, *_ in surveys)]
    partitions = min(max(1, -(-starts[-1] // plan.partition_rows)), _MOST_PARTITIONS)
    plan = plan._replace(starts=starts, partitions=partitions, rounds=plan.rounds if partitions > 1 else 1)
    plan = plan._replace(documents=any(long for *_, long in surveys))
    if partitions > 1:
        run("clustering", _learn_centres, [(plan, [text for _, sample, _ in surveys for text in sample])])
    run("partitioning", _send_shard, [(shard, plan, number) for number, shard in enumerate(shards)])
    for stage in range(1, plan.rounds + 1):
        counts = run(f"matching-{stage}", _match, [(plan, stage, partition) for partition in range(partitions)])
    return plan, DedupeCounts(*map(sum, zip(*counts, strict=True)))


def _survey(shard: Shard, plan: Plan, wanted: int) -> tuple[int, list[str], bool]:
    texts = plan.job.load(shard).texts
    chosen = np.random.default_rng(0).permutation(len(texts))[:wanted]
    return len(texts), [texts[row][:_SAMPLED_CHARS] for row in chosen.tolist()], bool(longer_than(texts).any())


def _learn_centres(plan: Plan, sample: list[str]) -> None:
    """Duplicates have one key of facts, so a rare key can name a partition at no loss. Centres divide the others."""
    items = Collection(plan.model.scorer(), sample)
    keys, counts = np.unique(items.fact_keys, return_counts=True)
    common = keys[counts * 4 * plan.partitions > len(items.fact_keys)]
    among = np.flatnonzero(np.isin(items.fact_keys, common) | plan.job.rule.topics)
    centres: dict[str, np.ndarray] = {}
    for stage in range(plan.rounds if len(among) else 0):
        centres[str(stage)] = Neighbours.of(items.embed, among).k_means(plan.partitions, stage)
    with atomic(plan.folder / "centres.safetensors") as scratch:
        save_file(centres | {"common": common}, scratch)


def _partitions(plan: Plan, stage: int, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The partition and the flags of each text. One with nothing to compare may go anywhere."""
    items = Rows(plan.model.scorer(), texts)
    partitions = np.arange(len(texts)) % plan.partitions
    if plan.partitions > 1:
        learnt = load_file(plan.folder / "centres.safetensors")
        of_item = np.zeros_like(items.fact_keys) if plan.job.rule.topics else items.fact_keys % plan.partitions
        if (centres := learnt.get(str(stage))) is not None:
            near = np.flatnonzero(np.isin(items.fact_keys, learnt["common"]) | plan.job.rule.topics)
            for part in np.split(near, range(_AT_ONCE, len(near), _AT_ONCE)):
                of_item[part] = (items.embed(part) @ centres.T).argmax(1) % plan.partitions
        usable = items.item_of >= 0
        partitions[usable] = of_item[items.item_of[usable]]
        long = np.flatnonzero(longer_than(texts))
        partitions[long] = _least_runs([texts[row] for row in long.tolist()], stage) % np.uint64(plan.partitions)
    return partitions, items.flags


def _least_runs(texts: list[str], stage: int) -> np.ndarray:
    """A MinHash of each text: two copies have the same one as often as a run of words in either is in both."""
    least = np.full(len(texts), np.iinfo(np.uint64).max, np.uint64)
    for start, words in words_in_parts(texts):
        hashes, firsts = words.runs(3)
        np.minimum.at(least, start + words.owners[firsts], hashes + np.uint64(stage * 0x9E3779B97F4A7C15 % 2**64))
    return least >> np.uint64(16)


def _send(path: Path, columns: dict[str, pa.Array], readers: np.ndarray, count: int) -> None:
    rows = pa.record_batch(columns)
    buckets = Buckets.of(readers)
    starts = np.pad(buckets.starts, (0, count + 1 - len(buckets.starts)), "edge").tolist()
    with atomic(path) as scratch, pa.ipc.new_file(str(scratch), rows.schema) as writer:
        for reader in range(count):
            writer.write_batch(rows.take(number_array(buckets.members[starts[reader] : starts[reader + 1]])))


def _send_shard(shard: Shard, plan: Plan, number: int) -> None:
    table = plan.job.load(shard)
    texts = table.texts
    partitions, flags = _partitions(plan, 0, texts)
    report_flags(flags, "texts", table.place)
    positions = number_array(np.arange(plan.starts[number], plan.starts[number + 1]))
    columns = {"position": positions, "text": pa.array(texts, pa.large_string())}
    _send(plan.file(0, number), columns, partitions, plan.partitions)


def _match(plan: Plan, stage: int, partition: int) -> DedupeCounts:
    rows = plan.received(stage - 1, partition)
    positions = rows["position"].to_numpy()
    texts = rows["text"].to_pylist()
    found = find_duplicates(texts, plan.job.rule, plan.model.scorer())
    columns = {"position": number_array(positions)}
    if stage < plan.rounds:
        leaders, leader_of = np.unique(found.leaders(found.is_dropped | found.is_likely), return_inverse=True)
        readers = _partitions(plan, stage, [texts[row] for row in leaders.tolist()])[0][leader_of]
        _send(plan.file(stage, partition), columns | {"text": rows["text"].combine_chunks()}, readers, plan.partitions)
    else:
        found.shared = found.shared or ({} if plan.documents else None)  # so that all parts have the same columns
        added = found.columns((positions + 1).tolist())
        added["group"] = (int, positions[found.leaders(found.is_dropped)] + 1)
        columns |= {name: pa.array(cells, ARROW_TYPES.get(kind, pa.string())) for name, (kind, cells) in added.items()}
        readers = np.searchsorted(plan.starts, positions, "right") - 1
        _send(plan.file(stage, partition), columns, readers, len(plan.starts) - 1)
    return DedupeCounts.of(found)
