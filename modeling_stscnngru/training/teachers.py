"""Running the large models that the small one learns from, in int8 and on every core. Each answer is cached."""

import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForSequenceClassification

from ..folders.pretrained import load_pretrained
from ..stages import cached_each
from ..text.batches import by_length

Read = Callable[[Any, dict[str, Tensor]], Tensor]
"""From a model and a batch to one row of numbers for each item."""
_BATCH_TOKENS = 512  # larger batches fall out of the processor's cache
_MAX_TOKENS = 64
_SAMPLE = 96


class _Int8Linear(nn.Module):
    """A few channels and tokens hold values far above the rest, so both are levelled before rounding."""

    def __init__(self, linear: nn.Linear, largest: Tensor) -> None:
        super().__init__()
        self.bias = linear.bias.detach()
        self.level = (linear.weight.abs().amax(0) / largest.clamp_min(1e-3)).sqrt().clamp_min(1e-6)
        levelled = nn.Linear(linear.in_features, linear.out_features, bias=False)
        levelled.weight.data = linear.weight / self.level
        with warnings.catch_warnings(action="ignore"):  # its successor, torchao, needs a compiler to be fast
            scheme = {nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
            self.product = torch.ao.quantization.quantize_dynamic(nn.Sequential(levelled), scheme)

    def forward(self, x: Tensor) -> Tensor:
        x = x * self.level
        size = torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_min(1e-6)
        return self.product(x.div_(size)).mul_(size).add_(self.bias)


def _to_int8(layers: nn.Module, run_sample: Callable[[], object]) -> None:
    largest: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen = inputs[0].abs().flatten(0, -2).amax(0)
        largest[linear] = torch.maximum(seen, largest.get(linear, seen))

    linears = {name: each for name, each in layers.named_modules() if isinstance(each, nn.Linear)}
    for linear in linears.values():
        linear.register_forward_pre_hook(note)
    run_sample()
    for name, linear in linears.items():
        layers.set_submodule(name, _Int8Linear(linear, largest[linear]))


def _finish_first_token_only(encoder: Any) -> None:
    """A pooler or classifier reads only the first token, so the last layer need not finish the others."""
    after_attention = encoder.layer[-1].attention.output
    after_attention.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))


def _drop_far_positions(encoder: Any) -> None:
    """DeBERTa projects 512 relative positions in every layer and batch, of which short texts reach few."""
    middle = len(encoder.rel_embeddings.weight) // 2
    encoder.rel_embeddings.weight.data = encoder.rel_embeddings.weight[middle - _MAX_TOKENS : middle + _MAX_TOKENS]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = _MAX_TOKENS


def _answers(model: Any, tokenizer: Any, items: Sequence[Any], read: Read) -> np.ndarray:
    """Batches side by side, a thread each, are faster than all threads on one batch."""
    ids = tokenizer(list(items), truncation=True, max_length=_MAX_TOKENS)["input_ids"]
    batches = list(by_length(np.array([len(row) for row in ids]), _BATCH_TOKENS))

    @torch.inference_mode()
    def answer(batch: np.ndarray) -> Tensor:
        return read(model, tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="pt")).half()

    threads = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return torch.cat(list(pool.map(answer, batches))).numpy()[np.argsort(np.concatenate(batches))]
    finally:
        torch.set_num_threads(threads)


def _run(name: str, auto_class: Any, items: Sequence[Any], read: Read) -> np.ndarray:
    @cache
    @torch.no_grad()
    def loaded() -> tuple[Any, Any]:
        model, tokenizer = load_pretrained(name, auto_class, dtype=torch.float32)
        encoder = model.base_model.encoder
        if read is not _mean:
            _finish_first_token_only(encoder)
        if hasattr(encoder, "rel_embeddings"):
            _drop_far_positions(encoder)
        sample = list(items[:: max(1, len(items) // _SAMPLE)])
        inputs = tokenizer(sample, truncation=True, max_length=_MAX_TOKENS, padding=True, return_tensors="pt")
        _to_int8(encoder, lambda: read(model, inputs))
        return model, tokenizer

    def compute(part: Sequence[Any]) -> np.ndarray:
        return _answers(*loaded(), part, read)

    stage = name.rpartition("/")[2]
    return cached_each(stage, [sys.modules[__name__]], (name, read.__name__), items, compute).astype(np.float32)


def _mean(model: Any, inputs: dict[str, Tensor]) -> Tensor:
    mask = inputs["attention_mask"]
    return (model(**inputs).last_hidden_state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _pooled(model: Any, inputs: dict[str, Tensor]) -> Tensor:
    return model(**inputs).pooler_output


def _score(model: Any, inputs: dict[str, Tensor]) -> Tensor:
    return 5 * model(**inputs).logits[:, 0].sigmoid()


def _entailment(model: Any, inputs: dict[str, Tensor]) -> Tensor:
    logits = model(**inputs).logits
    entails = torch.arange(logits.shape[1]) == model.config.label2id["entailment"]
    return logits[:, entails][:, 0] - logits[:, ~entails].logsumexp(1)


def embed(texts: Sequence[str], name: str, *, pooler: bool = False) -> np.ndarray:
    """One vector a text: the mean of the last layer, or the model's own pooler."""
    return _run(name, AutoModel, texts, _pooled if pooler else _mean)


def judge(pairs: Sequence[tuple[str, str]], name: str) -> np.ndarray:
    """A cross-encoder's 0-5 score for each pair."""
    return _run(name, AutoModelForSequenceClassification, pairs, _score)


def entails(pairs: Sequence[tuple[str, str]], name: str) -> np.ndarray:
    """An NLI model's log-odds that the first text of each pair entails the second."""
    return _run(name, AutoModelForSequenceClassification, pairs, _entailment)
