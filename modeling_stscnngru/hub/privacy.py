"""The names of a user's own files, which a model may have recorded, stay off the Hub."""

import re
from collections.abc import Collection
from typing import Any

from ..folders.edits import metadata, split, with_metadata
from ..model.settings import ModelSettings
from ..names import PRIVATE_SOURCE, TEACHER

_HIDDEN_ID = "private-source"
_PUBLIC_SET = re.compile(r"stsb|semeval2017|[\w-]+/[\w.-]+(:.+)?", re.ASCII)
_ADAPTED = re.compile(r"(?s)fine-tuning pairs from (.+)|texts from (.+), with (?:categories|labels by (.+))")
_LEAD_IN = r"(?:^|\| |pairs (?:from|of) |texts from |labels by |file )"
"""What a configuration or a card has before a name."""


def private_names(settings: ModelSettings | None) -> set[str]:
    """Those of training files, a vector file and a teacher of the user's choice."""
    if settings is None:
        return set()
    names = {settings.vectors.removeprefix("file ")} if settings.vectors.startswith("file ") else set()
    sets = [settings.results["dev"]["name"]] if "dev" in settings.results else []
    for position, each in enumerate(settings.trained_on):
        if adapted := _ADAPTED.fullmatch(each["name"]):
            names.update(filter(None, adapted.groups()))
        elif position == 0 and settings.preset != "multilingual":  # `train` records its data by the name alone
            sets.append(each["name"])
    return (names | {name for name in sets if not _PUBLIC_SET.fullmatch(name)}) - {"", PRIVATE_SOURCE, TEACHER}


def private_record(settings: ModelSettings, names: Collection[str]) -> dict[str, Any]:
    """The entries of a configuration that say where the weights came from, without the names."""
    return {key: _hidden(getattr(settings, key), names) for key in ("vectors", "trained_on", "results")}


def private_card(card: str, names: Collection[str]) -> str:
    """Without the names, even in lines that were edited."""
    front, body = split(card)
    values = {key: hidden for key, value in metadata(card).items() if (hidden := _hidden(value, names)) != value}
    return with_metadata(front + _hidden(body, names), values)


def _hidden(value: Any, names: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_hidden(each, names) for each in value]
    if isinstance(value, dict):
        is_private_set = "type" in value and str(value.get("name")) in names  # its id is made from its name
        hidden = {key: _hidden(each, names) for key, each in value.items()}
        return hidden | {"type": _HIDDEN_ID} if is_private_set else hidden
    if isinstance(value, str):
        for name in sorted(names, key=len, reverse=True):
            spelt = re.escape(name).replace(r"\|", r"\\?\|")  # a table escapes the bar
            # A name with no ending, such as "train", may also be a plain word of the card.
            pattern = rf"()(?<!\w){spelt}(?!\w)" if "." in name else rf"({_LEAD_IN}){spelt}(?=$|[,.]| +\|)"
            value = re.sub(pattern, rf"\g<1>{PRIVATE_SOURCE}", value)
    return value
