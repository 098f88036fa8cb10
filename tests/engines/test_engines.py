import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.engines.compiled.engine import CompiledEngine
from modeling_stscnngru.engines.compiled.reading import loop_of
from modeling_stscnngru.engines.compiled.workspace import MEMORY_LINES
from modeling_stscnngru.engines.numpy_engine import NumpyEngine
from modeling_stscnngru.engines.torch_engines import PackedEngine, _linear
from modeling_stscnngru.model.tokens import CUT, Tokens
from modeling_stscnngru.scoring.documents import reads_passages
from modeling_stscnngru.text.stock import without_surrogates

from ..support import tiny
from ..support.processes import ROOT
from .every import TARGETS, through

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
    """Through the scorer, but for texts that it reads as passages. Then through the loops and NumPy on their own."""
    runner, texts = scorer.runner, [text for pair in pairs for text in pair]
    expected, result = plain(scorer, pairs), scorer.score_details(pairs)
    flags, vectors = expected.flags.numpy(), expected.last_hidden_state[:, 0]
    whole = (flags & CUT == 0) | (not reads_passages(runner))
    np.testing.assert_allclose(result.scores[whole], expected.logits[whole, 0], atol=1e-4, rtol=0)
    np.testing.assert_allclose(result.same[whole], expected.same[whole], atol=1e-4, rtol=0)
    np.testing.assert_array_equal(scorer.score(pairs), result.scores)
    assert result.flag_bits[whole].tolist() == flags[whole].tolist()
    np.testing.assert_allclose(scorer.encode(texts[::2])[whole], vectors[whole], atol=1e-5)
    if isinstance(runner.engine, CompiledEngine):
        tokens = runner.read(texts)[0]
        scored = np.flatnonzero(flags & runner.settings.blank_flags == 0)
        unflagged = flags[scored] == 0
        for engine in (runner.engine, NumpyEngine(runner.settings, runner.weights)):
            found = engine.probabilities(tokens, 2 * scored, 2 * scored + 1)
            np.testing.assert_allclose(found[:, :6], expected.probabilities[scored], atol=2e-5, rtol=0)
            np.testing.assert_allclose(found[unflagged, 6], expected.same[scored][unflagged], atol=1e-4, rtol=0)
            np.testing.assert_allclose(engine.embed(tokens)[::2], vectors, atol=1e-5)


@pytest.fixture(
    scope="module", params=["paper", "hcti", "multilingual", "with senses", "bundled", "format 1", *list(TARGETS)[1:]]
)
def any_preset(request):
    if request.param in TARGETS:  # all the others use the first
        return through(request.param, tiny.scorer("multilingual"))
    if request.param == "with senses":  # as in format 2
        return tiny.scorer("multilingual", senses=3)
    folders = {"bundled": None, "format 1": FORMAT_1}
    return Scorer.from_pretrained(folders[request.param]) if request.param in folders else tiny.scorer(request.param)


def test_each_preset_gets_a_tuned_engine(any_preset):
    assert type(any_preset.runner.engine) in (PackedEngine, CompiledEngine)


def test_arrays_of_other_types_are_converted_for_the_loops():
    scorer, pairs = tiny.scorer("multilingual"), [row[:2] for row in tiny.labelled(20, 0)]
    other = through(next(iter(TARGETS)), scorer)
    other.runner.weights["verdict.slots"] = other.runner.weights["verdict.slots"].astype(np.int64)
    np.testing.assert_array_equal(other.score_details(pairs).same, scorer.score_details(pairs).same)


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
        read = loop_of(any_preset.runner.library, reader)
        (ours, our_spans), (theirs, their_spans) = reader(texts, 20), reader(texts, 20, read)
        np.testing.assert_equal([vars(ours), our_spans], [vars(theirs), their_spans])
        np.testing.assert_equal(reader.votes(texts), reader.votes(texts, read))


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


def test_new_readers_meet_new_characters_in_several_threads_at_once(bundled):
    jobs = [[f"{a} {chr(0x4E00 + seed)} {b}" for a, b, _ in tiny.labelled(1500, seed)] for seed in range(4)]
    expected = [vars(bundled.runner.tokenize(job)) for job in jobs]
    for _ in range(30):
        runner = through(next(iter(TARGETS)), bundled).runner
        with ThreadPoolExecutor(len(jobs)) as pool:
            np.testing.assert_equal([vars(tokens) for tokens in pool.map(runner.tokenize, jobs)], expected)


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


@pytest.mark.parametrize("engine", TARGETS)
@pytest.mark.parametrize("room", [0, 8])
def test_words_that_find_no_room_in_the_memo_score_the_same(bundled, monkeypatch, engine, room):
    jobs = [[row[:2] for row in tiny.labelled(150, seed)] + [("dog cat tea " * 40, "red " * 120)] for seed in range(40)]
    roomy = through(engine, bundled)
    expected = [(roomy.score_details(job).same, roomy.encode([a for a, _ in job])) for job in jobs]
    monkeypatch.setattr(f"{CompiledEngine.__module__}._MOST_WORDS", room)
    monkeypatch.setattr(f"{CompiledEngine.__module__}._BLOCKS", 1)
    scorer = through(engine, bundled)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda job: (scorer.score_details(job).same, scorer.encode([a for a, _ in job])), jobs))
    np.testing.assert_equal(found, expected)
    assert scorer.runner.engine._memo.used[0] <= room + 1


def test_the_memo_starts_again_once_it_has_missed_many_words(bundled, monkeypatch):
    monkeypatch.setattr(f"{CompiledEngine.__module__}._MOST_WORDS", 4)
    monkeypatch.setattr(f"{CompiledEngine.__module__}._MOST_MISSED", 20)
    scorer = through(next(iter(TARGETS)), bundled)
    scorer.encode(["the dog runs home"])
    scorer.encode(["der Hund schläft"] * 10)
    assert scorer.runner.engine._memo.missed[0] > 20
    scorer.encode(["der Hund schläft"] * 10)
    assert scorer.runner.engine._memo.missed[0] == 0


@given(texts=st.lists(st.one_of(st.text(TRICKY, max_size=30), SENTENCES), max_size=5))
@example(texts=["ᚠ " * known + "dog " * 150 for known in range(0, 150, 7)] + ["dog " * 20 + "ᚠ " * 200])
def test_the_readers_count_of_unknown_words_gives_the_same_flags_as_its_tokens(bundled, texts):
    tokens = bundled.runner.tokenize(texts)
    assert tokens.unknown is not None and tokens.copied().unknown is None
    assert bundled.runner.flags(tokens).tolist() == bundled.runner.flags(tokens.copied()).tolist()


@given(st.lists(st.lists(st.sampled_from(["*", "**", "a", " ", "&", "amp;", "<", "b>", "é"])).map("".join)))
def test_markup_is_mended_within_each_text_alone(bundled, texts):
    together = bundled.runner.tokenize(texts)
    alone = Tokens.joined([bundled.runner.tokenize([]), *(bundled.runner.tokenize([text]) for text in texts)])
    np.testing.assert_equal(vars(together.copied()), vars(alone))


def test_the_readers_memory_changes_nothing_when_full_or_in_another_language(bundled):
    reader = bundled.runner.reader
    read = loop_of(bundled.runner.library, reader)
    texts = ["Le chat dort, pass word, qu'est-ce?", "The chat is open, pass word.", "unfrobnicated x5 well-known"] * 2
    texts += ["a-b-c " * 30 + "der Hund schläft", "  ", " tea  time "]
    letters = np.random.default_rng(0).integers(ord("a"), ord("z"), (MEMORY_LINES // 50 + 1, 50 * 7), np.uint8)
    letters[:, ::7] = ord(" ")
    strangers = [row.tobytes().decode() for row in letters]
    for limit in (3, 200):
        tokens, spans = reader([*texts, *strangers[::100]], limit)
        for _ in range(2):
            found, found_spans = reader([*texts, *strangers[::100]], limit, read)
            np.testing.assert_equal([vars(found), found_spans], [vars(tokens), spans])
            np.testing.assert_equal(reader.votes(texts, read), reader.votes(texts))
            reader(strangers, limit, read)
