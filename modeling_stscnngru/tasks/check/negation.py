"""Finding a negation in a text, and taking it out, by the patterns of `languages.toml`."""

from collections.abc import Iterable
from functools import cache

import regex

from ...languages import FIRST_LANGUAGES, LANGUAGES


class Negation:
    def __init__(self, codes: Iterable[str]) -> None:
        languages = [LANGUAGES[code] for code in dict.fromkeys(codes)]
        rules = [rule for each in languages for rule in each.affirmations or [[each.negation.pattern, ""]]]
        self._rules = [(regex.compile(pattern, regex.IGNORECASE), replacement) for pattern, replacement in rules]
        patterns = [pattern for pattern, _ in rules]
        self._plain = regex.compile("|".join(patterns), regex.IGNORECASE)
        patterns += [pattern for each in languages for pattern in (each.negation.pattern, each.denials) if pattern]
        self._any = regex.compile("|".join(patterns), regex.IGNORECASE)

    @staticmethod
    @cache
    def of(language: str) -> "Negation":
        return Negation([language] if language in LANGUAGES else FIRST_LANGUAGES)

    @staticmethod
    @cache
    def of_source(language: str) -> "Negation":
        """A table does not state the language of its sources, so English may be a guess."""
        return Negation.of("" if language == "en" else language)

    def is_in(self, text: str) -> bool:
        return bool(self._plain.search(text))

    def count(self, text: str) -> int:
        """With words such as "invalid" and "without"."""
        return len(self._any.findall(text))

    def affirmed(self, text: str) -> str:
        for pattern, replacement in self._rules:
            text = pattern.sub(replacement, text)
        return text
