"""The entry point for Hugging Face Inference Endpoints. It is run outside any package, so it imports no sibling."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        task: Any = "sentence-similarity"
        self.pipeline = pipeline(task, model=path or ".", trust_remote_code=True)

    def __call__(self, data: dict[str, Any]) -> list[float]:
        """`{"inputs": {"source_sentence": text, "sentences": [text, ...]}}` gives the model's 0-5 scores."""
        return self.pipeline(data.get("inputs"))
