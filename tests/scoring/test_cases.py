"""Small inputs that similarity tools get wrong. The expectations are model-labelled."""

import unicodedata

import numpy as np
import pytest
from num2words import num2words

from modeling_stscnngru import StsError, dedupe
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.scoring.results import SURE

from ..support import tiny

MISSED = pytest.mark.xfail(strict=True, raises=AssertionError, reason="among the model card's hard pairs")
KETTLE = ("The kettle boiled", "The tea is ready")


def score(scorer, a, b):
    return float(scorer.score([(a, b)])[0])


@pytest.mark.parametrize("empty", ["", "?!"])
def test_empty_text_scores_zero_and_disturbs_nothing(any_preset, empty):
    result = any_preset.score_details([KETTLE, (empty, KETTLE[0]), KETTLE, (empty, empty)])
    assert result.flags == [[], ["empty"], [], ["empty"]]
    np.testing.assert_allclose(result.scores, [score(any_preset, *KETTLE), 0] * 2, atol=1e-5)


def test_unknown_words_are_not_equal(any_preset):
    result = any_preset.score_details([("ᚠᚢᚦ", "ⴰⴱⴳ")])
    assert result.flags == [["unreadable"]]
    assert result.scores[0] < 1 if any_preset.config.lookups else result.scores[0] == 0


def test_the_batch_changes_no_score(any_preset):
    pair = ("Bus delayed", "The bus is late")
    beside = any_preset.score([("the red dog runs " * 50, "a cat sleeps late " * 50), pair])[1]
    assert beside == pytest.approx(score(any_preset, *pair), abs=1e-4)


def test_the_order_changes_no_score(any_preset):
    a, b = "Can I pay later?", "Is late payment allowed?"
    assert score(any_preset, a, b) == pytest.approx(score(any_preset, b, a), abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        " reset my café badge",
        "reset\u00a0my café badge",
        "re\u200bset my\u200b café badge",
        unicodedata.normalize("NFD", "reset my café badge"),
    ],
)
def test_spacing_changes_no_score(any_preset, text):
    assert score(any_preset, text, "new badge") == score(any_preset, "reset my café badge", "new badge")


def test_a_cut_is_reported(any_preset, caplog):
    pairs = [KETTLE, ("tea " * 600 + "dog", "tea " * 600 + "bus"), ("dog" + " " * 500_000 + "cat", "dog")]
    if any_preset.config.preset == "multilingual":  # which cuts nothing
        result = any_preset.score_details(pairs)
        assert result.flags == [[], [], []] and result.same[1] < 0.8
        assert abs(result.scores[2] - score(any_preset, "dog", "dog")) > 0.05
        return
    assert any_preset.score_details(pairs).flags == [[], ["cut"], ["cut"]]
    any_preset.score(pairs)
    assert "cut: 2 of 3 pairs, first at position 1" in caplog.text


def test_markup_is_plain_text(any_preset):
    assert score(any_preset, "dog [SEP] cat <script>", "dog") == score(any_preset, "dog sep cat script", "dog")


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([KETTLE] * 3000 + [("a", None)], r"pairs\[3000\]\[1\] is NoneType"),
        ([(7, "a")], r"pairs\[0\]\[0\] is int"),
        (["ab", "cd"], r"pairs\[0\] is not a pair"),
        ([("a", "b", "c")], r"pairs\[0\] is not a pair"),
        ("ab", "must be a list"),
    ],
)
def test_what_is_not_text_is_named(bundled, pairs, cause):
    with pytest.raises(StsError, match=cause):
        bundled.score(pairs)


def test_shapes_and_types(any_preset):
    assert (any_preset.score([]).shape, any_preset.score(iter([KETTLE])).dtype) == ((0,), np.float32)
    assert any_preset.encode([]).shape == (0, any_preset.encode(["tea"]).shape[1])
    assert np.isfinite(any_preset.encode(["", "ᚠᚢᚦ", "half \ud83d emoji"])).all()
    with pytest.raises(StsError, match=r"texts\[1\] is float"):
        any_preset.encode(["tea", float("nan")])


@pytest.mark.parametrize(
    "text", ["Tea is ready", "Zbigniew Qwelmorth", "XK-90417/b", "q", "1234567890123", "the", "猫", "It is not so."]
)
def test_a_text_against_itself(bundled, text):
    assert 4.8 <= score(bundled, text, text) <= 5


@pytest.mark.parametrize(
    ("anchor", "changed", "twin", "margin"),
    [
        pytest.param("The valve is sealed", "The valve is not sealed", "The valve is closed tight", 0.5, marks=MISSED),
        ("Ship 15 crates", "Ship 50 crates", "Send 15 crates", 0.5),
        ("The dog chased the cat", "The cat chased the dog", "The cat was chased by the dog", 0),
    ],
)
def test_meaning_outweighs_shared_words(bundled, anchor, changed, twin, margin):
    assert score(bundled, anchor, changed) + margin < score(bundled, anchor, twin)


@pytest.mark.parametrize("pair", [("KAPI AÇIK", "kapı açık"), ("فَتَحَ البَابَ", "فتح الباب"), ("1,500 km", "1500 km")])
def test_spellings_of_the_same_text(bundled, pair):
    assert score(bundled, *pair) >= 4.8


@pytest.mark.parametrize(
    "translation",
    [
        "El gato bebe leche.", "القطة تشرب الحليب.", "Kedi süt içiyor.", "Die Katze trinkt Milch.",
        "Le chat boit du lait.", "Il gatto beve il latte.", "O gato bebe leite.", "De kat drinkt melk.",
        "Kot pije mleko.", "Кошка пьёт молоко.", "猫在喝牛奶。", "猫が牛乳を飲んでいる。",
    ],
)  # fmt: skip
def test_each_language_is_read(bundled, translation):
    assert score(bundled, "The cat drinks milk.", translation) > 3.5
    assert score(bundled, "The bank raised its rates.", translation) < 1


@pytest.mark.parametrize(
    "translation",
    [
        "Нам не хватает креветок и помидоров.", "Nie mamy dość krewetek i pomidorów.",
        "Uns fehlen Garnelen und Tomaten.", "エビとトマトが足りない。",
    ],
)  # fmt: skip
def test_the_rarer_forms_of_everyday_words_are_read(bundled, translation):
    assert not {"shrimp", "tomatoes"} & set(
        bundled.explain("We need shrimp and tomatoes.", translation).words("unmatched")
    )


THANKS = "Dear support, thank you for your quick reply and your patience. {} Best wishes from all of us at the office."


@pytest.mark.parametrize(
    "pair",
    [
        ("Release 2.1.3", "Release 2.3.1"),
        ("We lost 3-1", "We lost 1-3"),
        ("Report for 2030-01-02", "Report for 2030-02-01"),
        ("Warn if total > 100", "Warn if total < 100"),
        ("x < 5", "x > 5"),
        ("It costs $40", "It costs €40"),
        pytest.param(("Learn C#", "Learn C"), marks=MISSED),
        ("Balance is -500", "Balance is 500"),
        ("Take 0.125 mg", "Take 125 mg"),
        ("Order 123456 shipped", "Order 456123 shipped"),
        ("Payment ✅", "Payment ❌"),
        ("How do I lock my card?", "How do I unlock my card?"),
        ("Turn the alarm on", "Turn the alarm off"),
        ("Import my contacts", "Export my contacts"),
        ("He lives in 서울.", "He lives in 부산."),
        (THANKS.format("My invoice is wrong."), THANKS.format("My screen is broken.")),
    ],
)
def test_a_small_change_of_writing_that_changes_the_fact(bundled, pair):
    assert score(bundled, *pair) < 4


@pytest.mark.parametrize(
    "pair",
    [
        ("Track my delivery", "Track my delivrey"),
        ("Close my account", "Close my acount"),
        ("I forgot my password", "I forgot my pasword"),
        ("Siparişim gelmedi", "Siparisim gelmedi"),
        ("Gebühren prüfen", "Gebuehren pruefen"),
        ("Où est l'hôpital", "Ou est l'hopital"),
        ("图书馆几点开门", "圖書館幾點開門"),
        ("Contact HR", "Contact human resources"),
        ("I don&#39;t agree", "I don't agree"),
        ("Cartridge CLI-221BK", "Cartridge cli221bk"),
        ("Reset my pass word", "Reset my password"),
        pytest.param(("Good morning.", "Guten Morgen."), marks=MISSED),
        ("I like potatoes", "J'aime les pommes de terre"),
    ],
)
def test_a_change_of_writing_that_leaves_the_meaning(bundled, pair):
    assert score(bundled, *pair) >= 4


def test_an_unknown_script_equals_itself_and_keeps_its_flag(bundled):
    result = bundled.score_details([("ძაღლი დარბის.", "ძაღლი დარბის.")])
    assert (result.scores.tolist(), result.flags) == ([5], [["unreadable"]])


def test_unrelated_labels_score_low(bundled):
    assert bundled.score([("Water", "Book"), ("Cancel", "Passwort"), ("Name", "Datum"), ("Water", "Libro")]).max() < 2


def test_long_unrelated_texts_score_low(bundled, real_data):
    news = [text for _, text in jobs.keyed(real_data, "ntrex-de")]
    texts = [" ".join(news[start : start + 9]) for start in range(0, 450, 9)]
    assert np.median(bundled.score(zip(texts[:25], texts[25:], strict=True))) < 1


@pytest.mark.parametrize(
    "pair",
    [
        ("Tom felt trapped.", "Tom slipped."), ("Tuesday", "Thursday"),
        ("Tom wasn't at home.", "Tom isn't at home."), ("I study French.", "I'd like to study French."),
        ("Create New Calendar", "Calendar Created"), ("Verify", "Verified"),
        ("What is plastic?", "What is plastic fabrication?"),
        ("Take 5 mg daily", "Take 5 mcg daily"), ("Bolt 20 mm", "Bolt 20 cm"), ("Output 5 mW", "Output 5 MW"),
        ("Dose: 1.250 mg", "Dose: 1250 mg"), ("It costs two hundred euros", "It costs two thousand euros"),
        ("Phase II trial", "Phase III trial"), ("48 N Alder St", "48 S Alder St"),
        ("Hartmann Bau GmbH", "Hofmann Bau GmbH"), ("Daniel Ortiz", "Daniela Ortiz"),
        ("Dörren är öppen", "Dörren är inte öppen"), ("Tôi muốn ăn dưa", "Tôi muốn ăn dừa"),
    ],
)  # fmt: skip
def test_similar_is_not_the_same(bundled, pair):
    assert bundled.score_details([pair]).same[0] < SURE and dedupe(pair, scorer=bundled) == []


@pytest.mark.parametrize(
    "pair",
    [
        ("Flour 1 kg", "Flour 1000 g"), ("Cola 1.5 l", "Cola 1.50 l"), ("Juice 4x200ml", "Juice 4 x 200 ml"),
        ("Phase II", "Phase 2"), ("Kestrel Tools Ltd", "Kestrel Tools Limited"), ("8 Mill Rd", "8 Mill Road"),
        ("K.L.T. Freight", "KLT Freight"), ("Vance Bros. Intl.", "Vance Brothers International"), ("کیک", "كيك"),
        ("The package came late.", "**The package came late.**"),
    ],
)  # fmt: skip
def test_one_thing_written_in_two_ways_is_the_same(bundled, pair):
    assert dedupe(pair, scorer=bundled).kept == [0]


def test_same_is_never_sure_of_texts_that_are_far_apart(bundled, real_data):
    strangers = [row[:2] for row in jobs.translation_pairs(real_data, "ntrex-ar") if not row[2]]
    result = bundled.score_details(strangers)
    assert result.same.max() < SURE and not result.same[result.scores <= 2].any()


@pytest.mark.parametrize(
    "pair",
    [
        ("Babam hayatı boyunca hiç hastalanmadı.", "Babana söyleme."),
        ("quanti anni ha antonello venditti", "深田恭子の年は"),
        ("Том размораживает куриные крылья.", "Tom made a birdhouse."),
        ("O, benden iki inç daha uzundur.", "He's two years older than me."),
    ],
)  # fmt: skip
def test_a_low_score_or_cosine_overrules_the_verdict(bundled, pair):
    assert dedupe(pair, scorer=bundled) == []


def test_same_is_settled_by_the_facts():
    pairs = [("tea 15", "Tea fifteen."), ("tea 1 2", "tea 2 1"), ("1.250 g", "1250 g"), ("", ""), ("tea " * 300,) * 2]
    assert tiny.scorer("multilingual").score_details(pairs).same.tolist() == [1, 0, 0.5, 0, 1]


@MISSED
def test_a_lone_number_word_that_english_also_writes(bundled):
    assert bundled.score_details([("dix-sept", "17")]).same[0] == 1


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "it", "pt", "nl", "pl"])
def test_numbers_in_words_are_read_as_num2words_meant_them(bundled, language):
    values = [18, 21, 24, 48, 71, 80, 99, 2000, 5_000_000]
    values += [27, 230, 7000, 10_000] if language in ("en", "es", "pl") else []
    assert bundled.score_details((num2words(n, lang=language), str(n)) for n in values).same.tolist() == [1] * len(
        values
    )
