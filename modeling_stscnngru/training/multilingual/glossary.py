"""Words whose English meaning is given outright, because the teachers misread many words that stand alone.

They take Spanish "atún" for Utah, and `wordfreq`'s Arabic, largely from news, lacks the words for plain scenes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from ...text.numbers import number_word

_VALUES = [*range(101), *range(200, 1001, 100)]


def listed_words() -> Iterator[tuple[str, str, str]]:
    """Each form, its English word and its language, from `glossaries/`. Listed forms come before derived ones."""
    for language, derive in (("ar", _arabic_forms), ("es", _spanish_forms)):
        listed, section = [], ""
        for line in (Path(__file__).parent / f"glossaries/{language}.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                section = line
            elif not line.startswith("#"):
                entries = map(str.split, line.split(";"))
                listed += [(form, english, section) for english, *forms in entries for form in forms]
        yield from ((form, english, language) for form, english, _ in listed)
        yield from ((new, english, language) for form, english, section in listed for new in derive(form, section))


def _arabic_forms(form: str, section: str) -> list[str]:
    if section == "[verbs]":  # she, they, the two of them
        stem = form[1:]
        return [f"ت{stem}", f"ي{stem.rstrip('يوى')}ون", f"ي{stem}ان", f"ت{stem}ان", f"ي{stem}ن"]
    stem = form[:-1] + "ت" if form.endswith("ة") else form
    duals = [f"{stem}ان", f"{stem}ين", f"ال{stem}ان"] if section == "[nouns]" else []
    return [f"ال{form}", *duals, *([] if form.endswith("ة") else [f"{form}ا"])]


def _spanish_forms(form: str, section: str) -> list[str]:
    if section == "[verbs]":
        endings = {"ar": ("ando", "a", "an"), "er": ("iendo", "e", "en"), "ir": ("iendo", "e", "en")}
        return [form[:-2] + ending for ending in endings.get(form[-2:], ())]
    forms = [form, form[:-1] + "a"] if section == "[adjectives]" and form.endswith("o") else [form]
    plurals = [
        each + "s" if each[-1] in "aeiouáé" else each.replace("ón", "on") + "es" for each in forms if each[-1] != "s"
    ]
    return forms[1:] + plurals


def aligned_words(sentences: Iterable[tuple[list[str], list[str]]]) -> Iterator[tuple[str, str]]:
    """From English sentences and their translations, each foreign word that mostly comes with one English word."""
    english, foreign, both = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for ours, theirs in sentences:
        first, second = dict.fromkeys(ours).keys(), dict.fromkeys(theirs).keys()
        english.update(first)
        foreign.update(second)
        both.update(product(second, first))
    ranked = defaultdict(list)
    for (word, meaning), count in both.items():
        if count >= 3:
            ranked[word].append((2 * count / (foreign[word] + english[meaning]), meaning))  # Dice's coefficient
    for word, options in ranked.items():
        (dice, meaning), (runner_up, _), *_ = sorted([*options, (0.0, "")], reverse=True)
        if word != meaning and dice >= max(0.3, 1.5 * runner_up) and both[word, meaning] >= 0.6 * foreign[word]:
            yield word, meaning


def number_words(language: str) -> Iterator[tuple[str, int]]:
    """The language's words for small and round numbers, less a "one" that is also its indefinite article."""
    for value in _VALUES:
        if value != 1 or language in ("en", "de", "ru", "pl", "ar"):
            yield number_word(value, language), value
    if language == "zh":
        yield "两", 2
