"""The text of HTML, and of Markdown by way of HTML."""

import codecs
import re
from contextlib import suppress
from html import escape
from html.parser import HTMLParser
from pathlib import Path

from ...storage import PathLike
from .paragraph import LINE_BREAK, Paragraph, has_words, paragraphs_of

_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6 title".split())
_BLOCKS = _HEADINGS | frozenset(
    """address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption
    figure footer form header hr legend li main menu nav ol option p pre section summary table td th tr ul""".split()
)
_NOT_PROSE = frozenset("script style pre template noscript svg math textarea iframe object xml del".split())
_CODE = frozenset("code kbd samp tt".split())
_CHARSET = re.compile(rb"""<(?:meta|\?xml)\b[^<>]*?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)

# What site generators add to Markdown.
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w#\"'-]).*?\n(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_DIRECTIVE = re.compile(r"^(?::::.*|(?:!!!|\?\?\?\+?) \w.*|import .* from ['\"].*|\[\^[\w-]+\]:)", re.MULTILINE)
_INLINE_DIRECTIVE = re.compile(r"\[\^[\w-]+\]|^\[(?:![A-Z]+|[ xX])\]|\{\{[<%][^{}]*\}\}|\{%[^{}]*%\}|\{ ?[#:.][^{}]*\}")


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[Paragraph] = []
        self._parts: list[str] = []
        self._has_prose = False
        self._heading = False
        self._in_code = False
        self._in_ruby = False
        self._skipped: list[str] = []
        """The element that is being passed over, and those of its name that are open inside it."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._skipped:
            self._skipped += [tag] * (tag == self._skipped[0])
            return
        if tag in _BLOCKS:
            self.end_paragraph()
            self._heading = tag in _HEADINGS or (self._heading and tag == "div")
        if tag in _NOT_PROSE or (tag in ("a", "div", "span", "section") and _is_hidden(dict(attrs))):
            self._skipped.append(tag)
        elif tag == "br":
            self._parts.append(LINE_BREAK)
        self._in_code |= tag in _CODE
        self._in_ruby |= tag in ("rt", "rp")

    def handle_endtag(self, tag: str) -> None:
        if self._skipped:
            if tag == self._skipped[0]:
                self._skipped.pop()
            return
        if tag in _BLOCKS:
            self.end_paragraph()
            self._heading = False
        self._in_code &= tag not in _CODE
        self._in_ruby &= tag not in ("rt", "rp", "ruby")

    def handle_data(self, data: str) -> None:
        if not (self._skipped or self._in_ruby):
            self._parts.append(data)
            self._has_prose |= not self._in_code and has_words(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """As browsers do. Some versions of Python raise an error at a `<![` that they do not know."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def end_paragraph(self) -> None:
        if self._has_prose:
            self.paragraphs += paragraphs_of("".join(self._parts), self._heading)
        self._parts.clear()
        self._has_prose = self._in_code = self._in_ruby = False


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    """Or is the link that documentation tools put after each heading."""
    if "hidden" in attributes or attributes.get("aria-hidden") == "true" or attributes.get("class") == "headerlink":
        return True
    return "display:none" in (attributes.get("style") or "").replace(" ", "")


def html_paragraphs(html: str) -> list[Paragraph]:
    """Code within a sentence stays, as words of it. A paragraph that has no other words goes."""
    reader = _Reader()
    reader.feed(html + "<p>")  # in place of `close`, which takes quadratic time over unfinished tags
    reader.end_paragraph()
    return reader.paragraphs


def markdown_paragraphs(text: str) -> list[Paragraph]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": True})  # CommonMark, with GitHub's tables
    parser.add_render_rule("text", lambda _, tokens, i, *rest: escape(_INLINE_DIRECTIVE.sub("", tokens[i].content)))
    text = _FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", text))
    return html_paragraphs(parser.render(_DIRECTIVE.sub("", text)))


def stated_encoding(path: PathLike) -> str:
    """That which an HTML file names, or else UTF-8."""
    with suppress(OSError, LookupError):
        if Path(path).is_file():
            with open(path, "rb") as file:
                found = _CHARSET.search(file.read(4096))
            name = codecs.lookup(found[1].decode()).name if found else "utf-8"
            # As in browsers. A name that could be read byte by byte is not written in UTF-16.
            return {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gbk", "utf-16": "utf-8"}.get(name, name)
    return "utf-8"
