import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.engines.compiled.library import fastest
from modeling_stscnngru.retrieval import highest


@pytest.mark.parametrize("compiled", [True, False])
@given(seed=st.integers(0, 1000), count=st.integers(0, 50), members=st.integers(1, 90))
def test_it_keeps_what_a_stable_sort_puts_first(compiled, seed, count, members):
    rng = np.random.default_rng(seed)
    cosines = (rng.integers(-9, 10, (5, members)) / 9).astype(np.float32)
    cosines[rng.random(cosines.shape) < 0.2] = -np.inf
    best = highest.Highest(5, count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(highest, "fastest", fastest if compiled else lambda: None)
        for part in np.array_split(rng.permutation(members), 3):
            for asking in (np.array([4, 0]), np.array([1, 3, 2])):
                best.offer(asking, part, cosines[asking][:, part])
    for row, found in zip(cosines, best.positions().tolist(), strict=True):
        order = [at for at in np.argsort(-row, kind="stable").tolist() if row[at] > -np.inf]
        assert found == (order + [-1] * count)[:count]
