"""The shape of a scorer, and the record of where its weights came from."""

from collections.abc import Sequence
from typing import Any

from transformers import PretrainedConfig

FORMAT_VERSION = 1

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "hcti": {"windows": [1], "gru_units": 0, "comparison": "concatenate"},
    "multilingual": {
        "int8_vectors": True,
        "unit_inputs": True,
        "max_tokens": 256,
        "min_known_share": 0.5,
        "kernels": 32,
        "gru_units": 32,
        "match_width": 32,
        "comparison": "concatenate",
        "head_width": 64,
        "dropout": 0.1,
    },
}


class StsCnnGruConfig(PretrainedConfig):
    """The defaults are those of Li, Chen and Zeng (2018).

    Args:
        vocab_size, vector_width: The number of tokens, and the width of their frozen vectors.
        languages, senses: Languages that share a script, and the further rows for words that mean something
            else in one of them (French "chat", German "die").
        int8_vectors: Store them as int8, with a scale for each row.
        unit_inputs: Give the CNN and GRU a word's direction and its length apart, so that they see
            light words such as "not" and "by" as clearly as heavy ones.
        max_tokens: Each sentence is cut to this many tokens.
        min_known_share: A sentence with a smaller share of known tokens, or with none, is unreadable.
        windows, kernels: The CNN's window sizes (none: no CNN) and its kernels for each.
        gru_units: The GRU's width (0: no GRU).
        match_width: Features for each word from matching it to the other sentence (0: no matching).
        self_attention: Let each word attend to its own sentence before matching.
        comparison: `sum` projects difference and product to `head_width` and adds them.
            `concatenate` sets them side by side.
        interval_scale: The 80% interval is the score, plus or minus this many standard deviations of the bins.
        vectors, trained_on, seen_pairs, results: Where the vectors came from, the training sets, the
            number of training-pair fingerprints stored with the weights, and measured figures for the card.
    """

    model_type = "stscnngru"
    keys_to_ignore_at_inference = ["probabilities", "flags", "last_hidden_state"]  # noqa: RUF012

    def __init__(
        self,
        *,
        preset: str = "paper",
        vocab_size: int = 4,
        vector_width: int = 300,
        languages: Sequence[str] = (),
        senses: int = 0,
        int8_vectors: bool = False,
        unit_inputs: bool = False,
        max_tokens: int = 30,
        min_known_share: float = 0.0,
        windows: Sequence[int] = (1, 2, 3),
        kernels: int = 300,
        gru_units: int = 300,
        match_width: int = 0,
        self_attention: bool = False,
        comparison: str = "sum",
        head_width: int = 900,
        dropout: float = 0.5,
        interval_scale: float = 1.2816,
        vectors: str = "",
        trained_on: Sequence[dict[str, Any]] = (),
        seen_pairs: int = 0,
        results: dict[str, Any] | None = None,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model has format {format_version} and this code reads up to {FORMAT_VERSION}; upgrade stscnngru"
            )
        if comparison not in ("sum", "concatenate"):
            raise ValueError(f"comparison must be 'sum' or 'concatenate', not {comparison!r}")
        # One output, which is the score itself: no client may put a sigmoid on it.
        kwargs.setdefault("id2label", {0: "similarity"})
        kwargs.setdefault("label2id", {"similarity": 0})
        kwargs.setdefault("problem_type", "regression")
        kwargs.setdefault("sentence_transformers", {"activation_fn": "torch.nn.modules.linear.Identity"})
        kwargs.setdefault("pad_token_id", 0)
        kwargs.pop("hidden_size", None)
        super().__init__(**kwargs)
        self.preset = preset
        self.vocab_size = vocab_size
        self.vector_width = vector_width
        self.languages = list(languages)
        self.senses = senses
        self.int8_vectors = int8_vectors
        self.unit_inputs = unit_inputs
        self.max_tokens = max_tokens
        self.min_known_share = min_known_share
        self.windows = list(windows)
        self.kernels = kernels
        self.gru_units = gru_units
        self.match_width = match_width
        self.self_attention = self_attention
        self.comparison = comparison
        self.head_width = head_width
        self.dropout = dropout
        self.interval_scale = interval_scale
        self.vectors = vectors
        self.trained_on = list(trained_on)
        self.seen_pairs = seen_pairs
        self.results = results or {}
        self.format_version = format_version
        # The width of `last_hidden_state`, under the name that other libraries look for.
        self.hidden_size = vector_width if match_width else self.sentence_width

    @property
    def sentence_width(self) -> int:
        return len(self.windows) * self.kernels + self.gru_units

    @classmethod
    def from_preset(cls, preset: str, **overrides: Any) -> "StsCnnGruConfig":
        return cls(preset=preset, **(PRESETS[preset] | overrides))
