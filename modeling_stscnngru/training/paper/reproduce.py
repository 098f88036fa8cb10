"""Rebuilding the paper's two results tables, with our rows beside the published ones."""

import dataclasses
from pathlib import Path

import numpy as np

from ...corpora.protocols import load_test_sets, load_training_data
from ...evaluation.report import evaluate_sets
from ...markdown import markdown_table
from ...names import TRACKS
from ...scoring.scorer import Scorer
from ...storage import digest
from ..trainer import Settings
from .recipe import train_paper

# Pearson x 100, from Li, Chen and Zeng (2018).
_PUBLISHED: dict[str, dict[str, tuple[float, ...]]] = {
    "stsb": {
        "ECNU": (84.70, 81.00),
        "BIT": (82.91, 80.85),
        "DT_TEAM": (83.00, 79.20),
        "HCTI": (83.32, 78.42),
        "CNN + GRU": (85.41, 79.38),
    },
    "semeval2017": {
        "ECNU": (73.16, 74.40, 74.93, 85.59, 81.31, 33.63, 85.18, 77.06),
        "BIT": (67.89, 74.17, 69.65, 84.99, 78.28, 11.07, 84.00, 73.05),
        "HCTI": (65.98, 71.30, 68.36, 82.63, 76.21, 14.83, 81.13, 67.41),
        "CNN + GRU": (69.61, 74.37, 72.96, 81.13, 80.22, 24.38, 83.34, 70.90),
    },
}
_HEADERS = {
    "stsb": ["STS Benchmark", "Dev", "Test"],
    "semeval2017": ["SemEval-2017", "Primary", *(f"{track} {languages}" for track, languages in TRACKS.items())],
}
_DIFFERENCES = """Pearson x 100. Ours are the mean ± standard deviation over {seeds} seeds, each at its
best epoch on dev. They differ from the published rows in these ways:

- Vectors: {vectors}. The paper used paragram.
- Translations: those in `sts2017/english`, from an unnamed system. The paper used Google Translate.
- Padding is masked. The authors' code pools over it.
- The 2013 SMT set is not public, so it is missing from the SemEval training data."""


def paper_tables(data_dir: Path, work_dir: Path, seeds: int, settings: Settings, vectors: Path | None = None) -> str:
    """Train each preset on each protocol with each seed, skipping models that `work_dir` holds, and tabulate."""
    tables = []
    for protocol, published in _PUBLISHED.items():
        data = load_training_data(protocol, data_dir)
        sets = load_test_sets(protocol, data_dir, english=True)
        if protocol == "stsb":
            sets = {"dev": data["dev"], **sets}
        rows = [[f"{name}, published", *(f"{figure:.2f}" for figure in row)] for name, row in published.items()]
        for preset in ("paper", "hcti"):
            runs = []
            for seed in range(seeds):
                seeded = dataclasses.replace(settings, seed=seed)
                folder = work_dir / f"{preset}-{protocol}-{seed}-{digest(seeded, vectors)[:6]}"
                if not (folder / "config.json").exists():
                    train_paper(preset, data, protocol, folder, seeded, vectors=vectors)
                report = evaluate_sets(Scorer.from_pretrained(folder), sets)
                parts = [report["primary"]] if "primary" in report else []
                runs.append([100 * part["pearson"] for part in [*parts, *report["sets"].values()]])
            spread = np.std(runs, 0, ddof=min(1, seeds - 1))
            rows.append([f"`{preset}`, ours", *map("{:.2f} ± {:.2f}".format, np.mean(runs, 0), spread)])
        tables.append(markdown_table(_HEADERS[protocol], rows))
    return "\n\n".join([*tables, _DIFFERENCES.format(seeds=seeds, vectors=report["vectors"])])
