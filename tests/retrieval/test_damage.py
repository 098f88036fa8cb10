import json
import shutil
from pathlib import Path

import pytest

from modeling_stscnngru import Index, Scorer, StsError, search
from modeling_stscnngru.retrieval import damage, neighbours
from modeling_stscnngru.retrieval.spelling import Spelling

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401
from .support import read, rewrite

SAVED = Path(__file__).parents[1] / "saved"
MODEL = SAVED / "format-1/multilingual"
OLD = SAVED / "index-1/shop.index"


@pytest.fixture(scope="module")
def frozen():
    return Scorer.from_pretrained(MODEL)


@pytest.fixture(params=["checksums", "none"])
def path(request, tmp_path):
    if request.param == "none":
        return Path(shutil.copy(OLD, tmp_path))
    Index.open(OLD).save(tmp_path / "shop.index")
    return tmp_path / "shop.index"


def places(content):
    """Where each array lies in the file."""
    data = 8 + int.from_bytes(content[:8], "little")
    layout = json.loads(content[8:data])
    del layout["__metadata__"]
    return {name: range(*(data + offset for offset in entry["data_offsets"])) for name, entry in layout.items()}


def zeroed(content, part):
    return content[: part.start] + bytes(len(part)) + content[part.stop :]


def test_every_command_refuses_an_index_whose_end_is_zeroed(path, cli, refused, tmp_path):
    where = ("--index", path)
    assert json.loads(cli("index", "info", *where, "--json")[1])["checksums"] == (path.read_bytes() != OLD.read_bytes())
    size = path.stat().st_size
    path.write_bytes(content := zeroed(path.read_bytes(), range(size - size // 10, size)))
    rows = tiny.write(tmp_path / "more.csv", [("sku", "title"), ("new", "tea")], ",")
    model = ("--model", MODEL)
    for command in (
        ("search", "red kettle", *model),
        ("dedupe", *model),
        ("index", "info"),
        ("index", "remove", "sku-1"),
        ("index", "add", "--input", rows, *model),
        ("index", "build", *model),
    ):
        assert f"{path}: the index is damaged" in refused(*command, *where)
    with pytest.raises(StsError, match="damaged"):
        Index.open(path).save(tmp_path / "copy")
    assert path.read_bytes() == content
    assert cli("index", "build", *where, "--input", rows, "--overwrite")[0] == cli("index", "info", *where)[0] == 0


def test_zeros_are_found_in_any_array(path):
    whole = path.read_bytes()
    for place in places(whole).values():
        for part in (place[len(place) // 3 : 2 * len(place) // 3], place[-len(place) // 4 :]):
            if (content := zeroed(whole, part)) != whole:
                path.write_bytes(content)
                with pytest.raises(StsError, match="damaged"):
                    Index.open(path, in_memory=True).verify()


def test_a_changed_bit_is_found_or_changes_nothing(tmp_path):
    Index.open(OLD).save(path := tmp_path / "x")
    whole, original = path.read_bytes(), Index.open(OLD)
    data = min(place.start for place in places(whole).values())
    for position in (*range(0, data, 11), *range(data, len(whole), 61)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        try:
            (index := Index.open(path, in_memory=True)).verify()
        except StsError:
            continue
        assert position < data and list(index) == list(original) and index.info() == original.info()


@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_search_tests_what_it_reads_and_no_more(frozen, tmp_path, monkeypatch, has_checksums):
    monkeypatch.setattr(damage, "BLOCK_BYTES", 64)
    wanted = "the kettle boiled in Zanzibar"
    texts = [" " * 200, *(row[0] for row in tiny.labelled(100, 1)), wanted, "tea is ready"]
    Index.build(texts, scorer=frozen).save(path := tmp_path / "x")
    if not has_checksums:
        rewrite(path)
    whole, expected = path.read_bytes(), search([wanted], Index.open(path, scorer=frozen), 1)
    text, postings = (places(whole)[name] for name in ("texts.data", "spelling.postings"))
    feature = int(read(path).spelling.postings.searchsorted(Spelling.of(["Zanzibar"]).postings[0]))
    for needed in (range(whole.index(b"Zanzibar"), text.stop - 12), postings[8 * feature : 8 * feature + 8]):
        path.write_bytes(zeroed(whole, needed))
        index = Index.open(path, scorer=frozen)
        with pytest.raises(StsError, match="damaged"):
            search([wanted], index, 1)
    path.write_bytes(whole[: text.start] + b"\xff" + whole[text.start + 1 :])  # in a row that no search can find
    index = Index.open(path, scorer=frozen)
    assert search([wanted], index, 1) == expected
    with pytest.raises(StsError, match="damaged"):
        index.verify()


def test_odd_rows_of_a_file_without_checksums_are_not_damage(any_preset, tmp_path, monkeypatch):
    monkeypatch.setattr(damage, "BLOCK_BYTES", 8)
    monkeypatch.setattr(neighbours, "REACH", 1)
    texts = ["", "\0" * 40, "tea" + "\0" * 40, "a\0dog", "书猫喜欢" * 5, "ᚠᚢᚦ", "😀😀😀", "\ud83d", "?!", "tea", "dog"]
    for rows in (texts, []):
        Index.build(rows, scorer=any_preset).save(path := tmp_path / "x", overwrite=True)
        assert Index.open(path).verify()
        rewrite(path)
        assert not Index.open(path).verify() and len(list(Index.open(path))) == len(rows)


def test_a_file_that_is_written_over_while_open_is_refused(path, frozen):
    mapped, copied = Index.open(path, scorer=frozen), Index.open(path, scorer=frozen, in_memory=True)
    expected = search(["red kettle"], mapped)
    path.write_bytes(b"")
    for use in (list, Index.verify, lambda index: index.remove(["sku-1"]), lambda index: search(["tea"], index)):
        with pytest.raises(StsError, match="written over"):
            use(mapped)
    assert search(["red kettle"], copied) == expected
