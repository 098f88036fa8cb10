"""Three queues that work apart: small requests are scored together; large ones, and searches, take turns."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any

from ..engines.threads import thread_count
from ..errors import StsError
from ..scoring.scorer import Scorer
from .batch import SMALL_ITEMS, Outcome, outcomes
from .fields import parse
from .replies import encoded
from .routes import routes_of
from .work import Route, Scored
from .workers import Request, Worker, deliver

log = logging.getLogger(__name__)
_SMALL_BYTES = 32 << 10
_SMALL_QUOTES = 4 * SMALL_ITEMS + 64
"""Those of so many pairs, and of the fields' names. Counting them spares the event loop the parsing."""
_BATCH_BYTES = 30 << 10
"""A batch takes requests until it has this many. Its answers are sent while the next is scored."""
_AHEAD = 2
"""The batches that a worker holds, so that it need not wait for the event loop."""
_MOST_WORKERS = 4
"""Each keeps the words that it has met, and one event loop can feed no more."""
_UNDER_WAY = 16
"""Requests that take turns at one time. Each holds its results so far, and lengthens the others' wait."""


class Busy(StsError):
    pass


def _admit(waiting: int, limit: int) -> None:
    if waiting >= limit:
        raise Busy(f"the server is busy, with its limit of {limit:,} requests waiting; try again")


class Queues:
    """Used from the event loop alone, so its counts need no lock. Cancelling an answer drops the rest of its work."""

    def __init__(self, scorer: Scorer, max_queue: int) -> None:
        self.routes = routes_of(scorer)
        self._small = _Batches(scorer, self.routes, max_queue)
        self._large = _Turns(scorer, max_queue, "large")
        self.search = _Turns(scorer, max_queue, "search").answer
        self.with_workers = self._small.with_workers

    async def answer(self, path: str, raw: bytes) -> bytes:
        """The JSON that answers a request's body."""
        is_small = len(raw) <= _SMALL_BYTES and raw.count(b'"') <= _SMALL_QUOTES
        outcome = await self._small.answer(path, raw) if is_small else None
        if isinstance(outcome, StsError):
            raise outcome
        return outcome or await self._large.answer(self.routes[path], raw)


class _Turns:
    """A request gives each thread one part and then goes to the back, so a short one overtakes a long one."""

    def __init__(self, scorer: Scorer, max_queue: int, name: str) -> None:
        self._scorer = scorer
        self._max_queue = max_queue
        self._threads = thread_count()
        self._pool = ThreadPoolExecutor(self._threads, name)
        self._places = asyncio.Semaphore(_UNDER_WAY)
        self._count = 0

    async def answer(self, route: Route, raw: bytes) -> bytes:
        _admit(self._count - 1, self._max_queue)  # one of them is being answered
        self._count += 1
        try:
            async with self._places:
                return await self._in_parts(route, raw)
        finally:
            self._count -= 1

    async def _in_parts(self, route: Route, raw: bytes) -> bytes:
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._pool)
        work = await in_thread(lambda: route(parse(raw)))
        run = work.run or (lambda part: Scored.of(self._scorer, work.texts[part]))
        parts = work.parts()
        done: list[Any] = []
        for start in range(0, len(parts), self._threads):
            done += await asyncio.gather(*(in_thread(run, part) for part in parts[start : start + self._threads]))
        return await in_thread(lambda: encoded(work.answer(done if work.run else Scored.joined(done))))


class _Batches:
    """A free worker takes whatever is waiting, so a lone request waits for nothing. Without workers, threads do."""

    def __init__(self, scorer: Scorer, routes: Mapping[str, Route], max_queue: int) -> None:
        self._scorer = scorer
        self._routes = routes
        self._max_queue = max_queue
        self._cores = thread_count() - 1  # the event loop needs one too
        self._pool = ThreadPoolExecutor(max(1, self._cores), "small")
        self._workers: list[Worker] = []
        self._waiting: deque[Request] = deque()
        self._gathered = 0
        """The bytes that have come since what is waiting was last handed out."""
        self._is_called = False
        """A thread is yet to start on what is waiting."""

    @asynccontextmanager
    async def with_workers(self, _: object) -> AsyncIterator[None]:
        try:
            await self._start_workers()
            yield
        finally:
            while self._workers:
                await self._workers.pop().stop()

    async def _start_workers(self) -> None:
        if not (folder := self._scorer.runner.shared_folder):
            return
        for _ in range(min(self._cores, _MOST_WORKERS)):
            self._workers.append(worker := Worker(self._changed))
            try:
                await worker.start(folder, self._scorer.fingerprint)
            except OSError as error:
                self._workers.remove(worker)
                log.warning("cannot start a worker process, so the server is slower: %s", error.strerror)

    async def answer(self, path: str, raw: bytes) -> Outcome:
        _admit(len(self._waiting), self._max_queue)
        loop = asyncio.get_running_loop()
        self._waiting.append(request := Request(loop.create_future(), (path, raw)))
        if not self._gathered:
            loop.call_soon(self._hand_out)
        self._gathered += len(raw)
        if self._gathered >= _BATCH_BYTES:
            self._hand_out()
        try:
            return await request.result
        except asyncio.CancelledError:
            with suppress(ValueError, IndexError):  # it has been taken, or a thread is taking others
                self._waiting.remove(request)
            raise

    def _hand_out(self) -> None:
        self._gathered = 0
        if self._waiting and not self._workers and not self._is_called:
            self._is_called = True
            self._pool.submit(self._score_batches)
        while self._waiting and self._workers:
            worker = min(self._workers, key=lambda each: len(each.batches))
            if len(worker.batches) == _AHEAD:
                break
            worker.give(self._take())

    def _changed(self, worker: Worker) -> None:
        if worker.ended.is_set() and worker in self._workers:
            log.warning("a worker process has ended; the server goes on without it, more slowly")
            self._workers.remove(worker)
            self._waiting.extendleft(reversed(list(chain(*worker.batches))))
        self._hand_out()

    def _score_batches(self) -> None:
        self._is_called = False
        while batch := self._take():
            found = outcomes(self._scorer, self._routes, [request.asked for request in batch])
            batch[0].result.get_loop().call_soon_threadsafe(deliver, batch, found)

    def _take(self) -> list[Request]:
        batch: list[Request] = []
        size = 0
        with suppress(IndexError):
            while size < _BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1].asked[1])
        return batch
