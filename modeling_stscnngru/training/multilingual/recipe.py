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
from ...folders.folder import arrays_of
from ...languages import LANGUAGES
from ...memory import return_freed_memory
from ...model import (
    characters,
    encoder,
    entries,
    head,
    identifying,
    marks,
    matching,
    quantities,
    reading,
    scanning,
    spelling,
    verdict,
)
from ...model.modeling import StsCnnGruModel
from ...model.sameness import endings, fact_ceiling
from ...model.tokens import Reader
from ...names import TEACHER, TRANSLATION_TEACHER
from ...scoring.scorer import Scorer
from ...stages import arrays_key, cached
from ...storage import Arrays, PathLike, digest
from ...text import lookup
from ...text.batches import number_texts
from ...text.carrier import carrier
from .. import projection, run, teachers, trainer, verdicts
from ..neighbourhoods import clusters, neighbourhood_loss
from ..trainer import Settings, fit, training_arguments
from . import sameness
from .data import abbreviations, hits, words
from .data.abbreviations import listed_acronyms
from .data.corpus import Corpus, load_corpus
from .data.hits import ENTAILMENT_TEACHER
from .data.mining import JUDGE, SENTENCE_TEACHER, Pool, judged_pairs, neighbourhoods, teacher_pools
from .generators import contrasts, differences, edits, examples, fillers, noise, pairs, parties, records, roles
from .generators.pairs import PairMaker
from .vectors import (
    alignment,
    families,
    fitting,
    forms,
    lexicon,
    links,
    numerals,
    phrases,
    profiles,
    senses,
    sparse,
    units,
)
from .vectors.fitting import VectorSettings
from .vectors.lexicon import read_all

log = logging.getLogger(__name__)
SETTINGS = Settings(epochs=1, batch_size=256, learning_rate=4e-3, l2=3e-5, schedule="linear", group_by_length=True)
VECTORS = VectorSettings()
_CARRIER_SIZE = 12_000
_POLISHED = 0.9
_TAUGHT_TEXTS = 160
_TAUGHT_WEIGHT = 0.1
_TAUGHT_TOKENS = 24
_VERDICT_WIDTH = 64
_TRAIT_SLOTS = 8192
# What each cached stage runs.
_READER_CODE = [characters, entries, marks, reading, identifying, quantities, scanning, Reader]
_WORDS_CODE = [*_READER_CODE, lookup, teachers, projection, links, lexicon, words, families, numerals, units]
_WORDS_CODE += [abbreviations, alignment, phrases, senses, forms, profiles]
_TEACHING_CODE = [*_READER_CODE, teachers, neighbourhoods, clusters, neighbourhood_loss]
_VECTORS_CODE = [*_TEACHING_CODE, fitting, sparse]
_NETWORK_CODE = [*_TEACHING_CODE, encoder, spelling, matching, head, trainer]
_NETWORK_CODE += [StsCnnGruModel.forward, StsCnnGruModel._split, StsCnnGruModel._compare]
_VERDICT_CODE = [*_NETWORK_CODE, verdict, fact_ceiling, endings, verdicts, sameness, hits, differences, parties]
_VERDICT_CODE += [examples, contrasts, edits, fillers, noise, records, roles]


@dataclass
class Materials:
    """What the network is trained from."""

    corpus: Corpus
    pools: dict[str, Pool]
    known: Arrays
    table: np.ndarray
    rows: list[Row]
    maker: PairMaker


def gather(data_dir: Path, seed: int) -> Materials:
    log.info("reading the text")
    corpus = load_corpus(data_dir)
    translations = [digest(part) for part in (corpus.parallel, corpus.lexicons)]
    log.info("choosing the vocabulary")
    spelt = [asdict(replace(language, nots="", negations=[])) for language in LANGUAGES.values()]
    inputs: list[object] = [spelt, listed_acronyms(), translations]
    known = cached("words", _WORDS_CODE, inputs, lambda: links.word_knowledge(corpus))
    pools = teacher_pools(corpus)
    maker = PairMaker(corpus, pools, judged_pairs(corpus, pools, seed), seed)
    labelled = maker.for_vectors()
    bounds = maker.word_bounds()

    log.info("fitting the word vectors")
    inputs = [
        arrays_key(known),
        asdict(VECTORS),
        seed,
        digest(labelled, bounds, [pool.texts for pool in pools.values()]),
    ]
    english = cached(
        "english", _VECTORS_CODE, inputs, lambda: fitting.english_vectors(known, pools, labelled, bounds, VECTORS, seed)
    )
    inputs += [arrays_key(english), translations]
    table = cached(
        "vectors", _VECTORS_CODE, inputs, lambda: {"table": fitting.all_vectors(known, english, corpus, VECTORS, seed)}
    )["table"]
    return_freed_memory()
    log.info("making the training pairs")
    rows = maker.for_network(lambda texts: fitting.nearest_by_sum(known, table, texts))
    return Materials(corpus, pools, known, table, rows, maker)


class Teaching:
    """A further loss for each step, by which the CNN and GRU learn to bring `encode()` nearer to the teacher."""

    def __init__(self, materials: Materials, seed: int) -> None:
        self.pools = materials.pools
        self.seed = seed
        rng = np.random.default_rng(seed)
        english = [text for pool in self.pools.values() for text in pool.texts]
        versions = [list(materials.corpus.translations.get(text, {}).values()) or [text] for text in english]
        texts, numbers = number_texts([*english, *(each[rng.integers(len(each))] for each in versions)])
        reader = Reader(materials.known)
        self.tokens = read_all(reader, texts, _TAUGHT_TOKENS)
        self.numbers = numbers.reshape(2, -1)
        self.key = digest(texts, seed, _TAUGHT_TEXTS, _TAUGHT_WEIGHT, _TAUGHT_TOKENS)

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
    english = versions["en"]
    others = sts_files.STSB_LANGUAGES[1:]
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
    known = materials.known
    source = f"distilled from {TEACHER}, {TRANSLATION_TEACHER} and {SENTENCE_TEACHER}, and fitted to parallel text"
    shape = {"languages": list(LANGUAGES), "lookups": len(known["entries"])}
    model = run.new_model("multilingual", materials.table, seed, vectors=source, **shape, **overrides)
    tokenizer, carried = carrier(chain.from_iterable(row[:2] for row in materials.rows[::20]), _CARRIER_SIZE)
    run.give_lexicon(model, carried=carried, **Reader(known).tables)
    for layer in filter(None, (model.encoder.gate, model.encoder.shift)):  # start from the plain sum of the words
        for parameter in layer.parameters():
            torch.nn.init.zeros_(parameter)
    return model, tokenizer


def _fit_once(
    model: StsCnnGruModel,
    tokenizer: Tokenizer,
    rows: list[Row],
    dev: Dataset,
    settings: Settings,
    folder: Path,
    teaching: Teaching,
) -> None:
    """`fit` as a cached stage."""

    def learnt() -> Arrays:
        fit(model, tokenizer, to_dataset(rows), dev, settings, training_arguments(folder, settings), teaching)
        return {"parameters": parameters_to_vector(model.parameters()).detach().cpu().numpy()}

    start = arrays_key(arrays_of(model))
    inputs = [start, digest(rows), digest(dev.to_dict()), asdict(settings), model.config.dropout, teaching.key]
    parameters = cached("network", [*_NETWORK_CODE, Teaching], inputs, learnt)["parameters"]
    vector_to_parameters(torch.from_numpy(parameters).to(model.device), model.parameters())
    return_freed_memory()


def polish(
    model: StsCnnGruModel, tokenizer: Tokenizer, materials: Materials, dev: Dataset, settings: Settings, folder: Path
) -> None:
    """A short second pass at a lower rate, mostly on real pairs."""
    rows = materials.maker.for_polishing(Scorer(model, tokenizer))
    gentle = replace(settings, learning_rate=settings.learning_rate / 5, epochs=1)
    before = parameters_to_vector(model.parameters()).detach()
    _fit_once(model, tokenizer, rows, dev, gentle, folder, Teaching(materials, settings.seed + 1))
    # The whole step would forget too much of the generated pairs, such as word order.
    after = parameters_to_vector(model.parameters()).detach()
    vector_to_parameters(before.to(after.device).lerp(after, _POLISHED), model.parameters())


def _learn_verdict(model: StsCnnGruModel, tokenizer: Tokenizer, materials: Materials, seed: int) -> int:
    """As a cached stage. Returns the number of hits that the teacher labelled."""
    verdicts.add_verdict(model, _VERDICT_WIDTH, _TRAIT_SLOTS, seed)
    layer = model.verdict
    assert layer is not None

    def learnt() -> Arrays:
        labelled = sameness.learn_sameness(Scorer(model, tokenizer), materials.maker, seed)
        arrays = {name: each.cpu().numpy() for name, each in layer.state_dict().items()}
        return arrays | {"labelled": np.array([labelled])}

    # The network's weights stand for the text that it learnt from.
    arrays = cached("verdict", _VERDICT_CODE, [arrays_key(arrays_of(model)), pairs.UNIT, seed], learnt)
    layer.load_state_dict({name: torch.from_numpy(arrays[name]) for name in layer.state_dict()})
    return int(arrays["labelled"][0])


def train_multilingual(
    data_dir: Path, output_dir: PathLike, settings: Settings = SETTINGS, **overrides: Any
) -> dict[str, Any]:
    """Every stage is cached, so a run that was stopped carries on."""
    args = run.start(output_dir, settings)
    with args.main_process_first():  # the others then read the caches
        materials = gather(data_dir, settings.seed)
    model, tokenizer = untrained_model(materials, settings.seed, **overrides)
    dev = selection_set(data_dir)
    checkpoints = Path(str(args.output_dir))
    log.info("training the network")
    _fit_once(model, tokenizer, materials.rows, dev, settings, checkpoints, Teaching(materials, settings.seed))
    polish(model, tokenizer, materials, dev, settings, checkpoints / "checkpoint-polishing")
    with args.main_process_first():  # the others then find the teacher's labels in the cache
        labelled = _learn_verdict(model, tokenizer, materials, settings.seed)

    corpus = materials.corpus
    translated = [row for code in sts_files.STSB_LANGUAGES[1:] for row in sts_files.stsb(data_dir, "train", code)]
    run.record_data(model, "STS Benchmark train", corpus.benchmark)
    run.record_data(model, "Its translations that have a test split", translated)
    run.record_data(model, "SemEval 2012-2016, less dev and test sentences", corpus.scored)
    for name, rows in corpus.jobs.items():
        run.record_data(model, f"{name}, train", rows)
    model.config.trained_on += [
        {"name": f"mined pairs, model-labelled by {JUDGE}", "pairs": len(materials.maker.judged)},
        {"name": f"top hits, model-labelled by {ENTAILMENT_TEACHER}", "pairs": labelled},
        {"name": "in all, with translated, teacher-labelled and generated pairs", "pairs": len(materials.rows)},
    ]
    run.calibrate(model, tokenizer, dev, "stsb")
    run.finish(model, tokenizer, args)
    return {"dev_pearson": model.config.results["dev"]["pearson"], "vectors": model.config.vectors}
