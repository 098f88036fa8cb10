"""What each character counts as, and the markup that is taken out before any is read. No torch."""

import html
import re
import unicodedata

OTHER, LETTER, ACCENT, UNSPACED, DIGIT, SIGN, IGNORED = range(1, 8)
"""The classes. `UNSPACED` is of a script where no space ends a word, and `SIGN` a symbol or an emoji."""
# A normalised character is packed as: code (21 bits), class (3 bits), whether it was a capital (1 bit).
CODE = (1 << 21) - 1
CLASS_SHIFT = 21
UPPER = 1 << 24
EXPANSION = 4
"""The most characters that one may become."""

_FOLDED = {"ı": "i", "ß": "ss", "œ": "oe", "æ": "ae", "ς": "σ", "ى": "ي", "ة": "ه", "’": "'", "−": "-", "⁄": "/"}
_FOLDED |= {"ł": "l\u0335", "ø": "o\u0335", "đ": "d\u0335", "٫": ".", "٬": ",", "٪": "%"}
# Trade marks, the dot of a lower-cased Turkish İ, Arabic vowel marks and stretching, emoji variants and skin tones.
_IGNORED = re.compile("[™®©\u0307\u064b-\u065f\u0670\u0640\ufe00-\ufe0f\u20e3\U0001f3fb-\U0001f3ff]")
_UNSPACED = re.compile("[\u3005\u3041-\u309a\u30a1-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003ffff]")
# Format 2 takes these for plain letters: Thai and the parts of Korean syllables, and Hebrew vowel marks.
_ALSO_UNSPACED = re.compile("[\u0e01-\u0e3a\u0e40-\u0e4e\u1100-\u11ff]")
_ALSO_IGNORED = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]")
_SIGNS = "#%&@*^‰\u0338"  # the last is the stroke of a decomposed ≠
_HTML = "a|b|br|code|div|em|font|h[1-6]|hr|i|img|li|ol|p|pre|small|span|strong|sub|sup|table|t[dhr]|u|ul"
_ATTRIBUTES = r"""(?:\s+[\w:-]{1,40}=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*"""
_MARKUP = re.compile(
    rf"(?:<|&lt;)/?(?:{_HTML}){_ATTRIBUTES}\s*/?(?:>|&gt;)|(&(?:amp;){{0,3}}#?\w{{2,10}};)|(</?[a-z]\w{{0,40}}/?>)",
    re.IGNORECASE,
)
# Only Latin letters count as its neighbours: Chinese has no spaces, and in "2*3*4" or "a*b*c" it multiplies.
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9*])(\*{1,3})([^\s*](?:[^*]*[^\s*])?)\1(?![A-Za-z0-9*])")


def _class_of(character: str, reads_facts: bool) -> int:
    category = unicodedata.category(character)
    if category == "Cf" or _IGNORED.match(character) or (reads_facts and _ALSO_IGNORED.match(character)):
        return IGNORED
    if category in ("Sm", "Sc", "So") or character in _SIGNS:
        return SIGN
    if _UNSPACED.match(character) or (reads_facts and _ALSO_UNSPACED.match(character)):
        return UNSPACED
    if "\u0300" <= character <= "\u036f":
        return ACCENT
    return DIGIT if category == "Nd" else LETTER if category[0] in "LM" else OTHER


def normalised(character: str, reads_facts: bool = True) -> list[int]:
    """The packed characters that stand for one: lower case, with accents apart and look-alikes made alike."""
    plain = unicodedata.normalize("NFKD", character).lower()
    form = unicodedata.decomposition(character)
    if plain.isdigit() and form.startswith("<super>"):  # 10² is not 102
        plain = f"^{plain}"
    elif form.startswith("<fraction>"):
        plain = f" {plain}"
    if len(plain) > EXPANSION or _IGNORED.match(character):
        plain = character
    plain = "".join("-" if unicodedata.category(each) == "Pd" else _FOLDED.get(each, each) for each in plain)
    digits = (str(unicodedata.decimal(each, each)) for each in plain)
    return [ord(each) | _class_of(each, reads_facts) << CLASS_SHIFT | UPPER * character.isupper() for each in digits]


def without_markup(text: str) -> str:
    """A scraper's entities decoded and its tags blanked. The length stays, so that positions hold in both texts."""

    def plain(found: re.Match[str]) -> str:
        if found[1]:
            return html.unescape(re.sub("&(amp;)+(?=.)", "&", found[1])).ljust(len(found[1]), "\u200b")
        return re.sub("[<>]", " ", found[0]) if found[2] else " " * len(found[0])

    return _MARKUP.sub(plain, text)


def without_emphasis(text: str) -> str:
    """Markdown's asterisks blanked, from the inside out. Its underscores and backticks are dropped as punctuation."""
    for _ in range(min(text.count("*") // 2, 2)):
        text = _EMPHASIS.sub(lambda found: found[2].center(len(found[0]), "\u200b"), text)
    return text
