"""Keeping a person's edits to a card when the card is written again."""

import json
import logging
import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from ..errors import StsError
from ..model.settings import MODEL_TYPE, ModelSettings
from .card import render_card

log = logging.getLogger(__name__)
CARD = "README.md"
GENERATED = ".generated_card"
"""The card as it was generated. Whatever differs from it is an edit."""
_FRONT = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_LINE = re.compile(r"(?m)^(?:[^\S\n]*\n)*.*\S.*\n")


def read_card(path: Path, name: str | None = None) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else None
    except UnicodeDecodeError:
        raise StsError(f"{name or path}: not UTF-8; save it as UTF-8, so that its edits can be kept") from None


def recorded_settings(folder: Path) -> ModelSettings | None:
    """None unless the folder has a readable configuration of ours."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        return ModelSettings.among(config) if config["model_type"] == MODEL_TYPE else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def with_edits(card: str, folder: Path, record: str = GENERATED, name: str | None = None) -> str:
    """`card`, with the edits that the folder's card has had since it was as the file `record` holds it."""
    edited = read_card(folder / CARD, name)
    if edited is None:
        return card
    base = read_card(folder / record)
    if base is None:  # earlier releases kept no record
        settings = recorded_settings(folder)
        base = render_card(settings) if settings else ""
    merged, clashes = merge(base, edited, card)
    if clashes:
        log.warning(
            "%s: your edits are kept where the new card differs too, so check that they still hold: %s",
            *(name or folder / CARD, ", ".join(repr(clash[:50]) for clash in clashes[:5])),
        )
    return merged


def merge(base: str, edited: str, new: str) -> tuple[str, list[str]]:
    """Both sets of changes to `base`, and the places where they clash. There `edited` wins."""
    if edited == base:
        return new, []
    before, theirs, ours = map(metadata, (base, edited, new))
    changed = [key for key in ours | before if ours.get(key) not in (before.get(key), theirs.get(key))]
    clashes = [key for key in changed if theirs.get(key) != before.get(key)]
    body, places = _merge_lines(*(_LINE.findall(split(card)[1] + "\n") for card in (base, edited, new)))
    merged = with_metadata(split(edited)[0] + body, {key: ours.get(key) for key in changed if key not in clashes})
    return merged, [*clashes, *places]


def split(card: str) -> tuple[str, str]:
    """The block of metadata with its fences, and the rest."""
    end = found.end() if (found := _FRONT.match(card)) else 0
    return card[:end], card[end:]


def metadata(card: str) -> dict[str, Any]:
    try:
        values = yaml.safe_load(found[1]) if (found := _FRONT.match(card)) else None
    except yaml.YAMLError:
        return {}
    return values if isinstance(values, dict) else {}


def with_metadata(card: str, values: Mapping[str, Any]) -> str:
    """None removes a key. The other keys keep their layout and comments."""
    if not values:
        return card
    front = found[1] if (found := _FRONT.match(card)) else ""
    for key, value in values.items():
        text = "" if value is None else yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False)
        old = re.search(rf"""(?m)^["']?{re.escape(key)}["']? *:.*\n(?:(?:#.*\n|\n)*[ \t\]}}-].*\n)*""", front)
        front = front[: old.start()] + text + front[old.end() :] if old else front + text
    return f"---\n{front}---\n{split(card)[1]}"


def _bare(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines]


def _merge_lines(base: list[str], edited: list[str], new: list[str]) -> tuple[str, list[str]]:
    """Each line holds the blank ones before it. The changes from `base` to `new` are made in `edited`."""
    blocks = SequenceMatcher(None, _bare(base), _bare(edited), autojunk=False).get_matching_blocks()
    place = {a + n: b + n for a, b, size in blocks for n in range(size)}  # of the lines that were left alone
    untouched = set(place.values())
    lines = [*edited, ""]
    above = [""] * len(lines)
    clashes = []
    for kind, start, end, first, last in SequenceMatcher(None, _bare(base), _bare(new), autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        low = max((at + 1 for line, at in place.items() if line < start), default=0)
        high = min((at for line, at in place.items() if line >= end), default=len(edited))
        standing = [at for at in range(low, high) if at in untouched]
        written = [at for at in range(low, high) if at not in untouched]
        theirs = {edited[at].strip() for at in written}
        ours = set(_bare(new[first:last]))
        if theirs <= ours:  # the same edit, made on both sides
            for at in written:
                lines[at] = ""
        elif ours and ours <= theirs:
            first = last
        elif len(standing) < end - start:
            clashes.append(edited[written[0]].strip())
        for at in standing:
            lines[at] = ""
        if standing:
            lines[standing[0]] = "".join(new[first:last])
        elif not base:
            lines[-1] = "".join(new[first:last])
        elif (theirs and theirs <= ours) or (start == end and (start == 0 or start - 1 in place or end in place)):
            above[low if start == 0 or start - 1 in place else high] += "".join(new[first:last])
    return "".join(added + line for added, line in zip(above, lines, strict=True)), clashes
