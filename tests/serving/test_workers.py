"""The server's worker process: real ones, stopped and killed by signals."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import psutil
import pytest

from modeling_stscnngru import Scorer
from modeling_stscnngru.serving import queues

from ..support import tiny
from ..support.processes import ROOT, STSCNNGRU
from .support import connect, request

PAIRS = [["The tax is due.", "Tea is ready"], ["A dog runs.", "Un perro corre."]]


@contextmanager
def serving(*flags):
    """The command, its address and its one worker, which has answered."""
    command, env = [*STSCNNGRU, "serve", "--port", "0", "--no-page", *flags], os.environ | {"OMP_NUM_THREADS": "2"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            assert request(url, "/score", {"pairs": PAIRS})[0] == 200
            (worker,) = psutil.Process(server.pid).children()
            yield server, url, worker
        finally:
            for each in psutil.Process(server.pid).children() if server.poll() is None else ():
                each.kill()
            server.kill()


def send_to_a_stopped_worker(url, connection, worker):
    worker.suspend()
    connection.request("POST", "/score", json.dumps({"pairs": PAIRS}))
    for _ in range(3):  # the event loop has then had its turns to hand the request out
        request(url, "/health")


def test_the_requests_of_a_killed_worker_are_answered(bundled):
    expected = pytest.approx(bundled.score(PAIRS), abs=1e-4)
    with serving() as (server, url, worker), connect(url) as connection:
        send_to_a_stopped_worker(url, connection, worker)
        worker.kill()
        assert json.loads(connection.getresponse().read())["scores"] == expected
        assert request(url, "/score", {"pairs": PAIRS})[1]["scores"] == expected
        server.terminate()
        assert server.communicate(timeout=30)[1].count("a worker process has ended") == 1


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_every_process_finishes_the_requests_in_flight(stop):
    with serving() as (server, url, worker), connect(url) as connection:
        send_to_a_stopped_worker(url, connection, worker)
        for each in (worker, server):
            each.send_signal(stop)
        worker.resume()
        assert connection.getresponse().status == 200
        assert not re.search("worker|Traceback", server.communicate(timeout=30)[1])
        assert not worker.is_running()


def test_a_worker_ends_with_a_killed_server():
    with serving() as (server, _, _):
        server.kill()
        assert server.communicate(timeout=30)[1] == ""  # the worker holds this pipe open while it lives


def test_a_busy_worker_fills_the_queue():
    with serving("--max-queue", "1") as (_, url, worker), ThreadPoolExecutor(queues._AHEAD + 2) as pool:
        worker.suspend()
        try:
            sent = []
            for _ in range(queues._AHEAD + 2):
                sent.append(pool.submit(request, url, "/score", {"pairs": PAIRS}))
                time.sleep(0.05)
            assert next(as_completed(sent, 60)).result()[0] == 429
            assert request(url, "/score", {"pairs": PAIRS * 200})[0] == 200
        finally:
            worker.resume()
        assert {each.result()[0] for each in sent} == {200, 429}


def test_a_worker_refuses_a_folder_that_has_changed(start, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(queues, "thread_count", lambda: 2)
    shutil.copytree(ROOT / "tests/saved/format-3/multilingual", folder := tmp_path / "model")
    scorer = Scorer.from_pretrained(folder)
    tiny.scorer("multilingual", seed=1).save_pretrained(folder, overwrite=True)
    assert request(start(scorer), "/score", {"pairs": PAIRS})[1]["scores"] == pytest.approx(scorer.score(PAIRS))
    assert "has changed since the server read it" in capfd.readouterr().err


@pytest.mark.parametrize("program", ["/no/such/python", shutil.which("false")])
def test_a_worker_that_cannot_start_is_done_without(start, bundled, monkeypatch, caplog, program):
    monkeypatch.setattr(queues, "thread_count", lambda: 3)
    monkeypatch.setattr(sys, "executable", program)
    scores = request(start(bundled), "/score", {"pairs": PAIRS})[1]["scores"]
    assert scores == pytest.approx(bundled.score(PAIRS), abs=1e-4) and caplog.text.count("a worker process") == 2
