"""The suspect entries of a translation."""

import logging
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ...catalogues.entry import Entry
from ...errors import StsError
from ...scoring.scorer import Scorer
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
    found = []
    unreadable = 0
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
