"""The syntaxes that start with a per cent sign: C's and its relatives', and Python's."""

import re
from itertools import count

from .parsed import Malformed, Parsed

_C = r"""
    %(?: (?P<position>[1-9]\d{0,3})\$ )? (?P<flags>[-+\ \#0'I%s]*+)
    (?P<width>\*(?:[1-9]\d{0,3}\$)?|\d*+) (?:\.(?P<precision>\*(?:[1-9]\d{0,3}\$)?|\d*+))?
    (?: (?P<size>hh?|ll?|[Lqjzt])? (?P<type>[diouxXeEfFgGaAcsCSpnm%s]) | <PRI(?P<macro>[diouxX]\w{1,8})> )
"""
_DIALECTS = {
    name: re.compile(_C.replace("'I%s", "'I" + flags).replace("nm%s", "nm" + types) + "| %%?", re.VERBOSE)
    for name, flags, types in (("c", "", ""), ("other", ",(", "@bBhjqvDU"))
}
_PYTHON = re.compile(
    r"%(?:\((?P<name>[^()]*+)\))?[-+ #0]*+(?P<width>\*|\d*+)(?:\.(?P<precision>\*|\d*+))?[hlL]?"
    r"(?P<type>[diouxXeEfFgGcsra])|%%?"
)
_KINDS = {"i": "d", "o": "u", "x": "u", "X": "u"} | dict.fromkeys("eEFgGaA", "f")
_PYTHON_KINDS = dict.fromkeys("iouxX", "d") | dict.fromkeys("eEgG", "f") | {"r": "s"}


def _stray(found: re.Match[str]) -> Malformed:
    return Malformed(f'"{found.string[found.start() :][:12].split(" ")[0]}" is no placeholder; a per cent sign is %%')


def c(message: str, dialect: str = "c") -> Parsed:
    """Arguments are told apart by position and by the C type that they are read as."""
    parsed = Parsed("")
    positions = count(1)
    numbered = set()
    taken = set()

    def take(position: str | None, kind: str, written: str) -> None:
        numbered.add(bool(position))
        taken.add(number := int(position or next(positions)))
        parsed.arguments[f"%{number}${kind}"] = written

    def read(found: re.Match[str]) -> str:
        if found[0] == "%":
            raise _stray(found)
        if found[0] == "%%":
            return "%"
        for star in (found["width"], found["precision"] or ""):
            if star.startswith("*"):
                take(star[1:-1], "d", found[0])
        if found["type"] == "m" or (found["type"] == "n" and dialect != "c"):  # errno's text; Java's line break
            parsed.arguments["%" + found["type"]] = found[0]
        else:
            kind = found["macro"] or (found["size"] or "").replace("q", "ll") + _KINDS.get(found["type"], found["type"])
            take(found["position"], kind.replace("lf", "f"), found[0])
        return " "

    parsed.text = _DIALECTS[dialect].sub(read, message)
    if dialect == "c" and len(numbered) > 1:
        raise Malformed("mixes numbered and unnumbered placeholders")
    if dialect == "c" and taken and len(taken) < max(taken):
        raise Malformed(f"uses argument {max(taken)}, but not all those before it")
    return parsed


def relative_of_c(message: str) -> Parsed:
    """Java, Objective-C, PHP, JavaScript and the like."""
    return c(message, "other")


def python(message: str) -> Parsed:
    parsed = Parsed("")
    positions = count(1)

    def read(found: re.Match[str]) -> str:
        if found[0] == "%":
            raise _stray(found)
        if found[0] == "%%":
            return "%"
        for _ in range([found["width"], found["precision"]].count("*")):
            parsed.arguments[f"%{next(positions)}$d"] = found[0]
        name = next(positions) if found["name"] is None else f"({found['name']})"
        parsed.arguments[f"%{name}${_PYTHON_KINDS.get(found['type'], found['type'])}"] = found[0]
        return " "

    parsed.text = _PYTHON.sub(read, message)
    return parsed
