"""Throughput and accuracy of our presets and their peers, in one run, text in to score out."""

import json
import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from modeling_stscnngru import Scorer, score_file
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.evaluation.agreement import agreement
from modeling_stscnngru.markdown import markdown_table

from . import systems
from .common import (
    Workload,
    add_work_dir,
    machine,
    measure_command,
    parser_with_data,
    seconds,
    use_threads,
    workloads,
    write_csv,
)
from .systems import BASELINE, DETAILS, ENCODE, OURS, WORDPIECE, System

_ROUNDS = 4
_STATIC_ROUNDS = 25
_RUN_SECONDS = 1.2
_BLOCK = 32
"""Pairs. Their texts fill the largest batch."""
_FILE_PAIRS, _COLUMNS = 500_000, ["text1", "text2"]
Rates = dict[str, dict[str, float]]
"""Pairs a second, by workload and system."""


def blocks_of(pairs: Workload, count: int) -> Workload:
    """About `count` pairs, as evenly spaced blocks of the texts sorted by length.

    A transformer pads a small random sample far more than a whole job. These blocks are the whole job's own batches.
    """
    texts = sorted((text for pair in pairs for text in pair), key=len)
    available = len(pairs) // _BLOCK
    wanted = min(max(round(count / _BLOCK), 1), available)
    starts = [2 * _BLOCK * int((i + 0.5) * available / wanted) for i in range(wanted)]
    return [(texts[i], texts[i + 1]) for start in starts for i in range(start, start + 2 * _BLOCK, 2)]


def _sample(system: System, pairs: Workload) -> Workload:
    """Warms the system up, and returns as much of the workload as it can score in a run."""
    if system.kind == "ours":
        system.score(pairs)
        return pairs
    probe = blocks_of(pairs, _BLOCK)[:8] if system.batches else pairs[:256]
    taken = min(seconds(system.score, probe, *system.batches[:1]) for _ in range(2))
    count = int(len(probe) * _RUN_SECONDS / taken)
    return blocks_of(pairs, count) if system.batches else pairs[:count]


def throughput(loaded: dict[str, System], pairs: Workload) -> dict[str, float]:
    """Each system's best rate. One with batches tries each size, then its best again."""
    samples = {name: _sample(system, pairs) for name, system in loaded.items()}
    runs: dict[str, list[tuple[float, tuple[int, ...]]]] = {name: [] for name in loaded}
    for number in range(_ROUNDS):  # in turn, so that a busy moment does not fall on one system
        for name, system in loaded.items():
            batch = system.batches[number : number + 1] or max(runs[name], default=(0, ()))[1]
            runs[name].append((len(samples[name]) / seconds(system.score, samples[name], *batch), batch))
    return {name: max(each)[0] for name, each in runs.items()}


def accuracy(system: System, data_dir: Path) -> dict[str, float]:
    """On the STS Benchmark's test split. A peer's is kept in its folder, as it takes long and does not change."""
    kept = system.folder / "stsb-test.json"
    if kept.exists():
        return json.loads(kept.read_text())
    rows = sts_files.stsb(data_dir, "test")
    figures = agreement(system.score([row[:2] for row in rows], *system.batches[:1]), [row[2] for row in rows])
    if system.kind == "peer":
        kept.write_text(json.dumps(figures))
    return figures


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.{1 if ratio >= 1 else 2}f}x"


def _rate_table(rates: Rates, correlations: dict[str, dict[str, float]]) -> str:
    rows = [
        [
            name,
            *(
                f"{100 * correlations[name][key]:.1f}" if name in correlations else ""
                for key in ("pearson", "spearman")
            ),
            *(f"{each[name]:,.0f}, **{_times(each[name] / each[BASELINE])}**" for each in rates.values()),
        ]
        for name in rates["short"]
    ]
    return markdown_table(["System", "Pearson", "Spearman", *map(str.title, rates)], rows)


def _static_table(loaded: dict[str, System], work: dict[str, Workload]) -> str:
    """Medians of many runs in turn. These runs are so brief that the best of a few is largely luck."""
    names = OURS, ENCODE, WORDPIECE
    rounds = range(_STATIC_ROUNDS)
    taken = np.array([[[seconds(loaded[n].score, pairs) for n in names] for _ in rounds] for pairs in work.values()])
    *ours, peer = np.median(taken, 1).T
    rows = [[name, *map(_times, peer / each)] for name, each in zip(names, ours, strict=False)]
    return markdown_table([f"Rate against {WORDPIECE}", *map(str.title, work)], rows)


def _latency_table(loaded: dict[str, System], pairs: Workload) -> str:
    taken = {
        name: median(seconds(system.score, [pair], *system.batches[:1]) for pair in pairs[:31])
        for name, system in loaded.items()
    }
    rows = []
    for name, system in loaded.items():
        files = [path for path in system.folder.rglob("*") if path.suffix in (".safetensors", ".onnx", ".json")]
        size = sum(path.stat().st_size for path in files) / 1e6
        rows.append([name, f"{1000 * taken[name]:.2f}, **{_times(taken[BASELINE] / taken[name])}**", f"{size:.0f}"])
    return markdown_table(["System", "One pair, loaded, ms", "Disk MB"], rows)


def _many(pairs: Workload, count: int) -> Workload:
    """More pairs than there are sentences: each pass gives every sentence a new partner."""
    return [(pairs[i % len(pairs)][0], pairs[(i + i // len(pairs)) % len(pairs)][1]) for i in range(count)]


def _file_table(pairs: Workload) -> str:
    """In one warm process, each the best of runs taken in turn."""
    many, scorer = _many(pairs, _FILE_PAIRS), Scorer.from_pretrained()
    with tempfile.TemporaryDirectory() as scratch:
        files = {"CSV": write_csv(Path(scratch, "in.csv"), _COLUMNS, many), "Parquet": Path(scratch, "in.parquet")}
        parquet.write_table(pa.table(list(zip(*many, strict=True)), _COLUMNS), files["Parquet"])
        jobs: dict[str, Callable[[], object]] = {"memory": lambda: scorer.score_details(many).scores}
        jobs |= {name: partial(score_file, path, path.with_stem("out"), scorer=scorer) for name, path in files.items()}
        memory, *others = np.min([[seconds(job) for job in jobs.values()] for _ in range(_ROUNDS)], 0)
    rows = [[name, _times(memory / taken)] for name, taken in zip(files, others, strict=True)]
    return markdown_table([f"{len(many):,} short pairs, file to file", "Rate against in memory"], rows)


def _growth_table(score: Callable[[Workload], object], pairs: Workload) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (50_000, 500_000):
            many = _many(pairs, count)
            source = write_csv(Path(scratch, f"{count}.csv"), _COLUMNS, many)
            command = measure_command("score", "--input", source, "--output", source.with_suffix(".scored.csv"))
            rows.append(
                [f"{count:,}", f"{seconds(score, many):.1f}", f"{command['seconds']:.1f}", command["megabytes"]]
            )
    return markdown_table(["Short pairs", "In memory, s", "CSV to CSV, whole process, s", "Its peak MB"], rows)


def _plot(loaded: dict[str, System], rates: Rates, correlations: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    label = partial(axes.annotate, textcoords="offset points", fontsize=8, ha="center")
    for name, figures in correlations.items():
        if name == DETAILS:
            continue
        ours, point = loaded[name].kind == "ours", (rates["short"][name], 100 * figures["spearman"])
        axes.scatter(*point, s=50, color="#1d4ed8" if ours else "#6b7280")
        below = name in (BASELINE, ENCODE) or "Unigram" in name
        label(name.replace(OURS, "stscnngru"), point, xytext=(0, -14 if below else 8))
    axes.set(xscale="log", xlabel="Short pairs a second", ylabel="STS Benchmark test, Spearman x 100")
    axes.margins(0.18)
    axes.grid(alpha=0.25)
    figure.savefig(path)


def main() -> None:
    parser = parser_with_data(__doc__)
    add_work_dir(parser)
    parser.add_argument("--plot", type=Path, default=Path("docs/speed.png"))
    args, threads = parser.parse_args(), use_threads()
    import torch

    torch.set_num_threads(threads)
    logging.getLogger("modeling_stscnngru").setLevel(logging.ERROR)  # or we would report each cut text
    work, loaded = workloads(args.data_dir), systems.load(args.work_dir)
    rates = {name: throughput(loaded, pairs) for name, pairs in work.items()}
    correlations = {name: accuracy(each, args.data_dir) for name, each in loaded.items() if each.kind != "untrained"}
    _plot(loaded, rates, correlations, args.plot)
    sizes = "; ".join(
        f"{name}, {len(pairs):,} pairs of {fmean(len(a + b) / 2 for a, b in pairs):.0f} characters a text"
        for name, pairs in work.items()
    )
    print(
        f"{machine()}. Threads: {threads}.\nWorkloads: {sizes}.",
        _rate_table(rates, correlations),
        _static_table(loaded, work),
        _latency_table(loaded, work["short"]),
        _file_table(work["short"]),
        _growth_table(loaded[OURS].score, work["short"]),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
