"""`align` beside two peers, on NTREX news in which a fifth of the sentences were merged or dropped."""

import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from modeling_stscnngru import Scorer, align
from modeling_stscnngru.corpora import jobs, sts_files
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.names import TEACHER
from modeling_stscnngru.tasks.align.path import Document, best_pairing, joined, spans_of

from .common import measure_command, parser_with_data, seconds

CHOSEN_ON = ("de", "es", "ja", "tr")
LANGUAGES = (*CHOSEN_ON, "ar", "fr", "it", "nl", "pl", "pt", "ru", "zh")
_SAMPLE_LANGUAGES = ("ar", "fr", "ru", "zh")
_SAMPLE_SENTENCES = 100
"""The peers are slow, so they get the start of four documents."""
Links = set[tuple[tuple[int, ...], tuple[int, ...]]]
"""Each pair's sentences on both sides, numbered from 1. Sentences without a partner are left out."""


class Documents(NamedTuple):
    left: list[str]
    right: list[str]
    gold: Links


def translations(data_dir: Path, language: str) -> list[tuple[str, str]]:
    """In the order of the articles, so that neighbours share a topic."""
    english, other = (dict(jobs.keyed(data_dir, f"ntrex-{language}", part, "dev")) for part in ("corpus", "queries"))
    return [(english[key], other[key]) for key in sorted(other, key=int)]


def damaged(pairs: list[tuple[str, str]], seed: str) -> Documents:
    """One sentence in five is dropped from one side or merged with the next there."""
    rng = random.Random(seed)
    sides = (list[str](), list[str]())
    gold = Links()
    i = 0
    while i < len(pairs):
        change = rng.choice(["drop", "merge", *[""] * 8])
        side = rng.randrange(2)
        taken = pairs[i : i + 1 + (change == "merge")]
        texts = [[pair[0] for pair in taken], [pair[1] for pair in taken]]
        if change:
            texts[side] = [joined(texts[side])] * (change == "merge")
        a, b = (tuple(range(len(old) + 1, len(old) + len(new) + 1)) for old, new in zip(sides, texts, strict=True))
        gold |= {(a, b)} if a and b else set()
        for old, new in zip(sides, texts, strict=True):
            old += new
        i += len(taken)
    return Documents(*sides, gold)


def f1(found: Links, gold: Links) -> float:
    return 2 * len(found & gold) / (len(found) + len(gold))


def ours(scorer: Scorer, documents: Documents) -> Links:
    pairs = align(documents.left, documents.right, scorer=scorer)
    return {(tuple(pair.left), tuple(pair.right)) for pair in pairs if pair.left and pair.right}


def gale_church(documents: Documents) -> Links:
    """Told the documents' ratio of lengths, without which it fails on Chinese."""
    from nltk.translate.gale_church import LanguageIndependent, align_blocks

    left, right = (list(map(len, side)) for side in documents[:2])
    settings = type("Settings", (LanguageIndependent,), {"AVERAGE_CHARACTERS": sum(right) / sum(left)})
    partners, beads = defaultdict(list), defaultdict(list)
    for i, j in align_blocks(left, right, settings):
        partners[i + 1].append(j + 1)
    for i, others in partners.items():
        beads[tuple(sorted(others))].append(i)
    return {(tuple(sorted(own)), others) for others, own in beads.items()}


def teacher(documents: Documents) -> Links:
    from modeling_stscnngru.evaluation.encoders import embed

    left, right = spans_of(documents.left), spans_of(documents.right)
    vectors = embed(left + right)
    parts = np.split(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [len(left)])
    path = best_pairing(
        *(Document(part, np.array(list(map(len, spans)))) for part, spans in zip(parts, (left, right), strict=True))
    )
    return {(tuple(range(i - a + 1, i + 1)), tuple(range(j - b + 1, j + 1))) for i, j, a, b in path.tolist()}


def peers(scorer: Scorer, samples: list[Documents]) -> str:
    systems: dict[str, Callable[[Documents], Links]] = {
        "`align`": partial(ours, scorer),
        "Gale-Church (`nltk`)": gale_church,
        f"The same search on the vectors of `{TEACHER.rpartition('/')[2]}`": teacher,
    }
    scores = [np.mean([f1(system(sample), sample.gold) for sample in samples]) for system in systems.values()]
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, STS_CACHE_DIR=empty):
        # What a one-sentence job takes, such as loading the teacher, is not counted. The first one also imports.
        fixed = [min(seconds(system, Documents([text], [text], set())) for text in "ab") for system in systems.values()]
        times = [seconds(system, samples[0]) - start for system, start in zip(systems.values(), fixed, strict=True)]
    rows = [[name, f"{f:.3f}", f"{t / times[0]:.3g}x"] for name, f, t in zip(systems, scores, times, strict=True)]
    return markdown_table([f"{_SAMPLE_SENTENCES} sentences each of {', '.join(_SAMPLE_LANGUAGES)}", "F1", "Time"], rows)


def books(data_dir: Path, model: str | None) -> str:
    pairs = list(dict(sts_files.tatoeba(data_dir, "tr")).items())
    rows = []
    random.Random(0).shuffle(pairs)
    with tempfile.TemporaryDirectory() as scratch:
        left, right, output = (Path(scratch, name) for name in ("left.txt", "right.txt", "out.csv"))
        for count in (5_000, 20_000):
            book = damaged(pairs[:count], "book")
            for path, sentences in ((left, book.left), (right, book.right)):
                path.write_text("\n".join(sentences), encoding="utf-8")
            run = measure_command(
                "align", left, right, "--lines", "--output", output, *["--model", model] * bool(model)
            )
            rows.append((f"{count:,}", run["seconds"], run["megabytes"]))
    table = [[count, f"{taken / rows[0][1]:.1f}x", megabytes] for count, taken, megabytes in rows]
    return markdown_table(["Short English and Turkish sentences", "Time of the command", "Peak MB"], table)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--model")
    args = parser.parse_args()
    scorer = Scorer.from_pretrained(args.model)
    texts = {language: translations(args.data_dir, language) for language in LANGUAGES}
    documents = {language: damaged(pairs, language) for language, pairs in texts.items()}
    scores = [f1(ours(scorer, each), each.gold) for each in documents.values()]
    row = ["F1", *(f"{score:.3f}" for score in [np.mean(scores), *scores])]
    print(markdown_table(["Whole documents", "Mean", *LANGUAGES], [row]), end="\n\n", flush=True)
    print(peers(scorer, [damaged(texts[code][:_SAMPLE_SENTENCES], code) for code in _SAMPLE_LANGUAGES]), end="\n\n")
    print(books(args.data_dir, args.model))


if __name__ == "__main__":
    main()
