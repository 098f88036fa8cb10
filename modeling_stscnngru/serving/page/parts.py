"""What the tabs share: users' text as HTML, and the command's messages on the page."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ...errors import StsError, first_line
from ...execution.messages import collecting
from ...names import LANGUAGE_NAMES
from ...scoring.scorer import Scorer

_CELL_CHARS = 200
_CONTROLS = {
    "--encoding": "Encoding",
    "--delimiter": "Cells split by",
    "--sheet": "Sheet",
    "--header-row": "Header",
    "--no-header": "Header",
}


def panel(name: str, js_on_load: str | None = None, **options: Any) -> gr.HTML:
    """Gradio's default styles would recolour every element inside."""
    return gr.HTML(elem_id=name, elem_classes="plain", apply_default_css=False, js_on_load=js_on_load, **options)


def shortened(text: str, limit: int) -> str:
    return escape(text[:limit]) + "…" * (len(text) > limit)


def paragraph(kind: str, text: str) -> str:
    return f"<p class='{kind}'{' role=alert' * (kind == 'problem')}>{escape(text)}</p>"


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], marked: Container[int] = ()) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(
            f"<{tag}{' class=chosen' * (i in marked)}><div dir='auto'>{shortened(str(cell), _CELL_CHARS)}</div></{tag}>"
            for i, cell in enumerate(cells)
        )

    body = "".join(row("td", cells) for cells in rows)
    return (
        f"{paragraph('caption', caption)}<div class='rows' tabindex='0'><table>{row('th', header)}{body}</table></div>"
    )


def languages_read(scorer: Scorer) -> str:
    if scorer.config.preset != "multilingual" and not scorer.translator:
        return "This model reads English."
    *others, last = LANGUAGE_NAMES.values()
    return f"This model reads {', '.join(others)} and {last}."


class Messages:
    """The warnings and the error that the command would print about a job on these files."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._folders = {f"{file.parent}{os.sep}" for file in files}
        self._lines: list[str] = []
        self._shown: set[str] = set()
        self._error = ""

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Bad input ends the block, and is kept to be shown."""
        try:
            with collecting(self._lines):
                yield
        except StsError as error:
            self._error = str(error)
        except OSError as error:
            self._error = first_line(error)

    def mark_as_shown(self) -> None:
        self._shown = set(self._lines)

    def html(self) -> str:
        kinds = [
            ("problem", self._error),
            *(("notice", line) for line in dict.fromkeys(self._lines) if line not in self._shown),
        ]
        return "".join(paragraph(kind, self._for_the_page(text)) for kind, text in kinds if text)

    def _for_the_page(self, message: str) -> str:
        """Without the server's folders, and with the page's controls in place of advice about flags."""
        for folder in self._folders:
            message = message.replace(folder, "")
        cause, *advice = message.split("; ")
        plain = [clause for clause in advice if " --" not in f" {clause}"]
        controls = {_CONTROLS[flag] for flag in re.findall(r"--[a-z-]+", " ".join(advice)) if flag in _CONTROLS}
        return "; ".join([cause, *plain, *(f"see “{control}” above" for control in sorted(controls))])
