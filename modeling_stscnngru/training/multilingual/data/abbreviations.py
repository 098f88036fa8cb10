"""Short forms and what they stand for."""

from collections import Counter
from pathlib import Path

from .corpus import Corpus
from .words import is_rare


def listed_acronyms() -> list[tuple[str, str]]:
    lines = Path(__file__).with_name("acronyms.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry.strip().partition(" ") for line in lines if not line.startswith("#") for entry in line.split(";"))
    return [(short, long) for short, _, long in entries if long]


def acronyms(corpus: Corpus) -> list[tuple[str, str]]:
    """The listed ones, then WordNet's that are not ordinary words and have one meaning."""
    listed = listed_acronyms()
    found = [row[:2] for row in corpus.lexicons["acronyms"]]
    meanings = Counter(short for short, _ in found)
    taken = {short.lower() for short, _ in listed}
    return listed + [
        (short, long)
        for short, long in found
        if len(short) > 2 and short.isalpha() and meanings[short] == 1 and short.lower() not in taken and is_rare(short)
    ]
