"""What every parser of placeholders gives."""

from dataclasses import dataclass, field


class Malformed(ValueError):
    """The program could not format this message."""


@dataclass
class Parsed:
    text: str
    """What is left to read."""
    arguments: dict[str, str] = field(default_factory=dict)
    """What each refers to, and how it is written. `%s %d` and `%2$d %1$s` refer to the same."""
    optional: set[str] = field(default_factory=set)
    """The arguments that only some branches of a choice show."""
    plurals: list[tuple[list[str], bool]] = field(default_factory=list)
    """The forms of each choice by count, and whether it is ordinal."""
