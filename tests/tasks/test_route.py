import csv
import io
import json
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_stscnngru import Index, Scorer, StsError, search
from modeling_stscnngru.retrieval import classifier
from modeling_stscnngru.retrieval.classifier import Classifier
from modeling_stscnngru.retrieval.word_means import WordMeans

from ..retrieval.support import read
from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401

SAVED = Path(__file__).parents[1] / "saved"
TEAMS = {
    "account": "I forgot my password|Reset my password|I cannot log in|Change my username|My account is locked",
    "delivery": "Where is my parcel?|My parcel has not arrived|Track my order|The delivery is late|When will it ship?",
    "billing": "I want a refund|I was charged twice|Send me an invoice|My card was declined|The bill is too high",
}
EXAMPLES = [(text, team) for team, texts in TEAMS.items() for text in texts.split("|")]
KNOWN = {
    "How can I change my password?": "account",
    "Ich habe mein Passwort vergessen": "account",
    "My package has not arrived yet": "delivery",
    "¿Dónde está mi paquete?": "delivery",
    "Can I get a refund?": "billing",
    "Je veux un remboursement": "billing",
}
UNKNOWN = ["Volcanoes erupt molten rock", "What is the weather like?", "Play some jazz", "Wo ist der Bahnhof?"]


@pytest.fixture
def examples(tmp_path):
    return tiny.write(tmp_path / "faq.csv", [("text", "Team"), *EXAMPLES, ("Play a song", ""), ("Hm", "#N/A")], ",")


def test_a_few_examples_route_known_questions_and_refuse_others(bundled):
    texts, labels = zip(*EXAMPLES, strict=True)
    *routed, empty = search([*KNOWN, *UNKNOWN, ""], texts, labels=labels, scorer=bundled)
    known, unknown = routed[: len(KNOWN)], routed[len(KNOWN) :]
    assert [each.guess for each in known] == list(KNOWN.values())
    assert sum(each.label is None for each in known) <= 1
    assert all(each.label is None and each.guess in TEAMS and each.confidence < 0.5 for each in unknown)
    assert empty == (None, None, None, 0, None)
    assert known[3].example == "Where is my parcel?"
    assert known[3].score == pytest.approx(bundled.score([(list(KNOWN)[3], known[3].example)])[0], abs=1e-3)


def test_a_minimum_that_is_given_decides(bundled):
    texts, labels = zip(*EXAMPLES, strict=True)

    def routed(**minimums):
        found = search([texts[0], UNKNOWN[0]], texts, labels=labels, scorer=bundled, **minimums)
        return [each.label is not None for each in found]

    assert routed(min_score=0) == routed(min_confidence=0) == [True, True]
    assert routed(min_score=4, min_confidence=0) == routed(min_score=0, min_confidence=0.5) == [True, False]
    assert search(["tea"], ["tea"] * 3, labels=[1, 0, 0], scorer=bundled)[0].guess == 0
    for options, cause in (
        ({"labels": labels[1:]}, "one for each text"),
        ({"labels": [None] * len(texts)}, "no example"),
        ({"labels": labels, "min_confidence": 2}, "from 0 to 1"),
        ({"labels": labels, "k": 1001}, "at most"),
        ({"min_confidence": 0.5}, "goes with labels"),
    ):
        with pytest.raises(StsError, match=cause):
            search(["tea"], texts, scorer=bundled, **options)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.text("ab 图", min_size=1, max_size=9), st.sampled_from("xyz")), min_size=1, max_size=12))
def test_the_fit_is_that_of_scikit_learns_kernel_ridge(bundled, rows):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.preprocessing import normalize

    texts, labels = map(list, zip(*rows, strict=True))
    distinct, item_of = np.unique(texts, return_inverse=True)
    vectors = normalize(np.random.default_rng(0).normal(size=(len(distinct), 16))).astype(np.float32)
    means = WordMeans(bundled, lambda chosen: [texts[row] for row in chosen])
    learnt = Classifier.learn(texts, labels, item_of, vectors.__getitem__)
    with patch.object(classifier, "_MANY_EXAMPLES", len(set(rows))):
        (guess,) = learnt.guesses(texts[:1], vectors[item_of[:1]], means)
    tfidf = TfidfVectorizer(analyzer=lambda text: next(classifier._terms([text])), norm=None)
    tfidf.fit([text for text, _ in set(rows)])
    kinds = classifier._KIND_WEIGHTS[np.array(sorted(tfidf.vocabulary_)) & 3]
    terms = normalize(tfidf.transform(texts).toarray() * kinds / tfidf.idf_**0.5)
    table = bundled.runner.weights["encoder.vectors.table"]
    words = normalize([normalize(table[np.append(0, bundled.runner.tokenize([text]).ids)]).sum(0) for text in texts])
    kernel = 0.8 * np.exp(4 * (vectors[item_of] @ vectors[item_of].T - 1)) + 0.5 * np.exp(3 * (words @ words.T - 1))
    kernel += guess.familiar * terms @ terms.T
    targets = np.equal.outer(labels, sorted(set(labels))).astype(float)
    fits = KernelRidge(alpha=0.2, kernel="precomputed").fit(kernel, targets).predict(kernel[:1])[0]
    assert guess.fit == pytest.approx(fits.max(), abs=0.02)


def test_an_index_keeps_its_classifier_through_changes(cli, refused, examples, bundled, tmp_path, monkeypatch):
    where = ("--index", tmp_path / "x")
    assert "'Team'" in refused("index", "build", *where, "--input", examples, "--label-column", "kind")
    assert cli("index", "build", *where, "--input", examples, "--label-column", "team")[0] == 0
    pets = tiny.write(tmp_path / "pets.csv", [("text", "team"), ("Can I bring my dog?", "pets")], ",")
    assert cli("index", "add", *where, "--input", pets)[0] == cli("index", "remove", *where, *range(1, 6))[0] == 0
    texts, labels = zip(*EXAMPLES[5:], ("Can I bring my dog?", "pets"), strict=True)
    queries = ["May I bring a dog?", *KNOWN, *UNKNOWN]
    expected = search(queries, texts, labels=labels, scorer=bundled)
    monkeypatch.delattr(Classifier, "learn")
    routed = json.loads(cli("search", *queries, *where, "--label-column", "team", "--json")[1])
    assert routed[0]["label"] == "pets" and [row["guess"] for row in routed] == [each.guess for each in expected]
    assert [row["confidence"] for row in routed] == pytest.approx([each.confidence for each in expected], abs=0.02)


def test_labels_of_a_column_that_is_not_kept_follow_changes_too(examples, bundled):
    index = Index.build(examples, scorer=bundled)
    assert search(["I forgot my password"], index, labels="team")[0].label == "account"
    index.remove(range(1, 6))
    assert search(["I forgot my password"], index, labels="team")[0].guess != "account"
    assert index.info()["format"] == 1


def test_saved_indexes_of_both_formats_route(tmp_path):
    frozen = Scorer.from_pretrained(SAVED / "format-1/multilingual")
    old = Index.open(SAVED / "index-1/shop.index", scorer=frozen)
    row = next(iter(old))
    assert search([row.text], old, labels="sku")[0].guess == row.id

    path = Path(shutil.copy(SAVED / "index-2/teams.index", tmp_path))
    index = Index.open(path, scorer=frozen)
    assert (index.info()["format"], index.verify()) == (2, True)
    assert [each.guess for each in search([row.text for row in index], index, labels="team")] == list("aabb")
    index.rebuild(frozen)
    assert index.snapshot(None)[0].classifier.keys.tolist() == read(path).classifier.keys.tolist()
    content = path.read_bytes()
    (broken := tmp_path / "broken").write_bytes(content.replace(read(path).classifier.keys[:1].tobytes(), bytes(8)))
    with pytest.raises(StsError, match="damaged"):
        Index.open(broken)


def test_the_commands_route_and_evaluate(cli, refused, examples, tmp_path):
    rows = [(EXAMPLES[0][0], "account"), (EXAMPLES[5][0], "delivery"), (EXAMPLES[6][0], "$billing"), (UNKNOWN[0], "")]
    asked = tiny.write(tmp_path / "new.csv", [("text", "team"), *rows], ",")
    given = ("--queries", asked, "--input", examples, "--label-column", "team")
    routed = list(csv.DictReader(io.StringIO(cli("search", *given)[1])))
    assert [row["label"] for row in routed] == ["account", "delivery", "delivery", ""] and routed[3]["guess"] in TEAMS
    report = json.loads(cli("evaluate", *given, "--json", "--plot", tmp_path / "plot.svg")[1])
    at = {row.pop("min_confidence"): list(row.values()) for row in report["thresholds"]}
    assert at[0] == [1, 0.5, 1, 0] and at[report["default"]] == pytest.approx([0.75, 1 / 3, 1, 0.5])
    confused = {"label": "$billing", "guess": "delivery", "question": EXAMPLES[6][0], "count": 1, "routed": 1}
    assert report["confused"] == [confused] and "Confused labels" in (tmp_path / "plot.svg").read_text()
    assert "Taken for" in cli("evaluate", *given)[1]
    assert "--label-column" in refused("evaluate", *given[:4])
    assert "no question has a label" in refused(
        "evaluate", *given[:4], "--label-column", "text", "--query-label-column", "team"
    )
