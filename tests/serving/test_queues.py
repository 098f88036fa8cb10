"""Who waits for whom, and what is dropped. Events set the order; the timeouts only end a test that has failed."""

import asyncio
import copy
import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from modeling_stscnngru import Index, Scorer, StsError
from modeling_stscnngru.serving import queues, server, work

from ..support import tiny
from .support import connect, request


class Held(Scorer):
    """A scorer that stops at the text `hold` until it is released, and fails at `fail`."""

    def __init__(self, scorer):
        self.reached, self.released, self.batches = threading.Semaphore(0), threading.Event(), []
        self.runner = copy.copy(scorer.runner)
        self.runner.translator = self._pass

    def _pass(self, texts):
        self.batches.append(list(texts))
        if "hold" in texts:
            self.reached.release()
            self.released.wait(60)
        if "fail" in texts:
            raise StsError("cannot score that")
        return texts


@pytest.fixture
def scorer(bundled, monkeypatch):
    monkeypatch.setattr(queues, "thread_count", lambda: 1)
    yield (scorer := Held(bundled))
    scorer.released.set()


@pytest.fixture
def events(monkeypatch):
    """Tells when a request joins a queue, and when one is cancelled."""
    events, answer = queue.Queue(), queues.Queues.answer

    async def told(*arguments):
        asyncio.get_running_loop().call_soon(events.put, "queued")
        try:
            return await answer(*arguments)
        except asyncio.CancelledError:
            asyncio.get_running_loop().call_soon(events.put, "dropped")
            raise

    monkeypatch.setattr(queues.Queues, "answer", told)
    return events


@pytest.mark.parametrize("size", [1, 1000])
def test_a_full_queue_is_refused_and_holds_up_no_request_of_the_other_size(start, scorer, size):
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
    assert (6 in map(len, scorer.batches)) == (size == 1), "small requests that wait are scored together"


def test_small_requests_use_another_core_if_the_event_loop_leaves_one(start, scorer, monkeypatch):
    monkeypatch.setattr(queues, "thread_count", lambda: 3)
    url = start(scorer)
    with ThreadPoolExecutor(1) as pool:
        try:
            first = pool.submit(request, url, "/score", {"pairs": [["hold", "tea"]]})
            assert scorer.reached.acquire(timeout=60)
            assert request(url, "/score", {"pairs": [["tea", "tea"]] * 200})[0] == 200 and not first.done()
        finally:
            scorer.released.set()
        assert first.result()[0] == 200


@pytest.mark.parametrize("size", [1, 3000])
def test_no_more_is_done_for_clients_that_have_gone(start, scorer, events, monkeypatch, size):
    monkeypatch.setattr(work, "PART_COST", 25_000)
    url = start(scorer, max_queue=1)
    with connect(url) as running:
        running.request("POST", "/score", json.dumps({"pairs": [["hold", "tea"]] + [["rest", "tea"]] * (size - 1)}))
        assert scorer.reached.acquire(timeout=60) and events.get(timeout=60) == "queued"
        for _ in range(3):  # each finds the one place free again
            with connect(url) as waiting:
                waiting.request("POST", "/score", json.dumps({"pairs": [["gone", "tea"]] * size}))
                assert events.get(timeout=60) == "queued"
            assert events.get(timeout=60) == "dropped"
    assert events.get(timeout=60) == "dropped"
    scorer.released.set()
    assert request(url, "/score", {"pairs": [["next", "tea"]] * min(size, 300)})[0] == 200
    assert [batch[0] for batch in scorer.batches] == ["hold", "next"]
    assert size == 1 or len(scorer.batches[0]) < size, "only the part that was running was finished"


def test_a_short_request_overtakes_a_long_one(start, scorer, events, monkeypatch):
    monkeypatch.setattr(work, "PART_COST", 25_000)
    url = start(scorer)
    with ThreadPoolExecutor(2) as pool:
        try:
            long = pool.submit(request, url, "/score", {"pairs": [["hold", "tea"]] * 3000})
            assert scorer.reached.acquire(timeout=60)
            short = pool.submit(request, url, "/score", {"pairs": [["short", "tea"]] * 300})
            assert [events.get(timeout=60) for _ in range(2)] == ["queued"] * 2
        finally:
            scorer.released.set()
        assert long.result()[0] == short.result()[0] == 200
    order = [batch[0] for batch in scorer.batches]
    assert len(order) == 10 and order.index("short") <= 2


def test_a_few_pairs_of_long_texts_are_not_a_small_request(start, scorer):
    url = start(scorer)
    with ThreadPoolExecutor(1) as pool:
        try:
            heavy = pool.submit(request, url, "/rerank", {"query": "tea " * 2000, "texts": ["hold"] * 40})
            assert scorer.reached.acquire(timeout=60)
            assert request(url, "/score", {"pairs": [["tea", "tea"]]})[0] == 200 and not heavy.done()
        finally:
            scorer.released.set()
        assert heavy.result()[0] == 200


def test_a_search_waits_for_no_other_kind_of_job(start, scorer, tmp_path):
    Index.build(["tea"], scorer=scorer).save(path := tmp_path / "x")
    url = start(scorer, index=server.open_index(path, scorer))
    with ThreadPoolExecutor(2) as pool:
        try:
            held = [pool.submit(request, url, "/score", {"pairs": [["hold", "tea"]] * size}) for size in (1, 300)]
            assert all(scorer.reached.acquire(timeout=60) for _ in held)
            assert len(request(url, "/search", {"queries": ["tea"] * 5})[1]["hits"]) == 5
            assert not any(each.done() for each in held)
        finally:
            scorer.released.set()


def test_a_refusal_in_a_batch_is_that_requests_alone():
    scorer = tiny.scorer("paper")  # which cuts long texts

    async def together():
        answer = queues.Queues(scorer, 9).answer
        sent = [("/score", {"pairs": [["tea", "tea"]]})] * 2
        sent.insert(1, ("/rerank", {"query": "dog", "texts": ["tea " * 300], "truncate": False}))
        return await asyncio.gather(*(answer(r, json.dumps(body).encode()) for r, body in sent), return_exceptions=True)

    with ThreadPoolExecutor(1) as pool:  # a browser test may have left a loop running in this thread
        first, refused, last = pool.submit(asyncio.run, together()).result()
    assert isinstance(refused, StsError)
    scores = [json.loads(each)["scores"] for each in (first, last)]
    assert scores == [pytest.approx(scorer.score([("tea", "tea")]), abs=1e-4)] * 2
