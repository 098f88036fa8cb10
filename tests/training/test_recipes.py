import dataclasses
import random
import string

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.corpora.overlap import held_out_keys, sentence_key
from modeling_stscnngru.evaluation import teachers as teacher
from modeling_stscnngru.evaluation.minimal_pairs import triples
from modeling_stscnngru.text.words import count_words
from modeling_stscnngru.training.multilingual import edits, lexicon, recipe
from modeling_stscnngru.training.multilingual.ablation import ablation_table
from modeling_stscnngru.training.multilingual.corpus import load_corpus
from modeling_stscnngru.training.multilingual.roles import role_pairs
from modeling_stscnngru.training.paper.reproduce import paper_tables
from modeling_stscnngru.training.paper.word_vectors import teacher_vectors
from modeling_stscnngru.training.trainer import Settings

from ..support import tiny


@pytest.fixture
def small_teachers(monkeypatch, tmp_path):
    """Real transformers with one random layer stand in for the downloads. Returns the names that were loaded."""
    pieces = [*tiny.WORDS, *(prefix + c for prefix in ("", "##") for c in string.ascii_lowercase + string.digits)]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces])
    tokenizer, loaded = BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}), []

    def load(name, auto_class, **options):
        torch.manual_seed(0)
        loaded.append(name)
        judge = "Classification" in auto_class.__name__
        shape = {
            "hidden_size": 16 if judge else 304,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "intermediate_size": 8,
        }
        config = BertConfig(vocab_size=len(tokens), num_labels=1, **shape)
        return (BertForSequenceClassification if judge else BertModel)(config).eval(), tokenizer

    monkeypatch.setattr(teacher, "load_pretrained", load)
    monkeypatch.setenv("STS_CACHE_DIR", str(tmp_path / "cache"))
    return loaded


def test_teachers_give_what_the_unaltered_models_give(small_teachers, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    texts = ["a cat", "the man is playing a guitar", "dog", "zebu 7 keeper"]
    model, tokenizer = teacher.load_pretrained("encoder", BertModel)
    with torch.no_grad():
        outputs = [model(**tokenizer(text, return_tensors="pt")) for text in texts]
    pooled = torch.cat([output.pooler_output for output in outputs])
    means = torch.cat([output.last_hidden_state.mean(1) for output in outputs])
    np.testing.assert_allclose(teacher.embed(texts, "encoder", pooler=True), pooled, atol=1e-3)
    np.testing.assert_allclose(teacher.embed(texts, "encoder"), means, atol=2e-3)


def test_teacher_vectors_are_centred_scaled_and_cached(small_teachers):
    vectors = teacher_vectors(count_words(["A zebu-keeper!"]), cap=600)
    assert {"the", "7", "zebu"} <= set(vectors.words) and vectors.table.shape == (len(vectors.words), 300)
    assert abs(vectors.table.mean(0)).max() < 1e-4 and np.linalg.norm(vectors.table, axis=1).mean() == pytest.approx(5)
    assert "paragram" not in vectors.source
    small_teachers.clear()
    np.testing.assert_array_equal(teacher_vectors(count_words(["A zebu-keeper!"]), cap=600).table, vectors.table)
    assert small_teachers == []


def test_the_papers_tables_hold_our_rows(small_data, vector_file, tmp_path):
    tables = paper_tables(small_data, tmp_path, 1, Settings(epochs=1), vector_file)
    assert tables.count("ours") == 4 and "79.38" in tables and "69.61" in tables and "file vectors.txt" in tables
    rows, scorer = tiny.labelled(64, 2), Scorer.from_pretrained(next(tmp_path.glob("paper-stsb-*")))
    assert f"{100 * np.corrcoef(scorer.score([r[:2] for r in rows]), [r[2] for r in rows])[0, 1]:.2f} ±" in tables


def test_the_multilingual_recipe_from_end_to_end(small_teachers, small_data, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(lexicon, "WORDS", {"en": 300, "fr": 100, "de": 100})
    monkeypatch.setattr(lexicon, "_RARE_WORDS", 200)
    monkeypatch.setattr(lexicon, "listed_words", list)
    monkeypatch.setattr(recipe, "VECTORS", dataclasses.replace(recipe.VECTORS, steps=10, batch=64))
    monkeypatch.setattr(recipe, "GENERATED", 100)
    monkeypatch.setattr("modeling_stscnngru.training.multilingual.mining._PAIRS", {"captions": 100, "tatoeba": 100})
    for folder in ("first", "second"):
        small_teachers.clear()
        code, _, err = cli(
            "train", "--preset", "multilingual", "--data-dir", small_data, "--output-dir", tmp_path / folder
        )
        assert code == 0, err
    assert small_teachers == []  # the second run found every stage in the cache
    torch.testing.assert_close(
        *(load_file(tmp_path / each / "model.safetensors") for each in ("first", "second")), rtol=0, atol=0
    )
    config = Scorer.from_pretrained(tmp_path / "first").model.config
    assert config.senses > 0 and config.results["stsb"]["pearson"] > 0.5

    materials, held_out = recipe.gather(small_data, 0), held_out_keys(small_data)
    assert not {sentence_key(text) for row in recipe.training_rows(materials, 0) for text in row[:2]} & held_out
    assert len(ablation_table(small_data, share=0.05).splitlines()) == 8


def test_a_held_out_translation_removes_its_english_sentence(tmp_path):
    root = tiny.data_folder(tmp_path)
    leaked = tiny.labelled(64, 2)[0][0]
    tiny.write(root / "tatoeba/en-tr.tsv.gz", [("Innocent", f"{leaked.upper()}, tr!"), ("Kept", "Kalan")])
    tiny.write(root / "tatoeba/en-ar.tsv.gz", [("Innocent.", "بريء")])
    corpus = load_corpus(root)
    assert "Kept" in corpus.sentences and not {"Innocent", "Innocent.", leaked} & {
        *corpus.sentences,
        *corpus.translations,
    }


def test_no_real_test_sentence_is_in_the_corpus(real_data):
    corpus, tests = load_corpus(real_data), [sts_files.stsb(real_data, split) for split in ("dev", "test")]
    tests += [
        sts_files.track(real_data, track, english=english) for track in sts_files.TRACKS for english in (False, True)
    ]
    texts = {*corpus.sentences, *(text for row in corpus.scored + corpus.unscored for text in row[:2])}
    texts |= {text for english in corpus.sentences for text in corpus.translations.get(english, {}).values()}
    assert len(texts) > 100_000 and not texts & {text for rows in tests for row in rows for text in row[:2]}


def test_edits_change_what_they_claim_to():
    rng = random.Random(0)
    assert edits.negate("El niño está aquí", "es", rng) == "El niño no está aquí"
    assert edits.negate("Adam koşuyor.", "tr", rng) == "Adam koşmuyor."
    assert (
        edits.is_negative(edits.negate("I can swim", "en", random.Random(1)))
        and edits.negate("It is not", "en", rng) is None
    )
    assert edits.affirm("Tom doesn't swim.") == "Tom swims."
    assert edits.number_slots("Zwei Tage, 3,5 km", "de") == {"2": ("", " Tage, 3,5 km"), "35": ("Zwei Tage, ", " km")}
    assert all(len(set(edits.two_numbers(rng))) == 2 for _ in range(500))


def test_generated_roles_share_no_sentence_with_the_test_patterns():
    generated = {sentence_key(text) for row in role_pairs(20_000, random.Random(0)) for text in row[:2]}
    assert not generated & {sentence_key(text) for item in triples()["roles"] for text in item[:3]}
