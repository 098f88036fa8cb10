"""Translators' files: gettext, XLIFF, TMX, locale files and subtitles. Each format's library is loaded on use."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from ..errors import StsError
from .entry import Entry

BILINGUAL = {
    "po": (".po",),
    "xml": tuple(end + packed for end in (".xlf", ".xliff", ".sdlxliff", ".tmx") for packed in ("", ".gz")),
    "apple": (".xcstrings",),
}
PAIRED = {
    "locales": (".json", ".arb", ".yml", ".yaml", ".xml", ".strings", ".stringsdict"),
    "subtitles": (".srt", ".vtt", ".ass", ".ssa"),
}


def format_of(path: Path) -> str | None:
    return next((name for name, ends in (BILINGUAL | PAIRED).items() if path.name.lower().endswith(ends)), None)


def read_catalogue(paths: Sequence[Path], encoding: str = "utf-8") -> Iterable[Entry] | None:
    """The entries of one bilingual file, or of a source file and its translation. None for other formats."""
    formats = [format_of(path) for path in paths]
    module = next(filter(None, formats), None)
    if not module or (len(paths) == 1 and paths[0].suffix.lower() == ".json"):  # alone, that is a table
        return None
    first = paths[formats.index(module)]
    if module in BILINGUAL and len(paths) != 1:
        raise StsError(f"{first} holds both languages, so give it alone")
    if module in PAIRED and formats != [module, module]:
        raise StsError(f"{first}: give two files of this kind, the source and its translation")
    for path in paths:
        if not path.is_file():
            raise StsError(f"{path}: no such file")
    return import_module(f".{module}", __name__).read(*paths, encoding)
