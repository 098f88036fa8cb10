"""Generated English sentences in which it matters who does what to whom."""

import random
import re
from collections.abc import Iterator, Sequence

from ....corpora.pairs import Row

_NOUNS = """man woman boy girl teacher student doctor nurse driver soldier farmer lawyer judge officer thief
manager worker customer owner neighbour baby mother father sister brother uncle king queen singer
writer coach player pilot guard waiter cook artist priest mayor horse monkey lion tiger bear wolf
bird sheep goat rabbit company government army police team council union school hospital court
committee robot truck car ship crowd stranger visitor""".split()
_NAMES = (
    "Tom Mary John Alice Omar Lena Carlos Yuki Ivan Sara France China Brazil Egypt India Canada Turkey Kenya".split()
)
_ADJECTIVES = ["old", "young", "tall", "small", "angry", "new", "local", "tired", "brown", "famous", "quiet", "big"]
# Third person, past and, where it differs, participle.
_VERBS = """sees saw seen, follows followed, helps helped, hits hit, bites bit bitten, pushes pushed, pulls pulled,
calls called, attacks attacked, kicks kicked, carries carried, finds found, watches watched, feeds fed, teaches taught,
pays paid, beats beat beaten, catches caught, kills killed, saves saved, thanks thanked, blames blamed, warns warned,
visits visited, invites invited, hires hired, stops stopped, loves loved, hates hated, frightens frightened,
accuses accused, supports supported, criticises criticised, protects protected, hurts hurt, wakes woke woken,
chooses chose chosen, forgets forgot forgotten, leads led, answers answered, arrests arrested, kisses kissed"""
_TAILS = ["", "", "", "yesterday", "in the park", "on Monday", "last year", "at night", "near the river", "after lunch"]
# Ways to say the same thing about a and b.
_RELATIONS = [
    ["{a} gave {b} a book", "{a} gave a book to {b}", "{b} was given a book by {a}", "{b} got a book from {a}"],
    ["{a} sent {b} a letter", "{a} sent a letter to {b}", "a letter was sent to {b} by {a}"],
    ["{a} is bigger than {b}", "{a} is larger than {b}", "{b} is smaller than {a}"],
    ["{a} is waiting for {b}", "{a} waits for {b}"],
    ["{a} is looking at {b}", "{a} looks at {b}", "{a} is watching {b}"],
    ["{a} is standing behind {b}", "{a} stands behind {b}", "behind {b} stands {a}"],
    ["{a} ran away from {b}", "{a} fled from {b}"],
    ["{a} told {b} to leave", "{b} was told to leave by {a}", "{a} asked {b} to go"],
    ["{a} sold a {n} to {b}", "{b} bought a {n} from {a}", "{a} sold {b} a {n}"],
    ["{a} lent a {n} to {b}", "{b} borrowed a {n} from {a}", "{a} lent {b} a {n}"],
    ["{a} owes {b} a {n}", "{a} owes a {n} to {b}", "{b} is owed a {n} by {a}"],
    ["{a} works for {b}", "{b} employs {a}", "{a} is employed by {b}"],
    ["{a} belongs to {b}", "{b} owns {a}", "{a} is owned by {b}"],
    ["{a} came before {b}", "{b} came after {a}", "{a} came earlier than {b}", "before {b} came {a}"],
    ["{a} lost to {b}", "{a} was beaten by {b}", "{b} won against {a}"],
    ["{a} is above {b}", "{b} is below {a}", "{a} is over {b}"],
    ["{a} has more {n} than {b}", "{b} has less {n} than {a}", "compared with {b}, {a} has more {n}"],
    ["{a} is the {n} of {b}", "{a} is {b}'s {n}", "{b}'s {n} is {a}", "the {n} of {b} is {a}"],
    ["{a} {v} the {n} of {b}", "{a} {v} {b}'s {n}", "{b}'s {n} was {v} by {a}"],
    ["we {v} {a} instead of {b}", "instead of {b}, we {v} {a}", "we {v} {a} rather than {b}"],
    ["they {v} {a} without {b}", "without {b}, they {v} {a}", "{a} was {v} without {b}"],
    ["someone {v} {a} for {b}", "{a} was {v} for {b}", "for {b}, someone {v} {a}"],
    ["has {a} {v} {b}?", "has {b} been {v} by {a}?", "is it true that {a} {v} {b}?"],
    ["the one who {v} {b} was {a}", "{a} {v} {b}", "{b} is the person that {a} {v}"],
    ["{a} said that {b} {v} it", "{a} claimed {b} had {v} it", "{b} {v} it, {a} said"],
    ["{a} made {b} take the {n}", "{a} forced {b} to take the {n}", "{b} was made to take the {n} by {a}"],
    *(
        [
            f"{{a}} {{v}} it {link} {{b}} left",
            f"{link} {{b}} left, {{a}} {{v}} it",
            f"it was {{v}} by {{a}} {link} {{b}} left",
        ]
        for link in ("when", "because", "although", "unless", "while", "once")
    ),
]
_MUTUAL = ["{a} and {b} are here", "{a} and {b} met", "I saw {a} and {b}", "ask {a} or {b}", "{a} is next to {b}"]
_PREPOSITIONS = "from to from to for with by in into about after before of on at over".split()
SWAPPED = 2.6


def role_pairs(count: int, rng: random.Random, sentences: Sequence[str] = ()) -> Iterator[Row]:
    """For each event, a harmless rewording and a swap of roles.

    Most nouns and verbs are drawn from `sentences`, sensible or not, so that order is learnt and not a word list.
    """
    text = " ".join(sentences)
    verbs = [forms.split() for forms in _VERBS.split(",")]
    more_nouns = sorted(set(re.findall(r"\b(?:the|a) ([a-z]{3,})(?=[.,]| (?:is|was|of|in)\b)", text))) or _NOUNS
    more_verbs = [
        [f"just {verb}", verb] for verb in sorted(set(re.findall(r"\b([a-z]{3,}ed) (?:the|by)\b", text)))
    ] or verbs

    def party() -> str:
        if rng.random() < 0.2:
            return rng.choice(_NAMES)
        adjective = rng.choice(_ADJECTIVES) + " " if rng.random() < 0.25 else ""
        article = rng.choice(["the", "the", "the", "a", "my", "our"])
        return f"{article} {adjective}{rng.choice(_NOUNS if rng.random() < 0.4 else more_nouns)}"

    def say(patterns: list[str], a: str, b: str, tail: str, **fillers: str) -> str:
        sentence = rng.choice(patterns).format(a=a, b=b, **fillers)
        return (f"{tail} {sentence}" if rng.random() < 0.25 else f"{sentence} {tail}").strip()

    for _ in range(count):
        a = party()
        b = party()
        tail = rng.choice(_TAILS)
        kind = rng.random()
        if a.split()[-1] == b.split()[-1]:
            continue
        if kind < 0.12:
            mutual = [rng.choice(_MUTUAL)]
            yield say(mutual, a, b, tail), say(mutual, b, a, tail), 4.9
            continue
        if kind > 0.8:  # the prepositions say who is who, wherever they stand
            lead = rng.choice(sentences or ["it went"]).split()[: rng.randint(1, 4)]
            p, q = rng.sample(_PREPOSITIONS, 2)
            orders = [f"{{}} {p} {{a}} {q} {{b}}", f"{{}} {q} {{b}} {p} {{a}}", f"{p} {{a}} {{}} {q} {{b}}"]
            one, other = rng.sample(orders, 2)
            yield (anchor := one.format(" ".join(lead), a=a, b=b)), other.format(" ".join(lead), a=a, b=b), 4.8
            yield anchor, rng.choice([one, one, other]).format(" ".join(lead), a=b, b=a), SWAPPED
            continue
        verb = rng.choice(verbs if rng.random() < 0.4 else more_verbs)
        active, link = rng.choice(
            [(verb[0], "is"), (verb[1], "was"), (verb[1], "was"), (f"has {verb[-1]}", "has been")]
        )
        patterns = [f"{{a}} {active} {{b}}"] * 2 + [f"{{b}} {link} {verb[-1]} by {{a}}"]
        fillers = {"n": rng.choice(more_nouns), "v": verb[-1]}
        if kind < 0.45:
            patterns = rng.choice(_RELATIONS)
        elif kind < 0.54:
            link = f"{verb[1]} {rng.choice(['to', 'at', 'on', 'for', 'from', 'against', 'after', 'over'])}"
            patterns = [f"{{a}} {adverb}{link} {{b}}" for adverb in ("", "", "then ", "also ")]
        anchor = say(patterns, a, b, tail, **fillers)
        twin = next(
            (text for text in (say(patterns, a, b, tail, **fillers) for _ in range(5)) if text != anchor), anchor
        )
        yield anchor, twin, 5.0 if twin == anchor else 4.8
        yield anchor, say(patterns, b, a, tail, **fillers), SWAPPED
