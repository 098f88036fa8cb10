"""Training the `paper` and `hcti` presets."""

from pathlib import Path
from typing import Any

import numpy as np
from datasets import DatasetDict

from ...corpora.pairs import rows_of, to_dataset
from ...storage import PathLike
from ...text.special import SPECIAL_TOKENS
from ...text.words import count_words, word_tokenizer
from .. import run
from ..trainer import Settings, fit
from .vector_file import file_vectors
from .word_vectors import DEFAULT_CAP, teacher_vectors


def train_paper(
    preset: str,
    data: DatasetDict,
    data_name: str,
    output_dir: PathLike,
    settings: Settings,
    *,
    vectors: PathLike | None = None,
    max_vocabulary: int = DEFAULT_CAP,
    translator: str | None = None,
    **overrides: Any,
) -> dict[str, Any]:
    """Train on `data` and leave a model folder. `overrides` change the preset's configuration."""
    args = run.start(output_dir, settings)
    with args.main_process_first():  # the others then read the cached vectors
        if translator:
            data = _in_english(data, translator)
        train = rows_of(data["train"])
        counts = count_words(text for row in train for text in row[:2])
        words = (
            file_vectors(Path(vectors), counts, max_vocabulary) if vectors else teacher_vectors(counts, max_vocabulary)
        )
    tokenizer = word_tokenizer(words.words)
    table = np.pad(words.table, ((len(SPECIAL_TOKENS), 0), (0, 0)))
    model = run.new_model(preset, table, settings.seed, vectors=words.source, **overrides)
    run.record_data(model, data_name, train)
    summary = fit(model, tokenizer, data["train"], data["dev"], settings, args)
    run.calibrate(model, tokenizer, data["dev"], data_name)
    run.finish(model, tokenizer, args)
    return summary | {"vectors": words.source}


def _in_english(data: DatasetDict, translator: str) -> DatasetDict:
    from ...scoring.translation import Translator

    translate = Translator(translator)
    splits = DatasetDict()
    for name, split in data.items():
        firsts, seconds, scores = zip(*rows_of(split), strict=True)
        splits[name] = to_dataset(zip(translate(firsts), translate(seconds), scores, strict=True))
    return splits
