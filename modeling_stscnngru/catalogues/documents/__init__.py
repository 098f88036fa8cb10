"""Documents as their headings and paragraphs, without markup or code."""

import re

from ...errors import StsError
from ...storage import PathLike
from ...tables.text import Lines, suffix_of
from .paragraph import LINE_BREAK, Paragraph, paragraphs_of

_MARKDOWN = (".md", ".markdown", ".mdx")
_HTML = (".html", ".htm", ".xhtml")
_WORD = (".docx", ".docm", ".dotx")
_UNREAD = (".pdf", ".doc", ".odt", ".rtf", ".epub", ".pages", ".pptx", ".xlsx")
_WIDEST_WRAP = 200


def is_marked_up(path: PathLike) -> bool:
    return suffix_of(path) in _MARKDOWN + _HTML + _WORD


def read_document(path: PathLike, encoding: str = "utf-8") -> list[Paragraph]:
    """The name's ending gives the format. One that is not known is plain text."""
    suffix = suffix_of(path)
    if suffix in _UNREAD:
        raise StsError(f"{path}: {suffix} files are not read; save it as .docx, HTML, Markdown or plain text")
    if suffix in _WORD:
        from .docx import read_docx

        return read_docx(path)
    if suffix not in _HTML + _MARKDOWN:
        return plain_paragraphs(_text(path, encoding))
    from . import markup

    if suffix in _MARKDOWN:
        return markup.markdown_paragraphs(_text(path, encoding))
    return markup.html_paragraphs(_text(path, markup.stated_encoding(path) if encoding == "utf-8" else encoding))


def _text(path: PathLike, encoding: str) -> str:
    return "".join(Lines(path, encoding, whole=True))


def plain_paragraphs(text: str) -> list[Paragraph]:
    """A blank line parts them. So does a line break, where the lines are too long to have been wrapped."""
    lines = [line.strip() for line in text.splitlines()]
    blocks = re.split(r"\n{2,}", "\n".join(lines).strip())
    if max(map(len, lines), default=0) > _WIDEST_WRAP:
        return [paragraph for block in blocks for paragraph in paragraphs_of(block.replace("\n", LINE_BREAK))]
    return [Paragraph(block) for block in blocks if block]
