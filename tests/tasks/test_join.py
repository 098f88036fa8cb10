import csv
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_stscnngru import StsError, join

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401

TEXTS = st.lists(st.sampled_from(["", "red kettle", "a red kettle boiled", "blue bus", "the bus is late"]), max_size=7)


def all_scores(scorer, left, right):
    return scorer.score_details([(a, b) for a in left for b in right]).scores.reshape(len(left), len(right))


@settings(max_examples=30)
@given(TEXTS, TEXTS, st.integers(1, 3), st.sampled_from([None, 2.5]))
def test_join_agrees_with_scoring_everything(bundled, left, right, k, least):
    scores, found = all_scores(bundled, left, right), join(left, right, k=k, min_score=least, scorer=bundled)
    assert [match.left for match in found] == sorted(match.left for match in found)
    for row, text in enumerate(left):
        ranked = sorted((float(scores[row, i]) for i, other in enumerate(right) if text and other), reverse=True)
        kept, own = [s for s in ranked[:k] if s >= (least or 0)], [match for match in found if match.left == row]
        assert [match.score for match in own] == pytest.approx(kept or [None], abs=1e-3)
        after = [*ranked, None]
        assert [match.runner_up for match in own] == pytest.approx(after[1 : len(kept) + 1] or after[:1], abs=1e-3)
        assert all(m.right is None or m.score == pytest.approx(scores[row, m.right], abs=1e-3) for m in own)


@settings(max_examples=30)
@given(TEXTS, TEXTS)
def test_one_to_one_leaves_no_two_rows_that_prefer_each_other(bundled, left, right):
    scores, found = all_scores(bundled, left, right), join(left, right, one_to_one=True, scorer=bundled)
    held = {match.right: match.score for match in found if match.right is not None}
    assert [match.left for match in found] == list(range(len(left)))
    assert len(held) == sum(m.right is not None for m in found) == min(sum(map(bool, left)), sum(map(bool, right)))
    for (a, b), score in np.ndenumerate(scores):
        assert score <= max(found[a].score or 0, held.get(b, 0)) + 1e-3


def test_one_to_one_tries_again_when_every_choice_is_taken(bundled):
    right = [f"red kettle {word}" for word in tiny.WORDS]
    found = join(["red kettle"] * len(right), right, one_to_one=True, scorer=bundled)
    assert sorted(match.right for match in found) == list(range(len(right)))
    with pytest.raises(StsError, match="k must be 1"):
        join(right, right, k=2, one_to_one=True, scorer=bundled)


def test_the_command(cli, refused, tmp_path):
    ours = [
        ("id", "colour", "name", "shop"),
        ("01", "red", "kettle", "1"),
        ("02", "blue", "kettle", "2"),
        ("03", "old", "piano", "1"),
        ("04", "red", "kettle", ""),
    ]
    left, right, out = tiny.write(tmp_path / "l.csv", ours, ","), tmp_path / "r.parquet", tmp_path / "out.parquet"
    titles = ["A blue kettle", "A red kettle", "The blue kettle", "A red kettle"]
    pq.write_table(pa.table({"id": [2**60 + 1, 2, 3, 4], "title": titles, "store": [1.0, 1.0, 2.0, None]}), right)
    files = ("join", "--left", left, "--right", right)
    both = (*files, "--on", "colour", "title", "--on", "name", "title", "--min-score", 3)
    rows = list(csv.DictReader(io.StringIO(cli(*both, "--equal", "shop", "store")[1])))
    assert list(rows[0]) == [*ours[0], "id_right", "title", "store", "matched", "score", "runner_up", "right_row"]
    assert [(row["id"], row["id_right"], row["matched"]) for row in rows] == [
        ("01", "2", "yes"),
        ("02", "3", "yes"),
        ("03", "", "no"),
        ("04", "", "no"),
    ]
    assert rows[2]["score"] == "" and float(rows[2]["runner_up"]) < 3 < float(rows[0]["score"])
    assert cli(*both, "-k", 2, "--min-score", 4, "--output", out)[0] == 0
    assert set(pq.read_table(out)["id_right"].to_pylist()) == {2**60 + 1, 2, 3, 4, None}
    listed = json.loads(cli(*both, "--one-to-one", "--json")[1])
    assert [each["right"] and each["right"]["row"] for each in listed[::3]] == [2, 4] and listed[2]["right"] is None
    assert "'colour'" in refused(*files) and "--on LEFT_COLUMN" in refused(*files)
    assert "--equal" in refused(*both, "--equal", "shop", "town")
    assert "replace the input" in refused(*both, "--output", right)
