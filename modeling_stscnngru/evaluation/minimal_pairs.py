"""Does a scorer rank a harmless rewording above a small change of meaning?"""

import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..scoring.scorer import Scorer
from ..text.numbers import number_word

_EACH = 12
_NUMBER_FORMS = ("digits", "decimals", "words")


class Triple(NamedTuple):
    anchor: str
    twin: str
    changed: str
    form: str
    """For numbers, one of digits, decimals and words."""


def triples() -> dict[str, list[Triple]]:
    """Twelve triples from each pattern, by kind."""
    rng, found = random.Random(0), defaultdict(list)
    kind, fillers = "", {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line.startswith("@"):
            fillers[line[1]] = [filler.split("/") for filler in line[3:].split(", ")]
        elif line and not line.startswith("#"):
            for i in range(_EACH):
                form = _NUMBER_FORMS[i % 3] if kind == "numbers" else ""
                chosen = {name: options[i] for name, options in fillers.items()}
                found[kind].append(Triple(*_fill(line, chosen, form, rng).split(" | "), form))  # type: ignore[call-arg]
    return found


def _fill(line: str, chosen: dict[str, list[str]], form: str, rng: random.Random) -> str:
    values = dict(zip("nm", rng.sample(range(3, 100 if form == "words" else 1000), 2), strict=True))

    def filler(match: re.Match[str]) -> str:
        name, option = match[1], match[2] or ""
        if name not in values:
            return chosen[name][int(option or 0)]
        if form == "decimals":
            return f"{values[name] / 10:.1f}".replace(".", "." if option in ("", "digits", "zh", "ja", "ar") else ",")
        return (
            number_word(values[name], option or "en") if form == "words" and option != "digits" else str(values[name])
        )

    return re.sub(r"\{(\w)(?:[.:](\w+))?\}", filler, line)


def ranked_rightly(scorer: Scorer) -> dict[str, dict[str, Any]]:
    results = {}
    for kind, items in triples().items():
        twins, changed = (scorer.score_details([(item[0], item[side]) for item in items]).scores for side in (1, 2))
        right, forms = twins > changed, np.array([item.form for item in items])
        results[kind] = {"triples": len(items), "patterns": len(items) // _EACH, "right": float(right.mean())}
        results[kind] |= {form: float(right[forms == form].mean()) for form in _NUMBER_FORMS if form in forms}
    return results
