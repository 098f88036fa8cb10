"""Saving a plot where a user asks."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import StsError
from ..storage import PathLike, atomic
from ..tables.writer import check_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_plot(path: PathLike | None, inputs: list[PathLike]) -> None:
    """Before the work."""
    if path:
        check_output(path, inputs)
        if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise StsError(f"{path}: a plot's name must end in .png, .svg or .pdf")


def save_plot(figure: "Figure", path: PathLike) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, format=Path(path).suffix[1:].lower())
