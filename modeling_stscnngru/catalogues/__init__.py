"""Translators' files: gettext, XLIFF, TMX, JSON locales and subtitles. Each format's library is loaded on use."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from ..errors import StsError
from .entry import Entry

_BILINGUAL = {
    "po": (".po",),
    "xml": tuple(end + packed for end in (".xlf", ".xliff", ".sdlxliff", ".tmx") for packed in ("", ".gz")),
}
_PAIRED = {"locales": (".json", ".arb"), "subtitles": (".srt", ".vtt", ".ass", ".ssa")}


def read_catalogue(paths: Sequence[Path], encoding: str = "utf-8") -> Iterable[Entry] | None:
    """The entries of one bilingual file, or of a source file and its translation. None for other formats."""
    names = [path.name.lower() for path in paths]
    for module, endings in (_BILINGUAL | _PAIRED).items():
        known = [name.endswith(endings) for name in names]
        if not any(known) or (len(paths) == 1 and names[0].endswith(".json")):  # alone, that is a table
            continue
        if module in _BILINGUAL and len(paths) != 1:
            raise StsError(f"{paths[known.index(True)]} holds both languages, so give it alone")
        if module in _PAIRED and known != [True, True]:
            raise StsError(f"{paths[known.index(True)]}: give two files of this kind, the source and its translation")
        for path in paths:
            if not path.is_file():
                raise StsError(f"{path}: no such file")
        return import_module(f".{module}", __name__).read(*paths, encoding)
    return None
