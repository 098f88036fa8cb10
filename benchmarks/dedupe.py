"""`dedupe` beside SemHash: speed, false merges and recall on real texts, and growth on the worst collections."""

import gzip
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from modeling_stscnngru import Scorer, dedupe
from modeling_stscnngru.corpora import jobs, sts_files
from modeling_stscnngru.evaluation.templated import templated_rows
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.scoring.collection import Collection
from modeling_stscnngru.scoring.results import LIKELY
from modeling_stscnngru.tasks.dedupe.result import Duplicates
from modeling_stscnngru.tasks.dedupe.rule import Rule

from .common import add_work_dir, machine, measure_command, parser_with_data, seconds, use_threads, write_csv

_EXHAUSTIVE_PAIRS = 12_000_000
_LABELLED = ("quora-en", "medical-questions-en", "lcqmc-zh", "mrpc-en")
Keepers = dict[str, str]
"""For each dropped text, the one that is kept in its place."""


def real_texts(data_dir: Path, count: int) -> list[str]:
    """Distinct texts in a seeded order: the STS Benchmark's in many languages, then parallel text as needed."""
    texts: dict[str, None] = {}
    for language, split in product(sts_files.STSB_LANGUAGES, ("train", "dev", "test")):
        texts |= dict.fromkeys(text for row in sts_files.stsb(data_dir, split, language) for text in row[:2])
    for path in sorted((data_dir / "text/parallel").glob("*.tsv.gz")):
        if len(texts) < count:
            with gzip.open(path, "rt", encoding="utf-8") as lines:
                texts |= dict.fromkeys(text for line in lines for text in line.rstrip("\n").split("\t")[:2])
    if len(texts) < count:
        raise SystemExit(f"{data_dir} has only {len(texts):,} texts")
    return random.Random(0).sample(list(texts), count)


def _keepers(texts: list[str], found: Duplicates[int, int]) -> Keepers:
    return {texts[i]: texts[keep] for keep, others, _ in found for i in others}


def _semhash(folder: Path) -> Callable[[list[str]], Keepers]:
    from model2vec import StaticModel
    from semhash import SemHash

    model: Any = StaticModel.from_pretrained(folder)

    def run(texts: list[str]) -> Keepers:
        result = SemHash.from_records(texts, model=model).self_deduplicate()
        return {each.record: each.duplicate_of for each in result.filtered}

    return run


def _merges(keepers: Keepers, labelled: list[tuple[str, str, float]]) -> list[str]:
    """The shares of duplicates and of other pairs that are merged, and of the merged pairs that are duplicates."""
    merged = np.array([keepers.get(a, a) == keepers.get(b, b) for a, b, _ in labelled])
    duplicate = np.array([label == 1 for *_, label in labelled])
    return [f"{np.mean(each):.1%}" for each in (merged[duplicate], merged[~duplicate], duplicate[merged])]


def compare(scorer: Scorer, data_dir: Path, peer: Path, count: int) -> str:
    labelled = [row for name in _LABELLED for row in jobs.pairs(data_dir, name)]
    templated = [row for name, rows in templated_rows().items() if name != "past the cut" for row, _ in rows]
    known = [*templated, *(text for row in labelled for text in row[:2])]
    texts = list(islice(dict.fromkeys([*known, *real_texts(data_dir, count)]), max(count, len(known))))
    random.Random(0).shuffle(texts)
    semhash = _semhash(peer)
    semhash(texts[:2000])
    dedupe(texts[:2000], scorer=scorer)
    start = time.perf_counter()
    found = dedupe(texts, scorer=scorer)
    middle = time.perf_counter()
    theirs = semhash(texts)
    speed = (time.perf_counter() - middle) / (middle - start)
    results = {
        "stscnngru": (speed, _keepers(texts, found)),
        "stscnngru, dropping the likely repeats too": (speed, _keepers(texts, found.at(LIKELY))),
        "SemHash": (1.0, theirs),
    }
    rows = [
        [
            name,
            f"{ratio:.1f}x",
            f"{len(keepers):,}",
            *_merges(keepers, labelled),
            f"{np.mean([text in keepers for text in templated]):.1%}",
        ]
        for name, (ratio, keepers) in results.items()
    ]
    merges = ["True duplicates merged", "Non-duplicates merged", "Labelled merges that are right"]
    table = markdown_table([f"{len(texts):,} texts", "Speed", "Dropped", *merges, "Templated rows dropped"], rows)
    return f"{table}\n\n{recall(scorer, texts, results['stscnngru'][1])}"


def recall(scorer: Scorer, texts: list[str], dropped: Keepers) -> str:
    """A kept text that matches an earlier kept one is a duplicate that the search for candidates missed."""
    items = Collection(scorer, [text for text in texts if text not in dropped])
    count = len(items)
    sample = random.Random(0).sample(range(count), min(count, 2 * _EXHAUSTIVE_PAIRS // count))
    missed = 0
    for item in sample:
        earlier = np.flatnonzero(items.fact_keys[:item] == items.fact_keys[item])  # no other can be merged
        missed += bool(Rule.of().judge(items, earlier, np.full_like(earlier, item)).repeats.any())
    share = len(dropped) / (len(dropped) + missed * count / len(sample))
    return (
        f"Of {len(sample)} kept texts, each scored against every earlier kept one with the same numbers and codes, "
        f"{missed} should have been dropped: a recall of about {share:.1%}. "
        "That is against our own scorer, not against people: it measures only the search for candidates."
    )


def worst_cases(scorer: Scorer) -> str:
    fillers = "the a so well oh and just now then also yes okay".split()
    words = "piano river doctor bread winter engine garden letter tiger market candle bridge".split()
    collections = {
        "One enormous group": [
            f"{' '.join(some)} my parcel from the warehouse never arrived at the office and nobody answers the phone"
            for some in product(fillers, repeat=4)
        ],
        "One template of numbers": [f"Order {number} has shipped" for number in range(100_000, 120_000)],
        "One template of words": ["The {} and {} go with the {} or {}".format(*w) for w in product(words, repeat=4)],
    }
    rows = []
    for name, texts in collections.items():
        random.Random(0).shuffle(texts)
        small, large = (seconds(dedupe, texts[:count], scorer=scorer) for count in (4000, 16_000))
        rows.append([name, f"{large / small:.1f}x"])
    return markdown_table(["Collection", "Time of 16,000 rows against 4,000"], rows)


def million(data_dir: Path) -> str:
    """The two jobs run in turn, so that a slow spell of the machine falls on both."""
    texts = real_texts(data_dir, 1_000_000)
    small = [100_000] * 3
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for number, count in enumerate(small + [len(texts), *small] * 3):
            source = write_csv(Path(scratch, "in.csv"), ["text"], ([text] for text in texts[:count]))
            output = Path(scratch, f"out-{number}.csv")
            runs[count].append(measure_command("dedupe", "--input", source, "--output", output))
    taken = {count: fmean(run["seconds"] for run in each) for count, each in runs.items()}
    rows = [
        [f"{n:,}", f"{taken[n]:.0f}, **{taken[n] / taken[small[0]]:.1f}x**", max(run["megabytes"] for run in each)]
        for n, each in runs.items()
    ]
    return markdown_table(["Texts", "The whole command, s", "Peak MB"], rows)


def main() -> None:
    parser = parser_with_data(__doc__)
    add_work_dir(parser)
    parser.add_argument("--texts", type=int, default=100_000, help="in the comparison with SemHash")
    parser.add_argument("--million", action="store_true", help="instead, a million texts against 100,000: minutes")
    args = parser.parse_args()
    use_threads()
    if args.million:
        return print(machine(), million(args.data_dir), sep="\n\n")
    from .systems import prepare

    scorer = Scorer.from_pretrained()
    peer = prepare(args.work_dir)["static-teacher"]
    print(machine(), compare(scorer, args.data_dir, peer, args.texts), worst_cases(scorer), sep="\n\n")


if __name__ == "__main__":
    main()
