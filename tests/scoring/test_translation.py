import json
import stat

import pytest
import sentencepiece
import torch
from huggingface_hub import hf_hub_download
from transformers import MarianConfig, MarianMTModel, MarianTokenizer
from transformers.utils.import_utils import BACKENDS_MAPPING, requires_backends

from modeling_stscnngru import Scorer, StsError
from modeling_stscnngru.scoring import translation_cache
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
    assert translator(["这家餐厅很贵。"]) == ["这家餐厅很贵。"]  # its vocabulary has no Chinese
    translator.model = None  # a second run needs only the cache
    assert Scorer(plain.model, plain.tokenizer, translator=translator).score([texts]) == plain.score([english])


SPANISH = ["El niño come pan con queso.", "¿Dónde está la estación de tren?", "Mañana vamos a jugar en el parque."]


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    """A real Spanish-English Marian with random weights, which never ends a sentence, and has 40 positions."""
    folder = tmp_path_factory.mktemp("marian")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SPANISH), model_prefix=folder / "pieces", model_type="char", minloglevel=2
    )
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "pieces.model"))
    vocabulary = {pieces.id_to_piece(i): i for i in range(len(pieces))} | {"<pad>": len(pieces)}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    files = (str(folder / name) for name in ("pieces.model", "pieces.model", "vocab.json"))
    MarianTokenizer(*files, source_lang="spa", target_lang="eng").save_pretrained(folder)
    sizes = {
        f"{side}_{part}": 1 for side in ("encoder", "decoder") for part in ("layers", "attention_heads", "ffn_dim")
    }
    ends = {"pad_token_id": len(pieces), "decoder_start_token_id": len(pieces), "eos_token_id": pieces.eos_id()}
    model = MarianMTModel(
        MarianConfig(vocab_size=len(vocabulary), d_model=8, max_position_embeddings=40, **sizes, **ends)
    )
    with torch.no_grad():
        model.final_logits_bias[0, vocabulary["a"]] = 100
    model.save_pretrained(folder)
    return str(folder)


def test_marian_gets_only_its_own_language_and_stays_within_its_positions(marian, caplog):
    others = ["这家餐厅很贵。", "Собака бежит.", "Der Hund ist nicht rot.", "The dog is not red."]
    english = Translator(marian)([SPANISH[0], " ".join(SPANISH), *others])
    assert english[2:] == others
    assert all(set(text) == {"a"} and len(text) <= 40 for text in english[:2])
    assert all(f"1 in {language}" in caplog.text for language in ("Chinese", "Russian", "German"))
    assert "cut to their first 40 tokens for translation: 1" in caplog.text


def test_texts_reach_the_disk_only_in_a_file_that_is_named(marian, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("STS_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("STS_TRANSLATION_CACHE", raising=False)
    translator = Translator(marian)
    english = translator(SPANISH)
    translator.model = None
    assert translator(SPANISH) == english and list(tmp_path.iterdir()) == []

    monkeypatch.setenv("STS_TRANSLATION_CACHE", str(file := tmp_path / "translations.sqlite"))
    assert Translator(marian)(SPANISH) == english and stat.S_IMODE(file.stat().st_mode) == 0o600
    translator = Translator(marian)
    translator.model = None
    assert translator(SPANISH) == english and "delete it" not in caplog.text

    file.write_text("my notes")
    with pytest.raises(StsError, match="named in STS_TRANSLATION_CACHE, cannot hold translations"):
        translator(SPANISH)
    monkeypatch.delenv("STS_TRANSLATION_CACHE")
    assert Translator(marian)(SPANISH) == english and f"{file}; delete it" in caplog.text
    assert file.read_text() == "my notes"


def test_the_oldest_translations_are_forgotten(monkeypatch):
    monkeypatch.delenv("STS_TRANSLATION_CACHE", raising=False)
    monkeypatch.setattr(translation_cache, "MAX_CHARS", 14)
    cache = translation_cache.TranslationCache("any")
    cache.add({"uno": "one", "dos": "two"})
    cache.add({"dos": "two", "seis": "six"})
    assert cache.find(["uno", "dos", "seis"]) == {"dos": "two", "seis": "six"}


def test_a_missing_sentencepiece_gets_its_install_line(marian, refused, monkeypatch):
    def placeholder(*arguments, **options):  # what transformers puts in the tokenizer's place
        requires_backends(MarianTokenizer, "sentencepiece")

    monkeypatch.setitem(BACKENDS_MAPPING, "sentencepiece", (lambda: False, "{0} needs it"))
    monkeypatch.setattr(MarianTokenizer, "from_pretrained", placeholder)
    assert "pip install '.[translate]'" in refused("score", "Un perro.", "A dog.", "--translator", marian)
