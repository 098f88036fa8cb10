"""Building the `multilingual` preset from public inputs, stage by stage."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset
from tokenizers import Tokenizer

from ...corpora import sts_files
from ...corpora.pairs import Row, to_dataset
from ...evaluation.suite import measure_model
from ...evaluation.teachers import TEACHER
from ...model.modeling import StsCnnGruModel
from ...scoring.scorer import Scorer
from ...storage import Arrays, PathLike, cached
from .. import run
from ..trainer import Settings, fit
from .corpus import Corpus, load_corpus
from .examples import Examples
from .lexicon import Entry, build_lexicon, lexicon_tokenizer
from .links import TRANSLATION_TEACHER, word_knowledge
from .mining import JUDGE, mined_pairs
from .senses import LANGUAGES, candidate_senses, keep_distinct, sense_chooser
from .vectors import VectorSettings, learn_vectors

log = logging.getLogger(__name__)
SETTINGS = Settings(epochs=1, batch_size=256, learning_rate=3e-3, l2=4e-4, schedule="linear", group_by_length=True)
VECTORS = VectorSettings()
GENERATED = 12_000
"""The unit in which the kinds of generated pair are counted."""


@dataclass
class Materials:
    """What the word vectors and the network are trained from."""

    corpus: Corpus
    entries: list[Entry]
    knowledge: Arrays
    tokenizer: Tokenizer
    mined: list[Row]


def gather(data_dir: Path, seed: int) -> Materials:
    corpus = load_corpus(data_dir)
    log.info("choosing the vocabulary")
    entries = build_lexicon(corpus)
    entries += candidate_senses(entries)
    entries, knowledge = keep_distinct(entries, word_knowledge(entries))
    return Materials(corpus, entries, knowledge, lexicon_tokenizer(entries), mined_pairs(corpus, seed))


def word_table(materials: Materials, settings: VectorSettings, seed: int) -> np.ndarray:
    corpus = materials.corpus
    # The human-scored pairs are kept for the network. Pairs that the vectors were fitted to would look too easy to it.
    labelled = materials.mined

    def learn() -> Arrays:
        examples = Examples(corpus, seed)
        return {
            "table": learn_vectors(
                materials.entries, materials.knowledge, materials.tokenizer, examples, labelled, settings, seed
            )
        }

    inputs = (asdict(settings), seed, [vars(entry) for entry in materials.entries], labelled, corpus.translations)
    return cached("vectors", inputs, learn)["table"]


def training_rows(materials: Materials, seed: int) -> list[Row]:
    corpus, examples = materials.corpus, Examples(materials.corpus, seed)
    usable = [row for row in corpus.benchmark + corpus.scored + materials.mined if corpus.allows(*row[:2])]
    made = [
        *examples.in_languages(corpus.scored, 5, english=0.35),
        *examples.in_languages(materials.mined, 2, english=0.35),
        *examples.translations(GENERATED),
        *examples.poor_translations(2 * GENERATED),
        *examples.identical(GENERATED),
        *examples.unrelated(GENERATED * 5 // 6),
        *examples.paragraphs(usable, GENERATED // 4),
        *examples.contrasts(usable, GENERATED * 3 // 2),
    ]
    # An edit may land on a held-out sentence by chance.
    allowed = {text: corpus.allows(text) for text in {text for row in made for text in row[:2]}}
    made = [row for row in made if allowed[row[0]] and allowed[row[1]]]
    return [*examples.in_languages(corpus.benchmark, 10, english=0.35), *made]


def dev_sets(data_dir: Path) -> dict[str, list[Row]]:
    """The STS Benchmark's dev split, less track 5: in English, in other languages, and across languages."""
    versions = {language: sts_files.stsb_selection(data_dir, language) for language in sts_files.STSB_LANGUAGES}
    english, others = versions["en"], sts_files.STSB_LANGUAGES[1:]
    return {
        "english": english,
        "other": [row for language in others for row in versions[language]],
        "across": [(a[0], b[1], a[2]) for language in others for a, b in zip(english, versions[language], strict=True)],
    }


def selection_set(data_dir: Path) -> Dataset:
    """The three dev sets in equal parts."""
    sets = dev_sets(data_dir)
    size = len(sets["english"])
    return to_dataset(rows[i + size * (i % (len(rows) // size))] for rows in sets.values() for i in range(size))


def untrained_model(materials: Materials, table: np.ndarray, seed: int, **overrides: Any) -> StsCnnGruModel:
    senses = sense_chooser(materials.entries)
    source = f"distilled from {TEACHER}, with {TRANSLATION_TEACHER} for word translations"
    model = run.new_model(
        "multilingual", table, seed, languages=LANGUAGES, senses=len(senses.keys), vectors=source, **overrides
    )
    model.encoder.vectors.senses = senses
    return model


def train_multilingual(
    data_dir: Path, output_dir: PathLike, settings: Settings = SETTINGS, **overrides: Any
) -> dict[str, Any]:
    """Every stage is cached, so a run that was stopped carries on. The test sets are scored last, for the card."""
    args = run.start(output_dir, settings)
    with args.main_process_first():  # the others then read the caches
        materials = gather(data_dir, settings.seed)
        table = word_table(materials, VECTORS, settings.seed)
    model, tokenizer, dev = (
        untrained_model(materials, table, settings.seed, **overrides),
        materials.tokenizer,
        selection_set(data_dir),
    )
    for language in sts_files.STSB_LANGUAGES:
        run.record_data(model, f"STS Benchmark train, {language}", sts_files.stsb(data_dir, "train", language))
    run.record_data(model, "SemEval 2012-2016, less dev and test sentences", materials.corpus.scored)
    run.record_data(model, f"mined pairs, model-labelled by {JUDGE}", materials.mined)

    summary = fit(model, tokenizer, to_dataset(training_rows(materials, settings.seed)), dev, settings, args)
    run.calibrate(model, tokenizer, dev, "stsb")
    model.config.results = measure_model(Scorer(model, tokenizer), data_dir)
    run.finish(model, tokenizer, args)
    return summary | {"vectors": model.config.vectors}
