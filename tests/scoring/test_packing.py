import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.model.tokens import Tokens
from modeling_stscnngru.scoring.packing import PackedTokens

WORDS = [
    "dog",
    "Dog",
    "DOG",
    "dogs",
    "chat",
    "le",
    "15",
    "fifteen",
    "1.250",
    "kg",
    "x-15",
    "ketle",
    "猫",
    "?",
    ".",
    "ᚠ",
]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=8).map(" ".join), max_size=6)


@given(parts=st.lists(TEXTS, min_size=1, max_size=3), seed=st.integers(0, 1000))
def test_packing_loses_nothing(bundled, parts, seed):
    texts = [text for part in parts for text in part]
    packed = PackedTokens.joined([PackedTokens.of(bundled.runner.tokenize(part)) for part in parts])
    chosen = np.random.default_rng(seed).permutation(len(texts))[: 1 + len(texts) // 2]
    expected = Tokens.joined([bundled.runner.tokenize([texts[at] for at in chosen])])
    np.testing.assert_equal(
        vars(packed.some(chosen).unpacked(np.arange(len(chosen)), bundled.runner.library)), vars(expected)
    )


def test_a_word_is_held_once(bundled):
    one, many = (PackedTokens.of(bundled.runner.tokenize(["the dog runs", "runs the dog"] * n)) for n in (1, 100))
    assert len(PackedTokens.joined([many, many]).words) == len(one.words) <= 6
