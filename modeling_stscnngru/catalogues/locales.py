"""Two locale files, one for each language, paired by key."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ..errors import StsError
from . import android, apple, trees
from .entry import Entry
from .keyed import Strings, paired
from .languages import language_of, locale

log = logging.getLogger(__name__)
_READERS = {
    ".json": trees.json_strings,
    ".arb": trees.json_strings,
    ".yml": trees.yaml_strings,
    ".yaml": trees.yaml_strings,
    ".xml": android.strings,
    ".strings": apple.strings,
    ".stringsdict": apple.plurals,
}


def read(source_path: Path, target_path: Path, encoding: str) -> Iterator[Entry]:
    sources, targets = (_READERS[path.suffix.lower()](path, encoding) for path in (source_path, target_path))
    source_language, language = language_of(source_path), language_of(target_path)
    if not sources.keys() & targets.keys():
        source_language, sources = _below_language(sources, source_language)
        language, targets = _below_language(targets, language)
    syntaxes = {".json": ("json",), ".arb": ("icu",)}.get(target_path.suffix.lower(), ())
    blank = Entry("", "", language=language, source_language=source_language, syntaxes=syntaxes)
    entries = list(paired(sources, targets, blank))
    keys = {entry.key for entry in entries}
    unpaired = [key for key in targets if key not in keys]
    if sources and targets and len(unpaired) == len(targets):
        raise StsError(f"{source_path} and {target_path} have no key in common")
    if unpaired:
        log.warning(
            "%s: passed over %d keys that %s lacks, first %r", target_path, len(unpaired), source_path, unpaired[0]
        )
    yield from entries


def _below_language(strings: Strings, language: str) -> tuple[str, Strings]:
    """Rails and some other tools wrap the whole file in one key that names the language."""
    roots = {key.partition(".")[0] for key in strings}
    if len(roots) != 1 or not all("." in key for key in strings):
        return language, strings
    root = roots.pop()
    return root if locale(root) else language, {key.partition(".")[2]: value for key, value in strings.items()}
