"""Building the `multilingual` preset from public inputs, stage by stage."""

import logging
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from ...corpora import sts_files
from ...corpora.pairs import Row, to_dataset
from ...memory import return_freed_memory
from ...model.modeling import StsCnnGruModel
from ...model.tokens import Reader
from ...names import TEACHER
from ...storage import Arrays, PathLike, cached, digest
from ...text.batches import number_texts
from ...text.carrier import carrier
from .. import run
from ..neighbourhoods import neighbourhood_loss
from ..trainer import Settings, fit, training_arguments
from . import families, words
from .corpus import Corpus, load_corpus
from .lexicon import read_all
from .links import TRANSLATION_TEACHER, word_knowledge
from .mining import JUDGE, SENTENCE_TEACHER, Pool, judged_pairs, neighbourhoods, teacher_pools
from .pairs import PairMaker
from .retouching import retouch
from .senses import LANGUAGES, sense_chooser
from .vectors import VectorSettings, all_vectors, english_vectors, nearest_by_sum

log = logging.getLogger(__name__)
SETTINGS = Settings(epochs=1, batch_size=256, learning_rate=4e-3, l2=3e-5, schedule="linear", group_by_length=True)
VECTORS = VectorSettings()
_CARRIER_SIZE, _REPEATED = 12_000, 9
_TAUGHT_TEXTS, _TAUGHT_WEIGHT, _TAUGHT_TOKENS = 160, 0.1, 24


@dataclass
class Materials:
    """What the network is trained from."""

    corpus: Corpus
    pools: dict[str, Pool]
    known: Arrays
    table: np.ndarray
    rows: list[Row]
    judged: int
    polishing: list[Row]


def gather(data_dir: Path, seed: int) -> Materials:
    log.info("reading the text")
    corpus = load_corpus(data_dir)
    inputs: list[object] = [
        words.WORDS,
        families.FORMS,
        words.common_acronyms(),
        *(digest(part) for part in (corpus.parallel, corpus.lexicons)),
    ]
    log.info("choosing the vocabulary")
    known, pools = cached("words", inputs, lambda: word_knowledge(corpus)), teacher_pools(corpus)
    maker = PairMaker(corpus, pools, judged_pairs(corpus, pools, seed), seed)
    labelled = maker.for_vectors()
    inputs += [asdict(VECTORS), seed, digest(labelled)]
    english = cached(
        "english", inputs, lambda: english_vectors(known, pools, labelled, maker.word_bounds(), VECTORS, seed)
    )
    table = cached("vectors", inputs, lambda: {"table": all_vectors(known, english, corpus, VECTORS, seed)})["table"]
    return_freed_memory()
    log.info("making the training pairs")
    rows = maker.for_network(lambda texts: nearest_by_sum(known, table, texts))
    return Materials(corpus, pools, known, table, rows, len(maker.judged), maker.for_polishing())


class Teaching:
    """A further loss for each step, by which the CNN and GRU learn to bring `encode()` nearer to the teacher."""

    def __init__(self, materials: Materials, seed: int) -> None:
        self.pools, self.seed, rng = materials.pools, seed, np.random.default_rng(seed)
        english = [text for pool in self.pools.values() for text in pool.texts]
        versions = [list(materials.corpus.translations.get(text, {}).values()) or [text] for text in english]
        texts, numbers = number_texts([*english, *(each[rng.integers(len(each))] for each in versions)])
        reader = Reader(materials.known["entries"], materials.known["folds"])
        self.tokens, self.numbers = read_all(reader, texts, _TAUGHT_TOKENS), numbers.reshape(2, -1)

    def __call__(self, model: StsCnnGruModel, step: int) -> Tensor:
        rng = np.random.default_rng([self.seed, step])
        texts, teacher = neighbourhoods(self.pools, _TAUGHT_TEXTS, rng)
        ids = torch.from_numpy(self.tokens.padded(self.numbers[rng.integers(2, size=len(texts)), texts])).to(
            model.device
        )
        return _TAUGHT_WEIGHT * neighbourhood_loss(model.encoder(ids, ids > 0).vector, teacher.to(model.device))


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


def untrained_model(materials: Materials, seed: int, **overrides: Any) -> tuple[StsCnnGruModel, Tokenizer]:
    known, source = (
        materials.known,
        f"distilled from {TEACHER}, {TRANSLATION_TEACHER} and {SENTENCE_TEACHER}, and fitted to parallel text",
    )
    shape = {"languages": LANGUAGES, "senses": len(known["keys"]), "lookups": len(known["entries"])}
    model = run.new_model("multilingual", materials.table, seed, vectors=source, **shape, **overrides)
    model.encoder.vectors.senses = sense_chooser(known)
    tokenizer, carried = carrier(chain.from_iterable(row[:2] for row in materials.rows[::20]), _CARRIER_SIZE)
    run.give_lexicon(model, entries=known["entries"], folds=known["folds"], carried=carried)
    for layer in filter(None, (model.encoder.gate, model.encoder.shift)):  # start from the plain sum of the words
        for parameter in layer.parameters():
            torch.nn.init.zeros_(parameter)
    return model, tokenizer


def polish(
    model: StsCnnGruModel, tokenizer: Tokenizer, materials: Materials, dev: Dataset, settings: Settings, folder: Path
) -> None:
    """A short second pass at a lower rate, on the hard cases and on enough of the rest to forget nothing."""
    rows = [*materials.rows[::_REPEATED], *materials.polishing]
    gentle = replace(settings, learning_rate=settings.learning_rate / 5, epochs=1)
    args = training_arguments(folder, gentle)
    before = parameters_to_vector(model.parameters()).detach()
    fit(model, tokenizer, to_dataset(rows), dev, gentle, args, Teaching(materials, settings.seed + 1))
    # The whole step would overshoot: every changed word would count as an opposite.
    vector_to_parameters(
        before.to(model.device).lerp(parameters_to_vector(model.parameters()).detach(), 0.5), model.parameters()
    )


def train_multilingual(
    data_dir: Path, output_dir: PathLike, settings: Settings = SETTINGS, **overrides: Any
) -> dict[str, Any]:
    """Every stage is cached, so a run that was stopped carries on."""
    args = run.start(output_dir, settings)
    with args.main_process_first():  # the others then read the caches
        materials = gather(data_dir, settings.seed)
    (model, tokenizer), dev, corpus = (
        untrained_model(materials, settings.seed, **overrides),
        selection_set(data_dir),
        materials.corpus,
    )
    translated = [row for code in sts_files.STSB_LANGUAGES[1:] for row in sts_files.stsb(data_dir, "train", code)]
    run.record_data(model, "STS Benchmark train", corpus.benchmark)
    run.record_data(model, "Its translations that have a test split", translated)
    run.record_data(model, "SemEval 2012-2016, less dev and test sentences", corpus.scored)
    for name, rows in corpus.jobs.items():
        run.record_data(model, f"{name}, train", rows)
    model.config.trained_on += [
        {"name": f"mined pairs, model-labelled by {JUDGE}", "pairs": materials.judged},
        {"name": "in all, with translated, teacher-labelled and generated pairs", "pairs": len(materials.rows)},
    ]
    summary = fit(model, tokenizer, to_dataset(materials.rows), dev, settings, args, Teaching(materials, settings.seed))
    return_freed_memory()
    polish(model, tokenizer, materials, dev, settings, Path(str(args.output_dir), "checkpoint-polishing"))
    retouch(model.encoder.vectors, materials.known)
    run.calibrate(model, tokenizer, dev, "stsb")
    run.finish(model, tokenizer, args)
    return summary | {"dev_pearson": model.config.results["dev"]["pearson"], "vectors": model.config.vectors}
