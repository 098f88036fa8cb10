"""Locale files that are trees: JSON (flat or nested, i18next, Chrome's messages, FormatJS, ARB) and Rails' YAML."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import StsError, first_line
from ..tables.text import is_encodable, read_lines
from .keyed import String, Strings

_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*+"?)(\s*:)?')
MAX_ALIASED = 100
"""How many times its own size a YAML file may grow by its aliases."""


def load_json(path: Path, encoding: str) -> Any:
    """With a `String` for each value that is text."""
    text = "".join(read_lines(path, encoding))
    line = 1
    counted = 0

    def with_line(found: re.Match[str]) -> str:
        nonlocal line, counted
        line += text.count("\n", counted, found.start())
        counted = found.start()
        return found[0] if found[2] else f'{{"\\u0000": [{found[1]}, {line}]}}'

    def string(node: dict[str, Any]) -> Any:
        found = String(*node["\0"]) if list(node) == ["\0"] and isinstance(node["\0"], list) else None
        if not is_encodable(found.text if found else "".join(node)):
            raise StsError(f"{path}{f', line {found.line}' if found else ''}: a \\u escape holds half of a character")
        return found or node

    try:
        json.loads(text)
        return json.loads(_JSON_STRING.sub(with_line, text), object_hook=string)
    except json.JSONDecodeError as error:
        raise StsError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    except RecursionError:
        raise StsError(f"{path}: nested too deeply") from None


def json_strings(path: Path, encoding: str) -> Strings:
    tree = load_json(path, encoding)
    if not isinstance(tree, dict):
        raise StsError(f"{path}: a locale file is one JSON object")
    return dict(_leaves({key: _message(value) for key, value in tree.items()} if _wraps(tree) else tree, ""))


def _message(node: Any) -> Any:
    return node.get("message", node.get("defaultMessage")) if isinstance(node, dict) else None


def _wraps(tree: dict[str, Any]) -> bool:
    """Whether every value is a message with notes for its translator, as Chrome and FormatJS keep them."""
    notes = {"message", "defaultMessage", "description", "placeholders"}
    return all(isinstance(_message(node), String) and node.keys() <= notes for node in tree.values())


def _leaves(node: Any, key: str) -> Iterator[tuple[str, String]]:
    if isinstance(node, String):
        yield key, node
    elif isinstance(node, dict | list):
        for name, child in node.items() if isinstance(node, dict) else enumerate(node):
            if not str(name).startswith("@"):  # ARB's notes
                yield from _leaves(child, f"{key}.{name}" if key else str(name))


def yaml_strings(path: Path, encoding: str) -> Strings:
    """Nothing is constructed, so the key `no` is Norwegian and `Yes` is a word."""
    import yaml

    text = "".join(read_lines(path, encoding))
    left = MAX_ALIASED * len(text)

    def plain(node: yaml.Node) -> Any:
        nonlocal left
        if (left := left - 10) < 0:
            raise StsError(f"{path}: its aliases make it over {MAX_ALIASED} times its size, which is the limit")
        if isinstance(node, yaml.SequenceNode):
            return [plain(child) for child in node.value]
        if isinstance(node, yaml.MappingNode):
            own = {str(key.value): plain(child) for key, child in node.value}
            merged = own.pop("<<", [])
            for other in merged if isinstance(merged, list) else [merged]:
                own = (other if isinstance(other, dict) else {}) | own
            return own
        if not is_encodable(node.value):
            raise StsError(f"{path}, line {node.start_mark.line + 1}: a \\u escape holds half of a character")
        setting = not node.style and re.fullmatch(r":\w+|true|false|null|~|[\d.]*", node.value)
        return None if setting else String(node.value, node.start_mark.line + 1)

    try:
        root = yaml.compose(text, yaml.SafeLoader)
        return dict(_leaves(plain(root), "")) if root else {}
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise StsError(f"{path}{line}: not YAML ({error.problem})") from None
    except yaml.YAMLError as error:
        raise StsError(f"{path}: not YAML ({first_line(error)})") from None
    except RecursionError:
        raise StsError(f"{path}: nested too deeply") from None
