"""Generated pairs for the output `same`: one small change that matters, or one that does not.

The edits have the shape of those in `contrasts.py`, and label a pair on the 0-5 scale.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import simplemma
from wordfreq import word_frequency

from ....corpora.pairs import Row
from ....languages import LANGUAGES
from ...neighbourhoods import nearest
from ..data import wordnet, words
from . import noise
from .contrasts import Contrasts
from .examples import Version
from .fillers import invented_name

DIFFERENT, SAME = 0.0, 5.0
_WORD = re.compile(r"[^\W\d_]+")
# Model-written. Within a group, any two say different things.
_CONTRASTS = [
    group.split(", ")
    for group in """is, was, will be, would be, might be, should be, must be, could be, has been, seems to be
are, were, will be, would be, might be, should be, must be, have been, used to be
am, was, will be, might be, should be, want to be
isn't, wasn't, won't be, shouldn't be, can't be
aren't, weren't, won't be, mustn't be
don't, didn't, won't, can't, shouldn't
doesn't, didn't, won't, can't, mustn't
do, did, will, should
does, did, will, must
have, had, will have, need, want
has, had, will have, needs, wants
can, must, will, used to, want to, don't have to
should, might, will, did
when, where, why, how, how often, how long
who, what, where
how much, how long, how often, when
all, some, no, most, a few
always, sometimes, often, rarely, once
and, or
to, from, for, with, without
before, after, during, until, since
next, last, this, every
if, because, although, unless
my, your, his, her, our, their, another
already, still, almost, no longer""".splitlines()
]
_CONTRAST = re.compile(
    rf"\b({'|'.join(sorted({w for g in _CONTRASTS for w in g}, key=lambda w: (-len(w), w)))})\b", re.I
)
_TENSES = _CONTRASTS[:5]
_COMMON = 4e-4
_ATTITUDES = "want to, would like to, used to, have to, plan to, hope to, can, might, should, will, tried to".split(
    ", "
)
_SUBJECT = re.compile(r"\b(I|[Ww]e|[Yy]ou|[Tt]hey) ([a-z]+)\b")
_TAIL = re.compile(r" (?:in|on|at|for|with|by|after|before|from|next|last|every)(?: [A-Za-z]+){1,3}(?=[.?!]?$)")
_REWORDINGS = [
    *((rf"\b{long}\b", short) for long, short in [("I am", "I'm"), ("cannot", "can't"), ("will not", "won't")]),
    *((rf"\b{short}\b", long) for long, short in [("I am", "I'm"), ("cannot", "can't"), ("will not", "won't")]),
    (r"\b(do|does|did|is|are|was|were|have|has|should|would|could) not\b", r"\1n't"),
    (r"\b(do|does|did|is|are|was|were|have|has|should|would|could)n't\b(?=.*\.$)", r"\1 not"),
    (r"\b([Ii]t|[Tt]hat|[Ww]hat|[Ww]here|[Tt]here|[Hh]e|[Ss]he) is\b(?= )", r"\1's"),
    (r"\b([Ww]e|[Yy]ou|[Tt]hey) are\b(?= )", r"\1're"),
    (r"\b(I|[Ww]e|[Yy]ou|[Hh]e|[Tt]hey) will\b(?= )", r"\1'll"),
    (r"(?i)^please,? |,? please(?=[.?!]?$)", ""),
    (r"(?i)^can you\b", "could you"),
    (r"\b(think|said|know|knew|thought|hope|believe) that(?= \w+ \w+)", r"\1"),
]
_QUESTION = re.compile(r"(?i)(what|who|where|when|why|how|which|is|are|can|could|do|does|did|will|would|should)\b")
_STATEMENT = re.compile(r"(I|You|He|She|It|We|They|Tom|The|This|That|There)\b.*\.$")
_ENGLISH_WORDS = 14_000
_NEAR_WORDS = 10
_VOWELS = "aeiou"
_CONSONANTS = "bdfghjklmnprstv"
_ACCENTED = "åäöøæáàảãạăâêôơưừéíőűčšřžșț"


def _respaced(text: str, found: re.Match[str], new: str) -> str:
    return " ".join((text[: found.start()] + new + text[found.end() :]).split())


def differ_in_tense(a: str, b: str) -> bool:
    """Whether a form of "be" is all that two English texts differ in. The teachers often overlook it."""
    first, second = (re.findall(r"[\w']+", text.lower()) for text in (a, b))
    only = {" ".join(word for word in own if word not in other) for own, other in ((first, second), (second, first))}
    return len(only) == 2 and any(only <= set(group) for group in _TENSES)


def _near_words(encode: Callable[[list[str]], np.ndarray]) -> dict[str, list[str]]:
    """For common English words, those that the model takes for alike and WordNet does not: "June" and "July"."""
    common = [word for word, _ in islice(words.frequent_words(LANGUAGES["en"]), 120, _ENGLISH_WORDS) if len(word) > 2]
    lemmas = [simplemma.lemmatize(word, "en").lower() for word in common]
    senses = defaultdict(set)
    for number, synset in enumerate(wordnet.synonyms()):
        for word in synset:
            senses[word.lower()].add(number)

    def differ(a: int, b: int) -> bool:
        return (
            lemmas[a][:4] != lemmas[b][:4]
            and senses[lemmas[a]].isdisjoint(senses[lemmas[b]])
            and bool(senses[lemmas[b]])
        )

    rows = enumerate(nearest(encode(common), _NEAR_WORDS).tolist())
    return {common[a]: near for a, row in rows if (near := [common[b] for b in row if differ(a, b)])}


def _past_tenses() -> dict[str, str]:
    pasts = (word for word, _ in islice(words.frequent_words(LANGUAGES["en"]), _ENGLISH_WORDS) if word.endswith("ed"))
    return {base: past for past in pasts if (base := simplemma.lemmatize(past, "en")) != past}


class Differences:
    def __init__(self, contrasts: Contrasts, encode: Callable[[list[str]], np.ndarray]) -> None:
        self.contrasts = contrasts
        self.examples = contrasts.examples
        self.rng = contrasts.rng
        self._near = _near_words(encode)
        self._past = _past_tenses()
        self._tenses = self._past | {past: base for base, past in self._past.items()}
        self._tails = [found[0] for text in self.examples.sentences if (found := _TAIL.search(text))] or [" at home"]

    def _any(self, items: Sequence[re.Match[str]]) -> re.Match[str] | None:
        return self.rng.choice(items) if items else None

    def small_words(self, first: Version, second: Version, score: float) -> list[Row]:
        """Another tense, mood, question word or quantifier."""
        if first[1] != "en" or not (found := self._any(list(_CONTRAST.finditer(first[0])))):
            return []
        word = found[0].lower()
        if self.rng.random() ** 2 > _COMMON / word_frequency(word, "en"):  # or "is" and "to" would leave no room
            return []
        group = self.rng.choice([group for group in _CONTRASTS if word in group])
        return [(_respaced(first[0], found, self.rng.choice([w for w in group if w != word])), second[0], DIFFERENT)]

    def verbs(self, first: Version, second: Version, score: float) -> list[Row]:
        """A fact made a wish or a thing of the past."""
        if first[1] != "en" or not (found := _SUBJECT.search(first[0])) or found[2] not in self._tenses:
            return []
        verb = self._tenses[found[2]]
        if found[2] in self._past and self.rng.random() < 0.6:
            verb = f"{self.rng.choice(_ATTITUDES)} {found[2]}"
        return [(_respaced(first[0], found, f"{found[1]} {verb}"), second[0], DIFFERENT)]

    def details(self, first: Version, second: Version, score: float) -> list[Row]:
        """One text says more: a word or a phrase is added or left out. It serves any language with spaces."""
        text = first[0]
        kind = self.rng.random()
        if not (found := self._any([word for word in _WORD.finditer(text) if 4 < len(word[0]) < 20])):
            return []
        if first[1] != "en":
            other = self.examples.sentence_in(first[1])
            new = self._any([word for word in _WORD.finditer(other) if len(word[0]) > 4])
            changes = ["", f"{new[0]} {found[0]}", new[0], new[0]] if new and new[0] != found[0] else [""]
            return [(_respaced(text, found, self.rng.choice(changes)), second[0], DIFFERENT)]
        if kind < 0.35:
            stem = text.rstrip(".?!")
            return [(stem + self.rng.choice(self._tails) + text[len(stem) :], second[0], DIFFERENT)]
        added = self.rng.choice([self.rng.choice(self.contrasts.plain_words[:4000])] * 5 + [invented_name(self.rng)])
        changes = [f"{added} {found[0]}", f"{found[0]} {added}", *[""] * (found[0].lower() in self._near)]
        return [(_respaced(text, found, self.rng.choice(changes)), second[0], DIFFERENT)]

    def near_words(self, first: Version, second: Version, score: float) -> list[Row]:
        found = self._any([word for word in _WORD.finditer(first[0]) if word[0].lower() in self._near])
        if first[1] != "en" or not found:
            return []
        other = self.rng.choice(self._near[found[0].lower()])
        if first == second and self.rng.random() < 0.15:
            return [(found[0], other, DIFFERENT)]
        return [(_respaced(first[0], found, other), second[0], DIFFERENT)]

    def rewordings(self, first: Version, second: Version, score: float) -> list[Row]:
        rules = [rule for rule in _REWORDINGS if re.search(rule[0], first[0])] if first[1] == "en" else []
        return [(re.sub(*self.rng.choice(rules), first[0], count=1), second[0], score)] if rules else []

    def slips(self, first: Version, second: Version, score: float) -> list[Row]:
        """A typing error, but not in a name, where it may be another name."""
        found = self._any([word for word in _WORD.finditer(first[0]) if len(word[0]) > 4 and word[0].islower()])
        if not found:
            return []
        typed = noise.mistyped(found[0], self.rng)
        is_word = typed != found[0] and first[1] == "en" and not words.is_rare(typed)
        return [] if is_word else [(_respaced(first[0], found, typed), second[0], score)]

    def endings(self, count: int) -> Iterator[Row]:
        """A question mark turns a statement into a question. A question stays one without it."""
        for _ in range(count):
            text, language = self.examples.sentence(0.7)
            if language == "en" and text.endswith("?") and _QUESTION.match(text):
                yield text, text[:-1] + self.rng.choice(".!"), SAME
            elif text.endswith((".", "。")) and (language != "en" or _STATEMENT.match(text)):
                yield text, f"{text[:-1]}?", DIFFERENT

    def orders(self, count: int) -> Iterator[Row]:
        """An order against its result, and against itself with an article."""
        labels = [text.split() for text in self.examples.pools["labels"].texts]
        labels = [each for each in labels if 0 < len(each) <= 4 and each[0].lower() in self._past]
        for verb, *rest in self.rng.choices(labels, k=count) if labels else ():
            if self.rng.random() < 0.3:
                verb = self.rng.choice(labels)[0]
            thing = " ".join(rest)
            done = self._past[verb.lower()]
            results = [f"{thing} {done}", f"{done} {thing}", *[f"The {thing} has been {done}"] * bool(rest)]
            yield f"{verb} {thing}".strip(), self.rng.choice(results).strip(), DIFFERENT
            if rest and all(word.lower() in self._near for word in rest):
                yield f"{verb} {thing}", f"{verb} the {thing}", SAME

    def other_languages(self, count: int) -> Iterator[Row]:
        """In a text too short to be flagged as in an unread language, any change of spelling may be another word."""
        rng = self.rng
        for _ in range(count):
            letters = [*rng.sample(_VOWELS, len(_VOWELS)), *rng.sample(_CONSONANTS, len(_CONSONANTS))]
            letters[rng.randrange(len(_VOWELS))] = rng.choice(_ACCENTED)
            cipher = str.maketrans(_VOWELS + _CONSONANTS, "".join(letters))
            own, spare = (self.examples.sentence(1)[0].lower().translate(cipher).split()[:3] for _ in range(2))
            place = rng.randrange(len(own))
            word = own[place]
            at = rng.randrange(len(own[place]))
            changes = [
                f"{rng.choice(spare)} {word}",
                rng.choice(spare),
                word[:at] + rng.choice(_ACCENTED + _VOWELS) + word[at + 1 :],
                rng.choice(letters) + rng.choice(_VOWELS) + word,
            ]
            yield " ".join(own), " ".join([*own[:place], rng.choice(changes), *own[place + 1 :]]), DIFFERENT
