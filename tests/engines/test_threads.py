import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import StsError
from modeling_stscnngru.engines import threads


@given(count=st.integers(0, 400), least=st.integers(1, 20), most=st.integers(1, 50), cores=st.integers(1, 5))
def test_the_slices_hold_each_position_once(count, least, most, cores):
    parts = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "thread_count", lambda: cores)
        threads.in_threads(lambda part: parts.append(range(count)[part]), count, least, most)
    assert sorted(at for part in parts for at in part) == list(range(count))
    assert max(map(len, parts), default=0) <= most


def test_the_first_bad_text_is_named_whichever_thread_meets_it(bundled, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 4)
    texts = ["The tea is ready"] * 30_000
    texts[7_499] = texts[7_500] = texts[-1] = None
    with pytest.raises(StsError, match=r"texts\[7499\] is NoneType"):
        bundled.encode(texts)


def test_whatever_ends_another_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    both = threading.Barrier(2, timeout=60)
    caller = threading.current_thread()

    def work(part):
        both.wait()
        if threading.current_thread() is not caller:
            raise SystemExit

    with pytest.raises(SystemExit):
        threads.in_threads(work, 2, 1, 1)
