"""Answers and refusals as JSON."""

import json

import orjson
from starlette.responses import Response


def encoded(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:  # a client's text held half of a character, which only an escape can carry
        return json.dumps(value).encode()


def reply(content: bytes, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(content, status, headers, "application/json")


def refusal(path: str, status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    """Under /v1, in the form that OpenAI's clients read."""
    if not path.startswith("/v1/"):
        return reply(encoded({"error": reason}), status, headers)
    kind = "rate_limit_error" if status == 429 else "invalid_request_error"
    error = {"message": reason, "type": kind, "param": None, "code": None}
    return reply(encoded({"error": error}), 400 if status == 422 else status, headers)
