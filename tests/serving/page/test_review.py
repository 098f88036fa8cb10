import numpy as np
from playwright.sync_api import expect

from modeling_stscnngru.tasks.join import decision

from ...support import tiny
from .support import assert_readable, assert_stacked, download, upload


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
