"""Finding candidates: the nearest vectors."""

import faiss
import numpy as np

_EXACT_UP_TO = 10_000


class Neighbours:
    """Nearest neighbours by cosine: exact for small collections, HNSW for large ones."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors, width = vectors, vectors.shape[1]
        self._exact = len(vectors) <= _EXACT_UP_TO
        self._index = (
            faiss.IndexFlatIP(width) if self._exact else faiss.IndexHNSWFlat(width, 24, faiss.METRIC_INNER_PRODUCT)
        )
        self._index.add(vectors)

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """(queries, up to `count`) positions, nearest first; -1 where the index found too few."""
        count = min(count, len(self._vectors))
        options = None if self._exact else faiss.SearchParametersHNSW(efSearch=max(96, count))  # type: ignore[call-arg]
        return self._index.search(queries, count, params=options)[1]
