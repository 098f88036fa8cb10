"""`leaks` beside a 13-gram check: problems planted in articles, and with --memory its peak at ten times the rows."""

import json
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from modeling_stscnngru import Scorer, leaks
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.text.runs import words_of
from modeling_stscnngru.text.sentences import sentence_spans

from .common import STSCNNGRU, measure_process, parser_with_data
from .documents import read, reposted

_INSTRUCTION = "Solve the following math problem step by step. Put your final answer on the last line, after ####.\n"
Rows = list[tuple[str, int | None]]
"""Each training row, and the test item that it holds."""


def _planted(text: str, article: str, rng: random.Random) -> str:
    at = rng.choice(sentence_spans(article))[0]
    return f"{article[:at]}{text} {article[at:]}"


def problems(data_dir: Path) -> tuple[list[str], dict[str, Rows]]:
    """Two thirds of the problems are the test set. The others, in every language, make clean rows that look alike."""
    rng = random.Random(0)
    articles = [row["text"] for name in ("onestop-english", "ntrex-documents") for row in read(data_dir, name)]
    rows = read(data_dir, "mgsm")
    english = {row["key"]: row["text"] for row in rows if row["language"] == "en"}
    keys = [key for at, key in enumerate(english) if at % 3]
    tests = [english[key] for key in keys]

    def each(change: Callable[[str], str]) -> Rows:
        return [(_planted(change(text), rng.choice(articles), rng), at) for at, text in enumerate(tests)]

    translated = [row for row in rows if row["key"] in keys and row["language"] != "en"]
    others = [row["text"] for row in rows if row["key"] not in keys]
    return [_INSTRUCTION + text for text in tests], {
        "Problems: verbatim": each(str),
        "Problems: other numbers": each(lambda text: re.sub(r"\d+", lambda found: str(int(found[0]) + 3), text)),
        "Problems: a tenth of the words mistyped": each(lambda text: reposted(text, 0.1, rng)),
        "Problems: translated": [
            (_planted(row["text"], rng.choice(articles), rng), keys.index(row["key"])) for row in translated
        ],
        "Clean: articles": [(text, None) for text in articles],
        "Clean: other problems, same instruction": [(_INSTRUCTION + text, None) for text in others],
    }


def sentences(data_dir: Path) -> tuple[list[str], dict[str, Rows]]:
    """The STS Benchmark's dev set: the first sentence of a pair is the test item, and people scored the second."""
    versions = [sts_files.stsb(data_dir, "dev", language) for language in ("en", "de", "es", "zh")]
    pairs = versions[0]
    firsts = {row[0] for row in pairs}
    tests = [row[0] for row in pairs]

    def prompt(text: str) -> str:
        return f"Read this and answer.\nText: {text}\nAnswer: see above"

    def scored(low: float, high: float) -> Rows:
        return [
            (prompt(b), at) for at, (_, b, score, *_) in enumerate(pairs) if low <= score <= high and b not in firsts
        ]

    return tests, {
        "Sentences: verbatim": [(prompt(tests[at]), at) for at in range(0, len(tests), 5)],
        "Sentences: translated": [(prompt(versions[1 + at % 3][at][0]), at) for at in range(0, len(tests), 2)],
        "Sentences: reworded, scored 4.5 or more": scored(4.5, 5),
        "Sentences: only related, scored 2 to 3": scored(2, 3),
    }


def _ngrams(text: str) -> set[int]:
    return set(words_of([text]).runs(13)[0].tolist())


def accuracy(data_dir: Path) -> str:
    scorer = Scorer.from_pretrained()
    table = []
    for tests, groups in (problems(data_dir), sentences(data_dir)):
        grams = list(map(_ngrams, tests))
        every = set().union(*grams)
        for name, rows in groups.items():
            found = leaks([text for text, _ in rows], tests, scorer=scorer)
            counts = [
                len({leak.position for leak in listed if rows[leak.position][1] in (None, leak.against_position)})
                for listed in (found.leaks, found.leaks + found.likely)
            ]
            counts.append(sum(bool(_ngrams(text) & (every if at is None else grams[at])) for text, at in rows))
            table.append((name, f"{len(rows):,}", *(f"{count / len(rows):.1%}" for count in counts)))
    return markdown_table(["Training rows", "Count", "Leaks", "Leaks or likely", "13-gram check"], table)


def memory(data_dir: Path, megabytes: int) -> str:
    tests, groups = problems(data_dir)
    rows = [text for text, _ in groups["Clean: articles"]]
    lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in rows)
    table = []
    with tempfile.TemporaryDirectory() as name:
        train, test, clean = (Path(name, f"{part}.jsonl") for part in ("train", "test", "clean"))
        test.write_text("".join(json.dumps({"text": text}) + "\n" for text in tests))
        for size in (megabytes, 10 * megabytes):
            train.write_text(lines * -(-size * 10**6 // len(lines.encode())), encoding="utf-8")
            used = measure_process(*STSCNNGRU, "leaks", "--input", train, "--against", test, "--output", clean)
            taken = train.stat().st_size / 1e6
            table.append((f"{taken:.0f}", f"{used['megabytes']:.0f}", f"{taken / used['seconds']:.1f}"))
    return markdown_table(["Training set, MB", "Peak memory, MB", "MB/s, with start-up"], table)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--memory", type=int, nargs="?", const=10, metavar="MB", help="of the smaller training set")
    args = parser.parse_args()
    print(memory(args.data_dir, args.memory) if args.memory else accuracy(args.data_dir))


if __name__ == "__main__":
    main()
