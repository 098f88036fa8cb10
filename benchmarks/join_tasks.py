"""Pairs of tables whose matches are known, for measuring `join` and for fitting its weights."""

import random
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.corpora.sts_files import records
from modeling_stscnngru.tasks.join.candidates import JoinTable, Pairs, find_pairs
from modeling_stscnngru.tasks.join.confidence import Terms, pair_terms

TRANSLATIONS = ("tatoeba-de", "tatoeba-es", "tatoeba-zh", "tatoeba-tr", "ntrex-fr", "ntrex-ru")


class Task:
    """`partners` holds each left text's right texts, which `right` may lack."""

    def __init__(self, kind: str, name: str, partners: dict[str, set[str]], right: list[str], scorer: Scorer) -> None:
        self.kind = kind
        self.name = name
        self.left = list(partners)
        self.right = list(dict.fromkeys(right))
        present = set(right)
        self.partners = {text: wanted & present for text, wanted in partners.items()}
        self.scorer = scorer
        self.sides = JoinTable.of([[self.left]]), JoinTable.of([[self.right]])

    @cached_property
    def pairs(self) -> Pairs:
        return find_pairs(*self.sides, 1, self.scorer)[0]

    @cached_property
    def terms(self) -> tuple[Terms, float]:
        return pair_terms(self.left, self.right, self.pairs, 0)

    def are_right(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        return np.array([self.right[b] in self.partners[self.left[a]] for a, b in zip(lefts, rights, strict=True)])

    @property
    def matchable(self) -> int:
        return sum(map(bool, self.partners.values()))

    def thinned(self) -> "Task":
        """With a third of the partners taken out."""
        wanted = sorted(set().union(*self.partners.values()))
        gone = set(random.Random(0).sample(wanted, len(wanted) // 3))
        return Task(self.kind, self.name, self.partners, [text for text in self.right if text not in gone], self.scorer)

    def small(self, kind: str, count: int, others: int, rng: random.Random) -> "Task":
        """Some left rows, their partners, and for every other one the wrong rows that score highest."""
        rows = rng.sample(range(len(self.left)), min(count, len(self.left)))
        right = [text for row in rows for text in sorted(self.partners[self.left[row]])]
        for row in rows[::2]:
            own = np.flatnonzero(self.pairs.left == row)
            ranked = (self.right[other] for other in self.pairs.right[own[np.argsort(-self.pairs.score[own])]])
            right += [text for text in ranked if text not in self.partners[self.left[row]]][:others]
        partners = {self.left[row]: self.partners[self.left[row]] for row in rows}
        return Task(kind, self.name, partners, right, self.scorer)

    def repeated(self, rng: random.Random) -> "Task":
        """A small task with each left row three times: as it is, in capitals with a slip, and with a word moved."""
        task = self.small("repeated", 40, 8, rng)
        partners: dict[str, set[str]] = {}
        for text, wanted in task.partners.items():
            slip = rng.choice([place for place, letter in enumerate(text) if letter.isalpha()] or [len(text)])
            first, *rest = text.split()
            forms = (text, (text[:slip] + text[slip + 1 :]).upper(), f"{' '.join(rest)}, {first}")
            partners |= dict.fromkeys(forms, wanted)
        return Task("repeated", self.name, partners, task.right, self.scorer)


def rows_of(path: Path, cells: int) -> list[list[str]]:
    return [list(row) for _, row in records(path, cells)][1:]


def whole_tasks(data_dir: Path, scorer: Scorer) -> Iterator[Task]:
    for name in jobs.JOBS["records"].sets:
        rows = jobs.pairs(data_dir, name)
        partners: dict[str, set[str]] = {}
        for left, right, label in rows:
            if label:
                partners.setdefault(left, set()).add(right)
        yield Task("products", name, partners, [row[1] for row in rows], scorer)
    for path in sorted(data_dir.glob("records/autofj/*.left.tsv.gz")):
        name = path.name.split(".")[0]
        listed = {key: text for key, text in rows_of(path, 2)}
        sought = rows_of(path.with_name(f"{name}.right.tsv.gz"), 3)
        partners = {text: {listed[key]} if key else set() for _, text, key in sought}
        yield Task("names", name, partners, list(listed.values()), scorer)
    for name in TRANSLATIONS:
        english = dict(jobs.keyed(data_dir, name))
        partners = {text: {english[key]} for key, text in jobs.keyed(data_dir, name, "queries")[:250]}
        yield Task("translations", name, partners, list(english.values()), scorer)


def with_variants(thinned: list[Task]) -> list[Task]:
    """Also tiny tables, and tables in which several left rows have one partner."""
    rng = random.Random(0)
    tasks = list(thinned)
    for task in thinned:
        tasks += [task.small("tiny", 5, 1, rng) for _ in range(4 if task.kind == "names" else 8)]
        tasks += [task.repeated(rng)] * (task.kind != "translations")
    return tasks
