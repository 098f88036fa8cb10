"""Generated names and addresses for the output `same`: one party written in two ways, or two that look alike."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ....corpora.pairs import Row
from .differences import DIFFERENT, SAME
from .fillers import invented_name


def _forms(listed: str) -> list[list[str]]:
    return [each.split("/") for each in listed.split()]


# Model-written. Several of the short forms stand for something else outside a name or an address.
_STREETS = _forms("Street/St Road/Rd Avenue/Ave/Av Drive/Dr Lane/Ln Court/Ct Place/Pl Square/Sq Boulevard/Blvd Way")
_DIRECTIONS = _forms("North/N South/S East/E West/W Northeast/NE Northwest/NW Southeast/SE Southwest/SW")
_LEGAL_FORMS = _forms("Limited/Ltd Incorporated/Inc Corporation/Corp Company/Co LLC GmbH AG plc SA")
_ENDINGS = ["a", "e", "o", "ia", "ina", "son", "er", "s"]


class Parties:
    def __init__(self, names: Sequence[str], trades: Sequence[str], rng: random.Random) -> None:
        self.names = names
        self.trades = trades
        self.rng = rng
        self._alike = defaultdict(list)
        for name in names:
            self._alike[name[:3]].append(name)
            self._alike[name[-4:]].append(name)

    def _name(self) -> str:
        return invented_name(self.rng) if self.rng.random() < 0.25 else self.rng.choice(self.names)

    def _look_alike(self, name: str) -> str:
        rng = self.rng
        at = rng.randrange(1, len(name))
        known = self._alike.get(rng.choice([name[:3], name[-4:]]), [name])
        changed = name[:at] + rng.choice("aeiou" if name[at] in "aeiou" else "lmnrstk") + name[at + 1 :]
        return rng.choice([rng.choice(known), rng.choice(known), name + rng.choice(_ENDINGS), changed, self._name()])

    def _parts(self) -> list[list[list[str]] | str]:
        """Each is a name, a fixed word, or the choices for one place."""
        rng = self.rng
        number = str(rng.randint(1, 10 ** rng.randint(1, 4)))
        trade = rng.choice(self.trades)
        return rng.choice(
            [
                [self._name(), self._name()],
                [self._name(), trade, _LEGAL_FORMS],
                [self._name(), _LEGAL_FORMS],
                [number, self._name(), _STREETS],
                [number, _DIRECTIONS, self._name(), _STREETS],
                [self._name(), _STREETS, _DIRECTIONS],
                [trade, _DIRECTIONS],
            ]
        )

    def pairs(self, count: int, sentences: Sequence[str]) -> Iterator[Row]:
        rng = self.rng
        for _ in range(count):
            parts = self._parts()
            meant = [[part] if isinstance(part, str) else rng.choice(part) for part in parts]
            other = list(meant)
            place = rng.randrange(len(parts))
            if not isinstance(part := parts[place], str):
                other[place] = rng.choice([meant[place], rng.choice(part)])
            elif part.istitle() and len(part) > 2:
                other[place] = [self._look_alike(part)]
            lead = rng.choice(sentences).split()[: rng.choice([0, 0, 1, 2, 4])]
            first, second = (" ".join([*lead, *map(rng.choice, each)]) for each in (meant, other))
            if first != second:
                yield first, second, SAME if other == meant else DIFFERENT
