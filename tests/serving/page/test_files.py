import csv
import shutil
import subprocess
import threading

import openpyxl
import pytest
from playwright.sync_api import expect

from modeling_stscnngru.execution.score import score_file
from modeling_stscnngru.serving.page import files
from modeling_stscnngru.serving.page.preview import preview
from modeling_stscnngru.tables.reader import ReadOptions

from ...support import tiny
from .support import assert_readable, assert_stacked, choose, download, upload

PAIRS = [("A dog runs.", "Un perro corre."), ("The shop is open.", "She plays the cello.")]
CATALOGUE = 'msgid "Delete %(count)d files"\nmsgstr "Dateien löschen"\n\nmsgid "The shop is open."\nmsgstr ""\n'


def wait_until_over(page, request):
    """The page may abort a stream that it has read, and Playwright's `finished()` would then wait for ever."""
    for _ in range(600):
        if request.failure or request.timing["responseEnd"] >= 0:
            return
        page.wait_for_timeout(50)
    pytest.fail(f"{request.url} never ended")


def test_a_workbook_is_previewed_scored_and_opens_in_libreoffice(page, bundled, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Tickets")
    for row in [
        ["Export of May"],
        ["id", "asked", "answered", "score"],
        *([n, *pair, 1] for n, pair in enumerate(PAIRS)),
    ]:
        sheet.append(row)
    book.save(tmp_path / "in.xlsx")
    upload(page, "File", "#score-1", tmp_path / "in.xlsx")
    choose(page, "Sheet", "Tickets")
    expect(page.locator("#score-preview th")).to_have_text(["id", "asked", "answered", "score"])
    expect(page.locator("#score-preview")).to_contain_text("Choose the two columns")
    choose(page, "First text", "asked")
    choose(page, "Second text", "answered")
    expect(page.locator("#score-preview th.chosen")).to_have_text(["asked", "answered"])
    page.get_by_role("button", name="Score the file").click()
    expect(page.locator("#score-preview")).to_contain_text("row 2 is the header")
    for said in ("2 pairs", "score_2"):
        expect(page.locator("#score-result")).to_contain_text(said)
    page.get_by_role("combobox", name="Sheet").click()
    with page.expect_response("**/queue/data*") as answer:
        page.get_by_role("combobox", name="Sheet").blur()
    wait_until_over(page, answer.value.request)
    assert_readable(page, 20)
    expect(page.locator("#score-preview th.chosen")).to_have_count(2)  # a look at a list changes nothing

    scored = download(page, "#score-download", tmp_path)
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    to_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,false,false,false,false,-1"  # each sheet, in UTF-8
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless", "--convert-to", to_csv]
    subprocess.run([*command, scored], cwd=tmp_path, check=True, capture_output=True, timeout=300)
    assert (tmp_path / "scored-in-Sheet.csv").read_text().strip() == "Read me"
    title, header, *rows = csv.reader((tmp_path / "scored-in-Tickets.csv").read_text().splitlines())
    assert (title[0], header[4], [tuple(row[1:3]) for row in rows]) == ("Export of May", "score_2", PAIRS)
    assert [float(row[4]) for row in rows] == pytest.approx(bundled.score(PAIRS), abs=1e-3)


def test_a_new_file_clears_the_last_and_errors_name_the_pages_controls(page, bundled, tmp_path):
    (tmp_path / "in.csv").write_text("a;b\nTea;Té\n", encoding="cp1252")
    upload(page, "File", "#score-1", tmp_path / "in.csv")
    expect(page.locator("#score-preview .problem")).to_contain_text("see “Encoding” above")
    assert "--" not in (said := page.locator("#score-preview").inner_text()) and said.startswith("in.csv")
    choose(page, "Encoding", "Western European")
    expect(page.locator("#score-preview td")).to_have_text(["Tea", "Té"])
    page.get_by_role("button", name="Score the file").click()
    expect(page.locator("#score-result")).to_contain_text("1 pair:")
    score = f"{bundled.score([('Tea', 'Té')])[0]:.3f}".replace(".", ",")
    assert f"Tea;Té;{score};" in download(page, "#score-download", tmp_path).read_text(encoding="utf-8")

    (tmp_path / "doc.pdf").write_bytes(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    upload(page, "File", "#score-1", tmp_path / "doc.pdf")
    expect(page.locator("#score-preview")).to_contain_text("doc.pdf: this is a PDF")
    expect(page.locator("#score-result")).to_have_text("")
    expect(page.locator("#score-download")).to_be_hidden()


def test_a_change_during_a_run_drops_its_result(page, tmp_path, monkeypatch):
    started, resume, ended = (threading.Event() for _ in range(3))

    def held(*arguments, **options):
        if not started.is_set():
            started.set()
            resume.wait(60)
        summary = score_file(*arguments, **options)
        ended.set()
        return summary

    monkeypatch.setattr(files, "score_file", held)
    source = tiny.write(tmp_path / "in.csv", [("sentence1", "sentence2", "note"), ("@ann", "A dog.", "")], ",")
    upload(page, "File", "#score-1", source)
    expect(page.locator("#score-preview th.chosen")).to_have_text(["sentence1", "sentence2"])
    button = page.get_by_role("button", name="Score the file")
    box = page.get_by_role("checkbox", name="Add no apostrophes")
    for change in (lambda: choose(page, "Second text", "note"), box.check):
        for event in (started, resume, ended):
            event.clear()
        button.click()
        assert started.wait(30)
        change()
        resume.set()
        assert ended.wait(30)
        page.wait_for_timeout(500)
        expect(page.locator("#score-result")).not_to_contain_text("pair")
        expect(page.locator("#score-download")).to_be_hidden()
    button.click()
    expect(page.locator("#score-result")).to_contain_text("1 flagged empty")
    assert "\n@ann," in download(page, "#score-download", tmp_path).read_text()
    box.uncheck()
    button.click()
    expect(page.locator("#score-result")).to_contain_text("see “Add no apostrophes” above")
    assert "\n'@ann," in download(page, "#score-download", tmp_path).read_text()


def test_a_read_error_leaves_the_controls_and_the_header_leaves_the_columns(page, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["sentence1", "sentence2"])
    book.create_sheet("Blank")
    sheet = book.create_sheet("Pairs")
    for row in [["id", "sentence1", "sentence2"], *([n, *pair] for n, pair in enumerate(PAIRS))]:
        sheet.append(row)
    book.save(tmp_path / "in.xlsx")
    upload(page, "File", "#score-1", tmp_path / "in.xlsx")
    problem, chosen = page.locator("#score-preview .problem"), page.locator("#score-preview td.chosen")
    expect(problem).to_contain_text("in.xlsx: there are no rows")
    page.get_by_role("button", name="Score the file").click()
    expect(page.locator("#score-result .problem")).to_contain_text("there are no rows")
    expect(page.locator("#score-download")).to_be_hidden()
    choose(page, "Sheet", "Blank")
    expect(problem).to_contain_text("empty")
    choose(page, "Sheet", "Pairs")
    expect(chosen).to_have_text([*PAIRS[0], *PAIRS[1]])
    choose(page, "Header", "Row 9")
    expect(problem).to_contain_text("row 9")
    choose(page, "Header", "None")
    expect(chosen).to_have_text(["sentence1", "sentence2", *PAIRS[0], *PAIRS[1]])
    assert_stacked(page, chosen.nth(2), chosen.nth(3))


def test_without_a_header_ids_are_not_taken_for_texts(tmp_path):
    path = tiny.write(tmp_path / "in.csv", [(n, *pair) for n, pair in enumerate(PAIRS)], ",")
    assert preview(path, options=ReadOptions(header=False)).chosen == [1, 2]


def test_translations_are_checked(page, browser, tmp_path):
    (tmp_path / "de.po").write_text(CATALOGUE, encoding="utf-8")
    upload(page, "Translations", "#check-1", tmp_path / "de.po")
    expect(page.locator("#check-preview")).to_contain_text("Dateien löschen")
    expect(page.get_by_role("combobox", name="Translation")).to_have_value("3: target")
    page.get_by_role("button", name="List the suspect").click()
    expect(page.locator("#check-result tr", has_text="Dateien löschen")).to_contain_text("placeholder")
    assert_readable(page, 20)
    alone = browser.new_page()
    alone.set_content(download(page, "#check-download", tmp_path).read_text(encoding="utf-8"))
    for each in (page, alone):
        cells = each.locator(".sts-check td")
        assert_stacked(each, cells.filter(has_text="Delete %(count)d"), cells.filter(has_text="Dateien löschen"))
    assert_readable(alone, 10)
