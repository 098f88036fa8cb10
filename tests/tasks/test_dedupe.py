import csv
import io
import json
import multiprocessing
import pickle
import random
from datetime import date, timedelta
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import Index, Scorer, StsError, dedupe, progress, search
from modeling_stscnngru.retrieval import neighbours
from modeling_stscnngru.scoring import collection
from modeling_stscnngru.scoring.results import LIKELY, SURE
from modeling_stscnngru.tasks.dedupe import grouping

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401

QUESTIONS = [
    "How do I change my password?",
    "Where is the train station?",
    "¿Cómo cambio mi contraseña?",
    "",
    "how do i change my password",
    "Wo ist der Bahnhof?",
    "Can I bring my dog?",
    "?!",
]


@pytest.fixture
def scored_pairs(monkeypatch):
    counts, real = [], collection.Collection.compare
    monkeypatch.setattr(collection.Collection, "compare", lambda self, a, b: counts.append(len(a)) or real(self, a, b))
    return counts


def test_a_clear_translation_is_the_same(bundled):
    assert [group[:2] for group in dedupe(["The water is cold.", "Das Wasser ist kalt."], scorer=bundled)] == [(0, [1])]


def test_groups_cross_languages(bundled):
    assert [group[:2] for group in dedupe(QUESTIONS, 4, scorer=bundled)] == [(0, [2, 4]), (1, [5])]
    assert dedupe([], scorer=bundled) == dedupe(["", ""], scorer=bundled) == []


@pytest.mark.parametrize("options", [{}, {"min_score": 3.5}, {"topics": True}])
def test_a_collection_so_large_that_its_tokens_are_packed_gives_the_same(bundled, monkeypatch, options):
    texts = [f"{text} {name}" for name in ("", "Anna", "Boris", "7") for text in QUESTIONS] * 2
    held, hits = dedupe(texts, scorer=bundled, **options), search(QUESTIONS, texts, scorer=bundled)
    monkeypatch.setattr(collection, "_MOST_UNPACKED", 3)
    again = dedupe(texts, scorer=bundled, **options)
    assert held.dropped and (again.dropped, again.likely) == (held.dropped, held.likely)
    assert search(QUESTIONS, texts, scorer=bundled) == hits


def test_copies_cost_no_more_than_one(bundled, scored_pairs):
    (group,) = dedupe(["Where is my parcel?"] * 1000 + ["Tea is ready"], scorer=bundled)
    assert group.duplicates == list(range(1, 1000)) and sum(scored_pairs) < 10


def test_many_near_copies_form_one_group_in_linear_work(bundled, scored_pairs):
    words = ["the", "a", "so", "well", "oh", "and", "just", "now", "then", "also"]
    texts = [
        f"{a} {b} {c} my parcel from the warehouse never arrived at the office"
        for a in words
        for b in words
        for c in words
    ]
    (group,) = dedupe(texts, min_score=3, scorer=bundled, topics=True)
    assert len(group.duplicates) == 999 and sum(scored_pairs) < 40 * len(texts)


def test_a_chain_merges_nothing_unrelated(bundled):
    words = "piano river doctor bread winter engine garden letter".split()
    words += "tiger market candle bridge forest hammer island pepper".split()
    chain = [" ".join(words[start : start + 8]) for start in range(9)]
    line = float(bundled.score(pairwise(chain)).min()) - 0.01  # every link holds
    assert bundled.score([(chain[0], chain[-1])])[0] < line - 1
    groups = dedupe(chain, min_score=line, scorer=bundled, topics=True)
    assert len(groups) > 1
    for group in groups:
        assert bundled.score([(chain[group.keep], chain[i]) for i in group.duplicates]).min() >= line


def test_the_commands(cli, tmp_path):
    path = tiny.write(
        tmp_path / "q.csv", [("id", "Question"), *((f"00{i}", text) for i, text in enumerate(QUESTIONS))], ","
    )
    rows = list(csv.DictReader(io.StringIO(cli("dedupe", "--input", path, "--min-score", 4)[1])))
    assert [(row["id"], row["group"], row["keep"]) for row in rows[:4]] == [
        ("000", "1", "yes"),
        ("001", "2", "yes"),
        ("002", "1", "no"),
        ("003", "3", "yes"),
    ]
    assert json.loads(cli("dedupe", "--input", path, "--json", "--min-score", 4)[1])[1]["duplicates"][0]["row"] == 7
    rows = list(csv.DictReader(io.StringIO(cli("search", "Are dogs allowed?", "--input", path, "-k", 1)[1])))
    assert [(row["id"], row["rank"], row["row"]) for row in rows] == [("006", "1", "8")]


def by_scoring_everything(scorer, texts, min_score):
    groups, free = [], list(range(len(texts)))
    while free:
        keep, *rest = free
        close = scorer.score_details([(texts[keep], texts[i]) for i in rest]).scores >= min_score
        groups += [(keep, [i for i, hit in zip(rest, close, strict=True) if hit])] if close.any() else []
        free = [i for i, hit in zip(rest, close, strict=True) if not hit]
    return groups


@pytest.mark.parametrize("reach", [20, 10_000], ids=["cells", "exact"])
def test_dedupe_agrees_with_scoring_everything(bundled, monkeypatch, reach):
    monkeypatch.setattr(grouping, "_REACH", reach)
    monkeypatch.setattr(neighbours, "_SMALLEST_CELL", 4)
    monkeypatch.setattr(grouping, "_FIRST_BLOCK", 16)
    rng = random.Random(0)
    stems = [row[0] for row in tiny.labelled(120, 0)]
    texts = [f"{rng.choice(['', 'so', 'oh', 'well'])} {rng.choice(stems)}" for _ in range(400)]
    expected = {(keep, i) for keep, others in by_scoring_everything(bundled, texts, 4) for i in others}
    found = {(keep, i) for keep, others, _ in dedupe(texts, scorer=bundled, topics=True) for i in others}
    assert len(expected) > 150 and len(found ^ expected) <= 0.03 * len(expected)


SHARED = "The committee met again and talked about the garden for a long time. " * 40
FACTS = {
    "dates": [f"Daily log for {date(2031, 1, 1) + timedelta(day)}" for day in range(365)],
    "signs": ["Balance is -500", "Balance is 500", "Warn if total > 100", "Warn if total < 100"],
    "digits": ["Release 2.1.3", "Release 2.3.1", "Take 0.125 mg", "Take 125 mg", "It costs $40", "It costs €40"],
    "codes": [f"Your replacement part {code} has left our warehouse" for code in ("AB12", "AB21", "BA12", "AB-13")],
    "names": [
        f"{name} asked for the invoice to be sent again" for name in ("Anna", "Hanna", "Tom", "John", "Qwelmorth")
    ],
    "past the cut": [SHARED + "The vote passed.", SHARED + "Nobody came."],
}


@pytest.mark.parametrize("kind", FACTS)
def test_no_distinct_fact_is_dropped(bundled, kind):
    texts = FACTS[kind]
    groups = dedupe([*texts, texts[-1].lower()], scorer=bundled)
    assert [group[:2] for group in groups] == [(len(texts) - 1, [len(texts)])]


def test_another_name_is_another_fact_whatever_the_score():
    scorer = tiny.scorer("multilingual")
    texts = [f"the new red kettle is ready {name}" for name in ("Amara", "Bruno", "Dmitri", "Amara")]
    assert [group[:2] for group in dedupe(texts, 0, scorer=scorer)] == [(0, [3])]
    assert [group[:2] for group in dedupe(texts, 0, scorer=scorer, topics=True)] == [(0, [1, 2, 3])]
    stored = Index.build(texts[:1], scorer=scorer)
    assert [group.duplicates for group in dedupe(texts[1:], 0, against=stored)] == [[2]]


def test_topics_groups_across_facts(bundled):
    texts = [f"The parcel that you ordered last week has left our warehouse in van {n}" for n in (17, 52, 88)]
    assert dedupe(texts, 2.5, scorer=bundled) == []
    assert [group[:2] for group in dedupe(texts, 2.5, scorer=bundled, topics=True)] == [(0, [1, 2])]


def test_a_template_is_partitioned_and_not_searched(bundled, scored_pairs):
    texts = [f"Order {number} has shipped" for number in range(100_000, 105_000)] + ["Order 100007 has been shipped"]
    assert [group[:2] for group in dedupe(texts, 4, scorer=bundled)] == [(7, [5000])] and sum(scored_pairs) < 10


def test_any_order_gives_the_same_groups_in_any_order(bundled):
    words = "piano river doctor bread winter engine garden letter tiger market candle bridge forest hammer".split()
    texts = [" ".join(words[start : start + 8]) for start in range(7)] + QUESTIONS

    def answers(**options):
        for seed in range(6):
            rows = random.Random(seed).sample(texts, len(texts))
            groups = dedupe(rows, 3, scorer=bundled, topics=True, **options)
            yield frozenset((rows[keep], frozenset(rows[i] for i in others)) for keep, others, _ in groups)

    (only,) = set(answers(any_order=True))
    assert len(only) >= 3 and len(set(answers())) > 1


HIGH, MIDDLE, LOW = (1 + SURE) / 2, (SURE + LIKELY) / 2, LIKELY / 2
WORDS = "piano river doctor bread winter engine garden".split()


@pytest.fixture
def judged(monkeypatch):
    """Sets `same` for pairs of `WORDS`, and which pairs differ in a name, whatever the weights would say."""

    def set_to(table, other_names=()):
        def pairs(items, firsts, seconds):
            words = [WORDS[np.argmax(vectors @ vector)] for vector in items.vectors]
            return [tuple(sorted((words[a], words[b]), key=WORDS.index)) for a, b in zip(firsts, seconds, strict=True)]

        def compare(*given):
            same = np.array([table.get(pair, 0) for pair in pairs(*given)], dtype=np.float32)
            return 4 + same, same

        def same_facts(*given, names):
            return np.array([pair not in other_names for pair in pairs(*given)], dtype=bool)

        vectors = Scorer.from_pretrained().encode(WORDS)
        monkeypatch.setattr(collection.Collection, "compare", compare)
        monkeypatch.setattr(collection.Collection, "same_facts", same_facts)

    return set_to


def written(same):
    return str(round(float(np.float32(same)), 3))


def links(repeats):
    return [(each.row, getattr(each.match, "text", each.match)) for each in repeats]


def test_a_row_is_dropped_marked_or_distinct(judged):
    table = {("piano", "river"): HIGH, ("piano", "doctor"): MIDDLE, ("piano", "bread"): LOW, ("piano", "winter"): HIGH}
    judged(table | {("river", "engine"): HIGH}, other_names=[("piano", "winter")])
    found = dedupe([*WORDS, "doctor"])
    assert [group[:2] for group in found] == [(0, [1]), (2, [7])] and found.kept == [0, 2, 3, 4, 5, 6]
    assert links(found.dropped) == [(1, 0), (7, 2)] and links(found.likely) == [(2, 0), (4, 0)]
    assert found.likely[0].same == pytest.approx(MIDDLE) and LIKELY <= round(found.likely[1].same, 3) < SURE
    assert [group[:2] for group in found.at(LIKELY)] == [(0, [1, 2, 4, 7])]
    assert dedupe(WORDS, min_same=1) == [] and dedupe(WORDS, 4.0).likely == []
    assert pickle.loads(pickle.dumps(found)).likely == found.likely


@given(st.dictionaries(st.sampled_from(list(combinations(WORDS, 2))), st.floats(0, 1, width=32)), st.floats(0, 1))
def test_any_verdicts_give_what_comparing_every_pair_would(judged, table, share):
    judged(table)
    dropped, likely, kept = [], {}, []
    for row, word in enumerate(WORDS):
        best = max((np.float32(table.get((WORDS[earlier], word), 0)) for earlier in kept), default=0)
        (dropped if best >= SURE else kept).append(row)
        likely |= {row: best} if LIKELY <= best < SURE else {}
    found = dedupe(WORDS)
    assert [each.row for each in found.dropped] == dropped and {each.row: each.same for each in found.likely} == likely
    assert [each.row for each in dedupe(WORDS, min_same=LIKELY).dropped] == sorted([*dropped, *likely])
    line = min(LIKELY + share * (SURE - LIKELY), SURE)
    asked, fresh = found.at(line), dedupe(WORDS, min_same=line)
    assert (asked, asked.dropped, asked.likely) == (fresh, fresh.dropped, fresh.likely)


def test_a_result_refuses_a_line_that_it_cannot_answer_for(judged):
    judged({("piano", "river"): LOW * 1.5})
    for options, line in (({}, HIGH), ({}, LOW), ({"min_same": HIGH}, SURE), ({"min_score": 4}, SURE)):
        with pytest.raises(StsError, match="call dedupe again"):
            dedupe(WORDS, **options).at(line)
    wide = dedupe(WORDS, min_same=LOW)
    assert links(wide.dropped) == [(1, 0)] and wide.at(SURE).likely == wide.at(SURE) == []
    for options in ({"min_same": 2}, {"min_same": SURE, "min_score": 4}, {"min_same": SURE, "topics": True}):
        with pytest.raises(StsError, match="minimum `same`"):
            dedupe(WORDS, **options)


def test_stored_rows_come_before_all_others(judged):
    stored = Index.build(["piano"])
    table = {("piano", "river"): HIGH, ("piano", "doctor"): MIDDLE, ("piano", "bread"): MIDDLE}
    judged(table | {("doctor", "bread"): HIGH})
    found = dedupe(["river", "doctor", "bread", "winter"], against=stored)
    assert links(found.dropped) == [(0, "piano"), (2, 1)] and links(found.likely) == [(1, "piano")]
    assert [(keep.text, others) for keep, others, _ in found.at(LIKELY)] == [("piano", [0, 1, 2])]
    (likely,) = dedupe(Index.build(["piano", "doctor"])).likely
    assert (likely.row.text, likely.match.text) == ("doctor", "piano")


def test_the_command_gives_three_counts_and_a_way_to_drop_the_likely(cli, judged, tmp_path):
    judged({("piano", "river"): HIGH, ("doctor", "bread"): MIDDLE})
    command = ("dedupe", "--input", tiny.write(tmp_path / "in.csv", [("id", "text"), *enumerate(WORDS[:4])], ","))
    _, out, err = cli(*command)
    assert [
        (row["keep"], row["likely"], row["match_row"], row["same"]) for row in csv.DictReader(io.StringIO(out))
    ] == [
        ("yes", "no", "", ""),
        ("no", "no", "2", written(HIGH)),
        ("yes", "no", "", ""),
        ("yes", "yes", "4", written(MIDDLE)),
    ]
    assert "4 texts: 1 duplicates in 1 groups, 1 likely repeats kept, 2 distinct" in err
    advice = err[err.index("--min-same") :].split()[:2]
    assert cli(*command, *advice, "--kept-only")[1].split() == ["id,text", "0,piano", "2,doctor"]
    listed = json.loads(cli(*command, "--json")[1])
    assert [[each["keep"]["row"], len(each["duplicates"]), len(each["likely"])] for each in listed] == [
        [2, 1, 0],
        [4, 0, 1],
    ]


def test_a_long_job_shows_progress(bundled, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(grouping, "_FIRST_BLOCK", 2)
    dedupe(QUESTIONS, scorer=bundled)
    out, err = capsys.readouterr()
    assert out == "" and "matching: 100%" in err


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_forked_child_repeats_its_parents_jobs(bundled, monkeypatch):
    monkeypatch.setattr(grouping, "_REACH", 200)
    monkeypatch.setattr(neighbours, "REACH", 200)
    monkeypatch.setattr(neighbours, "_WORTH_CELLS", 1)
    texts = [row[0] for row in tiny.labelled(1000, 0)] + QUESTIONS

    def work():
        return [group[:2] for group in dedupe(texts, scorer=bundled)], search(texts[-40:], texts, 1, scorer=bundled)

    context, expected = multiprocessing.get_context("fork"), work()
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(work()), daemon=True)
    child.start()
    try:
        assert ours.poll(120) and ours.recv() == expected
    finally:
        child.kill()
        child.join()


def test_by_same_the_search_stops_behind_distinct_rows_and_by_the_score_it_goes_on(bundled, monkeypatch):
    texts = [f"The {word} is here" for word in tiny.WORDS if word.isalpha()][:20]
    vectors = bundled.encode(texts)
    farthest = int((vectors @ vectors[0]).argmin())

    def compare(items, firsts, seconds):
        repeats = (firsts == 0) & (seconds == items.item_of[farthest])
        return np.where(repeats, 5, 3.5).astype(np.float32), repeats.astype(np.float32)

    monkeypatch.setattr(collection.Collection, "compare", compare)
    monkeypatch.setattr(grouping, "_SPELT", 0)
    assert dedupe(texts, scorer=bundled) == []
    assert [group[:2] for group in dedupe(texts, topics=True, scorer=bundled)] == [(0, [farthest])]
