import pytest
from huggingface_hub import hf_hub_download

from modeling_stscnngru import Scorer
from modeling_stscnngru.scoring.translation import Translator, guess_language

from ..support import tiny


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("A man plays no piano", "en"),
        ("1984", "en"),
        ("El niño come pan", "es"),
        ("Kapı açık değil", "tr"),
        ("باب", "ar"),
        ("猫です", "ja"),
    ],
)
def test_the_language_is_guessed(text, language):
    assert guess_language(text) == language


def test_a_real_translator_goes_in_front_and_is_cached():
    name = "google/flan-t5-small"
    try:
        hf_hub_download(name, "config.json")
    except OSError:
        pytest.skip("the Hub cannot be reached")
    translator, plain = Translator(name), tiny.scorer("paper")
    texts = ["Der Hund ist nicht rot.", "The dog is not red."]
    english = translator(texts)
    assert "not" in english[0].split() and english[1] == texts[1]
    translator.model = None  # a second run needs only the cache
    assert Scorer(plain.model, plain.tokenizer, translator=translator).score([texts]) == plain.score([english])
