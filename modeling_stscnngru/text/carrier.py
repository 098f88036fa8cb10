"""The stock tokenizer of a model that reads text itself.

It loses nothing and decides nothing: it only carries the text, in ids that every client can pad and batch. Its
pieces are about as long as a transformer's, so that a client's `max_length` means what its author expects.
"""

from collections.abc import Iterable

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from ..model.tokens import CARRIED_BYTES, NO_BYTE
from .special import SPECIAL_TOKENS, pair_template


def carrier(texts: Iterable[str], size: int) -> tuple[Tokenizer, np.ndarray]:
    """A byte-level tokenizer that suits the texts, and the bytes of each of its ids."""
    learner = Tokenizer(models.BPE())
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    learner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        show_progress=False,
        special_tokens=SPECIAL_TOKENS,
        initial_alphabet=alphabet,
        max_token_length=CARRIED_BYTES,
    )
    learner.train_from_iterator(texts, trainer)
    tokenizer = Tokenizer(learner.model)  # without added tokens, so a typed "[SEP]" is text
    tokenizer.pre_tokenizer = learner.pre_tokenizer
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = pair_template()

    # Printable bytes stand for themselves, and the others, in order, for the characters from 256.
    printable = [ord(each) for each in alphabet if ord(each) < 256]
    byte_of = dict(zip(alphabet, [*printable, *sorted(set(range(256)) - set(printable))], strict=True))
    carried = np.full((tokenizer.get_vocab_size(), CARRIED_BYTES), NO_BYTE, dtype=np.uint8)
    for piece, place in tokenizer.get_vocab().items():
        carried[place, : len(piece)] = [byte_of[each] for each in piece]
    return tokenizer, carried
