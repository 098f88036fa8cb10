import csv
import io

import numpy as np
import pytest

from modeling_stscnngru import Index, StsError, search
from modeling_stscnngru.retrieval import hits
from modeling_stscnngru.retrieval.ranker import Ranker

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401
from .test_dedupe import QUESTIONS


def test_search_agrees_with_scoring_everything(bundled):
    texts, queries = (
        [row[0] for row in tiny.labelled(300, 0)] + QUESTIONS,
        ["I forgot my password", "火车站在哪里", ""],
    )
    found = search(queries, texts, k=2, scorer=bundled)
    for query, each in zip(queries[:2], found, strict=False):
        everything = bundled.score([(query, text) for text in texts])
        assert [hit.score for hit in each] == pytest.approx(np.sort(everything)[::-1][:2], abs=1e-4)
        assert all(
            texts[hit.position] == hit.text and hit.score == pytest.approx(everything[hit.position], abs=1e-4)
            for hit in each
        )
    assert found[2] == [] and search(["tea"], [], scorer=bundled) == [[]]


INTENTS = [
    ("I forgot my password", "account"),
    ("How do I change my password?", ""),
    ("Reset my password", "account"),
    ("Where is my parcel?", "delivery"),
    ("My parcel has not arrived", "delivery"),
]


@pytest.fixture(scope="module")
def everything(bundled):
    texts = [row[0] for row in tiny.labelled(300, 0)] + ["", *QUESTIONS, *QUESTIONS]
    queries = [texts[3], "I forgot my password", "a dog", texts[3]]
    return texts, queries, bundled.score([(query, text) for query in queries for text in texts]).reshape(4, -1)


@pytest.mark.parametrize("indexed", [False, True])
def test_an_exact_search_gives_every_hit(bundled, everything, monkeypatch, indexed):
    texts, queries, scores = everything
    monkeypatch.setattr(hits, "_ROWS_AT_ONCE", 50)
    monkeypatch.setattr(hits, "_PAIRS_AT_ONCE", 100)
    collection = Index.build(texts, scorer=bundled) if indexed else texts
    for k, least in ((7, None), (None, 1.5)):
        found = search(queries, collection, k, min_score=least, exact=True, scorer=bundled)
        for each, row in zip(found, scores, strict=True):
            wanted = np.sort(row[row >= (least or 0)])[::-1][:k]
            assert [hit.score for hit in each] == pytest.approx(wanted, abs=1e-3)


def test_farther_waves_find_what_the_nearest_candidates_lack(bundled, everything, monkeypatch):
    texts, queries, scores = everything
    for name, value in {"_FIRST_WAVE": 8, "_ENTRIES_A_CANDIDATE": 1, "_MARGIN": 9, "_PAIRS_AT_ONCE": 1}.items():
        monkeypatch.setattr(hits, name, value)
    entries = Ranker.entries
    monkeypatch.setattr(Ranker, "entries", lambda *given: entries(*given).take(slice(3, None, 2)))
    for each, row in zip(search(queries, texts, 3, scorer=bundled), scores, strict=True):
        assert [hit.score for hit in each] == pytest.approx(np.sort(row)[::-1][:3], abs=1e-3)
        assert len({hit.position for hit in each}) == 3


def test_too_many_hits_are_refused(bundled, everything, monkeypatch):
    texts, queries, _ = everything
    monkeypatch.setattr(hits, "MOST_HITS", 400)
    for options in ({"k": 101}, {"exact": True, "min_score": 0}):
        with pytest.raises(StsError, match="limit of 400 hits"):
            search(queries, texts, scorer=bundled, **options)
    assert [len(each) for each in search(queries * 2, texts, 100, scorer=bundled)] == [100] * 8


def test_an_index_of_several_columns_keeps_each(cli, tmp_path):
    path = tiny.write(tmp_path / "t.csv", [("a", "b"), ("Tea", "green leaves"), ("Tea", "black leaves")], ",")
    assert cli("index", "build", "--index", tmp_path / "x", "--input", path, "--column", "a", "--column", "b")[0] == 0
    (row,) = csv.DictReader(io.StringIO(cli("search", "black tea", "--index", tmp_path / "x", "-k", 1, "--exact")[1]))
    assert (row["a"], row["b"]) == ("Tea", "black leaves")


def test_the_label_and_dedupe_options(cli, refused, tmp_path):
    path = tiny.write(tmp_path / "faq.csv", [("text", "Team"), *INTENTS, ("where is my parcel", "x")], ",")
    asked = tiny.write(tmp_path / "new.csv", [("ticket", "text"), ("07", "I lost my password"), ("08", "Lava")], ",")
    out = cli("search", "--queries", asked, "--input", path, "--label-column", "team")[1]
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [(row["ticket"], row["label"]) for row in rows] == [("07", "account"), ("08", "")]
    assert "'Team'" in refused("search", "Hi", "--input", path, "--label-column", "kind")
    out = cli("dedupe", "--input", path, "--kept-only", "--min-score", 5, "--any-order", "--topics")[1]
    assert out.splitlines() == path.read_text().splitlines()[:-1]
