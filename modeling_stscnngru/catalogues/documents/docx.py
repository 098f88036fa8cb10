"""The text of a Word document as it reads with its changes accepted, and then that of its notes."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse, parse

from ...errors import StsError, first_line
from ...storage import PathLike
from ...tables.text import check_unpacked
from ...tables.xlsx.xml import related
from ..xml import entities_refused
from .paragraph import LINE_BREAK, Paragraph, has_words, paragraphs_of

_UNSEEN = ("del", "moveFrom", "pPrChange", "rPrChange", "Fallback", "rt")
"""Struck-out changes, the second copy of a text box, and readings above Japanese words."""
_CHARACTERS = {"tab": " ", "ptab": " ", "br": LINE_BREAK, "cr": LINE_BREAK, "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading \d|title|subtitle")
_SKIPPED_STYLE = re.compile(r"(toc|contents) \d|.*\b(code|preformatted|verbatim|source text)\b.*")
"""Styles have these English names in every language's Word."""
_OUTLINE_LEVELS = tuple("012345678")
_STYLE_PATHS = ("{*}pPr/{*}pStyle", "{*}rPr/{*}rStyle", "{*}basedOn")
_MAX_STYLE_DEPTH = 20


def read_docx(path: PathLike) -> list[Paragraph]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            body = next(iter(related(archive, "", b"/officeDocument")), "word/document.xml")
            styles: dict[str, Element] = {}
            for part in related(archive, body, b"/styles"):
                root = parse(archive.open(part)).getroot()
                styles |= {_attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
            parts = [body, *related(archive, body, b"/footnotes"), *related(archive, body, b"/endnotes")]
            return [paragraph for part in parts for paragraph in _paragraphs(archive.open(part), styles)]
    except StsError:
        raise
    except DefusedXmlException:
        raise entities_refused(path) from None
    except OSError as error:
        raise StsError(f"{path}: {error.strerror or first_line(error)}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, ParseError) as error:
        raise StsError(f"{path}: not a .docx file, or damaged or password-protected: {first_line(error)}") from None


def _paragraphs(file: IO[bytes], styles: dict[str, Element]) -> Iterator[Paragraph]:
    """Each is cleared once read, so one in a text box is not read again with the one that holds the box."""
    unseen = 0
    for event, element in iterparse(file, ("start", "end")):
        name = _name(element.tag)
        if name in _UNSEEN:
            unseen += 1 if event == "start" else -1
        if event == "end" and (name == "p" or name in _UNSEEN):
            runs = [] if unseen or name != "p" else element.findall(".//{*}r")
            texts = list(map(_run_text, runs))
            prose = (has_words(text) and _kind(run, styles) != "skipped" for run, text in zip(runs, texts, strict=True))
            if any(prose) and (kind := _kind(element, styles)) != "skipped":
                yield from paragraphs_of("".join(texts), kind == "heading")
            element.clear()


def _run_text(run: Element) -> str:
    if _value(run, "{*}rPr/{*}vanish") not in (None, "0", "false", "off"):
        return ""
    return "".join((c.text or "") if _name(c.tag) == "t" else _CHARACTERS.get(_name(c.tag), "") for c in run)


def _kind(element: Element | None, styles: dict[str, Element]) -> str:
    """Of a paragraph or a run: by its outline level, or by that or the name of the nearest style that tells."""
    for _ in range(_MAX_STYLE_DEPTH):
        if element is None:
            break
        name = (_value(element, "{*}name") or "").lower()
        level = _value(element, "{*}pPr/{*}outlineLvl")
        if _SKIPPED_STYLE.fullmatch(name):
            return "skipped"
        if level or _HEADING_STYLE.fullmatch(name):
            return "heading" if not level or level in _OUTLINE_LEVELS else "text"
        element = styles.get(next(filter(None, (_value(element, path) for path in _STYLE_PATHS)), ""))
    return "text"


def _name(tag: str) -> str:
    """Without the namespace, which differs in Word's strict format."""
    return tag.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if _name(key) == name), "")


def _value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else _attribute(found, "val")
