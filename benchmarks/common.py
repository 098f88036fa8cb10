"""Real text to time on, and the measurements that several benchmarks take."""

import argparse
import csv
import json
import platform
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Pairs = list[tuple[str, str]]


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data-dir", type=Path, required=True)
    return parser


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def peak_megabytes() -> int:
    """Of this process. Linux only: `getrusage` would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1000


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = next(iter(re.findall(r"model name\s*: (.*)", info)), platform.machine())
    sets = [
        each for each in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_bf16", "asimd") if each in info.split()
    ]
    return f"{name}, {info.count('processor')} CPUs; {', '.join(sets)}"


_MEASURED = """
import json, sys
from benchmarks.common import peak_megabytes, seconds
from modeling_stscnngru.cli.main import main
taken = seconds(main, sys.argv[1:])
print(json.dumps({"seconds": taken, "megabytes": peak_megabytes()}))
"""


def measure_command(*arguments: object) -> dict[str, float]:
    """Time, imports included, and peak memory of a `stscnngru` command in a new process."""
    result = subprocess.run([sys.executable, "-c", _MEASURED, *map(str, arguments)], stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout.splitlines()[-1])


def write_csv(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> Path:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def _distinct(pairs: Iterable[tuple[str, str]]) -> Pairs:
    """Shuffled, and with no sentence twice, so that no cache of sentences can help."""
    seen: set[str] = set()
    kept = []
    for a, b in pairs:
        if a != b and not {a, b} & seen:
            seen |= {a, b}
            kept.append((a, b))
    return random.Random(0).sample(kept, len(kept))


def workloads(data_dir: Path) -> dict[str, Pairs]:
    from modeling_stscnngru.corpora import sts_files

    def benchmark(language: str) -> Pairs:
        return [row[:2] for split in ("train", "dev", "test") for row in sts_files.stsb(data_dir, split, language)]

    english = benchmark("en") + [row[:2] for rows in sts_files.semeval_years(data_dir).values() for row in rows]
    long, pending = [], ["", ""]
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
