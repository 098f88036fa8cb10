"""Small edits that change the meaning, each beside a pair that they leave alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from ....corpora.pairs import Row
from ....languages import LANGUAGES
from . import edits
from .examples import TRANSLATED, Examples, Version
from .fillers import any_fact, invented_name
from .noise import unknown_word
from .opposites import opposites

Edit = Callable[[Version, Version, float], list[Row]]
_WORD = re.compile(r"[a-z]+", re.IGNORECASE)
_NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")
_SWAPPED = [
    re.compile(each) for each in (r"\b[A-Z]\w+(?: [A-Z]\w+)*", r"\b\d+\b", r"(?<=the )[a-z]{3,}\b", r"\b[a-z]{6,}\b")
]
_CLAUSE = re.compile(r", | (?=(?:in|on|at|by|to|from|for|with|after|before|when|during|if|because|since) )")
_PERSONS = [group.split() for group in ("i you we they he she", "my your our their his her", "me you us them him her")]
_SMALL_WORDS = "the a of in at also then was is has been which that this its and".split()


def _lowered(score: float, drop: float, text: str) -> float:
    """One changed fact costs `drop` in a short, otherwise equal pair, and less in a long or looser one."""
    return score - drop * score / 5 * min(1.0, max(0.7, (7 / max(len(text.split()), 1)) ** 0.5))


def _replaced(text: str, found: re.Match[str], new: str) -> str:
    return text[: found.start()] + new + text[found.end() :]


class Contrasts:
    def __init__(self, examples: Examples, scored: Sequence[Row]) -> None:
        self.examples = examples
        self.rng = examples.rng
        self.opposite = opposites()
        self.alike = [row for row in scored if row[2] >= 4]
        self._holders: dict[str, list[str]] = defaultdict(list)
        inside, lower = Counter[str](), Counter[str]()
        for text in examples.sentences:
            words = _WORD.findall(text)
            inside.update(word for word in words[1:] if word.istitle())
            lower.update(word for word in words if word.islower())
            for word in self.opposite.keys() & map(str.lower, words) if len(words) <= 16 else ():
                self._holders[word].append(text)
        self.names = {
            word: None for word, count in inside.items() if len(word) > 2 and count > max(1, lower[word.lower()])
        }
        self.name_list = list(self.names) or ["Tom"]
        self.plain_words = [
            word for word, count in lower.most_common()[150:] if count > 3 and not word.endswith(("ly", "ed"))
        ] or list(lower)
        self._plain = set(self.plain_words)

    def made(self, edit: Edit, count: int, english: float) -> Iterator[Row]:
        """About `count` edits: of a sentence against itself, its translation or a paraphrase."""
        done = 0
        for _ in range(40 * count):
            if (kind := self.rng.random()) < 0.2 and self.alike:
                a, b, score = self.rng.choice(self.alike)
                a, b = self.rng.sample([a, b], 2)
                first, second = self.examples.versions(a, b, english=max(english, 0.7))
            elif kind < 0.5 and english < 1:
                first, second = self.rng.sample(self.examples.translation(), 2)
                score = TRANSLATED
            else:
                first = second = self.examples.sentence(english)
                score = 5.0
            new = [row for row in edit(first, second, score) if row[0] != row[1]]  # those always score 5
            yield from new
            if (done := done + bool(new)) >= count:
                return

    def negations(self, first: Version, second: Version, score: float) -> list[Row]:
        low = _lowered(score, 3.0, first[0])
        if first[1] == "en" and (plain := edits.affirm(first[0])):
            kept_negative = second[1] != "en" or edits.is_negative(*second)
            return [(plain, second[0], low), (first[0], second[0], score)] if kept_negative and score > 4.4 else []
        negative, other = edits.negate(*first, self.rng), edits.negate(*second, self.rng)
        if not negative or edits.is_negative(*second):
            return []
        twin = (negative, other) if other and self.rng.random() < 0.6 else (first[0], second[0])
        return [(negative, second[0], low), (*twin, score)]

    def numbers(self, first: Version, second: Version, score: float) -> list[Row]:
        """Where the sentences have a number, in digits or in words."""
        left, right = edits.number_slots(*first), edits.number_slots(*second)
        if not (shared := [value for value in left if value in right]):
            return []
        value = self.rng.choice(shared)
        same, different = edits.two_numbers(self.rng)
        anchor = edits.spell(same, first[1], self.rng).join(left[value])
        twin, changed = (edits.spell(n, second[1], self.rng).join(right[value]) for n in (same, different))
        return [(anchor, twin, score), (anchor, changed, _lowered(score, 2.4, anchor))]

    def facts(self, first: Version, second: Version, score: float) -> list[Row]:
        """A fact of any kind, put anywhere."""
        fact = any_fact(self.rng)
        place = min(1, 1.6 * self.rng.random())
        a = first[0].split()
        b = second[0].split()
        if first == second and self.rng.random() < 0.4:
            a = b = a[: self.rng.randint(1, 3)]

        def put(words: list[str], value: str) -> str:
            return " ".join([*words[: round(place * len(words))], value, *words[round(place * len(words)) :]])

        anchor = put(a, fact.value)
        return [(anchor, put(b, fact.same), score), (anchor, put(b, fact.other), _lowered(score, 2.4, anchor))]

    def other_names(self, first: Version, second: Version, score: float) -> list[Row]:
        if not (found := [name for name in _NAME.finditer(first[0]) if name[0] in self.names and name[0] in second[0]]):
            return []
        makers = [lambda rng: rng.choice(self.name_list), invented_name, unknown_word]
        name = self.rng.choice(found)
        make = self.rng.choices(makers, [8, 1, 1])[0]
        same = make(self.rng) if self.rng.random() < 0.6 else name[0]
        other = make(self.rng)
        anchor = _replaced(first[0], name, same)
        twin, changed = (second[0].replace(name[0], each, 1) for each in (same, other))
        return [(anchor, changed, _lowered(score, 2.6, anchor)), (anchor, twin, score)] if same != other else []

    def persons(self, first: Version, second: Version, score: float) -> list[Row]:
        found = [(word, group) for word in _WORD.finditer(first[0]) for group in _PERSONS if word[0].lower() in group]
        if first[1] != "en" or not found or len(first[0]) > 60:
            return []
        word, group = self.rng.choice(found)
        other = self.rng.choice([each for each in group if each != word[0].lower()])
        return [(_replaced(first[0], word, other), second[0], score - 1.3), (first[0], second[0], score)]

    def other_words(self, first: Version, second: Version, score: float) -> list[Row]:
        """In a short translation, one word that matters is changed or added."""
        words = [word for word in _WORD.finditer(first[0]) if word[0] in self._plain]
        if first[1] != "en" or second[1] == "en" or not words or len(first[0]) > 60:
            return []
        word, other = self.rng.choice(words), self.rng.choice(self.plain_words[:3000])
        new, drop = self.rng.choice([(other, 2.2), (other, 2.2), (f"{other} {word[0]}", 1.2)])
        return (
            [(_replaced(first[0], word, new), second[0], _lowered(score, drop, first[0]))] if other != word[0] else []
        )

    def swaps(self, first: Version, second: Version, score: float) -> list[Row]:
        """Two names, numbers or words change places, or two parts of the sentence do."""
        text = first[0]
        if first[1] != "en" or second[1] != "en" or score < 4.4:
            return []
        kinds = [found for pattern in _SWAPPED if len(found := list(pattern.finditer(text, 1))) > 1]
        if not kinds:
            return []
        a, b = sorted(self.rng.sample(self.rng.choice([kinds[0], *kinds]), 2), key=re.Match.start)
        between = text[a.end() : b.start()]
        swapped = _replaced(_replaced(text, b, a[0]), a, b[0])
        harmless = between.strip(" ,") in ("and", "or", "") or a[0] == b[0]
        rows = [(swapped, score - 0.25 if harmless else _lowered(score, 2.0, text))]
        if cuts := list(_CLAUSE.finditer(text)):
            start = (cut := self.rng.choice(cuts)).end()
            end = self.rng.choice([each.start() for each in cuts if each.start() > cut.start()] or [len(text)])
            moved = text[start:end].rstrip(".?!")
            rest = text[: cut.start()] + text[end:]
            rows.append((self.rng.choice([f"{moved}, {rest}", f"{rest} {moved}"]), score - 0.2))
        return [(self._loosely(each), second[0], label) for each, label in [*rows, (text, score - 0.1)][:2]]

    def _loosely(self, text: str) -> str:
        """As another writer might put a long sentence: a few small words dropped, added or changed."""
        words = text.split()
        for _ in range(self.rng.randint(0, len(words) // 6)):
            place = self.rng.randrange(len(words))
            if words[place].islower():
                small = self.rng.choice(_SMALL_WORDS)
                words[place] = self.rng.choice(["", small]) if len(words[place]) < 5 else f"{small} {words[place]}"
        return " ".join(filter(None, words))

    def long_swaps(self, count: int) -> Iterator[Row]:
        """In prose that is rich in names."""
        texts = [
            row[0]
            for name in ("sentences-wikipedia", "nli-wikipedia")
            for row in self.examples.corpus.english.get(name, ())
        ]
        for text in self.rng.choices([text for text in texts if len(text) < 170] or self.examples.sentences, k=count):
            yield from self.swaps((text, "en"), (text, "en"), 5.0)

    def roles(self, first: Version, second: Version, score: float) -> list[Row]:
        usable = first[1] == "en" and not LANGUAGES[second[1]].verb_apart and score > 4.4
        swapped = edits.swap_roles(first[0]) if usable else None
        return [(swapped, second[0], _lowered(score, 2.2, swapped)), (first[0], second[0], score)] if swapped else []

    def opposites(self, count: int, english: float) -> Iterator[Row]:
        words = sorted(self._holders)
        for word in (
            self.rng.choices(words, [len(self._holders[word]) ** 0.55 for word in words], k=count) if words else ()
        ):
            text = self.rng.choice(self._holders[word])
            found = next(found for found in _WORD.finditer(text) if found[0].lower() == word)
            versions = self.examples.corpus.translations.get(text)
            other = self.rng.choice(list(versions.values())) if versions and self.rng.random() >= english else text
            yield _replaced(text, found, self.rng.choice(self.opposite[word])), other, _lowered(5, 2.5, text)
            if other != text:
                yield text, other, TRANSLATED

    def boilerplate(self, scored: Sequence[Row], count: int) -> Iterator[Row]:
        """Sentences that both texts share should not hide the one in which they differ."""
        for a, b, score in self.rng.choices(scored, k=count):
            if self.rng.random() < 0.4:
                b = self.examples.sentence(1)[0]
                score = 0
            before, after = (
                " ".join(self.examples.sentence(1)[0] for _ in range(self.rng.randint(low, 2))) for low in (1, 0)
            )
            yield f"{before} {a} {after}", f"{before} {b} {after}", 2.6 + 0.47 * score

    def expansions(self, acronyms: Sequence[tuple[str, str]], count: int) -> Iterator[Row]:
        for _ in range(count):
            short, long = self.rng.choice(acronyms)
            words = self.examples.sentence(1)[0].split()[: self.rng.randint(0, 8)]
            place = self.rng.randint(0, len(words))
            a, b = (" ".join([*words[:place], each, *words[place:]]) for each in (short, long))
            yield a, b, 4.8
