"""The languages that the multilingual model is built for, from `languages.toml`."""

import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Language:
    """
    Args:
        scripts: What the Unicode names of its letters start with.
        unspaced: No spaces part its words, or its particles from them, so the reader must find them.
        frequencies: For a language that `wordfreq` lacks, a package's file with a word and its count on each line.
        words: How many get a row of the table.
        forms: How many are sorted into families, which share rows (0: each word stands alone).
        common: The share of the rows that goes to the commonest words, whatever their family.
        longest_unlisted: A longer word of the training text that the frequency list lacks is left out.
        compounds: How many words of several syllables, written apart, get a row.
        affixes: Patterns whose removal leaves another form of the word, where `simplemma` knows none.
        negative: A pattern that marks a form as its word's negation, which must not share that word's row.
        folds: Letters that are read as others, in every language.
        retyped: Letters, and what people type for them on a keyboard that lacks them.
        final_letters: Letters that end a word in another shape than `wordfreq` gives them.
        marks_matter: A word without its accents is another word, if the language has that one too.
        typos: How many of the commonest words are also found with a letter wrong or left out.
        numerals: `cldr:LOCALE` for the number words of CLDR. Otherwise those of `num2words`.
        more_numerals: Those that the source lacks.
        ambiguous_numerals: Number words that often mean something else, and so are not read as numbers.
        nots: A pattern for the words that make a sentence negative.
        affirmations: Patterns and their replacements, with which `check` takes a negation out. By default, `nots` go.
        denials: A pattern for other ways to say no, such as "invalid", which may translate a negation.
        negations: Patterns and their replacements. The first that applies negates a sentence, for training.
        verb_apart: The verb does not stand between subject and object, so word order teaches nothing of roles.
        prior: The odds that a text is in this language, before any word is read. One under 1 takes no row from
            another language that spells a word alike.
        paraphrase_teacher: Its words are read by the paraphrase teacher too, and not only by the translation teacher.
    """

    code: str
    name: str
    scripts: list[str] = field(default_factory=lambda: ["LATIN"])
    unspaced: bool = False
    frequencies: str = ""
    words: int
    forms: int = 0
    common: float = 0.3
    longest_unlisted: int = 99
    compounds: int = 0
    affixes: list[str] = field(default_factory=list)
    negative: str = ""
    folds: dict[str, str] = field(default_factory=dict)
    retyped: dict[str, str] = field(default_factory=dict)
    final_letters: dict[str, str] = field(default_factory=dict)
    marks_matter: bool = False
    typos: int = 700
    numerals: str = ""
    more_numerals: dict[str, int] = field(default_factory=dict)
    ambiguous_numerals: list[str] = field(default_factory=list)
    nots: str
    affirmations: list[list[str]] = field(default_factory=list)
    denials: str = ""
    negations: list[list[str]] = field(default_factory=list)
    verb_apart: bool = False
    prior: float = 0.3
    paraphrase_teacher: bool = False

    @cached_property
    def negation(self) -> Any:
        import regex  # its \w takes the vowel signs of Indian scripts

        return regex.compile(self.nots if self.unspaced else rf"\b(?:{self.nots})\b", regex.IGNORECASE)

    @property
    def in_characters(self) -> bool:
        return "CJK" in self.scripts


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
LANGUAGES = {code: Language(code=code, **row) for code, row in _TABLE.items()}
LANGUAGE_NAMES = {code: language.name for code, language in LANGUAGES.items()}
FIRST_LANGUAGES = ["en", "es", "ar", "tr", "de", "fr", "it", "pt", "nl", "pl", "ru", "zh", "ja"]
"""Those of formats 1 and 2, and of the translators."""


def read_by(config: Any) -> list[str]:
    """The codes of the languages that a model reads. One that cannot tell them apart does not record them."""
    return config.languages if config.profiles else FIRST_LANGUAGES if config.preset == "multilingual" else ["en"]
