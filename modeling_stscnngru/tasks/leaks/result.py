"""What a search for leaks finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...text.passages import Span

KINDS = ("verbatim", "embedded", "numbers", "edited", "reworded", "translated")
"""From the closest match to the loosest."""


class Finding(NamedTuple):
    """Of one of the rows at hand with a target."""

    row: int
    span: Span
    target: int
    target_span: Span
    kind: str
    sure: bool
    score: float | None = None


class Leak(NamedTuple):
    position: int
    against_position: int
    """Of the training row and of the test item, from 0."""
    start: int
    end: int
    """In characters of the row's text."""
    kind: str
    score: float | None
    """From 0 to 5, where the scorer made the match."""
    text: str
    """What stands from `start` to `end`."""
    before: str
    after: str
    """A little of the row on each side of it."""
    against_text: str
    against_start: int
    against_end: int
    """The whole test item, and the part of it that was found."""
    place: str
    against_place: str
    """The file and the row in it, where there is a file."""


@dataclass
class Leaks:
    settings: dict[str, Any] = field(default_factory=dict)
    """What was compared and how, with the model's fingerprint."""
    items: int = 0
    rows: int = 0
    leaks: list[Leak] = field(default_factory=list)
    likely: list[Leak] = field(default_factory=list)
    """Matches for a person to look at. They leave a row clean."""

    @property
    def clean(self) -> np.ndarray:
        """For each training row, whether it holds no leak."""
        clean = np.ones(self.rows, dtype=bool)
        clean[[leak.position for leak in self.leaks]] = False
        return clean

    def to_dict(self) -> dict[str, Any]:
        found = {name: [leak._asdict() for leak in getattr(self, name)] for name in ("leaks", "likely")}
        return found | {"rows": self.rows, "items": self.items, "settings": self.settings}

    def describe(self) -> str:
        rows = {leak.position for leak in self.leaks}
        items = {leak.against_position for leak in self.leaks}
        counts = Counter(leak.kind for leak in self.leaks)
        kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind])
        said = f"{len(rows):,} of {self.rows:,} rows hold {len(items):,} of {self.items:,} test items"
        doubted = len({leak.position for leak in self.likely} - rows)
        return said + f" ({kinds})" * bool(kinds) + f"; {doubted:,} more rows may, and are kept" * bool(doubted)
