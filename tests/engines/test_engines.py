import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.engines import runner
from modeling_stscnngru.engines.compiled.engine import CompiledEngine
from modeling_stscnngru.engines.compiled.reading import read
from modeling_stscnngru.engines.numpy_engine import NumpyEngine
from modeling_stscnngru.engines.torch_engines import PackedEngine, _linear
from modeling_stscnngru.text.stock import without_surrogates

from ..support import tiny
from ..support.processes import ROOT

FORMAT_1 = ROOT / "tests/saved/format-1/multilingual"
ODD = ["ᚠ", "chat", "le", "15", "fifteen", "猫", "ketle", "dogcat", "x-15", "x15", "$", "-3.5", "✅", "qq"]
ODD += ["?", ".", "1.250", "1250", "kg", "ikkje", "แมวกิน"]
SENTENCES = st.lists(st.sampled_from([*tiny.WORDS, *ODD]), max_size=70).map(" ".join)
TRICKY = "nt'’.,0195 aAßİıé\u0301\u0323\u200b\u200d٣٫الكتابة\u064e猫がｶﾞ%$+*x?kg▁ᚠﷺ㎏½\ud83d\0"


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
    np.testing.assert_allclose(result.same, expected.same, atol=1e-4, rtol=0)
    np.testing.assert_array_equal(scorer.score(pairs), result.scores)
    assert result.flag_bits.tolist() == expected.flags.tolist()
    np.testing.assert_allclose(scorer.encode([a for a, _ in pairs]), expected.last_hidden_state[:, 0], atol=1e-5)
    if isinstance(engine, CompiledEngine):
        light, (tokens, _) = NumpyEngine(engine.settings, engine.weights), scorer.runner.read(np.ravel(pairs).tolist())
        firsts = np.flatnonzero(result.scores) * 2
        found = light.probabilities(tokens, firsts, firsts + 1)
        np.testing.assert_allclose(found[:, :6], expected.probabilities[firsts // 2], atol=2e-5, rtol=0)
        whole = result.flag_bits[firsts // 2] == 0
        np.testing.assert_allclose(found[whole, 6], result.same[firsts // 2][whole], atol=1e-4, rtol=0)
        np.testing.assert_allclose(light.embed(tokens)[::2], expected.last_hidden_state[:, 0], atol=1e-5)


@pytest.fixture(scope="module", params=["paper", "hcti", "multilingual", "with senses", "bundled", "format 1"])
def any_preset(request):
    if request.param == "with senses":  # as in format 2
        return tiny.scorer("multilingual", senses=3)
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


def test_the_cache_of_the_loops_is_found_until_their_source_changes(bundled, monkeypatch):
    assert runner._loops_loaded() and runner._loops_on_disk()
    monkeypatch.setattr(runner, "source_version", lambda: "upgraded")
    assert not runner._loops_on_disk()


@given(pairs=st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=6))
@example(pairs=[("dog cat " * n, "the tea is red " * n) for n in (150, 8, 16, 16, 1)])
@example(pairs=[("the dog runs" + end, "the dog runs?") for end in ("", ".", "?", " 5")] + [("1.250 g", "1250 g")])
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
    scorer = Scorer.from_pretrained(FORMAT_1)
    tokens = scorer.runner.tokenize(texts)
    expected = [scorer.tokenizer.encode(without_surrogates(text), add_special_tokens=False).ids for text in texts]
    assert [
        tokens.ids[start:][:size].tolist() for start, size in zip(tokens.starts, tokens.lengths, strict=True)
    ] == expected


def test_a_changed_model_scores_through_a_new_scorer():
    scorer, pairs = tiny.scorer("multilingual"), [("the dog runs", "a dog runs")]
    before = scorer.score(pairs)
    scorer.model.head.bins.bias.data[0] += 100
    changed = Scorer(scorer.model, scorer.tokenizer)
    assert changed.score(pairs) < 0.01 < before == scorer.score(pairs)
    assert changed.fingerprint != scorer.fingerprint


def test_torchs_private_linear_operation_is_still_a_linear_layer():
    x, weight, bias = torch.randn(40, 8), torch.randn(5, 8), torch.randn(5)
    torch.testing.assert_close(_linear(x, weight, bias), x @ weight.T + bias, atol=1e-5, rtol=0)
    torch.testing.assert_close(_linear(x, weight), x @ weight.T, atol=1e-5, rtol=0)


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
