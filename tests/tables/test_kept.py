"""What a file holds besides its texts comes out again: its dialect, its types, the rest of its workbook."""

import csv
import datetime
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from modeling_stscnngru import StsError
from modeling_stscnngru.serving.page.preview import preview
from modeling_stscnngru.tables.table import TEXT
from modeling_stscnngru.tables.writer import write_table

from .support import extended, rows_in, saved, texts_in

COMMANDS = [("score", "--columns", "text", "other"), ("dedupe",), ("search", "Green tea", "-k", 2)]


@pytest.mark.parametrize(
    ("source", "content", "output", "expected"),
    [
        ("in.csv", "\ufeffn;text\r\n1;a, é\r\n", "out.csv", "\ufeffn;text;score\r\n1;a, é;4,500\r\n"),
        ("in.csv", "n;text\n1.5;a\n", "out.csv", "n;text;score\n1.5;a;4.500\n"),
        ("in.csv", "sep=|\nn|text\n1|a\n", "out.csv", "sep=|\nn|text|score\n1|a|4.500\n"),
        ("in.csv", "Teas,\n\nn,text\n1,a\n", "out.csv", "Teas,\n\nn,text,score\n1,a,4.500\n"),
        ("in.csv", "text\na, b\n", "out.csv", 'text,score\n"a, b",4.500\n'),
        ("in.tsv", "n\ttext\n1,2\ta\n", "out.csv", 'n,text,score\n"1,2",a,4.500\n'),
        ("in.csv", "n;text\n1;a\n", "out.tsv", "n\ttext\tscore\n1\ta\t4,500\n"),
        ("in.json", '[{"text": "a"}]', "out.json", '[\n{"text": "a", "score": 4.5}\n]\n'),
        ("in.json", '{"text": "a"}', "out.json", '{"text": "a", "score": 4.5}\n'),
    ],
    ids=range(9),
)
def test_text_is_written_as_it_was_read(tmp_path, source, content, output, expected):
    assert extended(saved(tmp_path, content, source), output).read_bytes().decode() == expected


def test_encodings_come_back_in_a_form_that_a_spreadsheet_knows(tmp_path):
    unicode = saved(tmp_path, "n\ttext\r\n0,5\té\r\n".encode("utf-16"), "in.txt")
    assert extended(unicode, "out.txt").read_bytes().decode("utf-16") == "n\ttext\tscore\r\n0,5\té\t4,500\r\n"
    old = saved(tmp_path, "text\né\n".encode("cp1252"))
    assert extended(old, "out.csv", encoding="cp1252").read_bytes().decode() == "\ufefftext,score\né,4.500\n"


ORDINARY = ["+44 20 7946 0958", "+1 (555) 010-0100", "- item", "- item (new)", "-> next step", "@ann thanks!", "---"]
ORDINARY += ["-", "-5", "+3.5", "-1,5e3", "-20% on shoes", "a=b", "- Wo ist er?"]
RISKY = ["=1+1", "= 1", "+SUM(A1)", "- SUM (A1)", "-2+3", "- 2 + 3", "+ A1", "@cmd", " =x", "\tx", "＝1", "- Sheet!A1"]
RISKY += ["- a b+cmd|' /C calc'!A0", '+ HYPERLINK("x", "y z")', "- NOW()", "- NOW ()"]


def test_formulas_are_guarded_and_ordinary_text_is_not(tmp_path):
    assert write_table(tmp_path / "t.csv", ["=head"], [[RISKY + ORDINARY]]) == len(RISKY) + 1
    with open(tmp_path / "t.csv", newline="", encoding="utf-8") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=head", *(f"'{cell}" for cell in RISKY), *ORDINARY]
    write_table(tmp_path / "t.xlsx", ["=head"], [[RISKY + ORDINARY]])
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows()]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=head", *RISKY, *ORDINARY]]


def frame():
    columns = {
        "text": ["Black tea", "Green tea", None],
        "other": ["Tea", "Chai", "x"],
        "count": pd.array([1, None, 3], "Int64"),
        "size": pd.Categorical(["large", "small", "large"], ["small", "medium", "large"], ordered=True),
        "seen": pd.to_datetime([1, 2, 3], utc=True),
    }
    return pd.DataFrame(columns, pd.Index(["x", "y", "z"], name="key"))


@pytest.mark.parametrize("index", [["x", "y", "z"], pd.RangeIndex(5, 8), pd.RangeIndex(3, name="id")], ids=range(3))
@pytest.mark.parametrize("rows", [[0, 1, 2], [2, 0, 0], []], ids=str)
def test_pandas_gets_its_frame_back(tmp_path, index, rows):
    source = frame().set_axis(index)
    source.to_parquet(tmp_path / "in.parquet", row_group_size=2)
    result = pd.read_parquet(extended(tmp_path / "in.parquet", "out.parquet", rows=rows))
    assert result.pop("score").tolist() == [4.5] * len(rows)
    pd.testing.assert_frame_equal(result, source.iloc[rows], check_categorical=bool(rows), check_dtype=bool(rows))


def test_values_that_python_or_json_cannot_hold(tmp_path):
    far = pa.array([3_000_000, None], pa.int32()).cast(pa.date32())
    nested = pa.ListArray.from_arrays([0, 1, 2], far)
    text = pa.array(["a", "b"], pa.string_view())
    source = pa.table({"text": text, "far": far, "nested": nested, "x": [float("nan"), float("inf")]})
    pq.write_table(source, path := tmp_path / "in.parquet")
    assert pq.read_table(extended(path, "out.parquet", rows=[1, 0]))["far"].chunk(0).equals(far[::-1])
    assert [json.loads(line) for line in extended(path, "out.jsonl").read_text().splitlines()] == [
        {"text": "a", "far": "10183-09-21", "nested": ["10183-09-21"], "x": None, "score": 4.5},
        {"text": "b", "far": None, "nested": [None], "x": "Infinity", "score": 4.5},
    ]
    assert texts_in(path, TEXT.choosing("x"))[0] == ("",)
    assert texts_in(saved(tmp_path, '{"a": NaN, "b": "nan"}', "in.jsonl")) == [("", "nan")]


def test_a_folder_of_parts_is_read_whole_and_in_order(tmp_path):
    (folder := tmp_path / "parts" / "lang=de").mkdir(parents=True)
    for number in range(11):
        late = {"late": [True]} if number == 10 else {}
        pq.write_table(pa.table({"text": [f"t{number}"], **late}), folder / f"part.{number}.parquet")
    (folder / "_SUCCESS").touch()
    result = pq.read_table(extended(folder.parent, "out.parquet")).to_pydict()
    assert result["text"] == [f"t{number}" for number in range(11)]
    assert (result["lang"], result["late"]) == (["de"] * 11, [None] * 10 + [True])


def workbook(path):
    """A hidden first sheet, a title, formats, a formula, a note beside a row, a table with filters, and a chart."""
    with xlsxwriter.Workbook(path) as book:
        hidden, sheet, other = (book.add_worksheet(name) for name in ("Lists", "Q&A", "Totals"))
        hidden.write_column(0, 0, ["text", "Not this"])
        sheet.activate()
        sheet.set_first_sheet()
        hidden.hide()
        sheet.merge_range("A1:C1", "Spring survey", book.add_format({"bold": True}))
        names = ["id", "text", "other", "share", "done", "day", "First_x0020_Name", "sum"]
        sheet.write_row(2, 0, names, book.add_format({"bold": True}))
        code, share, day = (book.add_format({"num_format": code}) for code in ("00000", "0%", "yyyy-mm-dd"))
        for row, text in enumerate(["Black tea", "Green tea"], 3):
            sheet.write(row, 0, row - 2, code)
            sheet.write_row(row, 1, [text, "Tea"])
            sheet.write(row, 3, 0.25, share)
            sheet.write(row, 4, True)
            sheet.write(row, 5, datetime.date(2024, 3, 1), day)
            sheet.write(row, 6, "_x000D_")
            sheet.write_formula(row, 7, f"=A{row + 1}*2", None, 2 * (row - 2))
            sheet.write_blank(row, 9, None, share)
        sheet.write("I5", "ask Ann")
        sheet.print_area("A1:I5")
        other.add_table("A1:B3", {"columns": [{"header": "text"}, {"header": "n"}], "data": [["x", 1], ["y", 2]]})
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "='Q&A'!$H$4:$H$5"})
        other.insert_chart("F2", chart)
    return path


def test_a_sheet_is_read_as_it_is_shown(tmp_path):
    path = workbook(tmp_path / "in.xlsx")
    shown = preview(path, TEXT)
    assert (shown.sheets, shown.sheet, shown.header_row) == (["Q&A", "Totals", "Lists"], "Q&A", 3)
    assert shown.columns[6:] == ["First_x0020_Name", "sum", ""]
    assert rows_in(path, TEXT)[1] == [
        "00002",
        "Green tea",
        "Tea",
        "25%",
        "true",
        "2024-03-01",
        "_x000D_",
        "4",
        "ask Ann",
    ]
    with pytest.raises(StsError, match="no sheet 'Nil' among 'Q&A', 'Totals'"):
        rows_in(path, sheet="Nil")


def described(sheet, columns):
    return [[(cell.value, cell.number_format, cell.font.b) for cell in row] for row in sheet.iter_rows(max_col=columns)]


def changed_parts(source, output):
    with zipfile.ZipFile(source) as before, zipfile.ZipFile(output) as after:
        return [name for name in before.namelist() if before.read(name) != after.read(name)]


def test_a_workbook_only_gains_columns(tmp_path):
    source = workbook(tmp_path / "in.xlsx")
    output = extended(source, "out.xlsx")
    assert changed_parts(source, output) == ["xl/worksheets/sheet2.xml"]
    for data_only in (True, False):
        before, after = (openpyxl.load_workbook(path, data_only=data_only)["Q&A"] for path in (source, output))
        assert described(after, 8) == described(before, 8)
    assert [cell.value for cell in after["I"]] == [None, None, "Column9", None, "ask Ann"]
    assert [(cell.value, cell.font.b) for cell in after["J"][2:]] == [("score", True), (4.5, False), (4.5, False)]
    table = openpyxl.load_workbook(extended(source, "out.xlsx", sheet="Totals"))["Totals"].tables["Table1"]
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("A1:C3", "A1:C3", ["text", "n", "score"])


def test_picked_rows_make_a_workbook_of_their_own(tmp_path, caplog):
    source = workbook(tmp_path / "in.xlsx")
    rows = described(openpyxl.load_workbook(source, data_only=True)["Q&A"], 9)
    after = openpyxl.load_workbook(extended(source, "out.xlsx", rows=[1, 0, 1]), data_only=True)
    assert after.sheetnames == ["Q&A"] and "no other sheet" in caplog.text
    assert described(after.active, 1)[0] == rows[0][:1]
    assert described(after.active, 9)[1:] == [rows[1], rows[2], rows[4], rows[3], rows[4]]
    assert [cell.value for cell in after.active["J"][2:]] == ["score", 4.5, 4.5, 4.5]


def test_a_new_workbook_has_typed_cells(tmp_path):
    cells = [True, datetime.date(2024, 3, 1), datetime.date(1850, 1, 2), float("nan"), 2**60]
    write_table(tmp_path / "t.xlsx", list("abcde"), [[[cell] for cell in cells]])
    row = openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]
    assert [cell.value for cell in row] == [True, datetime.datetime(2024, 3, 1), "1850-01-02", None, str(2**60)]
    assert row[1].number_format == "yyyy-mm-dd"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_command_keeps_these(cli, tmp_path, command):
    def output(source):
        target = source.with_stem("out")
        assert cli(*command, "--input", source, "--output", target)[0] == 0
        return target

    text = output(saved(tmp_path, "\ufefftext;other\nGreen tea;Tea\nGreen tea;Chai\n")).read_text("utf-8")
    last = list(csv.DictReader(text.splitlines(), delimiter=";"))[-1]
    assert last["\ufefftext"] == "Green tea" and last["score"][1] == ","
    frame().to_parquet(tmp_path / "in.parquet")
    result = pd.read_parquet(output(tmp_path / "in.parquet"))
    pd.testing.assert_frame_equal(result[frame().columns], frame().loc[result.index])
    book = openpyxl.load_workbook(output(workbook(tmp_path / "in.xlsx")))
    last = book.active[book.active.max_row]
    assert ("Totals" in book) == (command[0] != "search")
    assert last[0].number_format == "00000" and last[9].value is not None
