"""`dedupe` on long documents, beside MinHash: reposted copies, wrong merges, and with --speed megabytes a second."""

import gzip
import json
import random
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from modeling_stscnngru import Scorer, dedupe
from modeling_stscnngru.markdown import markdown_table

from .common import machine, parser_with_data, seconds

_BYLINES = ("", "By {0} {1}\n", "{0} {1}, correspondent | 14 March\n\n", "Posted by {0} at 10:{2}\n", "LONDON - ")
_FOOTERS = (
    "",
    "\n© 20{2} {1} Media. All rights reserved.",
    "\n\nDid you like this? Tell your friends about {1} News.",
    " This article first appeared in the {1} Herald.",
)
_NAMES = "Amara Bruno Chen Dmitri Elif Farah Goran Hana Ivo Jonas Kofi Lena".split()
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def read(data_dir: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(data_dir / "long" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def reposted(text: str, rate: float, rng: random.Random) -> str:
    """With a byline, a footer and that share of its words mistyped, names among them."""
    letters = [letter for letter in text.lower() if letter.isalpha()]

    def mistype(found: re.Match[str]) -> str:
        word = found[0]
        if rng.random() >= rate:
            return word
        at = rng.randrange(len(word))
        head, own, tail = word[:at], word[at], word[at + 1 :]
        return head + rng.choice([tail, own + own + tail, rng.choice(letters) + tail, tail[:1] + own + tail[1:]])

    filling = (*rng.sample(_NAMES, 2), rng.randrange(10, 30))
    return rng.choice(_BYLINES).format(*filling) + _WORD.sub(mistype, text) + rng.choice(_FOOTERS).format(*filling)


def look_alikes(articles: list[str], rng: random.Random) -> list[str]:
    """Distinct documents that are nearly one of the articles: another number, another name, or another second half."""
    made = []
    for text, other in pairwise(articles):
        for pattern, new in ((r"(?<=[a-z] )\d+", "{}7"), (r"(?<=[a-z] )[A-Z][a-z]{3,}", rng.choice(_NAMES))):
            if found := list(re.finditer(pattern, text)):
                chosen = rng.choice(found)
                made.append(text[: chosen.start()] + new.format(chosen[0]) + text[chosen.end() :])
        made.append(text[: len(text) * 3 // 4] + other[-len(text) // 4 :])
    return made


def _sketches(texts: list[str], size: int) -> list[Any]:
    from datasketch import MinHash

    def shingles(text: str) -> list[bytes]:
        words = _TOKEN.findall(text.lower())
        return [" ".join(words[at : at + size]).encode() for at in range(max(len(words) - size + 1, 1))]

    return MinHash.bulk(map(shingles, texts), num_perm=128)


def _minhash_dedupe(texts: list[str]) -> None:
    from datasketch import MinHashLSH

    kept = MinHashLSH(threshold=0.7, num_perm=128)
    for row, sketch in enumerate(_sketches(texts, 5)):
        if not kept.query(sketch):
            kept.insert(row, sketch)


def _ours(scorer: Scorer, texts: list[str]) -> np.ndarray:
    found = dedupe(texts, scorer=scorer)
    return np.where(found.is_dropped, found.links["match"], -1)


def _minhash_at_best(texts: list[str], errors: Callable[[np.ndarray], int]) -> tuple[str, np.ndarray]:
    """Every pair's sketches are compared, and the shingle and threshold with the fewest errors on these texts win."""
    tried = {}
    for size in (1, 3, 5):
        values = np.stack([sketch.hashvalues for sketch in _sketches(texts, size)])
        alike = np.tril([(values == row).mean(1) for row in values], -1)
        for line in np.arange(0.1, 1, 0.02):
            tried[f"{size}-word shingles, {line:.2f}"] = np.where(alike.max(1) >= line, alike.argmax(1), -1)
    return min(tried.items(), key=lambda each: errors(each[1]))


def accuracy(scorer: Scorer, data_dir: Path) -> str:
    rng = random.Random(0)
    levels = read(data_dir, "onestop-english")
    news = [row["text"] for row in read(data_dir, "ntrex-documents") if len(row["text"].encode()) > 1000]
    originals = [*dict.fromkeys([*(row["text"] for row in levels), *news[::2]])]
    near = look_alikes([row["text"] for row in levels[::6]], rng)
    rows = []
    for rate in (0.02, 0.1):
        texts = [*originals, *(reposted(text, rate, rng) for text in originals), *near]
        count = len(originals)

        def counts(matches: np.ndarray, count: int = count) -> tuple[int, int, int]:
            right = int((matches[count : 2 * count] == np.arange(count)).sum())
            return right, int((matches[: 2 * count] >= 0).sum()) - right, int((matches[2 * count :] >= 0).sum())

        setting, theirs = _minhash_at_best(texts, lambda matches: counts(matches)[1] - counts(matches)[0])
        for name, matches in (("stscnngru", _ours(scorer, texts)), (f"MinHash, {setting}", theirs)):
            right, wrong, merged = counts(matches)
            rows.append((f"{rate:.0%}", name, f"{right} of {count}", str(wrong), f"{merged} of {len(near)}"))
    return markdown_table(["Words mistyped", "Method", "Copies found", "Wrong merges", "Look-alikes merged"], rows)


def speed(scorer: Scorer, data_dir: Path) -> str:
    rng = random.Random(0)
    articles = [row["text"] for row in read(data_dir, "onestop-english")[::3]]
    articles += [row["text"] for row in read(data_dir, "ntrex-documents") if row["language"] == "en"]
    sentences = [sentence for text in articles for sentence in re.split(r"(?<=\.)\s+", text)]
    words = " ".join(articles).split()
    # There are too few articles to time, so more are made of real sentences whose words are then mixed.
    made = [
        " ".join(" ".join(rng.sample(words, len(each.split()))) + "." for each in rng.sample(sentences, 35))
        for _ in range(2000)
    ]
    collections = {
        "Articles and made-up ones, a tenth reposted": [*articles, *made],
        "Bug reports, a tenth reposted": [row["text"] for row in read(data_dir, "gitbugs") if len(row["text"]) > 600],
    }
    rows = []
    for name, texts in collections.items():
        texts += [reposted(text, 0.02, rng) for text in texts[::10]]
        dedupe(texts[:50], scorer=scorer)
        _minhash_dedupe(texts[:50])
        size = sum(len(text.encode()) for text in texts) / 1e6
        ours = size / min(seconds(dedupe, texts, scorer=scorer) for _ in range(2))
        theirs = size / min(seconds(_minhash_dedupe, texts) for _ in range(2))
        rows.append((name, f"{size:.1f}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}x"))
    return f"{machine()}\n\n" + markdown_table(
        ["Collection", "MB", "stscnngru, MB/s", "datasketch, MB/s", "Ratio"], rows
    )


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    print((speed if args.speed else accuracy)(Scorer.from_pretrained(), args.data_dir))


if __name__ == "__main__":
    main()
