"""Which language each translation is in: its file's, another, or one that the model does not read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...catalogues.entry import Entry
from ...catalogues.languages import base
from ...languages import LANGUAGE_NAMES, read_by
from ...scoring.scorer import Scorer
from .markup import Message, Pair

_ALIASES = {"no": "nb", "iw": "he", "in": "id"}
"""As Android and older programs name them."""
_FEWEST_WORDS = 3
_SENTENCE_WORDS = 4
_LEAD, _LEAD_A_WORD, _SURELY_UNREAD = 2.5, 0.25, 4
"""In powers of ten: the odds for another language from which a translation is in that one."""


class Spoken(NamedTuple):
    language: str
    """The file's, or else the likeliest; "" where neither is known."""
    is_read: bool
    fault: str


def stated_code(language: str) -> str:
    return _ALIASES.get(base(language), base(language))


def _own_words(source: Message, target: Message) -> list[str]:
    """Terms that a translation takes over from its source say nothing of its language."""
    borrowed = {word.casefold() for word in source.words if len(word) > 2}
    return [word for word in target.words if word.casefold() not in borrowed]


def spoken(scorer: Scorer, entries: Sequence[Entry], pairs: Sequence[Pair]) -> list[Spoken]:
    """For entries of one stated language, or of none."""
    codes = read_by(scorer.config)
    stated = stated_code(entries[0].language) if entries else ""
    if stated and stated not in codes and not scorer.translator:
        return [Spoken(stated, False, "")] * len(entries)
    if not scorer.config.profiles or (stated and stated not in codes):
        return [Spoken(stated, True, "")] * len(entries)
    own = [_own_words(source, target) for source, target in pairs]
    votes = scorer.runner.language_votes(list(map(" ".join, own)))
    words = np.array(list(map(len, own)))
    best = votes[:, :-1].argmax(1).tolist()
    if not stated:  # labels are too short to tell, so the sentences speak for them
        sentences = votes[words >= _SENTENCE_WORDS, -1]
        is_read = bool(2 * np.count_nonzero(sentences >= 0) <= len(sentences))
        return [Spoken(codes[k], is_read, "") for k in best]
    leads = votes[:, :-1].max(1) - votes[:, codes.index(stated)]
    faults = []
    for k, lead, doubt, count in zip(best, leads, votes[:, -1], words, strict=True):
        is_other = lead >= _LEAD + _LEAD_A_WORD * count
        name = LANGUAGE_NAMES.get(codes[k], codes[k]) if doubt < 0 else "another language"
        faults.append(f"reads as {name}" if count >= _FEWEST_WORDS and (is_other or doubt >= _SURELY_UNREAD) else "")
    return [Spoken(stated, True, fault) for fault in faults]
