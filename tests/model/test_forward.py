import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from modeling_stscnngru.model.configuration import StsCnnGruConfig
from modeling_stscnngru.model.modeling import StsCnnGruModel

from ..support import tiny
from ..support.reference import Reference, kl

PAIRS = [
    ("The dog runs.", "A cat sleeps"),
    ("tea", "the old red kettle boiled the tea"),
    ("the zzz dog is not a cat", "the cat is a dog"),
    ("red blue green " * 12, "dog eats two cats"),
]


@pytest.fixture(params=["paper", "hcti", "multilingual"])
def parts(request, tmp_path):
    scorer = tiny.scorer(request.param)
    scorer.save_pretrained(tmp_path)
    return scorer, AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=True)


def forward(model, tokenizer, pairs, labels=None, **options):
    inputs = tokenizer(
        [a for a, _ in pairs], [b for _, b in pairs], return_tensors="pt", **{"padding": True, **options}
    )
    with torch.no_grad():
        return model(**inputs, labels=labels)


@pytest.mark.parametrize("parts", ["paper", "hcti"], indirect=True)
def test_scores_and_loss_follow_the_equations(parts):
    scorer, tokenizer = parts
    labels, reference = [3.8, 5.0, 0.0, 2.0], Reference(scorer.model)
    expected = np.array(
        [reference.probabilities(*(tokenizer.encode(t, add_special_tokens=False) for t in pair)) for pair in PAIRS]
    )
    output = forward(scorer.model, tokenizer, PAIRS, torch.tensor(labels))
    np.testing.assert_allclose(output.probabilities, expected, atol=1e-5)
    np.testing.assert_allclose(output.logits, expected @ np.arange(6)[:, None], atol=1e-5)
    assert output.loss.item() == pytest.approx(np.mean(list(map(kl, expected, labels))), abs=1e-5)
    assert output.logits.std() > 0.01


def test_padding_neighbours_and_order_change_nothing(parts):
    scorer, tokenizer = parts
    alone = torch.cat([forward(scorer.model, tokenizer, [pair]).logits for pair in PAIRS])
    for pairs, options in [
        (PAIRS, {"padding": "max_length", "max_length": 190}),
        (PAIRS, {"padding_side": "left"}),
        (PAIRS, {"truncation": True}),
        (PAIRS, {"return_token_type_ids": False}),
        ([(b, a) for a, b in PAIRS], {}),
    ]:
        np.testing.assert_allclose(forward(scorer.model, tokenizer, pairs, **options).logits, alone, atol=1e-5)


def test_blank_and_cut_text_is_flagged_in_forward(parts):
    scorer, tokenizer = parts
    output = forward(
        scorer.model, tokenizer, [("", ""), ("?!", "tea"), ("ᚠᚢᚦ", "ⴰⴱⴳ"), ("tea " * 600, "tea"), ("tea", "tea")]
    )
    assert output.flags.tolist() == [1, 1, 4, 2, 0]
    assert (output.logits[:, 0] > 0).tolist() == [False, False, bool(scorer.config.lookups), True, True]


def test_typed_markers_are_words(parts):
    scorer, tokenizer = parts
    scores = forward(scorer.model, tokenizer, [("dog [SEP] cat", "<script>"), ("dog sep cat", "script")]).logits
    assert scores[0].item() == pytest.approx(scores[1].item(), abs=1e-6)


@pytest.mark.parametrize("label", [-1.0, 5.5, float("nan")])
def test_labels_off_the_scale_are_refused(label):
    with pytest.raises(ValueError, match="from 0 to 5"):
        tiny.scorer("paper").model(torch.tensor([[1, 5, 2, 6]]), labels=torch.tensor([label]))


def test_the_paper_preset_has_the_papers_size():
    model = StsCnnGruModel(StsCnnGruConfig.from_preset("paper"))
    cnn, gru = 300 * 300 * (1 + 2 + 3) + 900, 2 * (300 * 900 + 900)
    head = 2 * (1200 * 900 + 900) + (900 * 900 + 900) + (900 * 6 + 6)
    assert sum(parameter.numel() for parameter in model.parameters()) == cnn + gru + head
    assert (model.config.max_tokens, model.config.dropout) == (30, 0.5)
