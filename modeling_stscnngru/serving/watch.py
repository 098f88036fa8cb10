"""Dropping the work of a client that has gone. The server tells of that only those who ask."""

import asyncio
from collections.abc import Awaitable

from starlette.requests import ClientDisconnect, Request

_UNWATCHED_SECONDS = 0.05


class Watch:
    """Most requests are answered within two of its rounds, and so are spared a task that waits for their client."""

    def __init__(self) -> None:
        self._requests: dict[asyncio.Task[object], Request] = {}
        self._seen: list[asyncio.Task[object]] = []
        self._watchers: dict[asyncio.Task[object], asyncio.Task[None]] = {}
        self._is_due = False

    async def while_connected(self, request: Request, answer: Awaitable[bytes]) -> bytes:
        task = asyncio.current_task()
        assert task is not None
        self._requests[task] = request
        if not self._is_due:
            self._is_due = True
            task.get_loop().call_later(_UNWATCHED_SECONDS, self._round)
        try:
            return await answer
        except asyncio.CancelledError:
            if task in self._watchers and self._watchers[task].done() and not task.uncancel():
                raise ClientDisconnect from None
            raise
        finally:
            self._requests.pop(task, None)
            if watcher := self._watchers.pop(task, None):
                watcher.cancel()

    def _round(self) -> None:
        for task in self._seen:
            if request := self._requests.pop(task, None):
                self._watchers[task] = asyncio.create_task(_watch(task, request))
        self._seen = list(self._requests)
        self._is_due = bool(self._seen)
        if self._is_due:
            asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, self._round)


async def _watch(task: asyncio.Task[object], request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    task.cancel()
