"""Made-up documents."""

import random

_WHO = "The mayor,A young nurse,Our neighbour,The old farmer,A tired pilot,The teacher,My sister,The baker".split(",")
_DID = "painted,repaired,sold,described,photographed,borrowed,cleaned,measured,hid,found".split(",")
_WHAT = "a wooden boat,the broken piano,an empty warehouse,the village clock,a silver bicycle,the garden wall".split(
    ","
)
_WHEN = "before sunrise,during the storm,after the wedding,without any help,beside the river,late last winter".split(
    ","
)
LEASE = (
    "The tenant shall keep the rooms clean and shall report any damage at once. The landlord may enter the building "
    "after giving written notice. Pets are allowed only with permission. The garden is shared with the other "
    "residents of the house. This lease is made out to {name} for the upper floor. The rent is {rent} a month, paid "
    "in advance. The tenant may use {power} of the common supply. The application is {state} by the owner. Either "
    "side can end the lease by letter. Keys must be returned on the last day. Smoking is forbidden in the hall and "
    "on the stairs. Rubbish is collected every week from the yard. Bicycles belong in the cellar. Disputes go first "
    "to a mediator whom both sides choose, and only then to a court."
)


def lease(**changes):
    return LEASE.format(**{"name": "Daniel Ortiz", "rent": "$900", "power": "5 kW", "state": "approved"} | changes)


def article(seed, sentences=60):
    rng = random.Random(seed)
    return " ".join(" ".join(map(rng.choice, (_WHO, _DID, _WHAT, _WHEN))) + "." for _ in range(sentences))
