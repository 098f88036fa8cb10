"""On a scheduler and two worker processes: the cost of a pair, and the duplicates that partitioning loses."""

import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

from modeling_stscnngru import Scorer, dedupe, score_file
from modeling_stscnngru.cli.main import main as command
from modeling_stscnngru.execution.cluster.client import started
from modeling_stscnngru.execution.cluster.partitions import Plan, find_groups
from modeling_stscnngru.execution.cluster.worker import Model
from modeling_stscnngru.execution.dedupe import DedupeJob
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.tables.reader import ReadOptions, shards_of
from modeling_stscnngru.tables.table import TEXT
from modeling_stscnngru.tasks.dedupe.rule import Rule

from .common import Workload, machine, parser_with_data, workloads

_PARTS = 4


def two_workers() -> LocalCluster:
    """Even with no dashboard a scheduler serves HTTP, so that too is given its address."""
    web = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=web
    )


def _write_parts(folder: Path, table: pa.Table) -> Path:
    folder.mkdir()
    size = -(-len(table) // _PARTS)
    for part in range(_PARTS):
        pq.write_table(table.slice(part * size, size), folder / f"{part}.parquet")
    return folder


def cost(client: Client, scorer: Scorer, pairs: Workload, count: int, folder: Path) -> str:
    def source(name: str, rows: int) -> Path:
        return _write_parts(folder / name, pa.table(list(zip(*islice(cycle(pairs), rows), strict=True)), ["a", "b"]))

    def on_cluster(path: Path) -> None:
        command(["score", "--input", str(path), "--output", f"{path}.parquet", "--cluster", client.scheduler.address])

    def measured(work: Callable[[], object], others: Callable[[], float]) -> tuple[float, float]:
        start = time.perf_counter()
        before = time.process_time() + others()
        work()
        return time.perf_counter() - start, time.process_time() + others() - before

    on_cluster(source("warm", 40_000))
    whole = source("pairs", count)
    alone = measured(lambda: score_file(whole, folder / "alone.parquet", scorer=scorer), float)
    shared = measured(lambda: on_cluster(whole), lambda: sum(client.run(time.process_time).values()))
    rows = [
        [name, f"{count / wall:,.0f}", f"{cpu / count * 1e6:.1f}", f"{cpu / alone[1]:.2f}x"]
        for name, (wall, cpu) in (("One process", alone), ("Two workers and their scheduler", shared))
    ]
    hours = shared[1] / count * 1e9 / 3600
    return (
        markdown_table([f"{count:,} short pairs, Parquet to Parquet", "Pairs/s", "CPU µs a pair", "Ratio"], rows)
        + f"\n\n**An estimate, not a measurement:** at that cost a billion such pairs take {hours:.1f} core-hours, or "
        f"{hours * 60 / 64:.0f} minutes on 64 such cores if the shared disk keeps up."
    )


def recall(address: str, scorer: Scorer, texts: list[str], folder: Path) -> str:
    groups = dedupe(texts, scorer=scorer)
    wanted = [(group.keep, other) for group in groups for other in group.duplicates]
    shards = shards_of(_write_parts(folder / "texts", pa.table({"text": texts})), TEXT, ReadOptions())
    rows = []
    for partitions in (8, 64):
        with started(address, shards, folder / f"{partitions}.csv", None) as job:
            size = -(-len(texts) // partitions)
            plan = Plan(job.folder, Model(None, scorer.fingerprint), DedupeJob(Rule.of()), size)
            plan = find_groups(job.run, shards, plan)[0]
            group = [number for shard in range(len(shards)) for number in plan.columns(shard)["group"][1]]
            for part in job.parts:
                part.touch()
        dropped = len(texts) - len(set(group))
        together = sum(group[a] == group[b] for a, b in wanted)
        rows.append([partitions, f"{dropped / len(wanted):.1%}", f"{together / len(wanted):.1%}"])
    header = ["Partitions", "Rows dropped, against one process", "Its duplicates that join the same row"]
    return f"One process drops {len(wanted):,} of {len(texts):,} distinct texts.\n\n{markdown_table(header, rows)}"


def main() -> None:
    from .dedupe import real_texts

    parser = parser_with_data(__doc__)
    parser.add_argument("--pairs", type=int, default=200_000)
    parser.add_argument("--texts", type=int, default=20_000)
    args = parser.parse_args()
    scorer = Scorer.from_pretrained()
    scorer.score([("warm", "up")])
    with tempfile.TemporaryDirectory() as scratch, two_workers() as cluster, Client(cluster) as client:
        costs = cost(client, scorer, workloads(args.data_dir)["short"], args.pairs, Path(scratch))
        losses = recall(cluster.scheduler_address, scorer, real_texts(args.data_dir, args.texts), Path(scratch))
    print(machine(), costs, losses, sep="\n\n")


if __name__ == "__main__":
    main()
