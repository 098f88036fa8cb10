"""Speed, memory and accuracy of our presets and their peers, in one run, text in to score out."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch

from modeling_stscnngru import Scorer, score_file
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.evaluation.metrics import pearson
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.text.tokens import tokenize

from . import systems
from .common import Pairs, machine, measure_command, parser_with_data, seconds, workloads, write_csv

_BATCHES = {"ours": [0], "transformer": [16, 32, 64, 128], "onnx": [8, 16, 32, 64], "static": [256, 1024, 8192]}
_ROUNDS = 5
_RUN_SECONDS = 3  # on a smaller sample, a peer would lose to padding what sorting by length saves in real use


def sized(score: systems.Score, kind: str, pairs: Pairs) -> tuple[Pairs, int]:
    """As many pairs as take about `_RUN_SECONDS`, and the system's best batch size for them."""
    score(pairs[:16], 16)
    sample = (
        pairs
        if kind in ("ours", "static")
        else pairs[: max(32, int(32 * _RUN_SECONDS / seconds(score, pairs[:32], 16)))]
    )
    sample = sample[:8192] if kind == "ours" and seconds(score, sample[:1000], 0) > 0.08 else sample
    return sample, min(_BATCHES[kind], key=lambda batch: seconds(score, sample, batch))


def compare(located: dict[str, tuple[str, str]], work: dict[str, Pairs], data_dir: Path) -> dict[str, dict[str, Any]]:
    scorers = {name: systems.load(*where, threads=torch.get_num_threads()) for name, where in located.items()}
    results: dict[str, dict[str, Any]] = {name: {"batch": {}} for name in located}
    test, short = sts_files.stsb(data_dir, "test"), dict[str, tuple[Pairs, int]]()
    for workload, pairs in work.items():
        plans = {name: sized(score, located[name][0], pairs) for name, score in scorers.items()}
        short = short or plans
        for _ in range(_ROUNDS):  # in turn, so that a busy moment does not fall on one system
            for name, (sample, batch) in plans.items():
                results[name].setdefault(workload, []).append(len(sample) / seconds(scorers[name], sample, batch))
                results[name]["batch"][workload] = batch
    for name, score in scorers.items():
        (sample, batch), (kind, folder) = short[name], located[name]
        results[name]["latency"] = median(seconds(score, [pair], 2) for pair in work["short"][:100])
        results[name]["pearson"] = 100 * float(
            pearson(score([row[:2] for row in test], batch), [row[2] for row in test])
        )
        wanted = ("model.safetensors", "model_quantized.onnx", "tokenizer.json")
        results[name]["disk"] = (
            sum(path.stat().st_size for path in Path(folder).rglob("*") if path.name in wanted) / 1e6
        )
        env = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
        command = [sys.executable, "-m", "benchmarks.systems", kind, folder, str(batch)]
        alone = subprocess.run(command, input=json.dumps(sample).encode(), env=env, capture_output=True, check=True)
        results[name] |= json.loads(alone.stdout.splitlines()[-1])
    return results


def comparison_tables(results: dict[str, dict[str, Any]]) -> str:
    def rate(name: str, workload: str) -> str:
        runs = results[name][workload]
        ratio = median(runs) / median(results[systems.BASELINE][workload])
        return f"{median(runs):,.0f} ({min(runs):,.0f}-{max(runs):,.0f}), **{ratio:.{0 if ratio >= 10 else 1}f}x**"

    throughput = [
        [
            name,
            f"{each['pearson']:.1f}",
            *(rate(name, workload) for workload in each["batch"]),
            "/".join(str(b or "-") for b in each["batch"].values()),
        ]
        for name, each in results.items()
    ]
    costs = [
        [
            name,
            f"{1000 * each['latency']:.2f} ({results[systems.BASELINE]['latency'] / each['latency']:.1f}x)",
            f"{each['cold_start']:.1f}",
            each["megabytes"],
            f"{each['disk']:.0f}",
            f"{each['first_pass']:,.0f}",
            f"{each['one_thread']:,.0f}",
            f"{median(each['short']) / each['one_thread']:.2f}",
        ]
        for name, each in results.items()
    ]
    second = [
        "System",
        "One pair, ms",
        "Cold start, s",
        "Peak MB",
        "Disk MB",
        "One thread, first pass",
        "One thread",
        "Two threads / one",
    ]
    first = ["System", "STS-B Pearson", "Short", "Long", "Mixed", "Batch"]
    return f"{markdown_table(first, throughput)}\n\n{markdown_table(second, costs)}"


def growth_table(scorer: Scorer, pairs: Pairs) -> str:
    """More pairs than there are sentences: each pass gives every sentence a new partner."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (100_000, 1_000_000):
            many = [(pairs[i % len(pairs)][0], pairs[(i + i // len(pairs)) % len(pairs)][1]) for i in range(count)]
            source, output = write_csv(Path(scratch, "in.csv"), ["text1", "text2"], many), Path(scratch, "out.csv")
            runs = [
                (seconds(scorer.score_details, many), seconds(score_file, source, output, scorer=scorer))
                for _ in range(3)
            ]
            in_memory, on_file = count / np.median(runs, 0)
            command = measure_command("score", "--input", source, "--output", output)
            figures = f"{in_memory:,.0f}", f"{on_file:,.0f}", f"{on_file / in_memory:.2f}", f"{command['seconds']:.1f}"
            rows.append([f"{count:,}", *figures, command["megabytes"]])
    return markdown_table(["Pairs", "In memory", "CSV to CSV", "Ratio", "Whole command, s", "Its peak MB"], rows)


def limits(scorer: Scorer, pairs: Pairs, rate: float) -> str:
    engine, config, texts = scorer.engine(), scorer.model.config, [text for pair in pairs for text in pair]
    n, m = engine.tokenize(texts).lengths.reshape(-1, 2).T
    model = scorer.model
    assert model.encoder.gru is not None and model.matcher is not None
    each_token = model.encoder.gru.weight_hh_l0.numel() + model.matcher.word.weight.numel()
    head = sum(layer.weight.numel() for layer in (model.head.hidden, model.head.bins))
    flops = 2 * float(np.mean((n + m) * each_token + n * m * (config.vector_width + 2 * config.gru_units) + head))
    square = torch.randn(1024, 1024)
    matrix_rate = max(
        2 * 1024**3 / seconds(torch.ops.mkldnn._linear_pointwise, square, square, None, "none", [], "")
        for _ in range(20)
    )
    chunks = [texts[start : start + 4096] for start in range(0, len(texts), 4096)]
    compiled = median(
        len(pairs) / seconds(engine.each, lambda i: engine.tokenize(chunks[i]) and None, range(len(chunks)))
        for _ in range(5)
    )
    library = median(len(pairs) / seconds(tokenize, scorer.tokenizer, texts, config.max_tokens) for _ in range(3))
    return (
        f"A short pair has {np.mean(n + m):.1f} tokens and takes {flops / 1e6:.2f} million operations. "
        f"The machine multiplies fp32 matrices at {matrix_rate / 1e9:.0f} GFLOP/s, which would allow "
        f"{matrix_rate / flops:,.0f} pairs a second; we reach "
        f"{rate * flops / matrix_rate:.0%} of that. Tokenising alone runs at {compiled:,.0f} pairs a second "
        f"({library:,.0f} with the `tokenizers` library)."
    )


def plot(results: dict[str, dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, each in results.items():
        ours, point = not each["batch"]["short"], (median(each["short"]), each["pearson"])
        axes.scatter(*point, s=50, color="#1d4ed8" if ours else "#6b7280")
        offset = {systems.BASELINE: (0, -14), "multilingual MiniLM-L12": (0, 8)}.get(name, (7, -3))
        axes.annotate(
            f"stscnngru {name}" if ours else name, point, xytext=offset, textcoords="offset points", fontsize=8
        )
    axes.set(xscale="log", xlabel="Short pairs a second, two CPU threads", ylabel="STS Benchmark test, Pearson x 100")
    axes.set_xlim(right=8 * axes.get_xlim()[1])
    axes.margins(y=0.12)
    axes.grid(alpha=0.25)
    figure.savefig(path)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--paper", type=Path, help="a trained `paper` model (default: train one in the work folder)")
    parser.add_argument("--hcti", type=Path, help="likewise for `hcti`")
    parser.add_argument("--work-dir", type=Path, default=Path("out/benchmark"))
    parser.add_argument("--plot", type=Path, default=Path("docs/speed.png"))
    args = parser.parse_args()
    folders = [getattr(args, preset) or args.work_dir / preset for preset in ("paper", "hcti")]
    for preset, folder in zip(("paper", "hcti"), folders, strict=True):
        if not (folder / "config.json").exists():
            measure_command("train", "--preset", preset, "--data-dir", args.data_dir, "--output-dir", folder)
    torch.set_num_threads(2)
    os.environ["RAYON_NUM_THREADS"] = "2"
    work, scorer = workloads(args.data_dir), Scorer.from_pretrained()
    scorer.score_details(work["short"])  # compiles, if this is the first use
    results = compare(systems.locate(folders[0], folders[1], args.work_dir), work, args.data_dir)
    plot(results, args.plot)
    sizes = (
        f"{name}: {len(pairs):,} pairs of {np.mean([len(a + b) / 2 for a, b in pairs]):.0f} characters a text"
        for name, pairs in work.items()
    )
    print(machine(), "; ".join(sizes), comparison_tables(results), sep="\n\n", flush=True)
    print(
        "",
        growth_table(scorer, work["short"]),
        limits(scorer, work["short"], median(results["multilingual"]["short"])),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
