"""A model's weights as the loops take them, and the layers that all the loops share."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...model.settings import BINS, WORD_FACTS, ModelSettings
from ...storage import Arrays
from .lanes import WIDTH as W
from .lanes import WORDS, after, exp, helper, load, store

TOGETHER = 4
"""The rows that a layer works on at once."""


class Layer(NamedTuple):
    panels: Any
    """For every 32 outputs: their biases, then their weights for each input."""
    inputs: int
    outputs: int


class Weights(NamedTuple):
    table: Any
    width: int
    scale: Any
    tokens: int
    languages: int
    """0 where the reader has chosen the senses."""
    evidence: Any
    """`WORDS` to a token."""
    sense_keys: Any
    first_sense: Any
    """For each token, where its senses start in `sense_keys`."""
    projection: Layer
    """A word's part in the windows of 1, 2 and 3 words (1 + 2 + 3), and in the GRU's three gates."""
    recurrent: Layer
    gate: Any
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
    slots: Any
    own_traits: Any
    verdict_word: Layer
    verdict_hidden: Layer
    verdict_logit: Any
    """Its weights, then its bias."""


def floats(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    raw = np.zeros(math.prod(shape) + 16, dtype=np.float32)
    return raw[-raw.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


def _fixed(array: np.ndarray) -> np.ndarray:
    """Numba would compile again for an array that can be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def _layer(weight: np.ndarray, bias: Any = 0) -> Layer:
    outputs, inputs = weight.shape
    panels = floats(outputs // W, inputs + 1, W)
    panels[:, 0] = np.broadcast_to(bias, outputs).reshape(outputs // W, W)
    panels[:, 1:] = weight.reshape(outputs // W, W, inputs).mT
    return Layer(panels, inputs, outputs)


def _verdict(s: ModelSettings, w: Arrays) -> dict[str, Any]:
    if not s.verdict_width:
        layers = dict.fromkeys(("traits", "verdict_word", "verdict_hidden"), _layer(np.zeros((0, 1))))
        return layers | {"slots": _fixed(np.zeros(1, np.int32)), "own_traits": floats(1, W), "verdict_logit": floats(1)}
    return {
        "traits": _layer(w["verdict.project.weight"]),
        "slots": _fixed(w["verdict.slots"]),
        "own_traits": np.array(w["verdict.own_traits.weight"]),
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
        "sense_keys": _fixed(keys),
        "first_sense": np.searchsorted(keys, np.arange(len(evidence) + 1) * languages).astype(np.int32),
    }


def lay_out(s: ModelSettings, w: Arrays) -> Weights:
    blocks, biases = [], []
    for k, window in enumerate(s.windows):  # a window's first word carries the bias
        blocks += np.split(w[f"encoder.convolutions.{k}.weight"], window, 1)
        biases += [w[f"encoder.convolutions.{k}.bias"], np.zeros((window - 1) * W)]
    blocks, biases = [*blocks, w["encoder.gru.weight_ih_l0"]], [*biases, w["encoder.gru.bias_ih_l0"]]
    spare = (0, W - BINS)
    facts, context, rest = np.split(w["matcher.word.weight"], [WORD_FACTS, WORD_FACTS + 2 * W], 1)
    # Without these layers, zeros give each word its own weight and shift nothing.
    gate = np.append(w["encoder.gate.weight"], w["encoder.gate.bias"]) if s.in_context else np.zeros(2 * W + 1)
    shift = w["encoder.shift.weight"] if s.in_context else np.zeros((s.vector_width, 2 * W))
    return Weights(
        table=_fixed(w["encoder.vectors.table"]),
        width=s.vector_width,
        scale=_fixed(w["encoder.vectors.scale"]),
        tokens=s.vocab_size,
        **_senses(s, w),
        projection=_layer(np.concatenate(blocks), np.concatenate(biases)),
        recurrent=_layer(w["encoder.gru.weight_hh_l0"], w["encoder.gru.bias_hh_l0"]),
        gate=gate.astype(np.float32),
        shift=_layer(shift),
        own=_layer(context, w["matcher.word.bias"]),
        word=_layer(np.hstack([facts, rest])),
        hidden=_layer(w["head.hidden.weight"], w["head.hidden.bias"]),
        bins=_layer(
            np.pad(w["head.bins.weight"], (spare, (0, 0))), np.pad(w["head.bins.bias"], spare, constant_values=-1e4)
        ),
        **_verdict(s, w),
    )


@helper
def apply(layer: Layer, x: Any, rows: int, out: Any) -> None:
    """`x` and `out` hold one row after another, and have room for a whole number of `TOGETHER` rows."""
    inputs, outputs = layer.inputs, layer.outputs
    for column in range(0, outputs, W):
        panel = after(layer.panels, column * (inputs + 1))
        for row in range(0, rows, TOGETHER):
            a = b = c = d = load(panel, 0)
            given = after(x, row * inputs)
            place = row * outputs + column
            for k in range(inputs):
                weights = load(panel, (k + 1) * W)
                a += given[k] * weights
                b += given[inputs + k] * weights
                c += given[2 * inputs + k] * weights
                d += given[3 * inputs + k] * weights
            store(out, place, a)
            store(out, place + outputs, b)
            store(out, place + 2 * outputs, c)
            store(out, place + 3 * outputs, d)


@helper
def sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@helper
def tanh(x: Any) -> Any:
    return 2.0 / (1.0 + exp(-2.0 * x)) - 1.0
