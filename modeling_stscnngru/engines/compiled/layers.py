"""The layers that all the loops share."""

from typing import Any

import numpy as np

from .lanes import WIDTH as W
from .lanes import WORDS, after, exp, helper, load, load_words, panel_width, store
from .weights import Layer
from .workspace import TOGETHER


def _applying(load: Any, lanes: int) -> Any:
    @helper
    def four_rows(layer: Layer, panel: Any, x: Any, out: Any) -> None:
        inputs = layer.inputs
        outputs = layer.outputs
        a = b = c = d = load(panel, 0)
        for k in range(inputs):
            weights = load(panel, (k + 1) * lanes)
            a += x[k] * weights
            b += x[inputs + k] * weights
            c += x[2 * inputs + k] * weights
            d += x[3 * inputs + k] * weights
        for row, sums in enumerate((a, b, c, d)):
            store(out, row * outputs, sums)

    @helper
    def eight_rows(layer: Layer, panel: Any, x: Any, out: Any) -> None:
        inputs = layer.inputs
        outputs = layer.outputs
        a = b = c = d = e = f = g = h = load(panel, 0)
        for k in range(inputs):
            weights = load(panel, (k + 1) * lanes)
            a += x[k] * weights
            b += x[inputs + k] * weights
            c += x[2 * inputs + k] * weights
            d += x[3 * inputs + k] * weights
            e += x[4 * inputs + k] * weights
            f += x[5 * inputs + k] * weights
            g += x[6 * inputs + k] * weights
            h += x[7 * inputs + k] * weights
        for row, sums in enumerate((a, b, c, d, e, f, g, h)):
            store(out, row * outputs, sums)

    @helper
    def run(layer: Layer, x: Any, rows: int, out: Any, first: int, last: int) -> None:
        for column in range(first, last, lanes):
            panel = after(layer.panels, column * (layer.inputs + 1))
            row = 0
            while lanes == W and row + TOGETHER < rows:  # only the widest target has the registers
                eight_rows(layer, panel, after(x, row * layer.inputs), after(out, row * layer.outputs + column))
                row += 2 * TOGETHER
            while row < rows:
                four_rows(layer, panel, after(x, row * layer.inputs), after(out, row * layer.outputs + column))
                row += TOGETHER

    return run


_wide, _narrow = _applying(load, W), _applying(load_words, WORDS)


@helper
def apply_part(layer: Layer, x: Any, rows: int, out: Any, first: int, last: int) -> None:
    """For the outputs from `first` to `last`, which are whole panels."""
    if panel_width() == W:
        _wide(layer, x, rows, out, first, last)
    else:
        _narrow(layer, x, rows, out, first, last)


@helper
def apply(layer: Layer, x: Any, rows: int, out: Any) -> None:
    """`x` and `out` hold one row after another, and have room for a whole number of `TOGETHER` rows."""
    apply_part(layer, x, rows, out, np.int64(0), layer.outputs)


@helper
def panel_at(layer: Layer, output: int) -> Any:
    """Where an output's bias is. Its weights follow, each a panel's width after the last."""
    lanes = panel_width()
    return after(layer.panels, output // lanes * lanes * (layer.inputs + 1) + output % lanes)


@helper
def sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@helper
def tanh(x: Any) -> Any:
    return 2.0 / (1.0 + exp(-2.0 * x)) - 1.0
