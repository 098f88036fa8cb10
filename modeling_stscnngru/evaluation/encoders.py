"""A transformer's sentence vectors, in full precision, as its own users would get them."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModel

from ..folders.pretrained import load_pretrained
from ..names import TEACHER
from ..stages import cached_each
from ..text.batches import by_length

_BATCH_TOKENS = 768  # larger batches fall out of the processor's cache


def embed(texts: Sequence[str], name: str = TEACHER) -> np.ndarray:
    """The mean of the last layer, for each text. The answers are cached."""

    @cache
    def loaded() -> tuple[Any, Any]:
        return load_pretrained(name, AutoModel, dtype=torch.float32)

    @torch.inference_mode()
    def compute(part: list[str]) -> np.ndarray:
        model, tokenizer = loaded()
        ids = tokenizer(part, truncation=True, max_length=128)["input_ids"]
        vectors = np.empty((len(part), model.config.hidden_size), dtype=np.float16)
        for batch in by_length(np.array([len(row) for row in ids]), _BATCH_TOKENS):
            inputs = tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="pt")
            mask = inputs["attention_mask"][..., None]
            vectors[batch] = ((model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy()
        return vectors

    return cached_each("encoders", [sys.modules[__name__]], name, texts, compute).astype(np.float32)
