import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.retrieval.spelling import Spelling, _places


def test_without_its_common_features_it_still_finds_a_text_by_its_rare_ones():
    texts = [f"parcel {name}" for name in ("Zanzibar", "Okinawa", "Tromsø", "Quito")]
    whole = Spelling.of(texts)
    rare = whole.without_common(3)
    assert (whole.nearest(["parcel"], 4) >= 0).all() and (rare.nearest(["parcel"], 4) == -1).all()
    assert rare.nearest(["okinawa parcel"], 2).tolist() == [[1, -1]]


@given(
    values=st.lists(st.integers(0, 40), max_size=70),
    edges=st.lists(st.lists(st.integers(-1, 42), min_size=2, max_size=2).map(sorted), min_size=1, max_size=9),
    most=st.integers(1, 80),
)
def test_places_are_those_of_searchsorted_within_their_reach(values, edges, most):
    ordered = np.array(sorted(values), np.int64)
    low, high = np.array(edges).T
    starts = _places(ordered, low, np.zeros_like(low), len(ordered))
    assert starts.tolist() == ordered.searchsorted(low).tolist()
    found, right = _places(ordered, high, starts, most) - starts, ordered.searchsorted(high) - starts
    assert found.clip(0, most).tolist() == right.clip(0, most).tolist()
