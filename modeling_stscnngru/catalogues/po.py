"""gettext catalogues."""

import gettext
import re
from collections.abc import Iterator
from pathlib import Path

import polib

from ..errors import StsError, first_line
from .entry import Entry
from .languages import counts_by_form, language_of


def read(path: Path, encoding: str) -> Iterator[Entry]:
    """One entry for each message or plural form. The header's charset holds unless another encoding is named."""
    try:
        catalogue = polib.pofile(str(path), encoding=None if encoding == "utf-8" else encoding)
    except UnicodeError:
        raise StsError(
            f"{path}: not in the charset that its header states; name the right one with --encoding"
        ) from None
    except LookupError:
        raise StsError(f"unknown encoding {encoding!r}") from None
    except OSError as error:
        line = re.search(r"\(line (\d+)\)(.*)", str(error))
        cause = f", line {line[1]}: not valid gettext{line[2]}" if line else f": {error.strerror or first_line(error)}"
        raise StsError(f"{path}{cause}") from None
    language = catalogue.metadata.get("Language", "").strip() or language_of(path)
    rule = catalogue.metadata.get("Plural-Forms", "")
    counts = _counts(rule)
    stated = re.search(r"nplurals\s*=\s*(\d{1,2})\b", rule)
    seen = set()
    for message in catalogue:
        if message.obsolete or not message.msgid:
            continue
        context = message.msgctxt or ""
        entry = Entry(message.msgid, message.msgstr, message.linenum or 1, context, language, message.fuzzy)
        syntaxes = tuple(flag.removesuffix("-format") for flag in message.flags if flag.endswith("-format"))
        twice = (("syntax", "is defined twice"),) * ((message.msgctxt, message.msgid) in seen)
        seen.add((message.msgctxt, message.msgid))
        entry = entry._replace(context=context, syntaxes=syntaxes, faults=twice)
        if not message.msgid_plural:
            yield _with_line_breaks(entry)
            continue
        forms = message.msgstr_plural
        needed = range(int(stated[1]) if stated else 2)
        for form in sorted({*forms, *needed}) if any(forms.values()) else forms:
            # Russian's first form also serves 21, and Japanese has no other, so those translate the plural.
            only = counts[form][-1] if 0 < len(counts.get(form, ())) <= 2 and len(needed) > 1 else None
            one = entry._replace(
                source=message.msgid if only == 1 else message.msgid_plural,
                target=forms.get(form, ""),
                key=f"{context}[{form}]",
                context=f"{context}[{form}]",
                only_count=only,
                plural=message.msgid_plural,
            )
            if any(forms.values()) and not one.target:
                one = one._replace(faults=(*twice, ("plural", f"lacks form {form} of {len(needed)}")))
            if one.target or form in needed:  # gettext never shows a form past nplurals
                yield _with_line_breaks(one)


def _with_line_breaks(entry: Entry) -> Entry:
    """msgfmt refuses a translation that starts or ends with one where the source does not, or the reverse."""
    for side, has in (("start", str.startswith), ("end", str.endswith)):
        if entry.target and has(entry.source, "\n") != has(entry.target, "\n"):
            return entry._replace(faults=(*entry.faults, ("syntax", f"only one side has a line break at its {side}")))
    return entry


def _counts(header: str) -> dict[int, list[int]]:
    try:
        return counts_by_form(gettext.c2py(header.partition("plural=")[2].partition(";")[0]))
    except (ValueError, ArithmeticError):  # no rule, or a template's "EXPRESSION": gettext then counts as English does
        return _counts("plural=n != 1")
