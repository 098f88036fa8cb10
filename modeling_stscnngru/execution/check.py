"""Checking a translation in its files, against a baseline of accepted entries."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ..catalogues import BILINGUAL, format_of, project, read_catalogue
from ..catalogues.entry import Entry
from ..catalogues.glossary import read_glossary
from ..catalogues.languages import base, locale
from ..catalogues.placeholders import SYNTAXES
from ..errors import StsError
from ..scoring.inputs import as_list, flatten
from ..scoring.results import check_threshold
from ..scoring.scorer import Scorer
from ..storage import PathLike, atomic
from ..tables.text import Source, display_name, read_lines
from ..tasks.check import check_entries
from ..tasks.check.report import REASONS, Report, Suspect

if TYPE_CHECKING:
    from ..tables.reader import ReadKeywords


def check(
    source: Source | Iterable[Sequence[str]],
    *,
    scorer: Scorer | None = None,
    baseline: PathLike | None = None,
    ignore: Iterable[str] = (),
    min_score: float | None = None,
    glossary: PathLike | None = None,
    language: str = "",
    source_language: str = "en",
    syntax: str | None = None,
    columns: Sequence[str] | None = None,
    **options: "Unpack[ReadKeywords]",
) -> Report:
    """Check files, folders, a source file and its translation, or pairs of texts.

    `language`, `source_language` and `syntax` hold where a file states none. `options` are those of `score_file`.
    """
    check_threshold(min_score)
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := ignored - set(REASONS):
        raise StsError(f"cannot ignore {min(unknown)!r}; the reasons are {', '.join(REASONS)}")
    if syntax and syntax not in SYNTAXES:
        raise StsError(f"unknown syntax {syntax!r}; choose from {', '.join(SYNTAXES)}")
    for code in filter(None, (language, source_language)):
        if code != "en" and not locale(code):
            raise StsError(f"unknown language {code!r}; give a code such as de or pt-BR")
    accepted = _read_baseline(baseline) if baseline else set()
    terms = read_glossary(Path(glossary), source_language, options.get("encoding", "utf-8")) if glossary else []

    def completed(entry: Entry) -> Entry:
        return entry._replace(
            language=entry.language or language,
            source_language=entry.source_language or source_language,
            syntaxes=(syntax,) if syntax and set(entry.syntaxes) <= {"json"} else entry.syntaxes,
        )

    name, read = _read(source, source_language, columns, options)
    files = {file: [completed(entry) for entry in entries] for file, entries in read.items()}
    ours, theirs = {base(e.language) for each in files.values() for e in each}, {base(t.language) for t in terms}
    if theirs == {""} and len(ours) > 1:
        raise StsError(f"{glossary}: name its columns by language, as in en,de,fr, since the input has several")
    if "" in ours and len(theirs) > 1:
        raise StsError(f"{glossary} has several languages, so name the translation's with --language")
    scorer = scorer or Scorer.from_pretrained()
    return check_entries(files, scorer, name=name, accepted=accepted, ignored=ignored, min_score=min_score, terms=terms)


def _read(
    source: Any, source_language: str, columns: Sequence[str] | None, options: "ReadKeywords"
) -> tuple[str, dict[str, list[Entry]]]:
    """The name of the input, and the entries of each file that holds translations."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not (isinstance(given, list | tuple) and given and all(isinstance(item, str | os.PathLike) for item in given)):
        texts = flatten(as_list(given, "pairs"), 0)
        return "", {"": [Entry(*pair, line=n) for n, pair in enumerate(zip(texts[::2], texts[1::2], strict=True), 1)]}
    paths = [Path(path) for path in given]
    whole = [path.is_dir() or format_of(path) in BILINGUAL for path in paths]
    several = len(paths) > 2 or any(whole)
    groups = project.find(paths, source_language) if several and not columns else [paths]
    name = os.path.commonpath([os.path.abspath(path) for path in paths]) if several and paths[1:] else given[-1]
    if not groups and not any(any(paths[0].rglob(end)) for end in ("*.parquet", "*.[ct]sv*", "*.jsonl*")):
        raise StsError(f"{name}: found no translations from {source_language!r}; see --source-language")
    files = {}
    for group in groups or [paths]:
        catalogue = None if columns else read_catalogue(group, options.get("encoding", "utf-8"))
        if entries := list(_table_entries(group, columns, options) if catalogue is None else catalogue):
            files[display_name(given[paths.index(group[-1])] if group[-1] in paths else group[-1])] = entries
    if not files:
        raise StsError(f"{display_name(name)}: no entries to check")
    return display_name(name), files


def _table_entries(paths: list[Path], columns: Sequence[str] | None, options: "ReadKeywords") -> Iterable[Entry]:
    from ..sources import open_table
    from ..tables.reader import ReadOptions
    from ..tables.table import PAIR

    role = PAIR.choosing(columns)
    table = open_table(paths, role, ReadOptions(**options))
    first, second = table.find(role)
    for batch in table.batches():
        yield from map(Entry, table.texts(batch, first), table.texts(batch, second), batch.numbers)


def _read_baseline(path: PathLike) -> set[tuple[str, str, str]]:
    text = "".join(read_lines(path))
    try:
        entries = json.loads(text)["accepted"]
        return {(entry["source"] + "", entry["target"] + "", entry.get("language", "") + "") for entry in entries}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise StsError(f'{path}: not a baseline: {{"accepted": [{{"source": ..., "target": ...}}]}}') from None


def accept(suspects: Iterable[Suspect], baseline: PathLike) -> None:
    """Add entries to a baseline. It holds their texts, so it outlasts moved lines but not a changed translation."""
    known = _read_baseline(baseline) if Path(baseline).exists() else set()
    entries = sorted(known | {(suspect.source, suspect.target, suspect.language) for suspect in suspects})
    accepted = [{"source": a, "target": b} | ({"language": code} if code else {}) for a, b, code in entries]
    with atomic(baseline) as path:
        path.write_text(json.dumps({"accepted": accepted}, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
