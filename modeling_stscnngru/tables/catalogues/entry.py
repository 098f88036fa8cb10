"""What every translators' format is read into."""

from typing import NamedTuple


class Entry(NamedTuple):
    source: str
    target: str
    line: int | None = None
    key: str = ""
    """What the format calls the entry: a context, an id, a path of keys or a time."""
    language: str = ""
    """Of the target, where the file states it."""
    fuzzy: bool = False
    """Marked in the file as needing review."""
    fixed_count: bool = False
    """A plural form for zero, one or two things, in which the count may be a word on one side only."""
