"""Pairing the strings of two languages by key, with the plural forms that the translation's language needs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .entry import Entry
from .languages import FORMS, missing_forms, plural_counts

_PLURAL = re.compile(rf"(.*[_.]|)({'|'.join(FORMS)})", re.DOTALL)


class String(NamedTuple):
    text: str
    line: int | None = None
    fuzzy: bool = False
    faults: tuple[tuple[str, str], ...] = ()


Strings = dict[str, String]
"""By key. That of a plural form ends in its name, as in `files.one` or `files_one`."""


def paired(sources: Strings, targets: Strings, blank: Entry) -> Iterator[Entry]:
    """`blank` holds what the entries share. Keys that the source lacks are left out."""

    def entry(key: str, source: String) -> Entry:
        return blank._replace(source=source.text, key=key, **_fields(targets.get(key, String(""))))

    # "other" alone is more often a choice in a menu than a plural.
    stems = {form[1] for key in sources | targets if (form := _PLURAL.fullmatch(key)) and form[2] != "other"}
    stems = {stem for stem in stems if stem + "other" in sources}
    for key in sources | targets:
        form = _PLURAL.fullmatch(key)
        if not form or form[1] not in stems:
            if key in sources:
                yield entry(key, sources[key])
            continue
        stem, name = form.groups()
        general = sources[stem + "other"]
        given = [each for each in FORMS if stem + each in targets]
        if key in targets or (name == "other" and not given):
            # Russian's "one" also serves 21, so it translates the plural.
            counts = plural_counts(blank.language, stem.endswith("_ordinal_")).get(name, ())
            only = {"zero": 0, "one": 1, "two": 2}.get(name) if len(counts) <= 2 else None
            source = general if only is None else sources.get(key, general)
            yield entry(key, source)._replace(only_count=only, plural=general.text, context=name)
        if name == "other" and given:
            needed = {"other", *missing_forms(blank.language, given, stem.endswith("_ordinal_"))}
            for each in (each for each in FORMS if each in needed and each not in given):
                faults = (("plural", f"lacks the form {each!r}"),)
                yield entry(stem + each, general)._replace(line=targets[stem + given[0]].line, faults=faults)


def _fields(target: String) -> dict:
    return {"target": target.text, "line": target.line, "fuzzy": target.fuzzy, "faults": target.faults}
