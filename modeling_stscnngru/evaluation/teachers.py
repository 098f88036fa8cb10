"""Running the large models that the small one learns from. Every result is cached in parts."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import AutoModel, AutoModelForSequenceClassification

from ..folders.pretrained import load_pretrained
from ..names import TEACHER
from ..storage import Arrays, cached
from ..text.batches import by_length

_PART = 10_000
_BATCH_TOKENS = 768  # larger batches fall out of the processor's cache


def _finish_first_token_only(model: Any) -> None:
    """A BERT-like pooler or classifier reads only the first token, so the last layer need not finish the others."""
    after_attention = model.base_model.encoder.layer[-1].attention.output
    after_attention.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))


def _run(name: str, auto_class: Any, items: Sequence[Any], read: Callable[[Any, Any], torch.Tensor]) -> np.ndarray:
    @cache
    def loaded() -> tuple[Any, Any]:
        fast = torch.cpu._is_avx512_bf16_supported()
        model, tokenizer = load_pretrained(name, auto_class, dtype=torch.bfloat16 if fast else torch.float32)
        if read is not _mean:
            _finish_first_token_only(model)
        return model, tokenizer

    @torch.inference_mode()
    def compute(part: Sequence[Any]) -> Arrays:
        model, tokenizer = loaded()
        ids = tokenizer(list(part), truncation=True, max_length=128)["input_ids"]
        batches = list(by_length(np.array([len(row) for row in ids]), _BATCH_TOKENS))
        results = []
        for batch in batches:
            inputs = tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="pt")
            results.append(read(model(**inputs), inputs["attention_mask"]).half())
        return {"values": torch.cat(results).numpy()[np.argsort(np.concatenate(batches))]}

    parts = [items[start : start + _PART] for start in range(0, len(items), _PART)]
    progress = tqdm(parts, desc=name.rsplit("/", 1)[-1], unit="part")
    results = [cached("teachers", (name, read.__name__, part), partial(compute, part))["values"] for part in progress]
    return np.concatenate(results).astype(np.float32)


def _mean(output: Any, mask: torch.Tensor) -> torch.Tensor:
    return (output.last_hidden_state.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _pooled(output: Any, mask: torch.Tensor) -> torch.Tensor:
    return output.pooler_output


def _score(output: Any, mask: torch.Tensor) -> torch.Tensor:
    return 5 * output.logits[:, 0].float().sigmoid()


def embed(texts: Sequence[str], name: str = TEACHER, *, pooler: bool = False) -> np.ndarray:
    """One vector a text: the mean of the last layer, or the model's own pooler."""
    return _run(name, AutoModel, texts, _pooled if pooler else _mean)


def judge(pairs: Sequence[tuple[str, str]], name: str) -> np.ndarray:
    """A cross-encoder's 0-5 score for each pair."""
    return _run(name, AutoModelForSequenceClassification, pairs, _score)


def principal_components(vectors: np.ndarray, width: int) -> np.ndarray:
    """The vectors, centred and projected on their first `width` principal axes."""
    centred = torch.from_numpy(vectors - vectors.mean(0))
    axes = torch.linalg.eigh((centred.T @ centred).double()).eigenvectors.flip(1)[:, :width].float()
    axes *= axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # an axis's sign is otherwise arbitrary
    return (centred @ axes).numpy()
