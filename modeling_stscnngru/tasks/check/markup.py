"""A message taken apart into its words, its placeholders and its tags."""

import html
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import regex

from ...catalogues import placeholders
from ...catalogues.entry import Entry
from ...catalogues.placeholders.parsed import Parsed

_TAG = re.compile(r"<(?P<end>/?)(?P<name>[A-Za-z][\w:.-]{0,40}|\d{1,2})(?P<rest>(?:\s[^<>]{0,2000})?/?)>")
_UNCLOSED_TAGS = ("br", "hr", "p", "li", "wbr")
_ADDRESS = re.compile(r"\b(?:https?://|www\.)[!#-;=?-~]+|(?<![\w.+-])[\w.+-]{1,64}@\w[\w.-]+", re.ASCII)
_ACCESS_KEY = re.compile(r"\([&_]\w\)|(?<![A-Z])&(?=[^\W\d])")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff"
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_{UNSPACED}][^\W{UNSPACED}]*(?:['’][^\W{UNSPACED}]+)?")


class Message(NamedTuple):
    text: str
    """What is left to read."""
    words: list[str]
    """Two characters count as a word in scripts without spaces."""
    tags: Counter[str]
    parsed: Parsed
    error: str
    """Why the program could not format it."""


Pair = tuple[Message, Message]


def parse_pair(entry: Entry) -> Pair:
    """Both sides, in the syntax of the source."""
    parsers = placeholders.parsers_for(entry.plural or entry.source, entry.syntaxes)
    source, target = (_message(text, *placeholders.parse(text, parsers)) for text in entry[:2])
    if source.parsed.plurals or target.parsed.plurals:  # languages differ in how many branches they need
        source, target = (side._replace(tags=Counter(set(side.tags))) for side in (source, target))
    return source, target


def _message(written: str, parsed: Parsed, error: str) -> Message:
    closed = {found["name"].lower() for found in _TAG.finditer(written) if found["end"]}

    def tag(found: re.Match[str]) -> str:
        name = found["name"].lower()
        rest = found["rest"]
        if not (name in closed or name in _UNCLOSED_TAGS or "=" in rest or rest.endswith("/")):
            return ""  # such as "<file>" in a usage line, which is there to be translated
        identity = re.search(r'\sid="[^"]*"', rest)
        return f"<{found['end']}{name}{identity[0] if identity else ''}>"

    tags = Counter(filter(None, map(tag, _TAG.finditer(written))))
    text = _ADDRESS.sub(" ", _TAG.sub(lambda found: " " if tag(found) else found[0], parsed.text))
    text = _ACCESS_KEY.sub("", html.unescape(text))
    text = " ".join(unicodedata.normalize("NFKC", text.replace("_", "") if text.count("_") == 1 else text).split())
    return Message(text, _WORD.findall(text), tags, parsed, error)
