"""A person's verdicts, from the file that asks for them to the results that follow them."""

import csv
import json
import logging
import shutil
import subprocess
from itertools import combinations

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import Index, StsError, align, dedupe, join
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tasks import align as aligning
from modeling_stscnngru.tasks.dedupe.decided import Decided
from modeling_stscnngru.tasks.dedupe.result import LINK, Duplicates
from modeling_stscnngru.tasks.dedupe.rule import Rule
from modeling_stscnngru.tasks.join import decision
from modeling_stscnngru.tasks.review.file import read_decisions, write_review
from modeling_stscnngru.tasks.review.pairs import Decisions, Question, Verdict, in_cell, key_of
from modeling_stscnngru.text.passages import FIELD
from modeling_stscnngru.training.adapting.inputs import read_examples

from ..support import tiny

AWKWARD = [
    "=1+1",
    "@ann",
    "'=quoted",
    "007",
    "<r>rich</r>",
    'a "quote", a; b',
    "two\r\nlines\tand\x07a bell ",
    f"question{FIELD}answer",
    "_x0041_ & <b>",
    "图书馆几点开门 كيك 🙂",
    "long " * 9000 + "one",
    "long " * 9000 + "two",
]
TEXTS = ["Where is my parcel?", "She plays the cello.", "where is my parcel?", "The tax is due in May."]


def verdicts(folder, *rows):
    return tiny.write(folder / "verdicts.csv", [("first", "second", "verdict"), *rows], ",")


def decisions_of(rows):
    decisions = Decisions()
    for first, second, yes in rows:
        question = Question(first, second)
        decisions[question.key] = Verdict(question, yes, "here")
    return decisions


def fill(path, answer):
    """As a person would. Returns the pairs that were asked."""
    book = openpyxl.load_workbook(path)
    rows = list(book["Review"].iter_rows(min_row=2))
    for row in rows:
        row[4].value = answer(row[0].value, row[1].value)
    book.save(path)
    return [(row[0].value, row[1].value) for row in rows]


@given(st.text(st.characters() | st.sampled_from("'= \n\u2063\u0301")), st.sampled_from([1, 3000]))
def test_a_text_keeps_its_key_in_a_cell(text, times):
    assert key_of(in_cell(text * times)) == key_of(text * times) and len(in_cell(text * times)) < 16_000


@pytest.mark.parametrize("ending", ["xlsx", "csv", "tsv", "jsonl", "parquet"])
def test_any_text_comes_back(tmp_path, ending):
    given = decisions_of((text, f"{text} too", at % 2 == 0) for at, text in enumerate(AWKWARD))
    write_review(
        path := tmp_path / f"review.{ending}", ("left", "right"), [Question("a", "b", 0.5, (2, "id 3"))], given
    )
    assert len(given) == len(AWKWARD)
    assert {key: each.yes for key, each in read_decisions(path).items()} == {k: v.yes for k, v in given.items()}
    write_review(path, ("left", "right"), [], Decisions())
    assert ending == "jsonl" or not read_decisions(path)


def test_the_workbook_is_made_for_reading(tmp_path):
    asked = [Question("Tom was at home.", "Tom is at home now.", 0.42, (2, 7)), Question("=A1", "@b", 0.3, (3, 4))]
    write_review(path := tmp_path / "review.xlsx", ("first", "second"), asked, Decisions())
    sheet = openpyxl.load_workbook(path, rich_text=True).active
    assert [cell.value for cell in sheet[2]][2:] == ["was ↔ is … now.", 0.42, None, 2, 7]
    assert [part.text for part in sheet["A2"].value if not isinstance(part, str) and part.font.b] == ["was"]
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A3"].data_type) == ("A2", "A1:G3", "s")
    (choice,) = sheet.data_validations.dataValidation
    assert (str(choice.sqref), choice.formula1) == ("E2:E3", '"yes,no"')
    assert sheet.column_dimensions["A"].width > 40 and sheet["A2"].alignment.wrap_text
    write_review(path, ("first", "second"), [Question("a\nb\nc", "d"), Question("word " * 999, "e")], Decisions())
    assert [row.height for row in openpyxl.load_workbook(path).active.row_dimensions.values()] == [48, 183]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_review_that_libreoffice_saved_is_read(tmp_path):
    asked = [Question(text, f"{text} too", 0.5, (2, 3)) for text in AWKWARD]
    write_review(path := tmp_path / "review.xlsx", ("first", "second"), asked, decisions_of([("a", "b", False)]))
    fill(path, lambda *pair: "Yes")
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless"]
    for target, more in (("xlsx", {("a", "b")}), ("csv:Text - txt - csv (StarCalc):59,34,76", set())):
        subprocess.run(
            [*command, "--convert-to", target, "--outdir", tmp_path / "saved", path], check=True, capture_output=True
        )
        saved = read_decisions(tmp_path / "saved" / f"review.{target.partition(':')[0]}")
        assert saved.keys() == {each.key for each in asked} | more


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([("a", "b", "maybe")], "row 2: the verdict must be yes, no or empty, not 'maybe'"),
        ([("a", "b", "yes"), ("a ", "b", "NO")], "row 3: this pair has the opposite verdict in"),
        ([("", "b", "yes")], "row 2: a verdict needs two texts"),
    ],
)
def test_bad_verdicts_are_refused(tmp_path, rows, said):
    with pytest.raises(StsError, match=said):
        dedupe(TEXTS, decisions=verdicts(tmp_path, *rows))


def test_no_one_s_work_is_written_over(tmp_path, refused):
    source = tiny.write(tmp_path / "in.csv", [("id", "text"), *enumerate(TEXTS)], ",")
    path = verdicts(tmp_path, (TEXTS[0], TEXTS[1], "yes"))
    noted = tiny.write(tmp_path / "noted.csv", [("first", "second", "verdict", "why"), ("a", "b", "", "ask")], ",")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    out = tmp_path / "out.csv"
    for flags, said in [
        (["--review", path], "holds verdicts"),
        (["--review", noted], "would lose the column 'why'"),
        (["--review", source], "a file of its own"),
        (["--review", out, "--output", out], "a file of its own"),
        (["--decisions", path, "--output", path], "would replace"),
        (["--decisions", source], "a review has the columns"),
        (["--decisions", tmp_path / "none.xlsx"], "no such file"),
        (["--decisions", path, "--cluster", tmp_path / "scheduler.json"], "not --cluster"),
    ]:
        assert said in refused("dedupe", "--input", source, *flags)
    assert "not --cluster" in refused("join", "--left", source, "--right", source, "--review", out, "--cluster", out)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


@given(st.data())
def test_every_verdict_holds_in_any_forest(bundled, data):
    count = data.draw(st.integers(2, 8))
    texts = [f"text {data.draw(st.integers(0, 5))}" for _ in range(count)]
    links = [(data.draw(st.integers(-1, row - 1)), 4, data.draw(st.sampled_from([0.5, 0.9]))) for row in range(count)]
    truth = {text: data.draw(st.integers(0, 2)) for text in texts}
    pairs = [
        pair[:: data.draw(st.sampled_from([1, -1]))] for pair in combinations(truth, 2) if data.draw(st.booleans())
    ]
    found = Duplicates(Rule.of(), np.array(links, LINK), range(count))
    result = Decided(found, texts, decisions_of((a, b, truth[a] == truth[b]) for a, b in pairs), bundled)
    for each in (result, result.at(0.3)):
        leaders = each.leaders(each.is_dropped)
        for a, b in combinations(range(count), 2):
            if {(texts[a], texts[b]), (texts[b], texts[a])} & set(pairs):
                assert (leaders[a] == leaders[b]) == (truth[texts[a]] == truth[texts[b]])
                assert (b, a) not in [repeat[:2] for repeat in each.likely]
    unjudged = [row for row in range(count) if not any(texts[row] in pair for pair in pairs)]
    assert (result.links[unjudged] == found.links[unjudged]).all()


def test_dedupe_follows_verdicts_wherever_the_rows_are(bundled, tmp_path, caplog):
    path = verdicts(tmp_path, (TEXTS[0], TEXTS[2], "no"), (TEXTS[3], TEXTS[1], "y"), ("gone", TEXTS[0], "no"))
    with caplog.at_level(logging.WARNING):
        assert [group[:2] for group in dedupe(TEXTS, decisions=path)] == [(1, [3])]
    assert "row 4: this pair is not in the input" in caplog.text
    assert dedupe(["Bananas.", *TEXTS[::-1], TEXTS[1]], decisions=path).kept == [0, 1, 2, 4]
    assert dedupe(TEXTS[::-1], decisions=path, any_order=True).kept == [1, 2, 3]
    assert dedupe(TEXTS, 4, decisions=path).kept == [0, 1, 2]
    against = dedupe(TEXTS[2:], against=Index.build(TEXTS[:2], scorer=bundled), decisions=path)
    assert [(row, match.text, same) for row, match, _, same in against.dropped] == [(1, TEXTS[1], 1)]
    assert dedupe(["Tea", "Tea"], decisions=verdicts(tmp_path, ("Tea", "Tea", "no"))).kept == [0, 1]
    clash = [(TEXTS[0], TEXTS[1], "yes"), (TEXTS[1], TEXTS[3], "yes"), (TEXTS[3], TEXTS[0], "no")]
    with pytest.raises(StsError, match="row 4: this no contradicts"):
        dedupe(TEXTS, decisions=verdicts(tmp_path, *clash))


def test_one_review_gathers_the_rounds_of_dedupe(cli, tmp_path):
    texts = list(dict.fromkeys(text for row in tiny.labelled(60, 0) for text in row[:2]))
    source = tiny.write(tmp_path / "in.csv", [("id", "text"), *enumerate(texts)], ",")
    command = ["dedupe", "--input", source, "--min-same", 1, "--review", path := tmp_path / "review.xlsx"]
    likely = [row for row in csv.DictReader(cli(*command)[1].splitlines()) if row["likely"] == "yes"]
    asked = fill(path, lambda first, second: "yes" if second == likely[0]["text"] else "no")
    assert sorted(second for _, second in asked) == sorted(row["text"] for row in likely)
    for _ in range(2):
        rows = {row["text"]: row for row in csv.DictReader(cli(*command, "--decisions", path)[1].splitlines())}
        assert [rows[row["text"]]["keep"] for row in likely] == ["no"] + ["yes"] * (len(likely) - 1)
        assert fill(path, lambda *pair: None) == [] and read_decisions(path).keys() == set(asked)
    labelled = read_examples(path, None, None, None, None, ReadOptions(), 0)
    assert labelled.yes_no and sorted(row[2] for row in labelled.rows) == [0] * (len(asked) - 1) + [5]


def test_adapt_reads_a_review_s_csv_and_several_columns(tmp_path):
    path = verdicts(tmp_path, ("'=a", "b", "yes"), ("c", "d", ""), ("e", "f", "no"))
    assert read_examples(path, None, None, None, None, ReadOptions(), 0).rows == [("=a", "b", 5), ("e", "f", 0)]
    path = tiny.write(tmp_path / "in.csv", [("title", "body"), *((f"t{n}", f"b{n}") for n in range(60))], ",")
    assert f"t7{FIELD}b7" in read_examples(path, ["title", "body"], None, None, None, ReadOptions(), 0).texts


def test_join_asks_for_the_next_candidate_after_a_no(tmp_path, monkeypatch):
    sure = {(0, 0): 0.5, (0, 1): 0.3, (1, 2): 0.4}

    def judge(left, right, pairs, weights):
        return np.array([sure.get(pair, 0.0) for pair in zip(pairs.left, pairs.right, strict=True)]), pairs.scores / 5

    monkeypatch.setattr(decision, "judge", judge)
    left, right, path = ["Red kettle", "Oak table"], ["Blue kettle", "Kettle", "Oak desk"], tmp_path / "review.xlsx"
    join(left, right, review=path)
    assert fill(path, lambda a, b: "no" if a == left[0] else "yes") == [(left[0], right[0]), (left[1], right[2])]
    found = join(left, right, review=path, decisions=path)
    assert [(each.right, each.confidence, each.outcome) for each in found] == [(None, 0.3, "review"), (2, 1, "match")]
    assert fill(path, lambda *pair: "no") == [(left[0], right[1])]
    assert [each.outcome for each in join(left, right, decisions=path)] == ["none", "match"]
    assert [each.right for each in join(left, right, min_confidence=0.45)] == [0, None]


@pytest.mark.parametrize("options", [{}, {"one_to_one": True}, {"min_score": 4.9}, {"k": 2}])
def test_join_follows_verdicts_beyond_its_candidates(tmp_path, options):
    left = ["Biogen Inc.", "Red steel kettle", "Zebra crossing"]
    right = [*(f"Red steel kettle number {n}" for n in range(40)), "zebra crossing", "Zebra crossing", "Biogen Inc."]
    path = verdicts(tmp_path, (left[0], left[0], "no"), (left[1], "Zebra crossing", "yes"))
    for step in (1, -1):
        found = join(left[::step], right[::step], decisions=path, **options)
        matched = [(left[::step][each.left], right[::step][each.right]) for each in found if each.outcome == "match"]
        assert (left[1], "Zebra crossing") in matched and (left[0], left[0]) not in matched
        assert not options.get("one_to_one") or (left[2], "zebra crossing") in matched


def test_join_refuses_verdicts_that_its_rule_cannot_hold(tmp_path):
    with pytest.raises(StsError, match="row 3: this left row has a yes with another row too, but k is 1"):
        join(["a"], ["b", "c"], decisions=verdicts(tmp_path, ("a", "b", "yes"), ("a", "c", "yes")))
    with pytest.raises(StsError, match="but the join is one-to-one"):
        join(["b", "c"], ["a"], one_to_one=True, decisions=verdicts(tmp_path, ("b", "a", "yes"), ("c", "a", "yes")))


def test_a_yes_stays_within_the_equal_columns(cli, tmp_path):
    left = tiny.write(tmp_path / "left.csv", [("name", "town"), ("Acme", "Ely"), ("Acme", "Rye")], ",")
    right = tiny.write(tmp_path / "right.csv", [("name", "town"), ("Zenith", "Bath"), ("Zenith", "Rye")], ",")
    flags = [
        "--column",
        "name",
        "--equal",
        "town",
        "town",
        "--decisions",
        verdicts(tmp_path, ("Acme", "Zenith", "yes")),
    ]
    found = json.loads(cli("join", "--left", left, "--right", right, "--json", *flags)[1])
    assert [each["right"] for each in found] == [None, {"row": 3, "text": "Zenith"}]


def test_align_exports_confirmed_pairs(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(aligning, "_SURE", 2)
    texts = ["The shop opens at nine.", "We sell books.", "Dogs are welcome."]
    (source := tmp_path / "a.txt").write_text(" ".join(texts))
    command = ["align", source, source, "--output", memory := tmp_path / "out.tmx", "--review", tmp_path / "r.xlsx"]
    assert "3 pairs to review" in cli(*command)[2] and "<tu>" not in memory.read_text()
    fill(tmp_path / "r.xlsx", lambda first, second: dict(zip(texts, ["yes", "no", None], strict=True))[first])
    assert "1 sure pairs, 1 doubtful; 1 sentences only" in cli(*command, "--decisions", tmp_path / "r.xlsx")[2]
    assert [text in memory.read_text() for text in texts] == [True, False, False]


def test_a_confirmed_pair_that_moved_is_paired_and_no_sentence_is_lost(tmp_path):
    texts = ["The shop opens at nine.", "We sell books.", "Dogs are welcome.", "The tax is due in May."]
    path = verdicts(tmp_path, (texts[0], f"{texts[2]} {texts[3]}", "yes"))
    pairs = align(texts, texts, decisions=path)
    assert ([1], [3, 4]) in [(pair.left, pair.right) for pair in pairs.sure]
    for side in ("left", "right"):
        assert sorted(number for pair in pairs for number in getattr(pair, side)) == [1, 2, 3, 4]
