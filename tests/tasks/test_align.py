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

from benchmarks.align import damaged, f1, links_of, translations
from modeling_stscnngru import align
from modeling_stscnngru.tasks.align import path as pairing
from modeling_stscnngru.tasks.align.band import SHAPES, Band

STORY = [Path(__file__).parents[2] / f"docs/examples/story.{language}.txt" for language in ("en", "de")]
LINKS = [([1], [1]), ([2, 3], [2]), ([4], []), ([5], [3, 4])]


def links(pairs):
    return [(pair.left, pair.right) for pair in pairs]


def test_running_text_is_split_and_paired(cli):
    status, out, err = cli("align", *STORY, "--json")
    pairs = json.loads(out)
    assert (status, [(pair["left"], pair["right"]) for pair in pairs]) == (0, LINKS)
    assert pairs[1]["source"] == "Every morning he drank coffee. Then he read the newspaper."
    assert [pair["outcome"] for pair in pairs][::2] == ["sure", "no partner"]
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
    (tmp_path / "code.md").write_text("```\nmake\n```\n")
    assert "code.md: the file has no text" in refused("align", STORY[0], tmp_path / "code.md")
    assert "plain text" in refused("align", STORY[0], "book.pdf")
    assert "must end in" in refused("align", *STORY, "--output", tmp_path / "out.doc")


def test_a_language_settles_ordinals(bundled):
    pairs = align(
        "It was Peter's 30th birthday.", "Es war Peters 30. Geburtstag.", languages=("en", "de"), scorer=bundled
    )
    assert links(pairs) == [([1], [1])]


def test_one_sentence_becomes_three(bundled):
    one = "It was raining, the children stayed at home, and their father cooked soup. The dog slept."
    three = "Es regnete. Die Kinder blieben zu Hause. Ihr Vater kochte Suppe. Der Hund schlief."
    assert links(align(one, three, scorer=bundled)) == [([1], [1, 2, 3]), ([2], [4])]
    assert links(align(three, one, scorer=bundled)) == [([1, 2, 3], [1]), ([4], [2])]


def test_headings_pair_by_their_place_and_only_sure_pairs_are_exported(cli, tmp_path):
    left, right, output = tmp_path / "a.md", tmp_path / "b.html", tmp_path / "out.tmx"
    left.write_text(
        "# Tea\n\nThe water is **hot**.\n\n## Odds and ends\n\nThe dog sleeps.\n\n## Music\n\nI play the piano."
    )
    right.write_text(
        "<h1>Tee</h1><p>Das Wasser ist heiß.<h2>Haustiere</h2><p>Der Hund schläft.<h2>Musik</h2>Ich spiele Klavier.",
        encoding="utf-8",
    )
    rows = list(csv.DictReader(io.StringIO(cli("align", left, right)[1])))
    assert [(row["left_sentences"], row["right_sentences"]) for row in rows] == [(n, n) for n in "123456"]
    assert [row["outcome"] for row in rows[1:4]] == ["sure", "doubtful", "sure"]
    assert "doubtful pairs are left out" in cli("align", left, right, "--output", output)[2]
    sources = [seg.text for seg in ElementTree.parse(output).iter("seg")][::2]
    assert sources == [row["source"] for row in rows if row["outcome"] == "sure"] and "The water is hot." in sources


def test_a_pair_with_an_equal_rival_is_doubtful(bundled):
    pairs = align(["Tea is hot.", "Dogs bark.", "Dogs bark."], ["Tea is hot.", "Dogs bark."], scorer=bundled)
    assert [pair.source for pair in pairs.sure] == ["Tea is hot."] and len(pairs.doubtful) == 1


def test_unreadable_text_is_paired_by_length_and_never_sure(bundled, caplog):
    english = ["Go.", "The old man lived in a small house by the sea for many years.", "It often snowed there."]
    runes = ["ᚠᚢᚦ.", "ᚨᚱᚲᚷ ᚹᚺᚾ ᛁᛃᛇᛈᛉ ᛊᛏᛒᛖ ᛗᛚᛜ ᛞᛟᚠᚢᚦ ᚨᚱᚲᚷ ᚹᚺᚾ ᛁᛃᛇᛈᛉ ᛊᛏᛒᛖ ᛗᛚᛜ ᛞᛟᚠᚢ.", "ᚨᚱ ᚲᚷᚹᚺᚾ ᛁᛃᛇᛈᛉ ᛊᛏᛒᛖᛗ."]
    pairs = align(english, runes, scorer=bundled)
    assert links(pairs.doubtful) == [([n], [n]) for n in (1, 2, 3)] and "meaning was not compared" in caplog.text


def test_two_versions_of_a_long_text(bundled, real_data):
    old = [english for english, _ in translations(real_data, "de")][:80]
    new = [*old[:70], "Penguins cannot fly.", *old[70:75], *old[76:]]
    pairs = align(old, new, scorer=bundled)
    assert [link for link in links(pairs) if not all(link)] == [([], [71]), ([76], [])]
    assert 4.5 < pairs.score < align(old, old, scorer=bundled).score


@pytest.mark.parametrize("language", ["fr", "zh"])
def test_merged_and_dropped_sentences(bundled, real_data, language):
    documents = damaged(translations(real_data, language)[:250], "test")
    pairs = align(documents.left, documents.right, scorer=bundled)
    sure = links_of(pairs.sure)
    assert f1(links_of(pairs), documents.gold) > 0.9
    assert len(sure & documents.gold) > max(0.97 * len(sure), 0.6 * len(documents.gold))


def test_long_omissions_and_unrelated_documents(bundled, real_data):
    english, french = map(list, zip(*translations(real_data, "fr"), strict=True))
    pairs = align(english[:300], french[150:], scorer=bundled)
    found = {(pair.left[0], pair.right[0]) for pair in pairs if pair.left and pair.right}
    assert len(found & {(150 + n, n) for n in range(1, 151)}) > 140 and len(found) < 160
    unrelated = align(english[:60], french[-60:], scorer=bundled)
    assert unrelated.score < 0.7 and not unrelated.sure


@given(st.lists(st.lists(st.sampled_from(["A dog.", "Ein Hund.", "Cold tea", "", "?", "ᚠᚢᚦ"])), min_size=2, max_size=2))
def test_every_sentence_comes_out_once_and_in_order(bundled, documents):
    pairs = align(*documents, scorer=bundled)
    for side, document in enumerate(documents):
        assert [n for pair in pairs for n in pair[side]] == [n for n, text in enumerate(document, 1) if text]


def test_a_repetitive_document_matches_itself(bundled):
    song = ["Row your boat.", "Life is a dream."] * 20
    assert links(align(song, song, scorer=bundled)) == [([n], [n]) for n in range(1, 41)]


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 99))
def test_the_path_is_the_best_of_all_and_the_leads_are_over_the_next_best(n, m, seed):
    gains = np.random.default_rng(seed).normal(size=(len(SHAPES), n + 1, m + 1))
    gain = {
        (i, j, a, b): gains[k, i, j]
        for k, (a, b) in enumerate(SHAPES)
        for i in range(a, n + 1)
        for j in range(b, m + 1)
    }

    @cache
    def best(start, i, j):
        if i == start[0] or j == start[1]:
            return 0
        paired = [
            best(start, i - a, j - b) + gain[i, j, a, b] for a, b in SHAPES if i - a >= start[0] and j - b >= start[1]
        ]
        return max(best(start, i - 1, j), best(start, i, j - 1), *paired)

    def through(i, j, a, b):
        return best((0, 0), i - a, j - b) + gain[i, j, a, b] + best((i, j), n, m)

    def overlap(x, y):
        return x != y and any(x[side] - x[side + 2] < y[side] and y[side] - y[side + 2] < x[side] for side in (0, 1))

    band = Band(np.empty((0, 2), dtype=int), n, m, 14)
    cells = np.array(
        [[gain.get((i, j, *shape), -np.inf) for i, j in zip(band.rows, band.columns, strict=True)] for shape in SHAPES]
    )
    path = band.best_path(cells)
    pairs, total = list(map(tuple, path.tolist())), best((0, 0), n, m)
    assert sum(gain[pair] for pair in pairs) == pytest.approx(total)
    leads = [min([gain[pair], *(total - through(*other) for other in gain if overlap(pair, other))]) for pair in pairs]
    assert band.leads(cells, path).tolist() == pytest.approx(leads)


def test_work_grows_with_the_length(monkeypatch):
    """Counted in cosines, on documents of which the second lacks a third."""
    compared, cosines = [], pairing._cosines
    monkeypatch.setattr(pairing, "_cosines", lambda *args: compared.append(len(args[2])) or cosines(*args))

    def side(vectors):
        none = np.zeros(len(vectors), dtype=bool)
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return pairing.Document(unit, np.full(len(vectors), 50), none, none, none)

    def work(n):
        compared.clear()
        vectors, kept = np.random.default_rng(0).normal(size=(n, 48)), np.r_[: n // 3, 2 * n // 3 : n]
        path = pairing.best_pairing(side(vectors), side(vectors[kept])).path
        assert path[:, 0].tolist() == (kept + 1).tolist()
        return sum(compared)

    assert work(6000) < 5 * work(1500)
