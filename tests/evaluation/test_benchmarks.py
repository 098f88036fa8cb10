import subprocess
import sys
from statistics import fmean

import pytest

from benchmarks.common import measure_process
from benchmarks.refresh import refresh
from benchmarks.speed import blocks_of

WORKS = r"""python -c "import sys; print(r'| \\1 |', sys.argv[1])" DIR/jobs"""
FAILS = 'python -c "print(1); raise SystemExit(2)"'


def test_refreshing_changes_only_the_blocks_whose_commands_succeed(tmp_path):
    def page_with(figures):
        blocks = [(WORKS, figures), (FAILS, "kept\n"), ("echo other", "kept too\n")]
        return "".join(f"Prose.\n\n<!-- figures: {command} -->\n{body}<!-- end -->\n" for command, body in blocks)

    page = tmp_path / "page.md"
    page.write_text(page_with(""))
    assert refresh([page], tmp_path, ["SystemExit"]) == [FAILS] and page.read_text() == page_with("")
    for _ in range(2):
        assert refresh([page], tmp_path) == [FAILS, "echo other"]
        assert page.read_text() == page_with(f"| \\1 | {tmp_path.resolve()}/jobs\n\n")


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks run on Linux")
def test_a_process_is_measured_apart_from_its_parent():
    bare, full = (measure_process(sys.executable, "-S", "-c", f"b'x' * {size}") for size in (1, 100_000_000))
    assert bare["megabytes"] < 30 and full["megabytes"] - bare["megabytes"] == pytest.approx(100, abs=8)
    with pytest.raises(subprocess.CalledProcessError):
        measure_process(sys.executable, "-S", "-c", "raise SystemExit(1)")


def test_a_transformers_sample_has_the_workloads_lengths_and_little_padding():
    pairs = [("a" * (1 + 37 * i % 200), "b" * (1 + 91 * i % 200)) for i in range(3200)]
    lengths = [len(text) for pair in blocks_of(pairs, 160) for text in pair]
    assert len(lengths) == 320 and fmean(lengths) == pytest.approx(100.5, rel=0.03)
    assert all(max(lengths[i : i + 64]) - min(lengths[i : i + 64]) <= 2 for i in range(0, 320, 64))
