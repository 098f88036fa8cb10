"""`join` beside RapidFuzz and character TF-IDF, on product catalogues."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process, utils

from modeling_stscnngru import Scorer, join
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.evaluation.peers import tfidf
from modeling_stscnngru.markdown import markdown_table

from .common import machine, parser_with_data, use_threads

Best = Callable[[list[str], list[str]], Sequence[int | None] | np.ndarray]


def catalogues(data_dir: Path, name: str) -> tuple[dict[str, set[str]], list[str]]:
    """The left titles that have a labelled match, each with its matches; and every right title of the set."""
    rows = jobs.pairs(data_dir, name)
    wanted: dict[str, set[str]] = {}
    for left, right, label in rows:
        if label:
            wanted.setdefault(left, set()).add(right)
    return wanted, list(dict.fromkeys(row[1] for row in rows))


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--model")
    args = parser.parse_args()
    threads = use_threads()
    scorer = Scorer.from_pretrained(args.model)
    scorer.runner.engine(10**9)

    def fuzzy(measure: Callable[..., float]) -> Best:
        options: dict[str, Any] = {"scorer": measure, "processor": utils.default_process, "workers": threads}
        return lambda left, right: process.cdist(left, right, **options).argmax(1)

    systems: dict[str, Best] = {
        "stscnngru": lambda left, right: [match.right for match in join(left, right, scorer=scorer)],
        "Character TF-IDF": tfidf().best,
        "RapidFuzz, WRatio": fuzzy(fuzz.WRatio),
        "RapidFuzz, token_set_ratio": fuzzy(fuzz.token_set_ratio),
    }
    sets = {name: catalogues(args.data_dir, name) for name in jobs.JOBS["records"].sets}
    shares = {name: list[str]() for name in systems}
    taken = dict.fromkeys(systems, 0.0)
    for name, best in systems.items():
        best(["warm up"], ["warm up", "first"])
        for wanted, right in sets.values():
            start = time.perf_counter()
            found = best(list(wanted), right)
            taken[name] += time.perf_counter() - start
            hits = [row is not None and right[row] in good for row, good in zip(found, wanted.values(), strict=True)]
            shares[name].append(f"{np.mean(hits):.1%}")
    header = [f"{name.removesuffix('-en')}, {len(wanted)} x {len(right):,}" for name, (wanted, right) in sets.items()]
    rows = [[name, *shares[name], f"{taken[name] / taken['Character TF-IDF']:.1f}x"] for name in systems]
    print(machine(), markdown_table(["Best match is right", *header, "Time"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
