"""What every format of document is read as."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LINE_BREAK = "\u2028"
"""One that the author put in."""
_LETTER = re.compile(r"[^\W\d_]")


class Paragraph(NamedTuple):
    """Also a list item or a table's cell."""

    text: str
    heading: bool = False


def paragraphs_of(text: str, heading: bool = False) -> Iterator[Paragraph]:
    """Parted at each `LINE_BREAK`, unless the sentence plainly goes on, or this is a heading."""
    groups: list[list[str]] = []
    for words in filter(None, map(str.split, text.split(LINE_BREAK))):
        if groups and (heading or words[0][0].islower() or groups[-1][-1].endswith(",")):
            groups[-1] += words
        else:
            groups.append(words)
    return (Paragraph(" ".join(words), heading) for words in groups)


def has_words(text: str) -> bool:
    return bool(_LETTER.search(text))
