"""`align` beside two peers, on NTREX news in which sentences were merged, dropped or replaced."""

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
from modeling_stscnngru.tables.text import read_lines
from modeling_stscnngru.tasks.align import Pair
from modeling_stscnngru.tasks.align.path import Document, best_pairing
from modeling_stscnngru.tasks.align.sentences import joined, sentences_of

from .common import measure_command, parser_with_data, seconds

CHOSEN_ON = ("de", "es", "ja", "tr")
LANGUAGES = (*CHOSEN_ON, "ar", "fr", "it", "nl", "pl", "pt", "ru", "zh")
MORE_LANGUAGES = tuple("bg bn ca cs da el fa fi he hi hu id ko nb ro sv th uk vi".split())
_CHANGES = {"drop": (1, 4), "merge": (2, 4), "merge three": (3, 2), "replace": (2, 1), "": (1, 29)}
"""The sentences that each takes, and its weight."""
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
    english = dict(jobs.keyed(data_dir, f"ntrex-{language if language in LANGUAGES else 'de'}", "corpus", "dev"))
    if language in LANGUAGES:
        other = dict(jobs.keyed(data_dir, f"ntrex-{language}", "queries", "dev"))
    else:
        _, *rows = read_lines(data_dir / f"languages/dev/ntrex-{language}.queries.tsv")
        other = dict(row.rstrip().split("\t", 1) for row in rows)
    return [(english[key], other[key]) for key in sorted(other, key=int)]


def damaged(pairs: list[tuple[str, str]], seed: str) -> Documents:
    """On one side, a sentence is dropped, merged with the next one or two, or replaced by the next."""
    rng = random.Random(seed)
    sides = (list[str](), list[str]())
    gold = Links()
    i = 0
    while i < len(pairs):
        change = rng.choices(list(_CHANGES), [weight for _, weight in _CHANGES.values()])[0]
        side = rng.randrange(2)
        taken = pairs[i : i + _CHANGES[change][0]]
        texts = [[pair[0] for pair in taken], [pair[1] for pair in taken]]
        if change == "replace":
            texts[side], texts[1 - side] = texts[side][1:], texts[1 - side][:1]
        elif change:
            texts[side] = [joined(texts[side])] * (change != "drop")
        a, b = (tuple(range(len(old) + 1, len(old) + len(new) + 1)) for old, new in zip(sides, texts, strict=True))
        gold |= {(a, b)} if a and b and change != "replace" else set()
        for old, new in zip(sides, texts, strict=True):
            old += new
        i += len(taken)
    return Documents(*sides, gold)


def f1(found: Links, gold: Links) -> float:
    return 2 * len(found & gold) / (len(found) + len(gold))


def links_of(pairs: list[Pair]) -> Links:
    return {(tuple(pair.left), tuple(pair.right)) for pair in pairs if pair.left and pair.right}


def ours(scorer: Scorer, documents: Documents) -> Links:
    return links_of(align(documents.left, documents.right, scorer=scorer))


def quality(scorer: Scorer, data_dir: Path) -> str:
    results = {}
    for language in LANGUAGES + MORE_LANGUAGES:
        left, right, gold = damaged(translations(data_dir, language), language)
        pairs = align(left, right, scorer=scorer)
        sure = links_of(pairs.sure)
        results[language] = (f1(links_of(pairs), gold), len(sure & gold), len(sure), len(gold))
    groups = {
        f"{', '.join(CHOSEN_ON)}, on which the costs were chosen": CHOSEN_ON,
        f"The other {len(results) - len(CHOSEN_ON)} languages": list(results)[len(CHOSEN_ON) :],
        f"The worst, {(worst := min(results, key=results.__getitem__))}": [worst],
    }
    rows = []
    for name, languages in groups.items():
        score, right_ones, sure_ones, true_ones = np.mean([results[language] for language in languages], 0)
        share_right = f"{right_ones / sure_ones:.1%}" if sure_ones else "none is sure"
        rows.append([name, f"{score:.3f}", share_right, f"{right_ones / true_ones:.1%}"])
    return markdown_table(["English with", "F1", "Sure pairs that are right", "True pairs that are sure"], rows)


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

    def document(texts: list[str]) -> Document:
        vectors = embed(texts)
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return Document.of(sentences_of(texts, "texts"), vectors, np.zeros(len(texts), dtype=bool))

    path = best_pairing(document(documents.left), document(documents.right)).path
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
    print(quality(scorer, args.data_dir), end="\n\n", flush=True)
    samples = [damaged(translations(args.data_dir, code)[:_SAMPLE_SENTENCES], code) for code in _SAMPLE_LANGUAGES]
    print(peers(scorer, samples), end="\n\n")
    print(books(args.data_dir, args.model))


if __name__ == "__main__":
    main()
