"""Finding the header in files as people save them."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any

from ..errors import StsError
from .cells import cell_text, is_blank
from .table import SAMPLE_ROWS, Record, Role, Table, has_letters, listed

log = logging.getLogger(__name__)
_TITLE_ROWS = 20
_QUESTION_MARKS = ("?", "？", "؟")
_YEAR = re.compile(r"(19|20)\d\d")
"""The one kind of number that often heads a column."""


def filled(rows: Iterable[Any]) -> list[Any]:
    return [row for row in rows if not all(map(is_blank, row[1]))]


def _reach(cells: Sequence[Any]) -> int:
    return max((position for position, cell in enumerate(cells, 1) if not is_blank(cell)), default=0)


def top_row(rows: Sequence[Record], name: str, role: Role, header: bool | int) -> Record:
    """The first row that is more than a title: it has two filled cells, or is as wide as most rows."""
    if not rows:
        raise StsError(f"{name}: the file is empty")
    if not header:
        return max(rows, key=lambda row: len(row[1]))
    if header is not True:
        if (stated := next((row for row in rows if row[0] == header), None)) is None:
            raise StsError(f"{name}: row {header} is not a filled row among the first {SAMPLE_ROWS}")
        return stated
    widths = Counter(_reach(cells) for _, cells in rows)
    usual = max(role.count, max(widths, key=lambda width: (widths[width], width)))
    full = (row for row in rows if _reach(row[1]) >= usual or sum(not is_blank(cell) for cell in row[1]) > 1)
    first = next(full, rows[0])
    return first if role.matches(first[1]) else _named_row(rows[:_TITLE_ROWS], role) or first


def _named_row(rows: Sequence[Record], role: Role) -> Record | None:
    """A header under longer titles. Data can hold a usual name too, so the row must not look like part of a table."""
    for at, (number, cells) in enumerate(rows):
        if role.matches(cells) and all(has_letters(cell) or is_blank(cell) for cell in cells):
            as_wide = sum(_reach(above) >= _reach(cells) for _, above in rows[:at])
            if not as_wide or (as_wide == 1 and rows[at - 1][0] < number - 1):
                return number, cells
    return None


def headed_table(records: Iterable[Any], name: str, role: Role, header: bool | int, width: int = 0) -> Table:
    """Take the header off the records, or name the columns of a file that has none. Gives at least `width` columns."""
    source = iter(records)
    sample = list(islice(source, SAMPLE_ROWS))
    rows = filled(sample)
    line, cells = top_row(rows, name, role, header)
    guessed = header is True and not role.matches(cells) and all(map(str.isdigit, role.chosen or ()))
    if not header or (guessed and _is_data(cells, [row for number, row in rows if number > line], role)):
        if header:
            log.warning(
                "%s: found no header, so row %d (%s) is data; if it is the header, pass --header-row %d",
                *(name, line, listed(cells, 3), line),
            )
        names = _given_names([row for _, row in rows], max(width, len(cells)), role, stated=not header)
        return Table(name, names, chain(sample, source), header_row=0)
    if guessed and role.chosen:
        log.warning("%s: row %d (%s) is the header; if it is not, pass --no-header", name, line, listed(cells, 3))
    above = [row for number, row in sample if number < line]
    if titles := [row for number, row in rows if number < line]:
        first = listed([cell for cell in titles[0] if not is_blank(cell)], 3)
        log.warning("%s: row %d is the header; title rows above it: %d, from %s", name, line, len(titles), first)
    names = [*map(cell_text, cells), *[""] * (width - len(cells))]
    records = chain((row for row in sample if row[0] > line), source)
    return Table(name, names, records, header_row=line, titles=above if titles else ())


def _most(rows: list[Sequence[Any]], column: int, test: Callable[[str], object]) -> bool:
    return sum(bool(test(cell_text(row[column]).strip())) for row in rows if column < len(row)) > len(rows) / 2


def _is_words(text: str) -> bool:
    """As opposed to a number, a date or an id such as q17."""
    return has_letters(text) and (" " in text or not text.isascii() or not re.search(r"\d", text))


def _given_names(rows: list[Sequence[Any]], width: int, role: Role, *, stated: bool) -> list[str]:
    """For a file with no header: numbers, and the usual names for the columns of words if it is clear which."""
    names = [str(position) for position in range(1, width + 1)]
    worded = [column for column in range(width) if _most(rows, column, _is_words)]
    if role.chosen or (len(worded) > role.count and not stated):
        return names
    texts = worded[: role.count] if len(worded) >= role.count else list(range(role.count))
    given = dict(zip([*texts, texts[-1] + 1], [*role.usual[0], "label"], strict=True))
    return [given.get(column, name) for column, name in enumerate(names)]


def _is_data(cells: Sequence[Any], below: list[Sequence[Any]], role: Role) -> bool:
    """Whether a top row without usual names is plainly one of the texts or pairs, perhaps with an id or a label."""
    texts = [cell_text(cell).strip() for cell in cells[: _reach(cells)]]

    def is_sentence(column: int) -> bool:
        if texts[column].endswith(_QUESTION_MARKS):  # forms and surveys head a column of answers with their question
            return not below or _most(below, column, lambda text: text.endswith(_QUESTION_MARKS))
        return texts[column].endswith((".", "!", "。", "！")) or len(texts[column].split()) >= 4

    def is_name(column: int) -> bool:
        return _is_words(texts[column]) and _most(below, column, lambda text: text and not _is_words(text))

    if len(texts) == role.count == 1:  # with no neighbour to go by, only one word above longer texts is a name
        return not (re.fullmatch(r"\w+", texts[0]) and _most(below, 0, lambda text: " " in text))
    sentences = sum(map(is_sentence, range(len(texts))))
    if len(texts) <= role.count:
        return sentences == role.count
    if any(map(is_name, range(len(texts)))) or sum(map(has_letters, texts)) < role.count:
        return False
    numbers = [text for text in texts if re.fullmatch(r"-?\d+([.,]\d+)?", text) and not _YEAR.fullmatch(text)]
    return bool(numbers) or sentences >= role.count
