import csv
import gzip
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from modeling_stscnngru import StsError
from modeling_stscnngru.corpora.labelled import read_labelled
from modeling_stscnngru.sources import open_table
from modeling_stscnngru.tables import text
from modeling_stscnngru.tables.cells import cells_of
from modeling_stscnngru.tables.delimited.blocks import BlockReader
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import BATCH_ROWS, PAIR, TEXT
from modeling_stscnngru.tables.writer import write_table

from .support import rows_in, saved

CLEAN = 'sentence1,sentence2,score\n"Tea, please",Café,4.5\nNA,007,1\n'
EXPECTED = [("Tea, please", "Café", 4.5), ("NA", "007", 1.0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.csv", "\ufeff" + CLEAN),
        ("crlf.csv", CLEAN.replace("\n", "\r\n")),
        ("cr.csv", CLEAN.replace("\n", "\r")),
        ("no-last-break.csv", CLEAN.strip()),
        ("semicolons.csv", "sentence1;sentence2;score\nTea, please;Café;4,5\nNA;007;1\n"),
        ("hint.csv", "sep=;\nsentence1;sentence2;score\nTea, please;Café;4,5\nNA;007;1\n"),
        ("header.csv", CLEAN.replace("sentence1,sentence2,score", " Sentence 1 ,SENTENCE_2, Score")),
        ("blank.csv", "\n" + CLEAN.replace("\nNA", "\n\n,,\n , ,\nNA") + "\n"),
        ("title.csv", "Answers, spring term\n,,\n" + CLEAN),
        ("trailing.csv", CLEAN.replace("\n", ",\n")),
        ("tabs.csv", "sentence1\tsentence2\tscore\nTea, please\tCafé\t4.5\nNA\t007\t1\n"),
        ("excel.tsv", 'sentence1\tsentence2\tscore\n"Tea, please"\tCafé\t4.5\nNA\t007\t1\n'),
        ("quoted.tsv", '"sentence1"\t"sentence2"\t"score"\n"Tea, please"\t"Café"\t4.5\n"NA"\t"007"\t1\n'),
        ("PACKED.CSV.GZ", gzip.compress(CLEAN.encode(), mtime=0)),
        (
            "rows.jsonl",
            '{"text1":"Tea, please","text2":"Café","label":4.5}\n\n{"label":"1","text2":"007","text1":"NA","x":2}\n',
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value and "\r" not in value else "",
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert read_labelled(saved(tmp_path, content, name), None, None, None, ReadOptions()).rows == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_need_naming(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    with pytest.raises(StsError, match=r"pairs\.csv, row \d: not utf-8.*--encoding"):
        rows_in(path)
    assert rows_in(path, encoding=encoding)[0][1] == "Café"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('"Hold on, she said\tWait\nGo\tNow\n', [['"Hold on, she said', "Wait"], ["Go", "Now"]]),
        ('Wait\t"Hold on\nGo\tshe said"\n', [["Wait", '"Hold on'], ["Go", 'she said"']]),
        ('"Yes" he said\t"No"\n', [['"Yes" he said', '"No"']]),
        ('One\t"two\nlines"\n"He said ""go"""\tx\n', [["One", "two\nlines"], ['He said "go"', "x"]]),
    ],
)
def test_quotes_in_a_tsv(tmp_path, body, expected):
    assert rows_in(saved(tmp_path, "a\tb\n" + body, "pairs.tsv")) == expected


@pytest.mark.parametrize("before", [0, 300])
def test_a_stray_quote_that_swallows_rows_is_named(tmp_path, caplog, before):
    top = "id,a,b\n" + "0,x,y\n" * before
    assert len(rows_in(saved(tmp_path, top + '1,"Dear Ann,\nhello",y\n'))) == before + 1
    assert not caplog.text
    assert len(rows_in(saved(tmp_path, top + '1,x,y\n2,"Hold on,y\n3,x,y\n4,a pipe of 5",y\n5,x,y\n'))) == before + 3
    assert caplog.text.count(f"row {before + 3}: a quote joins lines {before + 3} to {before + 5}") == 1


def test_a_sheet_with_a_title_and_short_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Answers"], [], ["Text 1", "Text 2", "note"], ["007", 12], [], ["Tea", "Chai", "x"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert rows_in(tmp_path / "t.xlsx") == [["007", "12", ""], ["Tea", "Chai", "x"]]


def test_files_with_no_header(tmp_path):
    rows = [["The bus is late.", "The bus is delayed."], ["Tea", "Chai"]]
    assert rows_in(saved(tmp_path, "\n".join(map("\t".join, rows)), "p.txt")) == rows
    assert rows_in(saved(tmp_path, "Tea,Chai\n"), header=False) == [["Tea", "Chai"]]
    assert rows_in(saved(tmp_path, 'Well, "yes"\ntext\n', "lines.txt"), TEXT) == [['Well, "yes"'], ["text"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.csv", 'a,b\n"two\nlines",y\nx,y,z\n', r"p\.csv, row 4: 3 cells where the table has 2"),
        ("p.csv", 'a,b\n"open,y\nx,y\n', "row 2: a quoted cell is not closed"),
        ("p.csv", b"a,b\n" + b"x,y\n" * 90_000 + b"\xff,y\n", "row 90002: not utf-8"),
        ("p.csv", "", "empty"),
        ("p.dat", "k;l|m\n1;2|3\n", "--delimiter"),
        ("p.csv", "a,b\n" + "x" * 1_000_002 + ",y\n", "row 2: a cell is over the limit"),
        ("p.tsv", "a\tb\n" + "x" * 9_000_000, "row 2: over the limit"),
        ("p.csv.gz", gzip.compress(CLEAN.encode())[:-9], "ended before"),
        ("p.jsonl", '{"a":"x","b":"y"}\n{"a":\n', "row 2: not JSON"),
        ("p.jsonl", '{"a":"\\ud83d","b":"y"}\n', "row 1: .* half of a character"),
        ("p.parquet", "not parquet", "not a readable Parquet"),
        ("p.xlsx", "not a workbook", "not a readable xlsx"),
    ],
    ids=range(12),
)
def test_faults_name_the_file_row_and_cause(tmp_path, name, content, cause):
    with pytest.raises(StsError, match=cause):
        rows_in(saved(tmp_path, content, name))


def test_files_that_unpack_beyond_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "FREE_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "p.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (4 << 20))
    for path in (tmp_path / "p.xlsx", saved(tmp_path, gzip.compress(b"a,b\n" * (1 << 20)), "p.csv.gz")):
        with pytest.raises(StsError, match="unpacks to over"):
            rows_in(path)


@pytest.mark.parametrize(
    ("labels", "scale", "expected"),
    [
        (["Yes", "no"], None, [5, 0]),
        (["0", "1"], None, [0, 5]),
        (["1", "8,5"], (1, 11), [0, 3.75]),
        (["0.2", "1"], (0, 1), [1, 5]),
    ],
)
def test_labels_on_any_stated_scale(tmp_path, labels, scale, expected):
    path = saved(tmp_path, "a;b;label\nx;y;\n" + "".join(f"x;y;{label}\n" for label in labels))
    assert [row[2] for row in read_labelled(path, None, None, scale, ReadOptions()).rows] == expected


def test_only_true_line_ends_and_the_whole_delimiter_count(tmp_path):
    """The signs § and £ start with the same byte."""
    cells = ["£5", "x§y", "page\fbreak\u2028here"]
    source = saved(tmp_path, "a§b\n" + "".join(f'"{cell}"§tea\n' for cell in cells))
    table = open_table(source, PAIR, ReadOptions(delimiter="§"))
    write_table(tmp_path / "out.csv", table.columns, (batch.columns for batch in table.batches()), like=table)
    assert (tmp_path / "out.csv").read_bytes().decode() == f'a§b\n£5§tea\n"x§y"§tea\n{cells[2]}§tea\n'


def outcome(path):
    """The rows with their places, or the error."""
    try:
        table = open_table(path, PAIR, ReadOptions())
        rows = [
            row for batch in table.batches() for row in zip(batch.numbers, *map(cells_of, batch.columns), strict=True)
        ]
    except StsError as error:
        return str(error)
    return rows, table.blank_rows


RAW_CELLS = st.one_of(
    st.sampled_from(
        ["x", "", " ", "\u3000", "\x1c", "é y", '"x, y"', '""', '"a""b"', 'a"b', ' "x"', "\ufeffx", "\0", "NA"]
    ),
    st.text('"x, \t\n\r', max_size=3),
)


@pytest.mark.parametrize("delimiter", [",", "\t"])
@settings(max_examples=150)
@given(rows=st.lists(st.tuples(RAW_CELLS, RAW_CELLS, st.sampled_from(["\n", "\r\n", "\r", ""])), max_size=3))
@example(rows=[('"x"y', "x", "\n")])
@example(rows=[("\ufeffx", "x", "\n")])
def test_whole_blocks_are_read_as_single_rows_would_be(tmp_path, delimiter, rows):
    content = f"a{delimiter}b\n" * 128 + "".join(a + delimiter + b + end for a, b, end in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BlockReader, "_split", lambda self, block: None)
        by_row = outcome(saved(tmp_path, content))
    assert outcome(saved(tmp_path, content)) == by_row


def test_regular_blocks_stay_in_arrow_and_a_cell_may_span_two(tmp_path):
    rows = [["a", "b"], *[[f"{n:03}", 'x, "y"'] for n in range(3 * BATCH_ROWS)]]
    rows[127 + BATCH_ROWS][1] = "two\nlines"
    with open(tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    batches = list(open_table(tmp_path / "t.csv", PAIR, ReadOptions()).batches())
    assert isinstance(batches[-1].columns[0], pa.Array) and batches[-1].numbers[-1] == len(rows) + 1
    assert rows_in(tmp_path / "t.csv") == rows[1:]
