import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import normalizers

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.engines import runner
from modeling_stscnngru.engines.compiled.engine import CompiledEngine
from modeling_stscnngru.engines.compiled.reading import read
from modeling_stscnngru.engines.numpy_engine import NumpyEngine
from modeling_stscnngru.engines.torch_engines import PackedEngine

from ..support import tiny
from ..support.processes import ROOT

FORMAT_1 = ROOT / "tests/saved/format-1/multilingual"
ODD = ["ᚠ", "chat", "le", "15", "fifteen", "猫", "ketle", "dogcat", "x-15", "x15", "$", "-3.5", "✅", "qq"]
SENTENCES = st.lists(st.sampled_from([*tiny.WORDS, *ODD]), max_size=70).map(" ".join)
TRICKY = "nt'’.,0195 aAßİıé\u0301\u0323\u200b\u200d٣٫الكتابة\u064e猫がｶﾞ%$+▁ᚠﷺ㎏½\ud83d\0"


def plain(scorer, pairs):
    """The model's own forward pass, on what the library's tokenizer gives."""
    encodings = scorer.tokenizer.encode_batch(pairs)
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(each.ids) for each in encodings], batch_first=True)
    with torch.no_grad():
        return scorer.model(ids)


def assert_agrees(scorer, pairs):
    """Through the engine for large jobs and, if that is the compiled one, through NumPy too."""
    engine = scorer.runner.engine(10**9)
    expected, result = plain(scorer, pairs), scorer.score_details(pairs)
    np.testing.assert_allclose(result.scores, expected.logits[:, 0], atol=1e-4, rtol=0)
    assert result.flag_bits.tolist() == expected.flags.tolist()
    np.testing.assert_allclose(scorer.encode([a for a, _ in pairs]), expected.last_hidden_state[:, 0], atol=1e-5)
    if isinstance(engine, CompiledEngine):
        light, (tokens, _) = NumpyEngine(engine.settings, engine.weights), scorer.runner.read(np.ravel(pairs).tolist())
        firsts = np.flatnonzero(result.scores) * 2
        found = light.probabilities(tokens, firsts, firsts + 1)
        np.testing.assert_allclose(found, expected.probabilities[firsts // 2], atol=2e-5, rtol=0)
        np.testing.assert_allclose(light.embed(tokens)[::2], expected.last_hidden_state[:, 0], atol=1e-5)


@pytest.fixture(scope="module", params=["paper", "hcti", "multilingual", "bundled", "format 1"])
def any_preset(request):
    folders = {"bundled": None, "format 1": FORMAT_1}
    return Scorer.from_pretrained(folders[request.param]) if request.param in folders else tiny.scorer(request.param)


def test_large_jobs_get_a_tuned_engine(any_preset):
    assert type(any_preset.runner.engine(10**9)) in (PackedEngine, CompiledEngine)


@pytest.mark.parametrize(("on_disk", "pairs"), [(True, 10_000), (False, 100_000)])
def test_the_loops_load_once_the_work_repays_them(monkeypatch, on_disk, pairs):
    monkeypatch.setattr(runner, "_loops_loaded", lambda: False)
    monkeypatch.setattr(runner, "_loops_on_disk", lambda: on_disk)
    running = Scorer.from_pretrained(FORMAT_1).runner
    kinds = [type(running.engine(10 * pairs)) for _ in range(10)]  # a pair is about 100 characters
    assert (kinds[0], kinds[-1]) == (NumpyEngine, CompiledEngine)


def test_the_cache_of_the_loops_is_found(bundled):
    assert runner._loops_loaded() and runner._loops_on_disk()


@given(pairs=st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=6))
@example(pairs=[("dog cat " * n, "the tea is red " * n) for n in (150, 8, 16, 16, 1)])
def test_it_agrees_with_the_plain_forward_pass(any_preset, pairs):
    assert_agrees(any_preset, pairs)


def test_it_agrees_across_chunks(any_preset):
    assert_agrees(any_preset, [row[:2] for row in tiny.labelled(2300, 0)])


@pytest.mark.parametrize("side", [0, 1])
def test_it_agrees_when_one_text_meets_many(any_preset, side):
    others = [" ".join(tiny.WORDS[i % 7 : i % 40]) for i in range(200) for _ in range(1 + i % 2)]
    assert_agrees(any_preset, [("the red dog", other)[:: 1 - 2 * side] for other in [*others, "the red dog"]])


def test_it_agrees_on_real_text(bundled, real_data):
    for language in sts_files.STSB_LANGUAGES:
        assert_agrees(bundled, [row[:2] for row in sts_files.stsb(real_data, "dev", language)[::3]])


@pytest.mark.parametrize(
    "shape", [{"self_attention": True}, {"windows": []}, {"gru_units": 0}, {"match_width": 0}, {"kernels": 8}]
)
def test_other_shapes_are_served_too(shape):
    assert_agrees(tiny.scorer("multilingual", **shape), [*(row[:2] for row in tiny.labelled(20, 0)), ("", "dog")])


@given(texts=st.lists(st.one_of(st.text(TRICKY, max_size=30), st.text(max_size=30), SENTENCES), max_size=5))
@example(texts=["isn't 12,000.50 1.2345 1,000,000 n''t 3.5.2 .5", "x" * 900, "ﷺ" * 300, "e\u0301\u0323", "15个iPhone"])
def test_the_reader_is_the_same_compiled(any_preset, texts):
    if reader := any_preset.runner.reader:
        (ours, our_spans), (theirs, their_spans) = reader(texts, 20), reader(texts, 20, read)
        np.testing.assert_equal([vars(ours), our_spans], [vars(theirs), their_spans])


@given(texts=st.lists(st.one_of(st.text(TRICKY, max_size=30), SENTENCES), max_size=5))
def test_remembered_words_give_the_librarys_tokens(texts):
    remembering, asking = Scorer.from_pretrained(FORMAT_1), Scorer.from_pretrained(FORMAT_1)
    assert asking.tokenizer.get_vocab_size() > 4
    np.testing.assert_equal(*(vars(each.runner.tokenize(texts)) for each in (remembering, asking)))


@pytest.mark.parametrize("folder", [None, FORMAT_1])
def test_changes_through_the_model_and_tokenizer_reach_the_scores(folder):
    scorer, pairs = Scorer.from_pretrained(folder), [("the dog runs", "the cat sleeps")]
    before, same = scorer.score([*pairs, ("the dog runs", "the dog runs")])
    fingerprint = scorer.fingerprint
    scorer.tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace("cat sleeps", "dog runs"), *filter(None, [scorer.tokenizer.normalizer])]
    )
    assert scorer.score(pairs)[0] == pytest.approx(same, abs=1e-5) != before
    assert scorer.model.config.preset == "multilingual" and scorer.fingerprint == fingerprint
    scorer.model.head.bins.bias.data[0] += 100
    assert scorer.score([("the dog runs", "a dog runs")])[0] < 0.01 and scorer.fingerprint != fingerprint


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
    np.testing.assert_allclose(together, [any_preset.score(job) for job in jobs], atol=1e-5)


def test_a_scorer_can_be_sent_to_a_worker():
    pairs = [("dog [SEP] cat", "the dog")]
    for scorer in (tiny.scorer("multilingual"), Scorer.from_pretrained(FORMAT_1), Scorer.from_pretrained()):
        assert pickle.loads(pickle.dumps(scorer)).score(pairs) == pytest.approx(scorer.score(pairs), abs=1e-5)
    assert len(pickle.dumps(scorer)) < 1000  # the bundled weights are mapped there, not copied


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(any_preset, tmp_path):
    any_preset.save_pretrained(tmp_path)
    pairs = [row[:2] for row in tiny.labelled(50, 0)]
    np.testing.assert_allclose(
        Scorer.from_pretrained(tmp_path, device="cuda").score(pairs), any_preset.score(pairs), atol=1e-2
    )


def test_a_missing_device_is_named(refused):
    assert "cannot use the device 'cuda:99'" in refused("score", "a", "b", "--device", "cuda:99")
