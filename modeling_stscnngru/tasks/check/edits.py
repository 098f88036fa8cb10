"""Edits of one side of a pair. If the other side fits the edited text better, the edit names what went wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ...catalogues.entry import Entry
from ...catalogues.languages import base
from ...languages import FIRST_LANGUAGES, LANGUAGES, Language
from .markup import Message
from .rules import frequencies, length

SENTENCE_WORDS = 4
"""A shorter source is a label."""
_MAX_WORDS = 60
"""In a longer text one word does not move the score."""
_USUAL_RATIO = 1.1
_SHORT = 0.85

_NEGATION = re.compile(
    r"""
      \b(?: (?<!\bor\ )not?(?![:,]) | never | nicht | nie | niemals | niet | nooit | non | ne | pas | jamais
          | nunca | não | не | нет | никогда | [وف]?(?:لا|لم|لن|ليست?|غير) | değil\w* )\b
    | (?<=\bcan)not\b | n['’]t\b | \bn['’] | \bk(?=ein) | \bg(?=een\b) | 没有 | [不没未] | 无(?=法)
    | (?<=ま)(?<!ばなりま)(?<!ばいけま)せん | (?<!ばなら)な(?=い|かった)  # but not in "must", which negates twice
    | (?<=\w\w)m[ae](?=z\b|z[ds]|d[ıi]|y[ıi]n|m[ıi]ş|y[ae]c|m[ae]l[ıi]) | (?<=\w\w)m(?=[ıiuü]yor)
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""What can be cut out of a sentence to affirm it, in the first languages. Others have their words in the table."""
_NEGATIVE_WORD = re.compile(
    r"""
      \b(?: un(?!der|ter|i|til|ser|[aeod]?s?\b) | in(?=val|vál|corr|act|akt|suff|compat|dispon) | imposs? | dis(?=a[bl])
          | on(?=gel|mog|bek|jui|vol) | nie | не(?!ск|к) | fail | fehl | miss | lack | wrong | none | nothing | nobody
          | neither | nor\b | without | weder | ohne\b | zonder | sans\b | aucun | rien | sin\b | sem\b | senza
          | ning[uú]n | nenhum | nessun | nad(?:a|ie)\b | bez\b | brak | żad | без | ни | yok | hiç
          | يتعذر | عدم | دون | بدون )
    | \ws[ıiuü]z\b | [无無非禁勿别ず] | なけれ | なく
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""Other ways to say no. They cannot be cut out, but they answer a negation on the other side."""
_BOUND = re.compile(
    r"\b(?:(?:no|not(?: \w+)?) (?:more|less|fewer|greater|later|earlier|longer|shorter) than|not exceed"
    r"|at (?:most|least)|up to|maximum|minimum|only|until|unless)\b",
    re.IGNORECASE,
)
"""English limits, which each language may state with a negation or without: "no more than" is "at most"."""


class Edit(NamedTuple):
    reason: str
    detail: str
    texts: tuple[str, str]
    """The source and the translation, one of them edited."""
    doubt: float = 0.0
    """How much more than usual the score must gain."""
    words: tuple[str, str] = ("", "")
    """The word taken out, and the one put in."""


def edits(entry: Entry, source: Message, target: Message, language: str) -> Iterator[Edit]:
    """`language` is the translation's."""
    if base(entry.source_language) == "en" and len(source.words) <= _MAX_WORDS:
        yield from _opposites(source, target)
    yield from _without_negation(source, target, LANGUAGES.get(language))
    yield from _halves(source, target)


@cache
def _opposite_words() -> dict[str, list[str]]:
    found = defaultdict(list)
    for line in files(__package__).joinpath("opposites.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            first, second = line.split()
            found[first].append(second)
            found[second].append(first)
    return found


def _opposites(source: Message, target: Message) -> Iterator[Edit]:
    # "No" before a word is a negation, and "built-in" has no opposite.
    for found in re.finditer(r"(?i)(?<![\w-])(?!no \w)[a-z]+(?![\w-])", source.text):
        word = found[0].lower()
        for other in _opposite_words().get(word) or _without_prefix(word):
            other = other.capitalize() if found[0].istitle() else other
            edited = source.text[: found.start()] + other + source.text[found.end() :]
            yield Edit(
                "opposite", f'fits "{other}" better than "{found[0]}"', (edited, target.text), 0, (word, other.lower())
            )


def _without_prefix(word: str) -> list[str]:
    """Programs coin words, such as "unstar", that no dictionary holds."""
    stem = re.sub("^(?:un|de|dis)", "", word)
    return [stem] if stem != word and word not in frequencies("en") and stem in frequencies("en") else []


def _without_negation(source: Message, target: Message, language: Language | None) -> Iterator[Edit]:
    nots = language.negation if language else _NEGATION
    for side, one, other in (("source", source, target), ("translation", target, source)):
        own, theirs = (_NEGATION, nots) if one is source else (nots, _NEGATION)
        own = _NEGATION if language and language.code in FIRST_LANGUAGES else own
        answered = any(pattern.search(other.text) for pattern in (_NEGATION, theirs, _NEGATIVE_WORD, _BOUND))
        if not answered and own.search(_BOUND.sub("", one.text)):
            affirmed = own.sub(lambda found: "す" if found[0] == "せん" else "", one.text)
            texts = (affirmed, other.text) if one is source else (other.text, affirmed)
            # Long sentences are translated more freely.
            yield Edit("negation", f"only the {side} is negated", texts, len(one.words) / 50)


def length_ratio(source: Message, target: Message) -> float:
    """1 for a translation of the usual length."""
    return max(length(target), 1) / max(length(source), 1) / _USUAL_RATIO


def _halves(source: Message, target: Message) -> Iterator[Edit]:
    """Where one side is much shorter than the other, each end of the longer against it."""
    ratio = length_ratio(source, target)
    share = min(ratio, 1 / ratio)
    shorter = ratio < 1
    whole, part = (source, target) if shorter else (target, source)
    if share >= _SHORT or len(whole.words) < 2 * SENTENCE_WORDS or len(source.words) < SENTENCE_WORDS:
        return
    units, space = (whole.text.split(), " ") if 2 * whole.text.count(" ") > len(whole.words) else (list(whole.text), "")
    size = max(1, round(len(units) * share))
    # The nearer the lengths, the more the scores must show. Translators add words more freely than they drop them.
    doubt = 5 * (share - (0.62 if shorter else 0.45))
    detail = "part of the source is missing" if shorter else "says more than the source"
    for half in (units[:size], units[-size:]):
        texts = (space.join(half), part.text) if shorter else (part.text, space.join(half))
        yield Edit("incomplete", detail, texts, doubt)
