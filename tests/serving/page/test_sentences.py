import pytest
from playwright.sync_api import expect

from modeling_stscnngru.scoring.heatmap import heatmap_page
from modeling_stscnngru.serving.page.sentences import comparison_html

from ...support import tiny
from .support import CONTRAST, assert_readable, assert_stacked


def compare(page, source, *others):
    page.get_by_role("tab", name="Sentences").click()
    page.get_by_label("Sentence", exact=True).fill(source)
    page.get_by_label("Compare with").fill("\n".join(others))
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#scores")).to_have_attribute("data-text", source)
    return page.locator("#scores details")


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
