"""Deduplicating a file, or the rows of an index."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..retrieval.index import Index
from ..retrieval.index_contents import Contents, IndexRow
from ..retrieval.index_rows import NewRows
from ..scoring.inputs import placing
from ..scoring.scorer import Scorer
from ..sources import load_table
from ..storage import PathLike
from ..tables.frames import Added
from ..tables.loaded import LoadedTable, rounded, write_columns
from ..tables.reader import ReadOptions
from ..tables.table import TEXT
from ..tasks.dedupe import find_duplicates
from ..tasks.dedupe.decided import SIDES, Decided, questions
from ..tasks.dedupe.result import Duplicates, shared_columns
from ..tasks.dedupe.rule import Rule
from ..tasks.review import Review


class DedupeCounts(NamedTuple):
    rows: int
    dropped: int
    groups: int
    likely: int

    @classmethod
    def of(cls, found: Duplicates[Any, Any]) -> "DedupeCounts":
        return cls(len(found.links), int(found.is_dropped.sum()), len(found), int(found.is_likely.sum()))

    def describe(self) -> str:
        return (
            f"{self.rows:,} texts: {self.dropped:,} duplicates in {self.groups:,} groups, "
            f"{self.likely:,} likely repeats kept, {self.rows - self.dropped - self.likely:,} distinct"
        )


@dataclass(frozen=True)
class DedupeJob:
    rule: Rule
    column: str | Sequence[str] | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    any_order: bool = False
    kept_only: bool = False
    verbatim: bool = False

    def load(self, source: PathLike) -> LoadedTable:
        return load_table(source, TEXT.choosing(self.column), self.options)

    def find(
        self, table: LoadedTable, scorer: Scorer, against: Index | None = None, review: Review | None = None
    ) -> Duplicates[Any, int]:
        earlier, scorer = (None, scorer) if against is None else against.snapshot(scorer)
        with placing({"texts": table.place}):
            found = find_duplicates(table.texts, self.rule, scorer, earlier, self.any_order)
        return self._reviewed(found, table.texts, table.numbers, scorer, earlier, review) if review else found

    def _reviewed(
        self,
        found: Duplicates[Any, Any],
        texts: list[str],
        numbers: Sequence[int],
        scorer: Scorer,
        earlier: Contents | None,
        review: Review,
    ) -> Duplicates[Any, Any]:
        if review.decisions:
            found = Decided(found, texts, review.decisions, scorer, earlier, self.any_order)
        review.ask(questions(found, found.is_likely, texts, numbers), SIDES)
        return found

    def earlier(self, source: PathLike, scorer: Scorer) -> Index:
        """A file's rows to compare with. Their ids are their numbers in the file."""
        table = self.load(source)
        rows = NewRows(table.table.name, "text", {"id": table.numbers, "text": table.texts}, table.numbers, table.place)
        return Index.build(rows, scorer=scorer, passages=False)

    def write(self, output: PathLike | None, table: LoadedTable, added: Added) -> None:
        """`added` holds the columns of the duplicates that were found."""
        kept = [row for row, keep in enumerate(added["keep"][1]) if keep] if self.kept_only else None
        table.write(output, {} if self.kept_only else added, kept, verbatim=self.verbatim)

    def find_stored(self, index: Index, scorer: Scorer, review: Review) -> Duplicates[IndexRow, IndexRow]:
        contents, scorer = index.snapshot(scorer)
        texts = contents.texts.take()
        with placing({"texts": lambda position: f"id {contents[position].id}"}):
            found = find_duplicates(texts, self.rule, scorer, None, self.any_order, contents)
        return self._reviewed(found, texts, range(1, len(texts) + 1), scorer, None, review)

    def write_stored(self, output: PathLike | None, index: Index, found: Duplicates[IndexRow, IndexRow]) -> None:
        rows = [row for row, dropped in zip(index, found.is_dropped, strict=True) if not (dropped and self.kept_only)]
        theirs: Added = {name: (None, [row.columns[name] for row in rows]) for name in index.info()["columns"]}
        added = {} if self.kept_only else found.columns(range(1, len(rows) + 1))
        write_columns(output, theirs, added, verbatim=self.verbatim)


def as_json(found: Duplicates[Any, Any], table: LoadedTable | None) -> list[dict[str, Any]]:
    """The groups, and after them the other rows that a likely repeat resembles."""

    def named(row: int | IndexRow) -> dict[str, Any]:
        if isinstance(row, IndexRow):
            return {"id": row.id, "text": row.text}
        assert table is not None
        return {"row": table.numbers[row], "text": table.texts[row]}

    def entry(keep: int | IndexRow) -> dict[str, Any]:
        return entries.setdefault(repr(keep), {"keep": named(keep), "duplicates": [], "likely": []})

    entries: dict[str, dict[str, Any]] = {}
    keeper = {repr(row): entry(group.keep) for group in found for row in group.duplicates}
    kinds = {"duplicates": found.is_dropped, "likely": found.is_likely, "overlapping": found.is_overlapping}
    for kind, chosen in kinds.items():
        for at, (row, match, score, same) in zip(chosen.nonzero()[0].tolist(), found.repeats(chosen), strict=True):
            group = keeper.get(repr(row)) or keeper.get(repr(match)) or entry(match)
            listed = named(row) | {"score": rounded(score), "same": rounded(same), "match": named(match)}
            if found.shared and at in found.shared:
                for name, (of, (cell,)) in shared_columns([found.shared[at]]).items():
                    listed[name] = rounded(cell) if of is float else cell
            group.setdefault(kind, []).append(listed)
    return list(entries.values())
