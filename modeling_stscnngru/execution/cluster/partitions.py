"""`dedupe` for more texts than one machine holds.

Texts are dealt into *partitions* by their nearest centre, and each partition is deduplicated alone. That parts some
duplicates, so the groups are then dealt again, whole, by other centres, and deduplicated afresh. The result is always
that of `dedupe` on some set of the rows, so each duplicate scores enough against the text that its group keeps.

Texts travel through the shared disk: each task writes one file, which holds a batch for each task of the next stage.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file, save_file

from ...retrieval.neighbours import Neighbours
from ...retrieval.ragged import Buckets
from ...scoring.collection import Collection
from ...scoring.inputs import report_flags
from ...storage import atomic
from ...tables.cells import number_array
from ...tables.frames import Own
from ...tables.reader import ReadOptions, open_table
from ...tables.shards import Share
from ...tables.table import Role
from ...tasks.dedupe import dedupe
from .worker import Model

PARTITION_ROWS, _MOST_PARTITIONS = 100_000, 1024
"""Past that many, partitions grow instead: the batches between two stages are the square of their number."""
_SAMPLE, _SAMPLED_CHARS, _AT_ONCE = 32_768, 1000, 4096
Run = Callable[[str, Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]


class Plan(NamedTuple):
    folder: Path
    model: Model
    role: Role
    options: ReadOptions
    min_score: float
    topics: bool
    partition_rows: int
    rounds: int = 2
    partitions: int = 1
    starts: Sequence[int] = ()
    """The position of each share's first row, and then the number of rows."""

    def file(self, stage: int, writer: int) -> Path:
        return self.folder / "dealt" / f"{stage}-{writer}.arrow"

    def received(self, stage: int, reader: int) -> pa.Table:
        """The rows that a stage dealt to one task of the next, in the order of the input."""
        batches = []
        for writer in range(self.partitions if stage else len(self.starts) - 1):
            with pa.OSFile(str(self.file(stage, writer))) as file:
                batches.append(pa.ipc.open_file(file).get_batch(reader))
        return pa.Table.from_batches(batches).sort_by("position")

    def texts(self, share: Share) -> list[str]:
        table = open_table(share, self.role, self.options)
        (column,) = table.find(self.role)
        return [text for batch in table.batches() for text in table.texts(batch, column)]

    def marks(self, share: int) -> Own:
        """As `dedupe.marks`, but a group's number is the position of its kept row, from 1."""
        rows = self.received(self.rounds, share).to_pydict()
        keep = [position == kept for position, kept in zip(rows["position"], rows["kept"], strict=True)]
        scores = [None if is_kept else score for is_kept, score in zip(keep, rows["score"], strict=True)]
        return {"group": (int, [kept + 1 for kept in rows["kept"]]), "keep": (bool, keep), "score": (float, scores)}


def find_groups(run: Run, shares: list[Share], plan: Plan) -> tuple[Plan, int]:
    """Returns the plan, whose `marks` can then be read, and the number of groups."""
    surveys = run("counting", _survey, [(share, plan, -(-_SAMPLE // len(shares))) for share in shares])
    starts = [0, *accumulate(count for count, _ in surveys)]
    partitions = min(max(1, -(-starts[-1] // plan.partition_rows)), _MOST_PARTITIONS)
    plan = plan._replace(starts=starts, partitions=partitions, rounds=plan.rounds if partitions > 1 else 1)
    if partitions > 1:
        run("clustering", _learn_centres, [(plan, [text for _, sample in surveys for text in sample])])
    run("dealing", _deal_share, [(share, plan, number) for number, share in enumerate(shares)])
    for stage in range(1, plan.rounds + 1):
        groups = run(f"matching-{stage}", _match, [(plan, stage, partition) for partition in range(partitions)])
    return plan, sum(groups)


def _survey(share: Share, plan: Plan, wanted: int) -> tuple[int, list[str]]:
    texts = plan.texts(share)
    chosen = np.random.default_rng(0).permutation(len(texts))[:wanted]
    return len(texts), [texts[row][:_SAMPLED_CHARS] for row in chosen.tolist()]


def _learn_centres(plan: Plan, sample: list[str]) -> None:
    """Duplicates have one key of facts, so a rare key can name a partition at no loss. Centres divide the others."""
    items = Collection(plan.model.scorer(), sample)
    keys, counts = np.unique(items.fact_keys, return_counts=True)
    common = keys[counts * 4 * plan.partitions > len(items.fact_keys)]
    among, centres = np.flatnonzero(np.isin(items.fact_keys, common) | plan.topics), dict[str, np.ndarray]()
    for stage in range(plan.rounds if len(among) else 0):
        centres[str(stage)] = Neighbours.of(items.embed, among).k_means(plan.partitions, stage)
    with atomic(plan.folder / "centres.safetensors") as scratch:
        save_file(centres | {"common": common}, scratch)


def _partitions(plan: Plan, stage: int, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The partition and the flags of each text. One with nothing to compare may go anywhere."""
    items, partitions = Collection(plan.model.scorer(), texts), np.arange(len(texts)) % plan.partitions
    if plan.partitions > 1:
        learnt = load_file(plan.folder / "centres.safetensors")
        of_item = np.zeros_like(items.fact_keys) if plan.topics else items.fact_keys % plan.partitions
        if (centres := learnt.get(str(stage))) is not None:
            near = np.flatnonzero(np.isin(items.fact_keys, learnt["common"]) | plan.topics)
            for part in np.split(near, range(_AT_ONCE, len(near), _AT_ONCE)):
                of_item[part] = (items.embed(part) @ centres.T).argmax(1) % plan.partitions
        usable = items.item_of >= 0
        partitions[usable] = of_item[items.item_of[usable]]
    return partitions, items.flags


def _deal(path: Path, columns: dict[str, pa.Array], readers: np.ndarray, count: int) -> None:
    rows, buckets = pa.record_batch(columns), Buckets.of(readers)
    starts = np.pad(buckets.starts, (0, count + 1 - len(buckets.starts)), "edge").tolist()
    with atomic(path) as scratch, pa.ipc.new_file(str(scratch), rows.schema) as writer:
        for reader in range(count):
            writer.write_batch(rows.take(number_array(buckets.members[starts[reader] : starts[reader + 1]])))


def _deal_share(share: Share, plan: Plan, number: int) -> None:
    texts = plan.texts(share)
    partitions, flags = _partitions(plan, 0, texts)
    report_flags(flags, "texts")
    positions = number_array(np.arange(plan.starts[number], plan.starts[number + 1]))
    columns = {"position": positions, "text": pa.array(texts, pa.large_string())}
    _deal(plan.file(0, number), columns, partitions, plan.partitions)


def _match(plan: Plan, stage: int, partition: int) -> int:
    rows = plan.received(stage - 1, partition)
    positions, texts = rows["position"].to_numpy(), rows["text"].to_pylist()
    kept, scores = np.arange(len(texts)), np.zeros(len(texts), dtype=np.float32)
    groups = dedupe(texts, plan.min_score, scorer=plan.model.scorer(), topics=plan.topics)
    for group in groups:
        kept[group.duplicates], scores[group.duplicates] = group.keep, group.scores
    columns = {"position": number_array(positions)}
    if stage < plan.rounds:
        leaders, leader_of = np.unique(kept, return_inverse=True)
        readers, count = (
            _partitions(plan, stage, [texts[row] for row in leaders.tolist()])[0][leader_of],
            plan.partitions,
        )
        columns["text"] = rows["text"].combine_chunks()
    else:
        readers, count = np.searchsorted(plan.starts, positions, "right") - 1, len(plan.starts) - 1
        columns |= {"kept": number_array(positions[kept]), "score": number_array(scores)}
    _deal(plan.file(stage, partition), columns, readers, count)
    return len(groups)
