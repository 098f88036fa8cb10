"""The reader's rules, on a table of forty words."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.model import reading
from modeling_stscnngru.model.characters import without_markup
from modeling_stscnngru.model.tokens import NO_BYTE, Reader
from modeling_stscnngru.text.carrier import carrier

from ..support import tiny

READER = Reader(tiny.lexicon()[0], tiny.FOLDS)
CARRIER = carrier(["the kettle boiled", "猫喜欢"] * 5, 300)


def read(text):
    """Each token's word as written, row, spelling hash and kind."""
    tokens, spans = READER([text], 1000)
    kinds = tokens.marks[:, reading.KIND] & 255 & ~reading.CAPITAL
    words = [text[start:end] for start, end in spans]
    return list(zip(words, tokens.ids.tolist(), tokens.marks[:, reading.KEY].tolist(), kinds.tolist(), strict=True))


def meant(text):
    return [token[1:] for token in read(text)]


@pytest.mark.parametrize(
    "words",
    ["2.1.3", "2030-01-02 10:45", "-500 $ -5", "CLI-221BK x5", "isn't", "1,500.25 %", "✅ ❌", "tea < 3/4", "서울 ᚠᚢᚦ"],
)
def test_facts_are_whole_words(words):
    assert [token[0] for token in read(f"({words}).")] == words.split()


def test_what_is_written_together_may_be_two_words():
    assert [token[0] for token in read("5kg")][:2] == ["5", "kg"]
    assert [token[0] for token in read("19-dog-tea, red-cat 我喜欢猫")] == "19 dog tea red cat 我 喜欢 猫".split()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1,500", "1500"), ("1.234.567,5", "1,234,567.5"),
        ("3,5", "3.5"), ("−5", "-5"), ("١٥", "15"), ("ＴＥＡ", "tea"),
        ("CLI-221BK", "cli221bk"), ("cafe", "café"), ("書", "书"), ("isn’t", "isnt"), ("👍🏽", "👍"), ("tea™", "tea"),
        ("isn&#39;t", "isn't"), ("a &amp;amp; dog", "a & dog"), ('<p class="x">red</p><br/>dog', "red dog"),
        ("tea - dog", "tea dog"), ("Vi\u00ea\u0323t", "Vi\u1ec7t"),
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
    ],
)  # fmt: skip
def test_ways_to_write_two_things(a, b):
    assert meant(a) != meant(b)


@pytest.mark.parametrize("typed", ["ketle", "kettel", "kettlee", "kwttle", "ekttle"])
def test_one_slip_finds_the_word(typed):
    assert [(row, kind) for _, row, _, kind in read(typed)] == [(tiny.ROWS["kettle"], reading.GUESSED)]


def test_pieces_phrases_and_number_words():
    assert [token[1] for token in read("kettlebadge")] == [tiny.ROWS["kettle"], tiny.ROWS["badge"]]
    assert [token[1] for token in read("red tea fifteen")] == [tiny.ROWS[w] for w in ("red tea", "red tea", "15")]
    apart, joined = (READER([text], 9)[0].marks for text in ("kettle badge", "kettlebadge"))
    assert apart[0, reading.AHEAD] == apart[1, reading.BEHIND] == joined[0, reading.KEY]


@given(text=st.text(max_size=40))
def test_neighbours_change_nothing(text):
    together, _ = READER(["-", text, "5"], 1000)
    assert together.ids[:-1].tolist() == [token[1] for token in read(text)]
    assert len(without_markup(text)) == len(text)


@given(text=st.text("aeBcéÀñü 1-.ệがЙ", max_size=30))
def test_case_and_composition_change_nothing(text):
    assert meant(text) == meant(unicodedata.normalize("NFD", text)) == meant(text.swapcase())


@given(text=st.text(max_size=30))
def test_the_carrier_loses_nothing(text):
    tokenizer, carried = CARRIER
    pieces = carried[np.array(tokenizer.encode(f"[SEP] {text}", add_special_tokens=False).ids)]
    assert pieces[pieces != NO_BYTE].tobytes().decode() == f"[SEP] {text}"
