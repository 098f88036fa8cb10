"""A model's weights as the loops take them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...model.settings import BINS, WORD_FACTS, ModelSettings
from .records import LOG2_E, WORDS, Bytes, Floats, Int8s, Int32s, Int64s, Record, floats
from .records import WIDTH as W

Arrays = Mapping[str, np.ndarray]


class Layer(Record):
    panels: Floats
    """For every `W` outputs: their biases, then their weights for each input."""
    inputs: int
    outputs: int


class Weights(Record):
    table: Int8s
    width: int
    scale: Floats
    tokens: int
    languages: int
    """0 where the reader has chosen the senses."""
    evidence: Bytes
    """`WORDS` to a token."""
    sense_keys: Int64s
    first_sense: Int32s
    """For each token, where its senses start in `sense_keys`."""
    projection: Layer
    """A word's part in the windows of 1, 2 and 3 words (1 + 2 + 3), and in the GRU's three gates."""
    recurrent: Layer
    """In both, the gates are scaled so that a power of 2 gives the e^-x of a sigmoid, or the e^-2x of a tanh."""
    gate: Floats
    """Its weights, then its bias."""
    shift: Layer
    own: Layer
    """The part of the matcher's word layer that does not depend on the other sentence."""
    word: Layer
    """The rest: facts, the change of state, and any facts of spelling."""
    hidden: Layer
    bins: Layer
    traits: Layer
    """This and the rest are the verdict's. Without one, its layers have no outputs."""
    slots: Int32s
    own_traits: Floats
    verdict_word: Layer
    verdict_hidden: Layer
    verdict_logit: Floats
    """Its weights, then its bias."""


def _layer(weight: np.ndarray, bias: Any = 0) -> Layer:
    outputs, inputs = weight.shape
    panels = floats(outputs // W, inputs + 1, W)
    panels[:, 0] = np.broadcast_to(bias, outputs).reshape(-1, W)
    panels[:, 1:] = weight.reshape(-1, W, inputs).mT
    return Layer(panels, inputs, outputs)


def _verdict(s: ModelSettings, w: Arrays) -> dict[str, Any]:
    if not s.verdict_width:
        layers = dict.fromkeys(("traits", "verdict_word", "verdict_hidden"), _layer(np.zeros((0, 1))))
        return layers | {"slots": np.zeros(1, np.int32), "own_traits": floats(1, W), "verdict_logit": floats(1)}
    return {
        "traits": _layer(w["verdict.project.weight"]),
        "slots": w["verdict.slots"],
        "own_traits": w["verdict.own_traits.weight"],
        "verdict_word": _layer(w["verdict.word.weight"], w["verdict.word.bias"]),
        "verdict_hidden": _layer(w["verdict.hidden.weight"], w["verdict.hidden.bias"]),
        "verdict_logit": np.append(w["verdict.logit.weight"], w["verdict.logit.bias"]),
    }


def _senses(s: ModelSettings, w: Arrays) -> dict[str, Any]:
    languages = len(s.languages) if s.senses else 0
    keys = w["encoder.vectors.senses.keys"] if s.senses else np.zeros(0, np.int64)
    evidence = w["encoder.vectors.senses.evidence"] if s.senses else np.zeros((0, 0), np.uint8)
    return {
        "languages": languages,
        "evidence": np.pad(evidence, ((0, 0), (0, WORDS - languages))),
        "sense_keys": keys,
        "first_sense": np.searchsorted(keys, np.arange(len(evidence) + 1) * languages),
    }


def lay_out(s: ModelSettings, w: Arrays) -> Weights:
    blocks, biases = [], []
    for k, window in enumerate(s.windows):  # a window's first word carries the bias
        blocks += np.split(w[f"encoder.convolutions.{k}.weight"], window, 1)
        biases += [w[f"encoder.convolutions.{k}.bias"], np.zeros((window - 1) * W)]
    powers = np.repeat([-LOG2_E, -LOG2_E, -2 * LOG2_E], W)
    blocks.append(w["encoder.gru.weight_ih_l0"] * powers[:, None])
    biases.append(w["encoder.gru.bias_ih_l0"] * powers)
    spare = (0, W - BINS)
    facts, context, rest = np.split(w["matcher.word.weight"], [WORD_FACTS, WORD_FACTS + 2 * W], 1)
    # Without these layers, zeros give each word its own weight and shift nothing.
    gate = np.append(w["encoder.gate.weight"], w["encoder.gate.bias"]) if s.in_context else np.zeros(2 * W + 1)
    shift = w["encoder.shift.weight"] if s.in_context else np.zeros((s.vector_width, 2 * W))
    return Weights(
        table=w["encoder.vectors.table"],
        width=s.vector_width,
        scale=w["encoder.vectors.scale"],
        tokens=s.vocab_size,
        **_senses(s, w),
        projection=_layer(np.concatenate(blocks), np.concatenate(biases)),
        recurrent=_layer(w["encoder.gru.weight_hh_l0"] * powers[:, None], w["encoder.gru.bias_hh_l0"] * powers),
        gate=gate,
        shift=_layer(shift),
        own=_layer(context, w["matcher.word.bias"]),
        word=_layer(np.hstack([facts, rest])),
        hidden=_layer(w["head.hidden.weight"], w["head.hidden.bias"]),
        bins=_layer(
            np.pad(w["head.bins.weight"], (spare, (0, 0))), np.pad(w["head.bins.bias"], spare, constant_values=-1e4)
        ),
        **_verdict(s, w),
    )
