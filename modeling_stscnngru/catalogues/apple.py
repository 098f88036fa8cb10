"""Apple's `.strings`, `.stringsdict` and string catalogues."""

import plistlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from ..errors import StsError, first_line
from ..tables.text import read_lines
from .android import unescape, whole_characters
from .entry import Entry
from .keyed import String, Strings, paired
from .languages import FORMS
from .trees import load_json

_GAP = r"(?:\s|/\*.*?\*/|//[^\n]*)*+"
_TEXT = r'"(?:[^"\\]|\\.)*+"|[\w.$:/-]++'
_SKIP = re.compile(_GAP, re.DOTALL)
_PAIR = re.compile(rf"({_TEXT}){_GAP}(?:={_GAP}({_TEXT}){_GAP})?;", re.DOTALL)
_ESCAPE = re.compile(r"\\[uU][0-9a-fA-F]{4}|\\.", re.DOTALL)


def strings(path: Path, encoding: str) -> Strings:
    text = "".join(read_lines(path, encoding))
    found = {}
    line = 1
    at = counted = 0
    while (gap := _SKIP.match(text, at)) and (at := gap.end()) < len(text):
        line += text.count("\n", counted, at)
        counted = at
        if not (pair := _PAIR.match(text, at)):
            raise StsError(f'{path}, line {line}: not "key" = "text";')
        found[_unquoted(pair[1])] = String(_unquoted(pair[2] or pair[1]), line)
        at = pair.end()
    return found


def _unquoted(text: str) -> str:
    return whole_characters(_ESCAPE.sub(lambda found: unescape(found[0]), text[1:-1])) if text[0] == '"' else text


def plurals(path: Path, encoding: str) -> Strings:
    found = {}
    try:
        for key, rules in plistlib.loads(path.read_bytes()).items():
            for name, rule in rules.items():
                if name == "NSStringLocalizedFormatKey":
                    found[key] = String(rule + "")
                elif isinstance(rule, dict):
                    found |= {f"{key}.{name}.{form}": String(rule[form] + "") for form in FORMS if form in rule}
    except (ValueError, ExpatError, AttributeError, TypeError, LookupError) as error:
        raise StsError(f"{path}: not a stringsdict: {first_line(error)}") from None
    return found


def read(path: Path, encoding: str) -> Iterator[Entry]:
    """A string catalogue: the source language against each of the others."""
    tree = load_json(path, encoding)
    try:
        source_language = tree["sourceLanguage"].text
        languages: dict[str, Strings] = {source_language: {}}
        for key, item in tree["strings"].items():
            if item.get("shouldTranslate") is False or item.get("extractionState", String("")).text == "stale":
                continue
            implied = {source_language: {"stringUnit": {"value": String(key)}}}
            for language, node in (implied | item.get("localizations", {})).items():
                languages.setdefault(language, {}).update(_units(node, key))
    except (AttributeError, TypeError, LookupError):
        raise StsError(f"{path}: not a string catalogue") from None
    sources = languages.pop(source_language)
    for language, targets in languages.items():
        blank = Entry("", "", language=language, source_language=source_language)
        yield from paired(_varied_like(sources, targets), targets, blank)


def _varied_like(sources: Strings, targets: Strings) -> Strings:
    """Either language may vary a string, by count or by device, that the other keeps whole."""
    found = {}
    for key, string in sources.items():
        whole = key.rsplit(".", 2)[0]
        if key in targets or whole in sources or whole not in targets:
            found[key] = string
        elif key.endswith(".other"):
            found[whole] = string
    for key in targets:
        whole = key.rsplit(".", 2)[0]
        if key not in sources and whole in sources and whole not in targets:
            found.pop(whole, None)
            found[key] = found[key.rpartition(".")[0] + ".other"] = sources[whole]
    return found


def _units(node: dict[str, Any], key: str) -> Iterator[tuple[str, String]]:
    if unit := node.get("stringUnit"):
        yield key, unit["value"]._replace(fuzzy=unit.get("state", String("")).text == "needs_review")
    for kind, cases in node.get("variations", {}).items():
        for case, child in cases.items():
            yield from _units(child, f"{key}.{kind}.{case}")
    for name, child in node.get("substitutions", {}).items():
        yield from _units(child, f"{key}.{name}")
