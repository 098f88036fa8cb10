"""A row's text: its chosen columns, which may hold chats or lists, or be paths into nested JSON."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ..errors import StsError
from ..text.passages import FIELD

CHATS = ("messages", "conversations", "conversation")
"""The usual names of a column of turns."""
_TURNS = (("role", "content"), ("from", "value"))
_SPEAKERS = {"human": "user", "gpt": "assistant"}
_LISTS = (list, tuple, np.ndarray)
NESTED = (*_LISTS, dict, bytes)
Path = tuple[str, ...]


def split_path(name: Any, columns: Collection[Any]) -> tuple[Any, Path]:
    """`answers.text[0]` is the column `answers` and two steps into it, unless a column has that very name."""
    if isinstance(name, str) and name not in columns:
        for mark in reversed(list(re.finditer(r"[.\[]", name))):
            if name[: mark.start()] in columns:
                return name[: mark.start()], tuple(re.findall(r"[^.\[\]*]+", name[mark.start() :]))
    return name, ()


def _reached(cell: Any, path: Path) -> Iterator[Any]:
    """A key is looked up in every item of a list."""
    if not path:
        yield cell
    elif isinstance(cell, dict):
        yield from _reached(cell[path[0]], path[1:]) if path[0] in cell else ()
    elif isinstance(cell, _LISTS) and re.fullmatch(r"-?\d{1,9}", path[0]):
        yield from _reached(cell[int(path[0])], path[1:]) if -len(cell) <= int(path[0]) < len(cell) else ()
    elif isinstance(cell, _LISTS):
        for item in cell:
            yield from _reached(item, path)


def check_path(cells: Sequence[Any], path: Path, name: str) -> None:
    """A mistyped path would read as empty text in every row."""
    if path and len(cells) and not any(True for cell in cells for _ in _reached(cell, path)):
        raise StsError(f"{name}: none of the first {len(cells):,} rows has anything at {'.'.join(path)!r}")


def _is_given(value: Any) -> bool:
    return (
        len(value) > 0
        if isinstance(value, (str, *NESTED))
        else value is not None and value is not ... and value == value
    )


def _json(value: dict[str, Any]) -> str:
    given = {key: part for key, part in value.items() if _is_given(part)}
    return json.dumps(given, ensure_ascii=False, sort_keys=True, default=lambda x: getattr(x, "tolist", x.__str__)())


def _parts(value: Any, *, within: bool = False) -> Iterator[str]:
    if isinstance(value, _LISTS):
        due = "user"
        for item in value:
            if isinstance(item, dict) and (speaker := item.get("role") or item.get("from")):
                speaker = _SPEAKERS.get(str(speaker).lower(), str(speaker).lower())
                if speaker != due:  # so the usual chat is its words alone, and yet who speaks counts
                    yield speaker
                due = "assistant" if speaker == "user" else "user"
            yield from _parts(item, within=within)
    elif isinstance(value, dict):
        if turn := next((keys for keys in _TURNS if keys[0] in value), None):
            yield from _parts(value.get(turn[1]), within=True)
            if calls := {key: value[key] for key in ("tool_calls", "function_call") if _is_given(value.get(key))}:
                yield _json(calls)
        elif within:  # a part of a message: text, or a picture or the like
            yield value["text"] if isinstance(value.get("text"), str) else _json(value)
        else:
            keys = ", ".join(repr(key)[:42] for key in list(value)[:10])
            raise StsError(f"holds dict, not text; choose among {keys} with a path, as in COLUMN.KEY")
    elif isinstance(value, bytes):
        raise StsError("holds bytes, not text")
    else:
        yield str(value) if _is_given(value) else ""


def nested_text(cell: Any, path: Path = ()) -> str:
    """The turns of a chat, or the items of a list, as the fields of one text. A path that leads nowhere gives ""."""
    try:
        return FIELD.join(_parts(list(_reached(cell, path))))
    except RecursionError:
        raise StsError("is nested too deeply") from None


def row_texts(columns: Sequence[Sequence[str]]) -> Sequence[str]:
    """One text for each row, in which `FIELD` keeps the columns apart."""
    return columns[0] if len(columns) == 1 else list(map(FIELD.join, zip(*columns, strict=True)))
