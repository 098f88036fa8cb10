"""Small inputs that similarity tools get wrong, many of each kind, in a dev half and a test half.

In `cases_dev.txt` and `cases_test.txt`, `= kind` starts a kind and each other line is a case. Its texts are parted by
` | `, or written once with `[this|that]` where they differ; a lone text is scored against itself. A line with `{x}`
stands for one case with each filler of the kind's `@x` line.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..scoring.scorer import Scorer
from .sameness import decide

SPLITS = ("dev", "test")
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{(\w)\}")


class Expectation(NamedTuple):
    wording: str
    holds: Callable[..., np.ndarray]
    """Gets the first text's scores against each other text. Of three texts, the second keeps the meaning."""
    by_dedupe: bool = False
    """Instead of scores, it gets whether `dedupe` drops the second text."""


_EQUAL = Expectation("4.8 or more", lambda score: score >= 4.8)
_SAME = Expectation("4 or more", lambda score: score >= 4)
_DIFFERENT = Expectation("under 4", lambda score: score < 4)
_CLEARLY_LOWER = Expectation("0.5 below a rewording", lambda reworded, changed: changed <= reworded - 0.5)
_KEPT = Expectation("Kept apart", np.logical_not, by_dedupe=True)
_MERGED = Expectation("Merged", np.asarray, by_dedupe=True)
RULES = {
    "itself": _EQUAL,
    "negation": _CLEARLY_LOWER,
    "numbers": _CLEARLY_LOWER,
    "roles": Expectation("below a rewording", lambda reworded, changed: changed < reworded),
    "Turkish case": _EQUAL,
    "Arabic marks": _EQUAL,
    **dict.fromkeys(("digit order", "symbols", "separators", "emoji"), _DIFFERENT),
    **dict.fromkeys(("opposites, listed", "opposites, unlisted", "names", "boilerplate"), _DIFFERENT),
    **dict.fromkeys(
        ("typing errors", "accents", "traditional Chinese", "acronyms, listed", "acronyms, unlisted"), _SAME
    ),
    **dict.fromkeys(("entities and tags", "spacing", "short translations", "other scripts"), _SAME),
    **dict.fromkeys(("another word", "tense and mood", "an order and its result", "one text says more"), _KEPT),
    **dict.fromkeys(("units", "ambiguous numbers", "numbers in words", "numerals and letters"), _KEPT),
    **dict.fromkeys(("directions and places of numbers", "names that look alike", "other languages"), _KEPT),
    **dict.fromkeys(
        ("one quantity two ways", "abbreviations, listed", "initials", "emphasis", "two keyboards"), _MERGED
    ),
}
"""`listed` cases turn on a word in one of the model-written lists that the model is taught."""


def _filled(line: str, fillers: dict[str, list[str]]) -> Iterator[str]:
    slots = _SLOT.findall(line)
    for chosen in zip(*(fillers[slot] for slot in slots), strict=True) if slots else [()]:
        yield _SLOT.sub("{}", line).format(*chosen)


def _texts(line: str) -> tuple[str, ...]:
    if " | " in _CHOICE.sub("", line):
        return tuple(line.split(" | "))
    parts = _CHOICE.split(line)  # the odd ones are choices
    return tuple("".join(part.split("|")[side] if i % 2 else part for i, part in enumerate(parts)) for side in (0, 1))


def cases(split: str) -> dict[str, list[tuple[str, ...]]]:
    """The pairs or triples of each kind."""
    if split not in SPLITS:
        raise StsError(f"the cases have a dev and a test half, not {split!r}")
    found: dict[str, list[tuple[str, ...]]] = {}
    fillers: dict[str, list[str]] = {}
    for line in Path(__file__).with_name(f"cases_{split}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("= "):
            kind = found[line[2:]] = []
        elif line.startswith("@"):
            fillers[line[1]] = line[3:].split("; ")
        elif line and not line.startswith("#"):
            kind += map(_texts, _filled(line, fillers))
    return found


def judge(scorer: Scorer, kind: str, items: list[tuple[str, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each case holds, and its scores or its `same`: (cases,) and (cases, texts - 1)."""
    rule = RULES[kind]
    if rule.by_dedupe:
        decisions = decide(scorer, items)
        return rule.holds(decisions.dropped), decisions.same[:, None]
    results = [scorer.score_details([(item[0], item[side]) for item in items]) for side in range(1, len(items[0]))]
    holds = rule.holds(*(result.scores for result in results))
    return holds, np.stack([result.scores for result in results], 1)


def measure_cases(scorer: Scorer, split: str) -> dict[str, dict[str, Any]]:
    """For each kind, its rule, the number of cases and the share that is `right`."""
    return {
        kind: {"rule": RULES[kind].wording, "cases": len(items), "right": float(judge(scorer, kind, items)[0].mean())}
        for kind, items in cases(split).items()
    }
