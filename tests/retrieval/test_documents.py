import csv
import io
import json
import math
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_stscnngru import Index, StsError, dedupe, search
from modeling_stscnngru.retrieval import index_encoding
from modeling_stscnngru.retrieval.terms import Terms

from ..support import tiny
from ..support.documents import article, lease
from ..support.loading import loaded_once  # noqa: F401
from .support import read, rewrite
from .test_damage import places, zeroed

MUSEUM = "The museum is closed on Monday because the roof must be repaired."
TRAIN = "The night train to Vienna leaves from the second platform."
SOUP = "Tomato soup tastes better with fresh basil and a little cream."
OPENING = article(0, 45)
DOCUMENTS = [f"{OPENING} {each} {article(1, 3)}" for each in (MUSEUM, TRAIN, SOUP)]
SHORT = sorted({row[0] for row in tiny.labelled(60, 0)})


def first_hits(queries, texts, scorer, **options):
    return [hits[0] for hits in search(queries, texts, 1, scorer=scorer, **options)]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("others", [[], SHORT], ids=["documents", "mostly short"])
def test_a_sentence_is_found_deep_in_a_document(bundled, others, exact, caplog):
    queries = ["Das Museum ist am Montag geschlossen, weil das Dach repariert werden muss.", TRAIN, SOUP]
    hits = first_hits(queries, [*DOCUMENTS, *others], bundled, exact=exact)
    assert [(hit.position, hit.passage) for hit in hits] == list(enumerate([MUSEUM, TRAIN, SOUP]))
    assert all(hit.text[hit.start : hit.end] == hit.passage and hit.start == len(OPENING) + 1 for hit in hits)
    expected = bundled.score([(query, hit.passage) for query, hit in zip(queries, hits, strict=True)])
    assert [hit.score for hit in hits] == pytest.approx(expected, abs=1e-3) and "cut" not in caplog.text


def test_a_long_query_gives_both_places(bundled):
    excerpt = f"{MUSEUM} {TRAIN}"
    query = f"{lease()} {excerpt}"
    for texts, passage in (([*SHORT, excerpt], excerpt), ([*DOCUMENTS[2:], f"{OPENING} {excerpt} {SOUP}"], excerpt)):
        (hit,) = first_hits([query], texts, bundled)
        assert (hit.position, hit.passage, query[hit.query_start : hit.query_end]) == (len(texts) - 1, passage, excerpt)


def test_a_report_of_the_same_matter_is_found_by_its_rare_words(bundled):
    texts = [f"{title}. {article(seed, 14)}" for seed, title in enumerate(["Kerberos login", "Zstd codec", "Quota"])]
    assert first_hits([f"Crash in the Zstd codec. {lease()}"], texts, bundled)[0].position == 1


def test_short_texts_are_found_as_without_the_long(bundled):
    queries = [SHORT[3], "a dog. And a cat that sleeps all day long. Tea is ready now", "", SHORT[3]]
    alone = search(queries, SHORT, 3, scorer=bundled)
    beside = search([*queries, lease()], [*SHORT, lease()], 4, scorer=bundled)
    for hits, more in zip(alone, beside, strict=False):
        short = [hit for hit in more if hit.position < len(SHORT)][:3]
        assert [hit.score for hit in short] == pytest.approx([hit.score for hit in hits], abs=1e-4)
        assert not any(hit.passage for hit in short)
    assert beside[-1][0].position == len(SHORT) and beside[-1][0].score > 4.8


def test_places_are_in_each_rows_own_text(bundled):
    short = f"{SOUP} {MUSEUM}"
    texts = [DOCUMENTS[0], "   " + DOCUMENTS[0].upper(), DOCUMENTS[0], short, f"  {short}", "", "?! " * 400]
    hits = search([MUSEUM, "", "... " * 300], texts, 9, scorer=bundled)
    assert sorted(hit.position for hit in hits[0]) == [0, 1, 2, 3, 4] and hits[1:] == [[], []]
    assert all(MUSEUM.upper() in hit.passage.upper() for hit in hits[0])
    assert search([lease()], [], scorer=bundled) == search([lease()], [""], scorer=bundled) == [[]]


def test_a_short_text_of_many_tokens_is_not_cut(bundled):
    texts = ["x y " * 135 + ending for ending in (TRAIN, SOUP[:55])]
    assert [hit.position for hit in first_hits([TRAIN, SOUP], texts, bundled)] == [0, 1]


@settings(max_examples=8)
@given(st.lists(st.sets(st.integers(0, 3), min_size=1) | st.integers(1, 3), min_size=1, max_size=4))
def test_passages_follow_changes(bundled, tmp_path_factory, steps):
    batches = [*([f"{article(0, 12)} {each}"] for each in (MUSEUM, TRAIN)), [f"{SOUP} Serve it hot."], SHORT[:24]]
    index, path = Index.build([], scorer=bundled), tmp_path_factory.mktemp("steps") / "x"
    for step in steps:
        if isinstance(step, set):
            index.add([text for batch in sorted(step) for text in batches[batch]])
        else:
            index.remove([row.id for row in index][::step])
        index.save(path)
        index = Index.open(path, scorer=bundled)
    assert index.verify() and index.info()["format"] == 1 + any(len(row.text) > 600 for row in index)
    for sentence, hits in zip((MUSEUM, TRAIN), search([MUSEUM, TRAIN], index, 9, min_score=4.5), strict=True):
        assert [(hit.id, hit.passage) for hit in hits] == [(row.id, sentence) for row in index if sentence in row.text]


@pytest.mark.parametrize("read_only", [False, True])
def test_an_index_of_format_1_finds_what_is_deep_in_it(bundled, tmp_path, caplog, read_only):
    Index.build(DOCUMENTS, scorer=bundled, passages=False).save(path := tmp_path / "x")
    rewrite(path)
    with Index.edit(path, scorer=bundled) as index:
        index.add([lease()])
    assert Index.open(path).info()["format"] == 1
    path.chmod(0o444 if read_only else 0o644)
    for _ in range(2):
        assert [(hit.id, hit.passage) for hit in first_hits([TRAIN], Index.open(path), bundled)] == [(2, TRAIN)]
    assert caplog.text.count("only the openings") == 1 + read_only
    assert Index.open(path).info()["format"] == 2 - read_only


def test_damage_to_passages_is_found(bundled, tmp_path):
    Index.build(DOCUMENTS[:1], scorer=bundled).save(path := tmp_path / "x")
    whole = path.read_bytes()
    for name, place in places(whole).items():
        if name.startswith(("passages", "terms")) and (content := zeroed(whole, place)) != whole:
            path.write_bytes(content)
            with pytest.raises(StsError, match="damaged"):
                search([MUSEUM], Index.open(path, scorer=bundled, in_memory=True))


def test_dedupe_against_an_index_reads_past_a_shared_opening(bundled):
    texts = [f"{OPENING} {lease()} {article(seed, 40)}" for seed in (1, 2)]
    groups = dedupe([f"By Ann Lee\n{texts[0]}", texts[1]], against=Index.build(texts[:1], scorer=bundled))
    assert [(group.keep.id, group.duplicates) for group in groups] == [(1, [0])]


def test_routing_reads_long_examples_and_queries_whole(bundled, tmp_path):
    labels = ["museum", "train", "soup"]
    Index.build(pd.DataFrame({"text": DOCUMENTS, "team": labels}), label_column="team", scorer=bundled).save(
        path := tmp_path / "x"
    )
    for texts, given_labels in ((DOCUMENTS, labels), (Index.open(path), "team"), ([MUSEUM, TRAIN, SOUP], labels)):
        assert [each.guess for each in search(DOCUMENTS, texts, labels=given_labels, scorer=bundled)] == labels
    assert read(path).documents is not None


def test_files_and_frames_get_the_place(bundled, cli, tmp_path):
    table = tiny.write(tmp_path / "t.csv", [("text",), *zip(DOCUMENTS, strict=True)], ",")
    asked = tiny.write(tmp_path / "q.csv", [("a", "b"), (TRAIN, "Thanks")], ",")
    options = ("--queries", asked, "--query-column", "a", "--query-column", "b", "-k", 1)
    assert cli("index", "build", "--index", tmp_path / "x", "--input", table)[0] == 0
    for source in (("--input", table), ("--index", tmp_path / "x")):
        (row,) = csv.DictReader(io.StringIO(cli("search", *source, *options)[1]))
        assert row["passage"] == row["text"][int(row["start"]) : int(row["end"])] == TRAIN and "Thanks" in row["query"]
        assert json.loads(cli("search", *source, *options, "--json")[1])[0]["hits"][0]["passage"] == TRAIN
    frame = search([TRAIN], pd.DataFrame({"text": [*DOCUMENTS, "Tea is ready"]}), 4, scorer=bundled)
    assert frame["start"].iloc[0] == len(OPENING) + 1 and frame["start"].isna().sum() == 1


def test_a_text_past_the_limit_is_refused_before_any_work(bundled, monkeypatch):
    monkeypatch.delattr(index_encoding, "read_openings")
    huge = ["tea", "t" * 1_000_001]
    for job in (
        lambda: search(huge, ["tea"], scorer=bundled),
        lambda: search(["tea"], huge, scorer=bundled),
        lambda: search(["tea"], huge, labels=["a", "b"], scorer=bundled),
        lambda: Index.build(huge, scorer=bundled),
    ):
        with pytest.raises(StsError, match="position 1 has 1,000,001 characters"):
            job()


@given(st.lists(st.lists(st.sampled_from(tiny.WORDS[5:15]), max_size=30).map(" ".join), min_size=2, max_size=5))
def test_terms_are_tf_idf(texts):
    query, *stored = texts
    holders = Counter(word for text in stored for word in set(text.split()))

    def vector(text):
        counts = Counter()
        for word in re.finditer(r"\S+", text):
            counts[word[0]] += 1 + 8 / (1 + (word.start() / 80) ** 2)
        rarity = [math.log((len(stored) + 1) / (holders[word] + 0.5)) for word in tiny.WORDS[5:15]]
        weights = np.log1p([counts[word] for word in tiny.WORDS[5:15]]) * rarity
        return weights / max(np.linalg.norm(weights), 1e-9)

    assert Terms.of(stored).cosines(query) == pytest.approx([vector(query) @ vector(t) for t in stored], abs=0.02)


def test_unspaced_texts_share_pairs_of_characters():
    assert Terms.of(["図書館は月曜", "曜は館書月図", "tea"]).cosines("図書館は月曜") == pytest.approx(
        [1, 0, 0], abs=1e-3
    )
