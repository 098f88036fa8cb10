"""Labelled pairs from the Hugging Face Hub."""

from ..errors import StsError
from ..names import HUB_SETS, HubSet
from .pairs import Row, parse_score


def hub_rows(name: str, split: str) -> list[Row]:
    """The labelled pairs of a split, on the 0-5 scale."""
    from ..tables.hub import load_split

    known = HUB_SETS.get(name.partition(":")[0], HubSet())
    columns = load_split(name, split).to_dict()
    needed = ["sentence1", "sentence2", known.label]
    if missing := [column for column in needed if column not in columns]:
        raise StsError(f"{name}: no column {', '.join(missing)} among {', '.join(columns)}")
    return [
        (a or "", b or "", parse_score(label, f"{name}, {split} row {number}", 0, known.top))
        for number, (a, b, label) in enumerate(zip(*(columns[column] for column in needed), strict=True), 1)
    ]
