"""The server's end of a worker process. Unlike a thread, it never holds the event loop's GIL."""

import asyncio
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import batch
from .batch import HEAD, Asked, Outcome, message


class Request(NamedTuple):
    result: asyncio.Future[Outcome]
    asked: Asked


def deliver(requests: Sequence[Request], outcomes: Sequence[Outcome]) -> None:
    for request, outcome in zip(requests, outcomes, strict=True):
        if not request.result.cancelled():
            request.result.set_result(outcome)


class Worker(asyncio.SubprocessProtocol):
    """Used from the event loop alone. It calls `changed` when it has answered a batch, or has ended."""

    def __init__(self, changed: Callable[["Worker"], None]) -> None:
        self.batches: deque[list[Request]] = deque()
        """Those that it has been given and has not answered."""
        self.ended = asyncio.Event()
        self._changed = changed
        self._received = bytearray()
        self._process: Any = None

    async def start(self, folder: Path, fingerprint: str) -> None:
        """It imports what this process would. Batches may be given at once, and wait in the pipe."""
        command = [sys.executable, "-P", "-m", batch.__name__, str(folder.absolute()), fingerprint]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
        loop = asyncio.get_running_loop()
        await loop.subprocess_exec(lambda: self, *command, stderr=None, env=env, start_new_session=True)

    def give(self, requests: list[Request]) -> None:
        self.batches.append(requests)
        self._process.get_pipe_transport(0).write(message([request.asked for request in requests]))

    async def stop(self) -> None:
        self._process.close()
        await self.ended.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= (end := HEAD + int.from_bytes(received[:HEAD])):
            deliver(self.batches.popleft(), pickle.loads(received[HEAD:end]))
            del received[:end]
        self._changed(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._process.close()
        self.ended.set()
        self._changed(self)
