"""A message taken apart into its words, its placeholders and its tags."""

import html
import re
import unicodedata
from collections import Counter
from itertools import count
from typing import NamedTuple

_PLACEHOLDER = re.compile(
    r"""
      (?P<text> %% | (?<=\d)%(?=[a-z]{2}) )                                          # 100%%, and German's "50%ige"
    | %(?: \((?P<name>[^()%\s]{1,80})\) | (?P<position>\d{1,2})\$ )?
       [-+\#0']{0,3} (?:\d{1,2}|\*)? (?:\.(?:\d{1,2}|\*))? (?:hh?|ll?|[zjtL])? (?P<type>[sdiufFeEgGxXocpr@])  # printf
    | %(?: [1-9](?!\d) | n\b | \{\w{1,80}\} | \(\w{1,80}\) )                         # Qt, Ruby, a name without its type
    | \{\{ [^{}]{1,200} \}\} | \$t\([^()]{1,200}\) | \$\w{1,80}\$                    # i18next, Chrome
    | \{ \s* (?P<chooser>\w{1,80}) \s*,\s* (?:plural|select|selectordinal) \s*,      # ICU
    | \$?\{ \s? (?P<field>[$\w.\[\]-]{0,80}) \s? (?:[:!,][^{}]{0,80})? \}            # Python, Java, C#, Fluent
    """,
    re.VERBOSE,
)
_BRANCH = re.compile(r"(?:(?<=[,}])|(?<=offset:\d))\s*(?:offset:\d\s+)?=?\w{1,80}\s*\{")
_CHOICE = re.compile(r",\s*(?:plural|select|selectordinal)\s*,")
_DATE_FORMAT = re.compile(r"%[-_]?[YyHIMBbAm](?![A-Za-z\d])")
_TAG = re.compile(r"<(?P<end>/?)(?P<name>[A-Za-z][\w:.-]{0,40}|\d{1,2})(?P<rest>(?:\s[^<>]{0,2000})?/?)>")
_UNCLOSED_TAGS = ("br", "hr", "p", "li", "wbr")
_ADDRESS = re.compile(r"\b(?:https?://|www\.)[!#-;=?-~]+|(?<![\w.+-])[\w.+-]{1,64}@\w[\w.-]+", re.ASCII)
_ACCESS_KEY = re.compile(r"\([&_]\w\)|(?<![A-Z])&(?=[^\W\d])")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\W\d_{_UNSPACED}][^\W{_UNSPACED}]*(?:['’][^\W{_UNSPACED}]+)?")


class Message(NamedTuple):
    text: str
    """What is left to read."""
    words: list[str]
    """Two characters count as a word in scripts without spaces."""
    placeholders: dict[str, str]
    """What each refers to, and how it is written. `%s %d` and `%2$d %1$s` refer to the same."""
    tags: Counter[str]


def parse(message: str) -> Message:
    placeholders: dict[str, str] = {}
    tags: Counter[str] = Counter()
    positions = count(1)

    def take_placeholder(found: re.Match[str]) -> str:
        if found["text"]:
            return "%"
        if found["type"]:
            meaning = f"%{found['name'] or found['position'] or next(positions)}${found['type'].replace('i', 'd')}"
        elif found["chooser"] or found["field"] is not None:
            meaning = f"{{{found['chooser'] or found['field'] or next(positions) - 1}}}"
        else:
            meaning = "".join(found[0].split())
        placeholders[meaning] = meaning if found["chooser"] else found[0]
        return " "

    def take_tag(found: re.Match[str]) -> str:
        name = found["name"].lower()
        rest = found["rest"]
        if not (name in closed or name in _UNCLOSED_TAGS or "=" in rest or rest.endswith("/")):
            return found[0]  # such as "<file>" in a usage line, which is there to be translated
        identity = re.search(r'\sid="[^"]*"', rest)
        tags[f"<{found['end']}{name}{identity[0] if identity else ''}>"] += 1
        return " "

    chooses = _CHOICE.search(message)
    text = _BRANCH.sub(" ", message) if chooses else message  # first, or the branch `one {file}` reads as a field
    text = _PLACEHOLDER.sub(take_placeholder, _ADDRESS.sub(_placeholders_only, text))
    if _DATE_FORMAT.search(message):  # each language orders and chooses the parts of a date
        placeholders.clear()
        text = _DATE_FORMAT.sub(" ", text)
    closed = {found["name"].lower() for found in _TAG.finditer(text) if found["end"]}
    text = _TAG.sub(take_tag, text)
    if chooses:  # languages differ in how many branches they need
        text = re.sub(r"[{}#]", " ", text)
        tags = Counter(set(tags))
    text = _ACCESS_KEY.sub("", html.unescape(text))
    text = " ".join(unicodedata.normalize("NFKC", text.replace("_", "") if text.count("_") == 1 else text).split())
    return Message(text, _WORD.findall(text), placeholders, tags)


def _placeholders_only(address: re.Match[str]) -> str:
    """An address may be localised and is no part of the sentence, but what is filled into it must stay."""
    return " ".join(["", *(found[0] for found in _PLACEHOLDER.finditer(re.sub("%[0-9A-F]{2}", "", address[0]))), ""])
