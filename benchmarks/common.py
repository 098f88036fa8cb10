"""Real text to time on, and the measurements that several benchmarks take."""

import argparse
import csv
import os
import platform
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Workload = list[tuple[str, str]]


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data-dir", type=Path, required=True)
    return parser


def add_work_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--work-dir", type=Path, default=Path("out/benchmark"), help="where the peers are kept")


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def peak_megabytes() -> int:
    """Of this process. Linux only: `getrusage` would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 // 1_000_000


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = next(iter(re.findall(r"model name\s*: (.*)", info)), platform.machine())
    sets = [
        each for each in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_bf16", "asimd") if each in info.split()
    ]
    return f"{name}, {info.count('processor')} CPUs; {', '.join(sets)}"


def use_threads() -> int:
    """Give every library, and every child process, the thread count that our engines use."""
    count = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), str(count)))
    return count


STSCNNGRU = [sys.executable, "-c", "from modeling_stscnngru.cli.main import main; main()"]
# A child's peak memory starts from its parent's, so a bare interpreter stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure_process(*command: object, **options: Any) -> dict[str, float]:
    """The time and peak memory of a whole process. `options` are those of `subprocess.run`."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    taken, kibibytes = subprocess.run(launch, stdout=subprocess.PIPE, check=True, **options).stdout.split()[-2:]
    return {"seconds": float(taken), "megabytes": round(int(kibibytes) * 1024 / 1e6)}


def measure_command(*arguments: object) -> dict[str, float]:
    """As `measure_process`, of a `stscnngru` command."""
    return measure_process(*STSCNNGRU, *arguments)


def write_csv(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> Path:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def _distinct(pairs: Iterable[tuple[str, str]]) -> Workload:
    """Shuffled, and with no sentence twice, so that no cache of sentences can help."""
    seen: set[str] = set()
    kept = []
    for a, b in pairs:
        if a != b and not {a, b} & seen:
            seen |= {a, b}
            kept.append((a, b))
    return random.Random(0).sample(kept, len(kept))


def workloads(data_dir: Path) -> dict[str, Workload]:
    from modeling_stscnngru.corpora import sts_files

    def benchmark(language: str) -> Workload:
        return [row[:2] for split in ("train", "dev", "test") for row in sts_files.stsb(data_dir, split, language)]

    english = benchmark("en") + [row[:2] for rows in sts_files.semeval_years(data_dir).values() for row in rows]
    long = []
    pending = ["", ""]
    for pair in _distinct(english):
        pending = [f"{text} {more}".strip() for text, more in zip(pending, pair, strict=True)]
        if sum(len(text.split()) for text in pending) >= 2 * 76:  # about 100 tokens each for all-MiniLM-L6-v2
            long.append((pending[0], pending[1]))
            pending = ["", ""]
    versions = [benchmark(language) for language in sts_files.STSB_LANGUAGES]
    mixed = [(a[0], b[1]) for i, rows in enumerate(versions) for a, b in zip(rows, versions[i - 1], strict=True)]
    return {
        "short": _distinct(pair for pair in english if max(len(text.split()) for text in pair) <= 20),
        "long": long,
        "mixed": _distinct(mixed + sts_files.tatoeba(data_dir, "ar")),
    }
