"""The jobs that compare rows: what they write back, the rows that they name, and what they hold."""

import tracemalloc

import pandas as pd
import pyarrow as pa
import pytest

from modeling_stscnngru.sources import load_table
from modeling_stscnngru.tables import loaded, spool, table
from modeling_stscnngru.tables.reader import ReadOptions

from ..tables.support import extended, rows_in, saved


@pytest.mark.parametrize(
    ("name", "before", "repeat", "after"),
    [
        ("in.txt", '@bob\r\nWell, "yes"\n', "@bob\n", "\n=1+1"),
        ("in.csv", '001,"A dog runs."\n', "002,A dog runs.\n", "003,Tea is ready.\n"),
        ("in.csv", 'Spring survey\n\n"id";"text"\n1;"Tea"\n', '"2\n\nb";Tea\n', "\n3;Bus\n"),
        ("in.jsonl", '{"text":"Tea","n":1.10}\n', '{"text": "Tea"}\n', '{"text":"Caf\\u00e9"}\n'),
    ],
    ids=range(4),
)
def test_kept_rows_are_the_file_less_the_others(cli, tmp_path, name, before, repeat, after):
    source = saved(tmp_path, before + repeat + after, name)
    assert cli("dedupe", "--input", source, "--kept-only", "--output", output := source.with_stem("out"))[0] == 0
    assert output.read_bytes().decode() == before + after


def test_rows_that_are_written_anew_gain_no_header(cli, tmp_path):
    lines = saved(tmp_path, '@bob\n@bob\nWell, "yes"\n', "in.txt")
    assert cli("dedupe", "--input", lines, "--kept-only")[1] == '@bob\nWell, "yes"\n'
    source = saved(tmp_path, "1,A dog runs.\n2,A dog runs.\n3,=A1\n")
    cli("dedupe", "--input", source, "--kept-only", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "1,A dog runs.\n3,'=A1\n"


def test_a_file_that_changed_meanwhile_is_not_copied(tmp_path):
    rows = load_table(source := saved(tmp_path, "Tea\nBus\n", "in.txt"), table.TEXT, ReadOptions())
    source.write_text("Something else\n")
    rows.write(tmp_path / "out.txt", {}, [1])
    assert (tmp_path / "out.txt").read_text() == "Bus\n"


def test_warnings_name_the_row_of_the_file(cli, tmp_path):
    good = saved(tmp_path, "Tea\n", "good.txt")
    (folder := tmp_path / "parts").mkdir()
    saved(folder, "id,text\n1,Bus\n", "1.csv")
    bad = saved(folder, "id,text\n1,Tea\n\n2,\n", "2.csv")
    for command in (
        ("dedupe", "--input", bad, "--any-order"),
        ("dedupe", "--input", folder),
        ("search", "Tea", "--input", bad),
        ("search", "--queries", bad, "--input", good),
        ("join", "--left", bad, "--right", good),
        ("join", "--left", good, "--right", bad),
    ):
        assert f"first at {bad}, row 4" in cli(*command)[2]
    for name, texts in (("1", ["Bus", "Tea"]), ("2", ["Car", None])):
        (tmp_path / "arrow").mkdir(exist_ok=True)
        pd.DataFrame({"text": texts}).to_parquet(tmp_path / f"arrow/{name}.parquet")
    assert "2.parquet, row 2" in cli("dedupe", "--input", tmp_path / "arrow")[2]
    assert "first at number 3" in cli("align", saved(tmp_path, "Tea\n\n?!\n", "a.txt"), good, "--lines")[2]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_columns_that_are_not_compared_wait_on_disk(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(spool, "FREE_BYTES", 0)
    monkeypatch.setattr(table, "BATCH_ROWS", 64)
    monkeypatch.setattr(loaded, "BATCH_ROWS", 2)
    frame = pd.DataFrame({"text": [f"t{n}" for n in range(600)]} | {f"c{n}": "x" * 1000 for n in range(5)})
    source = tmp_path / f"in.{suffix}"
    options = {"orient": "records", "lines": True} if suffix == "jsonl" else {"index": False}
    getattr(frame, f"to_{suffix.removesuffix('l')}")(source, **options)
    chosen = [599, 0, 300, 0, 5]
    for rows in (None, sorted(chosen), chosen):
        expected = frame if rows is None else frame.iloc[rows]
        written = rows_in(extended(source, f"out.{suffix}", rows=rows), table.TEXT)
        assert written == expected.assign(score=written[0][-1]).to_numpy().tolist()
    tracemalloc.start()
    before = pa.total_allocated_bytes()
    held = load_table(source, table.TEXT, ReadOptions())
    size = tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes() - before
    tracemalloc.stop()
    assert len(held.texts) == 600 and size < 600 * 5000 / 3
