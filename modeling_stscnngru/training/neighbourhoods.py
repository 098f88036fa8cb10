"""Learning from a teacher's vectors which texts are near one another."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

_CLUSTER = 8


def nearest(vectors: np.ndarray, count: int, most: int | None = None) -> np.ndarray:
    """For each of the first `most` unit vectors, the positions of the nearest, from itself."""
    table = torch.from_numpy(vectors)
    return (
        torch.cat([(part @ table.T).topk(min(count, len(table))).indices for part in table[:most].split(1024)])
        .int()
        .numpy()
    )


def clusters(neighbours: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `size` positions: random texts, each with neighbours whose ranks are log-uniform."""
    ranks = (neighbours.shape[1] ** rng.random((size // _CLUSTER, _CLUSTER))).astype(int) * (np.arange(_CLUSTER) > 0)
    return np.unique(neighbours[rng.integers(len(neighbours), size=(size // _CLUSTER, 1)), ranks])


def neighbourhood_loss(ours: Tensor, theirs: Tensor) -> Tensor:
    """Each text should rank the others as the teacher does. Both are unit vectors."""
    own = -1e4 * torch.eye(len(ours), device=ours.device)
    return F.cross_entropy(15 * ours @ ours.T + own, (20 * theirs @ theirs.T + own).softmax(1))
