import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from .support import KEY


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
    # A function in place of the pattern would hold every request for as long as a test waits outside Playwright.
    page.route(re.compile(f"^(?!{re.escape(url)})"), lambda route: outside.append(route.request.url) or route.abort())
    page.goto(url)
    expect(page.locator("#scores")).to_contain_text("如何修改我的密码")
    yield page
    assert outside == []
