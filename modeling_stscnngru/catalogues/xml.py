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
from ..storage import PathLike
from ..tables.text import check_unpacked
from .entry import Entry

MAX_DEPTH = 100
_PAIRED_CODES = ("g", "pc")
_LONE_CODES = ("x", "bx", "ex", "ph", "bpt", "ept", "it", "ut", "sc", "ec")
LINE = " line"  # no attribute's name can hold a space


def entities_refused(path: PathLike) -> StsError:
    return StsError(f"{path}: declares XML entities, which are not expanded; save it without them")


class _Units:
    """A parser's target that keeps only the units, each with the attributes that it inherits."""

    def __init__(self, path: Path, roots: tuple[str, ...], units: tuple[str, ...], otherwise: str) -> None:
        self.path = path
        self._roots = roots
        self._units = units
        self._otherwise = otherwise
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
        if not self._open and tag not in self._roots:
            raise StsError(f"{self.path}: {self._otherwise}; its root is <{tag[:40]}>")
        if len(self._open) >= MAX_DEPTH:
            raise StsError(f"{self.path}, line {line}: elements nested over {MAX_DEPTH} deep, which is the limit")
        attributes = {name.rpartition("}")[2]: value for name, value in attributes.items()} | {LINE: str(line)}
        if self._unit is not None:
            self._open.append(SubElement(self._open[-1], tag, attributes))
            return
        self._open.append(Element(tag, attributes))
        if tag == "header":
            self._header = attributes
        elif tag in self._units:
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
    for unit, inherited in elements(path, ("xliff", "tmx"), ("trans-unit", "unit", "tu"), "neither XLIFF nor TMX"):
        yield from (_tmx if unit.tag == "tu" else _xliff)(unit, inherited)


def elements(
    path: Path, roots: tuple[str, ...], tags: tuple[str, ...], otherwise: str
) -> Iterator[tuple[Element, dict[str, str]]]:
    """Those with one of `tags`, and the attributes that each inherits. `otherwise` is said of another root."""
    units = _Units(path, roots, tags, otherwise)
    size = 0
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else open(path, "rb") as file:
            while block := file.read(1 << 20):
                check_unpacked(path, size := size + len(block))
                units.parser.feed(block)
                yield from units.done
                units.done.clear()
        units.parser.close()
        yield from units.done
    except StsError:
        raise
    except DefusedXmlException:
        raise entities_refused(path) from None
    except ParseError as error:
        raise StsError(f"{path}, line {error.position[0]}: not valid XML: {ErrorString(error.code)}") from None
    except (OSError, EOFError, zlib.error, ValueError, LookupError) as error:
        raise StsError(f"{path}: {getattr(error, 'strerror', None) or first_line(error)}") from None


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
        entry = Entry(_text(segment.find("source")), _text(target), int(segment.attrib[LINE]), key, language, fuzzy)
        entry = entry._replace(source_language=inherited.get("source-language") or inherited.get("srcLang", ""))
        sources, targets = _marked(segment.find("seg-source")), _marked(target)
        if len(sources) > 1 and targets:  # XLIFF 1.2's segments, any of which may be empty
            for mid, source in sources.items():
                yield entry._replace(source=source, target=targets.get(mid, ""), key=f"{key}[{mid}]")
        else:
            empty = [mid for mid, text in targets.items() if not text.strip() and entry.target.strip()]
            yield entry._replace(faults=tuple(("empty", f"segment {mid} has no translation") for mid in empty[:1]))


def _marked(element: Element | None) -> dict[str, str]:
    marks = [] if element is None else [mark for mark in element.iter("mrk") if mark.get("mtype") == "seg"]
    return {mark.get("mid", str(number)): _text(mark) for number, mark in enumerate(marks, 1)}


def _tmx(unit: Element, inherited: dict[str, str]) -> Iterator[Entry]:
    """The source language's variant, or else the first, against each of the others."""
    stated = inherited.get("srclang", "").lower()

    def distance(variant: Element) -> tuple[bool, bool]:
        language = variant.get("lang", "").lower()
        return language != stated, language.partition("-")[0] != stated.partition("-")[0]

    variants = sorted(unit.findall("tuv"), key=distance)
    name = unit.get("tuid", "")
    if len(variants) == 1:
        yield Entry(_text(variants[0].find("seg")), "", int(unit.attrib[LINE]), name)
    for variant in variants[1:]:
        language = variant.get("lang", "")
        source = _text(variants[0].find("seg"))
        target = _text(variant.find("seg"))
        key = f"{name}[{language}]" if variants[2:] else name
        yield Entry(
            source, target, int(variant.attrib[LINE]), key, language, source_language=variants[0].get("lang", "")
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
