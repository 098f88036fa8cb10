"""Questions and verdicts. They are about two texts, wherever their rows may move."""

import logging
import re
import unicodedata
from collections.abc import Container, Iterable
from typing import NamedTuple

from ...storage import digest

log = logging.getLogger(__name__)
_CELL_CHARS = 10_000
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\u2063\ud800-\udfff\ufffe\uffff]")
_GUARD = re.compile(r"^'\s*(?=[=+\-@＝＋－＠])")
"""The apostrophe that keeps a CSV's cell from being run."""
_WORD = re.compile(r"([\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+)")
_STOPS = ".,;:!?¿¡\"'“”„()。，、？！؟"
Key = tuple[str, str]
Pieces = list[tuple[str, bool]]
"""A text in parts, each with whether it is marked."""


def key_of(text: str) -> str:
    """What stays of a text in a spreadsheet's cell. The end of a long one is replaced by a hash."""
    plain = " ".join(unicodedata.normalize("NFC", _UNSEEN.sub(" ", text)).split())
    plain = _GUARD.sub("", plain) if plain.startswith("'") else plain
    return plain if len(plain) <= _CELL_CHARS else f"{plain[: _CELL_CHARS - 30].rstrip()} … [{digest(plain)}]"


def in_cell(text: str) -> str:
    """With its line breaks, and the same key."""
    return key_of(text) if len(text) > _CELL_CHARS else _UNSEEN.sub(" ", text).replace(" \n", "\n").strip()


class Question(NamedTuple):
    first: str
    second: str
    confidence: float | None = None
    rows: tuple[int | str, int | str] = ("", "")

    @property
    def key(self) -> Key:
        return key_of(self.first), key_of(self.second)


class Verdict(NamedTuple):
    question: Question
    yes: bool
    place: str
    """Where it was given, for messages."""


class Decisions(dict[Key, Verdict]):
    def __init__(self) -> None:
        super().__init__()
        self.unused: list[Key] = []
        """Those that `among` last found no texts for."""

    def among(
        self, firsts: Iterable[str], seconds: Iterable[str] | None = None
    ) -> list[tuple[list[int], list[int], Verdict]]:
        """Each verdict, after the positions of its first text and of its second. By default both are in `firsts`."""
        wanted = {key for pair in self for key in pair}
        ours = _positions(firsts, wanted)
        theirs = ours if seconds is None else _positions(seconds, wanted)
        self.unused = [(a, b) for a, b in self if a not in ours or b not in theirs]
        return [(ours[a], theirs[b], verdict) for (a, b), verdict in self.items() if a in ours and b in theirs]

    def warn_of_unused(self) -> None:
        if self.unused:
            place = self[self.unused[0]].place
            log.warning("%s: this pair is not in the input; verdicts that were not used: %d", place, len(self.unused))

    def open(self, questions: Iterable[Question]) -> list[Question]:
        """Those with no verdict, each once, the surest first."""
        distinct: dict[Key, Question] = {}
        for question in sorted(questions, key=lambda each: -(each.confidence or 0)):
            distinct.setdefault(question.key, question)
        return [question for key, question in distinct.items() if key not in self]


def _positions(texts: Iterable[str], wanted: Container[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position, key in enumerate(map(key_of, texts)):
        if key in wanted:
            found.setdefault(key, []).append(position)
    return found


def differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    """Each text, with the words marked that the other lacks."""

    def plain(word: str) -> str:
        return (word.strip(_STOPS) or word).casefold()

    def pieces(own: list[str], other: list[str]) -> Pieces:
        known = set(map(plain, other[1::2]))
        return [(part, at % 2 == 1 and plain(part) not in known) for at, part in enumerate(own) if part]

    ours, theirs = _WORD.split(first), _WORD.split(second)
    return pieces(ours, theirs), pieces(theirs, ours)


def worth_marking(pieces: Pieces) -> Pieces:
    """Where most words differ, as in a translation, marks would only hinder."""
    words = [marked for part, marked in pieces if part.strip()]
    return pieces if sum(words) <= 0.7 * len(words) else [("".join(part for part, _ in pieces), False)]
