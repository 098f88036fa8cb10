"""Three queues with their own threads: small requests are scored together; large ones, and searches, take turns."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from ..engines.threads import thread_count
from ..errors import StsError
from ..scoring.scorer import Scorer
from .fields import parse
from .replies import encoded
from .work import PART_COST, Route, Scored, Work

_SMALL_BYTES = 32 << 10
_SMALL_ITEMS = 256
_BATCH_ITEMS = 240
"""A batch takes requests until it has this many. Its answers are sent while the next is scored."""
_UNDER_WAY = 16
"""Requests that take turns at one time. Each holds its results so far, and lengthens the others' wait."""


_Request = tuple[asyncio.Future[bytes], Work]


class Busy(StsError):
    pass


def _admit(waiting: int, limit: int) -> None:
    if waiting >= limit:
        raise Busy(f"the server is busy, with its limit of {limit:,} requests waiting; try again")


def _deliver(results: Sequence[asyncio.Future[bytes]], outcomes: Sequence[bytes | Exception]) -> None:
    for result, outcome in zip(results, outcomes, strict=True):
        if result.cancelled():
            continue
        if isinstance(outcome, Exception):
            result.set_exception(outcome)
        else:
            result.set_result(outcome)


class Queues:
    """Used from the event loop alone, so its counts need no lock. Cancelling an answer drops the rest of its work."""

    def __init__(self, scorer: Scorer, max_queue: int) -> None:
        self._small = _Batches(scorer, max_queue)
        self._large = _Turns(scorer, max_queue, "large")
        self.search = _Turns(scorer, max_queue, "search").answer

    async def answer(self, route: Route, raw: bytes) -> bytes:
        """The JSON that answers a request's body."""
        work = route(parse(raw)) if len(raw) <= _SMALL_BYTES else None
        if work is None or work.size > _SMALL_ITEMS or work.cost > PART_COST:
            return await self._large.answer(route, raw)
        return await self._small.answer(work)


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
    """A free thread takes whatever is waiting, so a lone request waits for nothing."""

    def __init__(self, scorer: Scorer, max_queue: int) -> None:
        self._scorer = scorer
        self._max_queue = max_queue
        self._pool = ThreadPoolExecutor(max(1, thread_count() - 1), "small")  # the event loop needs a core too
        self._waiting: deque[_Request] = deque()
        self._is_called = False
        """A thread is yet to start on what is waiting."""

    async def answer(self, work: Work) -> bytes:
        _admit(len(self._waiting), self._max_queue)
        result = asyncio.get_running_loop().create_future()
        self._waiting.append(request := (result, work))
        if not self._is_called:
            self._is_called = True
            self._pool.submit(self._score_batches)
        try:
            return await result
        except asyncio.CancelledError:
            with suppress(ValueError, IndexError):  # a thread has taken it, or is taking others
                self._waiting.remove(request)
            raise

    def _score_batches(self) -> None:
        self._is_called = False
        while batch := self._take():
            results, works = zip(*batch, strict=True)
            results[0].get_loop().call_soon_threadsafe(_deliver, results, self._outcomes(works))

    def _take(self) -> list[_Request]:
        batch: list[_Request] = []
        size = 0
        with suppress(IndexError):
            while size < _BATCH_ITEMS:
                batch.append(self._waiting.popleft())
                size += batch[-1][1].size
        return batch

    def _outcomes(self, batch: Sequence[Work]) -> list[bytes | Exception]:
        """If scoring fails each request is run alone, so that only the request at fault fails."""
        try:
            scored = Scored.of(self._scorer, [text for work in batch if not work.run for text in work.texts])
        except Exception as error:
            return [error] if len(batch) == 1 else [self._outcomes([work])[0] for work in batch]
        outcomes: list[bytes | Exception] = []
        start = 0
        for work in batch:
            try:
                if work.run:
                    outcomes.append(encoded(work.answer([work.run(slice(0, work.size))])))
                else:
                    outcomes.append(encoded(work.answer(scored.take(slice(start, start := start + work.size)))))
            except Exception as error:
                outcomes.append(error)
        return outcomes
