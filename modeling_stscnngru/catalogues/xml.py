"""XLIFF 1.2 and 2, and TMX, read unit by unit. No entity is expanded and nothing is fetched."""

import gzip
import zlib
from collections.abc import Iterator
from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from ..errors import StsError, first_line
from ..tables.text import check_unpacked
from .entry import Entry

MAX_DEPTH = 100
_UNITS = ("trans-unit", "unit", "tu")
_PAIRED_CODES = ("g", "pc")
_LONE_CODES = ("x", "bx", "ex", "ph", "bpt", "ept", "it", "ut", "sc", "ec")
_LINE = " line"  # no attribute's name can hold a space


class _Units:
    """A parser's target that keeps only the units, each with the attributes that it inherits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parser = DefusedXMLParser(target=self)
        self.done: list[tuple[Element, dict[str, str]]] = []
        self._open: list[Element] = []
        self._header: dict[str, str] = {}
        self._unit: Element | None = None
        self._text: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._place_text()
        line = self.parser.parser.CurrentLineNumber
        tag = tag.rpartition("}")[2]
        if not self._open and tag not in ("xliff", "tmx"):
            raise StsError(f"{self.path}: neither XLIFF nor TMX; its root is <{tag[:40]}>")
        if len(self._open) >= MAX_DEPTH:
            raise StsError(f"{self.path}, line {line}: elements nested over {MAX_DEPTH} deep, which is the limit")
        attributes = {name.rpartition("}")[2]: value for name, value in attributes.items()} | {_LINE: str(line)}
        if self._unit is not None:
            self._open.append(SubElement(self._open[-1], tag, attributes))
            return
        self._open.append(Element(tag, attributes))
        if tag == "header":
            self._header = attributes
        elif tag in _UNITS:
            self._unit = self._open[-1]

    def data(self, text: str) -> None:
        if self._unit is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self._place_text()
        if self._open[-1] is self._unit:
            inherited = {name: value for element in self._open for name, value in element.items()}
            self.done.append((self._unit, self._header | inherited))
            self._unit = None
        self._open.pop()

    def _place_text(self) -> None:
        if self._text:
            parent = self._open[-1]
            if len(parent):
                parent[-1].tail = "".join(self._text)
            else:
                parent.text = "".join(self._text)
            self._text.clear()


def read(path: Path, encoding: str) -> Iterator[Entry]:
    """XML states its own encoding, so `encoding` is not used."""
    units = _Units(path)
    size = 0
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else open(path, "rb") as file:
            while block := file.read(1 << 20):
                check_unpacked(path, size := size + len(block))
                units.parser.feed(block)
                yield from _entries(units)
        units.parser.close()
        yield from _entries(units)
    except StsError:
        raise
    except DefusedXmlException:
        raise StsError(f"{path}: declares XML entities, which are not expanded; save it without them") from None
    except ParseError as error:
        raise StsError(f"{path}, line {error.position[0]}: not valid XML: {ErrorString(error.code)}") from None
    except (OSError, EOFError, zlib.error, ValueError, LookupError) as error:
        raise StsError(f"{path}: {getattr(error, 'strerror', None) or first_line(error)}") from None


def _entries(units: _Units) -> Iterator[Entry]:
    for unit, inherited in units.done:
        yield from (_tmx if unit.tag == "tu" else _xliff)(unit, inherited)
    units.done.clear()


def _xliff(unit: Element, inherited: dict[str, str]) -> Iterator[Entry]:
    if inherited.get("translate") == "no":
        return
    name = unit.get("resname") or unit.get("id", "")
    language = inherited.get("target-language") or inherited.get("trgLang", "")
    segments = unit.findall("segment") if unit.tag == "unit" else [unit]
    for number, segment in enumerate(segments, 1):
        target = segment.find("target")
        fuzzy = target is not None and target.get("state", "").startswith("needs-review")
        key = f"{name}[{segment.get('id', number)}]" if len(segments) > 1 else name
        yield Entry(_text(segment.find("source")), _text(target), int(segment.attrib[_LINE]), key, language, fuzzy)


def _tmx(unit: Element, inherited: dict[str, str]) -> Iterator[Entry]:
    """The source language's variant, or else the first, against each of the others."""
    stated = inherited.get("srclang", "").lower()

    def distance(variant: Element) -> tuple[bool, bool]:
        language = variant.get("lang", "").lower()
        return language != stated, language.partition("-")[0] != stated.partition("-")[0]

    variants = sorted(unit.findall("tuv"), key=distance)
    name = unit.get("tuid", "")
    if len(variants) == 1:
        yield Entry(_text(variants[0].find("seg")), "", int(unit.attrib[_LINE]), name)
    for variant in variants[1:]:
        language = variant.get("lang", "")
        source = _text(variants[0].find("seg"))
        target = _text(variant.find("seg"))
        yield Entry(
            source, target, int(variant.attrib[_LINE]), f"{name}[{language}]" if variants[2:] else name, language
        )


def _text(element: Element | None) -> str:
    """Inline codes come out as short tags. What they hold is another format's markup, not words."""
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        name = child.get("id") or child.get("x") or child.get("startRef")
        tag = f'{child.tag} id="{escape(name)}"' if name else child.tag
        if child.tag in _PAIRED_CODES:
            parts.append(f"<{tag}>{_text(child)}</{child.tag}>")
        else:
            parts.append(f"<{tag}/>" if child.tag in _LONE_CODES else _text(child))
        parts.append(child.tail or "")
    return "".join(parts)
