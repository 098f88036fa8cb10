"""Users' labelled pairs, on any stated scale or yes/no."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ..errors import StsError
from ..sources import open_table
from ..storage import PathLike
from ..tables.cells import Percentage, cell_text, cells_of
from ..tables.reader import ReadOptions
from ..tables.table import LABEL, PAIR, Role, Table, plain_name
from .pairs import Row, check_uses_scale, parse_score

log = logging.getLogger(__name__)
_YES = ("yes", "y", "true", "1", "1.0")
_NO = ("no", "n", "false", "0", "0.0")
_ANSWERS = dict.fromkeys(_YES, 5.0) | dict.fromkeys(_NO, 0.0)
_BESIDE_OUR_SCORE = frozenset(("flags", "runnerup", "keep"))
"""Of these columns `score`, `join` and `dedupe` each write one."""


@dataclass
class Labelled:
    rows: list[Row]
    """On the 0-5 scale; yes is 5 and no is 0."""
    numbers: list[int]
    yes_no: bool


def read_labelled(
    path: PathLike,
    columns: Sequence[str] | None,
    label_column: str | None,
    scale: tuple[float, float] | None,
    options: ReadOptions,
) -> Labelled:
    role = PAIR.choosing(columns)
    return labelled_in(open_table(path, role, options), role, label_column, scale)


def _label_beside_ours(table: Table) -> str | None:
    """In a file that we wrote, `score` is the model's own answer, and no label."""
    names = [plain_name(name) for name in table.columns]
    if "score" not in names or "score2" in names or not _BESIDE_OUR_SCORE.intersection(names):
        return None
    others = [name for (name,) in LABEL.matches(table.columns) if name != "score"]
    if len(others) != 1:
        raise StsError(
            f"{table.name}: the column `score` is the model's own output; "
            "name the column that holds your labels with --label-column NAME"
        )
    return others[0]


def labelled_in(
    table: Table, role: Role, label_column: str | None, scale: tuple[float, float] | None, most: int | None = None
) -> Labelled:
    """Of the first `most` rows."""
    first, second = table.find(role)
    (label,) = table.find(LABEL.choosing(label_column or _label_beside_ours(table)))
    cells = (
        (number, a, b, cell_text(float(cell) if isinstance(cell, Percentage) else cell).strip())
        for batch in table.batches()
        for number, a, b, cell in zip(
            batch.numbers,
            table.texts(batch, first),
            table.texts(batch, second),
            cells_of(batch.columns[label]),
            strict=True,
        )
    )
    found = list(islice(cells, most))
    if len(found) == most:
        log.warning("%s: read only its first %s rows", table.name, f"{most:,}")
    labelled = [row for row in found if row[3]]
    if unused := len(found) - len(labelled) + table.blank_rows:
        log.warning("%s: left out %d rows that are empty or have no label", table.name, unused)
    if not labelled:
        raise StsError(f"{table.name}: no labelled rows")
    if scale and not scale[0] < scale[1]:
        raise StsError(f"the scale must run from low to high, not from {scale[0]:g} to {scale[1]:g}")

    answers = [_ANSWERS.get(row[3].casefold().replace(",", ".")) for row in labelled]
    yes_no = None not in answers and scale in (None, (0, 1))
    if not yes_no and answers[0] is not None and labelled[0][3].isalpha():
        number, _, _, cell = labelled[answers.index(None) if None in answers else 0]
        raise StsError(
            f"{table.place(number)}: the label {cell[:40]!r} does not fit; use yes/no, or numbers on a scale"
        )
    low, high = scale or (0, 5)
    rows = [
        (a, b, (answer or 0.0) if yes_no else parse_score(cell, table.place(n), low, high))
        for (n, a, b, cell), answer in zip(labelled, answers, strict=True)
    ]
    if scale is None and not yes_no:
        check_uses_scale([row[2] for row in rows], table.name)
    return Labelled(rows, [row[0] for row in labelled], yes_no)
