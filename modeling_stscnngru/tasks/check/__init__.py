"""The suspect entries of a translation. No entry's verdict depends on another entry."""

import logging
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from ...catalogues.entry import Entry
from ...catalogues.glossary import Term
from ...catalogues.languages import standard
from ...errors import StsError
from ...scoring.scorer import Scorer
from .dictionary import Dictionary
from .markup import Pair, parse_pair
from .meaning import compare
from .report import REASONS, Part, Report, Suspect
from .rules import Faults, rule_faults
from .terms import Glossary

log = logging.getLogger(__name__)
MAX_ENTRY_CHARS = 100_000


def check_entries(
    files: Mapping[str, Sequence[Entry]],
    scorer: Scorer,
    *,
    name: str = "",
    accepted: Container[tuple[str, str, str]] = (),
    ignored: Container[str] = (),
    min_score: float | None = None,
    terms: Iterable[Term] = (),
) -> Report:
    """`accepted` holds sources with their translation and its language, or "" for every language."""
    by_language = defaultdict(list)
    for file, entries in files.items():
        for entry in entries:
            if max(len(entry.source), len(entry.target), len(entry.plural or "")) > MAX_ENTRY_CHARS:
                place = f"line {entry.line}" if entry.line else f"key {entry.key!r}"
                raise StsError(f"{file or 'pairs'}, {place}: over the limit of {MAX_ENTRY_CHARS:,} characters")
            by_language[standard(entry.language)].append((file, entry))
    glossary = Glossary(terms)
    dictionary = Dictionary(scorer.runner)
    found = []
    unreadable = 0
    for language, placed in by_language.items():
        entries = [entry for _, entry in placed]
        pairs = [parse_pair(entry) for entry in entries]
        meanings = compare(scorer, dictionary, entries, pairs, min_score)
        unreadable += meanings.unreadable
        second_ways = dict(_second_ways(placed, pairs))
        for i, ((file, entry), pair) in enumerate(zip(placed, pairs, strict=True)):
            faults = rule_faults(entry, *pair)
            if entry.target.strip() and not (pair[1].error or faults.keys() & {"empty", "untranslated"}):
                faults |= meanings.faults[i] | second_ways.get(i, {}) | {"glossary": glossary.broken(entry, *pair)}
            if reasons := [reason for reason in REASONS if faults.get(reason) and reason not in ignored]:
                detail = "; ".join(faults[reason] for reason in reasons)
                score = round(float(meanings.scores[i]), 3)
                place_of = (file, entry.line, entry.key, entry.fuzzy, language)
                found.append(Suspect(entry.source, entry.target, reasons[0], detail, score, *place_of))
    new = [s for s in found if not any((s.source, s.target, code) in accepted for code in ("", s.language))]
    new.sort(key=lambda suspect: (suspect.language, suspect.file, REASONS.index(suspect.reason), suspect.score))
    suspects = [suspect for suspect in new if suspect.reason != "inconsistent"]
    warnings = [suspect for suspect in new if suspect.reason == "inconsistent"]
    sizes = Counter((language, file) for language, placed in by_language.items() for file, _ in placed)
    listed = Counter((suspect.language, suspect.file) for suspect in suspects)
    if sum(suspect.reason == "meaning" for suspect in suspects) > max(10, sizes.total() / 5):
        log.warning("many entries differ in meaning: the rows are shifted, or the model does not know this language")
    parts = [Part(*part, size, listed[part]) for part, size in sorted(sizes.items())]
    return Report(name, sizes.total(), suspects, len(found) - len(new), unreadable, warnings, parts)


def _second_ways(placed: Sequence[tuple[str, Entry]], pairs: Sequence[Pair]) -> Iterator[tuple[int, Faults]]:
    """The entries that translate a source otherwise than most do, or than the first. Case and punctuation aside."""
    ways: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for i, ((_, entry), (source, target)) in enumerate(zip(placed, pairs, strict=True)):
        if source.words and target.words:
            ways[entry.source, entry.context]["".join(target.words).casefold()].append(i)
    for groups in ways.values():
        usual = max(groups.values(), key=len)
        file, entry = placed[usual[0]]
        place = ":".join(str(part) for part in (file, entry.line or entry.key) if part)
        for group in groups.values():
            if group is not usual:
                yield from ((i, {"inconsistent": f'is "{entry.target}" at {place}'}) for i in group)
