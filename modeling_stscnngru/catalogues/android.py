"""Android's string resources."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from .keyed import String, Strings
from .xml import LINE, elements

_TOKEN = re.compile(r"""\\u[0-9a-fA-F]{4}|\\.|<[^<>]*>|["']""", re.DOTALL)
_REFERENCE = re.compile(r"[@?][\w.:]+/[\w.]+")


def strings(path: Path, encoding: str) -> Strings:
    found = {}
    for unit, inherited in elements(path, ("resources",), ("string", "plurals", "string-array"), "not Android strings"):
        if inherited.get("translatable") == "false":
            continue
        name = unit.get("name", "")
        items = {f"{name}.{item.get('quantity', n)}": item for n, item in enumerate(unit.findall("item"))}
        for key, item in ({name: unit} if unit.tag == "string" else items).items():
            if not _REFERENCE.fullmatch(written := _written(item).strip()):
                found[key] = _unescaped(written, int(item.attrib[LINE]))
    return found


def _written(element: Element) -> str:
    """With its styling tags. `<xliff:g>` only tells translators what to leave alone."""
    inner = (
        (_written(child) if child.tag == "g" else f"<{child.tag}>{_written(child)}</{child.tag}>") + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)


def _unescaped(written: str, line: int) -> String:
    quoted = False
    faults: tuple[tuple[str, str], ...] = ()

    def read(found: re.Match[str]) -> str:
        nonlocal quoted, faults
        token = found[0]
        if token == '"':
            quoted = not quoted
            return ""
        if token == "'" and not quoted:
            faults = (("syntax", "an apostrophe needs a backslash"),)
        return unescape(token) if token[0] == "\\" else token

    text = _TOKEN.sub(read, written)
    return String(whole_characters(text), line, faults=faults)


def unescape(escape: str) -> str:
    """Of a backslash and what follows it, here and in Apple's files."""
    return chr(int(escape[2:], 16)) if len(escape) == 6 else {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1])


def whole_characters(text: str) -> str:
    """An emoji is escaped as two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
