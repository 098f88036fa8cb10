import csv
import io
import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_stscnngru import StsError, join
from modeling_stscnngru.tasks.join import columns

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401

TEXTS = st.lists(st.sampled_from(["", "red kettle", "a red kettle boiled", "blue bus", "the bus is late"]), max_size=7)


def all_scores(scorer, left, right):
    return scorer.score_details([(a, b) for a in left for b in right]).scores.reshape(len(left), len(right))


def outcomes(scorer, left, right, **options):
    return [(match.outcome, match.candidate) for match in join(left, right, scorer=scorer, **options)]


@settings(max_examples=30)
@given(TEXTS, TEXTS, st.integers(1, 3), st.sampled_from([0, 2.5]))
def test_a_minimum_score_decides_as_scoring_everything_does(bundled, left, right, k, least):
    scores, found = all_scores(bundled, left, right), join(left, right, k=k, min_score=least, scorer=bundled)
    assert [match.left for match in found] == sorted(match.left for match in found)
    for row, text in enumerate(left):
        rest = {i: float(scores[row, i]) for i, other in enumerate(right) if text and other}
        own = [match for match in found if match.left == row]
        count = min(k, sum(score >= least for score in rest.values()))
        assert [match.outcome for match in own] == (["match"] * count or ["none"])
        assert [match.confidence for match in own] == sorted((match.confidence for match in own), reverse=True)
        for match in own:
            assert match.score == pytest.approx(rest.pop(match.right, None), abs=1e-3)
            assert match.runner_up == pytest.approx(max(rest.values(), default=None), abs=1e-3)
            assert match.score is None or match.score >= least


@settings(max_examples=30)
@given(TEXTS, TEXTS)
def test_one_to_one_uses_each_right_row_once_and_equal_texts_first(bundled, left, right):
    found = join(left, right, one_to_one=True, min_score=0, scorer=bundled)
    held = {match.right: match.left for match in found if match.right is not None}
    assert [match.left for match in found] == list(range(len(left)))
    assert len(held) == sum(m.right is not None for m in found) == min(sum(map(bool, left)), sum(map(bool, right)))
    equal = Counter(filter(None, left)) & Counter(right)
    assert sum(left[a] == right[b] for b, a in held.items()) == equal.total()
    with pytest.raises(StsError, match="k must be 1"):
        join(right, right, k=2, one_to_one=True, scorer=bundled)


@settings(max_examples=20)
@given(TEXTS, TEXTS)
def test_the_order_of_rows_and_copies_change_no_confidence(bundled, left, right):
    found = join(left, right, scorer=bundled)
    again = join(left[::-1] * 2, right[::-1] * 2, scorer=bundled)[: len(left)][::-1]
    assert [match.confidence for match in again] == pytest.approx([match.confidence for match in found], abs=0.02)
    assert all(match.outcome == "match" for match in found if left[match.left] and left[match.left] in right)


def test_the_default_matches_only_what_is_sure(bundled):
    (match,) = join(["bananas"], ["Apple iPod nano"], scorer=bundled)
    assert (match.outcome, match.right, match.score, match.candidate) == ("none", None, None, 0)
    left = ["Biogen", "Microsoft Corp", "K.L.T. Freight", "Kestrel Tools Ltd", "Tesla Motors", ""]
    right = ["Axogen, Inc.", "Biogen Inc.", "Microsoft Corporation", "KLT Freight", "Kestrel Tools Limited"]
    assert [match.right for match in join(left, right, scorer=bundled)] == [1, 2, 3, 4, None, None]
    assert outcomes(bundled, ["Biogen"], ["Axogen, Inc."])[0][0] != "match"


@pytest.mark.parametrize(
    "pair",
    [
        ("Phase II trial", "Phase III trial"),
        ("48 N Alder St", "48 S Alder St"),
        ("Bolt 20 mm", "Bolt 20 cm"),
        ("Release 2.1.3", "Release 2.3.1"),
        ("Dose: 1.250 mg", "Dose: 1250 mg"),
        ("Daniel Ortiz", "Daniela Ortiz"),
        ("AB-10001", "AB-10002"),
        ("100000", "100001"),
    ],
)
def test_look_alikes_are_not_matched(bundled, pair):
    assert outcomes(bundled, pair[:1], pair[1:])[0][0] != "match"
    assert outcomes(bundled, pair[:1], pair[::-1]) == [("match", 1)]


def test_translations_are_matched_by_meaning(bundled):
    left = ["Ich habe zwei Brüder.", "Das Wasser ist kalt.", "Der Film war langweilig."]
    right = ["The water is cold.", "Where is the train station?", "I have two brothers."]
    assert [match.right for match in join(left, right, scorer=bundled)] == [2, 0, None]


def test_several_left_rows_may_have_one_partner(bundled):
    names = ["Kestrel Tools", "Norda Foods", "Velt Logistics", "Harbin Optics"]
    left = [form.format(name) for name in names for form in ("{}", "{} Ltd", "{} Limited", "The {} company")]
    found = join(left, [f"{name} Ltd." for name in names], scorer=bundled)
    assert [match.right for match in found] == [row // 4 for row in range(16)]


def test_columns_are_compared_one_by_one(bundled):
    names = ["city", "name", "phone"]
    left = [
        ("Cambridge", "Biogen", "617-679-2000"),
        ("Leeds", "Acme Ltd", "0113 496 0001"),
        ("York", "Acme Ltd", None),
        ("Leeds", "Zeta Foods", "0113 496 0777"),
    ]
    right = [
        ("Cambridge", "Axogen, Inc.", "(386) 462-6800"),
        ("Cambridge", "Biogen Inc.", "+1 (617) 679 2000"),
        ("York", "Acme Limited", "01904 496 002"),
        ("Leeds", "Acme Limited", "+44 113 496 0001"),
        ("York", "Maison Bleu", "01904 496 555"),
        ("Leeds", "Harbin Optics", "0113 496 0999"),
    ]
    left, right = (pd.DataFrame(rows, columns=names).assign(note="") for rows in (left, right))
    joined = join(left, right, on=names, scorer=bundled)
    assert joined["matched"].tolist() == [True, True, True, False]
    assert joined["phone_right"][:3].tolist() == right["phone"][[1, 3, 2]].tolist()
    assert joined["phone_agreement"][:2].min() > 0.9 and np.isnan(joined["phone_agreement"][2])
    with_gaps = join(left, right, on=[*names, "note"], scorer=bundled)
    assert with_gaps["confidence"].tolist() == pytest.approx(joined["confidence"].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "cell", "same", "other"),
    [
        ("phone", "(617) 679-2000", "6176792000.0", "(617) 679-2001"),
        ("phone", "+44 (0)113 496 0001", "0113 4960001", "0113 4960002"),
        ("number", "$1,299.00", "1.299,00 €", "12.99"),
        ("number", "1,299", "1299", "-1299"),
        ("code", "KX-1200", "kx1200", "KX-1201"),
        ("date", "2030-01-02", "2030-01-02 00:00:00", "2030-02-01"),
    ],
)
def test_cells_compare_as_what_they_are(kind, cell, same, other):
    assert columns.kind_of([cell, "N/A"], [same, other, ""]) == kind
    found = columns.agreement(kind, [cell], [same, other, ""], np.zeros(3, int), np.arange(3), np.zeros(3))
    assert found[0] > 0.92 and found[1] < 0.1 and np.isnan(found[2])


@given(st.lists(st.text("0123456789.,-+$() xA/٣²", max_size=12), min_size=2, max_size=2))
def test_any_cell_can_be_read_as_any_kind(cells):
    for kind in ("date", "phone", "number", "code"):
        found = columns.agreement(kind, cells, cells, np.array([0, 1]), np.array([1, 0]), np.zeros(2))
        assert np.isnan(found).all() or 0 <= found[0] == found[1] <= 1


def test_a_column_is_worth_what_the_tables_show():
    """One that agrees by chance adds nothing, and a copy of a telling one is not counted twice."""
    rng = np.random.default_rng(0)
    true = np.arange(20_000) % 10 == 0
    telling, noise = rng.random(len(true)) < np.where(true, 0.9, 0.1), rng.random(len(true)) < 0.3

    def added(*agreements):
        agreements = np.stack(agreements, 1).astype(float)
        return columns.learnt_evidence(agreements, np.zeros_like(agreements), lambda _: 1.0 * true)

    assert added(telling) == pytest.approx(np.where(telling, np.log(9), -np.log(9)), abs=0.2)
    assert added(telling, telling) == pytest.approx(added(telling), abs=0.01)
    assert np.abs(added(noise)).max() < 0.15


def test_a_doubtful_row_shows_its_candidate(cli, tmp_path):
    left = tiny.write(tmp_path / "l.csv", [("text",), ("Phase II trial",), ("bananas",), ("Red kettle",)], ",")
    right = tiny.write(tmp_path / "r.csv", [("title",), ("Phase III trial",), ("red kettle",)], ",")
    _, out, err = cli("join", "--left", left, "--right", right)
    assert [(row["title"], row["matched"], row["review"]) for row in csv.DictReader(io.StringIO(out))] == [
        ("Phase III trial", "no", "yes"),
        ("", "no", "no"),
        ("red kettle", "yes", "no"),
    ]
    assert "3 left rows: 1 matched, 1 to review, 1 unmatched" in err
    doubtful = json.loads(cli("join", "--left", left, "--right", right, "--json")[1])[0]
    assert (doubtful["outcome"], doubtful["right"], doubtful["candidate"]["row"]) == ("review", None, 2)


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
    added = ["matched", "review", "confidence", "score", "runner_up", "right_row"]
    assert list(rows[0]) == [*ours[0], "id_right", "title", "store", *added]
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
