"""Searching a file or an index, and routing questions by its labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..retrieval.classifier import label_key
from ..retrieval.index import Index
from ..scoring.inputs import Place, placing
from ..scoring.scorer import Scorer
from ..sources import load_table
from ..storage import PathLike
from ..tables.frames import Added
from ..tables.loaded import LoadedTable, rounded, write_columns
from ..tables.reader import ReadOptions
from ..tables.table import LABEL, TEXT, Role
from ..tasks.route import Label, Router, label_columns
from ..tasks.search import PLACE, hit_columns, search

_QUERY = Role("--query-column NAME", TEXT.usual)


class Queries(NamedTuple):
    texts: list[str]
    table: LoadedTable | None
    """If they are from a file."""

    def place(self, position: int) -> str:
        return self.table.place(position) if self.table else f"query {position + 1}"


@dataclass(frozen=True)
class SearchJob:
    collection: PathLike
    is_index: bool = False
    column: str | Sequence[str] | None = None
    query_column: str | Sequence[str] | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    k: int | None = None
    min_score: float | None = None
    min_confidence: float | None = None
    verbatim: bool = False

    def queries(self, source: PathLike | list[str]) -> Queries:
        """From a file, or as they are given."""
        if not isinstance(source, str | os.PathLike):
            return Queries(source, None)
        table = load_table(source, _QUERY.choosing(self.query_column), self.options)
        return Queries(table.texts, table)

    def _open(self, queries: Queries) -> tuple[LoadedTable | Index, dict[str, Place]]:
        if self.is_index:
            return Index.open(self.collection), {"queries": queries.place}
        table = load_table(self.collection, TEXT.choosing(self.column), self.options)
        return table, {"queries": queries.place, "texts": table.place}

    def find(self, queries: Queries, scorer: Scorer, *, exact: bool = False) -> "Found":
        collection, places = self._open(queries)
        texts: Any = collection if isinstance(collection, Index) else collection.texts
        minimums: dict[str, Any] = {"min_score": self.min_score, "min_confidence": self.min_confidence}
        with placing(places):
            hits = search(queries.texts, texts, self.k, scorer=scorer, exact=exact, **minimums)
        return Found(self, queries.texts, collection, hits)

    def route(self, queries: Queries, label_column: str, scorer: Scorer) -> "Routed":
        collection, places = self._open(queries)
        with placing(places):
            if isinstance(collection, Index):
                router = Router.of_index(scorer, collection, label_column)
            else:
                router = Router.of_texts(scorer, collection.texts, collection.cells(LABEL.choosing(label_column)))
            return Routed(
                self, queries, router, router.route(queries.texts, self.k, self.min_score, self.min_confidence)
            )


class Found(NamedTuple):
    job: SearchJob
    queries: list[str]
    collection: LoadedTable | Index
    hits: list[list[Any]]
    """`Hit`s of a table, or `IndexHit`s."""

    def write(self, output: PathLike | None) -> None:
        """The collection's row for each hit, and then our columns."""
        hits = [hit for each in self.hits for hit in each]
        added = hit_columns(self.queries, self.hits)
        if isinstance(self.collection, Index):
            names = self.collection.info()["columns"]
            stored: Added = {name: (None, [hit.columns[name] for hit in hits]) for name in names}
            return write_columns(output, stored, added, verbatim=self.job.verbatim)
        added["row"] = (int, [self.collection.numbers[hit.position] for hit in hits])
        self.collection.write(output, added, [hit.position for hit in hits], verbatim=self.job.verbatim)

    def as_json(self) -> list[dict[str, Any]]:
        def described(hit: Any) -> dict[str, Any]:
            shared = {"text": hit.text, "score": rounded(hit.score)}
            shared |= {} if hit.passage is None else {name: getattr(hit, name) for name in PLACE}
            if isinstance(self.collection, Index):
                return {"id": hit.id, **shared, "columns": hit.columns}
            return {"row": self.collection.numbers[hit.position], **shared}

        pairs = zip(self.queries, self.hits, strict=True)
        return [{"query": query, "hits": list(map(described, hits))} for query, hits in pairs]


class Routed(NamedTuple):
    job: SearchJob
    queries: Queries
    router: Router
    labels: list[Label]

    @property
    def refused(self) -> int:
        return sum(each.label is None for each in self.labels)

    def write(self, output: PathLike | None) -> None:
        added = label_columns(self.labels)
        if self.queries.table:
            return self.queries.table.write(output, added, verbatim=self.job.verbatim)
        write_columns(output, {"query": (str, self.queries.texts)}, added, verbatim=self.job.verbatim)

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {"query": query, **each._asdict()}
            | {"label": _plain(each.label), "score": rounded(each.score), "guess": _plain(each.guess)}
            for query, each in zip(self.queries.texts, self.labels, strict=True)
        ]


def _plain(label: Any) -> Any:
    return label if isinstance(label, str | int | float | None) else label_key(label)
