"""A bounded sample of the user's file: texts, texts with categories, or labelled pairs."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ...corpora.labelled import Labelled, labelled_in
from ...errors import StsError
from ...sources import open_table
from ...storage import PathLike
from ...tables.cells import cell_text, cells_of
from ...tables.reader import ReadOptions
from ...tables.table import LABEL, PAIR, TEXT, Field, Role, Table
from ...tasks.review.file import has_earlier_verdicts, is_review, read_decisions

log = logging.getLogger(__name__)
MIN_TEXTS = 50
MAX_TEXTS = 30_000
MAX_ROWS_READ = 5_000_000
_MAX_CHARS = 1000
_CATEGORY = Role("--label-column NAME", tuple((name,) for name in ("category", "intent", "class", "topic", "label")))


@dataclass
class Sample:
    """Distinct, and in a seeded random order."""

    texts: list[str]
    categories: list[str] | None


def read_examples(
    source: PathLike,
    column: str | Sequence[str] | None,
    columns: Sequence[str] | None,
    label_column: str | None,
    scale: tuple[float, float] | None,
    options: ReadOptions,
    seed: int,
) -> Sample | Labelled:
    """Pairs if two columns are chosen or have a pair's usual names, and otherwise texts."""
    unchosen = not (column or columns or scale) and label_column in (None, "verdict")
    if unchosen and has_earlier_verdicts(source):
        return _verdicts(source)
    table = open_table(source, PAIR.choosing(columns) if columns or scale else TEXT.choosing(column), options)
    if unchosen and is_review(table) and not LABEL.matches(table.columns):
        return _verdicts(source)
    if columns or scale or (not column and _holds_pairs(table)):
        return labelled_in(table, PAIR.choosing(columns), label_column, scale, MAX_ROWS_READ // 10)
    role = _CATEGORY.choosing(label_column)
    fields = table.fields(TEXT.choosing(column))
    label = table.find(role)[0] if label_column or role.matches(table.columns) else None
    if any(label == field.column for field in fields):
        raise StsError(f"{table.name}: the text and its category are one column; choose the text with --column NAME")

    rng = random.Random(seed)
    kept = list[tuple[str, str]]()
    seen = 0
    for seen, row in enumerate(islice(_rows(table, fields, label), MAX_ROWS_READ), 1):  # reservoir sampling
        if seen <= MAX_TEXTS:
            kept.append(row)
        elif (place := int(rng.random() * seen)) < MAX_TEXTS:
            kept[place] = row
    if seen == MAX_ROWS_READ:
        log.warning("%s: the sample is of its first %s rows", table.name, f"{MAX_ROWS_READ:,}")
    found = dict(rng.sample(kept, len(kept)))
    if len(found) < MIN_TEXTS:
        what = "different texts" if label is None else "different texts with a category"
        raise StsError(f"{table.name}: adapting needs at least {MIN_TEXTS} {what}, and there are {len(found)}")
    if label is not None and not 1 < len(set(found.values())) <= 0.8 * len(found):
        raise StsError(
            f"{table.name}: {table.columns[label]} should have two or more categories, most with several texts"
        )
    return Sample(list(found), None if label is None else list(found.values()))


def _verdicts(source: PathLike) -> Labelled:
    """Those of a review, on all its sheets."""
    rows = [(*pair, 5.0 * verdict.yes) for pair, verdict in read_decisions(source).items()]
    if not rows:
        raise StsError(f"{source}: no pair has a verdict yet")
    return Labelled(rows, list(range(1, len(rows) + 1)), yes_no=True)


def _holds_pairs(table: Table) -> bool:
    """Or, with no header, three columns: two texts and a label."""
    return bool(PAIR.matches(table.columns)) or (table.header_row == 0 and len(table.columns) > 2)


def _rows(table: Table, fields: Sequence[Field], label: int | None) -> Iterator[tuple[str, str]]:
    unlabelled = 0
    for batch in table.batches():
        texts = table.row_texts(batch, fields)
        for each, cell in zip(texts, texts if label is None else cells_of(batch.columns[label]), strict=True):
            if each.strip() and (category := "-" if label is None else cell_text(cell).strip()):
                yield each[:_MAX_CHARS], category
            else:
                unlabelled += 1
    if unlabelled:
        log.warning("%s: left out %d rows that lack a text or a category", table.name, unlabelled)
