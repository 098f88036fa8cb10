"""The special tokens and the pair template that every preset's tokenizer shares."""

from tokenizers.processors import TemplateProcessing

SPECIAL_TOKENS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
"""Ids 0 to 3, which the model relies on."""


def pair_template() -> TemplateProcessing:
    """The markers keep a pair of empty texts from being a tensor of width zero. The model skips them."""
    return TemplateProcessing(
        single="[CLS] $A", pair="[CLS] $A [SEP]:1 $B:1", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
