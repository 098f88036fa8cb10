"""`join` beside character TF-IDF, on products, names and translations. With --fit, its weights are written anew.

Each task is judged by weights that were fitted on the other tasks.
"""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from modeling_stscnngru import Scorer
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.scoring.results import LIKELY
from modeling_stscnngru.tasks.join import confidence, matches
from modeling_stscnngru.tasks.join.candidates import JoinTable
from modeling_stscnngru.tasks.join.decision import MATCHED, JoinRule

from .common import parser_with_data
from .join_fit import best_pairs, fit
from .join_tasks import Task, rows_of, whole_tasks, with_variants

_FOLDS = 3
_KINDS = {
    "products": "Products",
    "names": "Names",
    "translations": "Translations",
    "tiny": "Five rows",
    "repeated": "Many to one",
}


class Result(NamedTuple):
    """Of each left row's best candidate."""

    sure: np.ndarray
    right: np.ndarray
    matchable: int

    @classmethod
    def pooled(cls, results: Sequence["Result"]) -> "Result":
        sure, right, matchable = zip(*results, strict=True)
        return cls(np.concatenate(sure), np.concatenate(right), sum(matchable))

    def precision(self, least: float) -> float:
        return float(self.right[self.sure >= least].mean())

    def recall(self, least: float) -> float:
        return float(self.right[self.sure >= least].sum() / self.matchable)

    def best_f1(self) -> float:
        hits = np.cumsum(self.right[np.argsort(-self.sure, kind="stable")])
        return float((2 * hits / (np.arange(1, len(hits) + 1) + self.matchable)).max())

    def calibration_error(self) -> float:
        """The mean gap between confidence and the share that is right, over ten bins."""
        bins = (10 * self.sure).astype(int).clip(0, 9)
        return float(np.abs(np.bincount(bins, self.sure - self.right)).sum() / len(bins))


def ours(task: Task, weights: confidence.Weights) -> Result:
    sure = confidence.judge(*task.sides, task.pairs, weights).confidence
    best = best_pairs(task, sure, 1)
    return Result(sure[best], task.are_right(task.pairs.left[best], task.pairs.right[best]), task.matchable)


def tfidf(task: Task) -> Result:
    """The best cosine, plus its lead over the runner-up, less the best lead of a rival for the same right row."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32)
    vectors = vectorizer.fit_transform([*task.left, *task.right])
    cosines = (vectors[: len(task.left)] @ vectors[len(task.left) :].T).toarray()
    best = cosines.argmax(1)
    second, first = np.partition(cosines, -2)[:, -2:].T
    rivals = (best[:, None] == best) & ~np.eye(len(best), dtype=bool)
    sure = 2 * first - second - (rivals * (first - second)).max(1)
    return Result(sure, task.are_right(np.arange(len(best)), best), task.matchable)


def column_table(data_dir: Path, scorer: Scorer) -> str:
    """Papers, a third of their partners taken out, by the weights that ship. No weight is fitted on them."""
    left, right, gold = (
        rows_of(data_dir / f"records/dblp-acm.{part}.tsv.gz", cells)
        for part, cells in (("left", 5), ("right", 5), ("gold", 2))
    )
    partner = {a: b for number, (a, b) in enumerate(gold) if number % 3}
    gone = {b for _, b in gold[::3]}
    right = [row for row in right if row[0] not in gone]
    rows = []
    for count, name in ((1, "Title"), (2, "Title, authors"), (4, "Title, authors, venue, year")):
        sides = [JoinTable.of([[[row[n + 1] for row in table]] for n in range(count)]) for table in (left, right)]
        found = matches(sides[0], sides[1], JoinRule(), scorer)
        hits = [m.candidate is not None and right[m.candidate][0] == partner.get(left[m.left][0]) for m in found]
        result = Result(np.array([match.confidence for match in found]), np.array(hits), len(partner))
        figures = (result.precision(MATCHED), result.recall(MATCHED), result.calibration_error())
        rows.append([name, *(f"{figure:.1%}" for figure in figures)])
    return markdown_table(["DBLP and ACM papers", "Matches that are right", "Found", "Calibration error"], rows)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true", help="only fit on all tasks, and write the weights")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    scorer = Scorer.from_pretrained(args.model)
    whole = list(whole_tasks(args.data_dir, scorer))
    tasks = with_variants([task.thinned() for task in whole])
    if args.fit:
        lines = json.dumps(fit(tasks)).replace("], ", "],\n  ").replace(": {", ": {\n  ").replace("}, ", "},\n")
        confidence.WEIGHTS.write_text(lines + "\n", encoding="utf-8")
        return
    fold = {task.name: number % _FOLDS for number, task in enumerate(whole)}
    weights = [fit([task for task in tasks if fold[task.name] != number]) for number in range(_FOLDS)]

    def crossed(task: Task) -> Result:
        return ours(task, weights[fold[task.name]])

    def pooled(system: Callable[[Task], Result]) -> list[Result]:
        return [Result.pooled([system(task) for task in tasks if task.kind == kind]) for kind in _KINDS]

    def best_is_right(system: Callable[[Task], Result]) -> list[float | None]:
        results = [[system(task).recall(-np.inf) for task in whole if task.kind == kind] for kind in _KINDS]
        return [float(np.mean(each)) if each else None for each in results]

    results = pooled(crossed)
    figures: dict[str, Sequence[float | None]] = {
        "Matches that are right": [each.precision(MATCHED) for each in results],
        "True matches found": [each.recall(MATCHED) for each in results],
        "Found, or shown for review": [each.recall(LIKELY) for each in results],
        "Rows to review": [float(np.mean((each.sure >= LIKELY) & (each.sure < MATCHED))) for each in results],
        "Calibration error": [each.calibration_error() for each in results],
        "Best F1": [each.best_f1() for each in results],
        "Best F1, TF-IDF with lead and rival": [each.best_f1() for each in pooled(tfidf)],
        "No partner out: best candidate is right": best_is_right(crossed),
        "The same, TF-IDF": best_is_right(tfidf),
    }
    rows = [[name, *("" if each is None else f"{each:.1%}" for each in row)] for name, row in figures.items()]
    print(markdown_table(["", *_KINDS.values()], rows), column_table(args.data_dir, scorer), sep="\n\n")


if __name__ == "__main__":
    main()
