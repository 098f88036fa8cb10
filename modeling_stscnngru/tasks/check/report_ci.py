"""A check's report in the forms that CI systems show."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...storage import PathLike, atomic
from .report import Report, Suspect

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def _body(suspect: Suspect) -> str:
    return f"{suspect.detail}{f' ({suspect.key})' if suspect.key else ''}\n{suspect.source}\n{suspect.target}"


def annotations(report: Report) -> Iterator[str]:
    """GitHub's workflow commands, a line each. No text can start a command of its own."""

    def escaped(text: str, special: str) -> str:
        return re.sub(f"[%\n{special}]", lambda found: f"%{ord(found[0]):02X}", _CONTROL.sub(" ", text))

    for level, suspects in (("error", report.suspects), ("warning", report.warnings)):
        for suspect in suspects:
            fields = {"file": suspect.file, "line": suspect.line, "title": suspect.reason}
            properties = ",".join(f"{name}={escaped(str(value), ':,')}" for name, value in fields.items() if value)
            yield f"::{level} {properties}::{escaped(_body(suspect), '')}\n"


def write_junit(report: Report, output: PathLike) -> None:
    """A suite for each language and file: a failed test for each suspect, or one passed test."""
    by_part = defaultdict(list)
    for suspect in report.suspects:
        by_part[suspect.language, suspect.file].append(suspect)
    root = Element("testsuites", name="translations")
    for part in report.files:
        name = f"{part.language} {part.file}".strip()
        suite = SubElement(root, "testsuite", name=name, tests=str(part.suspects or 1), failures=str(part.suspects))
        if not part.suspects:
            SubElement(suite, "testcase", classname=name, name="all entries", file=part.file)
        for suspect in by_part[part.language, part.file]:
            case = SubElement(suite, "testcase", classname=name, name=f"{suspect.place}: {suspect.source[:80]}")
            case.attrib |= {"file": part.file} | ({"line": str(suspect.line)} if suspect.line else {})
            SubElement(case, "failure", type=suspect.reason, message=suspect.detail).text = _body(suspect)
    indent(root)
    with atomic(output) as path:
        path.write_text(_CONTROL.sub(" ", tostring(root, "unicode")) + "\n", encoding="utf-8")
