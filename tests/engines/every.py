"""Every way to run the multilingual model on this machine."""

import copy

import pytest

from modeling_stscnngru.engines.compiled import library
from modeling_stscnngru.engines.torch_engines import PlainEngine

TARGETS = {target.name: target for target in library.runnable()}
ENGINES = [*TARGETS, "numpy", "torch"]
"""The first is the default. With the last two, Python runs the reader."""


def built(name):
    if not (library.FOLDER / library.file_name(TARGETS[name])).exists():
        pytest.skip(f"the loops are not built for {name}; build them without --native")
    return library.Library(TARGETS[name])


def through(name, scorer):
    """A copy of the scorer that uses this engine."""
    scorer = copy.copy(scorer)
    rebuild, arguments = scorer.runner.__reduce__()
    runner = scorer.runner = rebuild(*arguments)
    runner.library = built(name) if name in TARGETS else None
    if name == "torch":
        runner.engine = PlainEngine(runner.model)
    return scorer
