"""Changes of writing that leave the meaning."""

import random
import re
import unicodedata

from ....languages import LANGUAGES

_KEYS = "qwertyuiop asdfghjkl zxcvbnm"
_WORD = re.compile(r"[^\W\d_]{3,}")
_RETYPED = str.maketrans(LANGUAGES["de"].retyped)
_FOREIGN_LETTERS = [range(0x561, 0x587), range(0x10D0, 0x10F0), range(0xC15, 0xC28), range(0x1200, 0x1248)]
"""Armenian, Georgian, Telugu and Ethiopic, which the vocabulary lacks."""


def _slip(word: str, rng: random.Random) -> str:
    i = rng.randrange(rng.random() < 0.9, len(word))
    kind = rng.random()
    near = _KEYS[(_KEYS.find(word[i]) + rng.choice((-1, 1))) % len(_KEYS)].strip() if word[i] in _KEYS else ""
    other = near or rng.choice(word[1:])
    if kind < 0.3 and i:
        return word[: i - 1] + word[i] + word[i - 1] + word[i + 1 :]
    return (
        word[:i]
        + ("" if kind < 0.6 else rng.choice([word[i], other]) + word[i] if kind < 0.8 else other)
        + word[i + 1 :]
    )


def mistyped(text: str, rng: random.Random) -> str:
    """With a slip of the finger, no accents, a word split in two, or two words run together."""
    words = [found for found in _WORD.finditer(text) if found[0] < "\u3000"]
    kind = rng.random()
    if not words:
        return text
    if kind < 0.35 and not text.isascii():
        plain = unicodedata.normalize("NFD", text.translate(_RETYPED) if kind < 0.1 else text)
        return re.sub("[\u0300-\u036f]", "", plain).replace("ł", "l")
    word = rng.choices(words, [len(found[0]) ** 2 for found in words])[0]
    before, after = text[: word.start()], text[word.end() :]
    if kind > 0.88 and len(word[0]) > 5:
        cut = rng.randint(3, len(word[0]) - 2)
        return f"{before}{word[0][:cut]} {word[0][cut:]}{after}"
    if kind > 0.8:
        return before + word[0] + after.removeprefix(" ")
    return before + _slip(word[0], rng) + after


def unknown_word(rng: random.Random) -> str:
    return "".join(map(chr, rng.choices(rng.choice(_FOREIGN_LETTERS), k=rng.randint(2, 7))))


def enciphered(a: str, b: str, rng: random.Random) -> tuple[str, str]:
    """Both texts in one script that the vocabulary lacks, letter for letter."""
    letters = rng.choice(_FOREIGN_LETTERS)
    cipher = {ord("a") + i: rng.choice(letters) for i in range(26)}
    return a.lower().translate(cipher), b.lower().translate(cipher)
