import json
import random

import numpy as np
import pytest
import torch

from modeling_stscnngru import Scorer, StsError, adapt, dedupe, search
from modeling_stscnngru.training.adapting import inputs
from modeling_stscnngru.training.adapting.learning import lean_on_cosine
from modeling_stscnngru.training.adapting.targets import on_the_same_scale

from ..support import tiny

FILLERS = "please today my the again quickly window garden number paper morning river green old table music".split()
JARGON = {"cards": ["zorblex", "quimvat"], "loans": ["fendrox", "wuplinth"], "fees": ["glaxomb", "trivnok"]}
GENERAL = [("A man plays the guitar.", "Un hombre toca la guitarra."), ("A man plays the guitar.", "Stocks fell.")]


def requests(count, seed):
    """Each category has two words of jargon, which nothing but the categories ties together."""
    rng = random.Random(seed)
    categories = rng.choices(list(JARGON), k=count)
    return [(" ".join(rng.sample([*rng.sample(FILLERS, 4), rng.choice(JARGON[each])], 5)), each) for each in categories]


def routed_rightly(scorer):
    """Each query has one word of its category's jargon, and the examples only the other."""
    examples = [f"please {words[0]} today" for words in JARGON.values()]
    found = search([f"my {words[1]} again" for words in JARGON.values()], examples, 1, scorer=scorer)
    return [hits[0].position for hits in found] == [0, 1, 2]


def test_categories_teach_jargon_and_keep_the_scale(cli, bundled, tmp_path):
    rows = requests(400, 0)
    path = tiny.write(tmp_path / "mine.csv", [("text", "category"), *rows], ",")
    code, out, err = cli("adapt", "--input", path, "--output-dir", tmp_path / "out", "--json")
    assert code == 0, err
    summary, scorer = json.loads(out), Scorer.from_pretrained(tmp_path / "out")
    assert summary["new_words"] == 6 and summary["after"]["spearman"] > summary["before"]["spearman"]
    assert routed_rightly(scorer) and not routed_rightly(bundled)
    np.testing.assert_allclose(scorer.score(GENERAL), bundled.score(GENERAL), atol=0.5)
    before, after = (len(dedupe([text for text, _ in rows], topics=True, scorer=each)) for each in (bundled, scorer))
    assert abs(after - before) <= 0.1 * len(rows)
    hits = [
        (text, found[1].text)
        for (text, _), found in zip(rows, search(*[[row[0] for row in rows]] * 2, 2, scorer=scorer), strict=True)
    ]
    before, after = (each.score_details(hits).same for each in (bundled, scorer))
    assert abs(after - before).mean() < 0.05  # one category is not one meaning
    with torch.no_grad():  # the new words are in the folder, for every client
        ids = torch.tensor([scorer.tokenizer.encode("zorblex", "quimvat").ids])
        assert scorer.model(ids).logits.item() == pytest.approx(scorer.score([("zorblex", "quimvat")])[0], abs=1e-4)


def test_any_sentence_transformers_model_can_teach(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    vocabulary = [*FILLERS, *(word for words in JARGON.values() for word in words)]
    weights = np.zeros((4 + len(vocabulary), 3), dtype=np.float32)
    weights[-6:] = np.eye(3).repeat(2, 0)
    SentenceTransformer(modules=[StaticEmbedding(tiny.word_tokenizer(vocabulary), weights)]).save(
        str(tmp_path / "teacher")
    )
    (path := tmp_path / "mine.txt").write_text("\n".join(text for text, _ in requests(400, 0)))
    summary = adapt(path, tmp_path / "out", teacher=str(tmp_path / "teacher"))
    assert summary["learnt_from"] == "teacher" and routed_rightly(Scorer.from_pretrained(tmp_path / "out"))
    with pytest.raises(StsError, match="cannot load the teacher"):
        adapt(path, tmp_path / "other", teacher=str(tmp_path / "absent"))


def test_a_large_file_is_sampled_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_TEXTS", 100)
    path = tiny.write(tmp_path / "sorted.tsv", [("text", "intent"), *((f"row {i}", i // 1000) for i in range(4000))])
    found = inputs.read_examples(path, None, None, None, None, inputs.ReadOptions(), 0)
    assert len(found.texts) == 100 and all(10 < found.categories.count(each) < 40 for each in "0123")


def test_labels_are_the_old_scores_in_a_new_order():
    scores, yes = np.array([4.5, 1.0, 3.0, 2.0]), np.array([0, 1, 1, 0])
    assert on_the_same_scale(scores, yes).tolist() == [2.0, 3.0, 4.5, 1.0]


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        (requests(20, 0), [], "at least 50"),
        ([(text, "same") for text, _ in requests(90, 0)], [], "two or more categories"),
        (requests(90, 0), ["--teacher", "any"], "no teacher is needed"),
        (requests(90, 0), ["--label-column", "absent"], "no column named absent"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(refused, tmp_path, rows, flags, cause):
    path = tiny.write(tmp_path / "mine.tsv", [("text", "category"), *rows])
    assert cause in refused("adapt", "--input", path, "--output-dir", tmp_path / "out", *flags)
    assert not (tmp_path / "out/config.json").exists()


def test_leaning_on_the_cosine_tilts_the_bins_by_it():
    scorer = Scorer.from_pretrained()
    pairs = [("My card was declined", "The payment failed"), ("My card was declined", "Why was my card refused?")]
    before, cosines = scorer.score_details(pairs).probabilities, [np.dot(*scorer.encode(pair)) for pair in pairs]
    lean_on_cosine(scorer.model, 3)
    scorer = Scorer(scorer.model, scorer.tokenizer)
    odds = before * np.exp(3 * np.tanh(np.subtract(cosines, 0.8))[:, None] * np.arange(6))
    assert abs(odds / odds.sum(1, keepdims=True) - before).max() > 0.1
    np.testing.assert_allclose(scorer.score_details(pairs).probabilities, odds / odds.sum(1, keepdims=True), atol=0.01)
