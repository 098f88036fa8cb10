"""`search` on long texts, beside TF-IDF: other versions of an article, a sentence's document, duplicate bug reports."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modeling_stscnngru import Index, Scorer, search
from modeling_stscnngru.markdown import markdown_table

from .common import parser_with_data
from .documents import read

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_LANGUAGES = ("de", "es", "ru", "zh", "ja")
_SENTENCES = 2
"""Of each translated article."""
Keyed = tuple[str, str]
System = Callable[[list[str], list[str], int], list[list[int]]]
"""From queries, texts and k to the positions that each query finds."""


class Task(NamedTuple):
    name: str
    queries: list[Keyed]
    texts: list[Keyed]
    k: int = 1
    own: list[int] | None = None
    """Each query's position among the texts, if it is one of them."""

    def share_found(self, system: System) -> float:
        found = system([text for _, text in self.queries], [text for _, text in self.texts], self.k + bool(self.own))
        owns = self.own or [-1] * len(found)
        others = ([at for at in each if at != own][: self.k] for each, own in zip(found, owns, strict=True))
        keys = ({self.texts[at][0] for at in each} for each in others)
        return float(np.mean([key in each for (key, _), each in zip(self.queries, keys, strict=True)]))


def _keyed(rows: list[dict[str, Any]], **wanted: str) -> list[Keyed]:
    return [(str(row["key"]), row["text"]) for row in rows if wanted.items() <= row.items()]


def tasks(data_dir: Path) -> Iterator[Task]:
    news, levels = read(data_dir, "ntrex-documents"), read(data_dir, "onestop-english")
    easiest, *_, hardest = sorted(
        {row["level"] for row in levels}, key=lambda level: sum(len(text) for _, text in _keyed(levels, level=level))
    )
    english = _keyed(news, language="en") + _keyed(levels, level=hardest)
    translated = [row for language in _LANGUAGES for row in _keyed(news, language=language)]
    yield Task("A translated article: the original is first", translated, english)
    yield Task("An article at the easiest level: the hardest is first", _keyed(levels, level=easiest), english)
    rng = random.Random(0)
    sentences = [(key, line) for key, text in translated for line in rng.sample(text.splitlines(), _SENTENCES)]
    yield Task("A translated sentence: its article is first", sentences, english)
    bugs = [(str(row["key"]), f"{row['title']}\n\n{row['text']}") for row in read(data_dir, "gitbugs")]
    _, groups, sizes = np.unique([key for key, _ in bugs], return_inverse=True, return_counts=True)
    own = np.flatnonzero(sizes[groups] > 1).tolist()
    yield Task("A bug report: a duplicate is in the first 10", [bugs[at] for at in own], bugs, 10, own)


def _ours() -> System:
    scorer = Scorer.from_pretrained()
    indexes: dict[tuple[str, ...], Index] = {}

    def found(queries: list[str], texts: list[str], k: int) -> list[list[int]]:
        if (key := tuple(texts)) not in indexes:
            indexes[key] = Index.build(texts, scorer=scorer)
        return [[hit.id - 1 for hit in hits] for hits in search(queries, indexes[key], k)]

    return found


def _tfidf(queries: list[str], texts: list[str], k: int) -> list[list[int]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True)
    stored = vectorizer.fit_transform(texts)
    return np.argsort(-(vectorizer.transform(queries) @ stored.T).toarray())[:, :k].tolist()


def _minilm(queries: list[str], texts: list[str], k: int) -> list[list[int]]:
    from sentence_transformers import SentenceTransformer

    vectors = SentenceTransformer(_MINILM, device="cpu").encode([*queries, *texts], normalize_embeddings=True)
    return np.argsort(-vectors[: len(queries)] @ vectors[len(queries) :].T)[:, :k].tolist()


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--minilm", action="store_true", help=f"also {_MINILM}, which takes minutes")
    args = parser.parse_args()
    systems: dict[str, System] = {"stscnngru": _ours(), "TF-IDF": _tfidf}
    if args.minilm:
        systems[_MINILM.partition("/")[2]] = _minilm
    rows = []
    for task in tasks(args.data_dir):
        shares = (f"{task.share_found(system):.1%}" for system in systems.values())
        rows.append((task.name, f"{len(task.queries):,}", f"{len(task.texts):,}", *shares))
    print(markdown_table(["Query", "Queries", "Texts", *systems], rows))


if __name__ == "__main__":
    main()
