import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modeling_stscnngru import StsError, score_file
from modeling_stscnngru.tables.table import BATCH_ROWS

from ..support import tiny
from ..support.processes import STSCNNGRU, run

TABLE = "id,text1,text2,score\n007,The bus is late,Bus delayed,NA\n,,,\n008,,Tea,1\n009,=A1 dog,A tax form,2\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    return tmp_path / "in.csv"


@pytest.fixture(scope="module")
def large(tmp_path_factory, bundled):
    """A file of several batches, and its one-process result."""
    folder = tmp_path_factory.mktemp("large")
    tiny.write(folder / "in.tsv", [("a", "b", "label"), *tiny.labelled(4 * BATCH_ROWS + 5, 0)])
    score_file(folder / "in.tsv", folder / "out.csv", scorer=bundled)
    return folder / "in.tsv", (folder / "out.csv").read_bytes()


def parse(text):
    return list(csv.reader(io.StringIO(text)))


def test_every_row_comes_out_untouched(cli, table, bundled):
    code, out, err = cli("score", "--input", table)
    result = bundled.score_details([("The bus is late", "Bus delayed"), ("=A1 dog", "A tax form")])
    (first, last), same = ([f"{value:.3f}" for value in values] for values in (result.scores, result.same))
    assert (code, parse(out)) == (
        0,
        [
            ["id", "text1", "text2", "score", "score_2", "flags", "same"],
            ["007", "The bus is late", "Bus delayed", "NA", first, "", same[0]],
            ["008", "", "Tea", "1", "0.000", "empty", "0.000"],
            ["009", "'=A1 dog", "A tax form", "2", last, "", same[1]],
        ],
    )
    assert "1 blank rows skipped, 1 flagged empty" in err and "1 cells that a spreadsheet would run" in err
    assert parse(cli("score", "--input", table, "--verbatim")[1])[3][1] == "=A1 dog"
    assert [row[0] for row in parse(cli("score", "--input", table, "--min-score", first)[1])] == ["id", "007"]


def test_a_maximum_score_keeps_the_rows_at_or_under_it(cli, refused, table):
    scores = {row[0]: float(row[4]) for row in parse(cli("score", "--input", table)[1])[1:]}
    middle = sorted(scores, key=scores.get)[1]
    for limits, wanted in [(["--max-score", 0], ["008"]), (["--min-score", scores[middle]], [middle])]:
        rows = parse(cli("score", "--input", table, "--max-score", scores[middle], *limits)[1])
        assert [row[0] for row in rows[1:]] == wanted
    assert "must be 3 to 5, not 2" in refused("score", "--input", table, "--min-score", 3, "--max-score", 2)


def test_one_pair(cli, bundled):
    expected = round(float(bundled.score([("A dog", "Un perro")])[0]), 3)
    assert (
        float(cli("score", "A dog", "Un perro")[1])
        == json.loads(cli("score", "A dog", "Un perro", "--json")[1])["score"]
        == expected
    )
    same = round(float(bundled.score_details([("A dog", "Un perro")]).same[0]), 3)
    assert json.loads(cli("score", "A dog", "Un perro", "--json")[1])["same"] == same
    assert f"same: {same:.3f}" in cli("score", "A dog", "Un perro")[2]


def test_typed_columns_keep_their_types(tmp_path, bundled):
    source = pa.table(
        {"id": pa.array([1, None], pa.int32()), "q1": ["Tea", None], "q2": ["Chai", "x"], "tags": [["a"], []]}
    )
    pq.write_table(source, tmp_path / "in.parquet")
    score_file(tmp_path / "in.parquet", tmp_path / "out.parquet", scorer=bundled)
    result = pq.read_table(tmp_path / "out.parquet")
    assert result.select(source.column_names).equals(source)
    assert (result["score"].type, result["flags"].to_pylist()) == (pa.float64(), ["", "empty"])

    rows = [{"a": "x", "b": "y", "n": None}, {"a": "x", "b": "y", "deep": {"k": [1]}}]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    score_file(tmp_path / "in.jsonl", tmp_path / "out.jsonl", scorer=bundled)
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert written == [row | {"score": written[0]["score"], "flags": "", "same": written[0]["same"]} for row in rows]


def test_line_aligned_files(cli, refused, tmp_path):
    (tmp_path / "en").write_text('Good "morning"\n\nThanks\n')
    (tmp_path / "de").write_text("Guten Morgen\nJa\nDanke\n")
    rows = parse(cli("score", "--input", tmp_path / "en", tmp_path / "de")[1])
    assert [row[:2] for row in rows[1:]] == [['Good "morning"', "Guten Morgen"], ["", "Ja"], ["Thanks", "Danke"]]
    (tmp_path / "de").write_text("Guten Morgen\nJa\n")
    assert "en, row 3: has no partner" in refused("score", "--input", tmp_path / "en", tmp_path / "de")


def test_unusual_columns_are_listed_with_the_flag(cli, refused, tmp_path):
    (tmp_path / "in.csv").write_text("id,english,german\n1,Tea,Tee\n")
    assert "'id', 'english', 'german'; choose with --columns" in refused("score", "--input", tmp_path / "in.csv")
    assert float(parse(cli("score", "--input", tmp_path / "in.csv", "--columns", "English", "german")[1])[1][3]) > 3.5


def test_faults_damage_nothing(refused, table, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("precious")
    (tmp_path / "link.csv").symlink_to(table)
    assert "would replace the input" in refused("score", "--input", table, "--output", tmp_path / "link.csv")
    assert "must end in" in refused("score", "--input", table, "--output", tmp_path / "out.doc")
    assert "absent.csv: no such file" in refused("score", "--input", tmp_path / "absent.csv")
    table.write_text(TABLE + "1,a,b,c,d\n")
    assert "in.csv, row 6: 5 cells" in refused("score", "--input", table, "--output", output)
    refused("score", "--input", table)
    assert (output.read_text(), sorted(os.listdir(tmp_path))) == ("precious", ["in.csv", "link.csv", "out.csv"])


def test_a_job_carries_on_once_a_bad_last_row_is_mended(large, tmp_path, bundled):
    source, output = tmp_path / "in.tsv", tmp_path / "out.csv"
    source.write_bytes(large[0].read_bytes() + b"one\tcell\ttoo\tmany\n")
    with pytest.raises(StsError, match=f"row {4 * BATCH_ROWS + 7}"):
        score_file(source, output, scorer=bundled)
    assert not output.exists()
    source.write_bytes(large[0].read_bytes())
    assert score_file(source, output, scorer=bundled).resumed >= 3 * BATCH_ROWS
    assert (output.read_bytes(), sorted(os.listdir(tmp_path))) == (large[1], ["in.tsv", "out.csv"])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_failed_write_leaves_the_old_file_and_the_finished_work(large, tmp_path, bundled, suffix):
    resource = pytest.importorskip("resource")
    output, limits = tmp_path / f"out.{suffix}", resource.getrlimit(resource.RLIMIT_FSIZE)
    output.write_text("precious")
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))  # writes past this fail, as on a full disk
    try:
        with pytest.raises(StsError, match=f"out.{suffix}: cannot write"):
            score_file(large[0], output, scorer=bundled)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert output.read_text() == "precious"
    assert score_file(large[0], output, scorer=bundled, min_score=5).resumed >= BATCH_ROWS
    assert os.listdir(tmp_path) == [output.name]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_job_resumes(large, tmp_path, bundled, stop):
    source, expected = large
    output = tmp_path / "out.csv"
    with subprocess.Popen(
        [*STSCNNGRU, "score", "--input", "-", "--output", output], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        job.stdin.write(source.read_bytes())  # the pipe stays open, so the job cannot finish
        deadline = time.monotonic() + 120
        while len(list(tmp_path.glob(".*/[!.]*.done"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        job.send_signal(stop)
        assert b"Traceback" not in job.stderr.read()
    assert (job.returncode, output.exists()) == (130 if stop == signal.SIGINT else -stop, False)
    assert score_file(source, output, scorer=bundled).resumed >= BATCH_ROWS
    assert (output.read_bytes(), os.listdir(tmp_path)) == (expected, ["out.csv"])


def test_a_closed_pipe_ends_quietly(large):
    with subprocess.Popen(
        [*STSCNNGRU, "score", "--input", large[0]], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        assert job.stdout.readline() == b"a,b,label,score,flags,same\n"
        job.stdout.close()
        assert b"rror" not in job.stderr.read()
    assert job.returncode == 141


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_loads_no_heavy_library(flag):
    result = run([sys.executable, "-X", "importtime", *STSCNNGRU[1:], flag])
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "stscnngru" in result.stdout and "argparse" in loaded and not loaded & {"torch", "numpy", "transformers"}


def test_a_small_csv_loads_no_library_that_it_does_not_need(table, tmp_path):
    arguments = ["score", "--input", table, "--output", tmp_path / "out.csv", "--min-score", 1]
    result = run([sys.executable, "-X", "importtime", *STSCNNGRU[1:], *arguments])
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pyarrow" in loaded and not loaded & {"pandas", "pyarrow.parquet", "openpyxl", "tqdm", "torch", "numba"}
