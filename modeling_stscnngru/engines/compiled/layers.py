"""The layers that all the loops share."""

from typing import Any

from .lanes import WIDTH as W
from .lanes import WORDS, after, exp, helper, load, load_words, panel_width, store
from .weights import Layer
from .workspace import TOGETHER


def _applying(load: Any, lanes: int) -> Any:
    @helper
    def run(layer: Layer, x: Any, rows: int, out: Any) -> None:
        inputs, outputs = layer.inputs, layer.outputs
        for column in range(0, outputs, lanes):
            panel = after(layer.panels, column * (inputs + 1))
            for row in range(0, rows, TOGETHER):
                a = b = c = d = load(panel, 0)
                given = after(x, row * inputs)
                place = row * outputs + column
                for k in range(inputs):
                    weights = load(panel, (k + 1) * lanes)
                    a += given[k] * weights
                    b += given[inputs + k] * weights
                    c += given[2 * inputs + k] * weights
                    d += given[3 * inputs + k] * weights
                store(out, place, a)
                store(out, place + outputs, b)
                store(out, place + 2 * outputs, c)
                store(out, place + 3 * outputs, d)

    return run


_wide, _narrow = _applying(load, W), _applying(load_words, WORDS)


@helper
def apply(layer: Layer, x: Any, rows: int, out: Any) -> None:
    """`x` and `out` hold one row after another, and have room for a whole number of `TOGETHER` rows."""
    if panel_width() == W:
        _wide(layer, x, rows, out)
    else:
        _narrow(layer, x, rows, out)


@helper
def sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@helper
def tanh(x: Any) -> Any:
    return 2.0 / (1.0 + exp(-2.0 * x)) - 1.0
