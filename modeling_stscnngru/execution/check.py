"""Checking a translation in its files, against a baseline of accepted entries."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ..catalogues import read_catalogue
from ..catalogues.entry import Entry
from ..errors import StsError
from ..scoring.inputs import as_list, flatten
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..storage import PathLike, atomic
from ..tables.text import Source, display_name, read_lines
from ..tasks.check import REASONS, Report, Suspect, check_entries

if TYPE_CHECKING:
    from ..tables.reader import ReadKeywords


def check(
    source: Source | Iterable[Sequence[str]],
    *,
    scorer: Scorer | None = None,
    baseline: PathLike | None = None,
    ignore: Iterable[str] = (),
    min_score: float | None = None,
    columns: Sequence[str] | None = None,
    **options: "Unpack[ReadKeywords]",
) -> Report:
    """Check a file, a source file and its translation, or pairs of texts. `options` are those of `score_file`."""
    check_threshold(min_score)
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := ignored - set(REASONS):
        raise StsError(f"cannot ignore {min(unknown)!r}; the reasons are {', '.join(REASONS)}")
    accepted = _read_baseline(baseline) if baseline else set()
    file, entries = _read(source, columns, options)
    return check_entries(entries, scorer or Scorer.from_pretrained(), file, accepted, ignored, min_score)


def _read(source: Any, columns: Sequence[str] | None, options: "ReadKeywords") -> tuple[str, list[Entry]]:
    """The name of the file that holds the translations, and the entries."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not (isinstance(given, list | tuple) and given and all(isinstance(item, str | os.PathLike) for item in given)):
        texts = flatten(as_list(given, "pairs"), 0)
        return "", [Entry(*pair, line=n) for n, pair in enumerate(zip(texts[::2], texts[1::2], strict=True), 1)]
    paths = [Path(path) for path in given]
    name = display_name(given[-1])
    catalogue = None if columns else read_catalogue(paths, options.get("encoding", "utf-8"))
    entries = list(_table_entries(paths, columns, options) if catalogue is None else catalogue)
    if not entries:
        raise StsError(f"{name}: no entries to check")
    return name, entries


def _table_entries(paths: list[Path], columns: Sequence[str] | None, options: "ReadKeywords") -> Iterable[Entry]:
    from ..sources import open_table
    from ..tables.reader import ReadOptions
    from ..tables.table import PAIR

    role = PAIR.choosing(columns)
    table = open_table(paths, role, ReadOptions(**options))
    first, second = table.find(role)
    for batch in table.batches():
        yield from map(Entry, table.texts(batch, first), table.texts(batch, second), batch.numbers)


def _read_baseline(path: PathLike) -> set[tuple[str, str]]:
    text = "".join(read_lines(path))
    try:
        return {(entry["source"] + "", entry["target"] + "") for entry in json.loads(text)["accepted"]}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise StsError(f'{path}: not a baseline: {{"accepted": [{{"source": ..., "target": ...}}]}}') from None


def accept(suspects: Iterable[Suspect], baseline: PathLike) -> None:
    """Add entries to a baseline. It holds their texts, so it outlasts moved lines but not a changed translation."""
    known = _read_baseline(baseline) if Path(baseline).exists() else set()
    pairs = sorted(known | {(suspect.source, suspect.target) for suspect in suspects})
    accepted = [{"source": source, "target": target} for source, target in pairs]
    with atomic(baseline) as path:
        path.write_text(json.dumps({"accepted": accepted}, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
