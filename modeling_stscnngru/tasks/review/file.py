"""The review as a file: written for a person to read, and read back however they saved it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ...errors import StsError
from ...storage import PathLike, atomic
from ...tables.cells import cell_text, cells_of
from ...tables.reader import ReadOptions, read_table
from ...tables.table import PAIR, Dialect, Role, Table, listed, plain_name
from ...tables.text import suffix_of
from ...tables.writer import is_stream, output_format, write_table
from .pairs import Decisions, Pieces, Question, Verdict, differences, in_cell, worth_marking

_VERDICT = Role("a column named verdict", (("verdict",),))
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_OPEN = "Review"
_DECIDED = "Decided"
_WIDTHS = (50, 50, 32, 13, 11, 13, 13)
_LISTED_CHARS = 150


def _header(first: str, second: str) -> list[str]:
    return [first, second, "differences", "confidence", "verdict", f"{first} row", f"{second} row"]


def write_review(path: PathLike, sides: tuple[str, str], asked: Sequence[Question], decisions: Decisions) -> None:
    """The verdicts so far come along, so that the newest file has them all."""
    sheets = {_OPEN: (_row(question, "") for question in asked)}
    if decisions:
        sheets[_DECIDED] = (_row(each.question, "yes" if each.yes else "no") for each in decisions.values())
    header = _header(*sides)
    if suffix_of(path) == ".xlsx":
        from ...tables.xlsx.form import write_form

        with atomic(path) as scratch:
            write_form(scratch, str(path), dict(zip(header, _WIDTHS, strict=True)), sheets, "verdict", ["yes", "no"])
        return
    rows = [[*map(_whole, row[:2]), *row[2:5], *map(str, row[5:])] for rows in sheets.values() for row in rows]
    marked = Table(str(path), header, (), dialect=Dialect(mark=True))  # or Excel would not read it as Unicode
    write_table(path, header, [[[row[at] for row in rows] for at in range(len(header))]], like=marked)


def _whole(pieces: Pieces) -> str:
    return "".join(part for part, _ in pieces)


def _row(question: Question, verdict: str) -> list[Any]:
    sides = differences(in_cell(question.first), in_cell(question.second))
    differing = " ↔ ".join(map(_marked_words, sides)) if any(mark for side in sides for _, mark in side) else ""
    confidence = None if question.confidence is None else round(question.confidence, 3)
    return [*map(worth_marking, sides), differing, confidence, verdict, *question.rows]


def _marked_words(pieces: Pieces) -> str:
    runs = (_whole(list(run)) for kept, run in groupby(pieces, lambda each: each[1] or each[0].isspace()) if kept)
    words = " … ".join(" ".join(run.split()) for run in runs if run.strip()) or "(none)"
    return words[:_LISTED_CHARS] + "…" * (len(words) > _LISTED_CHARS)


def _titles(path: PathLike) -> list[str]:
    if suffix_of(path) not in (".xlsx", ".xlsm"):
        return []
    from ...tables.xlsx.reader import sheet_titles

    return sheet_titles(Path(path))


def _tables(path: PathLike) -> Iterator[Table]:
    if not Path(path).is_file():  # and no data set of that name is looked for
        raise StsError(f"{path}: no such file")
    titles: list[str | None] = [*_titles(path)] or [None]
    for title in titles:
        needed = title in (_OPEN, _DECIDED) or len(titles) == 1
        try:
            table = read_table(path, _VERDICT, ReadOptions(sheet=title))
        except StsError:
            if needed:
                raise
            continue  # a sheet of the person's own, which may be empty
        if is_review(table):
            table.name += f", sheet {title!r}" * (len(titles) > 1)
            yield table
        elif needed:
            raise StsError(
                f"{path}: a review has the columns first and second (or left and right, or source and target) and "
                f"verdict, not {listed(table.columns)}"
            )


def has_earlier_verdicts(path: PathLike) -> bool:
    return _DECIDED in _titles(path)


def is_review(table: Table) -> bool:
    return len(PAIR.matches(table.columns)) == 1 and bool(_VERDICT.matches(table.columns))


def _read(path: PathLike) -> tuple[Decisions, list[str]]:
    """Also the columns that the person added."""
    decisions = Decisions()
    added: list[str] = []
    sheets = 0
    for table in _tables(path):
        sheets += 1
        (sides,) = PAIR.matches(table.columns)
        first, second = table.find(PAIR.choosing(sides))
        (column,) = table.find(_VERDICT.choosing("verdict"))
        added += [name for name in table.columns if plain_name(name) not in map(plain_name, _header(*sides))]
        for batch in table.batches():
            texts = map(Question, table.texts(batch, first), table.texts(batch, second))
            for number, question, cell in zip(batch.numbers, texts, cells_of(batch.columns[column]), strict=True):
                if answer := cell_text(cell).strip():
                    _add(decisions, question, answer, table.place(number))
    if not sheets:
        raise StsError(f"{path}: no sheet has two texts and a column named verdict")
    return decisions, added


def _add(decisions: Decisions, question: Question, answer: str, place: str) -> None:
    if (yes := _ANSWERS.get(answer.casefold())) is None:
        raise StsError(f"{place}: the verdict must be yes, no or empty, not {answer[:40]!r}")
    if not all(key := question.key):
        raise StsError(f"{place}: a verdict needs two texts")
    if (earlier := decisions.setdefault(key, Verdict(question, yes, place))).yes != yes:
        raise StsError(f"{place}: this pair has the opposite verdict in {earlier.place}")


def read_decisions(path: PathLike) -> Decisions:
    try:
        return _read(path)[0]
    except StsError as error:  # the reader's flags are for the job's input
        cause, *advice = str(error).split("; ")
        advice = ["save it as .xlsx, or as CSV in UTF-8" if "--" in clause else clause for clause in advice]
        raise StsError("; ".join([cause, *dict.fromkeys(advice)])) from None


def check_replaceable(path: PathLike, decisions: Decisions, others: Iterable[PathLike]) -> None:
    """A person's work is never written over."""
    others = list(others)
    if is_stream(path) or suffix_of(path) == ".xlsm":
        raise StsError(f"{path}: the review must be a file such as review.xlsx")
    if Path(path).resolve() in (Path(other).resolve() for other in others):
        raise StsError(f"{path}: the review needs a file of its own")
    output_format(path, others)
    if not Path(path).exists() or not Path(path).stat().st_size:
        return
    try:
        there, added = _read(path)
    except StsError as error:
        raise StsError(f"{str(error).partition('; ')[0]}; it is not written over, so choose another name") from None
    if added:
        raise StsError(f"{path}: the review would lose the column {listed(added, 1)}; choose another name")
    if there.keys() - decisions.keys():
        raise StsError(f"{path} holds verdicts, which would be lost; give it as the decisions, or choose another name")
