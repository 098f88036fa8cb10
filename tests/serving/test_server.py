import base64
import copy
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from unittest.mock import Mock, patch
from urllib.parse import urlsplit

import numpy as np
import openai
import psutil
import pytest
from huggingface_hub import InferenceClient
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import Index, Scorer, StsError, search
from modeling_stscnngru.serving import queues, routes, server

from ..support import tiny
from ..support.processes import STSCNNGRU

TEXTS = ["The tax is due.", "Un perro corre.", ""]


@pytest.fixture(scope="module")
def url(start, bundled):
    return start(bundled)


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60))


def request(url, path, body=None, headers=None):
    with connect(url) as connection:
        connection.request(
            "GET" if body is None else "POST", path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def test_the_hubs_client_works_unchanged(url, bundled):
    scores = InferenceClient(model=url, token="unused").sentence_similarity("A dog runs.", TEXTS)
    assert scores == pytest.approx(bundled.score([("A dog runs.", other) for other in TEXTS]), abs=1e-4)
    vectors = InferenceClient(model=f"{url}/embed", token="unused").feature_extraction(TEXTS)
    np.testing.assert_allclose(vectors, bundled.encode(TEXTS), atol=1e-5)


def test_openais_client_works_unchanged(url, bundled):
    create = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0).embeddings.create
    expected = bundled.encode(TEXTS)
    for options in ({}, {"encoding_format": "float", "dimensions": expected.shape[1]}):  # by default it asks for base64
        answer = create(model="any", input=TEXTS, **options)
        np.testing.assert_allclose([each.embedding for each in answer.data], expected, atol=1e-5)
        assert [each.index for each in answer.data] == [0, 1, 2]
    openai.types.CreateEmbeddingResponse.model_validate(request(url, "/v1/embeddings", {"input": "tea"})[1])
    packed = create(model="any", input=TEXTS[0], encoding_format="base64").data[0].embedding
    np.testing.assert_allclose(np.frombuffer(base64.b64decode(packed), "<f4"), expected[0], atol=1e-5)
    for options, reason in (({"input": [[9906, 1917]]}, "token ids"), ({"input": "a", "dimensions": 3}, "shortened")):
        with pytest.raises(openai.BadRequestError) as refusal:
            create(model="any", **options)
        assert reason in refusal.value.body["message"]


def test_rerank_has_the_form_of_text_embeddings_inference(url, bundled):
    body = {"query": "A dog runs.", "texts": [*TEXTS[:2], "\ud83d"], "truncate": True}
    scores = bundled.score([(body["query"], text) for text in body["texts"]]).tolist()
    ranked = sorted(enumerate(scores), key=lambda each: -each[1])
    assert ranked[0][0] == 1
    assert request(url, "/rerank", body)[1] == [
        {"index": i, "score": pytest.approx(score / 5, abs=1e-4)} for i, score in ranked
    ]
    assert request(url, "/rerank", body | {"raw_scores": True, "return_text": True})[1] == [
        {"index": i, "score": pytest.approx(score, abs=1e-4), "text": body["texts"][i]} for i, score in ranked
    ]


def test_an_index_is_searched(start, bundled, refused, tmp_path):
    rows = [("id", "text", "team"), *((f"t{n}", text, "desk") for n, text in enumerate(TEXTS[:2]))]
    table, path = tiny.write(tmp_path / "in.csv", rows, ","), tmp_path / "stored"
    Index.build(table, id_column="id", scorer=bundled).save(path)
    url, queries = start(bundled, index=server.open_index(path, bundled)), ["A dog runs.", "Taxes are due.", "?!"]
    hits = request(url, "/search", {"queries": queries, "k": 1})[1]["hits"]
    assert [[hit["id"] for hit in each] for each in hits] == [["t1"], ["t0"], []]
    expected = search(queries[:1], Index.open(path, scorer=bundled), min_score=3)[0]
    assert request(url, "/search", {"queries": queries[0], "min_score": 3})[1]["hits"] == [
        [hit._asdict() | {"score": pytest.approx(hit.score, abs=1e-4)} for hit in expected]
    ]
    assert len(expected) == 1 and expected[0].columns["team"] == "desk"
    for bad in ({"k": 0}, {"k": "5"}, {"k": 10_001}, {"min_score": "4"}, {"min_score": 9}):
        assert request(url, "/search", {"queries": "tea"} | bad)[0] == 422

    tiny.scorer("paper").save_pretrained(tmp_path / "other")
    assert "model" in refused("serve", "--port", 0, "--index", path, "--model", tmp_path / "other")


def test_each_client_gets_its_own_scores(url, bundled):
    jobs = [[row[:2] for row in tiny.labelled(size, size)] + [("?!", "")] * (size % 2) for size in (*range(32), 900)]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda pairs: request(url, "/score", {"pairs": pairs}), jobs)
        for pairs, (status, body) in zip(jobs, answers, strict=True):
            expected = bundled.score_details(pairs)
            assert (status, body["flags"]) == (200, expected.flags)
            np.testing.assert_allclose(body["scores"], expected.scores, atol=1e-3)
            np.testing.assert_allclose(body["same"], expected.same, atol=1e-3)
            np.testing.assert_allclose(np.reshape(body["intervals"], (-1, 2)), expected.intervals, atol=1e-3)


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/", b"{not json", 400, "not JSON"),
        ("/", b"\xff\xfe\xfd", 400, "not JSON"),
        ("/", b"[" * 20_000, 400, "not JSON"),
        ("/", b"[]", 422, "JSON object"),
        ("/", {"inputs": "text"}, 422, "source_sentence"),
        ("/", {"inputs": {"source_sentence": "a", "sentences": ["b", 3]}}, 422, "sentences[1] is int"),
        ("/score", {"pairs": [["a", None]]}, 422, "pairs[0][1]"),
        ("/score", {"pairs": [["a", "b"]] * 10_001}, 422, "10,001 pairs; the limit"),
        ("/score", iter([b" " * (1 << 20)] * 8 + [b"  "]), 413, "limit of 8 MB"),
        ("/rerank", {"query": "a", "documents": ["b"]}, 422, "texts must be a list"),
        ("/rerank", {"query": "a", "texts": ["b"], "raw_scores": "false"}, 422, "true or false"),
        ("/embed", {"inputs": ["a", None]}, 422, "inputs[1]"),
    ],
    ids=range(12),
)
def test_bad_requests_get_a_reason_and_the_server_carries_on(url, path, body, status, reason):
    answer = request(url, path, body)
    assert (answer[0], reason in answer[1]["error"]) == (status, True)
    assert request(url, "/health")[1]["status"] == "ok"


def test_a_large_body_is_refused_before_it_is_sent(url):
    assert request(url, "/", b"", {"Content-Length": str(1 << 30)})[0] == 413


@pytest.mark.parametrize("item", ["[]", "{}", '""', "0", '["\\\\"]'])
def test_values_are_counted_before_they_are_built(item, monkeypatch):
    monkeypatch.setattr(json, "loads", None)
    with pytest.raises(StsError, match="limit"):
        routes.parse(f'{{"pairs": [{",".join([item] * 1_000_000)}]}}'.encode())


@given(st.text('"\\,[{a', min_size=1, max_size=6), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_what_a_text_holds_is_not_counted(piece, encoding):
    body = {"pairs": [[piece, piece * 20]]}
    with patch.object(routes, "_MAX_VALUES", 4):  # an object, two lists and a comma
        assert routes.parse(json.dumps(body).encode(encoding)) == body


class Held(Scorer):
    """A scorer that stops at the text `hold` until it is released, and fails at `fail`."""

    def __init__(self, scorer):
        self.reached, self.released, self.batches = threading.Semaphore(0), threading.Event(), []
        self.runner = copy.copy(scorer.runner)
        self.runner.translator = self._pass

    def _pass(self, texts):
        self.batches.append(len(texts) // 2)
        if "hold" in texts:
            self.reached.release()
            self.released.wait(60)
        if "fail" in texts:
            raise StsError("cannot score that")
        return texts


@pytest.mark.parametrize("size", [1, 1000])
def test_a_full_queue_is_refused_and_holds_up_no_request_of_the_other_size(start, bundled, size):
    scorer = Held(bundled)
    url = start(scorer, max_queue=3)

    def send(text, count=size):
        return request(url, "/score", {"pairs": [[text, "tea"]] * count})

    with ThreadPoolExecutor(5) as pool:
        try:
            first = pool.submit(send, "hold")
            assert scorer.reached.acquire(timeout=60)
            more = [pool.submit(send, text) for text in ("tea", "tea", "fail", "fail")]
            refused = next(as_completed(more))
            assert (refused.result()[0], "limit of 3" in refused.result()[1]["error"]) == (429, True)
            assert send("tea", 1001 - size)[0] == 200 and not first.done()
        finally:
            scorer.released.set()
        expected = [429 if each is refused else status for each, status in zip(more, (200, 200, 422, 422), strict=True)]
        assert [each.result()[0] for each in (first, *more)] == [200, *expected]
    assert (3 in scorer.batches) == (size == 1), "small requests that wait are scored together"


def test_small_requests_use_another_core_when_enough_are_waiting(start, bundled, monkeypatch):
    monkeypatch.setattr(queues, "thread_count", lambda: 2)
    url = start(scorer := Held(bundled))
    with ThreadPoolExecutor(1) as pool:
        try:
            first = pool.submit(request, url, "/score", {"pairs": [["hold", "tea"]]})
            assert scorer.reached.acquire(timeout=60)
            assert request(url, "/score", {"pairs": [["tea", "tea"]] * 200})[0] == 200 and not first.done()
        finally:
            scorer.released.set()
        assert first.result()[0] == 200


def test_the_key(start, bundled):
    url, body = start(bundled, key="s3cret:1"), {"pairs": [["a", "b"]]}
    basic = {"Authorization": "Basic " + base64.b64encode(b"anyone:s3cret:1").decode()}
    cases = [
        ({}, 401),
        ({"Authorization": "Bearer s3cret"}, 401),
        ({"Authorization": "Basic x"}, 401),
        ({"Authorization": "Bearer s3cret:1"}, 200),
        (basic, 200),
        (basic | {"Origin": url}, 200),
        (basic | {"Origin": "http://other.invalid"}, 401),
    ]
    assert [(headers, request(url, "/score", body, headers)[0]) for headers, _ in cases] == cases
    assert request(url, "/health")[0] == 200
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{url}/v1", api_key="wrong").embeddings.create(model="any", input="tea")


@pytest.mark.parametrize(
    ("address", "key", "warns"), [("0.0.0.0", "", True), ("0.0.0.0", "key", False), ("::1", "", False)]
)
def test_an_open_address_without_a_key_warns(address, key, warns, monkeypatch, caplog):
    monkeypatch.setattr("socket.create_server", lambda where, **options: Mock(getsockname=lambda: where))
    server.listen(address, 0, key)
    assert ("STS_API_KEY" in caplog.text) == warns


def test_a_taken_port_and_a_missing_extra_are_named(url, refused, monkeypatch):
    assert "cannot listen" in refused("serve", "--port", urlsplit(url).port)
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert "pip install '.[serve]'" in refused("serve", "--port", 0)


def test_the_api_alone_is_light_and_sigterm_finishes_a_request(bundled):
    server.warm_up(bundled)  # compiling, done once after installation, takes more memory than loading does
    command, env = [*STSCNNGRU, "serve", "--port", "0", "--no-page"], os.environ | {"STS_API_KEY": "key"}
    body = json.dumps({"pairs": [TEXTS[:2]] * 2000}).encode()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with connect(url) as connection:
                connection.request(
                    "POST", "/score", body[:9], {"Content-Length": len(body), "Authorization": "Bearer key"}
                )
                assert request(url, "/score", {"pairs": []})[0] == 401
                memory = psutil.Process(process.pid)
                assert memory.memory_info().rss < 300e6
                if sys.platform == "linux":
                    assert not [each.path for each in memory.memory_maps() if re.search("/(torch|pandas)/", each.path)]
                process.send_signal(signal.SIGTERM)
                with suppress(ConnectionError):
                    while request(url, "/health"):
                        time.sleep(0.02)
                connection.send(body[9:])
                scores = json.loads(connection.getresponse().read())["scores"]
            assert scores == pytest.approx([bundled.score([TEXTS[:2]])[0]] * 2000, abs=1e-3)
            assert process.communicate(timeout=30)[1] == ""
        finally:
            process.kill()
