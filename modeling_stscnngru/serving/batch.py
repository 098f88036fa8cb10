"""Answering small requests together. Run as a module, it is a worker process that does so for a server."""

import gc
import pickle
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import StsError
from ..scoring.scorer import Scorer
from .fields import parse
from .replies import encoded
from .routes import routes_of
from .work import PART_COST, Route, Scored, Work

SMALL_ITEMS = 256
HEAD = 4
"""The bytes that give the size of a message between the server and a worker."""
Asked = tuple[str, bytes]
"""A request's path and body."""
Outcome = bytes | StsError | None
"""None for a request that must be done alone: it has proved large, or something failed that may not be its fault."""


def outcomes(scorer: Scorer, routes: Mapping[str, Route], batch: Sequence[Asked]) -> list[Outcome]:
    found: list[Outcome] = [None] * len(batch)
    works: dict[int, Work] = {}
    with suppress(Exception):  # the request at fault meets it again when it is done alone
        for at, (path, raw) in enumerate(batch):
            try:
                work = routes[path](parse(raw))
            except StsError as error:
                found[at] = error
                continue
            if work.size <= SMALL_ITEMS and work.cost <= PART_COST:
                works[at] = work
        scored = Scored.of(scorer, [text for work in works.values() if not work.run for text in work.texts])
        end = 0
        for at, work in works.items():
            try:
                if work.run:
                    found[at] = encoded(work.answer([work.run(slice(0, work.size))]))
                else:
                    found[at] = encoded(work.answer(scored.take(slice(end, end := end + work.size))))
            except StsError as error:
                found[at] = error
    return found


def message(value: object) -> bytes:
    content = pickle.dumps(value)
    return len(content).to_bytes(HEAD) + content


def main(folder: str, fingerprint: str) -> None:
    """It ends with its input, so that it outlasts the requests in flight, but never the server."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    scorer = Scorer.from_pretrained(folder)
    if scorer.fingerprint != fingerprint:
        raise StsError(f"{folder} has changed since the server read it")
    routes = routes_of(scorer)
    gc.freeze()
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), open(sys.stdout.fileno(), "wb") as answers:
        while sys.stdin.buffer.read(HEAD):
            answers.write(message(outcomes(scorer, routes, pickle.load(sys.stdin.buffer))))
            answers.flush()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except StsError as error:
        sys.exit(str(error))
