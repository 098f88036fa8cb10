"""Language codes as files spell them, and what CLDR knows of each language."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from babel import Locale

Form = TypeVar("Form")
FORMS = ("zero", "one", "two", "few", "many", "other")
_CODE = r"[a-z]{2,3}(?:[-_+](?:[A-Z][a-z]{3}|han[st]|latn|cyrl))?(?:[-_+](?:r?[A-Z]{2}|[a-z]{2}|\d{3}))?(?:@[a-z]+)?"
_FOLDER = re.compile(rf"values(?:-(?:b\+)?({_CODE}))?|(Base|{_CODE})\.lproj|({_CODE})")
_FILE = re.compile(rf"(?:^|(?<=[._-]))(?=({_CODE})\.\w+$)")


def base(language: str) -> str:
    """`pt` of `pt-BR`."""
    return re.split(r"[-_+@.]", language.lower())[0]


def standard(language: str) -> str:
    """One spelling of `pt_BR`, `pt-rBR` and `pt-br`."""
    first, *rest = re.split(r"[-_+]", re.sub(r"(?<=-)r(?=[A-Z]{2}$)", "", language.strip()))
    return "-".join([first.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


@lru_cache(maxsize=1024)
def locale(language: str) -> "Locale | None":
    if not language:
        return None
    from babel import Locale, UnknownLocaleError

    for code in (standard(language.partition("@")[0]), base(language)):
        try:
            return Locale.parse(code, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


def named_in(path: Path) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each language that a path may name, the nearest first, with the rest of the path, which its translations share.

    The language is "" for Android's `values` and Apple's `Base.lproj`, which hold the source.
    """
    *folders, name = path.parts
    for found in _FILE.finditer(name):
        if locale(found[1]):
            yield standard(found[1]), (*folders, f"{name[: found.start()]}*{name[found.end(1) :]}")
    for at in range(len(folders) - 1, max(len(folders) - 4, -1), -1):
        if folder := _FOLDER.fullmatch(folders[at]):
            code = (folder[1] or folder[2] or folder[3] or "").replace("Base", "")
            if not code or locale(code):
                yield standard(code), (*folders[:at], "*", *folders[at + 1 :], name)


def language_of(path: Path) -> str:
    """Two letters are trusted before three, which may be a word: `de/bas.json` is German."""
    return min((code for code, _ in named_in(path)), key=lambda code: len(base(code)), default="")


def counts_by_form(form_of: Callable[[int], Form]) -> dict[Form, list[int]]:
    """The counts under 200 that each plural form serves. So French needs no form for millions."""
    counts = defaultdict(list)
    for count in range(200):
        counts[form_of(count)].append(count)
    return dict(counts)


@lru_cache(maxsize=1024)
def plural_counts(language: str, ordinal: bool = False) -> dict[str, list[int]]:
    known = locale(language)
    return counts_by_form(known.ordinal_form if ordinal else known.plural_form) if known else {}


def missing_forms(language: str, given: Collection[str], ordinal: bool = False) -> list[str]:
    """Those that the language needs. ICU's `=1` stands in for a form that serves nothing else."""
    counts = plural_counts(language, ordinal)
    return [
        form
        for form in FORMS
        if form in counts and form not in given and not all(f"={count}" in given for count in counts[form])
    ]
