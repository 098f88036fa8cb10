"""The loop that gives back the tokens of `scoring/packing.py`. They lie far apart, so it fetches them ahead."""

from ...model.marks import AHEAD, BEHIND, MARKS
from .lanes import after, prefetch
from .records import Int32s, Int64s
from .workspace import LINE, Packed

_AHEAD = 4
"""Texts. Their places are fetched twice as early as their words."""


def unpack(p: Packed, starts: Int64s, lengths: Int64s, count: int, ids: Int32s, marks: Int32s) -> None:
    at = 0
    for text in range(count):
        far, near = min(text + 2 * _AHEAD, count - 1), min(text + _AHEAD, count - 1)
        for token in range(starts[far], starts[far] + lengths[far] + LINE // 2, LINE // 2):
            prefetch(p.places, token)
            prefetch(p.links, 2 * token)
        for token in range(starts[near], starts[near] + lengths[near]):
            prefetch(p.words, p.places[token] * MARKS)
        for token in range(starts[text], starts[text] + lengths[text]):
            word, own = after(p.words, p.places[token] * MARKS), after(marks, at * MARKS)
            for k in range(MARKS):
                own[k] = word[k]
            ids[at] = word[AHEAD]
            own[AHEAD], own[BEHIND] = p.links[2 * token], p.links[2 * token + 1]
            at += 1
