"""What every translators' format is read into."""

from typing import NamedTuple


class Entry(NamedTuple):
    source: str
    target: str
    line: int | None = None
    key: str = ""
    """What the format calls the entry: a context, an id, a path of keys or a time."""
    language: str = ""
    """Of the target, where the file or its path states it."""
    fuzzy: bool = False
    """Marked in the file as needing review."""
    only_count: int | None = None
    """0, 1 or 2, for a plural form that serves only that count (or 0 and 1, as in French) and need not show it."""
    plural: str | None = None
    """For a plural form, the source's general form. The program supplies its placeholders to every form."""
    context: str = ""
    """What sets it apart from other entries with the same source."""
    syntaxes: tuple[str, ...] = ()
    """Of its placeholders, where the file states them: gettext's flags, less "-format"."""
    source_language: str = ""
    faults: tuple[tuple[str, str], ...] = ()
    """What the format's own rules forbid, each as a reason and a detail."""
