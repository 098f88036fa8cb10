"""The reader's rules, on a table of forty words."""

import unicodedata
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from modeling_stscnngru.model import marks as kinds
from modeling_stscnngru.model.characters import without_emphasis, without_markup
from modeling_stscnngru.model.entries import FIRST_ROW
from modeling_stscnngru.model.tokens import NO_BYTE, Reader
from modeling_stscnngru.text.carrier import carrier

from ..support import tiny

READER = Reader(tiny.lexicon()[0])
CARRIER = carrier(["the kettle boiled", "猫喜欢"] * 5, 300)


def read(text, reader=READER):
    """Each token's word as written, row, spelling hash and kind."""
    tokens, spans = reader([text], 1000)
    found = tokens.marks[:, kinds.KIND] & 255 & ~kinds.CAPITAL
    words = [text[start:end] for start, end in spans]
    return list(zip(words, tokens.ids.tolist(), tokens.marks[:, kinds.KEY].tolist(), found.tolist(), strict=True))


def meant(text, reader=READER):
    return [token[1:] for token in read(text, reader)]


@pytest.mark.parametrize(
    "words",
    [
        "2.1.3",
        "2030-01-02 10:45",
        "-500 $ -5",
        "CLI-221BK x5",
        "isn't",
        "1,500.25 %",
        "✅ ❌",
        "tea < 3/4",
        "სახლი ᚠᚢᚦ",
    ],
)
def test_facts_are_whole_words(words):
    assert [token[0] for token in read(f"({words}).")] == words.split()


def test_what_is_written_together_may_be_two_words():
    assert [token[0] for token in read("5kg")] == ["5", "kg"]
    assert [token[0] for token in read("19-dog-tea, red-cat 我喜欢猫")] == "19 dog tea red cat 我 喜欢 猫".split()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1,500", "1500"), ("1.234.567,5", "1,234,567.5"),
        ("3,5", "3.5"), ("−5", "-5"), ("١٥", "15"), ("ＴＥＡ", "tea"),
        ("CLI-221BK", "cli221bk"), ("cafe", "café"), ("書", "书"), ("isn’t", "isnt"), ("👍🏽", "👍"), ("tea™", "tea"),
        ("isn&#39;t", "isn't"), ("a &amp;amp; dog", "a & dog"), ('<p class="x">red</p><br/>dog', "red dog"),
        ("tea - dog", "tea dog"), ("Vi\u00ea\u0323t", "Vi\u1ec7t"),
        ("1 kg", "1000g"), ("1.50 KG", "1500 g"), ("fifteen kg", "15000 g"), ("4x200g", "4 x 0.2 kg"),
        ("K.L.T.", "KLT"), ("dua puluh", "20"), ("שָׁלוֹם", "שלום"), ("п’ять", "п'ять"),
        ("**The dog** runs", "The dog runs"), ("**a *red* dog**", "a red dog"), ("_tea_ `dog`", "tea dog"),
    ],
)  # fmt: skip
def test_ways_to_write_one_thing(a, b):
    assert meant(a) == meant(b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("0.125", "0125"), ("0.125", "125"), ("2.1.3", "2.3.1"), ("3-1", "1-3"), ("1/2", "1-2"), ("-500", "500"),
        ("-$5", "$5"), ("a < 5", "a > 5"), ("a != 5", "a = 5"), ("a ≠ 5", "a = 5"), ("C#", "C"), ("10²", "102"),
        ("1½", "11/2"), ("A-1-23", "A-12-3"), ("a<tea and cat>5", "a 5"), ("1234.567", "1234567"),
        ("3.10", "3.1"), ("5 g", "5 kg"), ("2*3*4", "2 3 4"), ("0x1", "0 x 1"), ("dưa", "dừa"),
    ],
)  # fmt: skip
def test_ways_to_write_two_things(a, b):
    assert meant(a) != meant(b)


@pytest.mark.parametrize("typed", ["ketle", "kettel", "kettlee", "kwttle", "ekttle"])
def test_one_slip_finds_the_word(typed):
    assert [(row, kind) for _, row, _, kind in read(typed)] == [(tiny.ROWS["kettle"], kinds.GUESSED)]


def test_pieces_phrases_and_number_words():
    assert [token[1] for token in read("kettlebadge")] == [tiny.ROWS["kettle"], tiny.ROWS["badge"]]
    assert [token[1] for token in read("red tea fifteen")] == [tiny.ROWS[w] for w in ("red tea", "red tea", "15")]
    apart, joined = (READER([text], 9)[0].marks for text in ("kettle badge", "kettlebadge"))
    assert apart[0, kinds.AHEAD] == apart[1, kinds.BEHIND] == joined[0, kinds.KEY]


@pytest.mark.parametrize(
    ("text", "words"),
    [("학교에", ["학교", "에"]), ("แมวกินแมว", ["แมว", "กิน", "แมว"]), ("п'ять col·legi", ["п'ять", "col·legi"])],
)
def test_words_are_found_as_each_script_writes_them(text, words):
    assert [token[:2] for token in read(text)] == [(word, tiny.ROWS[word]) for word in words]
    assert meant(unicodedata.normalize("NFD", text)) == meant(text)


def test_marks_that_change_a_word_change_its_spelling():
    assert read("dưa")[0][2] != read("dừa")[0][2]


def test_a_word_takes_its_row_in_the_language_of_its_text():
    assert [read(text)[1][1] for text in ("le chat", "the chat")] == [tiny.ROWS["cat"], tiny.ROWS["chat"]]
    assert READER.told(1)(["the chat"], 9)[0].ids[1] == tiny.ROWS["cat"]
    assert READER.votes(["le chat", "the chat", ""])[:, :2].argmax(1).tolist() == [1, 0, 0]


def test_nothing_is_corrected_in_a_language_that_is_not_read():
    tokens, _ = READER(["ikkje ketle cafè"], 9)
    assert (tokens.marks[:, kinds.KIND] & kinds.UNREAD).all() and (tokens.ids < FIRST_ROW).all()
    assert read("ikkje cafè")[1][2] != read("ikkje cafe")[1][2]


@pytest.mark.parametrize("text", ["Ikkje Ikkje", "the red dog is not ikkje", "ikkje-5 x15 y16 z17", "qqqqqq"])
def test_names_codes_and_a_borrowed_word_are_no_other_language(text):
    assert READER.votes([text])[0, -1] < 0


@given(digits=st.integers(0, 10**9), places=st.integers(0, 6), sign=st.sampled_from(["", "-"]))
def test_a_measure_is_read_in_its_base_unit(digits, places, sign):
    value = Decimal(digits).scaleb(-places)
    assume(places != 3 and (value * 1000).normalize().as_tuple().exponent != -3)  # those may be thousands
    assert meant(f"{sign}{value:f} kg")[0] == meant(f"{sign}{(value * 1000).normalize():f}")[0]


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("1.250", kinds.WITH_DOT), ("-12,500 g", kinds.WITH_COMMA), ("0.250", 0), ("1250.000", 0), ("1.25", 0),
        ("1,250,000", 0), ("1,250.500", 0), ("tea?", kinds.ASKS), ("tea!", kinds.STATES), ("“tea？”", kinds.ASKS),
        ("γιατί;", kinds.ASKS), ("tea;", 0), ("चाय।", kinds.STATES),
    ],
)  # fmt: skip
def test_ambiguous_numbers_and_endings_are_marked(text, marks):
    assert READER([text], 9)[0].marks[0, kinds.KIND] & (kinds.AMBIGUOUS | kinds.ASKS | kinds.STATES) == marks


def test_a_folder_of_format_2_is_read_as_it_was():
    old = Reader({name: READER.tables[name] for name in ("entries", "folds")}, reads_facts=False)
    assert old(["แมวกิน 학교에", "п'ять"], 99)[0].lengths.tolist() == [2, 2]
    tokens, _ = old(["**fifteen** kg K.L.?"], 99)
    assert len(tokens.ids) == 9 and not (tokens.marks[:, kinds.KIND] & (kinds.NUMBER | kinds.ASKS)).any()


@given(text=st.text(max_size=40))
def test_neighbours_change_nothing(text):
    together, _ = READER(["-", text, "5"], 1000)
    assert together.ids[:-1].tolist() == [token[1] for token in read(text)]
    assert len(without_markup(text)) == len(without_emphasis(f"*{text}*")) - 2 == len(text)


@given(text=st.text("aeBcéÀñü 1-.ệがЙ", max_size=30))
def test_case_and_composition_change_nothing(text):
    english = READER.told(0)  # capitals do weigh in the choice of a language
    assert meant(text) == meant(unicodedata.normalize("NFD", text))
    assert meant(text, english) == meant(text.swapcase(), english)


@given(text=st.text(max_size=30))
def test_the_carrier_loses_nothing(text):
    tokenizer, carried = CARRIER
    pieces = carried[np.array(tokenizer.encode(f"[SEP] {text}", add_special_tokens=False).ids)]
    assert pieces[pieces != NO_BYTE].tobytes().decode() == f"[SEP] {text}"
