"""Generated catalogue entries: one product as two sellers would list it, or two products of one line."""

import random
from collections.abc import Iterator, Sequence

from ....corpora.pairs import Row
from .edits import two_numbers
from .fillers import code, invented_name

_COLOURS = "black white silver red blue green grey pink gold brown purple".split()
_EDITIONS = "standard premium professional deluxe basic home upgrade mini plus classic".split()
_UNITS = ["", "", " gb", "gb", " inch", "mm", " pack", " ft", " watt", " oz", ".0"]


def record_pairs(count: int, rng: random.Random, words: Sequence[str], names: Sequence[str]) -> Iterator[Row]:
    """`words` describe the products, sensibly or not, so that the form is learnt and not a trade."""

    def brand() -> str:
        return invented_name(rng) if rng.random() < 0.4 else rng.choice(names)

    def listing(fields: dict[str, str], described: list[str]) -> str:
        kept = rng.uniform(0.5, 1.3)
        body = [word for word in described if rng.random() < kept] + rng.choices(
            words, k=rng.choice([0, 0, 0, 1, 1, 2, 3, 5])
        )
        if rng.random() < 0.4:
            body.insert(rng.randint(0, len(body)), body.pop() if body else "")
        for name, value in fields.items():
            if name != "brand":
                body.insert(rng.choice([0, len(body), rng.randint(0, len(body))]), value)
        return " ".join(filter(None, [fields["brand"], *body]))

    for _ in range(count):
        model = code(rng)
        sizes = two_numbers(rng)
        unit = rng.choice(_UNITS)
        described = rng.choices(words, k=rng.randint(2, 7))
        variants = {
            "brand": (brand(), brand()),
            "code": (model.value, rng.choice([model.other, code(rng).value])),
            "size": (sizes[0] + unit, sizes[1] + unit),
            "colour": tuple(rng.sample(_COLOURS, 2)),
            "edition": tuple(rng.sample(_EDITIONS, 2)),
        }
        used = [name for name, odds in zip(variants, (1, 0.6, 0.5, 0.3, 0.25), strict=True) if rng.random() < odds]
        first = {name: variants[name][0] for name in used}
        second = first | ({"code": model.same} if "code" in used else {})
        changed = rng.sample(used, min(len(used), rng.choice([0, 0, 0, 1, 1, 1, 2])))
        changed += ["code"] * bool(
            changed and "code" in used and "code" not in changed
        )  # another product has another code
        second |= {name: variants[name][1] for name in changed}
        second = {name: value if rng.random() < 0.85 else "" for name, value in second.items()}
        seen = [name for name in changed if second[name]]
        if seen:
            score = 3.1 - 0.4 * len(seen) - 0.4 * ("brand" in seen) - 0.2 * ("code" in seen)
        else:
            score = 4.3 if second.get("code") else 3.8 - 0.2 * sum(not value for value in second.values())
        others = described
        if rng.random() < 0.25 and not (second.get("code") and not changed):  # the same maker's other product
            others = [word if rng.random() < 0.4 else rng.choice(words) for word in described]
            score = min(score, 3.2) - 0.6
        yield listing(first, described), listing(second, others), score
