"""What every request passes first, the page's included: the key and the limit on its size."""

import base64
import hmac
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import MAX_UPLOAD_BYTES
from .replies import refusal

MAX_BODY_BYTES = 8 << 20
# The browser is told to load nothing from elsewhere, whatever the page's framework would like.
_POLICY = (b"content-security-policy", b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:")
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="stscnngru", charset="UTF-8"'}
_NO_KEY = "send the server's key as 'Authorization: Bearer KEY', or in a browser as the password, with any user name"


class Guard:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self.app = app
        self._key = key.encode() if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]
        headers = dict(scope["headers"])
        if self._key and path != "/health" and not hmac.compare_digest(_offered_key(headers), self._key):
            return await refusal(path, 401, _NO_KEY, _CHALLENGE)(scope, receive, send)
        limit = MAX_UPLOAD_BYTES + (1 << 16) if path.endswith("/upload") else MAX_BODY_BYTES
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            return {"type": "http.disconnect"} if size > limit else message

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), _POLICY]
            if size <= limit:
                await send(message)

        stated = int(headers.get(b"content-length", 0))
        if stated <= limit:
            await self.app(scope, counted, answer)
        if max(stated, size) > limit:
            await refusal(path, 413, f"the body is over the limit of {limit >> 20} MB")(scope, receive, send)


def _offered_key(headers: dict[bytes, bytes]) -> bytes:
    scheme, _, value = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return value.strip()
    try:
        if scheme.lower() == b"basic" and _is_from_our_page(headers):
            return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        pass
    return b""


def _is_from_our_page(headers: dict[bytes, bytes]) -> bool:
    """A browser remembers the password, and would add it to the requests of any site's scripts."""
    if b"origin" not in headers or headers.get(b"sec-fetch-site") == b"same-origin":
        return True
    return urlsplit(headers[b"origin"]).netloc == headers.get(b"host")
