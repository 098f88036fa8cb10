import pandas as pd
import pyarrow.parquet as pq
import pytest

from modeling_stscnngru import StsError, score_file
from modeling_stscnngru.execution.score import score_share
from modeling_stscnngru.tables import parquet
from modeling_stscnngru.tables.reader import ReadOptions, shares_of
from modeling_stscnngru.tables.table import PAIR

from ..support import tiny

ROWS = pd.DataFrame(tiny.labelled(50, 0), columns=["a", "b", "label"], index=pd.RangeIndex(100, 200, 2, name="id"))


@pytest.fixture(params=["file", "folder", "csv"])
def source(request, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SHARE_ROWS", 6)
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


def test_the_shares_are_the_whole(source, bundled, tmp_path):
    def scored(rows):
        score_file(rows, tmp_path / "out.csv", scorer=bundled)
        return pd.read_csv(tmp_path / "out.csv", keep_default_na=False)

    shares, whole = shares_of(source, PAIR, ReadOptions()), scored(source)
    pd.testing.assert_frame_equal(pd.concat(map(scored, shares), ignore_index=True), whole)
    assert len(shares) >= 7 and whole.set_index("id").sort_index()["a"].to_dict() == ROWS["a"].to_dict()


def test_processes_score_every_row_between_them(source, bundled, tmp_path):
    output = tmp_path / "out.csv"
    counts = [score_share([source], output, rank, 3, scorer=bundled, columns=None) for rank in range(3)]
    assert min(counts) > 0 and sum(counts) == score_file(source, output, scorer=bundled).resumed == 50


def test_a_process_reads_only_its_own_row_groups(bundled, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SHARE_ROWS", 6)
    ROWS.to_parquet(source := tmp_path / "in.parquet", row_group_size=30)
    with open(source, "r+b") as file:
        file.seek(pq.read_metadata(source).row_group(0).column(0).data_page_offset)
        file.write(b"\xff" * 20)
    assert score_share([source], tmp_path / "out.csv", 1, 2, scorer=bundled, columns=None) == 20
    with pytest.raises(StsError, match="row 1 or later"):
        score_share([source], tmp_path / "out.csv", 0, 2, scorer=bundled, columns=None)


def test_text_parts_must_agree_and_take_no_output(refused, tmp_path):
    tiny.write(tmp_path / "in/1.tsv", [("a", "b"), ("Tea", "Coffee")])
    assert "a part of the input" in refused("score", "--input", tmp_path / "in", "--output", tmp_path / "in/out.csv")
    tiny.write(tmp_path / "in/2.tsv", [("b", "a"), ("Tea", "Coffee")])
    assert "2.tsv: its columns, 'b', 'a', are not the first part's" in refused("score", "--input", tmp_path / "in")
