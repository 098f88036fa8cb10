import json
import random

import numpy as np
import pytest

from modeling_stscnngru import Scorer

from ..support.processes import ROOT

PAIRS = [
    ("The old farmer is feeding his goats", "A farmer gives food to the goats"),
    ("My train to Vienna leaves at noon", "Mi tren a Viena sale al mediodía"),
    ("She did not sign the contract", "She signed the contract on Friday"),
    ("Two children are building a sandcastle", "Kinder bauen eine Burg aus Sand"),
    ("The printer on the third floor is broken", "Our printer is out of order"),
]


def test_words_are_matched_across_languages(bundled):
    result = bundled.explain("The red cat, ᚠᚢᚦ, sleeps", "Un gato duerme")
    assert {("cat", "gato"), ("sleeps", "duerme")} <= {match[:2] for match in result.matches}
    assert "red" in result.words("unmatched") and result.words("unknown") == ["ᚠᚢᚦ"]
    assert result.score == pytest.approx(np.dot(result.probabilities, range(6)), abs=1e-5)
    assert result.same == pytest.approx(bundled.score_details([("The red cat, ᚠᚢᚦ, sleeps", "Un gato duerme")]).same[0])
    assert result.interval[0] < result.score < result.interval[1]


def test_words_keep_their_spelling(bundled):
    result = bundled.explain("İstanbul'da $3.50 (فَتَحَ) isn't", "我喜欢猫")
    assert [word.text for word in result.first] == ["İstanbul", "da", "$", "3.50", "فَتَحَ", "isn't"]
    assert [word.text for word in result.second] == ["我", "喜欢", "猫"]


def test_a_match_says_whether_it_is_by_meaning_or_by_spelling(bundled):
    result = bundled.explain("The cat of Qwelmorth in სახლი, 15", "El gato de Qwelmorthe en სახლი, 50")
    found = {word.text: word.matched_by for word in result.first}
    assert (found["cat"], found["სახლი"], found["15"]) == ("meaning", "spelling", None) and found["Qwelmorth"]


def test_a_folder_of_format_1_explains_itself():
    result = Scorer.from_pretrained(ROOT / "tests/saved/format-1/multilingual").explain("(The dogs) ᚠ", "a dog")
    assert [word.text for word in result.first] == ["The", "dogs", "ᚠ"] and result.words("unknown") == ["ᚠ"]


def test_the_top_word_moves_the_score_most(bundled):
    rng, top, chance = random.Random(0), [], []
    for a, b in PAIRS:
        result = bundled.explain(a, b)
        moves = result.score - bundled.score([(a[: word.start] + a[word.end :], b) for word in result.first])
        np.testing.assert_allclose(moves, [word.effect for word in result.first], atol=1e-4)
        top.append(abs(moves[np.argmax([abs(word.effect) for word in result.first])]))
        chance.append(abs(rng.choice(moves)))
    assert np.mean(top) > 1.5 * np.mean(chance)


def test_cut_and_empty_texts(any_preset):
    result = any_preset.explain("tea " * 300 + "dog", "")
    cut = (["empty"], []) if any_preset.config.preset == "multilingual" else (["empty", "cut"], ["dog"])
    assert (result.flags, result.words("cut")[-1:], result.score, result.second) == (*cut, 0, [])


def test_the_command_and_its_heat_map(cli, tmp_path):
    code, out, _ = cli("explain", "A <script>cat</script>", "قطة", "--heatmap", tmp_path / "map.html")
    page = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert code == 0 and "same meaning" in out and "<bdi>قطة</bdi>" in page and "<script" not in page
    assert "stand in for" in out and "stand in for" in page
    assert json.loads(cli("explain", "cat", "gato", "--json")[1])["matches"][0][:2] == ["cat", "gato"]
