"""Rows that a program wrote from one template, each with its own fact. `dedupe` should keep them all."""

import random
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from ..scoring.scorer import Scorer
from ..tasks.dedupe import dedupe

ROWS = 100
_GIVEN = "Amara Bruno Chiara Dmitri Elif Farid Greta Hiro Ines Jonas Kavya Liam Mirela Noor Oskar".split()
_FAMILY = "Adeyemi Berg Costa Dubois Eriksen Fischer Garcia Haddad Ivanov Jansen Kowalski Lee Moreau Smith".split()
_PREAMBLE = "The supplier shall deliver the goods in good order and the buyer shall inspect them without delay. " * 30


def _day(rng: random.Random) -> date:
    return date(2027, 1, 1) + timedelta(rng.randrange(365))


# A template, another wording of it, and its fact.
_TEMPLATES: dict[str, tuple[str, str, Callable[[random.Random], object]]] = {
    "ISO dates": ("Nightly backup finished on {}", "The nightly backup was finished on {}", _day),
    "written dates": (
        "Your table is booked for {}",
        "Your table is reserved for {}",
        lambda rng: "{0.day} {0:%B}".format(_day(rng)),
    ),
    "times": (
        "The shuttle leaves at {}",
        "The shuttle departs at {}",
        lambda rng: f"{rng.randrange(6, 22)}:{5 * rng.randrange(12):02}",
    ),
    "serial numbers": ("Invoice {} has been paid", "Invoice {} was paid", lambda rng: rng.randrange(204_100, 204_400)),
    "signed amounts": (
        "Account adjusted by {} euros",
        "The account was adjusted by {} euros",
        lambda rng: rng.choice(("-", "")) + str(5 * rng.randrange(1, 80)),
    ),
    "decimals": (
        "Der Sensor meldet {} Grad",
        "Sensor meldet {} Grad.",
        lambda rng: f"{rng.randrange(15, 30)},{rng.randrange(10)}",
    ),
    "versions": (
        "Fixed in version {}",
        "This is fixed in version {}",
        lambda rng: ".".join(str(rng.randrange(6)) for _ in range(3)),
    ),
    "codes": (
        "Replacement filter {} for air purifiers",
        "Air purifier replacement filter {}",
        lambda rng: f"{''.join(rng.sample('ABKX', 2))}-{rng.randrange(10, 30)}{rng.choice('SML')}",
    ),
    "addresses": (
        "Failed login from {}",
        "Login failed from {}",
        lambda rng: f"192.0.2.{rng.randrange(1, 255)}",
    ),
    "names": (
        "Welcome pack sent to {}",
        "A welcome pack was sent to {}",
        lambda rng: f"{rng.choice(_GIVEN)} {rng.choice(_FAMILY)}",
    ),
    "Chinese": ("订单{}已发货", "订单{}已经发货了", lambda rng: rng.randrange(7000, 7400)),
    "past the cut": (_PREAMBLE + "Clause {} applies.", _PREAMBLE + "CLAUSE {} APPLIES", lambda rng: rng.randrange(300)),
}


def templated_rows(seed: int = 0) -> dict[str, list[tuple[str, str]]]:
    """For each template, rows with distinct facts, each with a rewording."""
    rng = random.Random(seed)
    rows = {}
    for name, (template, reworded, draw) in _TEMPLATES.items():
        facts: dict[object, None] = {}
        while len(facts) < ROWS:
            facts[draw(rng)] = None
        rows[name] = [(template.format(fact), reworded.format(fact)) for fact in facts]
    return rows


def measure_templated(scorer: Scorer) -> dict[str, Any]:
    """The share of distinct rows that `dedupe` drops at its default, in all and by template.

    Keeping everything would be perfect, so `rewordings_merged` counts the true duplicates that it still finds.
    """
    dropped = {}
    merged = 0
    for name, rows in templated_rows().items():
        groups = dedupe([row[side] for side in (0, 1) for row in rows], scorer=scorer)
        dropped[name] = sum(text < ROWS for group in groups for text in group.duplicates) / ROWS
        merged += sum(group.keep + ROWS in group.duplicates for group in groups)
    count = ROWS * len(dropped)
    return {
        "rows": count,
        "dropped": sum(dropped.values()) / len(dropped),
        "rewordings_merged": merged / count,
        "templates": dropped,
    }
