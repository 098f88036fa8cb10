"""WordNet 3, from its own data files in the folder that its `WNSEARCHDIR` names."""

import os
from collections.abc import Iterator
from pathlib import Path

from ....errors import StsError


def _parts_of_speech() -> Iterator[dict[str, list[str]]]:
    """For each, the fields of its synsets by their offset. Words start at the fifth field, and are every other."""
    folder = Path(os.environ.get("WNSEARCHDIR") or "/usr/share/wordnet")
    for part in ("noun", "verb", "adj", "adv"):
        if not (path := folder / f"data.{part}").is_file():
            raise StsError(f"{path}: no such file; install WordNet 3 (Debian: wordnet-base), or set WNSEARCHDIR")
        lines = path.read_text(encoding="latin-1").splitlines()
        yield {fields[0]: fields for line in lines if line[0] != " " for fields in [line.partition("|")[0].split()]}


def _word(fields: list[str], place: int) -> str:
    return fields[2 + 2 * place].partition("(")[0]


def antonyms() -> Iterator[tuple[str, str]]:
    for synsets in _parts_of_speech():
        for fields in synsets.values():
            for at in (i for i, field in enumerate(fields) if field == "!"):
                # The pointer ends with the two words' places in their synsets.
                own, other = int(fields[at + 3][:2], 16), int(fields[at + 3][2:], 16)
                yield _word(fields, own), _word(synsets[fields[at + 1]], other)


def synonyms() -> Iterator[list[str]]:
    """The words of each synset."""
    for synsets in _parts_of_speech():
        for fields in synsets.values():
            yield [_word(fields, place) for place in range(1, int(fields[3], 16) + 1)]
