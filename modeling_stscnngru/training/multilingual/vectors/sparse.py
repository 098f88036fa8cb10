"""Learning a few rows of a large table at a time."""

import torch
from torch import Tensor


class Corrections:
    """A table that starts at zero and learns by Adagrad, with one rate for each row. It touches only the rows used."""

    def __init__(self, rows: int, width: int, rate: float, damping: float = 1e-10) -> None:
        self.values = torch.zeros(rows, width)
        self.rate = rate
        self._squares = torch.full((rows, 1), damping)
        self._taken: list[tuple[Tensor, Tensor]] = []

    def __call__(self, rows: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
            return self.values[rows]
        distinct, slots = rows.unique(return_inverse=True)
        self._taken.append((distinct, self.values[distinct].requires_grad_()))
        return self._taken[-1][1].index_select(0, slots)

    def step(self, scale: float = 1.0) -> None:
        """After `backward`."""
        for rows, taken in self._taken:
            if taken.grad is not None:
                self._squares.index_add_(0, rows, taken.grad.square().mean(1, keepdim=True))
                self.values.index_add_(0, rows, taken.grad * self._squares[rows].rsqrt(), alpha=-self.rate * scale)
        self._taken.clear()
