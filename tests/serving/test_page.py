import csv
import logging
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

from modeling_stscnngru import StsError
from modeling_stscnngru.execution.resume import resumable
from modeling_stscnngru.execution.score import score_file
from modeling_stscnngru.scoring.heatmap import heatmap_page
from modeling_stscnngru.serving.page import files
from modeling_stscnngru.serving.page.parts import Messages
from modeling_stscnngru.serving.page.preview import preview
from modeling_stscnngru.serving.page.sentences import comparison_html
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tasks.join import decision

from ..support import tiny

KEY = "a key"
CONTRAST = Path(__file__).with_name("contrast.js").read_text()
PAIRS = [("A dog runs.", "Un perro corre."), ("The shop is open.", "She plays the cello.")]
CATALOGUE = 'msgid "Delete %(count)d files"\nmsgstr "Dateien löschen"\n\nmsgid "The shop is open."\nmsgstr ""\n'


@pytest.fixture(scope="module")
def url(start, bundled):
    return start(bundled, page=True, key=KEY)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def page(browser, url):
    """One page for every test, as loading it is the slow part. It may ask nothing of any other address."""
    page, outside = browser.new_page(http_credentials={"username": "anyone", "password": KEY}), []
    page.route(lambda to: not to.startswith(url), lambda route: outside.append(route.request.url) or route.abort())
    page.goto(url)
    expect(page.locator("#scores")).to_contain_text("如何修改我的密码")
    yield page
    assert outside == []


def compare(page, source, *others):
    page.get_by_role("tab", name="Sentences").click()
    page.get_by_label("Sentence", exact=True).fill(source)
    page.get_by_label("Compare with").fill("\n".join(others))
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#scores")).to_have_attribute("data-text", source)
    return page.locator("#scores details")


def upload(page, tab, box, path):
    page.set_viewport_size({"width": 1280, "height": 900})  # or some tabs are in a menu
    page.get_by_role("tab", name=tab, exact=True).click()
    expect(page.locator(box)).to_be_visible()
    if (clear := page.locator(box).get_by_role("button", name="Clear")).count():
        clear.click()
    page.locator(f"{box} input[type=file]").set_input_files(path)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()
    expect(page.get_by_role("option")).to_have_count(0)  # the list fades out, and the next may hold the same names


def download(page, box, folder):
    with page.expect_download() as started:
        page.locator(f"{box} a[download]").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def wait_until_over(page, request):
    """The page may abort a stream that it has read, and Playwright's `finished()` would then wait for ever."""
    for _ in range(600):
        if request.failure or request.timing["responseEnd"] >= 0:
            return
        page.wait_for_timeout(50)
    pytest.fail(f"{request.url} never ended")


def assert_readable(page, least):
    """At both sizes and in both modes: every text has WCAG's contrast of 4.5, and nothing widens the page."""
    for width, dark in ((390, True), (390, False), (1280, True), (1280, False)):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.wait_for_function(
            "dark => !document.querySelector('.gradio-container') || document.body.classList.contains('dark') == dark",
            arg=dark,
        )
        texts = page.evaluate(CONTRAST)
        assert len(texts) >= least and [each for each in texts if each[1] < 4.5] == [], (width, dark)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def assert_stacked(page, first, second):
    """On a phone the two texts are on the screen together, one above the other."""
    page.set_viewport_size({"width": 390, "height": 900})
    above, below = first.bounding_box(), second.bounding_box()
    assert all(0 <= box["x"] < box["x"] + box["width"] <= 390 for box in (above, below))
    assert above["y"] + above["height"] <= below["y"] + 1 < above["y"] + 300


def test_the_key_covers_the_page(browser, url):
    stranger = browser.new_context().request
    assert [stranger.get(url + path).status for path in ("/", "/config", "/gradio_api/info")] == [401] * 3


def test_any_row_shows_its_word_matches_and_text_stays_text(page, bundled):
    markup = "<img src=x onerror='window.ran=1'>\"${window.ran=1}{{x}} dog"
    others = [
        *(f"The tax is due in {month}." for month in ("May", "June", "July")),
        markup,
        "Un perro corre.",
        "كلب يجري",
    ]
    rows = compare(page, "A dog runs.", *others)
    scores = bundled.score([("A dog runs.", other) for other in others])
    expect(rows.locator(".text")).to_have_text(others)
    expect(rows.locator(".score")).to_have_text([f"{score:.2f}" for score in scores])
    expect(rows.filter(has_text="Closest").locator(".text")).to_have_text(others[scores.argmax()])
    page.get_by_label("Sentence", exact=True).fill("typed since")
    for row in rows.all():
        if row.get_attribute("open") is None:
            row.locator("summary").click()
        expect(row.locator("tbody th").nth(1)).to_have_text("dog")
    first, second = (rows.last.locator("thead th", has_text=word).bounding_box()["x"] for word in others[-1].split())
    assert first > second, "Arabic reads from the right"
    assert page.evaluate("window.ran") is None and page.locator("#answer img").count() == 0

    expect(rows.first.locator(".meaning")).to_contain_text("likely to be interchangeable")

    rows = compare(page, "Tea is ready.", *others)
    expect(page.locator("#scores details[open]")).to_have_count(1)
    expect(page.locator("#scores tbody th", has_text="dog")).to_have_count(0)


def test_sentences_are_readable(page, bundled, browser):
    long = "The old dog runs across the wide green field and the small cat sleeps in the warm kitchen."
    rows = compare(page, long, long.replace("dog", "wolf"), "https://example.org/" + "x" * 200, "?!...", "개가 달린다.")
    assert_readable(page, 300)
    assert_stacked(page, rows.last.locator(".source"), rows.last.locator(".text"))
    page.locator(".grid-frame").evaluate("grid => grid.scrollLeft = 500")
    assert page.locator(".grid-frame").evaluate("grid => grid.scrollLeft") > 300
    for box in (each.bounding_box() for each in [rows.locator("tbody th").first, *rows.locator(".score").all()]):
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390

    alone = browser.new_page()
    alone.set_content("<p style='color: #777'>WCAG's own example")
    assert alone.evaluate(CONTRAST)[0][1] == pytest.approx(4.48, abs=0.01)
    alone.set_content(heatmap_page(bundled.explain("The dog runs.", "Un perro corre.")))
    assert_readable(alone, 20)


def test_what_could_not_be_read_is_named_and_given_no_meaning(bundled):
    notices, rows = comparison_html(bundled, "ძაღლი დარბის.", "ძაღლი დარბის.\n?!...").split("id='scores'")
    assert all(part in notices for part in ("No words to compare in “<bdi>?!...", "cannot read “<bdi>ძაღლი", "Turkish"))
    assert not any(part in rows for part in ("unrelated", "same meaning", "Closest"))


def test_long_texts_show_the_passages_that_match_however_deep(bundled):
    text = " ".join(f"{row[0].capitalize()}." for row in tiny.labelled(400, 0))
    deep = "The committee approved the harbour budget on a rainy Tuesday."
    html = comparison_html(bundled, f"{text} {deep}", f"Quantum chromodynamics puzzles physicists.\n{deep}", whole=True)
    passages = html.split("class='passages'")[1].split("</table>")[0]
    assert deep in passages.split("<tr>")[1] and passages.count("<tr>") == 40
    assert "was cut" not in html and "-0.00" not in html and len(html) < 2 * len(text) + 40_000
    assert "limit" in comparison_html(bundled, "word " * 200_001, "A dog.")


def test_passages_wrap_and_the_languages_fold_away(page):
    text = " ".join(f"{row[0].capitalize()}." for row in tiny.labelled(60, 0))
    rows = compare(page, text, "The harbour is closed.", text[len(text) // 2 :])
    expect(rows.last.locator(".passages")).to_be_visible()
    expect(page.locator("#languages li").first).to_be_hidden()
    page.locator("#languages summary").click()
    assert_readable(page, 100)
    assert rows.last.locator(".passages").bounding_box()["width"] <= rows.last.bounding_box()["width"]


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


def test_a_failed_job_does_not_claim_to_have_kept_its_scores(tmp_path):
    messages = Messages({}, tmp_path)
    with messages.collect(), resumable(tmp_path / "out.csv") as done:
        done.save("batch", b"scores")
        raise StsError("row 20,000 is bad")
    assert messages.html() == "<p class='problem' role=alert>row 20,000 is bad</p>"


def test_duplicates_are_settled_and_download_as_the_command_writes_them(page, cli, tmp_path):
    texts = ["Where is my parcel?", "She plays the cello. " * 5, "<i>Where</i> is my parcel?", "where is my parcel?"]
    source = tiny.write(tmp_path / "in.csv", [("id", "text"), *enumerate(texts)], ",")
    upload(page, "Duplicates", "#dedupe-1", source)
    expect(page.get_by_role("combobox", name="Text", exact=True)).to_have_value("2: text")
    page.get_by_label("Download only the kept rows").check()
    page.get_by_role("button", name="Find the duplicates").click()
    expect(page.locator("#dedupe-counts")).to_contain_text("likely repeats kept")
    page.locator("#dedupe-pairs .accepted summary").click()
    pair = page.locator("#dedupe-pairs .accepted li", has=page.get_by_text(texts[3], exact=True))
    expect(pair).to_contain_text(texts[0])
    assert_stacked(page, *pair.locator(".side").all())
    assert page.locator("#dedupe-preview .rows").evaluate("rows => rows.scrollWidth <= rows.clientWidth")
    assert "cello" not in page.locator("#dedupe-result").inner_text() and not page.locator("#dedupe-result i").count()
    assert cli("dedupe", "--input", source, "--kept-only", "--output", tmp_path / "theirs.csv")[0] == 0
    assert download(page, "#dedupe-download", tmp_path).read_bytes() == (tmp_path / "theirs.csv").read_bytes()

    before = page.locator("#dedupe-counts").inner_text()
    pair.get_by_role("button", name="No", exact=True).click()
    expect(page.locator("#dedupe-counts")).not_to_have_text(before)
    assert texts[3] in download(page, "#dedupe-download", tmp_path).read_text()
    assert_readable(page, 20)
    page.get_by_role("button", name="Go by the score").click()
    page.get_by_label("Go by the score instead").check()
    expect(page.locator("#dedupe-download")).to_be_hidden()
    expect(page.locator("#dedupe-pairs li")).to_have_count(0)


def test_a_join_is_settled_by_keyboard_with_no_new_run(page, cli, tmp_path, monkeypatch):
    names = {"left": ["Red kettle", "Blue mouse", "Oak table", "Zebra"], "right": ["Oak desk", "Kettle", "Blue mice"]}
    paths = {
        side: tiny.write(tmp_path / f"{side}.csv", [("id", "title"), *enumerate(names[side])], ",") for side in names
    }
    for side, path in paths.items():
        upload(page, "Join", f"#{side}-1", tiny.write(tmp_path / "export.csv", [("id", "title")], ","))
        expect(page.locator(f"#{side}-preview .problem")).to_be_visible()
        page.get_by_role("button", name="Match the rows").click()
        expect(page.locator("#join-result")).to_contain_text(f"export.csv ({side}): there are no rows")
        upload(page, "Join", f"#{side}-1", path)
        expect(page.get_by_role("combobox", name=f"{side} text")).to_have_value("2: title")
    runs = []
    sure = {(0, 1): 0.6, (1, 2): 0.5, (2, 0): 0.4}

    def judge(left, right, pairs, weights):
        runs.append(1)
        return np.array([sure.get(pair, 0.0) for pair in zip(pairs.left, pairs.right, strict=True)]), pairs.scores / 5

    monkeypatch.setattr(decision, "judge", judge)
    page.get_by_role("button", name="Match the rows").click()
    counts, doubtful = page.locator("#join-counts"), page.locator("#join-pairs .doubtful li")
    expect(counts).to_have_text("Left rows matched: 0. To review: 3. Unmatched: 1.")
    expect(doubtful.first.locator("mark")).to_have_text(["Red"])
    doubtful.first.get_by_role("button").first.focus()
    for key in ("n", "y", "n", "u", "ArrowUp", "ArrowUp", "y", "n"):
        page.keyboard.press(key)
    expect(counts).to_have_text("Left rows matched: 1. To review: 1. Unmatched: 2.")
    expect(doubtful.locator("[aria-pressed=true]")).to_have_text(["Yes", "No"])
    expect(page.locator("#join-rest td.chosen")).to_have_text(["Blue mouse", "Zebra"])
    assert_readable(page, 20)
    page.get_by_role("spinbutton", name="Lowest confidence of a match").fill("0.3")
    expect(counts).to_have_text("Left rows matched: 2. To review: 0. Unmatched: 2.")
    expect(doubtful).to_have_count(0)
    expect(page.locator("#join-pairs .decided [aria-pressed=true]")).to_have_text(["No", "Yes"])
    expect(page.locator("#join-pairs .accepted [aria-pressed=true]")).to_have_count(0)
    joined = download(page, "#join-download", tmp_path)
    page.locator("#join-result").get_by_role("button", name="Make a review sheet").click()
    sheet = download(page, "#join-sheet", tmp_path)
    assert len(runs) == 1
    command = ["join", "--left", paths["left"], "--right", paths["right"], "--min-confidence", 0.3]
    assert cli(*command, "--decisions", sheet, "--output", tmp_path / "theirs.csv")[0] == 0
    assert joined.read_bytes() == (tmp_path / "theirs.csv").read_bytes()

    verdicts = tiny.write(tmp_path / "more.csv", [("left", "right", "verdict"), ("Zebra", "Oak desk", "yes")], ",")
    page.get_by_role("button", name="Verdicts from a review sheet").click()
    page.locator("#join-verdicts input[type=file]").set_input_files(verdicts)
    expect(counts).to_have_text("Left rows matched: 3. To review: 0. Unmatched: 1.")


def test_an_alignment_loses_a_pair_that_is_refused(page, tmp_path):
    texts = ["The shop opens at nine.", "We sell books.", "Dogs are welcome."]
    for number in (1, 2):
        (path := tmp_path / f"{number}.txt").write_text(" ".join(texts))
        upload(page, "Align", f"#align-{number}", path)
        expect(page.locator(f"#align-{number} a[download]")).to_be_visible()
    page.get_by_label("TMX: only").check()
    page.get_by_role("button", name="Pair the sentences").click()
    expect(page.locator("#align-counts")).to_contain_text("3 sure pairs")
    page.locator("#align-pairs .accepted summary").click()
    page.locator("#align-pairs li", has_text=texts[1]).get_by_role("button", name="No").click()
    expect(page.locator("#align-rest td.chosen")).to_have_text([texts[1]] * 2)
    memory = download(page, "#align-download", tmp_path).read_text()
    assert [text in memory for text in texts] == [True, False, True]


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


def test_a_job_hears_only_its_own_thread():
    log, messages = logging.getLogger("modeling_stscnngru.tasks"), Messages({Path("/uploads/a1/in.csv"): "in.csv"})
    with messages.collect(), ThreadPoolExecutor(1) as pool:
        pool.submit(log.warning, "another visitor's file").result()
        log.warning("%s: <b> cells were guarded; pass --verbatim to stop that", Path("/uploads/a1/in.csv"))
    assert (
        messages.html() == "<p class='notice'>in.csv: &lt;b&gt; cells were guarded; see “Add no apostrophes” above</p>"
    )
