"""gettext catalogues."""

import gettext
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polib

from ..errors import StsError, first_line
from .entry import Entry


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
    language = catalogue.metadata.get("Language", "")
    counts = _counts(catalogue.metadata.get("Plural-Forms", ""))
    for message in catalogue:
        if message.obsolete or not message.msgid:
            continue
        entry = Entry(
            message.msgid, message.msgstr, message.linenum or 1, message.msgctxt or "", language, message.fuzzy
        )
        if not message.msgid_plural:
            yield entry
        for form, target in sorted(message.msgstr_plural.items()):
            # Russian's first form also serves 21, and Japanese has no other, so those translate the plural.
            only = counts[form][-1] if 0 < len(counts[form]) <= 2 else None
            source = message.msgid if only == 1 else message.msgid_plural
            yield entry._replace(source=source, target=target, key=f"{entry.key}[{form}]", only_count=only)


def _counts(header: str) -> dict[int, list[int]]:
    """The counts up to 200 that each plural form serves."""
    counts = defaultdict(list)
    try:
        form_of = gettext.c2py(header.partition("plural=")[2].partition(";")[0])
        for count in range(200):
            counts[form_of(count)].append(count)
    except (ValueError, ArithmeticError):  # no rule, or a template's "EXPRESSION": gettext then counts as English does
        return _counts("plural=n != 1")
    return counts
