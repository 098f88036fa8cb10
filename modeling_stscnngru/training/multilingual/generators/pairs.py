"""Which pairs the word vectors and the network learn from, and how many of each kind."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from ....corpora.pairs import Row
from ....scoring.scorer import Scorer
from ..data.abbreviations import acronyms
from ..data.corpus import Corpus
from ..data.hits import false_hits
from ..data.mining import Pool
from ..vectors.numerals import number_word
from .contrasts import Contrasts
from .examples import Examples, Neighbours, scored_jobs, with_noise, with_overlap
from .records import record_pairs
from .roles import role_pairs

UNIT = 1000
"""In which the kinds of generated pair are counted."""
_TEACHERS_SHARE = {"requests": 0.6, "questions": 0.5, "everyday": 0.15}
"""In the label of a judged pair. The judge learnt from captions and news."""
_NEIGHBOURS = {"requests": 50, "questions": 20, "labels": 12, "everyday": 15, "prose": 24, "news": 8}
_OWN_NEIGHBOURS = {"requests": 20, "questions": 8, "labels": 10, "everyday": 25, "prose": 14}
_FALSE_HITS = 6
_SHORT_TRANSLATIONS = 18


class PairMaker:
    def __init__(self, corpus: Corpus, pools: dict[str, Pool], judged: dict[str, list[Row]], seed: int) -> None:
        self.corpus = corpus
        self.examples = Examples(corpus, pools, seed)
        self.neighbours = Neighbours(self.examples, judged)
        blended = (self.neighbours.blended(kind, rows, _TEACHERS_SHARE.get(kind, 0)) for kind, rows in judged.items())
        self.judged = list(chain.from_iterable(blended))
        self.by_people = [row for row in corpus.benchmark if corpus.allows(*row[:2])] + corpus.scored
        self.scored = self.by_people + self.judged
        self.contrasts = Contrasts(self.examples, self.scored)

    def allowed(self, rows: list[Row]) -> list[Row]:
        """An edit may land on a held-out sentence by chance."""
        allowed = {text: self.corpus.allows(text) for text in {text for row in rows for text in row[:2]}}
        return [row for row in rows if allowed[row[0]] and allowed[row[1]]]

    def for_vectors(self) -> list[Row]:
        """The human-scored pairs are kept for the network: pairs that the vectors were fitted to look too easy."""
        contrasts = self.contrasts
        made = [
            *(row for row in self.examples.paraphrases(24 * UNIT) if row[0].isascii() and row[2] < 4.7),
            *contrasts.opposites(4 * UNIT, english=1),
            *contrasts.made(contrasts.other_names, 4 * UNIT, english=1),
            *contrasts.made(contrasts.facts, 2 * UNIT, english=1),
        ]
        return self.judged + self.allowed(made)

    def word_bounds(self) -> list[tuple[str, str, float, float]]:
        """Words, and the range that their cosine should be in."""
        same = [*acronyms(self.corpus), *((number_word(value, "en"), str(value)) for value in range(100))]
        opposed = [(a, b) for a, others in self.contrasts.opposite.items() for b in others if a < b]
        return [(a, b, 0.97, 1) for a, b in same] * 4 + [(a, b, -1, 0.35) for a, b in opposed]

    def _records(self, count: int) -> Iterator[Row]:
        made = record_pairs(count, self.examples.rng, self.contrasts.plain_words, self.contrasts.name_list)
        return (with_overlap(row, 0.3) for row in made)

    def for_network(self, own_neighbours: Callable[[list[str]], np.ndarray]) -> list[Row]:
        """`own_neighbours` finds the texts that the word vectors take for alike, rightly or not."""
        corpus = self.corpus
        examples = self.examples
        contrasts = self.contrasts
        rng = self.examples.rng
        near = [row for kind, count in _NEIGHBOURS.items() for row in self.neighbours.pairs(kind, count * UNIT)]
        for kind, count in _OWN_NEIGHBOURS.items():
            near += self.neighbours.pairs(kind, count * UNIT, own_neighbours(examples.pools[kind].texts))
        natural = [
            *examples.in_languages(corpus.scored * 6, english=0.5),
            *examples.in_languages(self.judged * 2, english=0.35),
            *examples.across([row for row in self.judged if row[2] > 2.5] * 3),
            *examples.in_languages(near, english=0.25),
            *scored_jobs(corpus),
            *examples.translations(170 * UNIT),
            *examples.labels(24 * UNIT),
            *examples.paraphrases(36 * UNIT),
            *examples.in_languages(examples.unrelated(20 * UNIT), english=0.3),
        ]
        edits = {contrasts.negations: 22, contrasts.numbers: 12, contrasts.facts: 36, contrasts.other_names: 24}
        edits |= {contrasts.swaps: 10, contrasts.roles: 1, contrasts.persons: 14}
        made = [
            *with_noise(natural, 0.08, rng),
            *chain.from_iterable(contrasts.made(edit, count * UNIT, english=0.65) for edit, count in edits.items()),
            *contrasts.made(contrasts.other_words, 45 * UNIT, english=0.5),
            *contrasts.opposites(26 * UNIT, english=0.6),
            *contrasts.boilerplate(self.scored, 5 * UNIT),
            *contrasts.expansions(acronyms(corpus), 7 * UNIT),
            *role_pairs(24 * UNIT, rng, examples.sentences),
            *self._records(40 * UNIT),
            *contrasts.long_swaps(34 * UNIT),
            *examples.poor_translations(25 * UNIT),
            *examples.rewritten(32 * UNIT),
            *examples.unreadable(self.scored, 4 * UNIT),
            *examples.paragraphs(self.scored, 3 * UNIT),
        ]
        return [*examples.in_languages(corpus.benchmark * 26, english=0.3), *self.allowed(made)]

    def for_polishing(self, scorer: Scorer) -> list[Row]:
        """Real pairs, which the first pass drowns in generated ones; and enough of the hard cases to keep them."""
        examples = self.examples
        contrasts = self.contrasts
        prose = [*self.neighbours.pairs("prose", 20 * UNIT), *self.neighbours.pairs("news", 10 * UNIT)]
        made = [
            *examples.in_languages(self.corpus.scored * 2 + prose, english=0.5),
            *examples.in_languages(self.judged[::2], english=0.6),
            *examples.in_one_language(self.neighbours.pairs("prose", 140 * UNIT)),
            *scored_jobs(self.corpus)[::2],
            *contrasts.opposites(8 * UNIT, english=0.75),
            *contrasts.made(contrasts.persons, UNIT, english=0.65),
            *contrasts.expansions(acronyms(self.corpus), UNIT),
            *contrasts.made(contrasts.numbers, UNIT, english=1),
            *contrasts.long_swaps(4 * UNIT),
            *self._records(4 * UNIT),
        ]
        false = list(false_hits(scorer, self.corpus, self.examples.pools, self.examples.rng.getrandbits(32)))
        false = self.examples.rng.sample(false, min(len(false), _FALSE_HITS * UNIT))
        scores = self.neighbours.scores_of([hit.cosine for hit in false])
        made += [(hit.first, hit.second, score) for hit, score in zip(false, scores, strict=True)]
        # Or it would learn to doubt every short pair across languages.
        return self.allowed([*made, *self.examples.short_translations(_SHORT_TRANSLATIONS * UNIT)])
