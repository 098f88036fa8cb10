import pandas as pd
import pyarrow.parquet as pq
import pytest

from modeling_stscnngru import StsError, score_file
from modeling_stscnngru.tables import parquet
from modeling_stscnngru.tables.reader import ReadOptions, shards_of
from modeling_stscnngru.tables.table import PAIR

from ..support import tiny
from .support import rows_in

ROWS = pd.DataFrame(tiny.labelled(50, 0), columns=["a", "b", "label"], index=pd.RangeIndex(100, 200, 2, name="id"))


@pytest.fixture(params=["file", "folder", "csv"])
def source(request, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SHARD_ROWS", 6)
    if request.param == "file":
        ROWS.to_parquet(path := tmp_path / "in.parquet", row_group_size=4)
    elif request.param == "folder":
        ROWS.reset_index().astype({"label": int}).to_parquet(
            path := tmp_path / "in", partition_cols=["label"], index=False, row_group_size=3
        )
    else:
        (path := tmp_path / "in").mkdir()
        (path / "empty.csv").touch()
        for start in range(0, 50, 5):
            ROWS.iloc[start : start + 5].to_csv(path / f"{start}.csv")
    return path


def test_the_shards_are_the_whole(source, bundled, tmp_path):
    def scored(rows):
        score_file(rows, tmp_path / "out.csv", scorer=bundled)
        return pd.read_csv(tmp_path / "out.csv", keep_default_na=False)

    shards, whole = shards_of(source, PAIR, ReadOptions()), scored(source)
    pd.testing.assert_frame_equal(pd.concat(map(scored, shards), ignore_index=True), whole)
    assert len(shards) >= 7 and whole.set_index("id").sort_index()["a"].to_dict() == ROWS["a"].to_dict()


def test_a_shard_is_read_without_the_other_row_groups(bundled, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SHARD_ROWS", 6)
    ROWS.to_parquet(source := tmp_path / "in.parquet", row_group_size=30)
    with open(source, "r+b") as file:
        file.seek(pq.read_metadata(source).row_group(0).column(0).data_page_offset)
        file.write(b"\xff" * 20)
    broken, whole = shards_of(source, PAIR, ReadOptions())
    assert score_file(whole, tmp_path / "out.csv", scorer=bundled).rows == 20
    with pytest.raises(StsError, match="row 1 or later"):
        score_file(broken, tmp_path / "out.csv", scorer=bundled)


def test_text_parts_must_agree_and_take_no_output(refused, tmp_path):
    tiny.write(tmp_path / "in/1.tsv", [("a", "b"), ("Tea", "Coffee")])
    assert "a part of the input" in refused("score", "--input", tmp_path / "in", "--output", tmp_path / "in/out.csv")
    tiny.write(tmp_path / "in/2.tsv", [("b", "a"), ("Tea", "Coffee")])
    assert "2.tsv: its columns, 'b', 'a', are not the first part's" in refused("score", "--input", tmp_path / "in")


def part(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame = pd.DataFrame({"a": ["Tea"], "b": ["Chai"]})
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)


@pytest.mark.parametrize(
    ("files", "given", "cause"),
    [
        (["jan.csv", "feb.xlsx"], "", "feb.xlsx cannot be read together with jan.csv"),
        (["jan.csv", "feb.parquet"], "", "jan.csv cannot be read together with feb.parquet"),
        (["1.parquet", "_delta_log/0.json"], "", "a Delta table"),
        (["day=1/1.parquet", "_delta_log/0.json"], "day=1", "a Delta table"),
    ],
)
def test_a_folder_is_read_whole_or_refused(tmp_path, files, given, cause):
    for name in files:
        part(tmp_path / name)
    with pytest.raises(StsError, match=cause):
        rows_in(tmp_path / given)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_folders_that_stand_for_columns_keep_their_spelling(tmp_path, suffix):
    for name in ("store=007/city=S%C3%A3o", "store=12/city=__HIVE_DEFAULT_PARTITION__"):
        part(tmp_path / name / f"0.{suffix}")
    (tmp_path / "README.md").write_text("Our stores")
    expected = [["Tea", "Chai", "007", "São"], ["Tea", "Chai", "12", ""]]
    assert rows_in(tmp_path) == expected
    assert [row for shard in shards_of(tmp_path, PAIR, ReadOptions()) for row in rows_in(shard)] == expected
