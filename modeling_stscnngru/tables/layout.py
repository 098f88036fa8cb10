"""Finding the delimiter and the header in files as people save them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

from ..errors import StsError
from .blocks import BlockReader
from .delimited import Record, csv_records, tsv_records
from .table import PAIR, Role, Table, cell_text, is_blank

log = logging.getLogger(__name__)
SAMPLE_ROWS = 100
_DELIMITERS = ",;\t|"


def delimited_table(
    lines: Iterator[str], name: str, role: Role, *, delimiter: str | None, usual: str, header: bool
) -> Table:
    """`usual` is the delimiter that the file's name suggests."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_ROWS or size > 1 << 20:
            break
    if delimiter is None and sample and (stated := re.fullmatch(r"sep=(.)\s*", sample[0])):  # Excel's hint
        delimiter = stated[1]
    delimiter = delimiter or _choose_delimiter(sample, name, role, usual)
    rows = _sample_rows(sample, delimiter)
    top = _header_row(rows, role)
    # A TSV with a quoted header, as R writes it, quotes the way CSV does.
    if delimiter == "\t" and top and not re.fullmatch(r'("[^\t]*"\t?)+\s*', sample[top[0] - 1]):
        reader = BlockReader(chain(sample, lines), partial(tsv_records, width=len(top[1])), "\t", quoting=False)
    else:
        parse_rows = partial(csv_records, name=name, delimiter=delimiter)
        reader = BlockReader(chain(sample, lines), parse_rows, delimiter, quoting=True)
    table = headed_table(reader, name, role, header=header, top=top)
    table.all_text, reader.width = True, len(table.columns)
    return table


def _sample_rows(sample: list[str], delimiter: str) -> list[Record]:
    rows = []
    if delimiter == "\t":
        rows = [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(sample, 1)]
    else:
        with suppress(StsError):  # the sample may end inside a cell; a real fault is reported when the file is read
            rows.extend(csv_records(sample, name="", delimiter=delimiter))
    return [row for row in rows if not all(map(is_blank, row[1]))]


def _choose_delimiter(sample: list[str], name: str, role: Role, usual: str) -> str:
    """The delimiter that reveals known column names or, failing that, the one that gives even rows."""
    merit = {}
    for delimiter in _DELIMITERS:
        rows = _sample_rows(sample, delimiter)
        if top := _header_row(rows, role):
            even = sum(len(cells) == len(top[1]) for _, cells in rows) / len(rows)
            named = bool(role.matches(top[1]))
            merit[delimiter] = (named, even > 0.5 and len(top[1]) > 1, even, len(rows))
    best = [delimiter for delimiter in merit if merit[delimiter] == max(merit.values())]
    if len(best) > 1 and usual not in best and merit[best[0]][1]:
        raise StsError(f"{name}: the cells could be split by {' or '.join(map(repr, best))}; choose with --delimiter")
    return usual if usual in best or not best else best[0]


def _header_row(rows: Sequence[tuple[int, Sequence[Any]]], role: Role) -> tuple[int, Sequence[Any]] | None:
    """The first row with known column names or else, passing over titles, the first that is a full row."""
    if not rows:
        return None
    filled = [sum(not is_blank(cell) for cell in cells) for _, cells in rows]
    wanted = min(2, Counter(filled).most_common(1)[0][0]) if len(role.usual[0]) == 1 else min(2, max(filled))
    first_full = next(row for row, count in zip(rows, filled, strict=True) if count >= wanted)
    return next((row for row in rows[:20] if role.matches(row[1])), first_full)


def headed_table(
    records: Iterable[Any],
    name: str,
    role: Role,
    *,
    header: bool,
    top: tuple[int, Sequence[Any]] | None = None,
) -> Table:
    """Take the header off the records, or name the columns of a file that has none."""
    source = iter(records)
    sample = list(islice(source, SAMPLE_ROWS))
    filled = [row for row in sample if not all(map(is_blank, row[1]))]
    if not filled:
        raise StsError(f"{name}: the file is empty")
    top = top or _header_row(filled, role) or filled[0]
    line, cells = next((row for row in filled if row[0] >= top[0]), filled[0])
    if header and not role.matches(cells) and not role.chosen and _looks_like_a_pair(cells):
        log.warning("%s: the first row reads like a pair of texts, so it is taken as one and not as a header", name)
        header = False
    if not header:
        usual = PAIR.usual[0] if len(role.usual[0]) == 2 else role.usual[0]
        numbered = [str(position) for position in range(1, len(cells) + 1)]
        names = numbered if role.chosen else [*usual, "label", *numbered[len(usual) + 1 :]][: len(cells)]
        return Table(name, names, chain(sample, source))
    if titles := sum(number < line for number, _ in filled):
        log.warning("%s: the header is row %d; passed over %d title rows above it", name, line, titles)
    return Table(name, [cell_text(cell) for cell in cells], chain((row for row in sample if row[0] > line), source))


def _looks_like_a_pair(cells: Sequence[Any]) -> bool:
    texts = [cell_text(cell).strip() for cell in cells]
    if len(texts) == 3:
        return bool(re.fullmatch(r"\d+([.,]\d+)?", texts[2])) and all(" " in text for text in texts[:2])
    return len(texts) == 2 and all(len(text.split()) >= 4 or text.endswith(tuple(".?!。？؟")) for text in texts)
