"""`check` on Django's catalogues in twelve languages, as they ship and with seeded faults."""

import random
import re
from collections import defaultdict
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from modeling_stscnngru import Scorer
from modeling_stscnngru.catalogues import read_catalogue
from modeling_stscnngru.catalogues.entry import Entry
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.tasks.check import check_entries

from .common import parser_with_data

CHOSEN_ON = ("de", "es", "ja", "tr")
LANGUAGES = (*CHOSEN_ON, "ar", "fr", "it", "nl", "pl", "pt", "ru", "zh_Hans")
_EACH = 20
"""Faults of each kind in each language, where so many entries can take one."""
_FIELD = re.compile(r"%(?:\(\w+\))?[sd]|\{\w*\}")
_AUXILIARY = r"\b(is|are|was|were|has|have|can|could|will|would|must|should|may)\b(?!['’]t| not?\b| an? )"
Fault = Callable[[Entry, random.Random], Entry | None]


def catalogue(language: str) -> list[Entry]:
    """The distinct translated entries of all Django's apps."""
    root = Path(str(distribution("django").locate_file("django")))
    paths = sorted(root.glob(f"**/locale/{language}/LC_MESSAGES/*.po"))
    found = {entry[:2]: entry for path in paths for entry in read_catalogue([path]) or () if entry.target}
    return [entry._replace(line=line, language=language) for line, entry in enumerate(found.values(), 1)]


def words(entry: Entry) -> int:
    return len(re.findall(r"[A-Za-z][\w’'-]*", _FIELD.sub("", re.sub("<[^>]*>", "", entry.source))))


def placeholder(entry: Entry, rng: random.Random) -> Entry | None:
    """Dropped, renamed or cut short."""
    if not (fields := _FIELD.findall(entry.target)):
        return None
    field = rng.choice(fields)
    renamed = re.sub(r"(?<=[({])", "x", field) if len(field) > 2 else {"%s": "%d", "%d": "%s", "{}": "{x}"}[field]
    return entry._replace(target=entry.target.replace(field, rng.choice(["", renamed, field[:-1] + " "])))


def number(entry: Entry, rng: random.Random) -> Entry | None:
    """Few entries hold a number, so a placeholder is filled with one on both sides, and a digit of it is changed."""
    if not (fields := [field for field in _FIELD.findall(entry.source) if field in entry.target]):
        return None
    field = rng.choice(fields)
    value = str(rng.randrange(2, 10 ** rng.randint(1, 4)))
    at = rng.randrange(len(value))
    wrong = value[:at] + rng.choice([digit for digit in "123456789" if digit != value[at]]) + value[at + 1 :]
    return entry._replace(source=entry.source.replace(field, value), target=entry.target.replace(field, wrong))


def negation(entry: Entry, rng: random.Random) -> Entry | None:
    """The English gains or loses a "not", so the real translation has dropped or added one."""
    source = re.sub(r" not\b|(?<=can)not\b", "", entry.source, count=1)
    if source == entry.source:
        source = re.sub(_AUXILIARY, r"\1 not", entry.source, count=1)
    return entry._replace(source=source) if source != entry.source else None


def half(entry: Entry, rng: random.Random) -> Entry | None:
    """Only where the source has no placeholder or tag, whose loss would give the fault away."""
    if words(entry) < 8 or re.search("[%{<]", entry.source):
        return None
    middle = len(entry.target) // 2
    cut = middle + (entry.target[middle : middle + 8].find(" ") + 1)
    return entry._replace(target=rng.choice([entry.target[:cut], entry.target[cut:]]))


def wrong_translation(donors: list[Entry], *, label: bool = False) -> Fault:
    """From an entry of the same class of length with the same placeholders, so that only the meaning tells."""
    alike = defaultdict(list)
    for donor in donors:
        alike[words(donor) < 4, frozenset(_FIELD.findall(donor.source))].append(donor)

    def fault(entry: Entry, rng: random.Random) -> Entry | None:
        if not words(entry) or (words(entry) < 4) != label:
            return None
        pool = alike[label, frozenset(_FIELD.findall(entry.source))]
        pool = [donor for donor in pool if donor.source != entry.source and donor.target != entry.target]
        return entry._replace(target=rng.choice(pool).target) if len(pool) >= 20 else None

    return fault


def with_faults(entries: list[Entry], rng: random.Random) -> tuple[list[Entry], dict[int | None, str]]:
    absent = rng.sample(entries, len(entries) // 5)
    entries = sorted(set(entries) - set(absent), key=lambda entry: entry.line or 0)
    faults: dict[str, Fault] = {
        "Half": half,
        "Other entry": wrong_translation(entries),
        "Other file": wrong_translation(absent),
        "Negation": negation,
        "Placeholder": placeholder,
        "Number": number,
        "Untranslated": lambda entry, _: entry._replace(target=entry.source) if words(entry) >= 4 else None,
        "Other label": wrong_translation(entries, label=True),
    }
    kinds: dict[int | None, str] = {}
    for kind, fault in faults.items():
        left = _EACH
        for i in rng.sample(range(len(entries)), len(entries)):
            if left and entries[i].line not in kinds and (changed := fault(entries[i], rng)):
                entries[i] = changed
                kinds[changed.line] = kind
                left = left - 1
    return entries, kinds


def measure(scorer: Scorer, language: str) -> dict[str, list[bool]]:
    entries = catalogue(language)
    flagged = {suspect.line for suspect in check_entries(entries, scorer).suspects}
    results = defaultdict(list, {"Good": [entry.line in flagged for entry in entries]})
    results["Good, 4+ words"] = [entry.line in flagged for entry in entries if words(entry) >= 4]
    faulty, kinds = with_faults(entries, random.Random(language))
    caught = {suspect.line for suspect in check_entries(faulty, scorer).suspects}
    for line, kind in kinds.items():
        results[kind].append(line in caught)
    return results


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--model")
    scorer = Scorer.from_pretrained(parser.parse_args().model)
    results = {language: measure(scorer, language) for language in LANGUAGES}
    groups = {"All 12 languages": LANGUAGES, "The 8 not used to choose thresholds": LANGUAGES[len(CHOSEN_ON) :]}
    rows = []
    for kind, title in _TITLES.items():
        shares = {language: sum(found[kind]) / len(found[kind]) for language, found in results.items()}
        worst = (max if kind.startswith("Good") else min)(shares, key=shares.__getitem__)
        pooled = [[hit for language in group for hit in results[language][kind]] for group in groups.values()]
        means = [f"{sum(hits) / len(hits):.1%}" for hits in pooled]
        rows.append([title, f"{len(pooled[0]):,}", *means, f"{shares[worst]:.0%} ({worst[:2]})"])
    print(f"Django {distribution('django').version}; the share of entries listed as suspect.\n")
    print(markdown_table(["Entries", "Count", *groups, "Worst language"], rows))


_TITLES = {
    "Good": "As shipped",
    "Good, 4+ words": "As shipped, source of 4 words or more",
    "Other entry": "Another entry's translation, 4 words or more",
    "Other file": "The same, from an entry that is not in the file",
    "Other label": "Another entry's translation, under 4 words",
    "Untranslated": "Untranslated, 4 words or more",
    "Placeholder": "Broken placeholder",
    "Number": "Changed number",
    "Negation": "Added or dropped negation",
    "Half": "Dropped half, 8 words or more",
}

if __name__ == "__main__":
    main()
