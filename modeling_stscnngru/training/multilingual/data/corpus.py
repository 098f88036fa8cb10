"""The text that the multilingual model may learn from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ....corpora import jobs, sts_files
from ....corpora.overlap import held_out_keys, pair_key, sentence_key
from ....corpora.pairs import Row
from ....errors import StsError
from ....evaluation.cases import SPLITS, cases
from ....languages import LANGUAGES
from ....tables.text import read_lines

UNSEEN_DOMAIN = "2015/answers-students.test"
"""Kept out, so that fine-tuning can be shown on a domain that the model has not met."""
Translation = tuple[str, str, str]
"""English, its translation, and the language of that."""
_BENCHMARK_LANGUAGES = ["es", "tr", "de", "fr", "it", "pt", "nl", "pl", "ru", "zh", "ja"]
_LEXICONS = ("wiktionary", "cldr")
"""The families under `languages/train` that hold words and not sentences."""


@dataclass
class Corpus:
    """Only `benchmark`, the STS Benchmark's train split, may hold a sentence that is also in a dev or test set."""

    held_out: set[str]
    benchmark: list[Row] = field(default_factory=list)
    scored: list[Row] = field(default_factory=list)
    """SemEval 2012-2016."""
    unscored: list[tuple[str, str]] = field(default_factory=list)
    semeval: dict[str, str] = field(default_factory=dict)
    """Its sentences, each with its source: `captions` or `news`."""
    jobs: dict[str, list[Row]] = field(default_factory=dict)
    """The train parts of JSTS and MLQE, on their own scales."""
    english: dict[str, list[list[str]]] = field(default_factory=dict)
    """The rows of each file of varied English."""
    parallel: dict[str, list[Translation]] = field(default_factory=lambda: defaultdict(list))
    """By family, such as `tatoeba`."""
    lexicons: dict[str, list[Translation]] = field(default_factory=lambda: defaultdict(list))
    translations: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """English sentence -> language -> translation."""
    reach: Counter[str] = field(default_factory=Counter)
    """The number of an English sentence's translations outside `languages/`. The sentence teachers choose by it, so
    that adding a language there costs none of their time."""

    def texts_in(self, language: str, families: dict[str, list[Translation]]) -> list[str]:
        return [text for rows in families.values() for _, text, code in rows if code == language != "en"]

    def allows(self, *texts: str) -> bool:
        return not any(sentence_key(text) in self.held_out for text in texts)


def _rows(path: Path) -> list[list[str]]:
    return [line.rstrip("\r\n").split("\t") for line in read_lines(path)]


def _files(folder: Path, pattern: str = "*.tsv.gz") -> Iterator[tuple[str, list[list[str]]]]:
    if not (paths := sorted(folder.glob(pattern))):
        raise StsError(f"{folder}: no {pattern} files")
    for path in paths:
        yield path.name.partition(".tsv")[0], _rows(path)


def _held_out(data_dir: Path) -> set[str]:
    files = (file for folder in ("jobs/dev", "languages/dev") for file in _files(data_dir / folder, "*.tsv"))
    texts = [text for _, rows in files for row in rows[1:] for text in _texts(row)]
    texts += [text for row in jobs.merges(data_dir) for text in row[:2]]
    for language in _BENCHMARK_LANGUAGES:
        texts += [text for row in sts_files.stsb(data_dir, "dev", language) for text in row[:2]]
    return held_out_keys(data_dir) | set(map(sentence_key, [*texts, *_case_sentences()]))


def _case_sentences() -> list[str]:
    """Of the model-written cases, and those that the tests score. A lone word is vocabulary, and stays."""
    texts = [text for split in SPLITS for items in cases(split).values() for item in items for text in item]
    texts += Path(__file__).with_name("tested.txt").read_text(encoding="utf-8").splitlines()
    return [text for text in texts if len(re.findall(r"[\u3040-\u9fff]{1,2}|\w+", text)) > 1]


def _texts(row: list[str]) -> list[str]:
    """Of a row of `jobs`: two texts and a label, or a key and a text."""
    return row[:2] if len(row) == 3 else row[1:]


def load_corpus(data_dir: Path) -> Corpus:
    corpus = Corpus(_held_out(data_dir), sts_files.stsb(data_dir, "train"))
    key = cache(sentence_key)
    parallel: dict[str, list[Translation]] = defaultdict(list)
    for language in _BENCHMARK_LANGUAGES:
        for english, other in zip(corpus.benchmark, sts_files.stsb(data_dir, "train", language), strict=True):
            for side in (0, 1):
                corpus.translations[str(english[side])].setdefault(language, str(other[side]))
    parallel["stsb"] = [(a, b, code) for a, versions in corpus.translations.items() for code, b in versions.items()]
    for name, rows in _files(data_dir / "text/parallel"):
        parallel[name.partition(".")[0]] += [(a, b, name[-2:]) for a, b in rows]
    corpus.reach.update(a for a, _ in {(a, code) for rows in parallel.values() for a, _, code in rows})
    lexicons = list(_files(data_dir / "text/lexicons"))
    for name, rows in _files(data_dir / "languages/train"):
        family, _, pair = name.partition(".")
        if (code := pair.removeprefix("en-")) not in LANGUAGES:
            continue
        if family in _LEXICONS:
            lexicons.append((name, rows))
        else:
            parallel[family] += [(a, b, code) for a, b in rows]

    def allowed(*texts: str) -> bool:
        return all(key(text) not in corpus.held_out for text in texts)

    # A sentence with a held-out translation is itself held out, and so are its other translations.
    corpus.held_out |= {key(a) for rows in parallel.values() for a, b, _ in rows if not allowed(b)}
    for family, pairs in parallel.items():
        corpus.parallel[family] = [pair for pair in pairs if allowed(pair[0])]
        for english_text, other_text, language in corpus.parallel[family]:
            corpus.translations[english_text].setdefault(language, other_text)
    corpus.translations = dict(corpus.translations)
    for name, rows in lexicons:
        family, _, languages = name.partition(".")
        corpus.lexicons[family] += [(a, b, languages.removeprefix("en-") or "en") for a, b in rows if allowed(a, b)]
    corpus.english = {name: [row for row in rows if allowed(*row)] for name, rows in _files(data_dir / "text/english")}
    for pattern in ("jsts-*.gz", "mlqe-*.gz"):  # the other files there stand for a user's own data
        for name, rows in _files(data_dir / "jobs/train", pattern):
            corpus.jobs[name] = [(a, b, float(score)) for a, b, score in rows[1:] if allowed(a, b)]
    _add_semeval(corpus, data_dir)
    return corpus


def _add_semeval(corpus: Corpus, data_dir: Path) -> None:
    seen = set(map(pair_key, corpus.benchmark))
    for name, rows in sts_files.semeval_years(data_dir).items():
        source = "captions" if "images" in name or "MSRvid" in name else "news"
        for a, b, score in rows if name != UNSEEN_DOMAIN else ():
            if not corpus.allows(a, b):
                continue
            corpus.semeval.update({a: source, b: source})
            if (key := pair_key((a, b))) not in seen:
                seen.add(key)
                if score is None:
                    corpus.unscored.append((a, b))
                else:
                    corpus.scored.append((a, b, score))
