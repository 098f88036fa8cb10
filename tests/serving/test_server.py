import http.client
import json
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from huggingface_hub import InferenceClient

from ..support import tiny
from ..support.processes import STSCNNGRU


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with subprocess.Popen(
        [*STSCNNGRU, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True, cwd=tmp_path_factory.mktemp("serve")
    ) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()


def request(url, path, body=None, headers=None):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request(
            "GET" if body is None else "POST", path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())
    finally:
        connection.close()


def test_the_hubs_client_works_unchanged(url, bundled):
    others = ["Un perro corre.", "The tax is due.", ""]
    scores = InferenceClient(model=url, token="unused").sentence_similarity("A dog runs.", others)
    assert scores == pytest.approx(bundled.score([("A dog runs.", other) for other in others]), abs=1e-5)


def test_each_client_gets_its_own_scores(url, bundled):
    jobs = [[row[:2] for row in tiny.labelled(20, seed)] for seed in range(32)]
    with ThreadPoolExecutor(16) as pool:
        for pairs, (status, body) in zip(
            jobs, pool.map(lambda pairs: request(url, "/score", {"pairs": pairs}), jobs), strict=True
        ):
            assert (status, body["scores"]) == (200, pytest.approx(bundled.score(pairs), abs=1e-5))


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/", b"{not json", 400, "not JSON"),
        ("/", b"\xff\xfe\xfd", 400, "not JSON"),
        ("/", b"[" * 100_000, 400, "not JSON"),
        ("/", b"[]", 422, "JSON object"),
        ("/", {"inputs": "text"}, 422, "source_sentence"),
        ("/", {"inputs": {"source_sentence": "a", "sentences": ["b", 3]}}, 422, "sentences[1] is int"),
        ("/score", {"pairs": [["a", None]]}, 422, "pairs[0][1]"),
        ("/score", {"pairs": [["a", "b"]] * 10_001}, 422, "limit"),
        ("/score", iter([b" " * (1 << 20)] * 8 + [b"  "]), 413, "limit of 8 MB"),
    ],
    ids=range(9),
)
def test_bad_requests_get_a_reason_and_the_server_carries_on(url, path, body, status, reason):
    answer = request(url, path, body)
    assert (answer[0], reason in answer[1]["error"]) == (status, True)
    assert request(url, "/health")[1]["status"] == "ok"


def test_a_large_body_is_refused_before_it_is_sent(url):
    assert request(url, "/", b"", {"Content-Length": str(1 << 30)})[0] == 413


def test_a_taken_port_and_a_missing_extra_are_named(url, refused, monkeypatch):
    assert "cannot listen" in refused("serve", "--port", urlsplit(url).port)
    monkeypatch.setitem(sys.modules, "gradio", None)
    monkeypatch.delitem(sys.modules, "modeling_stscnngru.serving.server")
    monkeypatch.delattr("modeling_stscnngru.serving.server")
    assert "pip install '.[serve]'" in refused("serve")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_a_browser(url, bundled, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page, asked = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.route(
            "**/*",
            lambda route: (
                asked.append(route.request.url)
                or (route.continue_() if route.request.url.startswith(url) else route.abort())
            ),
        )
        page.goto(url)
        expect(page.locator("#scores")).to_contain_text("如何修改我的密码")
        assert page.locator("#scores td", has_text="كيف").evaluate("cell => getComputedStyle(cell).direction") == "rtl"

        markup = "<img src=x onerror='window.ran=1'><b>A dog</b>"
        page.get_by_label("Sentence", exact=True).fill("A dog")
        page.get_by_label("Compare with").fill(markup)
        page.get_by_role("button", name="Compare").click()
        expect(page.locator("#scores td").first).to_have_text(markup)
        expect(page.locator("#scores")).to_contain_text(f"{bundled.score([('A dog', markup)])[0]:.2f}")
        expect(page.locator(".heatmap")).to_be_visible()
        assert page.evaluate("window.ran") is None and page.locator("#answer img").count() == 0

        page.get_by_role("tab", name="File").click()
        page.locator("input[type=file]").first.set_input_files(
            tiny.write(tmp_path / "in.csv", [("a", "b"), ("Tea", "Té")], ";")
        )
        expect(page.locator("a[download='in.csv']")).to_be_visible()
        page.get_by_role("button", name="Score the file").click()
        expect(page.locator("#status")).to_contain_text("1 pairs scored")
        scored = page.request.get(page.locator("#scored a[download]").get_attribute("href")).text()
        assert scored == f"a,b,score,flags\nTea,Té,{bundled.score([('Tea', 'Té')])[0]:.3f},\n"
        assert [each for each in asked if not each.startswith(url)] == []
