"""The multilingual tokenizer: whole words where they are common, pieces where they are not.

`scoring/fused/tokenizer.py` follows the same rules in compiled code; change the two together.
"""

from collections.abc import Iterable

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from .special import SPECIAL_TOKENS, pair_template

WORD_START = "▁"

# Scripts whose words run together (Chinese, Japanese) or take prefixes (Arabic). Their words carry
# no start mark, so that any of them can also be a piece of a longer run.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\x{30FC}\x{3099}\x{309A}\x{0621}-\x{064A}\x{0671}-\x{06D3}]"
LETTER = rf"[\p{{L}}\p{{M}}&&[^{UNSPACED}]]"
SYMBOL = r"[\p{Sc}%+°]"

# Invisible characters, the dot of a lower-cased Turkish İ, and Arabic vowel marks and stretching.
_IGNORED = r"[\p{Cf}\x{0307}\x{064B}-\x{065F}\x{0670}\x{0640}\x{FE00}-\x{FE0F}]"
_FOLDED = {"ı": "i", "ß": "ss", "ى": "ي", "ة": "ه", "’": "'", "[,٫٬]": ".", "٪": "%", WORD_START: " "} | {
    f"[{chr(0x660 + digit)}{chr(0x6F0 + digit)}]": str(digit) for digit in range(10)
}


def character_steps() -> list[normalizers.Normalizer]:
    """The part of normalisation that looks at one character at a time."""
    folds = [normalizers.Replace(Regex(pattern), plain) for pattern, plain in _FOLDED.items()]
    return [normalizers.NFKD(), normalizers.Lowercase(), normalizers.Replace(Regex(_IGNORED), ""), *folds]


def piece_tokenizer(pieces: Iterable[tuple[str, float]] = ()) -> Tokenizer:
    """A tokenizer that splits each run of text into the pieces with the highest total score."""
    vocabulary = [*((token, -20.0) for token in SPECIAL_TOKENS), *pieces]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=SPECIAL_TOKENS.index("[UNK]")))
    tokenizer.normalizer = normalizers.Sequence(
        [
            *character_steps(),
            normalizers.Replace(Regex(r"(?<=n)'(?=t)"), ""),  # "isn't" stays one word
            normalizers.Replace(Regex(r"(?<=[0-9])\.(?=[0-9]{3}(?![0-9]))"), ""),  # 12,000 is 12000
            normalizers.Replace(Regex(rf"(?<!{LETTER})(?={LETTER})"), WORD_START),
        ]
    )
    runs = rf"{WORD_START}{LETTER}+|{UNSPACED}+|(?<=[0-9])\.[0-9]+|[0-9]+|{SYMBOL}"
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(runs), behavior="removed", invert=True)
    tokenizer.post_processor = pair_template()
    return tokenizer


def runs_of(tokenizer: Tokenizer, text: str) -> list[str]:
    """The normalised runs of a text, before they are split into pieces."""
    return [run for run, _ in tokenizer.pre_tokenizer.pre_tokenize_str(tokenizer.normalizer.normalize_str(text))]
