"""Aligning documents."""

import csv
import io
import json
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.align import damaged, f1, ours, translations
from modeling_stscnngru import align
from modeling_stscnngru.tasks.align import path as pairing

STORY = [Path(__file__).parents[2] / f"docs/examples/story.{language}.txt" for language in ("en", "de")]
LINKS = [([1], [1]), ([2, 3], [2]), ([4], []), ([5], [3, 4])]


def links(pairs):
    return [(pair.left, pair.right) for pair in pairs]


def test_running_text_is_split_and_paired(cli):
    status, out, err = cli("align", *STORY, "--json")
    pairs = json.loads(out)
    assert (status, [(pair["left"], pair["right"]) for pair in pairs]) == (0, LINKS)
    assert pairs[1]["source"] == "Every morning he drank coffee. Then he read the newspaper."
    assert pairs[0]["score"] > 3 and pairs[2]["score"] == 0 and "1 sentences only on the left" in err


def test_a_table_and_a_tmx(cli, tmp_path):
    rows = list(csv.DictReader(io.StringIO(cli("align", *STORY)[1])))
    assert [row["left_sentences"] for row in rows] == ["1", "2+3", "4", "5"]
    left, right, output = tmp_path / "a.txt", tmp_path / "b.txt", tmp_path / "out.tmx"
    left.write_bytes("\ufeffCats & <dogs>. They\x01 play.\r\n\r\nThe water is cold.\r\n".encode())
    right.write_text("Katzen & Hunde spielen.\nDas Wasser ist kalt.\n")
    assert cli("align", left, right, "--lines", "--languages", "en", "de", "--output", output)[:2] == (0, "")
    root = ElementTree.parse(output).getroot()
    assert [seg.text for seg in root.iter("seg")][:2] == ["Cats & <dogs>. They  play.", "Katzen & Hunde spielen."]
    assert [prop.text for prop in root.iterfind(".//prop[@type='x-left']")] == ["1", "3"]
    assert [value for tuv in root.iter("tuv") for value in tuv.attrib.values()] == ["en", "de"] * 2


def test_bad_input(refused, tmp_path):
    (tmp_path / "empty.txt").write_text("\n")
    assert "empty.txt: the file is empty" in refused("align", STORY[0], tmp_path / "empty.txt")
    assert "plain text" in refused("align", STORY[0], "book.pdf")
    assert "must end in" in refused("align", *STORY, "--output", tmp_path / "out.doc")


def test_a_language_brings_its_abbreviations(bundled):
    pairs = align("He came on 3 May.", "Er kam am 3. Mai.", languages=("en", "de-AT"), scorer=bundled)
    assert links(pairs) == [([1], [1])]


def test_two_versions_of_a_long_text(bundled, real_data):
    old = [english for english, _ in translations(real_data, "de")][:80]
    new = [*old[:70], "Penguins cannot fly.", *old[70:75], *old[76:]]
    pairs = align(old, new, scorer=bundled)
    assert [link for link in links(pairs) if not all(link)] == [([], [71]), ([76], [])]
    assert 4.5 < pairs.score < align(old, old, scorer=bundled).score


@pytest.mark.parametrize("language", ["fr", "zh"])
def test_merged_and_dropped_sentences(bundled, real_data, language):
    documents = damaged(translations(real_data, language)[:250], "test")
    assert f1(ours(bundled, documents), documents.gold) > 0.9


def test_long_omissions_and_unrelated_documents(bundled, real_data):
    english, french = map(list, zip(*translations(real_data, "fr"), strict=True))
    pairs = align(english[:300], french[150:], scorer=bundled)
    found = {(pair.left[0], pair.right[0]) for pair in pairs if pair.left and pair.right}
    assert len(found & {(150 + n, n) for n in range(1, 151)}) > 140 and len(found) < 160
    assert align(english[:60], french[-60:], scorer=bundled).score < 0.7


@given(st.lists(st.lists(st.sampled_from(["A dog.", "Ein Hund.", "Cold tea", "", "?", "ᚠᚢᚦ"])), min_size=2, max_size=2))
def test_every_sentence_comes_out_once_and_in_order(bundled, documents):
    pairs = align(*documents, scorer=bundled)
    for side, document in enumerate(documents):
        assert [n for pair in pairs for n in pair[side]] == [n for n, text in enumerate(document, 1) if text]


def test_a_repetitive_document_matches_itself(bundled):
    song = ["Row your boat.", "Life is a dream."] * 20
    assert links(align(song, song, scorer=bundled)) == [([n], [n]) for n in range(1, 41)]


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 99))
def test_the_path_is_the_best_of_all(n, m, seed):
    gains = np.random.default_rng(seed).normal(size=(3, n + 1, m + 1))
    gains[:, 0], gains[:, :, 0], gains[1, :, 1], gains[2, 1] = (-np.inf,) * 4
    shapes = pairing.SHAPES.tolist()

    @cache
    def best(i, j):
        paired = [best(i - a, j - b) + gains[k, i, j] for k, (a, b) in enumerate(shapes) if i >= a and j >= b]
        return max(best(i - 1, j), best(i, j - 1), *paired) if i and j else 0

    band = pairing._Band(np.empty((0, 2), dtype=int), n, m, 7)
    path = band.best_path(gains[:, band.rows, band.columns]).tolist()
    assert sum(gains[shapes.index([a, b]), i, j] for i, j, a, b in path) == pytest.approx(best(n, m))


def test_work_grows_with_the_length(monkeypatch):
    """Counted in cosines, on documents of which the second lacks a third."""
    compared, cosines = [], pairing._cosines
    monkeypatch.setattr(pairing, "_cosines", lambda *args: compared.append(len(args[2])) or cosines(*args))

    def side(vectors):
        spans = np.concatenate([vectors, vectors[:-1] + vectors[1:]])
        lengths = np.repeat([50, 100], [len(vectors), len(vectors) - 1])
        return pairing.Document(spans / np.linalg.norm(spans, axis=1, keepdims=True), lengths)

    def work(n):
        compared.clear()
        vectors, kept = np.random.default_rng(0).normal(size=(n, 48)), np.r_[: n // 3, 2 * n // 3 : n]
        path = pairing.best_pairing(side(vectors), side(vectors[kept]))
        assert path[:, 0].tolist() == (kept + 1).tolist()
        return sum(compared)

    assert work(6000) < 5 * work(1500)
