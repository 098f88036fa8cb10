import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.retrieval import nearest
from modeling_stscnngru.retrieval.nearest import Nearest, Tiles

from ..engines.every import TARGETS, built


@pytest.mark.parametrize("engine", [*TARGETS, "numpy"])
@given(
    seed=st.integers(0, 1000),
    count=st.integers(0, 50),
    stored=st.integers(1, 90) | st.sampled_from([257, 2100]),
    asked=st.sampled_from([1, 5, 13, 260]),
    width=st.sampled_from([16, 24, 128]),
    listed=st.booleans(),
    masked=st.booleans(),
)
def test_it_keeps_what_a_stable_sort_puts_first(engine, seed, count, stored, asked, width, listed, masked):
    """Small whole numbers make every product exact, and many of them equal."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(-2, 3, (stored, width), np.int8)
    scales = (2.0 ** rng.integers(-1, 2, stored)).astype(np.float32)
    queries = rng.integers(-1, 2, (asked, width)).astype(np.float32)
    low, high = np.sort(rng.integers(-2, stored + 3, (2, asked)), 0)
    alive = rng.random(stored) < (0.8 if masked else 1)
    library = built(engine) if engine in TARGETS else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nearest, "fastest", lambda: library)
        best = Nearest(codes, scales, queries, count, (low, high), alive if masked else None)
    rows = [(0, asked // 3), (asked // 3, asked)]
    columns = [(stored // 4, stored), (0, stored // 4)]
    bounds = np.array([[*row, *column] for row in rows for column in columns])
    best.compare(Tiles(bounds, rng.permutation(asked), rng.permutation(stored) if listed else None))

    cosines = queries.astype(np.float64) @ (codes * scales[:, None]).T
    for row, first, last, found in zip(cosines, low, high, best.positions().tolist(), strict=True):
        order = np.argsort(-row, kind="stable")
        order = order[alive[order] & (first <= order) & (order < last)]
        assert found == (order.tolist() + [-1] * count)[:count]
