"""The `sentence-similarity` pipeline: one sentence against several, as the Hub's widget asks."""

from typing import Any

import torch
from transformers import Pipeline

_BATCH = 64


def read_request(inputs: Any) -> tuple[str, list[str]]:
    """The source sentence and the others, or a ValueError that says what is wrong."""
    if not isinstance(inputs, dict) or not isinstance(inputs.get("source_sentence"), str):
        raise ValueError('inputs must be {"source_sentence": text, "sentences": [text, ...]}')
    if not isinstance(inputs.get("sentences"), list):
        raise ValueError("sentences must be a list of texts")
    for position, sentence in enumerate(inputs["sentences"]):
        if not isinstance(sentence, str):
            raise ValueError(f"sentences[{position}] is {type(sentence).__name__}, not text")
    return inputs["source_sentence"], inputs["sentences"]


class SentenceSimilarityPipeline(Pipeline):
    """`pipe({"source_sentence": text, "sentences": [text, ...]})` gives a 0-5 score for each of `sentences`."""

    tokenizer: Any
    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    def _sanitize_parameters(self, **parameters: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {}, {}

    def preprocess(self, input_: Any, **parameters: Any) -> dict[str, Any]:
        source, sentences = read_request(input_)
        parts = [sentences[start : start + _BATCH] for start in range(0, len(sentences), _BATCH)]
        options: dict[str, Any] = {"padding": True, "truncation": True, "return_tensors": "pt"}
        return {"batches": [dict(self.tokenizer([source] * len(part), part, **options)) for part in parts]}

    def _forward(self, input_tensors: dict[str, Any], **parameters: Any) -> Any:
        scores = [self.model(**batch).logits[:, 0] for batch in input_tensors["batches"]]
        return {"scores": torch.cat(scores) if scores else torch.zeros(0)}

    def postprocess(self, model_outputs: Any, **parameters: Any) -> list[float]:
        return model_outputs["scores"].tolist()
