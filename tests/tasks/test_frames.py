from datetime import date

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from modeling_stscnngru import Index, StsError, dedupe, join, search

ROWS = {
    "number": [2**60 + 1, 2, 3, 4],
    "Question": ["Where is the train station?", None, "Can I bring my dog?", "where is the train station?"],
    "team": ["travel", "none", "pets", "travel"],
    "day": [date(2031, 1, day) for day in range(1, 5)],
}
KINDS = {
    "pandas": lambda columns: pd.DataFrame(columns).rename(index=lambda row: f"r{9 - row}"),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "datasets": datasets.Dataset.from_dict,
}


@pytest.fixture(params=KINDS)
def make(request):
    return KINDS[request.param]


def arrow(frame):
    if isinstance(frame, pd.DataFrame):
        return pa.Table.from_pandas(frame, preserve_index=False)
    return frame.with_format("arrow")[:] if isinstance(frame, datasets.Dataset) else pa.table(frame)


def test_dedupe_marks_the_rows(make, bundled):
    result = dedupe(frame := make(ROWS), scorer=bundled)
    assert type(result) is type(frame) and arrow(frame).column_names == list(ROWS)
    assert arrow(result).select(list(ROWS)).equals(arrow(frame))
    columns = arrow(result).to_pydict()
    assert (columns["group"], columns["keep"]) == ([1, 2, 3, 1], [True, True, True, False])
    assert columns["score"][:3] == [None] * 3 and columns["score"][3] > 4
    assert (columns["same"][3], columns["likely"], columns["match_row"]) == (1, [False] * 4, [None, None, None, 0])
    assert arrow(dedupe(frame, column="team", scorer=bundled))["group"].to_pylist() == [1, 2, 3, 1]
    assert [group[:2] for group in dedupe(frame["Question"], scorer=bundled)] == [(0, [3])]


def test_search_gives_rows_and_labels(make, bundled):
    frame, asked = make(ROWS), make({"n": [1, 2], "asked": ["Can I bring a dog?", "Wo ist der Bahnhof?"]})
    result = search(asked, frame, 1, scorer=bundled)
    assert type(result) is type(frame) and arrow(result)["number"].to_pylist() == [3, 2**60 + 1]
    assert arrow(result).column_names == [*ROWS, "query", "rank", "score"]
    assert arrow(search(asked, frame, labels="team", scorer=bundled))["label"].to_pylist() == ["pets", "travel"]
    assert len(search([""], frame, scorer=bundled)) == 0
    (hit,) = search(["my dog"], Index.build(frame, id_column="number", scorer=bundled), 1)[0]
    assert (hit.id, hit.columns["day"]) == (3, "2031-01-03")


@pytest.mark.parametrize("other", ["pandas", "polars", "arrow"])
def test_join_keeps_types_beside_unmatched_rows(make, other, bundled):
    left = make({"text": ["Molten lava", "Wo ist der Bahnhof?"], "team": ["travel", "Travel"]})
    result = join(left, KINDS[other](ROWS), equal="team", min_score=3, scorer=bundled)
    columns = arrow(result).to_pydict()
    assert type(result) is type(left) and columns["matched"] == [False, True]
    assert (columns["number"], columns["team_right"]) == ([None, 2**60 + 1], [None, "travel"])


def test_the_scorer_reads_rows_and_never_the_header(make, bundled):
    columns = {"n": [1, 2], "a": ["Tea is ready", None], "b": ["The tea is ready", "A dog"]}
    assert (
        bundled.score(make(columns)).tolist()
        == bundled.score([("Tea is ready", "The tea is ready"), ("", "A dog")]).tolist()
    )
    assert (bundled.encode(make({"b": columns["b"]})) == bundled.encode(columns["b"])).all()
    for call in (bundled.encode, dedupe, lambda frame: search(["tea"], frame), lambda frame: join(frame, frame)):
        with pytest.raises(StsError, match="among 'n', 'a', 'b'; choose"):
            call(make(columns))
    with pytest.raises(StsError, match="two text columns among 'n', 'a', 'b', 'c'"):
        bundled.score(make(columns | {"c": ["x", "y"]}))


def test_the_index_and_features_survive(bundled):
    frame = pd.DataFrame(ROWS, index=pd.Index([7, 7, 1, 0], name="row")).astype({"team": "category"})
    frame["score"] = 1
    result = dedupe(frame, scorer=bundled)
    pd.testing.assert_frame_equal(result[frame.columns], frame)
    assert result["match_row"].fillna(-1).tolist() == [-1, -1, -1, 0]
    assert result["keep"].tolist() == [True, True, True, False] and "score_2" in result
    assert search(["my dog", "a dog"], frame, 1, scorer=bundled).index.tolist() == [1, 1]
    joined = join(frame, frame[::-1], k=2, min_score=4, scorer=bundled)
    assert joined.index.tolist() == [7, 7, 7, 1, 0, 0] and joined["number_right"].iloc[3] == 3
    assert dedupe(pd.DataFrame(["tea", "tea"]), scorer=bundled)["keep"].tolist() == [True, False]
    assert dedupe(frame[:0], scorer=bundled).shape == (0, 11)
    labelled = datasets.Dataset.from_dict(ROWS).class_encode_column("team").select([3, 2, 0])
    result = dedupe(labelled, scorer=bundled)
    assert result.features["team"] == labelled.features["team"] and list(result["keep"]) == [True, True, False]


def test_what_is_not_a_table_of_texts_is_refused(bundled):
    with pytest.raises(StsError, match="lazy frame"):
        dedupe(pl.LazyFrame(ROWS), scorer=bundled)
    with pytest.raises(StsError, match=r"texts\['text'\]\[0\] holds dict"):
        dedupe(pa.table({"text": [{"drink": "tea"}]}), scorer=bundled)
    with pytest.raises(StsError, match="unique column names"):
        dedupe(pd.DataFrame([["a", "b"]], columns=["text", "text"]), scorer=bundled)
    with pytest.raises(StsError, match="not a frame"):
        dedupe(["tea"], column="text", scorer=bundled)
    assert len(dedupe(pa.array(["tea", "tea"]), scorer=bundled)) == 1
    assert dedupe(pa.record_batch({"x": ["tea", "tea"]}), scorer=bundled)["keep"].to_pylist() == [True, False]
