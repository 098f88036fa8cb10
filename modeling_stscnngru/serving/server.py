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
from . import routes
from .guard import Guard
from .queues import Busy, Queues
from .replies import encoded, refusal, reply

if TYPE_CHECKING:
    from ..retrieval.index import Index

log = logging.getLogger(__name__)
_GRACE_SECONDS = 60
"""After SIGTERM, for the requests in flight. Without a limit, one stalled client would keep the server up."""


def build_app(
    scorer: Scorer, *, max_queue: int, key: str | None = None, page: bool = True, index: "Index | None" = None
) -> FastAPI:
    app = FastAPI(openapi_url=None)
    queues = Queues(scorer, max_queue)
    posts: dict[str, routes.Route] = {
        "/score": routes.score,
        "/": routes.similarity,
        "/rerank": routes.rerank,
        "/embed": partial(routes.embed, scorer),
        "/v1/embeddings": partial(routes.embeddings, scorer),
    }
    if index is not None:
        posts["/search"] = partial(routes.search, index)

    async def health(_: Request) -> Response:
        return reply(encoded({"status": "ok", "preset": scorer.config.preset}))

    app.add_route("/health", health)
    for path, route in posts.items():
        app.add_route(path, _endpoint(queues, path, route), ["POST"])
    app.add_middleware(Guard, key=key)
    if page:
        with needs_extra("serve"):
            import gradio
        from .page.demo import build_demo, page_options

        gradio.mount_gradio_app(app, build_demo(scorer), path="/", **page_options())
    return app


def _endpoint(queues: Queues, path: str, route: routes.Route) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return reply(await queues.answer(route, await request.body()))
        except ClientDisconnect:
            return refusal(path, 400, "the body ended early")
        except Busy as error:
            return refusal(path, 429, str(error), {"Retry-After": "1"})
        except StsError as error:
            return refusal(path, 400 if isinstance(error, routes.NotJson) else 422, str(error))

    return endpoint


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


def open_index(path: str, scorer: Scorer) -> "Index":
    from ..retrieval.index import Index
    from ..tasks.search import search

    index = Index.open(path, scorer=scorer)
    search([], index)  # an index of another model fails now, not at each request
    return index


def warm_up(scorer: Scorer) -> None:
    """Load the compiled loops now, and not in the middle of some request."""
    scorer.runner.engine(10**9)
    scorer.score([("Warm up the server.", "It is warm.")])
    scorer.encode(["Warm up the server."])


def serve(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    host, port = listener.getsockname()[:2]
    gc.freeze()  # or each full collection would walk every library's objects, with all clients waiting
    log.info("serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    uvicorn.Server(config).run([listener])
