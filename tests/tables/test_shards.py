import pandas as pd
import pyarrow.parquet as pq
import pytest

from modeling_stscnngru import StsError, score_file
from modeling_stscnngru.tables import parquet
from modeling_stscnngru.tables.reader import ReadOptions, shards_of
from modeling_stscnngru.tables.table import PAIR

from ..support import tiny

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
