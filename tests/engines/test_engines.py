import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.engines.compiled.engine import FusedEngine
from modeling_stscnngru.engines.torch_engines import PlainEngine
from modeling_stscnngru.text.tokens import tokenize

from ..support import tiny

SENTENCES = st.lists(st.sampled_from([*tiny.WORDS, "ᚠ", "chat", "le", "15", "猫"]), max_size=70).map(" ".join)
TRICKY = "nt'’.,0195 aAßİıé\u0301\u0323\u200b\u200d٣٫الكتابة\u064e猫がｶﾞ%$+▁ᚠﷺ㎏½\ud83d\0"


def plain(scorer, pairs):
    """The model's own forward pass, on what the library's tokenizer gives."""
    encodings = scorer.tokenizer.encode_batch(pairs)
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(each.ids) for each in encodings], batch_first=True)
    with torch.no_grad():
        return scorer.model(ids)


def assert_agrees(scorer, pairs):
    scorer.engine()  # the tuned one, however small the job
    expected, result = plain(scorer, pairs), scorer.score_details(pairs)
    np.testing.assert_allclose(result.scores, expected.logits[:, 0], atol=1e-4, rtol=0)
    assert result.flag_bits.tolist() == expected.flags.tolist()
    np.testing.assert_allclose(scorer.encode([a for a, _ in pairs]), expected.last_hidden_state[:, 0], atol=1e-5)


def test_the_tuned_path_is_the_default(any_preset):
    assert type(any_preset.engine()) is not PlainEngine


def test_small_first_jobs_do_not_wait_for_the_compiler(monkeypatch):
    monkeypatch.setattr(FusedEngine, "is_ready", staticmethod(lambda: False))
    scorer = tiny.scorer("multilingual")
    kinds = [type(scorer.engine(1)) for _ in range(25)]
    assert (kinds[0], kinds[-1], type(tiny.scorer("multilingual").engine(5000))) == (
        PlainEngine,
        FusedEngine,
        FusedEngine,
    )


@given(pairs=st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=6))
@example(pairs=[("dog cat " * n, "the tea is red " * n) for n in (150, 8, 16, 16, 1)])
def test_it_agrees_with_the_plain_forward_pass(any_preset, pairs):
    assert_agrees(any_preset, pairs)


def test_it_agrees_across_chunks(any_preset):
    assert_agrees(any_preset, [row[:2] for row in tiny.labelled(2300, 0)])


def test_it_agrees_on_real_text(bundled, real_data):
    for language in sts_files.STSB_LANGUAGES:
        assert_agrees(bundled, [row[:2] for row in sts_files.stsb(real_data, "dev", language)[::3]])


@pytest.mark.parametrize("shape", [{"self_attention": True}, {"windows": []}, {"gru_units": 0}, {"match_width": 0}])
def test_other_shapes_are_served_too(shape):
    assert_agrees(tiny.scorer("multilingual", **shape), [*(row[:2] for row in tiny.labelled(20, 0)), ("", "dog")])


def assert_same_tokens(scorer, texts):
    engine = scorer.engine()
    assert isinstance(engine, FusedEngine) and engine._pieces is not None
    ours, theirs = engine.tokenize(texts), tokenize(scorer.tokenizer, texts, 256)
    assert (ours.lengths.tolist(), ours.ids.tolist()) == (theirs.lengths.tolist(), theirs.ids.tolist())


@given(texts=st.lists(st.one_of(st.text(TRICKY, max_size=30), st.text(max_size=30)), max_size=5))
@example(texts=["isn't 12,000.50 1.2345 1,000,000 n''t 3.5.2 .5", "x" * 900, "ﷺ" * 300, "e\u0301\u0323", "15个iPhone"])
def test_the_compiled_tokenizer_matches_the_library(bundled, texts):
    for text in texts:
        assert_same_tokens(bundled, [text])
    assert_same_tokens(bundled, texts)


def test_the_compiled_tokenizer_matches_on_real_text(bundled, real_data):
    groups = [sts_files.stsb(real_data, "dev", language) for language in sts_files.STSB_LANGUAGES]
    for rows in [*groups, sts_files.tatoeba(real_data, "ar")]:
        texts = [text for row in rows for text in row[:2]]
        assert bundled.engine()._pieces.tokenize(texts, 256) is not None
        assert_same_tokens(bundled, texts)


@pytest.mark.parametrize("preset", ["paper", "multilingual"])
def test_changed_weights_leave_nothing_stale(preset):
    scorer, pairs = tiny.scorer(preset), [row[:2] for row in tiny.labelled(10, 0)]
    changes = [
        lambda: scorer.model.encoder.convolutions[0].weight.data.mul_(3),
        lambda: scorer.model.encoder.vectors.fill(
            torch.randn(scorer.model.encoder.vectors.table.shape)
            * (torch.arange(len(scorer.model.encoder.vectors.table)) > 3)[:, None]
        ),
        lambda: scorer.model.load_state_dict(tiny.scorer(preset, seed=1).model.state_dict()),
    ]
    for change in changes:
        before = scorer.score(pairs)
        change()
        assert abs(scorer.score(pairs) - before).max() > 1e-3
        assert_agrees(scorer, pairs)


def test_threads_get_their_own_scores(any_preset):
    jobs = [
        [(a + chr(0x4E00 + 40 * seed + i), b) for i, (a, b, _) in enumerate(tiny.labelled(40, seed))]
        for seed in range(48)
    ]
    fresh = Scorer(any_preset.model, any_preset.tokenizer)
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(fresh.score, jobs))
    np.testing.assert_array_equal(together, [any_preset.score(job) for job in jobs])


def test_a_scorer_can_be_sent_to_a_worker():
    scorer, pairs = tiny.scorer("multilingual"), [("dog [SEP] cat", "the dog")]
    expected = scorer.score(pairs)
    assert pickle.loads(pickle.dumps(scorer)).score(pairs) == expected


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(any_preset, tmp_path):
    any_preset.save_pretrained(tmp_path)
    pairs = [row[:2] for row in tiny.labelled(50, 0)]
    np.testing.assert_allclose(
        Scorer.from_pretrained(tmp_path, device="cuda").score(pairs), any_preset.score(pairs), atol=1e-2
    )


def test_a_missing_device_is_named(refused):
    assert "cannot use the device 'cuda:99'" in refused("score", "a", "b", "--device", "cuda:99")
