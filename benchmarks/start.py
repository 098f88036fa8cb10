"""What small jobs cost as whole processes, beside a short script around the int8 ONNX MiniLM."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil

import modeling_stscnngru
from modeling_stscnngru.markdown import markdown_table

from .common import (
    STSCNNGRU,
    add_work_dir,
    machine,
    measure_process,
    parser_with_data,
    use_threads,
    workloads,
    write_csv,
)
from .systems import onnx_folder

_PAIR = "The parcel arrived late.", "The package came late."
_ROWS, _MANY = 1000, 100_000
_SCRIPT = Path(__file__).with_name("onnx_script.py")
_WORKER = """
import csv, sys
{load}
scorer.score(list(csv.reader(open(sys.argv[1], encoding="utf-8", newline="")))[1:])
print(flush=True)
sys.stdin.read()
"""
_OUR_WORKER = _WORKER.format(load="from modeling_stscnngru import Scorer; scorer = Scorer.from_pretrained()")
_THEIR_WORKER = _WORKER.format(load="from benchmarks.onnx_script import Encoder; scorer = Encoder(sys.argv[2])")
Command = list[object]


def in_turn(commands: list[Command], rounds: int) -> list[dict[str, float]]:
    """Each command's median time and memory."""
    runs = [[measure_process(*command, stderr=subprocess.DEVNULL) for command in commands] for _ in range(rounds)]
    return [{key: median(run[key] for run in each) for key in each[0]} for each in zip(*runs, strict=True)]


def first_run(command: Command) -> tuple[float, int]:
    """The time in a copy of the package as pip leaves it, and the number of files that the run caches."""
    with tempfile.TemporaryDirectory() as site:
        package = Path(modeling_stscnngru.__file__).parent
        shutil.copytree(package, Path(site, package.name), ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(site, quiet=1)
        before = set(Path(site).rglob("*"))
        env = os.environ | dict.fromkeys(("PYTHONPATH", "STS_CACHE_DIR"), site)
        taken = measure_process(*command, env=env, cwd=site, stderr=subprocess.DEVNULL)["seconds"]
        return taken, sum(path.is_file() for path in set(Path(site).rglob("*")) - before)


def further_worker(code: str, *arguments: Path) -> float:
    """The megabytes that a second process, started afresh, shares with no other once it has scored a file."""
    with ExitStack() as stack:  # closing a worker's input ends it
        for _ in range(2):
            command = [sys.executable, "-c", code, *map(str, arguments)]
            worker = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            if not (worker.stdout and worker.stdout.readline()):
                raise SystemExit("a worker failed")
        return psutil.Process(worker.pid).memory_full_info().uss / 1e6


def _row(name: str, ours: float, theirs: float, places: int) -> list[str]:
    return [name, f"{ours:.{places}f}", f"{theirs:.{places}f}", f"**{ours / theirs:.2f}x**"]


def main() -> None:
    parser = parser_with_data(__doc__)
    add_work_dir(parser)
    args, threads = parser.parse_args(), use_threads()
    peer, pairs = onnx_folder(args.work_dir), workloads(args.data_dir)["short"]
    ours, theirs = [*STSCNNGRU, "score"], [sys.executable, _SCRIPT, peer]
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (
            write_csv(Path(scratch, f"{len(rows)}.csv"), ["text1", "text2"], rows) for rows in (pairs[:_ROWS], pairs)
        )
        output = Path(scratch, "out.csv")
        our_pair: Command = [*ours, *_PAIR]
        our_file: Command = [*ours, "--input", small, "--output", output]
        pair = in_turn([our_pair, [*theirs, "pair", *_PAIR]], 7)
        file = in_turn([our_file, [*theirs, "file", small, output]], 3)
        (first_pair, cached), (first_file, more_cached) = first_run(our_pair), first_run(our_file)
        many = write_csv(Path(scratch, "many.csv"), ["text1", "text2"], islice(cycle(pairs), _MANY))
        our_many: Command = [*ours, "--input", many, "--output", output]
        (first_many, most_cached), (later,) = first_run(our_many), in_turn([our_many], 3)
        worker, their_worker = further_worker(_OUR_WORKER, small), further_worker(_THEIR_WORKER, small, peer)
        busy_worker = further_worker(_OUR_WORKER, large)
    rows = [
        _row("One pair, s", pair[0]["seconds"], pair[1]["seconds"], 2),
        _row("Its peak memory, MB", pair[0]["megabytes"], pair[1]["megabytes"], 0),
        _row("One pair, first run after installing, s", first_pair, pair[1]["seconds"], 2),
        _row(f"A {_ROWS:,}-row CSV, file to file, s", file[0]["seconds"], file[1]["seconds"], 2),
        _row("Its peak memory, MB", file[0]["megabytes"], file[1]["megabytes"], 0),
        _row("That CSV, first run after installing, s", first_file, file[1]["seconds"], 2),
        _row(f"Each further worker after {_ROWS:,} pairs, private MB", worker, their_worker, 0),
        [f"The same after {len(pairs):,} pairs", f"{busy_worker:.0f}", "", ""],
    ]
    print(
        f"{machine()}. Threads: {threads}.",
        markdown_table(["Whole process", "stscnngru", "ONNX script", "Ratio"], rows),
        f"{_MANY:,} pairs, file to file: {first_many:.2f} s on the first run after installing"
        f" and {later['seconds']:.2f} s later, **{first_many / later['seconds']:.2f}x**."
        f" Files that the first runs compiled or cached: {cached + more_cached + most_cached}.",
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
