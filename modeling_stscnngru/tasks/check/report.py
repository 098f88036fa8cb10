"""What a check finds."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

REASONS = (
    *("placeholder", "syntax", "plural", "tag", "number", "loop", "language", "opposite", "meaning", "negation"),
    *("incomplete", "glossary", "untranslated", "empty", "inconsistent"),
)
"""Worst first: what breaks a program or states a wrong fact, what may mislead, and what is only missing."""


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
    language: str

    @property
    def place(self) -> str:
        return " ".join(filter(None, [str(self.line or ""), self.key]))


@dataclass(frozen=True)
class Part:
    """One language of one file."""

    language: str
    file: str
    entries: int
    suspects: int


@dataclass(frozen=True)
class Report:
    file: str
    entries: int
    suspects: list[Suspect]
    """By language and file, and worst first in each."""
    accepted: int
    """Suspects and warnings left out because the baseline holds them."""
    unreadable: int
    """Entries in a script that the model lacks, whose meaning was not compared."""
    warnings: list[Suspect]
    """Sources translated in two ways. That depends on other entries, so it fails no build."""
    files: list[Part]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def describe(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in Counter(s.reason for s in self.suspects).items())
        parts = [
            f"{len(self.suspects):,} of {self.entries:,} entries are suspect" + (f" ({reasons})" if reasons else "")
        ]
        parts += [f"{len(self.warnings):,} translate a source in a second way"] if self.warnings else []
        parts += [f"{self.accepted:,} more are in the baseline"] if self.accepted else []
        parts += (
            [f"meaning was not compared in {self.unreadable:,}, whose language the model does not read"]
            if self.unreadable
            else []
        )
        return "; ".join(parts)
