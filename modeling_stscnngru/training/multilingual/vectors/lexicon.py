"""Choosing the rows of the multilingual table, and the spellings that lead to each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import regex

from ....engines.compiled.library import fastest
from ....engines.compiled.reading import loop_of
from ....languages import LANGUAGES
from ....model.entries import FIRST_ROW, HAS_SENSES, HASH_SHIFT, MARKS_MATTER, PROFILE_SHIFT, ROW
from ....model.marks import CONTINUES, EXACT, GUESSED, KIND, PIECE, UNKNOWN
from ....model.reading import MAX_PIECE
from ....model.tokens import Reader, Tokens, finders
from ....text import lookup
from ..data import words
from ..data.abbreviations import listed_acronyms
from ..data.corpus import Corpus
from . import forms, numerals, units
from .families import Vocabulary, vocabulary
from .profiles import profiles

CODES = list(LANGUAGES)
_ENDINGS = 5000
_FRAGMENTS = 5000
_EXTRA_WORDS = 12_000
_EXTRA_COUNT = 5
_RARE = 1e-7
_ENGLISH_WORD = 1e-5
_COMMON_WORD = 5e-4
"""A Roman numeral or a unit's symbol that a language uses this often is that word instead."""
_RIVAL = 7e-7
"""A language that uses a spelling less often than this has no claim on its row."""
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]")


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
    read = loop_of(fastest(), reader)
    parts = (reader(texts[start : start + 8192], limit, read)[0] for start in range(0, max(len(texts), 1), 8192))
    return Tokens.joined([Tokens.in_turn(part.ids.copy(), part.lengths) for part in parts])


class Lexicon:
    """Entry i has the row `FIRST_ROW + i`."""

    def __init__(self, corpus: Corpus) -> None:
        self.folds = words.folds()
        self.spell = lookup.Speller(self.folds)
        self.entries: list[Entry] = []
        self.rows: dict[str, int] = {}
        """Of each word's spelling, and of other spellings that stand for it."""
        self.meanings: dict[tuple[str, str], int] = {}
        """Of a spelling that leads to another row in one language."""
        self.senses: dict[tuple[int, int], int] = {}
        """For a shared row and a language's column, the row that the language has instead."""
        self.phrases: dict[tuple[int, ...], int] = {}
        self._slips: set[int] = set()
        self._beside_numbers: list[lookup.Entry] = []
        lists = {
            code: vocabulary(language, corpus.texts_in(code, corpus.parallel), corpus.texts_in(code, corpus.lexicons))
            for code, language in LANGUAGES.items()
        }
        self.listed: dict[str, int] = {}
        """The words that the teachers read, each with its number."""
        self.listers: list[str] = []
        """The first language that lists each."""
        for code, found in lists.items():
            for text in [*(words.as_written(word, LANGUAGES[code]) for word in found.listed), *found.compounds]:
                if self.listed.setdefault(text, len(self.listers)) == len(self.listers):
                    self.listers.append(code)
        self.compounds = {compound: code for code, found in lists.items() for compound in found.compounds}
        self._profiles = profiles(lists, self.spell)
        self._marked = lookup.hashes(list(self._with_telling_marks(lists)))
        self._add_listed(lists)
        self._claims = forms.claims(self, lists, corpus)
        self._add_quantities(lists)
        self._add_pieces(lists)
        self._add_extra_words(corpus)
        self._add_misspellings(corpus)

    def add(self, entry: Entry) -> int:
        self.entries.append(entry)
        return FIRST_ROW + len(self.entries) - 1

    def __getitem__(self, row: int) -> Entry:
        return self.entries[row - FIRST_ROW]

    def parts_of(self, rows: Sequence[int]) -> list[int]:
        return [part for row in rows if row >= FIRST_ROW for part in self[row].parts]

    def row_in(self, spelling: str, language: str) -> int:
        return self.meanings.get((spelling, language)) or self.rows[spelling]

    def is_anothers(self, spelling: str, language: str) -> bool:
        """Whether it is a listed word of another language, with no row for this one."""
        entry = self[self.row_in(spelling, language)]
        return entry.kind == "word" and entry.language != language

    def reader(self) -> Reader:
        rarities = np.array([0] * FIRST_ROW + lookup.rarities([entry.frequency for entry in self.entries]))

        def listed(keys: np.ndarray, rows: Iterable[int]) -> np.ndarray:
            return np.stack([keys, rarities[found := np.array(list(rows), dtype=np.int64)], found], 1)

        known = lookup.hashes(list(self.rows))
        ambiguous = lookup.hashes([spelling for spelling, _ in self.meanings])
        columns = np.array([CODES.index(language) for _, language in self.meanings], dtype=np.int64)
        claimed, with_senses = forms.settle(self._claims, known, self.senses)
        entries = lookup.lookup_table(
            listed(known, self.rows.values()),
            listed(lookup.in_language(ambiguous, columns), self.meanings.values()),
            claimed,
            self._other_lookups(rarities.tolist()),
            self._profiles.entries,
        )
        keys = entries >> HASH_SHIFT
        # A word with a letter wrong is used where that word is.
        of_rows = np.zeros(len(rarities), np.int64)
        of_rows[FIRST_ROW:] = self._profiles.of(lookup.hashes([entry.spelling for entry in self.entries]))
        own = self._profiles.of(keys)
        usage = np.where(own, own, of_rows[(entries & ROW).clip(max=len(of_rows) - 1)]) << PROFILE_SHIFT
        usage |= HAS_SENSES * np.isin(keys, np.concatenate([ambiguous, with_senses]))
        usage |= MARKS_MATTER * np.isin(keys, self._marked)
        tables = {"entries": entries, "folds": self.folds, "usage": usage.astype(np.int16)}
        return Reader({**tables, "profiles": self._profiles.table, **finders(entries)})

    def _other_lookups(self, rarities: list[int]) -> Iterator[lookup.Entry]:
        for row in sorted(self._slips, key=lambda row: (rarities[row], row)):
            if len(plain := self.spell(self[row].spelling, accents=False)) > 3 and self[row].kind == "word":
                yield from lookup.slip_entries(plain, rarities[row], row)
        for row, entry in enumerate(self.entries, FIRST_ROW):
            if entry.kind == "piece":
                yield lookup.piece_entry(entry.spelling, rarities[row], row)
        yield from self._beside_numbers
        yield from lookup.phrase_entries(self.phrases.items())

    def _with_telling_marks(self, lists: dict[str, Vocabulary]) -> Iterator[str]:
        """The words that differ from another of their language in accents alone. Parts of numbers are found without."""
        for code, found in lists.items():
            counting = {word for word, _ in numerals.words_beside_numbers(code)}
            counting |= {word for word, _, _ in numerals.words_after_digits(code)}
            alike = defaultdict(set)
            for word in found.listed:
                plain = self.spell(word, accents=False)
                if LANGUAGES[code].marks_matter or plain != self.spell(word):
                    alike[plain].add(self.spell(word))
            marked = chain.from_iterable(each for each in alike.values() if len(each) > 1)
            yield from set(marked) - set(map(self.spell, counting))

    def _add_listed(self, lists: dict[str, Vocabulary]) -> None:
        listers: dict[str, dict[str, int]] = defaultdict(dict)
        for code, found in lists.items():
            for word in found.listed:
                listers[self.spell(word)].setdefault(code, self.listed[words.as_written(word, LANGUAGES[code])])
        frequencies: dict[str, dict[str, float]] = defaultdict(dict)
        for code, found in lists.items():
            for word, frequency in found.frequencies.items():
                spelling = self.spell(word)
                if code == "en" or (spelling in listers and (frequency >= _RIVAL or code in listers[spelling])):
                    frequencies[spelling].setdefault(code, frequency)

        def parts(text: str) -> list[int]:
            return [self.listed[word] for word in text.replace("-", " ").split() if word in self.listed]

        for value in numerals.VALUES:
            entry = Entry(str(value), "number", parts(numerals.number_word(value, "en")), {"": 1e-4})
            self.rows[str(value)] = self.add(entry)
        for symbol, name in words.SYMBOLS.items():
            self.rows[symbol] = self.add(Entry(symbol, "symbol", parts(name), {"": 1e-4}))
        values = self._number_words(frequencies)
        for spelling in {**listers, **values}:
            used = frequencies[spelling]
            meant = values.get(spelling, {})
            as_word = [code for code in listers.get(spelling, ()) if code not in meant]
            row = 0
            if as_word:
                code = max(as_word, key=lambda code: (min(1, LANGUAGES[code].prior), used[code]))
                shared = {code: frequency for code, frequency in used.items() if code not in meant}
                row = self.add(Entry(spelling, "word", [listers[spelling][code]], shared, code))
            self._give_rows(spelling, row, as_word, meant, used)
        for code, found in lists.items():
            common = found.listed[: LANGUAGES[code].typos * (not LANGUAGES[code].unspaced)]
            self._slips.update(self.row_in(self.spell(word), code) for word in common)

    def _number_words(self, frequencies: dict[str, dict[str, float]]) -> dict[str, dict[str, int]]:
        """For each spelling, its value in the languages where it is a number."""
        values: dict[str, dict[str, int]] = defaultdict(dict)
        for code in CODES:
            for word, value in numerals.number_words(code):
                if not set(word) & set(" -"):
                    values[self.spell(word)].setdefault(code, value)
            for numeral, value in numerals.roman_numerals():
                if frequencies[numeral].get(code, 0) < _COMMON_WORD:
                    values[numeral].setdefault(code, value)
        return values

    def _give_rows(
        self, spelling: str, row: int, as_word: list[str], meant: dict[str, int], used: dict[str, float]
    ) -> None:
        """A spelling is a number in the languages that mean one by it, and a word, as Polish "ten" is, in others."""
        weights = {code: LANGUAGES[code].prior * used.get(code, _RARE) for code in (*meant, *as_word)}
        usual = max(weights, key=weights.__getitem__)
        rows = {code: self.rows[str(meant[code])] if code in meant else row for code in weights}
        self.rows[spelling] = rows[usual]
        for code, own in rows.items():
            if own != rows[usual] and (code in meant or weights[code] > weights[usual] / 60):
                self.meanings[spelling, code] = own
        # Few words may be all that a text has to tell its language by, so beside a number it counts anyway.
        if usual not in meant and len(set(meant.values())) == 1 and used.get("en", 0) < _ENGLISH_WORD:
            plain = self.spell(spelling, accents=False)
            self._beside_numbers.append(lookup.numeral_entry(plain, next(iter(meant.values()))))

    def _add_quantities(self, lists: dict[str, Vocabulary]) -> None:
        """The words that count beside a number, with the other forms of their families: "пяти километрах"."""
        families = {
            language: {word: family for family in found.families.values() for word in family}
            for language, found in lists.items()
        }

        usual = [found.frequencies for code, found in lists.items() if LANGUAGES[code].prior >= 1]

        def is_free(spelling: str, value: int | None) -> bool:
            """A link does harm only between two numbers, so only English can object to one."""
            return all(each.get(spelling, 0) < _ENGLISH_WORD for each in usual[: None if value else 1])

        def forms_of(word: str, language: str) -> list[str]:
            return [word, *families.get(language, {}).get(word.lower(), [])] if len(word) > 4 else [word]

        def is_common(spelling: str) -> bool:
            frequency = max(
                min(1, LANGUAGES[code].prior) * each.frequencies.get(spelling, 0) for code, each in lists.items()
            )
            return frequency >= _COMMON_WORD and spelling not in units.LONE_LETTERS

        for language in lists:
            for word, value in numerals.words_beside_numbers(language):
                spellings = (self.spell(form, accents=False) for form in forms_of(word, language))
                self._beside_numbers += [
                    lookup.numeral_entry(spelling, value)
                    for spelling in spellings
                    if LANGUAGES[language].prior >= 1 or is_free(spelling, value)
                ]
            for word, digit, value in numerals.words_after_digits(language):
                self._beside_numbers.append(lookup.after_digit_entry(self.spell(word, accents=False), digit, value))
        written = [(form, unit) for word, unit, code in units.unit_words(lists) for form in forms_of(word, code)]
        for spelling, unit in units.unit_spellings(written, self.spell, is_common).items():
            self._beside_numbers.append(lookup.unit_entry(spelling, unit.power, unit.sign))
        for base in units.BASES:
            if row := self.rows.get(f"{base}s") or self.rows.get(base):
                self._beside_numbers.append(lookup.word_entry(units.Unit(base, 0).sign, forms.RARITY, row))

    def _add_pieces(self, lists: dict[str, Vocabulary]) -> None:
        """What it takes to spell the words beyond the lists: every letter, and common endings and fragments."""
        known = {self.spell(e.spelling, accents=False): e for e in self.entries if e.kind == "word"}
        spaced = [found for code, found in lists.items() if not LANGUAGES[code].unspaced]
        rare = [self.spell(word, accents=False) for found in spaced for word in found.rare]
        endings = Counter[str]()
        fragments = Counter[str]()
        for word in rare:
            stem = next((end for end in range(len(word) - 1, 3, -1) if word[:end] in known), len(word))
            endings[word[stem:]] += 0 < len(word) - stem <= MAX_PIECE
            fragments.update(word[start : start + size] for size in (2, 3) for start in range(len(word) - size + 1))
        letters = Counter(letter for letter in chain(*known, *rare) if not _UNSPACED.match(letter))
        pieces = {**dict((+endings).most_common(_ENDINGS)), **dict(fragments.most_common(_FRAGMENTS)), **letters}
        # In an unspaced script, any character can be a word.
        characters = {
            spelling: code
            for code in reversed(lists)
            if LANGUAGES[code].unspaced
            for character in dict.fromkeys(chain(*lists[code].listed, *lists[code].rare))
            if (spelling := self.spell(character)) and spelling not in self.rows
        }
        holders: dict[str, list[int]] = defaultdict(list)
        for word, entry in known.items():
            for piece in {word[start : start + size] for size in range(1, MAX_PIECE + 1) for start in range(len(word))}:
                if (piece in pieces or piece in characters) and len(holders[piece]) < 30:
                    holders[piece] += entry.parts
        for piece, count in pieces.items():
            self.add(Entry(piece, "piece", holders[piece], {"": min(count * _RARE, 1e-4)}, ""))
        for spelling, code in characters.items():
            self.rows[spelling] = self.add(Entry(spelling, "word", holders[spelling], {code: _RARE}, code))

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
            told = reader.told(CODES.index(language))
            for start in range(0, len(texts) * (not LANGUAGES[language].unspaced), 8192):
                tokens, spans = told(part := texts[start : start + 8192], 64, loop_of(fastest(), told))
                assert tokens.marks is not None
                kinds = tokens.marks[:, KIND]
                found = np.flatnonzero((kinds & (GUESSED | PIECE) > 0) & (kinds & (CONTINUES | UNKNOWN | EXACT) == 0))
                owners = (tokens.starts + tokens.lengths).searchsorted(found, "right").tolist()
                counts.update(
                    (part[i][a:b].lower(), language) for i, (a, b) in zip(owners, spans[found].tolist(), strict=True)
                )
        common = [
            key
            for key, count in counts.most_common(_EXTRA_WORDS)
            if count >= _EXTRA_COUNT and _LETTERS.fullmatch(key[0])
        ]
        tokens = read_all(reader.told(0), [word for word, _ in common])
        for (word, language), start, size in zip(common, tokens.starts, tokens.lengths, strict=True):
            if (spelling := self.spell(word)) not in self.rows:
                parts = self.parts_of(tokens.ids[start : start + size].tolist()[:1])
                self.rows[spelling] = self.add(Entry(spelling, "word", parts, {language: 1e-6}, language))

    def _add_misspellings(self, corpus: Corpus) -> None:
        for wrong, right, _ in corpus.lexicons["misspellings"]:
            if (row := self.rows.get(right)) and wrong.isalpha():
                own = self.rows.get(wrong := self.spell(wrong))
                # The lists hold the commonest misspellings as words.
                if own is None or self[own].frequencies.get("en", 0) < min(self[row].frequency / 30, 2e-6):
                    if own is None or (self[own].language == "en" and self[own].kind == "word"):
                        self.rows[wrong] = row
                    elif self[own].kind == "word":
                        self.meanings[wrong, "en"] = row
