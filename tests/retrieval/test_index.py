import csv
import io
import json
import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_stscnngru import Index, Scorer, StsError, dedupe, search
from modeling_stscnngru.retrieval import index_file, neighbours

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401
from .support import read, rewrite

SAVED = Path(__file__).parents[1] / "saved"
FAQ = [
    ("id", "question", "team"),
    ("007", "How do I change my password?", "account"),
    ("b", "Where is the train station?", "travel"),
    ("c", "", "none"),
    ("d", "Order 1234 has shipped", "delivery"),
    ("e", "where is the train station?", "travel"),
]


@pytest.fixture(scope="module")
def frozen():
    return Scorer.from_pretrained(SAVED / "format-1/multilingual")


@pytest.fixture
def faq(tmp_path):
    return tiny.write(tmp_path / "faq.csv", FAQ, ",")


@pytest.fixture
def stored(faq, bundled, tmp_path):
    Index.build(faq, scorer=bundled).save(path := tmp_path / "faq.index")
    return path


def table(out):
    return list(csv.DictReader(io.StringIO(out)))


def test_a_saved_index_answers_as_its_texts_do(stored, bundled):
    index, queries = Index.open(stored, scorer=bundled), ["Wo ist der Bahnhof?", "", "new password", "new password"]
    for hits, wanted in zip(search(queries, index, 3), search(queries, [r[1] for r in FAQ[1:]], 3), strict=True):
        assert [hit.columns for hit in hits] == [dict(zip(FAQ[0], FAQ[1 + w.position], strict=True)) for w in wanted]
        assert [hit.score for hit in hits] == pytest.approx([w.score for w in wanted], abs=1e-3)
    assert [each.label for each in search(queries[:2], index, labels="Team ")] == ["travel", None]
    assert not index._contents.meaning.codes.flags.writeable  # mapped, not copied
    assert stored.stat().st_mode == (stored.parent / "faq.csv").stat().st_mode


@settings(max_examples=15)
@given(st.lists(st.one_of(st.lists(st.sampled_from(["", *tiny.WORDS[4:10]]), max_size=4), st.integers(1, 3))))
def test_changes_follow_a_dict(frozen, tmp_path_factory, steps):
    index, model, path = Index.build([], scorer=frozen), {}, tmp_path_factory.mktemp("steps") / "x"
    for step in steps:
        if isinstance(step, list):
            ids = index.add(step)
            assert not model.keys() & ids
            model |= zip(ids, step, strict=True)
        else:
            index.remove(gone := list(model)[::step])
            model = {key: text for key, text in model.items() if key not in gone}
        index.save(path)
        index = Index.open(path, scorer=frozen)
    assert [(row.id, row.text) for row in index] == list(model.items())
    found = {(hit.id, hit.text) for hit in search(["dog"], index, 10**9)[0]}
    assert found == {(key, text) for key, text in model.items() if text}


def test_new_rows_are_checked_against_stored_ones(stored, bundled):
    index = Index.open(stored, scorer=bundled)
    today = ["Tea is ready", "Order 1243 has shipped", "Wo ist der Bahnhof?", "tea is ready", "order 1234 has shipped"]
    groups = dedupe(today, 4, against=index)
    assert [(getattr(keep, "id", keep), others) for keep, others, _ in groups] == [("b", [2]), ("d", [4]), (0, [3])]
    assert [(keep.id, [row.id for row in others]) for keep, others, _ in dedupe(index)] == [("b", ["e"])]
    assert dedupe(today[:3], against=Index.build([], scorer=bundled)) == []


def test_the_commands(cli, refused, faq, tmp_path):
    where = ("--index", tmp_path / "faq.index")
    assert cli("index", "build", *where, "--input", faq)[0] == 0
    assert "--overwrite" in refused("index", "build", *where, "--input", faq)
    more = tiny.write(tmp_path / "more.csv", [("ID", "Question", "seen"), ("b", "Can I bring my dog?", "=1+1")], ",")
    assert "'b'" in refused("index", "add", *where, "--input", more)
    assert "0 rows added, 1 replaced" in cli("index", "add", *where, "--input", more, "--replace")[2]
    (row,) = table(cli("search", "Can I bring a dog?", *where, "-k", 1)[1])
    assert float(row.pop("score")) > 3
    assert list(row.values()) == ["b", "Can I bring my dog?", "", "'=1+1", "Can I bring a dog?", "1"]
    assert json.loads(cli("search", "my password", *where, "--json")[1])[0]["hits"][0]["id"] == "007"
    assert [row["index_id"] for row in table(cli("dedupe", "--input", faq, *where)[1])] == ["007", "e", "", "d", "e"]
    assert [row["id"] for row in table(cli("dedupe", *where, "--kept-only")[1])] == ["007", "c", "d", "e", "b"]
    assert "'7'" in refused("index", "remove", *where, "e", "7")
    assert cli("index", "remove", *where, "e")[0] == cli("index", "remove", *where, "--input", more)[0] == 0
    info = json.loads(cli("index", "info", *where, "--json")[1])
    assert (info["rows"], info["searchable_rows"], info["columns"]) == (3, 2, ["id", "question", "team", "seen"])


def test_ids_must_tell_rows_apart(bundled, tmp_path):
    path = tiny.write(tmp_path / "t.csv", [("id", "text"), ("x", "tea"), ("x", "dog")], ",")
    with pytest.raises(StsError, match=r"t.csv, row 3: the id 'x' is also that of row 2"):
        Index.build(path, id_column="id", scorer=bundled)
    with pytest.raises(StsError, match=r"row 3: .* --number-rows"):
        Index.build(path, scorer=bundled)
    index = Index.build(path, number_rows=True, scorer=bundled)
    assert index.add(path) == [3, 4]
    assert list(index)[-1].columns == {"id_2": 4, "id": "x", "text": "dog"}
    with pytest.raises(StsError, match="no id column 'team'"):
        Index.build(tiny.write(path, [FAQ[0], FAQ[1]], ","), id_column="team", scorer=bundled).add(["tea"])


def test_numbers_are_never_taken_for_the_users_ids(cli, refused, tmp_path):
    path = tiny.write(tmp_path / "t.csv", [("id", "text"), (2, "tea"), (1, "dog"), (1, "cat"), (7, "?!")], ",")
    where = ("--index", tmp_path / "x")
    assert "row 5" in cli("index", "build", *where, "--input", path, "--number-rows")[2]  # the empty text
    before = where[1].read_bytes()
    assert "no ids by which to replace" in refused("index", "add", *where, "--input", path, "--replace")
    assert "--id-column" in refused("index", "remove", *where, 1)
    assert "--id-column" in refused("index", "remove", *where, "--input", path)
    assert "'3'" in refused("index", "remove", *where, "--id-column", "id", 1, 3)
    assert where[1].read_bytes() == before
    assert "2 rows removed" in cli("index", "remove", *where, "--id-column", "id", 1)[2]
    assert cli("index", "remove", *where, "--id-column", "id_2", 4)[0] == 0
    assert [row.text for row in Index.open(where[1])] == ["tea"]


def test_ids_that_come_later_are_not_taken_for_numbers(frozen, faq):
    index = Index.build(["tea"], column="question", scorer=frozen)
    index.add(faq)
    with pytest.raises(StsError, match="your rows' ids in 'id_2'"):
        index.remove([1])


def test_of_two_builds_on_one_path_the_later_is_refused(refused, faq, frozen, tmp_path, monkeypatch):
    path, build = tmp_path / "x", Index.build

    def overtaken(*arguments, **options):
        build(["dog"], scorer=frozen).save(path)
        return build(*arguments, **options)

    monkeypatch.setattr(Index, "build", overtaken)
    assert "exists" in refused("index", "build", "--index", path, "--input", faq)
    assert [row.text for row in Index.open(path)] == ["dog"]


def test_save_never_loses_another_writers_change(frozen, tmp_path):
    first = Index.build(["dog"], scorer=frozen)
    first.save(path := tmp_path / "x")
    (link := tmp_path / "link").symlink_to(path)
    second = Index.open(link, scorer=frozen)
    for word in ("cat", "bus"):  # its own saves do not stand in its way
        second.add([word])
        second.save(path)
    with pytest.raises(StsError, match="changed by another writer"):
        first.save(link)
    with pytest.raises(StsError, match="exists"):
        Index.build(["tea"], scorer=frozen).save(path)
    assert [row.text for row in Index.open(path)] == ["dog", "cat", "bus"]
    first.save(path, overwrite=True)
    assert len(Index.open(path)) == 1


def test_cells_come_back_as_strict_json(frozen, tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text('{"text": "tea", "a": NaN, "b": [Infinity]}\n{"text": "dog", "c": {"d": true}}\n')
    assert [row.columns for row in Index.build(path, scorer=frozen)] == [
        {"id": 1, "text": "tea", "a": None, "b": ["Infinity"], "c": None},
        {"id": 2, "text": "dog", "a": None, "b": None, "c": {"d": True}},
    ]


def test_other_weights_are_refused_until_it_is_rebuilt(cli, refused, stored):
    other = ("--index", stored, "--model", SAVED / "format-1/multilingual")
    assert f"stscnngru index build --index {stored}" in refused("search", "the train", *other)
    before = list(Index.open(stored))
    assert cli("index", "build", *other)[0] == cli("search", "the train", *other)[0] == 0
    assert list(Index.open(stored)) == before and "other weights" in refused("dedupe", "--index", stored)


@pytest.fixture
def outdated(faq, frozen, tmp_path):
    """As a release whose bundled model was `frozen` would have saved it."""
    Index.build(faq, scorer=frozen).save(path := tmp_path / "old.index")
    assert not read(path).bundled
    rewrite(path, bundled="true")
    return path


def test_an_index_of_earlier_bundled_weights_is_encoded_again_once(cli, outdated, stored):
    arguments = ("search", "the train station", "--index")
    first, second, fresh = cli(*arguments, outdated), cli(*arguments, outdated), cli(*arguments, stored)
    assert first[:2] == second[:2] == fresh[:2] and first[0] == 0
    assert "encoding its 5 rows again" in first[2] and "again" not in second[2]
    assert Index.open(outdated).info() == Index.open(stored).info() and read(outdated).bundled


def test_an_index_that_does_not_say_so_is_known_by_its_fingerprint(outdated, bundled):
    header = asdict(read(outdated).header) | {"weights": "296cdbb58ac9e984"}
    rewrite(outdated, bundled=None, header=json.dumps(header))
    assert read(outdated).bundled


def test_a_read_only_index_is_encoded_in_memory(outdated, caplog):
    outdated.chmod(0o444)
    before, index = outdated.read_bytes(), Index.open(outdated)
    assert [search(["my password"], index, 1)[0][0].id for _ in range(2)] == ["007"] * 2
    assert outdated.read_bytes() == before and caplog.text.count("read-only; working from memory") == 1


def test_encoding_again_neither_loses_nor_saves_a_change(outdated):
    early, unsaved = Index.open(outdated), Index.open(outdated)
    unsaved.remove(["b"])
    assert search(["my password"], unsaved, 1)[0] and len(Index.open(outdated)) == 5
    with Index.edit(outdated) as index:
        index.remove(["d"])
    assert search(["my password"], early, 1)[0] and len(Index.open(outdated)) == 4


def test_an_index_that_was_encoded_again_can_still_be_saved(outdated):
    index = Index.open(outdated)
    index.add(tiny.write(outdated.parent / "more.csv", [("id", "question"), ("z", "tea")], ","))
    index.save(outdated)
    assert len(Index.open(outdated)) == 6


def test_rows_are_added_to_an_index_of_earlier_bundled_weights(cli, outdated, bundled, tmp_path):
    more = tiny.write(tmp_path / "more.csv", [("id", "question"), ("z", "Can I bring my dog?")], ",")
    assert cli("index", "add", "--index", outdated, "--input", more)[0] == 0
    assert read(outdated).header.weights == bundled.fingerprint
    assert [hits[0].id for hits in search(["my dog", "my password"], Index.open(outdated), 1)] == ["z", "007"]


def test_only_the_bundled_model_encodes_an_index_again_unasked(outdated):
    before = outdated.read_bytes()
    with pytest.raises(StsError, match="other weights"):
        search(["dog"], Index.open(outdated), scorer=tiny.scorer("multilingual", seed=5))
    assert outdated.read_bytes() == before


def test_other_vectors_of_the_same_width_are_refused(frozen):
    with pytest.raises(StsError, match="other weights"):
        search(["dog"], Index.build(tiny.WORDS, scorer=frozen), scorer=tiny.scorer("multilingual", seed=5))


def test_files_that_are_not_whole_indexes(refused, stored, faq):
    whole, text = stored.read_bytes(), faq.read_bytes()
    assert "not an index" in refused("index", "build", "--index", faq, "--input", faq, "--overwrite")
    assert faq.read_bytes() == text and "cannot open" in refused("index", "remove", "--index", faq.parent / "no", "1")
    rewrite(stored, version="3")
    assert "format 3 is newer" in refused("index", "info", "--index", stored)
    for size, cause in ((0, "not an index"), (40, "not an index"), (len(whole) - 1, "cut short")):
        stored.write_bytes(whole[:size])
        assert cause in refused("search", "tea", "--index", stored)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_kill_during_a_write_changes_nothing(stored):
    def die_while_writing():
        def half(arrays, path, metadata):
            path.write_bytes(b"half")
            os.kill(os.getpid(), signal.SIGKILL)

        index_file.save_file = half
        with Index.edit(stored) as index:
            index.remove(["b"])

    before, child = stored.read_bytes(), multiprocessing.get_context("fork").Process(target=die_while_writing)
    child.start()
    child.join(60)
    assert child.exitcode == -signal.SIGKILL and stored.read_bytes() == before
    with Index.edit(stored) as index:  # nor is the lock left held
        index.remove(["d"])
    assert len(Index.open(stored)) == 4 and not list(stored.parent.glob("*partial*"))


def test_writers_take_turns_and_readers_see_whole_indexes(frozen, tmp_path):
    Index.build(["dog"], scorer=frozen).save(path := tmp_path / "x")
    early = Index.open(path, scorer=frozen)

    def write_then_read(word):
        with Index.edit(path, scorer=frozen) as index:
            index.add([word])
        return word in [hit.text for hit in search([word], Index.open(path, scorer=frozen), 99)[0]]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_then_read, tiny.WORDS[5:13]))
    assert len(Index.open(path)) == 9 and [hit.text for hit in search(["cat"], early, 99)[0]] == ["dog"]


@pytest.mark.parametrize("reach", [1, neighbours.REACH], ids=["cells", "exact"])
def test_format_1_still_opens_and_changes(frozen, tmp_path, monkeypatch, reach):
    monkeypatch.setattr(neighbours, "REACH", reach)
    path = shutil.copy(SAVED / "index-1/shop.index", tmp_path)
    expected = json.loads((SAVED / "index-1/hits.json").read_text(encoding="utf-8"))
    index = Index.open(path, scorer=frozen)
    for query, wanted in expected.items():
        hits = search([query], index, 2)[0]
        assert [hit.columns for hit in hits] == [columns for columns, _ in wanted]
        assert [hit.score for hit in hits] == pytest.approx([score for _, score in wanted], abs=1e-3)
    contents = read(path)
    texts = contents.texts.take(contents.items.firsts())
    meaning, spelling = contents.meaning, contents.spelling
    assert spelling.postings.tolist() == spelling.of(texts).postings.tolist()
    assert (meaning.nearest(frozen.encode(texts[:9]), 1).ravel() == np.arange(9)).all()
    index.remove(["sku-3"])
    index.save(path)
    assert len(Index.open(path)) == len(contents) - 1
