"""Two corrections to the word vectors, made after the network is trained."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...model.encoder import WordVectors
from ...model.reading import HASHED
from ...storage import Arrays
from ...text.lookup import FIRST_ROW
from .links import KINDS

_SURE_DICE, _RELATED_COSINE, _MEANT_COSINE = 0.3, 0.4, 0.9
_SYMBOLS, _SYMBOL_WEIGHT = slice(FIRST_ROW - HASHED, FIRST_ROW), 1.25


def turn_toward_meanings(meanings: Tensor, known: Arrays) -> None:
    """Fitting leaves "Morgen" on "tomorrow" and far from "morning". This turns a row toward each of its translations.

    Those are the English words that it often comes with, but for unrelated ones, which only stand next to it.
    """
    fitted, words = F.normalize(meanings), known["kind"] != KINDS.index("piece")
    for partners, dice in zip(known["partners"].T[::-1], known["dice"].T[::-1], strict=True):  # the likeliest last
        rows = np.flatnonzero(words & (dice > _SURE_DICE))
        rows = rows[((fitted[rows] * fitted[partners[rows]]).sum(1) > _RELATED_COSINE).numpy()]
        own, meant = F.normalize(meanings[rows]), fitted[partners[rows]]
        short = (_MEANT_COSINE - (own * meant).sum(1, keepdim=True)).clamp_min(0)
        meanings[rows] = F.normalize(own + short * meant) * meanings[rows].norm(dim=1, keepdim=True)


def retouch(vectors: WordVectors, known: Arrays) -> None:
    table = vectors.of_rows(torch.arange(len(vectors.table))).cpu()
    turn_toward_meanings(table[:, :-2], known)  # the last two columns mark the language
    table[_SYMBOLS] *= _SYMBOL_WEIGHT  # the teachers make light of them, but "C#" is not "C"
    vectors.fill(table.to(vectors.table.device))
