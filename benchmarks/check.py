"""`check` on Django's catalogues in the languages that the model reads, as they ship and with seeded faults."""

import json
import random
import re
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from itertools import chain, islice, permutations
from pathlib import Path

import numpy as np

from modeling_stscnngru import Scorer
from modeling_stscnngru.catalogues import read_catalogue
from modeling_stscnngru.catalogues.entry import Entry
from modeling_stscnngru.languages import read_by
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.tasks.check import check_entries, meaning
from modeling_stscnngru.tasks.check.dictionary import Dictionary
from modeling_stscnngru.tasks.check.markup import parse_pair

CHOSEN_ON = ("de", "es", "ja", "tr", "ar", "pl", "fi", "ko", "hi", "uk", "id", "he", "sv", "th")
FALSE_ALARMS = {
    "label": 0.0021,
    "sentence": 0.0006,
    "opposite label": 0.0003,
    "opposite": 0.0014,
    "negation": 0.0008,
    "incomplete": 0.0008,
}
"""The share of all good entries in those languages that `--fit` lets each question list."""
_FOLDERS = {"zh": "zh_Hans"}
_EACH = 50
"""Faults of each kind in each language, where so many entries can take one."""
_FIELD = re.compile(r"%(?:\(\w+\))?[sd]|\{\w*\}")
_AUXILIARY = r"\b(is|are|was|were|has|have|can|could|will|would|must|should|may)\b(?!['’]t| not?\b| an? )"
_OPPOSED = """yes no, true false, show hide, enable disable, enabled disabled, add remove, added removed, previous next,
first last, before after, least most, more fewer, greater less, ahead behind, valid invalid, correct incorrect, new old,
short long, small big, positive negative, active inactive, available unavailable, known unknown, open close, empty full,
create delete, today yesterday, tomorrow yesterday, noon midnight, above below, required optional, allowed forbidden,
success failure, successfully unsuccessfully, common rare, same different, start stop, save discard, all none,
select deselect, set unset, secure insecure, public private, past future, recent old, sent received, minimum maximum"""
"""Model-written, from interface text and apart from the table that `check` uses."""
_OPPOSITE = {a: b for pair in _OPPOSED.split(",") for a, b in permutations(pair.split())}
_OPPOSITE |= {f"{verb} {a}": f"{verb} {b}" for verb in ("log", "logged") for a, b in permutations(("in", "out"))}
_OPPOSED_WORD = re.compile(rf"(?<![\w(/-])(?:{'|'.join(_OPPOSITE)})(?![\w)/-])", re.IGNORECASE)
Fault = Callable[[Entry, random.Random], Entry | None]


def catalogue(language: str) -> list[Entry]:
    """The distinct translated entries of all Django's apps."""
    root = Path(str(distribution("django").locate_file("django")))
    paths = sorted(root.glob(f"**/locale/{language}/LC_MESSAGES/*.po"))
    found = {entry[:2]: entry for path in paths for entry in read_catalogue([path]) or () if entry.target}
    return [
        entry._replace(line=line, language=language, source_language="en")
        for line, entry in enumerate(found.values(), 1)
    ]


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


def opposite(entry: Entry, rng: random.Random) -> Entry | None:
    """A word of the English becomes its opposite, so the real translation says the reverse."""
    found = [word for word in _OPPOSED_WORD.finditer(entry.source) if word[0].lower() != "no" or words(entry) == 1]
    if not found:
        return None
    word = rng.choice(found)
    other = _OPPOSITE[word[0].lower()]
    other = other.capitalize() if word[0][0].isupper() else other
    return entry._replace(source=entry.source[: word.start()] + other + entry.source[word.end() :])


def loop(entry: Entry, rng: random.Random) -> Entry | None:
    """The translation's last one to four words, or all of it, two to eight times more."""
    tail = " ".join(entry.target.split()[-rng.choice([1, 2, 3, 4, 100]) :])
    if not words(entry) or re.search("[%{<>]", tail):
        return None
    return entry._replace(target=entry.target + f" {tail}" * rng.randint(2, 8))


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


def wrong_language(others: list[list[Entry]]) -> Fault:
    """The same entry's translation in another catalogue."""
    versions = defaultdict(list)
    for donor in chain(*others):
        versions[donor.source].append(donor.target)

    def fault(entry: Entry, rng: random.Random) -> Entry | None:
        pool = [text for text in versions[entry.source] if text not in (entry.source, entry.target)]
        return entry._replace(target=rng.choice(pool)) if pool and words(entry) >= 4 else None

    return fault


def planted(entries: list[Entry], each: int, others: list[list[Entry]]) -> dict[str, list[Entry]]:
    """No verdict depends on other entries, so each fault is a copy of its entry."""
    rng = random.Random(entries[0].language)
    faults: dict[str, Fault] = {
        "sentence": wrong_translation(entries),
        "label": wrong_translation(entries, label=True),
        "opposite label": lambda entry, rng: opposite(entry, rng) if words(entry) < 4 else None,
        "opposite": lambda entry, rng: opposite(entry, rng) if words(entry) >= 4 else None,
        "loop": loop,
        "language": wrong_language(others),
        "untranslated": lambda entry, _: entry._replace(target=entry.source) if words(entry) >= 4 else None,
        "placeholder": placeholder,
        "number": number,
        "negation": negation,
        "incomplete": half,
    }
    return {
        kind: list(islice(filter(None, (fault(entry, rng) for entry in rng.sample(entries, len(entries)))), each))
        for kind, fault in faults.items()
    }


def listed(scorer: Scorer, entries: list[Entry], catalogues: list[list[Entry]]) -> dict[str, list[bool]]:
    kinds = {"good": entries, **planted(entries, _EACH, [each for each in catalogues if each is not entries])}
    files = {kind: [entry._replace(line=n) for n, entry in enumerate(each, 1)] for kind, each in kinds.items()}
    found = {(suspect.file, suspect.line) for suspect in check_entries(files, scorer).suspects}
    return {kind: [(kind, entry.line) in found for entry in each] for kind, each in files.items()}


def _questions(scorer: Scorer, dictionary: Dictionary, entries: list[Entry]) -> list[tuple[Entry, meaning.Suspicion]]:
    asked = meaning.measure(scorer, dictionary, entries, list(map(parse_pair, entries))).questions
    return [(entries[question.entry], question) for question in asked]


def fit(scorer: Scorer) -> None:
    """A logistic regression for each kind of question, with the limit that lists its share of the good entries."""
    from sklearn.linear_model import LogisticRegression

    ask = partial(_questions, scorer, Dictionary(scorer.runner))
    catalogues = [catalogue(language) for language in CHOSEN_ON]
    sources = {(entry.language, entry.line): parse_pair(entry)[0].text.lower() for entry in chain(*catalogues)}
    plants = [planted(entries, 200, []) for entries in catalogues]
    asked = list(chain(*map(ask, catalogues)))
    limits = {}
    for kind, share in FALSE_ALARMS.items():
        good = [(entry, question.signs) for entry, question in asked if question.kind == kind]
        faulty = [
            question.signs
            for each in plants
            for entry, question in ask(each[kind])
            # Of the opposites that are tried, only the one that undoes the fault.
            if question.kind == kind
            and ("opposite" not in kind or question.edited.lower() == sources[entry.language, entry.line])
        ]
        names = list(faulty[0])
        rows = np.array([[signs[name] for name in names] for signs in [*(signs for _, signs in good), *faulty]], float)
        model = LogisticRegression(C=10, solver="newton-cholesky")
        weights = model.fit(rows, np.arange(len(rows)) >= len(good)).coef_[0].round(3)
        worst: dict[tuple[str, int | None], float] = defaultdict(lambda: -np.inf)
        for (entry, _), total in zip(good, rows @ weights, strict=False):
            worst[entry.language, entry.line] = max(worst[entry.language, entry.line], total)
        limit = sorted(worst.values())[-min(1 + round(share * len(sources)), len(worst) // 2)]
        limits[kind] = dict(zip(names, weights.tolist(), strict=True)) | {"limit": round(float(limit) + 0.001, 3)}
    meaning.LIMITS.write_text(json.dumps(limits, indent=2) + "\n", encoding="utf-8")


def write_opposites() -> None:
    import wordfreq

    from modeling_stscnngru.training.multilingual.generators.opposites import opposites

    known = wordfreq.get_frequency_dict("en")
    pairs = {
        tuple(sorted((a, b))) for a, others in opposites().items() for b in others if max(known[a], known[b]) > 2e-6
    }
    credit = (
        "# From WordNet 3.0 (Copyright 2006 Princeton University; WordNet licence), wordfreq, a model-written list.\n"
        "# Made by: python -m benchmarks.check --opposites\n"
    )
    lines = "".join(f"{a} {b}\n" for a, b in sorted(pairs))
    meaning.LIMITS.with_name("opposites.txt").write_text(credit + lines, encoding="utf-8")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true", help="first set the limits for this model, in limits.json")
    parser.add_argument("--opposites", action="store_true", help="first write opposites.txt again; needs WordNet")
    args = parser.parse_args()
    scorer = Scorer.from_pretrained(args.model)
    if args.opposites:
        write_opposites()
    if args.fit:
        fit(scorer)
    codes = read_by(scorer.config)
    languages = [_FOLDERS.get(code, code) for code in codes if code != "en"]
    catalogues = [catalogue(language) for language in languages]
    results = {entries[0].language: listed(scorer, entries, catalogues) for entries in catalogues}
    others = [language for language in languages if language not in CHOSEN_ON]
    groups = {f"All {len(languages)} languages": languages, f"The {len(others)} not used to set limits": others}
    rows = []
    for kind, title in _TITLES.items():
        shares = {language: sum(found[kind]) / len(found[kind]) for language, found in results.items() if found[kind]}
        worst = (max if kind == "good" else min)(shares, key=shares.__getitem__)
        pooled = [[hit for language in group for hit in results[language][kind]] for group in groups.values()]
        means = [f"{sum(hits) / len(hits):.{1 + (kind == 'good')}%}" for hits in pooled]
        rows.append([title, f"{len(pooled[0]):,}", *means, f"{shares[worst]:.1%} ({worst[:2]})"])
    print(f"Django {distribution('django').version}; the share of entries listed as suspect.\n")
    print(markdown_table(["Entries", "Count", *groups, "Worst language"], rows))


_TITLES = {
    "good": "As shipped",
    "sentence": "Another entry's translation, 4 words or more",
    "label": "Another entry's translation, under 4 words",
    "opposite label": "An opposite, under 4 words",
    "opposite": "An opposite, 4 words or more",
    "loop": "A loop",
    "language": "Another of the languages, 4 words or more",
    "untranslated": "Untranslated, 4 words or more",
    "placeholder": "Broken placeholder",
    "number": "Changed number",
    "negation": "Added or dropped negation",
    "incomplete": "Dropped half, 8 words or more",
}

if __name__ == "__main__":
    main()
