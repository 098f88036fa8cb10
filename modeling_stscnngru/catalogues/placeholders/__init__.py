"""A message's placeholders, each syntax by its own parser, and whether a translation keeps them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from . import braces, printf
from .parsed import Malformed, Parsed

Parser = Callable[[str], Parsed]


def _tokens(pattern: str) -> Parser:
    """For a syntax that has no grammar: whatever is not a placeholder is text."""
    return partial(_by_pattern, re.compile(pattern))


def _by_pattern(pattern: re.Pattern[str], message: str) -> Parsed:
    return Parsed(pattern.sub(" ", message), {"".join(each.split()): each for each in pattern.findall(message)})


_QT = r"%L?[1-9]\d?|%L?n\b"
_RUBY = r"%\{\w{1,80}\}|%<\w{1,80}>[-+#0-9.]{0,8}[a-z]"
SYNTAXES: dict[str, Parser] = {
    "c": printf.c,
    "python": printf.python,
    "python-brace": braces.python,
    "csharp": braces.python,
    "icu": braces.icu,
    "java": braces.java,
    **dict.fromkeys(("objc", "java-printf", "javascript", "php", "perl", "awk", "lua", "tcl"), printf.relative_of_c),
    **dict.fromkeys(("qt", "qt-plural", "kde"), _tokens(_QT)),
    "perl-brace": _tokens(r"\{[A-Za-z_]\w*\}"),
    "sh": _tokens(r"\$\{\w+\}|\$[A-Za-z_]\w*"),
}
"""By gettext's names."""

# Ruby; i18next; Chrome; shells and Fluent; Apple's variables
_TEMPLATES = _tokens(
    _RUBY
    + r"|\{\{(?=[^{}]{1,200}\}\})[^{}]+\}\}|\$t\([^()]{1,200}\)|\$\w{1,80}\$|\$\{[\w.]{1,80}\}|\{ ?\$[\w-]{1,80} ?\}"
    r"|%(?:\d\$)?#@\w{1,80}@|%arg\b"
)
_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal|number|date|time)\s*[,}]")
_FIELD = re.compile(r"\{[\w.\[\]]{0,80}(?:[:!][^{}\s]{0,20})?\}")
_DATE = re.compile(r"%[-_]?[YyHIMBbA](?![A-Za-z\d])")
_DIRECTIVE = r"%(?:\([^()%\s]{1,80}\)|\d{1,2}\$)?[-+#0',]{0,3}(?:\d{1,2}|\*)?(?:\.(?:\d{1,2}|\*))?(?:hh?|ll?|[zjtL])?"
_PRINTF = re.compile(rf"(?<!\d)(?!%[0-9A-F]{{2}}){_DIRECTIVE}[sdiufeEgGxXocprm@]|{_DIRECTIVE}[sd@](?![a-z])")
"""Not "5%-iger", "50% off" or the %2F of an address."""
_LOOSE_PRINTF = _tokens(_PRINTF.pattern)
_LOOSE_FIELDS = _tokens(_FIELD.pattern)
_LOOSE_QT = _tokens(r"%L?[1-9](?!\d|[A-F]\b)|%L?n\b")
_LOOSE_DATE = re.compile(r"%[-_0^]?[EO]?[A-Za-z]")


def _date(message: str) -> Parsed:
    """Each language orders and chooses the parts of a date."""
    return Parsed(_LOOSE_DATE.sub(" ", message))


def _unspaced(parser: Parser, message: str) -> Parsed:
    """printf reads "% s" as a placeholder, but without a flag that says printf it is more likely a slip."""
    parsed = parser(message)
    if spaced := [written for written in parsed.arguments.values() if " " in written]:
        raise Malformed(f'"{spaced[0]}" has a space in it')
    return parsed


def parsers_for(source: str, declared: Sequence[str] = ()) -> list[Parser]:
    """Those that the entry declares, or else those that its source is written in. The translation has no say."""
    stated = [SYNTAXES[name] for name in declared if name in SYNTAXES]
    if stated and (valid := [parser for parser in stated if _fits(parser, source)]):
        return valid
    chooses = _CHOICE.search(source) and _fits(braces.icu, source)
    parsers: list[Parser] = [braces.icu if chooses else _TEMPLATES]
    rest = parsers[0](source).text
    if not chooses and "no-python-brace" not in declared:
        # Single braces in JSON are ICU's, unless the source shows otherwise.
        strict = [braces.icu] if "json" in declared and "'{" not in rest else []
        fields = set(_FIELD.findall(rest))
        fitting = (p for p in (*strict, braces.python) if _fits(p, rest) and set(p(rest).arguments.values()) == fields)
        parsers.append(next(fitting, _LOOSE_FIELDS) if fields else _LOOSE_FIELDS)
    if any(name.startswith("no-") and name != "no-python-brace" for name in declared):
        return parsers
    if _DATE.search(rest):
        return [*parsers, _date]
    if directives := set(_PRINTF.findall(rest.replace("%%", ""))):
        for parser in (printf.relative_of_c, printf.python):
            if _fits(parser, rest) and set(parser(rest).arguments.values()) == directives:
                return [*parsers, partial(_unspaced, parser)]
    return [*parsers, _LOOSE_PRINTF, _LOOSE_QT]


def _fits(parser: Parser, message: str) -> bool:
    with suppress(Malformed):
        parser(message)
        return True
    return False


def parse(message: str, parsers: Sequence[Parser]) -> tuple[Parsed, str]:
    """The message, and why the program could not format it, if so."""
    whole = Parsed(message)
    error = ""
    for parser in parsers:
        try:
            parsed = parser(whole.text)
        except Malformed as malformed:
            error = error or str(malformed)
            continue
        whole = Parsed(
            parsed.text,
            whole.arguments | parsed.arguments,
            whole.optional | parsed.optional,
            whole.plurals + parsed.plurals,
        )
    return whole, error
