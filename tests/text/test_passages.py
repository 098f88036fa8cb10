import re

from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from modeling_stscnngru.text.overlap import Overlap, Side, within_slips
from modeling_stscnngru.text.passages import FIELD, longer_than, passage_spans, passages_of
from modeling_stscnngru.text.runs import words_in_parts, words_of

from ..support.documents import lease

PIECES = st.sampled_from(["Tea is ready. ", "and so, on " * 50, "猫" * 300, "+" * 500, "\n\n", " ", FIELD, "é", "Ok. "])


@given(st.lists(PIECES, max_size=12).map("".join))
def test_passages_hold_all_of_a_text_and_none_is_cut(bundled, text):
    spans = passage_spans(text)
    edges = [edge for span in spans for edge in span]
    pieces = passages_of([text]).texts
    assert edges == sorted(edges) and pieces == [text[start:end] for start, end in spans]
    assert "".join("".join(pieces).split()) == "".join(text.replace(FIELD, "").split())
    assert not any(FIELD in piece for piece in pieces) and bundled.runner.tokenize(pieces).lengths.max(initial=0) <= 256


@given(st.lists(st.text("abAB1 ,.\n", max_size=30), max_size=5))
def test_words_are_those_that_a_pattern_finds(texts):
    words = words_of(texts)
    expected = [(at, *found.span()) for at, text in enumerate(texts) for found in re.finditer(r"\w+", text)]
    assert list(zip(words.owners, words.starts, words.ends, strict=True)) == expected
    spelt = [texts[at][start:end].lower() for at, start, end in expected]
    assert len(set(spelt)) == len(set(words.hashes)) == len(set(zip(spelt, words.hashes, strict=True)))
    hashes, firsts = words.runs(2)
    runs = [tuple(spelt[at : at + 2]) for at in firsts]
    assert len(runs) == sum(max(len(re.findall(r"\w+", text)) - 1, 0) for text in texts)
    assert len(set(runs)) == len(set(hashes)) == len(set(zip(runs, hashes, strict=True)))


def test_writing_does_not_change_a_word_and_a_sign_is_one():
    plain, dressed = words_of(["the cafe is open"]), words_of(["<p>The CAFE\u0301 &amp;nbsp; **is** o\u200bpen!</p>"])
    assert plain.hashes.tolist() == dressed.hashes.tolist()
    assert words_of(["owe -5 $ 猫が well-known"]).exact.tolist() == [
        False,
        True,
        True,
        True,
        False,
        False,
        False,
        False,
    ]
    texts = [lease(rent=n) for n in range(200)]
    parts = list(words_in_parts(texts))
    assert len(parts) > 1 and [h for _, part in parts for h in part.hashes] == words_of(texts).hashes.tolist()
    assert longer_than(["a" * 600, "a" * 601, "猫" * 201]).tolist() == [False, True, True]


@given(st.text("abc", max_size=6), st.text("abc", max_size=6), st.integers(0, 3))
def test_slips_are_edits(x, y, most):
    assert within_slips(x, y, most) == (OSA.distance(x, y) <= most)


def test_an_overlap_finds_what_differs():
    overlap = Overlap(Side(lease()), Side(lease(rent="$950").replace("landlord", "lnadlord")))
    a, b = overlap.sides
    assert [(a.piece(x.start, x.stop), b.piece(y.start, y.stop)) for x, y in overlap.differences()] == [("900", "950")]
    assert [b.piece(j, j + 1) for _, j in overlap.slips] == ["lnadlord"]
    assert Overlap(Side(""), Side(lease())).coverage == (0, 0)
