"""Our files, as a real spreadsheet opens them."""

import csv
import re
import shutil
import subprocess

import openpyxl
import pytest

from .support import extended, saved
from .test_kept import ORDINARY, RISKY, workbook
from .test_workbooks import SORTABLE, sortable

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libreoffice")

    def run(target, *arguments):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", folder, *arguments]
        subprocess.run(command, check=True, capture_output=True, timeout=180)
        return folder

    return run


def test_workbooks_show_what_they_showed_and_our_columns(convert, tmp_path):
    source = workbook(tmp_path / "in.xlsx")
    whole, picked = extended(source, "whole.xlsx"), extended(source, "picked.xlsx", rows=[1])
    every_sheet_as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true,false,false,-1"
    folder = convert(every_sheet_as_shown, source, whole, picked)

    def shown(name):
        return list(csv.reader((folder / f"{name}.csv").read_text("utf-8").splitlines()))

    before = [row[:9] for row in shown("in-Q&A")]
    assert before[3][:6] == ["00001", "Black tea", "Tea", "25%", "TRUE", "2024-03-01"]
    named = [*before[:2], [*before[2][:8], "Column9"], *before[3:]]
    assert shown("whole-Q&A") == [
        [*row, ours] for row, ours in zip(named, ["", "", "score", "4.5", "4.5"], strict=True)
    ]
    assert shown("picked-Q&A") == [*([*row, ""] for row in before[:2]), [*before[2], "score"], [*before[4], "4.5"]]
    assert shown("whole-Totals") == shown("in-Totals")


def test_the_range_that_is_sorted_holds_our_columns(convert, tmp_path):
    outputs = [extended(sortable(tmp_path / "in.xlsx", *case), f"{n}.xlsx") for n, case in enumerate(SORTABLE)]
    folder = convert("fods", *outputs)
    for number, (_, note) in enumerate(SORTABLE):
        ranges = re.findall(r'<table:database-range [^>]*address="([^"]*)"', (folder / f"{number}.fods").read_text())
        assert set(ranges) == {f"Data.A1:Data.{'E' if note else 'C'}4"}


def test_a_german_spreadsheet_takes_scores_as_numbers_and_runs_nothing(convert, tmp_path):
    texts = ["Grüße; bis bald", *(text for text in ORDINARY if " " in text), *RISKY]
    with open(source := saved(tmp_path, ""), "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([("Nr", "Text"), *enumerate(texts)])
    folder = convert("xlsx", "--infilter=CSV:59,34,76,1,,1031", extended(source, "german.csv"))
    rows = list(openpyxl.load_workbook(folder / "german.xlsx").active.iter_rows(min_row=2))
    assert [(text.value, text.data_type, score.value) for _, text, score in rows] == [
        (f"'{text}" if text in RISKY else text, "s", 4.5) for text in texts
    ]
