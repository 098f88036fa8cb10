"""`ModelSettings` as a transformers configuration."""

from typing import Any

from transformers import PretrainedConfig

# Loading from a folder, transformers 4.51 copies only the modules that this one names, not those that they import.
from .characters import EXPANSION  # noqa: F401
from .entries import ROW  # noqa: F401
from .identifying import identify  # noqa: F401
from .marks import KIND  # noqa: F401
from .quantities import LARGE  # noqa: F401
from .reading import ENGLISH  # noqa: F401
from .sameness import IN_DOUBT  # noqa: F401
from .scanning import read  # noqa: F401
from .settings import MODEL_TYPE, PRESETS, ModelSettings
from .tokens import EMPTY  # noqa: F401


class StsCnnGruConfig(PretrainedConfig):
    """Takes, and has as attributes, the fields of `ModelSettings`."""

    model_type = MODEL_TYPE
    keys_to_ignore_at_inference = ["probabilities", "flags", "last_hidden_state", "same"]  # noqa: RUF012

    def __init__(self, **kwargs: Any) -> None:
        settings = ModelSettings.among(kwargs)
        own = vars(settings) | {"hidden_size": settings.hidden_size}
        # One output, which is the score itself: no client may put a sigmoid on it.
        kwargs.setdefault("id2label", {0: "similarity"})
        kwargs.setdefault("label2id", {"similarity": 0})
        kwargs.setdefault("problem_type", "regression")
        kwargs.setdefault("sentence_transformers", {"activation_fn": "torch.nn.modules.linear.Identity"})
        kwargs.setdefault("pad_token_id", 0)
        kwargs.setdefault("tokenizer_class", "PreTrainedTokenizerFast")  # or transformers 4.51 gives pipelines none
        super().__init__(**{name: value for name, value in kwargs.items() if name not in own})
        for name, value in own.items():
            setattr(self, name, value)

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings.among(vars(self))

    @property
    def sentence_width(self) -> int:
        return self.settings.sentence_width

    @classmethod
    def from_preset(cls, preset: str, **overrides: Any) -> "StsCnnGruConfig":
        return cls(preset=preset, **(PRESETS[preset] | overrides))
