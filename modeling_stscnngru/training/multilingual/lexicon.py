"""Choosing the rows of the multilingual table, and the spellings that lead to each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from ...engines.compiled.reading import read
from ...model.reading import CONTINUES, EXACT, FIRST_ROW, GUESSED, KIND, MAX_PIECE, PIECE, UNKNOWN
from ...model.tokens import Reader, Tokens
from ...text import lookup
from . import numerals, units, words
from .abbreviations import listed_acronyms
from .corpus import Corpus
from .families import Vocabulary, vocabulary

_SLIPS = {"en": 16_000}
_OTHER_SLIPS = 3500
"""How many of a language's commonest words are also found with a letter wrong or left out."""
_ENDINGS, _FRAGMENTS, _EXTRA_WORDS, _EXTRA_COUNT = 2500, 3000, 9000, 5
_RARE, _FORM_RARITY = 1e-7, 14
_ENGLISH_WORD = 1e-5
_COMMON_WORD = 5e-4
"""A Roman numeral or a unit's symbol that some language uses this often is that word instead."""
_RIVAL = 7e-7
"""A language that uses a spelling less often than this has no claim on its row."""


@dataclass
class Entry:
    spelling: str
    kind: str
    """`number`, `symbol`, `word`, `piece`, `phrase` or `sense`."""
    parts: list[int]
    """The listed words whose mean the teachers' view of it is."""
    frequencies: dict[str, float] = field(default_factory=dict)
    language: str = "en"
    """The one whose meaning the row holds."""
    lemma: str = ""
    """The dictionary form, where it is known."""

    @property
    def frequency(self) -> float:
        return max(self.frequencies.values(), default=_RARE)


def read_all(reader: Reader, texts: Sequence[str], limit: int = 64) -> Tokens:
    """Their rows, without their spelling."""
    parts = (reader(texts[start : start + 8192], limit, read)[0] for start in range(0, max(len(texts), 1), 8192))
    return Tokens.joined([Tokens.in_turn(part.ids, part.lengths) for part in parts])


class Lexicon:
    """Entry i has the row `FIRST_ROW + i`."""

    def __init__(self, corpus: Corpus) -> None:
        self.folds = words.folds()
        self.entries: list[Entry] = []
        self.rows: dict[str, int] = {}
        """Of each word's spelling, and of other spellings that stand for it."""
        self.phrases: dict[tuple[int, ...], int] = {}
        self._forms: dict[str, int] = {}
        self._slips: set[int] = set()
        self._beside_numbers: list[lookup.Entry] = []
        self._spell = lookup.Speller(self.folds)
        texts = defaultdict(list)
        for _, text, language in chain(*corpus.parallel.values(), *corpus.lexicons.values()):
            texts[language].append(text)
        lists = {language: vocabulary(language, texts[language]) for language in words.WORDS}
        self.listed = list(dict.fromkeys(word for each in lists.values() for word in each.listed))
        """The words that the teachers read."""
        self._add_listed(lists)
        self._add_forms(lists, self._glosses(corpus))
        self._add_quantities(lists)
        self._add_pieces([self._spell(word, accents=False) for each in lists.values() for word in each.rare])
        self._add_extra_words(corpus)
        self._add_other_spellings(corpus, lists["de"].listed if "de" in lists else [])

    def add(self, entry: Entry) -> int:
        self.entries.append(entry)
        return FIRST_ROW + len(self.entries) - 1

    def __getitem__(self, row: int) -> Entry:
        return self.entries[row - FIRST_ROW]

    def parts_of(self, rows: Sequence[int]) -> list[int]:
        return [part for row in rows if row >= FIRST_ROW for part in self[row].parts]

    def reader(self) -> Reader:
        return Reader(lookup.lookup_table(self._lookups()), self.folds)

    def _lookups(self) -> Iterator[lookup.Entry]:
        rarities = lookup.rarities([entry.frequency for entry in self.entries])
        known = sorted((rarities[row - FIRST_ROW], row, spelling) for spelling, row in self.rows.items())
        yield from (lookup.word_entry(spelling, rare, row) for rare, row, spelling in known)
        for rare, row, spelling in known:  # the commonest word gets a spelling without accents
            plain = spelling if spelling.isascii() else self._spell(spelling, accents=False)
            if plain != spelling:
                yield lookup.word_entry(plain, rare, row)
            if row in self._slips and len(plain) > 3 and spelling == self[row].spelling:
                yield from lookup.slip_entries(plain, rare, row)
        yield from (lookup.word_entry(spelling, _FORM_RARITY, row) for spelling, row in self._forms.items())
        for i, entry in enumerate(self.entries):
            if entry.kind == "piece":
                yield lookup.piece_entry(entry.spelling, rarities[i], FIRST_ROW + i)
        yield from self._beside_numbers
        yield from lookup.phrase_entries(self.phrases.items())

    def _add_listed(self, lists: dict[str, Vocabulary]) -> None:
        place = {word: i for i, word in enumerate(self.listed)}
        frequencies: dict[str, dict[str, float]] = defaultdict(dict)
        surfaces: dict[str, dict[str, int]] = defaultdict(dict)
        for language, found in lists.items():
            listed = set(found.listed)
            for word, frequency in found.frequencies.items():
                if frequency < _RIVAL and word not in listed and language != "en":
                    continue
                frequencies[spelling := self._spell(word)].setdefault(language, frequency)
                if word in place:
                    surfaces[spelling].setdefault(language, place[word])

        def parts(text: str) -> list[int]:
            return [place[word] for word in text.replace("-", " ").split() if word in place]

        for value in numerals.VALUES:
            self.rows[str(value)] = self.add(
                Entry(str(value), "number", parts(numerals.number_word(value, "en")), {"": 1e-4})
            )
        for symbol, name in words.SYMBOLS.items():
            self.rows[symbol] = self.add(Entry(symbol, "symbol", parts(name), {"": 1e-4}))
        # A number word is its number, unless it is also a common word elsewhere, as Polish "ten" is.
        # Then it counts beside another number, but for English words such as "on", which often stand there.
        values: dict[str, dict[str, int]] = defaultdict(dict)
        for language in lists:
            for word, value in numerals.number_words(language):
                values[self._spell(word)][language] = value
        for spelling, meant in values.items():
            own = max(frequencies[spelling].get(language, 0) for language in meant)
            rival = max((f for language, f in frequencies[spelling].items() if language not in meant), default=0)
            if len(set(meant.values())) > 1 or set(spelling) & set(" -"):
                continue
            (value,) = set(meant.values())
            if rival <= own / 3:
                self.rows[spelling] = self.rows[str(value)]
            elif "en" in meant or frequencies[spelling].get("en", 0) < _ENGLISH_WORD:
                self._beside_numbers.append(lookup.numeral_entry(self._spell(spelling, accents=False), value))
        for numeral, value in numerals.roman_numerals():
            if max(frequencies[numeral].values(), default=0) < _COMMON_WORD:
                self.rows.setdefault(numeral, self.rows[str(value)])

        for spelling, seen in surfaces.items():
            if spelling not in self.rows:
                language = max(seen, key=frequencies[spelling].__getitem__)
                self.rows[spelling] = self.add(
                    Entry(spelling, "word", [seen[language]], frequencies[spelling], language)
                )
        for language in set(lists) - set(words.UNSPACED):
            common = lists[language].listed[: _SLIPS.get(language, _OTHER_SLIPS)]
            self._slips.update(self.rows[self._spell(word)] for word in common)

    def _glosses(self, corpus: Corpus) -> dict[tuple[str, str], int]:
        """For a word and its language, the row of the commonest English word that a lexicon gives for it."""
        found = [
            (row, word.lower(), language)
            for name in ("wiktionary", "cedict")
            for english, word, language in corpus.lexicons[name]
            if (row := self.rows.get(english.lower().removeprefix("to "))) and self[row].language == "en"
        ]
        return {(word, language): row for row, word, language in sorted(found, key=lambda x: self[x[0]].frequency)}

    def _add_forms(self, lists: dict[str, Vocabulary], glosses: dict[tuple[str, str], int]) -> None:
        """A word with no row takes its family's, or else its gloss's. Of two languages, the more frequent use wins."""
        best = dict(lists["en"].frequencies)
        for language, found in lists.items():
            for lemma, forms in found.families.items():
                spellings = [self._spell(word) for word in forms]
                rows = [self.rows[spelling] for spelling in spellings if spelling in self.rows]
                own = [row for row in rows if self[row].language == language]
                for row in own:
                    self[row].lemma = lemma
                if target := next(iter(own), 0) or glosses.get((lemma, language)) or next(iter(rows), 0):
                    for word, spelling in zip(forms, spellings, strict=True):
                        plain = self._spell(word, accents=False)
                        frequency = found.frequencies[word]
                        if spelling not in self.rows and frequency > best.get(plain, 0):
                            best[plain], self._forms[plain] = frequency, target
                        if spelling not in self.rows and spelling != plain:
                            self._forms.setdefault(spelling, target)

    def _add_quantities(self, lists: dict[str, Vocabulary]) -> None:
        """The words that count beside a number, with the other forms of their families: "пяти километрах"."""
        families = {
            language: {word: forms for forms in found.families.values() for word in forms}
            for language, found in lists.items()
        }

        def forms_of(word: str, language: str) -> list[str]:
            return [word, *families.get(language, {}).get(word.lower(), [])] if len(word) > 4 else [word]

        def is_common(spelling: str) -> bool:
            frequency = max(found.frequencies.get(spelling, 0) for found in lists.values())
            return frequency >= _COMMON_WORD and spelling not in units.LONE_LETTERS

        for language in lists:
            for word, value in numerals.words_beside_numbers(language):
                spellings = (self._spell(form, accents=False) for form in forms_of(word, language))
                self._beside_numbers += [lookup.numeral_entry(spelling, value) for spelling in spellings]
        written = [(form, unit) for word, unit, code in units.unit_words(lists) for form in forms_of(word, code)]
        for spelling, unit in units.unit_spellings(written, self._spell, is_common).items():
            self._beside_numbers.append(lookup.unit_entry(spelling, unit.power, unit.sign))
        for base in units.BASES:
            if row := self.rows.get(f"{base}s") or self.rows.get(base):
                self._beside_numbers.append(lookup.word_entry(units.Unit(base, 0).sign, _FORM_RARITY, row))

    def _add_pieces(self, rare: list[str]) -> None:
        """What it takes to spell the words beyond the lists: every letter, and common endings and fragments."""
        known = {self._spell(e.spelling, accents=False): e for e in self.entries if e.kind == "word"}
        endings = Counter[str]()
        fragments = Counter[str]()
        letters = Counter(chain(*known, *rare))
        for word in rare:
            if word < "\u3000":
                stem = next((end for end in range(len(word) - 1, 3, -1) if word[:end] in known), len(word))
                endings[word[stem:]] += 0 < len(word) - stem <= MAX_PIECE
                fragments.update(word[start : start + size] for size in (2, 3) for start in range(len(word) - size + 1))
        pieces = {**dict((+endings).most_common(_ENDINGS)), **dict(fragments.most_common(_FRAGMENTS)), **letters}
        holders: dict[str, list[int]] = defaultdict(list)
        for word, entry in known.items():
            for piece in {word[start : start + size] for size in range(1, MAX_PIECE + 1) for start in range(len(word))}:
                if piece in pieces and len(holders[piece]) < 30:
                    holders[piece] += entry.parts
        for piece, count in pieces.items():
            if piece < "\u3000":
                self.add(Entry(piece, "piece", holders[piece], {"": min(count * _RARE, 1e-4)}, ""))
            elif piece not in self.rows:  # in Chinese and Japanese, any character can be a word
                self.rows[piece] = self.add(Entry(piece, "word", holders[piece], {"zh": _RARE}, "zh"))

    def _add_extra_words(self, corpus: Corpus) -> None:
        """Words that the parallel text often uses and the lists lack."""
        reader = self.reader()
        counts = Counter[tuple[str, str]]()
        by_language = defaultdict(
            list, en=[*corpus.translations, *(short for short, _ in listed_acronyms() * _EXTRA_COUNT * 9)]
        )
        for _, text, language in chain.from_iterable(corpus.parallel.values()):
            by_language[language].append(text)
        for language, texts in by_language.items():
            for start in range(0, len(texts) * (language not in words.UNSPACED), 8192):
                tokens, spans = reader(part := texts[start : start + 8192], 64, read)
                assert tokens.marks is not None
                kinds = tokens.marks[:, KIND]
                found = np.flatnonzero((kinds & (GUESSED | PIECE) > 0) & (kinds & (CONTINUES | UNKNOWN | EXACT) == 0))
                owners = (tokens.starts + tokens.lengths).searchsorted(found, "right").tolist()
                counts.update(
                    (part[i][a:b].lower(), language) for i, (a, b) in zip(owners, spans[found].tolist(), strict=True)
                )
        common = [key for key, count in counts.most_common(_EXTRA_WORDS) if count >= _EXTRA_COUNT and key[0].isalpha()]
        tokens = read_all(reader, [word for word, _ in common])
        for (word, language), start, size in zip(common, tokens.starts, tokens.lengths, strict=True):
            if (spelling := self._spell(word)) not in self.rows:
                parts = self.parts_of(tokens.ids[start : start + size].tolist()[:1])
                self.rows[spelling] = self.add(Entry(spelling, "word", parts, {language: 1e-6}, language))

    def _add_other_spellings(self, corpus: Corpus, german: list[str]) -> None:
        for word in german:
            self.rows.setdefault(self._spell(words.without_umlauts(word)), self.rows[self._spell(word)])
        for wrong, right, _ in corpus.lexicons["misspellings"]:
            if (row := self.rows.get(right)) and wrong.isalpha():
                own = self.rows.get(wrong := self._spell(wrong))
                # The lists hold the commonest misspellings as words.
                if own is None or (
                    self[own].language == "en" and self[own].frequency < min(self[row].frequency / 30, 2e-6)
                ):
                    self.rows[wrong] = row
