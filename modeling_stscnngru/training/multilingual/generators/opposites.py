"""Pairs of English words with opposite meanings."""

import wordfreq

from ..data import wordnet

# Model-written: everyday contrasts that WordNet does not mark.
_LISTED = """
on off, in out, up down, inside outside, indoors outdoors, open closed, large small, quickly slowly, win lose,
won lost, bought sold, before after, above below, over under, higher lower, rose fell, always never, better worse,
laughing crying, with without, allowed forbidden, allow block, allow deny, approve reject, accept decline, enter leave,
add remove, add delete, create delete, show hide, upload download, send receive, sent received, login logout, start end,
pause resume, next previous, deposit withdraw, deposit withdrawal, raise reduce, increase reduce, confirm cancel,
book cancel, upgrade downgrade, online offline, join leave, lend borrow, left right, louder quieter, yes no, all none,
morning evening, today tomorrow, yesterday tomorrow, hire fire, profit loss, passed failed, succeeded failed, to from,
collapse expand, attach remove, minimum maximum, earlier later, oldest newest, inbound outbound, arrival departure"""
_PREFIXES = ("un", "dis", "de", "non")


def _forms(word: str) -> list[str]:
    stem = word.removesuffix("e")
    return [word, f"{word}s", f"{stem}ed", f"{stem}ing", f"{word}ly"]


def opposites() -> dict[str, list[str]]:
    """For each common word that has any, in each of its regular forms."""
    frequencies = wordfreq.get_frequency_dict("en")
    pairs = [*wordnet.antonyms(), *(tuple(pair.split()) for pair in _LISTED.split(","))]
    common = [word for word, frequency in frequencies.items() if frequency > 1e-6 and len(word) > 3]
    pairs += [(word, f"un{word}") for word in common if word not in ("less", "like", "ions")]
    pairs += [(word, prefix + word) for word in common if word.endswith(("ate", "ect", "ble")) for prefix in _PREFIXES]
    found: dict[str, dict[str, None]] = {}
    for first, second in pairs:
        for a, b in zip(_forms(first), _forms(second) if min(len(first), len(second)) > 2 else [second], strict=False):
            if a.isalpha() and b.isalpha() and min(frequencies.get(a, 0), frequencies.get(b, 0)) > 2e-7:
                found.setdefault(a, {})[b] = found.setdefault(b, {})[a] = None
    return {word: list(others) for word, others in found.items()}
