import csv
import io
import json
from itertools import pairwise

import numpy as np
import pytest

from modeling_stscnngru import dedupe, search
from modeling_stscnngru.scoring import collection
from modeling_stscnngru.tasks import neighbours

from ..support import tiny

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


@pytest.mark.parametrize("exact_up_to", [0, 10_000])
def test_search_agrees_with_scoring_everything(bundled, monkeypatch, exact_up_to):
    monkeypatch.setattr(neighbours, "_EXACT_UP_TO", exact_up_to)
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
    (group,) = dedupe(texts, min_score=3.5, scorer=bundled)
    assert len(group.duplicates) == 999 and sum(scored_pairs) < 200 * len(texts)


def test_a_chain_merges_nothing_unrelated(bundled):
    words = "piano river doctor bread winter engine garden letter".split()
    words += "tiger market candle bridge cloud hammer island pepper".split()
    chain = [" ".join(words[start : start + 8]) for start in range(9)]
    assert bundled.score(pairwise(chain)).min() > 3 > bundled.score([(chain[0], chain[-1])])[0]
    groups = dedupe(chain, min_score=3, scorer=bundled)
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
