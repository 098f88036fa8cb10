"""Time, memory and recall of `dedupe` on real texts in seven languages."""

import random
import tempfile
from pathlib import Path

import numpy as np

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.scoring.collection import Collection
from modeling_stscnngru.tasks.dedupe import Matches

from .common import machine, measure_command, parser_with_data, write_csv

_SAMPLE, _MIN_SCORE = 300, 4.0


def real_texts(data_dir: Path) -> dict[str, str]:
    """Distinct texts in a seeded order, each with its language."""
    texts: dict[str, str] = {}
    for language in sts_files.STSB_LANGUAGES:
        for split in ("train", "dev", "test"):
            texts |= {text: language for row in sts_files.stsb(data_dir, split, language) for text in row[:2]}
    for language in ("ar", "tr"):
        for english, other in sts_files.tatoeba(data_dir, language):
            texts |= {english: "en", other: language}
    return dict(random.Random(0).sample(list(texts.items()), len(texts)))


def recall(texts: list[str], languages: dict[str, str]) -> str:
    """Against scoring each text of a sample with every text of the collection."""
    items = Collection(Scorer.from_pretrained(), texts)
    partners, everything = Matches(items, _MIN_SCORE).partners, np.arange(len(items.copies))
    language = [languages[texts[copies[0]]] for copies in items.copies]
    found = []
    for item in random.Random(0).sample(range(len(everything)), _SAMPLE):
        matches = np.flatnonzero(items.score(np.full_like(everything, item), everything) >= _MIN_SCORE).tolist()
        found += [
            (max(item, other) in partners[min(item, other)], language[item] != language[other])
            for other in matches
            if other != item
        ]
    hit, across = np.array(found).T
    return (
        f"Scoring {_SAMPLE} of the {len(texts):,} texts against all the others finds {len(hit):,} pairs at "
        f"{_MIN_SCORE} or more that are not identical, {across.sum():,} of them across languages. "
        f"The index finds {hit.mean():.1%} of them ({hit[across].mean():.1%} across languages)."
    )


def main() -> None:
    languages = real_texts(parser_with_data(__doc__).parse_args().data_dir)
    texts, rows = list(languages), []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 30_000, 100_000):
            source = write_csv(Path(scratch, "in.csv"), ["text"], ([text] for text in texts[:count]))
            run = measure_command("dedupe", "--input", source, "--output", Path(scratch, "out.csv"))
            rows.append([f"{count:,}", f"{run['seconds']:.1f}", run["megabytes"]])
    print(
        machine(),
        markdown_table(["Texts", "Whole command, s", "Peak MB"], rows),
        recall(texts[:100_000], languages),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
