"""Training pairs in many languages, drawn from English pairs and their translations."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ....corpora.pairs import Row
from ....languages import LANGUAGES
from ..data.corpus import Corpus
from ..data.mining import Pool, near_pairs
from ..data.words import is_rare
from . import edits, noise
from .fillers import any_fact

TRANSLATED = 4.8
"""The label of a sentence against its translation."""
Version = tuple[str, str]
"""A text and its language."""
_FAITHFUL = {
    "tatoeba": 50,
    "ui": 14,
    "stsb": 8,
    "pud": 9,
    "tico19": 9,
    "xquad": 5,
    "geneval": 11,
    "cocoa": 3,
    "stories": 1,
}
"""The families that translate closely, and how often each is drawn."""
_OVERLAP = {code: 0.1 if language.in_characters else 0.85 for code, language in LANGUAGES.items()} | {"en": 0}
"""The weight of shared wording in the label of a pair in one language, but for captions."""
_PROSE_OVERLAP = 1.2
_USUAL_OVERLAP = 0.62
"""Of two texts with the same meaning."""


def _overlap(a: str, b: str) -> float:
    """The cosine of two texts' sets of three characters."""
    first, second = ({text[i : i + 3] for i in range(len(text) - 2)} for text in (f" {a.lower()} ", f" {b.lower()} "))
    return len(first & second) / max(len(first) * len(second), 1) ** 0.5


def with_overlap(row: Row, weight: float) -> Row:
    """People give shared wording more credit than the teachers do, and it survives where our vectors are unsure."""
    a, b, score = row
    return (a, b, min(5, max(0, score + weight * (5 * _overlap(a, b) - _USUAL_OVERLAP * score)))) if weight else row


class Examples:
    def __init__(self, corpus: Corpus, pools: dict[str, Pool], seed: int) -> None:
        self.corpus = corpus
        self.pools = pools
        self.rng = random.Random(seed)
        self.sentences = [text for pool in pools.values() for text in pool.texts]
        self._families = {
            prefix: rows
            for prefix in _FAITHFUL
            if (rows := [row for name, found in corpus.parallel.items() if name.startswith(prefix) for row in found])
        }

    def translation(self) -> tuple[Version, Version]:
        (family,) = self.rng.choices(list(self._families), [_FAITHFUL[name] for name in self._families])
        english, other, language = self.rng.choice(self._families[family])
        return (english, "en"), (other, language)

    def sentence(self, english: float = 0.6) -> Version:
        return (self.rng.choice(self.sentences), "en") if self.rng.random() < english else self.translation()[1]

    def sentence_in(self, language: str) -> str:
        """Or, rarely, in another."""
        drawn = (self.translation()[1] for _ in range(60))
        return next((text for text, code in drawn if code == language), self.rng.choice(self.sentences))

    def versions(self, a: str, b: str, english: float) -> tuple[Version, Version]:
        """The pair in English (a share `english` of the time), in one other language, or in two."""
        first, second = ({"en": text, **self.corpus.translations.get(text, {})} for text in (a, b))
        left = right = "en"
        if self.rng.random() >= english:
            left, right = (self.rng.choice(list(side)[1:] or ["en"]) for side in (first, second))
            kind = self.rng.random()
            shared = [language for language in list(first)[1:] if language in second]
            if kind < 0.45 and shared:
                left = right = self.rng.choice(shared)
            elif kind < 0.92:
                left, right = ("en", right) if left == "en" or (right != "en" and kind < 0.68) else (left, "en")
        return (first[left], left), (second[right], right)

    def in_languages(self, rows: Iterable[Row], english: float) -> Iterator[Row]:
        for a, b, score in rows:
            (first, left), (second, right) = self.versions(a, b, english)
            plain = left != right or self.corpus.semeval.get(a) == "captions"
            yield with_overlap((first, second, score), 0 if plain else _OVERLAP[left])

    def in_one_language(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Those that are both translated into some language that has an alphabet. There wording counts most."""
        for a, b, score in rows:
            first, second = (self.corpus.translations.get(text, {}) for text in (a, b))
            if shared := [code for code in first if code in second and not LANGUAGES[code].in_characters]:
                code = self.rng.choice(shared)
                yield with_overlap((first[code], second[code], score), _PROSE_OVERLAP)

    def across(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Each pair with one text translated, if either has a translation."""
        for *texts, score in rows:
            a, b = sorted(map(str, self.rng.sample(texts, 2)), key=self.corpus.translations.__contains__)
            if versions := self.corpus.translations.get(b):
                yield a, self.rng.choice(list(versions.values())), score

    def translations(self, count: int) -> Iterator[Row]:
        for _ in range(count):
            first, second = self.translation()
            if self.rng.random() < 0.15:
                first, second = self.versions(first[0], first[0], english=0)
            yield first[0], second[0], TRANSLATED

    def short_translations(self, count: int) -> list[Row]:
        """Everyday phrases, which are seldom word for word."""
        rows = [(a, b, TRANSLATED) for a, b, _ in self._families.get("tatoeba", ()) if a.count(" ") < 4]
        return self.rng.sample(rows, min(count, len(rows)))

    def paraphrases(self, count: int) -> list[Row]:
        """Rewritten English, and two translations of one sentence into one language."""
        variants = defaultdict(list)
        for english, other, language in self._families.get("tatoeba", ()):
            variants[english, language].append(other)
        rows = [with_overlap((found[0], found[-1], 4.6), 0.3) for found in variants.values() if found[0] != found[-1]]
        rows = self.rng.sample(rows, min(len(rows), count // 2))
        rewritten = [(row[0], row[1], 4.6) for row in self.corpus.english.get("tatoeba-paraphrases", ())]
        rewritten += [(a, b, 4.3) for a, b in self.corpus.english.get("pairs-stackexchange", ())] * 2
        return rows + self.rng.sample(rewritten, min(len(rewritten), count - len(rows)))

    def poor_translations(self, count: int) -> Iterator[Row]:
        """Without these, every near-translation would score alike, and checking translations would be blind."""
        for _ in range(count):
            (english, _), (other, _) = self.translation()
            if len(words := english.split()) >= 3:
                if self.rng.random() < 0.25 and len(words) > 5:
                    half = len(words) // 2
                    yield " ".join(self.rng.choice([words[:half], words[half:]])), other, 2.9
                else:
                    damaged, loss = edits.damage(english, self.rng.choice(self.sentences), self.rng)
                    yield damaged, other, TRANSLATED - loss

    def rewritten(self, count: int) -> Iterator[Row]:
        """Sentences, fragments and facts against themselves, mistyped."""
        for _ in range(count):
            words = self.sentence()[0].split()
            if self.rng.random() < 0.5:
                words = words[self.rng.randrange(len(words)) :][: self.rng.randint(1, 4)]
            if self.rng.random() < 0.15:
                words = [*words[: self.rng.randint(0, 6)], any_fact(self.rng).value]
            other = text = " ".join(words)
            for _ in range(self.rng.choice([1, 1, 1, 2])):
                other = noise.mistyped(other, self.rng)
            yield text, other, 4.85

    def unreadable(self, rows: Sequence[Row], count: int) -> Iterator[Row]:
        """Where only spelling can be compared, a pair is as alike as the words that it shares."""
        for a, b, _ in self.rng.choices(rows, k=count):
            b = self.rng.choice([a, b, b, self.rng.choice(self.sentences)])
            a, b = (" ".join(text.split()[: self.rng.choice([1, 3, 30])]) for text in (a, b)) if a != b else (a, b)
            first, second = (set(text.lower().split()) for text in (a, b))
            yield *noise.enciphered(a, b, self.rng), 5.0 if a == b else 4.2 * len(first & second) / len(first | second)

    def unrelated(self, count: int) -> Iterator[Row]:
        for _ in range(count):
            texts = self.pools[self.rng.choice(list(self.pools))].texts
            yield self.rng.choice(texts), self.rng.choice(self.rng.choice([texts, self.sentences])), 0.1

    def labels(self, count: int) -> Iterator[Row]:
        """A word or two, against their translation or against others. Few other pairs are this short."""
        short = [row for row in self._families.get("ui", ()) if row[0].count(" ") < 2]
        common = [row for row in self.corpus.lexicons["wiktionary"] if not is_rare(row[0]) and " " not in row[0]]
        for _ in range(count if short and common else 0):
            (english, own, _), other = (self.rng.choice(self.rng.choice([short, common])) for _ in range(2))
            if self.rng.random() < 0.15:
                yield *self.rng.choice(short)[:2], 4.7
            elif english.lower() != other[0].lower():
                yield self.rng.choice([english, english, own]), self.rng.choice(other[:2]), 0.2

    def paragraphs(self, rows: Sequence[Row], count: int) -> Iterator[Row]:
        """Pairs of like score run together, and unrelated sentences of one kind: long texts share many words."""
        ranked = sorted(rows, key=lambda row: row[2])
        for _ in range(count):
            start = self.rng.randrange(len(ranked))
            size = self.rng.randint(2, 10)
            near = self.rng.choices(ranked[max(0, start - len(ranked) // 10) : start + len(ranked) // 10 + 1], k=size)
            if self.rng.random() < 0.4:
                texts = self.pools[self.rng.choice(["news", "prose", "everyday"])].texts
                near = [(self.rng.choice(texts), self.rng.choice(texts), 0.3) for _ in near]
            yield " ".join(row[0] for row in near), " ".join(row[1] for row in near), sum(row[2] for row in near) / size


class Neighbours:
    """Labels pairs within a pool by the teacher's cosine, on the scale that the judge gave its pairs there."""

    def __init__(self, examples: Examples, judged: dict[str, list[Row]]) -> None:
        self.pools = examples.pools
        self.rng = examples.rng
        self._places = {kind: {text: i for i, text in enumerate(pool.texts)} for kind, pool in self.pools.items()}
        kinds = [kind for kind in judged if kind in self.pools]
        cosines = np.concatenate([self._cosines(kind, judged[kind]) for kind in kinds])
        # The two have one distribution, so the labels keep the judge's whole range.
        self._scale = np.sort(cosines), np.sort([row[2] for kind in kinds for row in judged[kind]])
        self._intents = {
            row[1]: (name, row[0])
            for name, rows in examples.corpus.english.items()
            if name.startswith("intents")
            for row in rows
        }

    def _cosines(self, kind: str, rows: Sequence[Sequence]) -> np.ndarray:
        first, second = (self.pools[kind].vectors[[self._places[kind][row[side]] for row in rows]] for side in (0, 1))
        return (first * second).sum(1)

    def _labelled(self, kind: str, pairs: Sequence[Sequence]) -> list[Row]:
        rows = []
        for (a, b, *_), cosine in zip(pairs, self._cosines(kind, pairs), strict=True):
            (file, first), (other_file, second) = self._intents.get(a, ("", a)), self._intents.get(b, (" ", b))
            rows.append((a, b, cosine + (0.04 if first == second else -0.06) * (file == other_file)))
        scores = self.scores_of([row[2] for row in rows])
        return [(a, b, score) for (a, b, _), score in zip(rows, scores, strict=True)]

    def scores_of(self, cosines: Sequence[float]) -> list[float]:
        return np.interp(cosines, *self._scale).tolist()

    def blended(self, kind: str, judged: list[Row], share: float) -> list[Row]:
        """The judge's labels, with this share of the teacher's."""
        if kind not in self.pools:
            return judged
        return [
            (a, b, (1 - share) * own + share * row[2])
            for (a, b, own), row in zip(judged, self._labelled(kind, judged), strict=True)
        ]

    def pairs(self, kind: str, count: int, nearest: np.ndarray | None = None) -> list[Row]:
        """Of the teacher's neighbours, or of other `nearest` ones."""
        pool = self.pools[kind] if nearest is None else Pool(self.pools[kind].texts, self.pools[kind].vectors, nearest)
        found = near_pairs(pool, self.rng.choices(range(len(pool.nearest)), k=count), 100, self.rng)
        return self._labelled(kind, [(pool.texts[a], pool.texts[b]) for a, b in found])


def scored_jobs(corpus: Corpus) -> list[Row]:
    """JSTS as it is, and MLQE's z-scores as losses from a good translation."""
    return [
        (a, b, float(np.clip(4.5 + 0.6 * score, 2.5, 5)) if name.startswith("mlqe") else score)
        for name, rows in corpus.jobs.items()
        for a, b, score in rows
    ]


def with_noise(rows: Iterable[Row], share: float, rng: random.Random) -> Iterator[Row]:
    for a, b, score in rows:
        yield (noise.mistyped(a, rng), b, min(score, 4.8)) if rng.random() < share else (a, b, score)
