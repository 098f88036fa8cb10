from pathlib import Path

from playwright.sync_api import expect

KEY = "a key"
CONTRAST = Path(__file__).with_name("contrast.js").read_text()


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


def assert_readable(page, least):
    """At both sizes and in both modes: every text has WCAG's contrast of 4.5, and nothing widens the page."""
    for width, dark in ((390, True), (390, False), (1280, True), (1280, False)):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.wait_for_function(
            "dark => !document.querySelector('.gradio-container') || document.body.classList.contains('dark') == dark",
            arg=dark,
        )
        for _ in range(50):  # a list that closes, or a status, fades for a moment
            texts = page.evaluate(CONTRAST)
            if not (faint := [each for each in texts if each[1] < 4.5]):
                break
            page.wait_for_timeout(100)
        assert len(texts) >= least and not faint, (width, dark, len(texts), faint)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def assert_stacked(page, first, second):
    """On a phone the two texts are on the screen together, one above the other."""
    page.set_viewport_size({"width": 390, "height": 900})
    above, below = first.bounding_box(), second.bounding_box()
    assert all(0 <= box["x"] < box["x"] + box["width"] <= 390 for box in (above, below))
    assert above["y"] + above["height"] <= below["y"] + 1 < above["y"] + 300
