"""The HTTP API, with the page beside it."""

import gc
import ipaddress
import logging
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

import uvicorn
from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ..errors import StsError, needs_extra
from ..scoring.scorer import Scorer
from . import about, routes
from .fields import NotJson
from .guard import Guard
from .queues import Busy, Queues
from .replies import encoded, refusal, reply
from .watch import Watch

if TYPE_CHECKING:
    from .served_index import ServedIndex

log = logging.getLogger(__name__)
_GRACE_SECONDS = 60
"""After SIGTERM, for the requests in flight. Without a limit, one stalled client would keep the server up."""
_YOUNG_OBJECTS = 20_000
"""Before garbage is collected. Waiting requests alone hold more than Python's own limit."""


def build_app(
    scorer: Scorer, *, max_queue: int, key: str | None = None, page: bool = True, index: "ServedIndex | None" = None
) -> FastAPI:
    queues = Queues(scorer, max_queue)
    app = FastAPI(openapi_url=None, lifespan=queues.with_workers)
    watch = Watch()
    model = about.model(scorer)
    gets = {
        "/info": about.info(scorer, max_queue),
        "/v1/models": {"object": "list", "data": [model]},
        f"/v1/models/{model['id']}": model,
    }
    # Routes are tried in order, so the busy ones come first.
    app.add_route("/health", partial(_constant, encoded({"status": "ok", "preset": scorer.config.preset})))
    for path in queues.routes:
        app.add_route(path, partial(_endpoint, watch, partial(queues.answer, path)), ["POST"])
    for path, value in gets.items():
        app.add_route(path, partial(_constant, encoded(value)))
    if index is not None:
        for path, indexed in (("/search", routes.search), ("/route", routes.route)):
            app.add_route(path, partial(_endpoint, watch, partial(queues.search, partial(indexed, index))), ["POST"])
    app.add_middleware(Guard, key=key)
    if page:
        with needs_extra("serve"):
            import gradio
        from .page.demo import build_demo, page_options

        gradio.mount_gradio_app(app, build_demo(scorer), path="/", **page_options())
    return app


async def _constant(content: bytes, _: Request) -> Response:
    return reply(content)


async def _endpoint(watch: Watch, answer: Callable[[bytes], Awaitable[bytes]], request: Request) -> Response:
    path = request.scope["path"]
    try:
        return reply(await watch.while_connected(request, answer(await request.body())))
    except ClientDisconnect:
        return refusal(path, 400, "the request ended early")
    except Busy as error:
        return refusal(path, 429, str(error), {"Retry-After": "1"})
    except StsError as error:
        return refusal(path, 400 if isinstance(error, NotJson) else 422, str(error))


def listen(host: str, port: int, key: str | None) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise StsError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not key and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        log.warning("anyone who can reach %s may use this server; set STS_API_KEY to ask for a key", host)
    return listener


def open_index(path: str, scorer: Scorer) -> "ServedIndex":
    from .served_index import ServedIndex  # only a server with an index pays for its modules

    return ServedIndex(path, scorer)


def serve(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    host, port = listener.getsockname()[:2]
    gc.freeze()  # or each full collection would walk every library's objects, with all clients waiting
    gc.set_threshold(_YOUNG_OBJECTS)
    log.info("serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    uvicorn.Server(config).run([listener])
