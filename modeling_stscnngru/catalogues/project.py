"""Finding the translations in a project's folders, and the source of each."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import StsError
from . import PAIRED, format_of
from .languages import base, language_of, named_in, standard

log = logging.getLogger(__name__)
_NOT_OURS = ("node_modules", "site-packages", "Pods", "vendor", "build", "dist")


def find(paths: Sequence[Path], source_language: str, *, warn: bool = True) -> list[list[Path]]:
    """Each file that holds both languages, and each translation after its source."""
    files = list(dict.fromkeys(file for path in paths for file in (_walk(path) if path.is_dir() else [path])))
    for file in files:
        if not file.exists():
            raise StsError(f"{file}: no such file")
    found = [[file] for file in files if format_of(file) not in PAIRED]
    families: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
    for file in files:
        if format_of(file) in PAIRED:
            for language, rest in named_in(Path(os.path.abspath(file))):
                families[rest][language] = file
    for family in families.values():
        near = [code for code in family if base(code) == base(source_language)]
        if sources := [code for code in (standard(source_language), "", *near) if code in family]:
            found += [[family[sources[0]], file] for code, file in family.items() if code not in ("", sources[0])]
    used = {file for group in found for file in group}
    for file in files:
        if file in used:
            continue
        if file in paths:
            raise StsError(f"{file}: cannot pair it by the language in its path; give it and its partner alone")
        if warn and len(language := base(language_of(file))) == 2 and language != base(source_language):
            log.warning("%s: not checked, as it has no source in %r; see --source-language", file, source_language)
    return found


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise StsError(f"{error.filename}: {error.strerror}")

    for folder, below, names in os.walk(root, onerror=refuse):
        below[:] = sorted(name for name in below if not name.startswith(".") and name not in _NOT_OURS)
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith(".") and format_of(Path(name)))
