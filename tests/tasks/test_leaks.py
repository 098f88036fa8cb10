import json
import re
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_stscnngru import Scorer, StsError, leaks

BAKER = (
    "A baker makes 48 loaves of bread every morning. She sells 30 of them in her shop and gives the rest to a school. "
    "How many loaves does the school get in one week?"
)
TRAIN = "A train leaves the city at 9 and travels 120 miles to the coast. How fast does it go if it arrives at 11?"
HAMLET = "Who wrote Hamlet?"
TESTS = [BAKER, TRAIN, HAMLET]
NEWS = "The council met on Monday to discuss the new bus routes. Parking will cost more from next spring."
MORE = "Heavy rain flooded several fields in the north. Farmers expect a poor harvest."
PROMPT = "You are a careful tutor. Think about the following question step by step, then give a short final answer."


def pairs(listed):
    return [(leak.position, leak.against_position, leak.kind) for leak in listed]


@pytest.mark.parametrize(
    ("held", "item", "kind"),
    [
        (BAKER, 0, "embedded"),
        (BAKER.upper().replace(" ", "  "), 0, "embedded"),
        (HAMLET, 2, "embedded"),
        (TRAIN.replace("120", "1,500.5").replace("9", "7"), 1, "numbers"),
        (BAKER.replace("morning", "mornign").replace("her shop", "the village store").rstrip("?"), 0, "edited"),
        (
            "Every morning, a baker bakes 48 loaves. 30 are sold at her store, and the others are given to a school. "
            "In a week, how many loaves will the school receive?",
            0,
            "reworded",
        ),
        (
            "Пекарь печёт 48 буханок хлеба каждое утро. Она продаёт 30 из них в своём магазине, а остальные отдаёт "
            "школе. Сколько буханок получает школа за одну неделю?",
            0,
            "translated",
        ),
    ],
)
def test_each_kind_is_found_at_its_place(bundled, held, item, kind):
    rows = [NEWS, f"{NEWS} {held}\n{MORE}", "", MORE]
    found = leaks(rows, TESTS, scorer=bundled)
    assert pairs(found.leaks) == [(1, item, kind)] and found.clean.tolist() == [True, False, True, True]
    assert rows[1][found.leaks[0].start : found.leaks[0].end] == found.leaks[0].text == held


@pytest.mark.parametrize("template", [PROMPT + "\nQuestion: {}\nAnswer:", "{} " + PROMPT])
@pytest.mark.parametrize("count", [2, 3])
def test_boilerplate_flags_nothing_and_hides_nothing(bundled, template, count):
    tests = [template.format(text) for text in TESTS[-count:]]
    rows = [template.format("Why is the sky blue?"), PROMPT, f"Q: {HAMLET} A: Shakespeare", TRAIN, tests[-1]]
    found = leaks(rows, tests, scorer=bundled)
    last = count - 1
    assert pairs(found.leaks) == [(2, last, "embedded"), (3, last - 1, "verbatim"), (4, last, "verbatim")]
    first = found.leaks[0]
    assert first.against_text[first.against_start : first.against_end] == HAMLET and not found.likely


def test_an_item_under_several_prompts_is_found_without_them(bundled):
    tests = [f"{prompt}\n{text}" for prompt in (PROMPT, NEWS, MORE) for text in (*TESTS, "Why is the sky blue?")]
    assert pairs(leaks([NEWS, TRAIN], tests, scorer=bundled).leaks) == [(1, at, "verbatim") for at in (1, 5, 9)]


def test_items_too_short_for_the_model_and_rows_with_no_words(bundled):
    assert pairs(leaks(["", "?", "42", "It is 42 now"], ["42", ""], scorer=bundled).leaks) == [(2, 0, "verbatim")]
    assert leaks(["", "?"], TESTS, scorer=bundled).clean.all() and not leaks([], TESTS, scorer=bundled).rows


def test_a_template_inside_a_sentence_flags_only_the_same_filling(bundled):
    sums = "Work out with great care, showing each of your steps, what you get when you add {} and {} together".format
    found = leaks([sums(500, 77), sums(4, 14), sums(14, 4)], [sums(n, n + 10) for n in range(8)], scorer=bundled)
    assert pairs(found.leaks) == [(1, 4, "verbatim")]


def test_a_short_item_counts_only_where_it_stands_apart(bundled):
    tests = ["Paris", "at the same time", "What is 2 + 3?", "Who won the 2010 World Cup?"]
    clean = [f"{NEWS} Paris is large.", "They left at the same time as we did.", "What is 2 + 3.5?"]
    rows = [*clean, "Who won the 2014 World Cup?", "paris", "Translate: at the same time", "Tell me: what is 2+3"]
    found = leaks(rows, tests, scorer=bundled)
    assert pairs(found.leaks) == [(4, 0, "verbatim"), (5, 1, "embedded"), (6, 2, "embedded")]
    assert (3, 3, "numbers") in pairs(found.likely)
    assert not leaks(rows, tests, scorer=bundled, drop_likely=True).clean[3]


def test_a_question_leaks_without_its_answer_but_a_label_does_not(bundled):
    tests = pd.DataFrame(
        {"q": [HAMLET, TRAIN, HAMLET], "a": ["William Shakespeare did", "60", "William Shakespeare did"]}
    )
    chats = [[{"role": "user", "content": text}] for text in (HAMLET, "William Shakespeare did", "60")]
    found = leaks(pd.DataFrame({"messages": chats}), tests, against_column=["q", "a"], scorer=bundled)
    assert pairs(found.leaks) == [(0, 0, "verbatim"), (0, 2, "verbatim")]


def test_a_long_item_is_found_by_an_excerpt(bundled):
    words = [f"{a}{b}{c}" for a in ("bl", "tr", "sn", "qu") for b in "aeiou" for c in ("mp", "rk", "ld", "ft", "ng")]
    item = " ".join(f"{a} {b}" for a in words[:20] for b in words[20:50])
    excerpt = " ".join(item.split()[300:400])
    (leak,) = leaks([f"{NEWS} {excerpt}"], [item, BAKER], scorer=bundled).leaks
    assert leak.text == item[leak.against_start : leak.against_end] == excerpt


WORDS = st.sampled_from("river stone paper window yellow garden 17 écolé ремонт + market".split())


@settings(max_examples=25)
@given(st.lists(st.lists(WORDS, min_size=7, max_size=40).map(" ".join), min_size=1, max_size=5), st.text(max_size=30))
def test_every_copy_is_found(bundled, tests, noise):
    tests = [f"Consider carefully {text}" for text in tests]
    found = leaks([f"{noise.replace('<', '')}\n{text} {NEWS}" for text in tests], tests, scorer=bundled)
    assert {(at, at, "embedded") for at in range(len(tests))} <= set(pairs(found.leaks))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [NEWS, f"<script>alert(1)</script> Solve: {BAKER}", MORE]
    rows = [{"id": at, "messages": [{"role": "user", "content": text}]} for at, text in enumerate(texts)]
    (tmp_path / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    pd.DataFrame({"question": TESTS, "answer": "x"}).to_csv("test.csv", index=False)
    return "leaks", "--input", "train.jsonl", "--against", "test.csv"


def test_the_command_writes_clean_rows_and_a_report(cli, files, bundled, tmp_path):
    code, out, err = cli(*files, "--column", "messages", "--json", "--output", "clean.jsonl", "--html", "leaks.html")
    (leak,) = json.loads(out)["leaks"]
    assert code == 3 and "1 of 3 rows hold 1 of 3 test items" in err
    assert [leak[name] for name in ("position", "against_position", "start", "end")] == [1, 0, 33, 33 + len(BAKER)]
    assert (leak["place"], leak["against_place"]) == ("train.jsonl, row 2", "test.csv, row 2")
    assert (tmp_path / "clean.jsonl").read_text().splitlines() == (tmp_path / "train.jsonl").read_text().splitlines()[
        ::2
    ]
    page = (tmp_path / "leaks.html").read_text()
    assert re.findall("<mark>(.*?)</mark>", page) == [BAKER, BAKER]
    assert bundled.fingerprint in page and "<script>" not in page
    assert cli("leaks", "--input", "clean.jsonl", "--against", "test.csv")[:2] == (0, "")
    (tmp_path / "test.txt").write_text(f"{MORE}\n")
    assert cli("leaks", "--input", "test.csv", "--column", "question", "--against", "test.txt")[0] == 0
    assert cli(*files)[1].startswith("train.jsonl, row 2: embedded: test.csv, row 2\n    A baker")


def test_bad_requests_are_refused(refused, files, bundled):
    assert "replace the input" in refused(*files, "--output", "test.csv")
    assert "replace the input" in refused(*files, "--html", "train.jsonl")
    assert "same file" in refused(*files, "--html", "a.csv", "--output", "a.csv")
    assert "--against-column" in refused(*files, "--against-column", "nothing")
    for tests in ([], ["", "?"]):
        with pytest.raises(StsError, match="no text"):
            leaks([NEWS], tests, scorer=bundled)
    with pytest.raises(StsError, match=r"train\[1\] has 1,000,001 characters"):
        leaks([NEWS, "a" * 1_000_001], TESTS, scorer=bundled)


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    scorer = Scorer.from_pretrained()  # one that other tests have used may be about to outgrow its memo
    monkeypatch.setattr("modeling_stscnngru.tasks.leaks._AT_ONCE", 1 << 15)
    monkeypatch.setattr("modeling_stscnngru.progress._QUIET_SECONDS", 1e9)

    def peak(count):
        tracemalloc.start()
        try:
            found = leaks((f"{at} {NEWS}" for at in range(count)), [*TESTS, "Yes"], scorer=scorer)
            assert (found.rows, found.leaks) == (count, [])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1100)  # the engine makes its arrays for batches of this size
    assert peak(5000) < 1.1 * peak(1100)
