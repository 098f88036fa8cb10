import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.engines import threads


@given(count=st.integers(0, 400), least=st.integers(1, 20), most=st.integers(1, 50), cores=st.integers(1, 5))
def test_the_slices_hold_each_position_once(count, least, most, cores):
    parts = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "thread_count", lambda: cores)
        threads.in_threads(lambda part: parts.append(range(count)[part]), count, least, most)
    assert sorted(at for part in parts for at in part) == list(range(count))
    assert max(map(len, parts), default=0) <= most
