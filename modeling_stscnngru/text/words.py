"""The paper's preparation: punctuation removed, lower case, split into words."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex
from nltk.tokenize import WordPunctTokenizer
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from .special import SPECIAL_TOKENS, pair_template

_INVISIBLE = r"\p{Cf}"
_PUNCTUATION = r"[^\p{L}\p{M}\p{N}]+"
_NLTK = WordPunctTokenizer()


def nltk_words(text: str) -> list[str]:
    """The words of a text as NLTK splits them. This splitter needs no download."""
    plain = unicodedata.normalize("NFC", regex.sub(_INVISIBLE, "", text)).lower()
    return _NLTK.tokenize(regex.sub(_PUNCTUATION, " ", plain))


def count_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in nltk_words(text))


def word_tokenizer(words: Iterable[str]) -> Tokenizer:
    """The same preparation as a stock fast tokenizer, which needs neither NLTK nor remote code."""
    vocabulary = {token: index for index, token in enumerate([*SPECIAL_TOKENS, *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace(Regex(_INVISIBLE), ""), normalizers.NFC(), normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_PUNCTUATION), behavior="removed"),
            pre_tokenizers.Split(Regex(r"\p{No}+"), behavior="isolated"),  # NLTK parts "train¹" in two
        ]
    )
    tokenizer.post_processor = pair_template()
    return tokenizer
