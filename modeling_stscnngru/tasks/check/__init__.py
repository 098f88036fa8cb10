"""The suspect entries of a translation."""

import json
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...catalogues import read_catalogue
from ...catalogues.entry import Entry
from ...errors import StsError
from ...scoring.inputs import as_list, flatten
from ...scoring.results import check_threshold
from ...scoring.scorer import Scorer
from ...storage import PathLike, atomic
from ...tables.text import display_name, read_lines
from .markup import parse
from .meaning import compare
from .rules import rule_faults

log = logging.getLogger(__name__)

REASONS = ("placeholder", "tag", "number", "meaning", "negation", "incomplete", "untranslated", "empty")
"""Worst first: what breaks a program or states a wrong fact, what may mislead, and what is only missing."""
MAX_ENTRY_CHARS = 100_000


@dataclass(frozen=True)
class Suspect:
    source: str
    target: str
    reason: str
    """The worst of the entry's faults, from `REASONS`."""
    detail: str
    """All of them, in words."""
    score: float
    """Without placeholders and tags; 0 if nothing is left to compare."""
    file: str
    line: int | None
    key: str
    fuzzy: bool

    @property
    def place(self) -> str:
        return " ".join(filter(None, [str(self.line or ""), self.key]))


@dataclass(frozen=True)
class Report:
    file: str
    entries: int
    suspects: list[Suspect]
    """Worst first."""
    accepted: int
    """Suspects left out because the baseline holds them."""
    unreadable: int
    """Entries in a script that the model lacks, whose meaning was not compared."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def describe(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in Counter(s.reason for s in self.suspects).items())
        parts = [
            f"{len(self.suspects):,} of {self.entries:,} entries are suspect" + (f" ({reasons})" if reasons else "")
        ]
        parts += [f"{self.accepted:,} more are in the baseline"] if self.accepted else []
        parts += [f"the model could not read {self.unreadable:,}"] if self.unreadable else []
        return "; ".join(parts)


def check(
    source: PathLike | Sequence[PathLike] | Iterable[Sequence[str]],
    *,
    scorer: Scorer | None = None,
    baseline: PathLike | None = None,
    ignore: Iterable[str] = (),
    min_score: float | None = None,
    columns: Sequence[str] | None = None,
    **options: Any,
) -> Report:
    """Check a file, a source file and its translation, or pairs of texts. `options` are those of `score_file`."""
    check_threshold(min_score)
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := ignored - set(REASONS):
        raise StsError(f"cannot ignore {min(unknown)!r}; the reasons are {', '.join(REASONS)}")
    accepted = _read_baseline(baseline) if baseline else set()
    file, entries = _read(source, columns, options)
    return check_entries(entries, scorer or Scorer.from_pretrained(), file, accepted, ignored, min_score)


def check_entries(
    entries: Sequence[Entry],
    scorer: Scorer,
    file: str = "",
    accepted: Container[tuple[str, str]] = (),
    ignored: Container[str] = (),
    min_score: float | None = None,
) -> Report:
    by_language = defaultdict(list)
    for entry in entries:
        if max(len(entry.source), len(entry.target)) > MAX_ENTRY_CHARS:
            place = f"line {entry.line}" if entry.line else f"key {entry.key!r}"
            raise StsError(f"{file or 'pairs'}, {place}: over the limit of {MAX_ENTRY_CHARS:,} characters")
        by_language[entry.language.lower()].append(entry)
    found, unreadable = [], 0
    for group in by_language.values():
        pairs = [(parse(entry.source), parse(entry.target)) for entry in group]
        meanings = compare(scorer, pairs, min_score)
        unreadable += meanings.unreadable
        for entry, by_rule, by_model, score in zip(
            group, rule_faults(group, pairs), meanings.faults, meanings.scores.tolist(), strict=True
        ):
            faults = by_rule if by_rule.keys() & {"empty", "untranslated"} else by_rule | by_model
            if reasons := [reason for reason in REASONS if reason in faults and reason not in ignored]:
                detail = "; ".join(faults[reason] for reason in reasons)
                place_of = (file, entry.line, entry.key, entry.fuzzy)
                found.append(Suspect(entry.source, entry.target, reasons[0], detail, round(score, 3), *place_of))
    suspects = [suspect for suspect in found if (suspect.source, suspect.target) not in accepted]
    suspects.sort(key=lambda suspect: (REASONS.index(suspect.reason), suspect.score))
    if sum(suspect.reason == "meaning" for suspect in suspects) > max(10, len(entries) / 5):
        log.warning("many entries differ in meaning: the rows are shifted, or the model does not know this language")
    return Report(file, len(entries), suspects, len(found) - len(suspects), unreadable)


def _read(source: Any, columns: Sequence[str] | None, options: dict[str, Any]) -> tuple[str, list[Entry]]:
    """The name of the file that holds the translations, and the entries."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not (isinstance(given, list | tuple) and given and all(isinstance(item, str | os.PathLike) for item in given)):
        texts = flatten(as_list(given, "pairs"), 0)
        return "", [Entry(*pair, line=n) for n, pair in enumerate(zip(texts[::2], texts[1::2], strict=True), 1)]
    paths, name = [Path(path) for path in given], display_name(given[-1])
    catalogue = None if columns else read_catalogue(paths, options.get("encoding", "utf-8"))
    entries = list(_table_entries(paths, columns, options) if catalogue is None else catalogue)
    if not entries:
        raise StsError(f"{name}: no entries to check")
    return name, entries


def _table_entries(paths: list[Path], columns: Sequence[str] | None, options: dict[str, Any]) -> Iterable[Entry]:
    from ...tables.reader import ReadOptions, open_table
    from ...tables.table import PAIR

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
