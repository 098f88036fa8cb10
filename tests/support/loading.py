"""Sparing tests that run many commands the time that loading the model takes."""

import pytest

from modeling_stscnngru import Scorer


@pytest.fixture(autouse=True)
def loaded_once(bundled, monkeypatch):
    real = Scorer.from_pretrained
    monkeypatch.setattr(Scorer, "from_pretrained", lambda model=None, **rest: real(model, **rest) if model else bundled)
