"""Which row is the header, which columns hold the texts, and what is said about it."""

import bz2
import io
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import StsError
from modeling_stscnngru.serving.page.preview import preview
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import PAIR, TEXT
from modeling_stscnngru.tables.writer import output_name

from .support import rows_in, saved, texts_in

WORDS = "Nr;Wort;Gegenteil\n01;up;down\n02;hot;cold\n03;left;right\n04;in;out\n"
NAME_LIKE = st.sampled_from(["left", "right", "a", "b", "text", "question", "source", "target", "title", "7", "Hi."])


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return file.getvalue()


@pytest.mark.parametrize("role", [PAIR, TEXT, PAIR.choosing(["left", "right"]), TEXT.choosing("question")])
@given(rows=st.lists(st.lists(NAME_LIKE, min_size=3, max_size=3), min_size=1, max_size=5), title=st.booleans())
def test_no_data_row_becomes_the_header(tmp_path, role, rows, title):
    path = saved(
        tmp_path, "Word list;;\n" * title + "".join(";".join(row) + "\n" for row in [["Nr", "Art", "Wort"], *rows])
    )
    assert rows_in(path, role) == rows


def test_unusual_names_among_several_columns_must_be_chosen(tmp_path):
    path = saved(tmp_path, WORDS)
    with pytest.raises(StsError, match="'Nr', 'Wort', 'Gegenteil'; choose with --columns"):
        texts_in(path)
    expected = [("up", "down"), ("hot", "cold"), ("left", "right"), ("in", "out")]
    assert texts_in(path, PAIR.choosing(["wort", "Gegenteil"])) == texts_in(path, PAIR.choosing(["2", "3"])) == expected
    with pytest.raises(StsError, match="'id', 'type', 'body'; choose with --column"):
        texts_in(saved(tmp_path, "id,type,body\n1,question,Where is it?\n2,text,Here\n"), TEXT)
    with pytest.raises(StsError, match="'id', 'type', ''; choose with --column"):
        texts_in(saved(tmp_path, "id,type,\n1,question,Where is it?\n2,text,Here\n"), TEXT)
    with pytest.raises(StsError, match="'id', 'body'; choose with --columns"):  # numbers are not one of a pair
        texts_in(saved(tmp_path, "id,body\n1,Tea\n2,Chai\n"))
    with pytest.raises(StsError, match="if row 1 is not the header pass --header-row"):
        texts_in(saved(tmp_path, "Details,,,Values\nid,a,b,label\n1,Tea,Chai,4\n"))


@pytest.mark.parametrize(
    ("role", "content", "first", "said"),
    [
        (PAIR, "English,Deutsch\nTea,Tee\n", ("Tea", "Tee"), "row 1 is the header; reading the text in 'English' and"),
        (PAIR, ",English,Deutsch\n0,Tea,Tee\n", ("Tea", "Tee"), "'English' and 'Deutsch'"),
        (PAIR, "What did he say?;What did she say?\nIs it late?;It is.\n", ("Is it late?", "It is."), "is the header"),
        (PAIR, "Is it late?,Has it come?\nWho?,Which one?\n", ("Is it late?", "Has it come?"), "found no header"),
        (PAIR, "It is late.,It is delayed.\nTea,Chai\n", ("It is late.", "It is delayed."), "found no header"),
        (PAIR, "A man runs,A man jogs,4.5\nTea,Chai,3\n", ("A man runs", "A man jogs"), "found no header"),
        (PAIR, "001,A dog runs.,A dog is running.\n002,Tea,Chai\n", ("A dog runs.", "A dog is running."), "no header"),
        (PAIR, "q1,It is late.,It is delayed.\nq2,Tea,Chai\n", ("It is late.", "It is delayed."), "no header"),
        (PAIR, "7,Tea,Chai,4.5\n8,Bus,Car,1\n", ("Tea", "Chai"), "no header"),
        (TEXT, "001,Reset it\n002,Close it\n", ("Reset it",), "no header"),
        (PAIR.choosing(["2", "3"]), "x,Tea,Chai\ny,Bus,Car\n", ("Bus", "Car"), "if it is not, pass --no-header"),
        (PAIR, "Report\nBy,Ann\n\nid,a,b\n1,Tea,Chai\n2,x,y\n", ("Tea", "Chai"), "row 4 is the header; title rows"),
        (TEXT, "Reset my password\nWhere is it, then?\nHello\n", ("Reset my password",), "found no header"),
        (PAIR, "Exported,today\n\na,b\nTea,Chai\n", ("Tea", "Chai"), "row 3 is the header; title rows"),
        (PAIR, "Wort;Gegenteil\nup;down\n\nleft;right\n", ("up", "down"), "row 1 is the header"),
        (TEXT, "My list\n\ntext\nTea\n", ("Tea",), "row 3 is the header; title rows"),
        (TEXT, "Apple\nPear\n", ("Apple",), "pass --header-row 1"),
        (TEXT, "Frage\nWo ist es?\n", ("Wo ist es?",), "reading the text in 'Frage'"),
    ],
    ids=range(18),
)
def test_every_guess_is_reported(tmp_path, caplog, role, content, first, said):
    assert texts_in(saved(tmp_path, content), role)[0] == first
    assert said in caplog.text


def test_an_id_is_never_taken_for_a_text_nor_a_name_for_data(tmp_path):
    assert texts_in(saved(tmp_path, "1,Tea,Chai\n2,Bus,Car\n"), header=False) == [("Tea", "Chai"), ("Bus", "Car")]
    with pytest.raises(StsError, match="'1', '2', '3', '4'; choose with --columns"):
        texts_in(saved(tmp_path, "1,Ann,It is late.,It is delayed.\n2,Bob,Tea,Chai\n"))
    for header in ("id,What the first one said,What the other one said", "2024,Wort,Gegenteil"):
        assert rows_in(saved(tmp_path, f"{header}\n1,Tea,Chai\n")) == [["1", "Tea", "Chai"]]


def test_the_header_can_be_stated(tmp_path):
    path = saved(tmp_path, "Exported,today\nEnglish,Deutsch\nTea,Tee\n")
    assert texts_in(path, header=2) == [("Tea", "Tee")]
    assert texts_in(saved(tmp_path, "sep=;\nTea;Chai\n"), header=False) == [("Tea", "Chai")]
    assert texts_in(saved(tmp_path, "Your question\nWho?\n"), TEXT, header=1) == [("Who?",)]
    with pytest.raises(StsError, match="row 9 is not a filled row"):
        texts_in(path, header=9)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("unicode.txt", "text1\ttext2\r\na, b\tc, é\r\n".encode("utf-16")),
        ("big-endian.csv", "\ufefftext1;text2\na, b;c, é\n".encode("utf-16-be")),
        ("array.json", '[\n {"text1": "a, b",\n  "text2": "c, é"}\n]'),
        ("short.csv", 'text1,text2,note\n"a, b","c, é"\n'),
        ("spaced.csv", '"text1", "text2"\n"a, b", "c, é"\n'),
        ("p.csv.zip", zipped(p="text1;text2\na, b;c, é\n")),
        ("p.zip", zipped(p="text1;text2\na, b;c, é\n")),
        ("p.csv.bz2", bz2.compress("text1;text2\na, b;c, é\n".encode())),
        ("p.csv.xz", lzma.compress("text1;text2\na, b;c, é\n".encode())),
    ],
    ids=range(9),
)
def test_ordinary_files_are_read(tmp_path, name, content):
    assert texts_in(saved(tmp_path, content, name)) == [("a, b", "c, é")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hint.csv", 'sep=,\ntext\n"a, b"\nc\n'),
        ("bare.csv", "text\na, b\nc\n"),
        ("unicode.txt", "id\ttext\r\n1\ta, b\r\n2\tc\r\n".encode("utf-16")),
        ("index.csv", ',text\n0,"a, b"\n1,c\n'),
    ],
    ids=range(4),
)
def test_ordinary_lists_are_read(tmp_path, name, content):
    assert texts_in(saved(tmp_path, content, name), TEXT) == [("a, b",), ("c",)]


def test_spaces_are_skipped_only_in_rows_typed_with_quotes(tmp_path):
    path = saved(tmp_path, "a,b\n" + "x, y\n" * 200 + 'x, "y, z"\n" ""p""", q\nx, "Yes" he said\n')
    assert rows_in(path)[199:] == [["x", " y"], ["x", "y, z"], [' "p"', " q"], ["x", ' "Yes" he said']]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("doc.pdf", b"%PDF-1.7\n\xe2\xe3", "this is a PDF, not a table"),
        ("book.csv", zipped(p="a,b"), "a zip archive or an Office document"),
        ("two.zip", zipped(p="a,b", q="a,b"), "a zip archive of 2 files"),
        ("p.csv.xz", b"\xfd7zXZ\0 broken", r"p\.csv\.xz: "),
        ("en.json", '{\n "hello": "Hello"\n}', "one JSON object, not a table"),
        ("p.json", '[{"a": "x", "b": "y"},\n{"a"}]', "line 2: not JSON"),
        ("p.json", '[{"a": "x", "b": "y"}, 3]', "row 2: found a JSON int"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, cause):
    with pytest.raises(StsError, match=cause):
        rows_in(saved(tmp_path, content, name))


def test_paired_files_are_paired_by_key_or_with_a_warning(tmp_path, caplog):
    english = saved(tmp_path, '{\n"tea": "Tea",\n"bus": "Bus"\n}', "en.json")
    german = saved(tmp_path, '{\n"bus": "Omnibus",\n"tea": "Tee"\n}', "de.json")
    assert texts_in([english, german]) == [("Tea", "Tee"), ("Bus", "Omnibus")]
    texts_in([saved(tmp_path, "tea,Tea\n", "en.csv"), saved(tmp_path, "bus,Bus\n", "de.csv")])
    assert "en.csv: paired line by line" in caplog.text


def test_a_preview_shows_what_a_job_would_read(tmp_path):
    path = saved(tmp_path, "Opposites\n" + WORDS)
    shown = preview(path, rows=1)
    assert (shown.header_row, shown.rows, shown.chosen) == (2, [["01", "up", "down"]], None)
    assert "no usual column names" in shown.problem
    assert preview(path, PAIR.choosing(shown.columns[1:]), ReadOptions(header=shown.header_row)).chosen == [1, 2]
    names = ["a.csv.gz", "a.tsv.xz", "a.po", "a.xlsm"]
    assert list(map(output_name, names)) == ["a.csv.gz", "a.tsv", "a.csv", "a.xlsm"]
