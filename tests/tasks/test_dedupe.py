import csv
import io
import json
import multiprocessing
import random
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pytest

from modeling_stscnngru import Index, StsError, dedupe, progress, search
from modeling_stscnngru.retrieval import neighbours
from modeling_stscnngru.scoring import collection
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
    counts, real = [], collection.Collection.score
    monkeypatch.setattr(collection.Collection, "score", lambda self, a, b: counts.append(len(a)) or real(self, a, b))
    return counts


def test_groups_cross_languages(bundled):
    assert [(group.keep, group.duplicates) for group in dedupe(QUESTIONS, scorer=bundled)] == [(0, [2, 4]), (1, [5])]
    assert dedupe([], scorer=bundled) == dedupe(["", ""], scorer=bundled) == []


def test_search_agrees_with_scoring_everything(bundled):
    texts, queries = (
        [row[0] for row in tiny.labelled(300, 0)] + QUESTIONS,
        ["I forgot my password", "火车站在哪里", ""],
    )
    found = search(queries, texts, k=2, scorer=bundled)
    for query, hits in zip(queries[:2], found, strict=False):
        everything = bundled.score([(query, text) for text in texts])
        assert [hit.score for hit in hits] == pytest.approx(np.sort(everything)[::-1][:2], abs=1e-4)
        assert all(
            texts[hit.position] == hit.text and hit.score == pytest.approx(everything[hit.position], abs=1e-4)
            for hit in hits
        )
    assert found[2] == [] and search(["tea"], [], scorer=bundled) == [[]]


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
    assert bundled.score(pairwise(chain)).min() > 3 > bundled.score([(chain[0], chain[-1])])[0]
    groups = dedupe(chain, min_score=3, scorer=bundled, topics=True)
    assert len(groups) > 1
    for group in groups:
        assert bundled.score([(chain[group.keep], chain[i]) for i in group.duplicates]).min() >= 3


def test_the_commands(cli, tmp_path):
    path = tiny.write(
        tmp_path / "q.csv", [("id", "Question"), *((f"00{i}", text) for i, text in enumerate(QUESTIONS))], ","
    )
    rows = list(csv.DictReader(io.StringIO(cli("dedupe", "--input", path)[1])))
    assert [(row["id"], row["group"], row["keep"]) for row in rows[:4]] == [
        ("000", "1", "yes"),
        ("001", "2", "yes"),
        ("002", "1", "no"),
        ("003", "3", "yes"),
    ]
    assert json.loads(cli("dedupe", "--input", path, "--json")[1])[1]["duplicates"][0]["row"] == 7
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
    assert [group[:2] for group in dedupe(texts, scorer=bundled)] == [(7, [5000])] and sum(scored_pairs) < 10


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


INTENTS = [
    ("I forgot my password", "account"),
    ("How do I change my password?", ""),
    ("Reset my password", "account"),
    ("Where is my parcel?", "delivery"),
    ("My parcel has not arrived", "delivery"),
]


def test_neighbours_vote_on_a_label(bundled):
    texts, labels = zip(*INTENTS, strict=True)
    queries = ["How can I change my password?", "¿Dónde está mi paquete?", "Volcanoes erupt molten rock", ""]
    voted = search(queries, texts, labels=labels, scorer=bundled)
    assert [each.label for each in voted] == ["account", "delivery", None, None]
    assert voted[1].example == "Where is my parcel?" and voted[2] == (None, None, None)
    outvoted = search(["tea"], ["tea"] * 3, labels=[1, 0, 0], scorer=bundled)
    assert outvoted[0].label == 0
    with pytest.raises(StsError, match="one for each text"):
        search(queries, texts, labels=labels[1:], scorer=bundled)


def test_the_label_and_dedupe_options(cli, refused, tmp_path):
    path = tiny.write(tmp_path / "faq.csv", [("text", "Team"), *INTENTS, ("where is my parcel", "x")], ",")
    asked = tiny.write(tmp_path / "new.csv", [("ticket", "text"), ("07", "I lost my password"), ("08", "Lava")], ",")
    out = cli("search", "--queries", asked, "--input", path, "--label-column", "team")[1]
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [(row["ticket"], row["label"]) for row in rows] == [("07", "account"), ("08", "")]
    assert "'Team'" in refused("search", "Hi", "--input", path, "--label-column", "kind")
    out = cli("dedupe", "--input", path, "--kept-only", "--min-score", 5, "--any-order", "--topics")[1]
    assert out.splitlines() == path.read_text().splitlines()[:-1]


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
