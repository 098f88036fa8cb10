"""What the tabs share: users' text as HTML, and the command's messages on the page."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ...errors import StsError, first_line
from ...execution.messages import collecting
from ...languages import FIRST_LANGUAGES, LANGUAGE_NAMES, read_by
from ...scoring.scorer import Scorer

_CELL_CHARS = 200
_LABEL_CHARS = 40
VERBATIM = "Add no apostrophes"
_CONTROLS = {
    "--encoding": "Encoding",
    "--delimiter": "Cells split by",
    "--sheet": "Sheet",
    "--header-row": "Header",
    "--no-header": "Header",
    "--verbatim": VERBATIM,
    "--languages": "Source language",
}


def panel(name: str, js_on_load: str | None = None, **options: Any) -> gr.HTML:
    """Gradio's default styles would recolour every element inside."""
    return gr.HTML(elem_id=name, elem_classes="plain", apply_default_css=False, js_on_load=js_on_load, **options)


def shortened(text: str, limit: int) -> str:
    return escape(text[:limit]) + "…" * (len(text) > limit)


def paragraph(kind: str, text: str) -> str:
    return f"<p class='{kind}'{' role=alert' * (kind == 'problem')}>{escape(text)}</p>"


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], texts: Container[int] = ()) -> str:
    """The columns at `texts` are marked. A narrow screen stacks them, and gives each cell its column's name."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(
            f"<{tag}{' class=chosen' * (i in texts)} data-column='{shortened(name, _LABEL_CHARS)}'>"
            f"<div dir='auto'>{shortened(str(cell), _CELL_CHARS)}</div></{tag}>"
            for i, (name, cell) in enumerate(zip(header, cells, strict=True))
        )

    body = "".join(row("td", cells) for cells in rows)
    return (
        f"{paragraph('caption', caption)}<div class='rows' tabindex='0'>"
        f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table></div>"
    )


def verbatim_box() -> gr.Checkbox:
    return gr.Checkbox(
        label=VERBATIM, info="In a CSV, a cell such as @ann or =A1 gets one, so that no spreadsheet runs it."
    )


def languages_read(scorer: Scorer) -> str:
    """HTML: a list that opens."""
    if scorer.config.preset != "multilingual" and not scorer.translator:
        return paragraph("caption", "This model reads English.")
    codes = FIRST_LANGUAGES if scorer.translator else read_by(scorer.config)
    names = sorted(LANGUAGE_NAMES.get(code, code) for code in codes)
    items = "".join(f"<li>{escape(name)}</li>" for name in names)
    summary = f"This model reads {len(names)} languages"
    return f"<details class='languages'><summary>{summary}</summary><ul>{items}</ul></details>"


def with_names(message: str, files: Mapping[Path, str]) -> str:
    """Each file by its name on the page, and not by its path on the server."""
    for path in sorted(files, key=lambda path: -len(path.name)):
        message = message.replace(str(path), files[path])
    return message


class Messages:
    """The warnings and the error that the command would print about a job on these files."""

    def __init__(self, files: Mapping[Path, str], scratch: Path | None = None) -> None:
        """`files` has the name of each on the page. The job writes in `scratch`, which goes when the job ends."""
        self._files = files
        self._scratch = f"{scratch}{os.sep}" if scratch else None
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
            *(("notice", line) for line in dict.fromkeys(self._lines) if self._is_news(line)),
        ]
        return "".join(paragraph(kind, self._for_the_page(text)) for kind, text in kinds if text)

    def _is_news(self, line: str) -> bool:
        """A stopped job tells of the work that it left in a hidden folder, but here that folder is gone."""
        return line not in self._shown and not (self._scratch and f"{self._scratch}." in line)

    def _for_the_page(self, message: str) -> str:
        """Without the server's folders, and with the page's controls in place of advice about flags."""
        cause, *advice = with_names(message, self._files).replace(self._scratch or "", "").split("; ")
        plain = [clause for clause in advice if " --" not in f" {clause}"]
        controls = {_CONTROLS[flag] for flag in re.findall(r"--[a-z-]+", " ".join(advice)) if flag in _CONTROLS}
        return "; ".join([cause, *plain, *(f"see “{control}” above" for control in sorted(controls))])
