"""A document's sentences, with their place in its layout."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from ...catalogues.documents import plain_paragraphs
from ...catalogues.documents.paragraph import Paragraph
from ...errors import StsError
from ...scoring.inputs import checked_texts
from ...tables.text import is_encodable
from ...text.sentences import sentence_spans

MAX_SENTENCES = 200_000
_NO_SPACE_AFTER = ("。", "！", "？", "」", "。”", "！”", "？”")


class Sentence(NamedTuple):
    number: int
    text: str
    opens: bool
    """Whether it is the first of a paragraph."""
    heading: bool = False


def sentences_of(document: str | Iterable[str], name: str, language: str = "") -> list[Sentence]:
    """Of running text, or of a list. Its blank items keep their numbers, so that a number is a line of a file."""
    if isinstance(document, os.PathLike):
        raise StsError(f"{name} must be text or a list of sentences; read the file first")
    if isinstance(document, str):
        if not is_encodable(document):
            raise StsError(f"{name} holds half of a character, a lone surrogate")
        return split(plain_paragraphs(document), name, language)
    lines = ["", *checked_texts(document, name)]
    return _limited((Sentence(n, text, not lines[n - 1].strip()) for n, text in enumerate(lines) if text.strip()), name)


def split(paragraphs: Iterable[Paragraph], name: str, language: str = "", *, whole: bool = False) -> list[Sentence]:
    """A heading is one sentence, and so is every paragraph if they are to stay `whole`."""
    numbers = count(1)
    sentences = (
        Sentence(next(numbers), " ".join(text[start:end].split()), not place, heading)
        for text, heading in paragraphs
        for place, (start, end) in enumerate([(0, len(text))] if heading or whole else sentence_spans(text, language))
    )
    return _limited(sentences, name)


def _limited(sentences: Iterator[Sentence], name: str) -> list[Sentence]:
    kept = list(islice(sentences, MAX_SENTENCES + 1))
    if len(kept) > MAX_SENTENCES:
        raise StsError(f"{name}: over {MAX_SENTENCES:,} sentences, which is the limit")
    return kept


def joined(texts: Sequence[str]) -> str:
    return "".join(text if text.endswith(_NO_SPACE_AFTER) else text + " " for text in texts).removesuffix(" ")
