"""The HTTP API, with the demo page beside it."""

import json
import logging
import socket
from collections.abc import Callable
from typing import Any

import gradio
import uvicorn
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import StsError
from ..model.pipeline import read_request
from ..scoring.scorer import Scorer
from .demo import MAX_UPLOAD_BYTES, build_demo, page_options

log = logging.getLogger(__name__)
MAX_BODY_BYTES = 8 << 20
MAX_PAIRS = 10_000
# The browser is told to load nothing from elsewhere, whatever the page's framework would like.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


class _Guard:
    """Refuses a large body before it is read in full, on every route."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit = MAX_UPLOAD_BYTES + (1 << 16) if scope["path"].endswith("/upload") else MAX_BODY_BYTES
        refusal = JSONResponse({"error": f"the body is over the limit of {limit >> 20} MB"}, 413)
        if int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
            return await refusal(scope, receive, send)
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            return {"type": "http.disconnect"} if size > limit else message

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("content-security-policy", _POLICY)
            if size <= limit:
                await send(message)

        await self.app(scope, counted, answer)
        if size > limit:
            await refusal(scope, receive, send)


def _check_count(items: list[Any]) -> None:
    if len(items) > MAX_PAIRS:
        raise StsError(f"{len(items):,} pairs; the limit for one request is {MAX_PAIRS:,}")


def build_app(scorer: Scorer) -> FastAPI:
    app = FastAPI(openapi_url=None)

    def similarity(body: dict[str, Any]) -> list[float]:
        source, sentences = read_request(body.get("inputs"))
        _check_count(sentences)
        return scorer.score_details([(source, sentence) for sentence in sentences]).scores.tolist()

    def batch(body: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(body.get("pairs"), list):
            raise StsError('the body must be {"pairs": [[text, text], ...]}')
        _check_count(body["pairs"])
        result = scorer.score_details(body["pairs"])
        return {"scores": result.scores.tolist(), "intervals": result.intervals.tolist(), "flags": result.flags}

    def route(path: str, work: Callable[[dict[str, Any]], Any]) -> None:
        @app.post(path)
        async def endpoint(request: Request) -> JSONResponse:
            try:
                body = json.loads(await request.body())
            except (ValueError, RecursionError, ClientDisconnect) as error:
                return JSONResponse({"error": f"the body is not JSON: {error}"}, 400)
            try:
                if not isinstance(body, dict):
                    raise StsError("the body must be a JSON object")
                return JSONResponse(await run_in_threadpool(work, body))
            except ValueError as error:
                return JSONResponse({"error": str(error)}, 422)

    route("/", similarity)
    route("/score", batch)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "preset": scorer.config.preset}

    app.add_middleware(_Guard)
    return gradio.mount_gradio_app(app, build_demo(scorer), path="/", **page_options())


def serve(scorer: Scorer, host: str = "127.0.0.1", port: int = 7860) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise StsError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    scorer.score([("warm", "up")] * 1000)  # enough to compile the tuned path before the first request
    server = uvicorn.Server(uvicorn.Config(build_app(scorer), log_level="warning", timeout_graceful_shutdown=2))
    log.info("serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
    server.run([listener])
