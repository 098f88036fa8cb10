import base64
import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from unittest.mock import Mock, patch
from urllib.parse import urlsplit

import numpy as np
import openai
import psutil
import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import Index, Scorer, StsError, search
from modeling_stscnngru.serving import fields, server, work

from ..support import tiny
from ..support.documents import article
from ..support.processes import ROOT, STSCNNGRU
from .support import connect, request

TEXTS = ["The tax is due.", "Un perro corre.", "Tea is ready"]
TOO_LONG = "t" * 1_000_001
OTHER_MODEL = ROOT / "tests/saved/format-1/multilingual"


@pytest.fixture(scope="module")
def url(start, bundled):
    return start(bundled)


def test_the_hubs_client_works_unchanged(url, bundled):
    client = InferenceClient(model=url, token="unused")
    scores = client.sentence_similarity("A dog runs.", [*TEXTS, ""])
    assert scores == pytest.approx(bundled.score([("A dog runs.", other) for other in [*TEXTS, ""]]), abs=1e-4)
    expected = bundled.encode(TEXTS)
    options = {"normalize": True, "truncate": False, "truncation_direction": "right", "dimensions": expected.shape[1]}
    for address in (url, f"{url}/embed"):
        np.testing.assert_allclose(client.feature_extraction(TEXTS, model=address, **options), expected, atol=1e-5)
    np.testing.assert_allclose(client.feature_extraction(TEXTS[0]), expected[:1], atol=1e-5)
    for name, value in {"dimensions": 3, "prompt_name": "query", "truncation_direction": "left"}.items():
        with pytest.raises(HfHubHTTPError, match=name):
            client.feature_extraction(TEXTS, **{name: value})
    wrapped = {"inputs": TEXTS, "parameters": {"truncate": True}, "options": {"wait_for_model": True}}
    np.testing.assert_allclose(request(url, "/", wrapped)[1], expected, atol=1e-5)


def test_the_server_describes_itself_to_both_clients(url, bundled):
    hub = InferenceClient(model=url, provider="hf-inference", token="unused")
    info = hub.get_endpoint_info()
    assert hub.health_check() and list(info["model_type"]) == ["embedding"]
    assert (info["max_input_length"], info["max_client_batch_size"]) == (1_000_000, 10_000)
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)
    (model,) = client.models.list()
    assert openai.types.Model.model_validate(model.to_dict()) == client.models.retrieve(model.id)
    assert client.embeddings.create(model=model.id, input="tea").model == model.id == info["model_id"]
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("another")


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
    for options, reason in (
        ({"input": [[9906, 1917]]}, "token ids"),
        ({"input": "a", "dimensions": 3}, "shortened"),
        ({"input": ""}, "input[0] is empty"),
        ({"input": ["tea", "?!"]}, "input[1] is empty"),
        ({"input": []}, "empty list"),
    ):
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
    assert [each["index"] for each in request(url, "/rerank", body | {"top_n": 2})[1]] == [i for i, _ in ranked[:2]]
    assert request(url, "/rerank", body | {"raw_scores": True, "return_text": True})[1] == [
        {"index": i, "score": pytest.approx(score, abs=1e-4), "text": body["texts"][i]} for i, score in ranked
    ]


def test_rerank_has_the_form_of_coheres_api_under_v1(url, bundled):
    documents = [TEXTS[0], {"text": TEXTS[1], "id": 7}, TEXTS[2]]
    body = {"model": "any", "query": "A dog runs.", "documents": documents, "max_chunks_per_doc": None}
    scores = bundled.score([(body["query"], text) for text in TEXTS]).tolist()
    ranked = sorted(enumerate(scores), key=lambda each: -each[1])
    expected = [{"index": i, "relevance_score": pytest.approx(score / 5, abs=1e-4)} for i, score in ranked]
    assert request(url, "/v1/rerank", body | {"top_n": 10**30})[1]["results"] == expected
    assert request(url, "/v1/rerank", body | {"top_n": 1, "return_documents": True})[1]["results"] == [
        expected[0] | {"document": documents[1]}
    ]


GOOD = {
    "/score": {"pairs": [["a", "b"]]},
    "/": {"inputs": {"source_sentence": "a", "sentences": ["b"]}},
    "/embed": {"inputs": "tea"},
    "/rerank": {"query": "a", "texts": ["b"]},
    "/v1/rerank": {"query": "a", "documents": ["b"]},
    "/v1/embeddings": {"input": "tea", "user": "me"},
}


@pytest.mark.parametrize("path", GOOD)
def test_no_route_passes_over_a_field(url, path):
    assert request(url, path, GOOD[path] | {"colour": None})[0] == 200
    status, answer = request(url, path, GOOD[path] | {"colour": False})
    assert status == (400 if path.startswith("/v1") else 422) and "cannot honour 'colour'" in str(answer["error"])


def test_requests_done_in_parts_get_the_answers_of_whole_ones(url, bundled, monkeypatch):
    monkeypatch.setattr(work, "PART_COST", 500)
    texts = [row[0] for row in tiny.labelled(300, 1)]
    np.testing.assert_allclose(request(url, "/embed", {"inputs": texts})[1], bundled.encode(texts), atol=1e-5)
    assert "inputs[300] is empty" in request(url, "/embed", {"inputs": [*texts, " "]})[1]["error"]
    pairs = [*pairwise(texts), ("", "tea")]
    answer, expected = request(url, "/score", {"pairs": pairs})[1], bundled.score_details(pairs)
    assert answer["flags"] == expected.flags and answer["scores"] == pytest.approx(expected.scores, abs=1e-3)


def test_an_index_is_searched(start, bundled, refused, tmp_path, monkeypatch):
    rows = [("id", "text", "team"), *((f"t{n}", text, "desk") for n, text in enumerate(TEXTS[:2]))]
    table, path = tiny.write(tmp_path / "in.csv", rows, ","), tmp_path / "stored"
    Index.build(table, id_column="id", scorer=bundled).save(path)
    url, queries = start(bundled, index=server.open_index(path, bundled)), ["A dog runs.", "Taxes are due.", "?!"]
    for cost in (work.PART_COST, 1):
        monkeypatch.setattr(work, "PART_COST", cost)
        hits = request(url, "/search", {"queries": queries, "k": 1})[1]["hits"]
        assert [[hit["id"] for hit in each] for each in hits] == [["t1"], ["t0"], []]
    expected = search(queries[:1], Index.open(path, scorer=bundled), min_score=3)[0]
    assert request(url, "/search", {"queries": queries[0], "min_score": 3})[1]["hits"] == [
        [hit._asdict() | {"score": pytest.approx(hit.score, abs=1e-4)} for hit in expected]
    ]
    assert len(expected) == 1 and expected[0].columns["team"] == "desk"
    assert request(url, "/search", {"queries": []}) == (200, {"hits": []})
    for bad in ({"k": 0}, {"k": "5"}, {"k": 10_001}, {"min_score": "4"}, {"min_score": 9}, {"top_k": 1}):
        assert request(url, "/search", {"queries": "tea"} | bad)[0] == 422
    assert "other weights" in refused("serve", "--port", 0, "--index", path, "--model", OTHER_MODEL)


def test_long_texts_are_read_whole(start, url, bundled, tmp_path):
    texts = [f"{article(0, 30)} {ending}" for ending in TEXTS]
    vectors = np.array(request(url, "/embed", {"inputs": texts, "truncate": False})[1])
    np.testing.assert_allclose(vectors, bundled.encode(texts), atol=1e-5)
    assert np.abs(vectors[0] - vectors[1]).max() > 1e-4
    body = {"query": "Tea is ready", "texts": texts, "truncate": False}
    assert request(url, "/rerank", body)[1][0]["index"] == 2
    Index.build(texts, scorer=bundled).save(path := tmp_path / "stored")
    served = start(bundled, index=server.open_index(path, bundled))
    ((hit,),) = request(served, "/search", {"queries": "The tax is due.", "k": 1})[1]["hits"]
    assert (hit["id"], hit["passage"], hit["text"][hit["start"] : hit["end"]]) == (1, TEXTS[0], TEXTS[0])


def test_a_model_that_cuts_says_so(start):
    url = start(scorer := tiny.scorer("paper"))
    info = request(url, "/info")[1]
    assert (info["max_input_length"], info["auto_truncate"]) == (scorer.config.max_tokens, True)
    for path, body in (("/rerank", {"query": "tea", "texts": ["tea " * 300]}), ("/embed", {"inputs": ["tea " * 300]})):
        assert request(url, path, body)[0] == 200
        assert "[0] is longer" in request(url, path, body | {"truncate": False})[1]["error"]


def test_questions_are_routed(start, bundled, tmp_path):
    table = tiny.write(tmp_path / "in.csv", [("text", "team"), *zip(TEXTS, ("tax", "pets", "food"), strict=True)], ",")
    Index.build(table, scorer=bundled).save(path := tmp_path / "stored")
    url, queries = start(bundled, index=server.open_index(path, bundled)), ["Un perro corre", "Play some jazz", ""]
    assert "label_column" in request(url, "/route", {"queries": queries})[1]["error"]
    status, answer = request(url, "/route", {"queries": queries, "label_column": "team"})
    assert status == 200 and [each["label"] for each in answer["routes"]] == ["pets", None, None]
    assert answer["routes"][1]["guess"] and answer["routes"][0]["confidence"] > answer["routes"][1]["confidence"]
    with Index.edit(path, scorer=bundled) as index:
        index.learn("team")
        index.add(tiny.write(table, [("text", "team"), (queries[1], "music")], ","))
    assert request(url, "/route", {"queries": queries[1]})[1]["routes"][0]["label"] == "music"
    assert request(url, "/route", {"queries": []}) == (200, {"routes": []})
    for bad in ({"label_column": "none"}, {"label_column": 1}, {"min_confidence": 2}, {"k": 1}):
        assert request(url, "/route", {"queries": "tea"} | bad)[0] == 422


def test_a_served_index_follows_its_file_and_outlives_it(start, bundled, tmp_path, caplog):
    def built(texts, scorer=bundled):
        Index.build(texts, scorer=scorer).save(scratch := tmp_path / "scratch", overwrite=True)
        return scratch.read_bytes()

    def found():
        status, answer = request(url, "/search", {"queries": "tea", "k": 1})
        return status, answer["hits"][0][0]["text"], answer.get("stale", False)

    (path := tmp_path / "served").write_bytes(built([*(row[0] for row in tiny.labelled(200, 1)), "tea"]))
    url = start(bundled, index=server.open_index(path, bundled))
    small = built(["dog"])
    unusable = (b"", small[:-20], small[:-3] + bytes(3), built(["dog"], Scorer.from_pretrained(OTHER_MODEL)))
    for content in unusable:
        path.write_bytes(content)  # in place, as cp does
        assert found() == found() == (200, "tea", True)
    assert caplog.text.count("still serving the 201 rows") == len(unusable)
    path.write_bytes(small)
    assert found() == (200, "dog", False)
    with Index.edit(path, scorer=bundled) as index:
        index.add(["Tea"])
    assert found() == (200, "Tea", False)
    path.unlink()
    assert found() == (200, "Tea", True)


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
        ("/", {"inputs": 3}, 422, "source_sentence"),
        ("/", {"inputs": {"source_sentence": "a", "sentences": ["b", 3]}}, 422, "sentences[1] is int"),
        ("/score", {"pairs": [["a", None]]}, 422, "pairs[0][1]"),
        ("/score", {"pairs": [["a", "b"]] * 10_001}, 422, "10,001 pairs; the limit"),
        ("/score", iter([b" " * (1 << 20)] * 8 + [b"  "]), 413, "limit of 8 MB"),
        ("/rerank", {"query": "a", "documents": ["b"]}, 422, "cannot honour 'documents'"),
        ("/rerank", {"query": "a", "texts": ["b"], "top_n": 0}, 422, "top_n must be"),
        ("/rerank", {"query": "a", "texts": ["b", TOO_LONG]}, 422, "texts[1] has 1,000,001 characters"),
        ("/embed", {"inputs": ["a", TOO_LONG]}, 422, "inputs[1] has 1,000,001 characters"),
        ("/score", {"pairs": [["a", "b"], ["a", TOO_LONG]]}, 422, "pairs[1] has 1,000,001 characters"),
        ("/embed", {"inputs": "a", "parameters": {"dimensions": 3}}, 422, "shortened"),
        ("/embed", {"inputs": ""}, 422, "inputs[0] is empty"),
        ("/rerank", {"query": "a", "texts": ["b"], "raw_scores": "false"}, 422, "true or false"),
        ("/embed", {"inputs": ["a", None]}, 422, "inputs[1]"),
    ],
    ids=range(18),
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
        fields.parse(f'{{"pairs": [{",".join([item] * 1_000_000)}]}}'.encode())


@given(st.text('"\\,[{a', min_size=1, max_size=6), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_what_a_text_holds_is_not_counted(piece, encoding):
    body = {"pairs": [[piece, piece * 20]]}
    with patch.object(fields, "_MAX_VALUES", 4):  # an object, two lists and a comma
        assert fields.parse(json.dumps(body).encode(encoding)) == body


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
