"""The bundled model in each of its languages, and in others. The sentences are model-written."""

import pytest

from modeling_stscnngru import StsError, dedupe
from modeling_stscnngru.languages import LANGUAGES
from modeling_stscnngru.scoring.results import SURE

from ..support import tiny
from .test_cases import MISSED

ENGLISH = "My brother has three dogs."
SENTENCES = {  # that sentence, its word for three, a word for eight, and its negation
    "ko": ("내 형은 개가 셋 있다.", "셋", "여덟", "내 형은 개가 셋 있지 않다."),
    "hi": ("मेरे भाई के पास तीन कुत्ते हैं।", "तीन", "आठ", "मेरे भाई के पास तीन कुत्ते नहीं हैं।"),
    "uk": ("Мій брат має три собаки.", "три", "п'ять", "Мій брат не має три собаки."),
    "vi": ("Anh trai tôi có ba con chó.", "ba", "tám", "Anh trai tôi không có ba con chó."),
    "id": ("Kakak saya punya tiga anjing.", "tiga", "delapan", "Kakak saya tidak punya tiga anjing."),
    "fa": ("برادر من سه سگ دارد.", "سه", "هشت", "برادر من سه سگ ندارد."),
    "sv": ("Min bror har tre hundar och är glad.", "tre", "åtta", "Min bror har inte tre hundar och är glad."),
    "cs": ("Můj bratr má tři psy.", "tři", "osm", "Můj bratr nemá tři psy."),
    "ro": ("Fratele meu are trei câini.", "trei", "opt", "Fratele meu nu are trei câini."),
    "el": ("Ο αδελφός μου έχει τρία σκυλιά.", "τρία", "οκτώ", "Ο αδελφός μου δεν έχει τρία σκυλιά."),
    "he": ("לאחי יש שלושה כלבים.", "שלושה", "שמונה", "לאחי אין שלושה כלבים."),
    "hu": ("A bátyámnak három kutyája van.", "három", "nyolc", "A bátyámnak nincs három kutyája."),
    "da": ("Min storebror har tre hunde nu.", "tre", "otte", "Min storebror har ikke tre hunde nu."),
    "fi": ("Veljelläni on kolme koiraa.", "kolme", "kahdeksan", "Veljelläni ei ole kolme koiraa."),
    "bg": ("Брат ми има три кучета.", "три", "осем", "Брат ми няма три кучета."),
    "bn": ("আমার ভাইয়ের তিন কুকুর আছে।", "তিন", "আট", "আমার ভাইয়ের তিন কুকুর নেই।"),
    "th": ("พี่ชายของฉันมีสุนัขสามตัว", "สาม", "แปด", "พี่ชายของฉันไม่มีสุนัขสามตัว"),
    "nb": ("Broren min har tre hunder nå.", "tre", "åtte", "Broren min har ikke tre hunder nå."),
    "ca": ("El meu germà té tres gossos.", "tres", "vuit", "El meu germà no té tres gossos."),
}
OTHERS = {
    "Estonian": ("Täna hommikul on poe uks avatud.", "Täna hommikul ei ole poe uks avatud."),
    "Slovak": ("Dvere sú dnes ráno otvorené.", "Dvere nie sú dnes ráno otvorené."),
    "Serbian": ("Врата продавнице су јутрос отворена.", "Врата продавнице нису јутрос отворена."),
    "Urdu": ("دکان کا دروازہ آج کھلا ہے", "دکان کا دروازہ آج کھلا نہیں ہے"),
}


def test_the_model_has_the_languages_of_the_table(bundled):
    assert bundled.config.languages == list(LANGUAGES)


@pytest.mark.parametrize("code", [pytest.param(code, marks=[MISSED] * (code == "fi")) for code in SENTENCES])
def test_translation(bundled, code):
    near, far = bundled.score([(SENTENCES[code][0], other) for other in (ENGLISH, "The train leaves at noon.")])
    assert near > 3.3 and far < 1.5


@pytest.mark.parametrize("code", SENTENCES)
def test_negation_and_number_words(bundled, code):
    text, three, other, negated = SENTENCES[code]
    changed = [text.replace(three, "3"), text.replace(three, other), negated]
    result = bundled.score_details([(text, each) for each in changed])
    assert bundled.languages([text]) == [code] and not result.flag_bits.any()
    assert result.same[0] == 1 and result.same[1] == 0 and result.same[2] < SURE


@pytest.mark.parametrize("language", OTHERS)
def test_another_language_is_flagged_and_the_same_only_by_spelling(bundled, language):
    text, negated = OTHERS[language]
    result = bundled.score_details([(text, negated), (text, f" {text} ")])
    assert bundled.languages([text]) == [None]
    assert (result.flags, result.same.tolist()) == ([["unreadable"]] * 2, [0, 1])
    assert [repeat.row for repeat in dedupe([text, negated, text], scorer=bundled).dropped] == [2]


def test_names_codes_and_titles_are_not_flagged(bundled):
    texts = ["Ólafur Ragnar Grímsson", "XK-4410/b", "zyxel gs1900-24e 24 port switch", "Купить Samsung Galaxy black"]
    assert None not in bundled.languages(texts)


def test_a_tone_mark_changes_the_word_and_a_keyboard_does_not(bundled):
    same = bundled.score_details([("Tôi muốn ăn dưa", "Tôi muốn ăn dừa"), ("کیک", "كيك"), ("می‌روم", "میروم")]).same
    assert same[0] < SURE and same[1] == same[2] == 1


def test_a_model_without_profiles_says_so():
    with pytest.raises(StsError, match="does not tell languages apart"):
        tiny.scorer("paper").languages(["the dog runs"])
