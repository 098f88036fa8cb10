"""Small edits that change what a sentence means: negation, numbers, roles and damage."""

import random
from collections.abc import Sequence
from functools import cache

import regex as re  # its \w takes the vowel signs of Indian scripts
from babel.numbers import get_decimal_symbol

from ....languages import LANGUAGES
from ..vectors.numerals import number_words

_AUXILIARY = r"\b(am|is|are|was|were|can|could|will|would|should|must|does|did)\b"
_SHORT = {"can": "can't", "will": "won't", "am": "am not"}
_AFFIRMATIONS = [
    (r"\b(can)(not|'t)\b", r"\1"),
    (r"\b([Ww])on't\b", r"\1ill"),
    (r" (do not|don't|never)\b", ""),
    (r"^Don't ", ""),
    (r" (does not|doesn't) (\w+)", r" \2s"),
    (r"n't\b| not\b", ""),
]
_TWO_PARTIES = re.compile(
    r"((?:An?|The) )((?:\w+ ){0,2}?\w+)( (?:is \w+ing|\w+ed|\w{3,}s)(?: \w+)? (?:an?|the) )"
    r"(\w+(?: \w+)??)(\.?| (?:in|on|at|with) .*)"
)


def is_negative(text: str, language: str) -> bool:
    return bool(LANGUAGES[language].negation.search(text))


def negate(text: str, language: str, rng: random.Random) -> str | None:
    """The negation of an affirmative sentence, if a rule applies."""
    if is_negative(text, language):
        return None
    if language != "en":
        return _first_rule(text, LANGUAGES[language].negations)

    def negative(match: re.Match[str]) -> str:
        verb = match[0]
        forms = [f"{verb} not", _SHORT.get(verb, f"{verb}n't"), f"{verb} never", f"{verb} no longer"]
        return rng.choices(forms, [6, 4, 1, 0.5])[0]

    rules = [
        (r"\b(has|have|had|is|are|was) (a|an|some)\b", r"\1 no"),
        (
            r"^(I|We|You|They) (?!a[mr]|were|can|w[io])(\w+)\b",
            rng.choice([r"\1 don't \2", r"\1 do not \2", r"\1 never \2"]),
        ),
        (
            r"\b(Tom|He|She|man|woman|boy|girl|dog|person) (?!is|was)(\w\w+)s\b",
            rng.choice([r"\1 doesn't \2", r"\1 does not \2"]),
        ),
    ]
    edited, count = re.subn(_AUXILIARY, negative, text, count=1)
    return edited if count and rng.random() < 0.85 else _first_rule(text, rules)


def affirm(english: str) -> str | None:
    """A negative English sentence without its negation."""
    edited = _first_rule(english, _AFFIRMATIONS)
    return edited if edited and not is_negative(edited, "en") else None


def _first_rule(text: str, rules: Sequence[Sequence[str]]) -> str | None:
    for pattern, replacement in rules:
        edited, count = re.subn(pattern, replacement, text, count=1)
        if count:
            return edited
    return None


def swap_roles(english: str) -> str | None:
    """ "A man is riding a horse" becomes "A horse is riding a man"."""
    found = _TWO_PARTIES.fullmatch(english)
    if not found or found[2] == found[4] or re.search(r"\b(and|with|by|next|near|beside)\b", found[3]):
        return None
    return f"{found[1]}{found[4]}{found[3]}{found[2]}{found[5]}"


def damage(text: str, filler: str, rng: random.Random) -> tuple[str, float]:
    """A poor translation: some words left out, or replaced by those of `filler`. Also the points that it loses."""
    words, spare = text.split(), filler.split()
    loss = 0.0
    count = len(words)
    for place in rng.sample(range(count), rng.randint(1, max(1, count // 3))):
        replacement = rng.choice(["", rng.choice(spare)])
        loss += (len(words[place]) + 1.5 * len(replacement)) / len(text)  # long words carry more of the meaning
        words[place] = replacement
    return " ".join(filter(None, words)), min(3.5 * loss, 2.5)


@cache
def _spellings(language: str) -> tuple[dict[int, str], dict[str, int], re.Pattern[str]]:
    values = {word: value for word, value in number_words(language) if 1 < value < 100}
    words = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    pattern = r"\d+(?:[.,]\d+)*|" + (words if LANGUAGES[language].unspaced else rf"\b(?:{words})\b")
    return {value: word for word, value in reversed(values.items())}, values, re.compile(pattern, re.IGNORECASE)


def number_slots(text: str, language: str) -> dict[str, tuple[str, str]]:
    """Each number in the text, as its digits, with the text before and after it."""
    _, values, pattern = _spellings(language)
    return {
        re.sub(r"\D", "", str(values.get(match[0].lower(), match[0]))): (text[: match.start()], text[match.end() :])
        for match in pattern.finditer(text)
    }


def two_numbers(rng: random.Random) -> tuple[str, str]:
    """Two different numbers of one kind, often near in value or in spelling."""
    top, places = rng.choices([(12, 0), (100, 0), (2100, 0), (99_999, 0), (300, 1), (9999, 2)], [5, 6, 2, 1, 2, 1.5])[0]
    first = rng.randint(2, top)
    near = [first + 1, first + rng.randint(2, 9), first + 10, first * 10, int(str(first)[::-1])]
    second = rng.choice([n for n in [*near, *(rng.randint(2, top) for _ in near)] if n != first])
    texts = [f"{n / 10**places:.{places}f}" for n in rng.sample([first, second], 2)]
    return texts[0], texts[1]


def spell(number: str, language: str, rng: random.Random) -> str:
    """The number as digits or, often, in the language's words."""
    words = _spellings(language)[0]
    if number.isdigit() and int(number) in words and rng.random() < 0.45:
        return words[int(number)]
    return number.replace(".", ",") if get_decimal_symbol(language) == "," else number
