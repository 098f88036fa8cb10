"""What `adapt` gains on intents, on a second language, on records and on graded pairs, and what it costs."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modeling_stscnngru import Scorer, dedupe, search
from modeling_stscnngru.corpora import jobs, sts_files
from modeling_stscnngru.corpora.protocols import hold_out
from modeling_stscnngru.evaluation.agreement import average_precision, pearson, spearman
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.training.multilingual.data.corpus import UNSEEN_DOMAIN

from .common import machine, measure_command, parser_with_data, write_csv
from .dedupe import real_texts

_DEDUPED = 20_000


class Case(NamedTuple):
    name: str
    header: list[str]
    rows: list
    measure: Callable[[Scorer], float]
    """On rows that are not in the file."""


def _intents(data_dir: Path, name: str) -> Callable[[Scorer], float]:
    corpus, queries = (jobs.keyed(data_dir, name, part) for part in ("corpus", "queries"))

    def measure(scorer: Scorer) -> float:
        found = search([text for _, text in queries], [text for _, text in corpus], 1, scorer=scorer)
        return float(
            np.mean([corpus[hits[0].position][0] == key for hits, (key, _) in zip(found, queries, strict=True)])
        )

    return measure


def _pairs(name: str, rows: list, figure: Callable[[np.ndarray, np.ndarray], Any]) -> Case:
    """Two thirds are the file, and the rest measure."""
    train, test = hold_out(rows, 1 / 3, seed=0)
    gold = np.array([row[2] for row in test])
    return Case(
        name,
        ["text1", "text2", "label"],
        train,
        lambda scorer: float(figure(scorer.score_details([row[:2] for row in test]).scores, gold)),
    )


def cases(data_dir: Path) -> Iterator[Case]:
    for name, title in (("banking77-en", "Banking77"), ("clinc150-en", "CLINC150")):
        rows, measure = jobs.keyed(data_dir, name, split="train"), _intents(data_dir, name)
        yield Case(f"{title}, no labels", ["text"], [row[1:] for row in rows], measure)
        yield Case(f"{title}, categories", ["category", "text"], rows, measure)
    others = real_texts(data_dir, 1_000_000 - len(rows))
    yield Case(
        f"{title} among other texts, no labels", ["text"], [row[1:] for row in rows] + [(t,) for t in others], measure
    )
    for name, title in (("bq-zh", "Chinese bank questions"), ("abt-buy-en", "Abt-Buy records")):
        yield _pairs(f"{title}, yes/no", jobs.pairs(data_dir, name), lambda x, y: average_precision(x, y > 0))
    graded = [row for row in sts_files.semeval_years(data_dir)[UNSEEN_DOMAIN] if row[2] is not None]
    yield _pairs("Students' answers, graded", graded, spearman)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--model", help="to start from (default: the bundled model)")
    parser.add_argument("--only", default="", help="the cases whose names hold this")
    args, lines = parser.parse_args(), []
    general, base = sts_files.stsb(args.data_dir, "dev"), Scorer.from_pretrained(args.model)
    for case in (case for case in cases(args.data_dir) if args.only in case.name):
        texts = list(
            dict.fromkeys(
                cell for row in case.rows for name, cell in zip(case.header, row, strict=True) if "text" in name
            )
        )
        with tempfile.TemporaryDirectory() as scratch:
            source, output = write_csv(Path(scratch, "in.csv"), case.header, case.rows), Path(scratch, "model")
            run = measure_command(
                "adapt", "--input", source, "--output-dir", output, *["--model", args.model] * bool(args.model)
            )
            figures = [
                (
                    f"{100 * case.measure(scorer):.1f}",
                    f"{100 * pearson(scorer.score([row[:2] for row in general]), [row[2] for row in general]):.1f}",
                    f"{sum(len(group.duplicates) for group in dedupe(texts[:_DEDUPED], scorer=scorer)):,}",
                )
                for scorer in (base, Scorer.from_pretrained(output))
            ]
        changes = map(" → ".join, zip(*figures, strict=True))
        lines.append([case.name, f"{len(case.rows):,}", *changes, f"{run['seconds']:.0f}", run["megabytes"]])
    header = ["File", "Rows", "Figure x 100", "STS Benchmark dev", "Rows that `dedupe` drops", "Seconds", "Peak MB"]
    print(machine(), markdown_table(header, lines), sep="\n\n")


if __name__ == "__main__":
    main()
