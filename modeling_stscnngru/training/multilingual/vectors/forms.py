"""The spellings that have no row of their own, and lead to another's: rarer forms, and words typed without accents."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....languages import LANGUAGES
from ....model.entries import FIRST_ROW
from ....text import lookup
from ..data.corpus import Corpus
from .families import Vocabulary

if TYPE_CHECKING:
    from .lexicon import Lexicon

RARITY = 14
_UNACCENTED = 0.1
"""The weight of a spelling's claim where it is a word without its accents."""
_WORTH_A_SENSE = 1e-6
_WORTH_UNACCENTED = 3e-6


class Claim(NamedTuple):
    spelling: str
    weight: float
    rarity: int
    row: int
    """0 for an English word that has none, which only keeps others off."""


class Claims(NamedTuple):
    """Heaviest first."""

    keys: np.ndarray
    languages: np.ndarray
    weights: np.ndarray
    rarities: np.ndarray
    rows: np.ndarray


def _glosses(lexicon: "Lexicon", corpus: Corpus) -> dict[tuple[str, str], int]:
    """For a word and its language, the row of the commonest English word that a lexicon gives for it."""
    found = [
        (row, word.lower(), language)
        for name in ("wiktionary", "cedict")
        for english, word, language in corpus.lexicons[name]
        if (row := lexicon.rows.get(english.lower().removeprefix("to "))) and lexicon[row].language == "en"
    ]
    return {(word, language): row for row, word, language in sorted(found, key=lambda x: lexicon[x[0]].frequency)}


def _of_language(
    lexicon: "Lexicon", code: str, found: Vocabulary, glosses: dict[tuple[str, str], int]
) -> Iterator[Claim]:
    """A word with no row takes its family's, or else its gloss's."""
    language = LANGUAGES[code]
    spell = lexicon.spell
    listed = set(found.listed)
    retyped = str.maketrans(language.retyped)
    rarities = lookup.rarities([found.frequencies[word] for word in found.listed])
    for word, rare in zip(found.listed, rarities, strict=True):
        row = lexicon.row_in(spell(word), code)
        for other in {spell(word, accents=False), spell(word.translate(retyped))} - {spell(word)}:
            if other not in listed:
                yield Claim(other, _UNACCENTED * found.frequencies[word], rare, row)
    if code == "en":
        yield from (Claim(spell(word), found.frequencies[word], RARITY, 0) for word in found.rare)

    for lemma, forms in found.families.items():
        rows = [row for word in forms if word in listed and (row := lexicon.row_in(spell(word), code))]
        own = [row for row in rows if lexicon[row].language == code]
        for row in own:
            lexicon[row].lemma = lemma
        if not (target := next(iter(own or rows), 0) or glosses.get((lemma, code), 0)):
            target = next((row for word in forms if (row := lexicon.rows.get(spell(word), 0))), 0)
        for word in (word for word in forms if target and word not in listed):
            spelling, plain = spell(word), spell(word, accents=False)
            frequency = found.frequencies[word]
            if spelling not in lexicon.rows or (rows and word != lemma and lexicon.is_anothers(spelling, code)):
                yield Claim(spelling, frequency, RARITY, target)
            if plain != spelling and (language.prior >= 1 or frequency >= _WORTH_UNACCENTED) and plain not in listed:
                yield Claim(plain, _UNACCENTED * frequency, RARITY, target)


def claims(lexicon: "Lexicon", lists: dict[str, Vocabulary], corpus: Corpus) -> Claims:
    glosses = _glosses(lexicon, corpus)
    parts = defaultdict(list)
    for column, (code, found) in enumerate(lists.items()):
        own = list(_of_language(lexicon, code, found, glosses))
        parts["keys"].append(lookup.hashes([claim.spelling for claim in own]))
        parts["languages"].append(np.full(len(own), column))
        parts["weights"].append(min(1, LANGUAGES[code].prior) * np.array([claim.weight for claim in own]))
        parts["rarities"].append(np.array([claim.rarity for claim in own], dtype=np.int64))
        parts["rows"].append(np.array([claim.row for claim in own], dtype=np.int64))
    order = np.argsort(-np.concatenate(parts["weights"]), kind="stable")
    return Claims(**{name: np.concatenate(arrays)[order] for name, arrays in parts.items()})


def settle(claimed: Claims, taken: np.ndarray, senses: dict[tuple[int, int], int]) -> tuple[np.ndarray, np.ndarray]:
    """The entries of the claims, and the hashes of the words that get senses by them.

    The heaviest claim gets a spelling, unless its hash is `taken`. Another language's becomes its sense there.
    `senses` gives the row that a language has in place of a shared one.
    """
    keys, languages, weights, rarities, rows = claimed
    replaced = np.array(sorted((row << 8 | language, own) for (row, language), own in senses.items()) or [(-1, 0)])
    places = replaced[:, 0].searchsorted(rows << 8 | languages).clip(max=len(replaced) - 1)
    rows = np.where(replaced[places, 0] == rows << 8 | languages, replaced[places, 1], rows)
    _, firsts, slots = np.unique(keys, return_index=True, return_inverse=True)
    winners = firsts[slots]
    free = ~np.isin(keys, taken)
    wins = free & (winners == np.arange(len(keys)))
    beaten = ~free | ((languages != languages[winners]) & (rows != rows[winners]))
    in_sense = beaten & (rows >= FIRST_ROW) & (weights >= _UNACCENTED * _WORTH_A_SENSE)
    own = np.stack([lookup.in_language(keys, languages), rarities, rows], 1)[in_sense]
    return np.concatenate([np.stack([keys, rarities * (rows > 0), rows], 1)[wins], own]), keys[in_sense]
