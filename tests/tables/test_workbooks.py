"""Cells that are not what they seem, rows that must not travel, and sorting."""

import datetime
import zipfile

import openpyxl
import pytest
import xlsxwriter

from modeling_stscnngru import StsError
from modeling_stscnngru.sources import load_table
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import TEXT

from .support import extended, rows_in, saved, texts_in

SORTABLE = [(kind, note) for kind in ("filter", "table") for note in (False, True)]


def sheet_of(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


def test_a_blank_first_sheet_is_passed_over(tmp_path, caplog):
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as book:
        book.add_worksheet("Blank").write_blank("A1", None, book.add_format({"bold": True}))
        book.add_worksheet("Data").write_column("A1", ["text", "Tea"])
    assert texts_in(path, TEXT) == [("Tea",)] and "reading the sheet 'Data', not 'Blank'" in caplog.text
    with pytest.raises(StsError, match="is empty"):
        texts_in(path, TEXT, sheet="Blank")


def test_errors_are_flagged_and_match_nothing(cli, tmp_path):
    book = sheet_of(tmp_path / "in.xlsx", [["a", "b"], ["#N/A", "#N/A"], ["#N/A", "#N/A"]])
    for path in (book, saved(tmp_path, "a,b\n#N/A,#N/A\n#N/A,#N/A\n")):
        _, out, err = cli("score", "--input", path)
        assert out.splitlines()[1] == "#N/A,#N/A,0.000,empty,0.000" and "row 2: a holds the error #N/A" in err
        assert cli("dedupe", "--input", path, "--column", "a", "--kept-only")[1].count("#N/A") == 4
    assert load_table(book, TEXT.choosing("a"), ReadOptions()).cells(TEXT.choosing("b")) == [None, None]


def test_a_formula_with_no_saved_value_is_named(tmp_path, caplog):
    rows = [["text", "other"], ["Tea", "=A2&A2"]]
    with xlsxwriter.Workbook(zero := tmp_path / "zero.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for path in (sheet_of(tmp_path / "none.xlsx", rows), zero):
        with pytest.raises(StsError, match="row 2: other holds a formula with no saved value"):
            texts_in(path)
        assert rows_in(extended(path, "out.xlsx", rows=[0, 0]), TEXT) == [["Tea", "=A2&A2", "4.5"]] * 2
    assert "row 2: formulas with no saved value" in caplog.text


def test_the_built_in_dates_of_east_asia(tmp_path):
    codes = [*range(27, 37), *range(50, 59)]
    book = openpyxl.Workbook()
    book.active.append(["text", *map(str, codes)])
    book.active.append(["Tea", *[45000] * len(codes)])
    for cell, code in zip(book.active[2][1:], codes, strict=True):
        cell.number_format = "0"
        cell._style.numFmtId = code
    book.save(tmp_path / "in.xlsx")
    day = datetime.date(1899, 12, 30) + datetime.timedelta(45000)
    assert rows_in(tmp_path / "in.xlsx", TEXT) == [["Tea", *[day.isoformat()] * len(codes)]]


def test_every_row_of_a_merged_cell_has_its_text(tmp_path):
    rows = [["Exam"], ["text", "other"], ["Part one"], ["Tea", "Chai"], [None, "Tee"], ["Bus", "Car"], [], [None, "x"]]
    path = sheet_of(tmp_path / "in.xlsx", rows, ["A1:B1", "A3:B3", "A4:A5", "A6:A7", "B6:B7"])
    assert texts_in(path) == [("Part one", ""), ("Tea", "Chai"), ("Tea", "Tee"), ("Bus", "Car"), ("", "x")]
    assert rows_in(extended(path, "out.xlsx", rows=[2]), TEXT) == [["Tea", "Tee", "4.5"]]


@pytest.mark.parametrize(
    "command",
    [("dedupe", "--kept-only"), ("score", "--min-score", 1), ("search", "Green tea", "-k", 1)],
    ids=lambda command: command[0],
)
def test_rejected_rows_are_nowhere_in_the_output(cli, tmp_path, command):
    rows = [["text", "text_pair", "who"], ["Green tea", "Green tea", "Ann"], ["green tea", "", "SECRET"]]
    with xlsxwriter.Workbook(source := tmp_path / "in.xlsx") as book:
        book.set_properties({"comments": "SECRET"})
        sheet, copy = book.add_worksheet("Data"), book.add_worksheet("Copy")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.write_comment("A3", "SECRET")
        sheet.write_url("C3", "https://example.org/SECRET", string="SECRET")
        sheet.data_validation("C2", {"validate": "list", "source": ["Ann", "SECRET"]})
        copy.write_formula("A1", "=Data!C3", None, "SECRET")
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Data!$C$2:$C$3"})
        sheet.insert_chart("F2", chart)
    assert cli(*command, "--input", source, "--output", tmp_path / "out.xlsx")[0] == 0
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert [name for name in archive.namelist() if b"SECRET" in archive.read(name)] == []
    (result,) = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [list(row[:3]) for row in result.values] == rows[:2]


def test_a_workbook_that_loses_no_row_stays_whole(cli, tmp_path):
    source = sheet_of(tmp_path / "in.xlsx", [["text", "sum"], ["Tea", "=1+1"]])
    assert cli("dedupe", "--kept-only", "--input", source, "--output", tmp_path / "out.xlsx")[0] == 0
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"].data_type == "f"


def sortable(path, kind, note):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Blank")
        sheet = book.add_worksheet("Data")
        for number, row in enumerate([["n", "text"], [3, "Tea"], [1, "Bus"], [2, "Car"]]):
            sheet.write_row(number, 0, row)
        if kind == "filter":
            sheet.autofilter("A1:B4")
        elif kind == "table":
            sheet.add_table("A1:B4", {"columns": [{"header": "n"}, {"header": "text"}]})
        if note:
            sheet.write("D2", "ask Ann")
    return path


@pytest.mark.parametrize("note", [False, True])
def test_what_a_spreadsheet_sorts_reaches_our_columns(tmp_path, note):
    def written(kind):
        return extended(sortable(tmp_path / "in.xlsx", kind, note), "out.xlsx")

    last = "E" if note else "C"
    path = written("filter")
    assert openpyxl.load_workbook(path)["Data"].auto_filter.ref == f"A1:{last}4"
    with zipfile.ZipFile(path) as archive:
        assert f">Data!$A$1:${last}$4<" in archive.read("xl/workbook.xml").decode()
    sheet = openpyxl.load_workbook(written("table"))["Data"]
    table = sheet.tables["Table1"]
    assert (table.ref, table.autoFilter.ref) == (f"A1:{last}4",) * 2
    assert table.column_names == [cell.value for cell in sheet[1]]
    for kind in ("filter", None):
        assert all(cell.value for cell in openpyxl.load_workbook(written(kind))["Data"][1])


def test_tables_side_by_side_are_not_made_to_overlap(tmp_path, caplog):
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.add_table("A1:A2", {"columns": [{"header": "text"}], "data": [["Tea"]]})
        sheet.add_table("C1:C2", {"columns": [{"header": "n"}], "data": [[1]]})
    tables = openpyxl.load_workbook(extended(path, "out.xlsx")).active.tables
    assert [table.ref for table in tables.values()] == ["A1:A2", "C1:C2"] and "will not move" in caplog.text
