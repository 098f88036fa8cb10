"""Narrowing a teacher's vectors."""

import numpy as np
import torch


def principal_components(vectors: np.ndarray, width: int) -> np.ndarray:
    """The vectors, centred and projected on their first `width` principal axes."""
    centred = torch.from_numpy(vectors - vectors.mean(0))
    axes = torch.linalg.eigh((centred.T @ centred).double()).eigenvectors.flip(1)[:, :width].float()
    axes *= axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # an axis's sign is otherwise arbitrary
    return (centred @ axes).numpy()
