"""The syntaxes with braces: Python's `str.format`, and ICU's and Java's MessageFormat."""

import re
from itertools import count
from string import Formatter

from ..languages import FORMS
from .parsed import Malformed, Parsed

MAX_DEPTH = 20
_QUOTED = r"'(?:[^']|'')*+'?"
_ICU_TOKEN = re.compile(rf"''|(?='[{{}}]){_QUOTED}|[{{}}#]|[^{{}}#']+|'")
_JAVA_TOKEN = re.compile(rf"''|{_QUOTED}|[{{}}#]|[^{{}}#']+")
_ARGUMENT = re.compile(r"\s*(\w+)\s*(?:,\s*(\w+)\s*)?([,}])")
_STYLE = re.compile(r"(?:[^{}]|\{[^{}]*+\})*+\}")
_BRANCH = re.compile(r"\s*(?:offset:\s*\d+\s+)?(?:(=?[\w.-]+)\s*\{|\})")
_TYPES = ("number", "date", "time", "spellout", "ordinal", "duration", "choice")


def python(message: str) -> Parsed:
    parsed = Parsed("")
    positions = count()
    numbered = set()
    try:
        pieces = list(Formatter().parse(message))
    except ValueError:
        raise Malformed("has a brace without its partner") from None
    for _, name, form, conversion in pieces:
        if name is not None:
            rest = f"!{conversion}" * bool(conversion) + f":{form}" * bool(form)
            first = re.split(r"[.\[]", name)[0]
            if not first or first.isdigit():
                numbered.add(bool(first))
            parsed.arguments[f"{{{'' if first else next(positions)}{name}{rest}}}"] = f"{{{name}{rest}}}"
    if len(numbered) > 1:
        raise Malformed("mixes numbered and unnumbered placeholders")
    parsed.text = "".join(text + " " * (name is not None) for text, name, _, _ in pieces)
    return parsed


def icu(message: str, token: re.Pattern[str] = _ICU_TOKEN) -> Parsed:
    """The text is that of the `other` branches. An apostrophe before a brace starts a quotation."""
    parsed = Parsed("")
    at = 0

    def read(pattern: re.Pattern[str], otherwise: str) -> re.Match[str]:
        nonlocal at
        if not (found := pattern.match(message, at)):
            raise Malformed(otherwise)
        at = found.end()
        return found

    def note(name: str, written: str = "") -> set[str]:
        parsed.arguments[name] = written or name
        return {name}

    def branch(depth: int, counted: str) -> tuple[str, set[str]]:
        """Its text, and the arguments that it shows whatever their values."""
        if depth > MAX_DEPTH:
            raise Malformed(f"is nested over {MAX_DEPTH} deep")
        texts = []
        shown = set()
        while at < len(message) or depth:
            piece = read(token, "lacks a closing brace, or an apostrophe hides it")[0]
            if piece == "}":
                if not depth:
                    raise Malformed("has a brace without its partner")
                break
            if piece == "{":
                piece, more = argument(depth, counted)
                shown |= more
            elif piece == "#" and counted:
                shown |= note(counted)
                piece = " "
            texts.append("'" if piece == "''" else piece)
        return "".join(texts), shown

    def argument(depth: int, counted: str) -> tuple[str, set[str]]:
        word, kind, end = read(_ARGUMENT, "has a brace that opens no placeholder").groups()
        name = f"{{{word}}}"
        if kind in ("plural", "selectordinal", "select") and end == ",":
            return choice(name, kind, depth, counted)
        if (kind and kind not in _TYPES) or (not kind and end == ","):
            raise Malformed(f"{name} has the unknown type {kind!r}")
        if end == ",":
            read(_STYLE, "lacks a closing brace")
        return " ", note(name) | (note(f"{{{word}, {kind}}}") if kind in ("date", "time") else set())

    def choice(name: str, kind: str, depth: int, counted: str) -> tuple[str, set[str]]:
        branches = {}
        while key := read(_BRANCH, f"the choice of {name} lacks a brace")[1]:
            if kind != "select" and key not in FORMS and not re.fullmatch(r"=\d+(\.\d+)?", key):
                raise Malformed(f"{key!r} is no plural form")
            branches[key] = branch(depth + 1, counted if kind == "select" else name)
        if "other" not in branches:
            raise Malformed(f"the choice of {name} lacks 'other'")
        shown = set.intersection(*(names for _, names in branches.values()))
        if kind == "select":
            for key in branches.keys() - {"other"}:
                note(f"{name} {key}", f"the case {key!r}")
        else:
            parsed.plurals.append((list(branches), kind != "plural"))
            shown |= branches["other"][1] & {name}  # the other forms may spell the count
        note(name)
        return branches["other"][0], shown

    parsed.text, always = branch(0, "")
    parsed.optional = parsed.arguments.keys() - always
    return parsed


def java(message: str) -> Parsed:
    """Here every apostrophe starts a quotation."""
    return icu(message, _JAVA_TOKEN)
