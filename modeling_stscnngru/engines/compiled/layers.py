"""The layers that all the loops share."""

from typing import Any

from .lanes import WIDTH as W
from .lanes import after, exp, helper, products, rows_at_once
from .weights import Layer
from .workspace import TOGETHER

_HALF = TOGETHER // 2
_wide, _wide_half, _narrow_half = products(TOGETHER, 16), products(_HALF, 16), products(_HALF, 8)


@helper
def apply_panel(layer: Layer, x: Any, rows: int, out: Any, first: int) -> None:
    """For `W` outputs from `first`."""
    inputs = layer.inputs
    outputs = layer.outputs
    panel = after(layer.panels, first * (inputs + 1))
    for row in range(0, rows, rows_at_once()):
        given, results = after(x, row * inputs), after(out, row * outputs + first)
        if rows_at_once() == _HALF:
            _narrow_half(panel, given, inputs, results, outputs)
        elif row + _HALF < rows:
            _wide(panel, given, inputs, results, outputs)
        else:
            _wide_half(panel, given, inputs, results, outputs)


@helper
def apply(layer: Layer, x: Any, rows: int, out: Any) -> None:
    """`x` and `out` hold one row after another, and have room for two more, which may be read and overwritten."""
    for first in range(0, layer.outputs, W):
        apply_panel(layer, x, rows, out, first)


@helper
def sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@helper
def tanh(x: Any) -> Any:
    return 2.0 / (1.0 + exp(-2.0 * x)) - 1.0
