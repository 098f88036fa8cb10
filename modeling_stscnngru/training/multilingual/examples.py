"""Training pairs in many languages, drawn from English pairs and their translations."""

import random
import string
from collections.abc import Iterator, Sequence

from ...corpora.pairs import Row
from . import edits
from .corpus import Corpus
from .roles import role_pairs

TRANSLATED = 4.8
"""The label of a sentence against its translation."""
Version = tuple[str, str]
"""A text and its language."""


class Examples:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self.rng = corpus, random.Random(seed)
        self.sentences = list(corpus.sentences)
        self.translated = [text for text in self.sentences if text in corpus.translations]
        # The few sentences with many translations, or an Arabic one, are drawn more often.
        self.translated += [text for text in self.translated if set(corpus.translations[text]) != {"tr"}] * 2

    def versions(self, a: str, b: str, english: float) -> tuple[Version, Version]:
        """The pair in English (a share `english` of the time), in one other language, or in two."""
        first, second = ({"en": text, **self.corpus.translations.get(text, {})} for text in (a, b))
        left = right = "en"
        if self.rng.random() >= english:
            left, right = (self.rng.choice(list(side)[1:] or ["en"]) for side in (first, second))
            kind = self.rng.random()
            if kind < 0.35 and left in second:
                right = left
            elif kind < 0.9:
                left, right = ("en", right) if left == "en" or (right != "en" and kind < 0.62) else (left, "en")
        return (first[left], left), (second[right], right)

    def in_languages(self, rows: Sequence[Row], repeats: int, english: float) -> Iterator[Row]:
        for _ in range(repeats):
            for a, b, score in rows:
                first, second = self.versions(a, b, english)
                yield first[0], second[0], score

    def translations(self, count: int) -> Iterator[Row]:
        for text in self.rng.choices(self.translated, k=count):
            first, second = self.versions(text, text, english=0)
            yield first[0], second[0], 5.0 if first == second else TRANSLATED

    def poor_translations(self, count: int) -> Iterator[Row]:
        """Without these, every near-translation would score alike, and checking translations would be blind."""
        pool = [text for text in self.translated if len(text.split()) >= 6] or self.translated
        for text in self.rng.choices(pool, k=count):
            first, second = self.versions(text, text, english=0)
            other = self.rng.choice(pool)
            filler = {"en": other, **self.corpus.translations[other]}.get(second[1])
            if filler and first != second and second[1] != "zh":
                damaged, loss = edits.damage(second[0], filler, self.rng)
                yield first[0], damaged, TRANSLATED - loss

    def identical(self, count: int) -> Iterator[Row]:
        """Sentences, fragments and codes against themselves."""
        for text in self.rng.choices(self.sentences, k=count):
            words = self.versions(text, text, english=0.3)[0][0].split()
            if self.rng.random() < 0.5:
                words = words[self.rng.randrange(len(words)) :][: self.rng.randint(1, 4)]
            if self.rng.random() < 0.3:
                code = "".join(self.rng.choices(string.ascii_letters + string.digits * 2, k=self.rng.randint(2, 12)))
                words = [*words[: self.rng.randint(0, 6)], code]
            yield " ".join(words), " ".join(words), 5.0

    def unrelated(self, count: int) -> Iterator[Row]:
        for _ in range(count):
            a, b = self.rng.choices(self.translated if self.rng.random() < 0.6 else self.sentences, k=2)
            first, second = self.versions(a, b, english=0.3)
            yield first[0], second[0], 0.1

    def paragraphs(self, rows: Sequence[Row], count: int) -> Iterator[Row]:
        """Pairs of like score run together, so that long texts are not new to the model."""
        ranked = sorted(rows, key=lambda row: row[2])
        for _ in range(count):
            start = self.rng.randrange(len(ranked))
            near = ranked[max(0, start - len(ranked) // 10) : start + len(ranked) // 10 + 1]
            firsts, seconds, scores = zip(*self.rng.choices(near, k=self.rng.randint(2, 6)), strict=True)
            yield " ".join(firsts), " ".join(seconds), sum(scores) / len(scores)

    def contrasts(self, rows: Sequence[Row], count: int) -> Iterator[Row]:
        """About `count` edits of each kind that change the meaning, each beside one that does not."""
        alike = [row for row in rows if row[2] >= 3.5 and len(row[0].split()) <= 16]
        short = [(text, text, 5.0) for text in self.translated + self.sentences if len(text.split()) <= 14]
        for edit, share in ((self._negations, 1), (self._numbers, 1), (self._opposites, 0.3), (self._roles, 0.25)):
            made = 0
            for _ in range(40 * count):
                a, b, score = self.rng.choice(alike if self.rng.random() < 0.35 else short)
                a, b = self.rng.sample([a, b], 2)
                first, second = self.versions(a, b, english=0.35)
                new = edit(first, second, score if first == second else min(score, TRANSLATED))
                yield from new
                made += bool(new)
                if made >= share * count:
                    break
        yield from role_pairs(count, self.rng, self.sentences)

    def _negations(self, first: Version, second: Version, score: float) -> list[Row]:
        low = _lowered(score, 3.2, first[0])
        if first[1] == "en" and (plain := edits.affirm(first[0])):
            kept_negative = second[1] != "en" or edits.is_negative(second[0])
            return [(plain, second[0], low), (first[0], second[0], score)] if kept_negative and score > 4.4 else []
        negative, other = edits.negate(*first, self.rng), edits.negate(*second, self.rng)
        if not negative or edits.is_negative(second[0]):
            return []
        twin = (negative, other) if other and self.rng.random() < 0.6 else (first[0], second[0])
        return [(negative, second[0], low), (*twin, score)]

    def _numbers(self, first: Version, second: Version, score: float) -> list[Row]:
        left, right = edits.number_slots(*first), edits.number_slots(*second)
        shared = [value for value in left if value in right]
        if not shared:
            return []
        value = self.rng.choice(shared)
        same, different = edits.two_numbers(self.rng)
        anchor = edits.spell(same, first[1], self.rng).join(left[value])
        twin, changed = (edits.spell(n, second[1], self.rng).join(right[value]) for n in (same, different))
        return [(anchor, twin, score), (anchor, changed, _lowered(score, 2.4, anchor))]

    def _roles(self, first: Version, second: Version, score: float) -> list[Row]:
        # Turkish and Arabic order their words too freely to learn from.
        usable = first[1] == "en" and second[1] not in ("tr", "ar") and score > 4.4
        swapped = edits.swap_roles(first[0]) if usable else None
        return [(swapped, second[0], _lowered(score, 2.2, swapped)), (first[0], second[0], score)] if swapped else []

    def _opposites(self, first: Version, second: Version, score: float) -> list[Row]:
        changed = edits.opposite(first[0], self.rng) if first[1] == "en" and score > 4.4 else None
        return [(changed, second[0], _lowered(score, 2.6, changed)), (first[0], second[0], score)] if changed else []


def _lowered(score: float, drop: float, text: str) -> float:
    """One changed fact costs `drop` in a short, otherwise equal pair, and less in a long or looser one."""
    return score - drop * score / 5 * min(1.0, (7 / max(len(text.split()), 1)) ** 0.5)
