"""Two JSON locale files, paired by key: flat or nested, i18next, Chrome's messages, FormatJS and ARB."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import StsError
from ..tables.text import is_encodable, read_lines
from .entry import Entry

log = logging.getLogger(__name__)
_PLURAL = re.compile(r"(?<=[_.])(zero|one|two|few|many|other)$")


def read(source_path: Path, target_path: Path, encoding: str) -> Iterator[Entry]:
    sources, targets = _strings(source_path, encoding), _strings(target_path, encoding)
    if sources and targets and not sources.keys() & targets.keys():
        sources, targets = _below_language(sources), _below_language(targets)
        if not sources.keys() & targets.keys():
            raise StsError(f"{source_path} and {target_path} have no key in common")
    unpaired = []
    for key in sources | targets:
        # Each language has its own plural forms: Polish adds "few", and Japanese keeps only "other".
        form = _PLURAL.search(key)
        general = _PLURAL.sub("other", key)
        plural = form and general in sources
        if key not in sources and not plural:
            unpaired.append(key)
        elif key in targets or not (plural and general in targets):
            only = {"zero": 0, "one": 1, "two": 2}.get(form[1]) if form and plural else None
            yield Entry(sources[key if key in sources else general], targets.get(key, ""), key=key, only_count=only)
    if unpaired:
        log.warning(
            "%s: passed over %d keys that %s lacks, first %r", target_path, len(unpaired), source_path, unpaired[0]
        )


def _strings(path: Path, encoding: str) -> dict[str, str]:
    text = "".join(read_lines(path, encoding))
    try:
        tree = json.loads(text)
        if not isinstance(tree, dict):
            raise StsError(f"{path}: a locale file is one JSON object, not {type(tree).__name__}")
        strings = dict(_leaves({key: _message(value) for key, value in tree.items()} if _wraps(tree) else tree, ""))
    except json.JSONDecodeError as error:
        raise StsError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    except RecursionError:
        raise StsError(f"{path}: nested too deeply") from None
    for key, value in strings.items():
        if not is_encodable(key + value):
            raise StsError(f"{path}, key {key!r}: a \\u escape holds half of a character")
    return strings


def _message(node: Any) -> Any:
    return node.get("message", node.get("defaultMessage")) if isinstance(node, dict) else None


def _wraps(tree: dict[str, Any]) -> bool:
    """Whether every value is a message with notes for its translator, as Chrome and FormatJS keep them."""
    notes = {"message", "defaultMessage", "description", "placeholders"}
    return all(isinstance(_message(node), str) and node.keys() <= notes for node in tree.values())


def _leaves(node: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, str):
        yield key, node
    elif isinstance(node, dict | list):
        for name, child in node.items() if isinstance(node, dict) else enumerate(node):
            if not str(name).startswith("@"):  # ARB's notes
                yield from _leaves(child, f"{key}.{name}" if key else str(name))


def _below_language(strings: dict[str, str]) -> dict[str, str]:
    """Some tools wrap the whole file in one key that names the language."""
    if len({key.partition(".")[0] for key in strings}) > 1 or not all("." in key for key in strings):
        return strings
    return {key.partition(".")[2]: value for key, value in strings.items()}
