import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from modeling_stscnngru import StsError
from modeling_stscnngru.execution.resume import resumable
from modeling_stscnngru.serving.page.parts import Messages


def test_a_failed_job_does_not_claim_to_have_kept_its_scores(tmp_path):
    messages = Messages({}, tmp_path)
    with messages.collect(), resumable(tmp_path / "out.csv") as done:
        done.save("batch", b"scores")
        raise StsError("row 20,000 is bad")
    assert messages.html() == "<p class='problem' role=alert>row 20,000 is bad</p>"


def test_a_job_hears_only_its_own_thread():
    log, messages = logging.getLogger("modeling_stscnngru.tasks"), Messages({Path("/uploads/a1/in.csv"): "in.csv"})
    with messages.collect(), ThreadPoolExecutor(1) as pool:
        pool.submit(log.warning, "another visitor's file").result()
        log.warning("%s: <b> cells were guarded; pass --verbatim to stop that", Path("/uploads/a1/in.csv"))
    assert (
        messages.html() == "<p class='notice'>in.csv: &lt;b&gt; cells were guarded; see “Add no apostrophes” above</p>"
    )
