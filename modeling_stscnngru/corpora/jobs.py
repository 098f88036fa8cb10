"""Public sets for what users do, under `jobs/` of a data folder. docs/data.md gives the layout."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import StsError
from ..languages import FIRST_LANGUAGES
from .pairs import Row, parse_number
from .sts_files import records

Keyed = tuple[str, str]
"""A key and a text. A query's right answers are the corpus rows with its key."""


class Job(NamedTuple):
    shape: str
    """`graded`, `binary` or `retrieval`."""
    sets: tuple[str, ...]


_NTREX_CORPUS = "ntrex-de"
"""Its English serves every language under `languages/`."""
JOBS = {
    "graded": Job(
        "graded",
        ("semrel-en", "semrel-es", "semrel-ar", "jsts-ja", "assin-pt", "cdsc-pl", "paraphraser-ru", "mohler-en"),
    ),
    "duplicates": Job("binary", ("quora-en", "medical-questions-en", "lcqmc-zh", "bq-zh", "mrpc-en", "paws-en")),
    "intents": Job("retrieval", ("banking77-en", "clinc150-en")),
    "records": Job("binary", ("abt-buy-en", "amazon-google-en", "walmart-amazon-en")),
    "translations": Job(
        "retrieval",
        tuple(f"{source}-{code}" for source in ("ntrex", "tatoeba") for code in FIRST_LANGUAGES[1:]),
    ),
    "quality": Job("graded", ("mlqe-en-de", "mlqe-en-zh", "mlqe-ru-en")),
}


def _rows(
    data_dir: Path, name: str, split: str, cells: int, folder: str = "jobs"
) -> Iterator[tuple[str, Sequence[str]]]:
    """The rows below the header, each with its place for an error message."""
    path = data_dir / folder / split / (f"{name}.tsv.gz" if split == "train" else f"{name}.tsv")
    rows = list(records(path, cells))[1:]
    if not rows:
        raise StsError(f"{path}: no rows below the header")
    return ((f"{path}, row {number}", row) for number, row in rows)


def pairs(data_dir: Path, name: str, split: str = "dev", folder: str = "jobs") -> list[Row]:
    """A graded set, on its source's own scale, or a binary one, where 1 is a match."""
    return [(row[0], row[1], parse_number(row[2], where)) for where, row in _rows(data_dir, name, split, 3, folder)]


def keyed(data_dir: Path, name: str, part: str = "corpus", split: str = "dev") -> list[Keyed]:
    """The `corpus` or the `queries` of a retrieval set."""
    return [(row[0], row[1]) for _, row in _rows(data_dir, f"{name}.{part}", split, 2)]


def translation_pairs(data_dir: Path, name: str) -> list[tuple[str, str, float]]:
    """Each translation with its source, labelled 1, and then with the next sentence's, labelled 0.

    The corpus is in the source's order, so the next sentence is often a neighbour in one news story.
    """
    english, translated = (dict(keyed(data_dir, name, part)) for part in ("corpus", "queries"))
    sources = list(english.values())
    return [
        (translated[key], source, label)
        for label, others in ((1.0, sources), (0.0, sources[1:] + sources[:1]))
        for key, source in zip(english, others, strict=True)
    ]


def language_sets(data_dir: Path) -> tuple[dict[str, list[Keyed]], list[Keyed], dict[str, list[Row]]]:
    """Under `languages/`: each language's NTREX sentences, the English that they translate, and the graded sets."""
    names = sorted(path.name.removesuffix(".tsv") for path in (data_dir / "languages/dev").glob("*.tsv"))
    queries = {
        name.removeprefix("ntrex-").removesuffix(".queries"): [
            (row[0], row[1]) for _, row in _rows(data_dir, name, "dev", 2, "languages")
        ]
        for name in names
        if name.startswith("ntrex-")
    }
    graded = {name: pairs(data_dir, name, folder="languages") for name in names if "." not in name}
    return queries, keyed(data_dir, _NTREX_CORPUS), graded


def merges(data_dir: Path) -> list[tuple[str, str, float]]:
    """Pairs that a score of 4 would merge, model-labelled 1 where either text can stand in for the other."""
    path = data_dir / "jobs/dev-merges.tsv"
    return [(row[1], row[2], parse_number(row[3], f"{path}, row {n}")) for n, row in list(records(path, 4))[1:]]


def dev_texts(data_dir: Path) -> list[str]:
    """Every distinct text of the dev sets, in a fixed order."""
    texts = []
    for job in JOBS.values():
        for name in job.sets:
            if job.shape == "retrieval":
                texts += [text for part in ("queries", "corpus") for _, text in keyed(data_dir, name, part)]
            else:
                texts += [text for row in pairs(data_dir, name) for text in row[:2]]
    return list(dict.fromkeys(texts))
