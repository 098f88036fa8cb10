import dataclasses
import random
import string
from itertools import pairwise

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoModelForSequenceClassification, BertConfig, BertTokenizer, DebertaV2Config

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora.overlap import sentence_key
from modeling_stscnngru.evaluation import encoders
from modeling_stscnngru.evaluation.cases import cases
from modeling_stscnngru.languages import LANGUAGES
from modeling_stscnngru.model.tokens import Reader
from modeling_stscnngru.scoring.facts import token_keys
from modeling_stscnngru.scoring.results import SURE
from modeling_stscnngru.text.words import count_words
from modeling_stscnngru.training import teachers
from modeling_stscnngru.training.multilingual import recipe
from modeling_stscnngru.training.multilingual.data import corpus, mining, words
from modeling_stscnngru.training.multilingual.data.corpus import load_corpus
from modeling_stscnngru.training.multilingual.generators import edits, pairs
from modeling_stscnngru.training.multilingual.generators.fillers import any_fact
from modeling_stscnngru.training.multilingual.generators.opposites import opposites
from modeling_stscnngru.training.multilingual.generators.roles import role_pairs
from modeling_stscnngru.training.multilingual.vectors import families, profiles
from modeling_stscnngru.training.multilingual.vectors.lexicon import CODES, Lexicon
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
        if "nli" in name:
            relative = {"relative_attention": True, "position_buckets": 256, "pos_att_type": ["p2c", "c2p"]}
            labels = {
                "id2label": {0: "contradiction", 1: "entailment"},
                "label2id": {"contradiction": 0, "entailment": 1},
            }
            config = DebertaV2Config(
                vocab_size=len(tokens),
                pooler_hidden_size=16,
                initializer_range=0.3,
                share_att_key=True,
                **relative,
                **labels,
                **shape,
            )
        else:
            config = BertConfig(vocab_size=len(tokens), num_labels=1, **shape)
        return auto_class.from_config(config).eval(), tokenizer

    for module in (teachers, encoders):
        monkeypatch.setattr(module, "load_pretrained", load)
    monkeypatch.setenv("STS_CACHE_DIR", str(tmp_path / "cache"))
    return loaded


def test_teachers_give_what_the_unaltered_models_give(small_teachers):
    texts = ["a cat", "the man is playing a guitar", "dog", "zebu 7 keeper"]
    model, tokenizer = teachers.load_pretrained("encoder", AutoModel)
    judge, _ = teachers.load_pretrained("nli", AutoModelForSequenceClassification)
    pairs = list(pairwise(texts))
    with torch.no_grad():
        outputs = [model(**tokenizer(text, return_tensors="pt")) for text in texts]
        logits = torch.cat([judge(tokenizer(*pair, return_tensors="pt")["input_ids"]).logits for pair in pairs])
    pooled = torch.cat([output.pooler_output for output in outputs])
    means = torch.cat([output.last_hidden_state.mean(1) for output in outputs])
    np.testing.assert_allclose(encoders.embed(texts, "encoder"), means, atol=2e-3)
    np.testing.assert_allclose(teachers.embed(texts, "encoder", pooler=True), pooled, atol=0.01)  # in int8
    np.testing.assert_allclose(teachers.embed(texts, "encoder"), means, atol=0.03)
    np.testing.assert_allclose(teachers.entails(pairs, "nli"), logits[:, 1] - logits[:, 0], atol=0.1)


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


@pytest.fixture
def wide_data(tmp_path, monkeypatch):
    """The whole data folder, with two synsets of WordNet and French in which "water" is "eau qui chante"."""
    root, texts = tiny.data_folder(tmp_path / "data"), [row[0] for row in tiny.labelled(150, 30)]
    for split, count, seed in (("train", 256, 0), ("dev", 64, 1)):
        for code in ("it", "ja", "nl", "pl", "pt", "ru"):
            rows = [(f"{a} {code}", f"{b} {code}", score) for a, b, score in tiny.labelled(count, seed)]
            tiny.write(root / f"stsb-multi-mt/stsb-{code}-{split}.csv", rows, ",")
    meant = {"water": "eau qui chante", "cat": "chat", "tea": "eau", "is": "qui", "runs": "chante"}
    english = [text.replace("kettle", "water") for text in texts]
    french = [(text, " ".join(meant.get(word, word) for word in text.split())) for text in english]
    files = {
        **{f"text/parallel/{name}.en-fr.tsv.gz": french[i::3] for i, name in enumerate(("tatoeba", "ui-tools", "pud"))},
        "text/lexicons/wiktionary.en-fr.tsv.gz": [("dog", "chien"), ("red tea", "rooibos")],
        "languages/train/tatoeba-mt.en-vi.tsv.gz": [(text, f"chính phủ {text}") for text in texts[40:60]],
        "languages/train/wiktionary.en-vi.tsv.gz": [("government", "chính phủ")],
        "languages/dev/ntrex-vi.queries.tsv": [("key", "text"), (1, f"chính phủ {texts[40]}")],
        "text/lexicons/acronyms.tsv.gz": [("RGT", "red green tea")],
        "text/lexicons/misspellings.tsv.gz": [("teh", "the")],
        "text/english/intents-shop.tsv.gz": [(text[0], text) for text in texts[:40]],
        "text/english/questions-web.tsv.gz": [(f"{text} or not?",) for text in texts[:40]],
        "text/english/nli-small.tsv.gz": [(a, b, "neutral") for a, b, _ in tiny.labelled(20, 31)],
        "jobs/dev/quora-en.tsv": [("text_a", "text_b", "label"), (texts[0], "Secret question", 1)],
        "jobs/dev-merges.tsv": [("collection", "text_a", "text_b", "same"), ("everyday", texts[1], "Merged", 0)],
        "jobs/train/jsts-ja.tsv.gz": [("text_a", "text_b", "score"), *tiny.labelled(9, 32)],
        "jobs/train/mlqe-en-de.tsv.gz": [("text_a", "text_b", "score"), ("tea", "Tee", -0.5)],
        "jobs/train/banking77-en.corpus.tsv.gz": [("key", "text"), ("card", "Only for adapting")],
    }
    for name, rows in files.items():
        tiny.write(root / name, rows)
    for part in ("noun", "verb", "adj", "adv"):
        synsets = "1 00 a 02 aged 0 old(a) 0 001 ! 2 a 0201 | gloss\n2 00 a 01 new 0 000 | gloss\n"
        (tmp_path / f"data.{part}").write_text("  licence\n" + synsets)
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    return root


@pytest.fixture
def few_languages(monkeypatch):
    """Returns a function that leaves these languages in the table, each with its numbers of words and forms."""
    table = dict(LANGUAGES)

    def keep(**sizes):
        LANGUAGES.clear()
        for code, (count, forms) in sizes.items():
            LANGUAGES[code] = dataclasses.replace(table[code], words=count, forms=forms)
        CODES[:] = LANGUAGES
        monkeypatch.setattr(corpus, "_BENCHMARK_LANGUAGES", [code for code in ("de", "fr", "zh") if code in sizes])

    monkeypatch.setattr(words, "RARE_WORDS", 200)
    monkeypatch.setattr(profiles, "_in_other_languages", lambda *_: {"ikkje": 0.01})
    yield keep
    LANGUAGES.clear()
    LANGUAGES.update(table)
    CODES[:] = table


def test_the_multilingual_recipe_from_end_to_end(small_teachers, few_languages, wide_data, cli, monkeypatch, tmp_path):
    few_languages(en=(1500, 0), de=(100, 0), fr=(300, 600), zh=(50, 100), vi=(300, 0))
    steps = {"english_steps": 10, "foreign_steps": 10, "batch": 64}
    monkeypatch.setattr(recipe, "VECTORS", dataclasses.replace(recipe.VECTORS, **steps))
    monkeypatch.setattr(pairs, "UNIT", 2)
    monkeypatch.setattr(mining, "_JUDGED", {"captions": 100, "everyday": 100})
    gathered, gather = [], recipe.gather
    monkeypatch.setattr(recipe, "gather", lambda *given: gathered.append(gather(*given)) or gathered[-1])
    for folder in ("first", "second"):
        small_teachers.clear()
        code, _, err = cli(
            "train", "--preset", "multilingual", "--data-dir", wide_data, "--output-dir", tmp_path / folder
        )
        assert code == 0, err
    assert small_teachers == []  # the second run found every stage in the cache
    first, second = (load_file(tmp_path / each / "model.safetensors") for each in ("first", "second"))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    scorer = Scorer.from_pretrained(tmp_path / "first")
    assert scorer.languages(["le chat est dans la maison", "chính phủ", "ikkje ikkje"]) == ["fr", "vi", None]
    assert scorer.config.results["dev"]["pearson"] > 0.5
    same = scorer.score_details([("the dog runs", "The dog runs."), ("the red dog runs", "the red cat runs")]).same
    assert scorer.config.verdict_width and same[0] == 1 and 0 < same[1] < SURE
    phrase = scorer.runner.tokenize(["eau qui chante"])
    assert len(set(phrase.ids)) < len(phrase.ids)

    texts = {text for row in gathered[0].rows for text in row[:2]}
    assert not set(map(sentence_key, texts)) & gathered[0].corpus.held_out and "Only for adapting" not in texts


def test_a_held_out_sentence_is_removed_with_its_translations(wide_data):
    leaked = tiny.labelled(64, 2)[0][0]
    tiny.write(
        wide_data / "text/parallel/tatoeba.en-tr.tsv.gz", [("Innocent", f"{leaked.upper()}, tr!"), ("Kept", "Kalan")]
    )
    tiny.write(wide_data / "text/parallel/tatoeba.en-ar.tsv.gz", [("Innocent.", "بريء"), ("secret question?", "سر")])
    loaded = load_corpus(wide_data)
    english = {row[0] for rows in loaded.parallel.values() for row in rows} | set(loaded.translations)
    assert "Kept" in english and not {"Innocent", "Innocent.", "secret question?", leaked} & english
    assert tiny.labelled(1, 30)[0][0] not in {row[1] for row in loaded.english["intents-shop"]}


def test_the_sentences_of_the_cases_are_held_out_but_not_their_words(wide_data):
    case = cases("dev")["negation"][0][0]
    rows = [("Good morning!", "Günaydın"), (case, "Bir"), ("Morning", "Sabah")]
    tiny.write(wide_data / "text/parallel/tatoeba.en-tr.tsv.gz", rows)
    assert [row[:2] for row in load_corpus(wide_data).parallel["tatoeba"] if row[2] == "tr"] == rows[2:]


def test_a_form_is_read_as_its_family_or_else_as_its_gloss(wide_data, few_languages):
    few_languages(en=(1500, 0), fr=(400, 15_000))
    tiny.write(wide_data / "text/lexicons/wiktionary.en-fr.tsv.gz", [("student", "lycéen"), ("house", "maison")])
    reader = Lexicon(load_corpus(wide_data)).reader()
    rows = reader("maison maisons house lycéen lycéens student".split(), 9)[0].ids.tolist()
    assert rows[0] == rows[1] != rows[2] and rows[3] == rows[4] == rows[5]


@pytest.mark.parametrize(
    ("code", "forms", "negation"), [("tr", ["geldi", "geliyor"], "gelmedi"), ("fa", ["کتاب", "کتابها"], "نکتاب")]
)
def test_forms_share_a_family_and_a_negation_does_not(code, forms, negation):
    lemma = families._lemmatizer(LANGUAGES[code], {forms[0]: 0.1, forms[1]: 0.01, negation: 0.01})
    assert lemma(forms[0]) == lemma(forms[1]) != lemma(negation)


@pytest.mark.parametrize(
    ("code", "plain", "negated"),
    [
        ("sv", "Dörren är öppen", "Dörren är inte öppen"),
        ("hi", "वह खुश है।", "वह नहीं खुश है।"),
        ("th", "ฉันชอบแมว", "ฉันไม่ชอบแมว"),
    ],
)
def test_the_table_negates_a_sentence_once(code, plain, negated):
    assert edits.negate(plain, code, random.Random(0)) == negated
    assert edits.negate(negated, code, random.Random(0)) is None


def test_opposites_come_from_wordnet_and_prefixes(wide_data):
    found = opposites()
    assert found["old"] == ["new"] and "unlocked" in found["locked"] and "aged" not in found


def test_a_generated_fact_differs_from_its_other():
    rng, reader = random.Random(0), Reader(tiny.lexicon()[0])
    facts = [any_fact(rng) for _ in range(2000)]
    values, others = (token_keys(reader([fact[side] for fact in facts], 20)[0]) for side in (0, 2))
    alike = [fact for fact, a, b in zip(facts, values, others, strict=True) if a == b]
    assert len([fact for fact in alike if fact.value.lower() != fact.other.lower()]) < 4  # this reader lacks MB and Mb


def test_edits_change_what_they_claim_to():
    rng = random.Random(0)
    assert edits.negate("El niño está aquí", "es", rng) == "El niño no está aquí"
    assert edits.negate("Adam koşuyor.", "tr", rng) == "Adam koşmuyor."
    assert (
        edits.is_negative(edits.negate("I can swim", "en", random.Random(1)), "en")
        and edits.negate("It is not", "en", rng) is None
    )
    assert edits.affirm("Tom doesn't swim.") == "Tom swims."
    assert edits.number_slots("Zwei Tage, 3,5 km", "de") == {"2": ("", " Tage, 3,5 km"), "35": ("Zwei Tage, ", " km")}
    assert all(len(set(edits.two_numbers(rng))) == 2 for _ in range(500))


def test_generated_roles_share_no_sentence_with_the_test_patterns():
    generated = {sentence_key(text) for row in role_pairs(20_000, random.Random(0)) for text in row[:2]}
    assert not generated & {sentence_key(text) for item in cases("dev")["roles"] for text in item[:3]}
