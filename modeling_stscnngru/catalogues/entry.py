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
    only_count: int | None = None
    """0, 1 or 2, for a plural form that serves only that count (or 0 and 1, as in French) and need not show it."""
