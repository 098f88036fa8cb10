"""Two queues with their own threads: small requests are scored together, and large ones take turns."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from ..engines.compiled.engine import thread_count
from ..errors import StsError
from ..scoring.chunks import score_in_turn
from ..scoring.scorer import Scorer
from .replies import encoded
from .routes import Route, Scored, Work, parse

_SMALL_BYTES = 32 << 10
_SMALL_ITEMS = 256
_WORTH_A_THREAD = 128
"""With fewer pairs in a batch, the fixed cost of a call outweighs the gain from another core."""


class Busy(StsError):
    pass


class Queues:
    """Used from the event loop alone, so its counts need no lock."""

    def __init__(self, scorer: Scorer, max_queue: int) -> None:
        self._scorer = scorer
        self._max_queue = max_queue
        self._threads = thread_count()
        self._small = ThreadPoolExecutor(self._threads, "small")
        self._large = ThreadPoolExecutor(1, "large")
        self._gathered: list[tuple[Work, asyncio.Future[bytes]]] = []
        self._drains: set[object] = set()
        self._gathered_size = self._large_count = 0

    async def answer(self, route: Route, raw: bytes) -> bytes:
        """The JSON that answers a request's body."""
        work = route(parse(raw)) if len(raw) <= _SMALL_BYTES else None
        if work is None or work.size > _SMALL_ITEMS:
            return await self._alone(route, raw)
        self._admit(len(self._gathered))
        result = asyncio.get_running_loop().create_future()
        self._gathered.append((work, result))
        self._gathered_size += work.size
        if len(self._drains) < (self._threads if self._gathered_size >= _WORTH_A_THREAD else 1):
            self._drains.add(asyncio.create_task(self._drain()))
        return await result

    def _admit(self, queued: int) -> None:
        if queued >= self._max_queue:
            raise Busy(f"the server is busy, with its limit of {self._max_queue:,} requests waiting; try again")

    async def _alone(self, route: Route, raw: bytes) -> bytes:
        self._admit(self._large_count - 1)  # one of them is being answered
        self._large_count += 1
        try:
            loop = asyncio.get_running_loop()
            return (await loop.run_in_executor(self._large, lambda: self._answers([route(parse(raw))])))[0]
        finally:
            self._large_count -= 1

    async def _drain(self) -> None:
        """What arrives while one batch is scored makes the next, so a lone request waits for nothing."""
        loop = asyncio.get_running_loop()
        while self._gathered:
            batch = self._gathered
            self._gathered = []
            self._gathered_size = 0
            outcomes = await loop.run_in_executor(self._small, self._outcomes, [work for work, _ in batch])
            for (_, result), outcome in zip(batch, outcomes, strict=True):
                if result.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    result.set_exception(outcome)
                else:
                    result.set_result(outcome)
        self._drains.remove(asyncio.current_task())

    def _outcomes(self, batch: list[Work]) -> list[bytes | Exception]:
        """After a failure each request is run alone, so that only the request at fault fails."""
        try:
            return [*self._answers(batch)]
        except Exception as error:
            return [error] if len(batch) == 1 else [self._outcomes([work])[0] for work in batch]

    def _answers(self, batch: list[Work]) -> list[bytes]:
        texts = list(chain.from_iterable(work.texts for work in batch))
        result = score_in_turn(self._scorer.runner, texts)
        scores, intervals, flags = result.scores, result.intervals, result.flags
        same = np.ascontiguousarray(result.same)  # as orjson needs
        answers = []
        start = 0
        for work in batch:
            own = slice(start, start := start + len(work.texts) // 2)
            answers.append(encoded(work.answer(Scored(scores[own], intervals[own], flags[own], same[own]))))
        return answers
