"""The original STS files under a data folder. docs/data.md gives the layout."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import StsError
from ..names import TRACKS
from ..tables.delimited.records import csv_records, plain_records
from ..tables.table import Record
from ..tables.text import read_lines
from .pairs import Row, parse_score

STSB_LANGUAGES = ("en", "es", "de", "fr", "zh", "tr")
"""Of all three splits."""
STSB_DEV_LANGUAGES = ("it", "nl", "pl", "pt", "ru", "ja")
"""Of the train and dev splits only."""


def records(path: Path, cells: int, *, comma: bool = False) -> Iterator[Record]:
    """The numbered rows of a file that has at least `cells` columns."""
    lines = read_lines(path)
    for number, row in csv_records(lines, name=str(path)) if comma else plain_records(lines):
        if not any(row):
            continue
        if len(row) < cells:
            raise StsError(f"{path}, row {number}: expected {cells} cells, found {len(row)}")
        yield number, row


def stsb(data_dir: Path, split: str, language: str = "en") -> list[Row]:
    """A split (train, dev or test) of the STS Benchmark. The rows of all languages are aligned."""
    if language in ("en", "tr"):
        english = language == "en"
        path = data_dir / (f"stsbenchmark/sts-{split}.csv" if english else f"stsb-tr/stsb_tr_{split}.tsv")
        rows = list(records(path, 7))[0 if english else 1 :]
        return [(row[5], row[6], parse_score(row[4], f"{path}, row {n}")) for n, row in rows]
    path = data_dir / f"stsb-multi-mt/stsb-{language}-{split}.csv"
    return [(row[0], row[1], parse_score(row[2], f"{path}, row {n}")) for n, row in records(path, 3, comma=True)]


def stsb_selection(data_dir: Path, language: str = "en") -> list[Row]:
    """The dev split less the pairs that are also in SemEval-2017's track 5."""
    sources = [row[1] for _, row in records(data_dir / "stsbenchmark/sts-dev.csv", 7)]
    rows = stsb(data_dir, "dev", language)
    return [row for row, source in zip(rows, sources, strict=True) if not source.startswith("track5")]


def semeval_years(data_dir: Path) -> dict[str, list[tuple[str, str, float | None]]]:
    """SemEval 2012-2016 by set, such as `2015/images.test`. An empty score is unlabelled, not zero."""
    paths = sorted((data_dir / "sts2012-2016").glob("*/*.tsv"))
    if not paths:
        raise StsError(f"{data_dir / 'sts2012-2016'}: no YEAR/*.tsv files")
    return {
        f"{path.parent.name}/{path.stem}": [
            (row[1], row[2], parse_score(row[0], f"{path}, row {n}") if row[0].strip() else None)
            for n, row in records(path, 3)
        ]
        for path in paths
    }


def track_pairs(data_dir: Path, track: str, *, english: bool = False) -> list[tuple[str, str]]:
    """Every input pair of a SemEval-2017 track, as published or in its English translation."""
    path = data_dir / "sts2017" / ("english" if english else "input") / f"STS.input.track{track}.{TRACKS[track]}.txt"
    return [(row[0], row[1]) for _, row in records(path, 2)]


def track(data_dir: Path, name: str, *, english: bool = False) -> list[Row]:
    """The scored pairs of a track. Track 6 has scores for its first half only."""
    path = data_dir / f"sts2017/gold/STS.gs.track{name}.{TRACKS[name]}.txt"
    gold = [parse_score(row[0], f"{path}, row {n}") for n, row in records(path, 1)]
    pairs = track_pairs(data_dir, name, english=english)
    if len(pairs) != len(gold) and not (name == "6" and len(pairs) > len(gold)):
        raise StsError(f"{path}: {len(gold)} scores for {len(pairs)} pairs")
    return [(a, b, score) for (a, b), score in zip(pairs, gold, strict=False)]


def tatoeba(data_dir: Path, language: str) -> list[tuple[str, str]]:
    """English sentences, each with a translation."""
    return [(row[0], row[1]) for _, row in records(data_dir / f"tatoeba/en-{language}.tsv.gz", 2)]
