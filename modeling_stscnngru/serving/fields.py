"""Reading a request's body. A field is honoured or refused, never passed over."""

import json
from typing import Any

from ..errors import StsError
from ..scoring.inputs import checked_texts, listing
from ..text.passages import MAX_CHARS, check_length

MAX_ITEMS = 10_000
"""Pairs, or texts, in one request."""
_MAX_VALUES = 5 * MAX_ITEMS
Body = dict[str, Any]


class NotJson(StsError):
    pass


def parse(raw: bytes) -> Body:
    try:
        text = raw.decode(json.detect_encoding(raw), "surrogatepass")
        crowded = len(text) > _MAX_VALUES and _is_crowded(text)
        body = None if crowded else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise NotJson(f"the body is not JSON: {error}") from None
    if crowded:
        raise StsError(f"the body holds too many values; the limit for one request is {MAX_ITEMS:,} pairs or texts")
    if not isinstance(body, dict):
        raise StsError("the body must be a JSON object")
    return body


def _is_crowded(text: str) -> bool:
    """Counts values without building them: millions of empty lists would take seconds, and stop every thread."""
    pieces = text.replace("\\\\", "").replace('\\"', "").split('"', 2 * _MAX_VALUES)
    outside_strings = "".join(pieces[::2])
    return sum(map(outside_strings.count, ",[{")) > _MAX_VALUES


def only(body: Body, *known: str) -> None:
    """Null is how many clients leave a field out."""
    if unknown := [name for name, value in body.items() if name not in known and value is not None]:
        raise StsError(f"cannot honour {listing(unknown)}; the fields here are {', '.join(known)}")


def listed(body: Body, name: str, unit: str) -> list[Any]:
    items = body.get(name)
    if not isinstance(items, list):
        raise StsError(f"{name} must be a list of {unit}")
    if len(items) > MAX_ITEMS:
        raise StsError(f"{len(items):,} {unit}; the limit for one request is {MAX_ITEMS:,}")
    return items


def text(body: Body, name: str) -> str:
    if not isinstance(value := body.get(name), str):
        raise StsError(f"{name} must be a text")
    check_length(value, name)
    return value


def texts(body: Body, name: str) -> list[str]:
    return within_limit(checked_texts(listed(body, name, "texts"), name), name)


def within_limit(texts: list[str], name: str, each: int = 1) -> list[str]:
    """Before any work is done. An item of the field has `each` texts."""
    for at, text in enumerate(texts if max(map(len, texts), default=0) > MAX_CHARS else ()):
        check_length(text, f"{name}[{at // each}]")
    return texts


def text_or_texts(body: Body, name: str) -> list[str]:
    return [text(body, name)] if isinstance(body.get(name), str) else texts(body, name)


def nested(body: Body, name: str) -> Body:
    if not isinstance(body.get(name), dict | None):
        raise StsError(f"{name} must be a JSON object")
    return body.get(name) or {}


def switch(body: Body, name: str, default: bool = False) -> bool:
    if not isinstance(value := body.get(name), bool | None):
        raise StsError(f"{name} must be true or false")
    return default if value is None else value


def count(body: Body, name: str, default: int) -> int:
    if (value := body.get(name)) is None:
        return default
    if type(value) is not int or value < 1:
        raise StsError(f"{name} must be a whole number from 1")
    return value


def number(body: Body, name: str, most: float) -> float | None:
    if (value := body.get(name)) is not None and not (type(value) in (int, float) and 0 <= value <= most):
        raise StsError(f"{name} must be a number from 0 to {most:g}")
    return value


def choice(body: Body, name: str, *allowed: str) -> str:
    """The first is the default."""
    value = allowed[0] if body.get(name) is None else str(body[name]).lower()
    if value not in allowed:
        raise StsError(f"{name} must be {' or '.join(allowed)}")
    return value
