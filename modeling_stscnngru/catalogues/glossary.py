"""A user's glossary: TBX, or a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import StsError
from .languages import base, locale, standard


class Term(NamedTuple):
    source: str
    target: str
    language: str = ""
    """Of the target; "" if the glossary does not say."""


def read_glossary(path: Path, source_language: str, encoding: str = "utf-8") -> list[Term]:
    terms = _tbx(path, source_language) if path.suffix.lower() == ".tbx" else _table(path, source_language, encoding)
    found = [Term(a.strip(), b.strip(), standard(language)) for a, b, language in terms if a.strip() and b.strip()]
    if not found:
        raise StsError(f"{path}: no term in {source_language!r} with a translation")
    return found


def _tbx(path: Path, source_language: str) -> Iterator[Term]:
    from .xml import elements

    for concept, _ in elements(path, ("martif", "tbx"), ("termEntry", "conceptEntry"), "not TBX"):
        terms = [
            (section.get("lang", ""), "".join(term.itertext()))
            for section in concept
            for group in section
            if not any((note.text or "").startswith(("deprecated", "superseded")) for note in group.iter("termNote"))
            for term in group.iter("term")
        ]
        for source in (text for language, text in terms if base(language) == base(source_language)):
            yield from (Term(source, text, code) for code, text in terms if base(code) != base(source_language))


def _table(path: Path, source_language: str, encoding: str) -> Iterator[Term]:
    """A column for each language under its code, or else a term and its translation."""
    from ..tables.reader import ReadOptions, read_table
    from ..tables.table import PAIR

    table = read_table(path, PAIR, ReadOptions(encoding=encoding, header=False))
    rows = [
        row
        for batch in table.batches()
        for row in zip(*(table.texts(batch, column) for column in range(len(table.columns))), strict=True)
    ]
    if not rows or len(rows[0]) < 2:
        raise StsError(f"{path}: a glossary needs two columns, a term and its translation")
    names = [name.strip() for name in rows[0]]
    sources = [n for n, name in enumerate(names) if name.lower() == "source" or base(name) == base(source_language)]
    first = sources[0] if sources else 0
    # "id" numbers the rows more often than it means Indonesian.
    columns = {
        n: name
        for n, name in enumerate(names)
        if sources and n != first and locale(name) and not (name.lower() == "id" and n < first)
    }
    for row in rows[bool(sources) :]:
        for column, language in (columns or {(first + 1) % len(names): ""}).items():
            yield Term(row[first], row[column], language)
