"""Writing a translation memory, as TMX 1.4."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from .. import __version__
from ..storage import PathLike, atomic

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_tmx(output: PathLike, languages: Sequence[str], units: Iterable[tuple[str, str, dict[str, str]]]) -> None:
    """Each unit is a source, its translation and their properties. What XML cannot hold becomes a space."""
    codes = [escape(language) for language in languages]
    with atomic(output) as path, open(path, "w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
            f'<header creationtool="stscnngru" creationtoolversion="{__version__}" segtype="sentence" '
            f'o-tmf="stscnngru" adminlang="en" srclang="{codes[0]}" datatype="plaintext"/>\n<body>\n'
        )
        for *texts, properties in units:
            lines = [f'  <prop type="x-{name}">{escape(value)}</prop>\n' for name, value in properties.items()]
            for code, text in zip(codes, texts, strict=True):
                lines.append(f'  <tuv xml:lang="{code}"><seg>{escape(_NOT_XML.sub(" ", text), False)}</seg></tuv>\n')
            file.write(f"<tu>\n{''.join(lines)}</tu>\n")
        file.write("</body>\n</tmx>\n")
