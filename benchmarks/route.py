"""How questions are routed when some are of kinds that the examples lack. Each figure is a mean over such choices."""

import gzip
import json
import logging
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora.jobs import Keyed, keyed
from modeling_stscnngru.evaluation.routing import Outcomes
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.tasks.route import MIN_CONFIDENCE, WEIGHTS, Router, signs

from .common import parser_with_data
from .systems import BASELINE

_FOLDS = 5
_INTENTS = {"CLINC150": "clinc150-en", "Banking77": "banking77-en"}
_LANGUAGES = ("de", "es", "fr", "ru", "tr", "zh", "ja", "ar")
_UNKNOWN_SHARE = 0.25
"""Of the questions, as the confidence assumes."""


class Trial(NamedTuple):
    examples: list[Keyed]
    questions: list[Keyed]

    def router(self, scorer: Scorer) -> Router:
        return Router.of_texts(scorer, [text for _, text in self.examples], [key for key, _ in self.examples])

    def outcomes(self, scorer: Scorer) -> Outcomes:
        router = self.router(scorer)
        keys, texts = zip(*self.questions, strict=True)
        return Outcomes.of(router, router.route(list(texts)), keys)


def _first(examples: list[Keyed], keys: list[str], each: int | None) -> list[Keyed]:
    grouped: dict[str, list[Keyed]] = {key: [] for key in keys}
    for row in examples:
        grouped.get(row[0], []).append(row)
    return [row for rows in grouped.values() for row in rows[:each]]


def folds(data: Trial, each: int | None, seed: int = 0) -> Iterator[Trial]:
    """Every fifth of the labels is left out in turn."""
    keys = sorted({key for key, _ in data.examples})
    random.Random(seed).shuffle(keys)
    for fold in range(_FOLDS):
        yield Trial(_first(data.examples, [k for n, k in enumerate(keys) if n % _FOLDS != fold], each), data.questions)


def draws(data: Trial, labels: int, each: int, count: int, seed: int = 0) -> Iterator[Trial]:
    """A few labels, with up to 20 questions of theirs and 20 of others."""
    rng = random.Random(seed)
    for _ in range(count):
        keys = rng.sample(sorted({key for key, _ in data.examples}), labels)
        mixed = rng.sample(data.questions, len(data.questions))
        asked = [row for known in (True, False) for row in [row for row in mixed if (row[0] in keys) == known][:20]]
        yield Trial(_first(data.examples, keys, each), asked)


def _intents(data_dir: Path, name: str) -> Trial:
    """The training file's examples, and every question of the two dev files."""
    return Trial(keyed(data_dir, name, split="train"), keyed(data_dir, name, "queries") + keyed(data_dir, name))


def _lines(path: Path) -> list[Keyed]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [(cells[0], cells[1]) for cells in (line.rstrip("\n").split("\t") for line in lines)]


def _translated(data_dir: Path, part: int) -> Trial:
    """HWU64's English examples, and other questions of it as MASSIVE has them in eight languages: `part` 0 or 1."""
    rows = _lines(data_dir / "text/english/intents-hwu64.tsv.gz")
    random.Random(0).shuffle(rows)
    versions = [dict(_lines(data_dir / f"text/parallel/massive.en-{code}.tsv.gz")) for code in _LANGUAGES]
    held = [(key, text, versions[n % len(versions)]) for n, (key, text) in enumerate(rows[part:3000:2])]
    return Trial(rows[3000:], [(key, version[text]) for key, text, version in held if text in version][:600])


def fit(scorer: Scorer, data_dir: Path) -> dict[str, float]:
    """On other questions than those that are measured, for examples from a handful to thousands."""
    from sklearn.linear_model import LogisticRegression

    sets = [_intents(data_dir, name).examples for name in _INTENTS.values()]
    sets.append(_lines(data_dir / "text/english/intents-hwu64.tsv.gz"))
    mixed = [random.Random(1).sample(rows, len(rows)) for rows in sets]
    rows, targets, weights = [], [], []
    for data in [*(Trial(each[600:], each[:600]) for each in mixed), _translated(data_dir, 1)]:
        small = [draws(data, labels, each, 12, 1) for labels, each in ((3, 2), (3, 5), (8, 15), (4, 60))]
        for trials in [*small, *(list(folds(data, each, 1))[:2] for each in (8, None))]:
            found = []
            for trial in trials:
                taught = {key for key, _ in trial.examples}
                guessed = trial.router(scorer).guessed([text for _, text in trial.questions])
                found += [(g, key, key in taught) for g, (key, _) in zip(guessed, trial.questions, strict=True) if g]
            known = np.array([is_known for _, _, is_known in found])
            rows += [signs(each) for each, _, _ in found]
            targets += [each.label == key for each, key, _ in found]
            weights += list(np.where(known, (1 - _UNKNOWN_SHARE) / known.sum(), _UNKNOWN_SHARE / (~known).sum()))
    model = LogisticRegression(C=300, fit_intercept=False, solver="newton-cholesky")
    model.fit([list(row.values()) for row in rows], targets, weights)
    return dict(zip(rows[0], model.coef_[0].round(3).tolist(), strict=True))


def _strict(trials: list[Outcomes]) -> list[float]:
    """For each, the share of known questions that are routed rightly while 90% of the unknown are refused."""
    bars = [np.quantile(each.confidence[~each.known], 0.9, method="higher") + 1e-6 for each in trials]
    return [each.at(bar)["known_right"] for each, bar in zip(trials, bars, strict=True)]


def _with_range(shares: list[float]) -> str:
    return f"{np.mean(shares):.1%}" + f" ({min(shares):.0%} to {max(shares):.0%})" * (len(shares) > 1)


def _figures(trials: list[Outcomes], *, pooled: bool) -> list[str]:
    whole = Outcomes(*map(np.concatenate, zip(*trials, strict=True)))
    default = whole.at(MIN_CONFIDENCE)
    shares = (default["known_right"], default["unknown_refused"], whole.at(0)["known_right"])
    return [_with_range(_strict([whole] if pooled else trials)), *(f"{share:.0%}" for share in shares)]


def _peer(data: Trial) -> list[list[Outcomes]]:
    """The folds of logistic regression on a transformer's vectors, for each strength of its penalty."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import normalize

    from modeling_stscnngru.evaluation.encoders import embed

    texts = list(dict.fromkeys(text for rows in data for _, text in rows))
    vectors = dict(zip(texts, normalize(embed(texts, f"sentence-transformers/{BASELINE}")), strict=True))

    def outcomes(trial: Trial, inverse_penalty: float) -> Outcomes:
        model = LogisticRegression(C=inverse_penalty, max_iter=500)
        model.fit([vectors[text] for _, text in trial.examples], [key for key, _ in trial.examples])
        odds = model.predict_proba([vectors[text] for _, text in trial.questions])
        keys = np.array([key for key, _ in trial.questions])
        return Outcomes(odds.max(1), model.classes_[odds.argmax(1)] == keys, np.isin(keys, model.classes_))

    return [[outcomes(trial, each) for trial in folds(data, None)] for each in (1, 3, 10, 100)]


def _beside_peer(scorer: Scorer, data_dir: Path) -> str:
    """With all the examples. The peer reads only English, and has its best penalty in each row."""
    rows = []
    for title, name in _INTENTS.items():
        data = _intents(data_dir, name)
        systems = [[trial.outcomes(scorer) for trial in folds(data, None)], *_peer(data)]
        queries = len(keyed(data_dir, name, "queries"))
        parts = {"both files": slice(None), "`queries` alone": slice(queries), "`corpus` alone": slice(queries, None)}
        for files, part in parts.items():
            ours, *theirs = (_strict([Outcomes(*(x[part] for x in fold)) for fold in each]) for each in systems)
            rows.append([f"{title}, {files}", _with_range(ours), _with_range(max(theirs, key=sum))])
    return markdown_table(["Right, with 90% of unknown refused", "stscnngru", f"`{BASELINE}`"], rows)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--fit", action="store_true", help="fit the confidence to the bundled model, and save it")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    scorer = Scorer.from_pretrained()
    if args.fit:
        WEIGHTS.write_text(json.dumps(fit(scorer, args.data_dir), indent=2) + "\n", encoding="utf-8")
        return
    sets = {title: _intents(args.data_dir, name) for title, name in _INTENTS.items()}
    sets["HWU64, asked in other languages"] = _translated(args.data_dir, 0)
    rows = []
    for title, data in sets.items():
        choices = {"All": folds(data, None), "10 a label": folds(data, 10), "3 labels, 5 each": draws(data, 3, 5, 30)}
        for size, trials in choices.items():
            outcomes = [trial.outcomes(scorer) for trial in trials]
            rows.append([title, size, *_figures(outcomes, pooled=len(outcomes) > _FOLDS)])
    header = ["Right, with 90% of unknown refused", "Default: right", "Default: unknown refused", "Best guess right"]
    print(markdown_table(["Questions", "Examples", *header], rows), _beside_peer(scorer, args.data_dir), sep="\n\n")


if __name__ == "__main__":
    main()
