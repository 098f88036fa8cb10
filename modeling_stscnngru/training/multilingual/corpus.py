"""The text that the multilingual model may learn from."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ...corpora import sts_files
from ...corpora.overlap import held_out_keys, sentence_key
from ...corpora.pairs import Row

UNSEEN_DOMAIN = "2015/answers-students.test"
"""Kept out, so that fine-tuning can be shown on a domain that the model has not met."""


@dataclass
class Corpus:
    """English pairs and sentences, and translations of them.

    Only `benchmark`, the STS Benchmark's train split, may hold a sentence that is also in a dev or test
    set. Such sentences are not in `sentences`, so no new pair is made from them.
    """

    benchmark: list[Row]
    scored: list[Row]
    unscored: list[tuple[str, str]]
    sentences: dict[str, str]
    """Each English sentence, with its source: `captions`, `tatoeba` or `other`."""
    translations: dict[str, dict[str, str]]
    """English sentence -> language -> translation."""
    held_out: set[str]

    def allows(self, *texts: str) -> bool:
        return not any(sentence_key(text) in self.held_out for text in texts)


def load_corpus(data_dir: Path) -> Corpus:
    benchmark = sts_files.stsb(data_dir, "train")
    translations: dict[str, dict[str, str]] = defaultdict(dict)
    for language in sts_files.STSB_LANGUAGES[1:]:
        for english, other in zip(benchmark, sts_files.stsb(data_dir, "train", language), strict=True):
            translations[english[0]].setdefault(language, other[0])
            translations[english[1]].setdefault(language, other[1])
    corpus = Corpus(benchmark, [], [], {}, translations, held_out_keys(data_dir))

    parallel = [(language, *pair) for language in ("ar", "tr") for pair in sts_files.tatoeba(data_dir, language)]
    # A sentence with a held-out translation is itself held out, and so are its other translations.
    aligned = [(english, other) for _, english, other in parallel]
    aligned += [(english, other) for english, versions in translations.items() for other in versions.values()]
    corpus.held_out |= {sentence_key(english) for english, other in aligned if not corpus.allows(other)}

    seen = {frozenset(map(sentence_key, row[:2])) for row in benchmark}
    for name, rows in sts_files.semeval_years(data_dir).items():
        if name == UNSEEN_DOMAIN:
            continue
        source = "captions" if "images" in name or "MSRvid" in name else "other"
        for a, b, score in rows:
            if not corpus.allows(a, b):
                continue
            corpus.sentences.update({a: source, b: source})
            key = frozenset(map(sentence_key, (a, b)))
            if key not in seen:
                seen.add(key)
                if score is None:
                    corpus.unscored.append((a, b))
                else:
                    corpus.scored.append((a, b, score))
    for language, english_text, other_text in parallel:
        if corpus.allows(english_text, other_text):
            corpus.sentences.setdefault(english_text, "tatoeba")
            translations[english_text].setdefault(language, other_text)
    corpus.translations = dict(translations)
    return corpus
