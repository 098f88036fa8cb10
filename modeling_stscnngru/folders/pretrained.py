"""Other people's models: teachers, peers and translators."""

from typing import Any

from transformers import AutoTokenizer

from ..errors import StsError, first_line


def load_pretrained(name: str, auto_class: Any, **options: Any) -> tuple[Any, Any]:
    """Someone else's model and tokenizer, from safetensors only."""
    try:
        return auto_class.from_pretrained(name, use_safetensors=True, **options), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise StsError(f"cannot load {name}: {first_line(error)}") from None
