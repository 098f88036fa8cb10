"""The shape of a scorer, and the record of where its weights came from. No torch."""

from dataclasses import dataclass, field, fields
from typing import Any

from .entries import BUCKETS
from .tokens import EMPTY, UNREADABLE

FORMAT_VERSION = 3
MODEL_TYPE = "stscnngru"
SHARPNESS = 20.0
"""Of the softmax that aligns a word with the other sentence. A hard choice would make scores jump on near ties."""
WORD_FACTS, SPELLING_FACTS, SIDE_FACTS, ENDING_FACTS = 8, 8, 4, 2
BINS = 6
SAME, OUTPUTS = BINS, BINS + 1
"""An engine gives the probabilities of the bins, and after them that of being the same."""
COPIED, FOLLOWS = WORD_FACTS + 2, 3
"""Two of a word's facts, from 0 to 2: that the other text spells it too, and that there it follows the same word."""

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "hcti": {"windows": [1], "gru_units": 0, "comparison": "concatenate"},
    "multilingual": {
        "int8_vectors": True,
        "unit_inputs": True,
        "in_context": True,
        "reads_facts": True,
        "max_tokens": 256,
        "min_known_share": 0.5,
        "kernels": 32,
        "gru_units": 32,
        "match_width": 32,
        "comparison": "concatenate",
        "head_width": 128,
        "dropout": 0.05,
    },
}


@dataclass(kw_only=True)
class ModelSettings:
    """The defaults are those of Li, Chen and Zeng (2018), and a folder of format 1 needs no others.

    Args:
        vocab_size, vector_width: The number of tokens, and the width of their frozen vectors.
        languages: Those that the model tells apart.
        profiles: How many patterns of use among those languages the reader has. With them it chooses a text's
            language, and the row of a word that means something else there (French "chat", German "die").
        senses: In format 2, which has no profiles, the further rows for such words, which the network chooses.
        lookups, folds: The sizes of the reader's tables. With them the model reads text itself, and matches spelling.
        reads_facts: Read numbers in words, units, initials, Markdown emphasis, unknown accents, how a text ends, and
            Thai, Korean and Hebrew as they are written.
        carrier_size: The vocabulary of the stock tokenizer, which then only carries the text to the model.
        int8_vectors: Store them as int8, with a scale for each row.
        unit_inputs: Give the CNN and GRU a word's direction and its length apart, so that they see
            light words such as "not" and "by" as clearly as heavy ones.
        in_context: Let the CNN and GRU reweigh each word and shift the sentence's vector.
        max_tokens: Each sentence is cut to this many tokens.
        min_known_share: A sentence with a smaller share of known tokens, or with none, is unreadable.
        windows, kernels: The CNN's window sizes (none: no CNN) and its kernels for each.
        gru_units: The GRU's width (0: no GRU).
        match_width: Features for each word from matching it to the other sentence (0: no matching).
        self_attention: Let each word attend to its own sentence before matching.
        comparison: `sum` projects difference and product to `head_width` and adds them.
            `concatenate` sets them side by side.
        verdict_width, trait_slots: The hidden layer of the output `same` (0: the top bin stands for it), and the
            number of words that have traits of their own for it.
        interval_scale: The 80% interval is the score, plus or minus this many standard deviations of the bins.
        vectors, trained_on, seen_pairs, results: Where the vectors came from, the training sets, the
            number of training-pair fingerprints stored with the weights, and measured figures for the card.
    """

    preset: str = "paper"
    vocab_size: int = 4
    vector_width: int = 300
    languages: list[str] = field(default_factory=list)
    senses: int = 0
    profiles: int = 0
    lookups: int = 0
    folds: int = 0
    reads_facts: bool = False
    carrier_size: int = 0
    int8_vectors: bool = False
    unit_inputs: bool = False
    in_context: bool = False
    max_tokens: int = 30
    min_known_share: float = 0.0
    windows: list[int] = field(default_factory=lambda: [1, 2, 3])
    kernels: int = 300
    gru_units: int = 300
    match_width: int = 0
    self_attention: bool = False
    comparison: str = "sum"
    head_width: int = 900
    verdict_width: int = 0
    trait_slots: int = 0
    dropout: float = 0.5
    interval_scale: float = 1.2816
    vectors: str = ""
    trained_on: list[dict[str, Any]] = field(default_factory=list)
    seen_pairs: int = 0
    results: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model has format {self.format_version} and this code reads up to {FORMAT_VERSION}; "
                "upgrade stscnngru"
            )
        if self.comparison not in ("sum", "concatenate"):
            raise ValueError(f"comparison must be 'sum' or 'concatenate', not {self.comparison!r}")
        self.languages = list(self.languages)
        self.windows = list(self.windows)
        self.trained_on = list(self.trained_on)
        self.results = self.results or {}

    @classmethod
    def among(cls, values: dict[str, Any]) -> "ModelSettings":
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    @property
    def reader_tables(self) -> dict[str, tuple[tuple[int, ...], str]]:
        """The shape and type of each."""
        tables: dict[str, tuple[tuple[int, ...], str]] = {
            "entries": ((self.lookups,), "int64"),
            "folds": ((self.folds, 2), "int32"),
            "usage": ((self.lookups,), "int16"),
            "profiles": ((self.profiles, len(self.languages) + 1), "uint8"),
            "buckets": ((BUCKETS + 1,), "int32"),
            "sieve": ((BUCKETS // 8,), "uint8"),
        }
        return dict(list(tables.items())[: len(tables) if self.profiles else 2 if self.lookups else 0])

    @property
    def sentence_width(self) -> int:
        return len(self.windows) * self.kernels + self.gru_units

    @property
    def context_width(self) -> int:
        """Of what the CNN and GRU say at one word."""
        return bool(self.windows) * self.kernels + self.gru_units

    @property
    def hidden_size(self) -> int:
        """The width of `encode()`, under the name that other libraries look for."""
        return self.vector_width if self.match_width else self.sentence_width

    @property
    def blank_flags(self) -> int:
        """Texts with one of these score 0. A model that matches spelling can compare what it cannot read."""
        return EMPTY if self.lookups else EMPTY | UNREADABLE
